//! The rules and the log agree on what a secret looks like.

use crate::world::World;

const VALUE: &str = "plum-jam";

#[test]
fn a_variable_that_may_not_be_shown_is_kept_out_of_the_log_and_marks_a_file() {
    for name in [
        "GITHUB_TOKEN",
        "DB_PASS",
        "MYSQL_PWD",
        "STRIPE_KEY",
        "SENTRY_DSN",
        "DATABASE_URL",
        "SLACK_WEBHOOK_URL",
        "SESSION_COOKIE",
        "AZURE_CONNECTION_STRING",
        "SECRET_KEY_BASE",
        "npm_token",
    ] {
        let world = World::new();
        assert_eq!(world.bash(&format!("echo ${name}")).verdict, "deny", "{name}");
        assert_eq!(world.bash(&format!("{name}={VALUE} npm start")).verdict, "allow");
        let logged = world.log().pop().unwrap().to_string();
        assert!(logged.contains(&format!("{name}=[redacted]")), "{logged}");
        world.file(".envrc", format!("export {name}={VALUE}\n"));
        assert_eq!(world.bash("cat .envrc").verdict, "deny", "{name}");
    }
}

#[test]
fn a_name_that_only_describes_a_secret_stops_nothing() {
    let world = World::new();
    for name in ["TOKEN_FILE", "SSH_KEY_PATH", "PUBLIC_KEY", "CACHE_KEY", "PORT", "PWD"] {
        assert_eq!(world.bash(&format!("echo ${name}")).verdict, "allow", "{name}");
        world.file(".envrc", format!("export {name}={VALUE}\n"));
        assert_eq!(world.bash("cat .envrc").verdict, "allow", "{name}");
    }
}

#[test]
fn an_issuers_token_is_kept_out_of_the_log_and_marks_a_file() {
    for prefix in ["ghp_", "glpat-", "sk_live_", "hf_", "npm_", "whsec_", "dop_v1_"] {
        let (world, token) = (World::new(), format!("{prefix}{}", "a1b2c".repeat(7)));
        world.bash(&format!("deploy {token}"));
        assert!(!world.log()[0].to_string().contains(&token), "{prefix}");
        world.file(".envrc", format!("login {token}\n"));
        assert_eq!(world.bash("cat .envrc").verdict, "deny", "{prefix}");
    }
}

#[test]
fn a_mixed_file_is_secret_by_what_it_holds() {
    let world = World::new();
    for (file, line, verdict) in [
        (".envrc", "export OPENAI_KEY_PROD=abc123", "deny"),
        (".envrc", "API_KEY2=abc123", "deny"),
        (".envrc", "SECRETKEY=abc123", "deny"),
        ("a.tfvars", "password1 = \"abc\"", "deny"),
        ("a.tfvars", "db_passwords = [\"abc\"]", "deny"),
        (".npmrc", "_auth=abc123", "deny"),
        ("a.tfvars", "ssh_key_name = \"deploy\"\nkey = \"state\"", "allow"),
        (".npmrc", "always-auth=true\r\n//r/:_authToken=${NPM_TOKEN}", "allow"),
        (".yarnrc.yml", "npmAlwaysAuth: true", "allow"),
    ] {
        world.file(file, line);
        assert_eq!(world.bash(&format!("cat {file}")).verdict, verdict, "{line}");
    }
}

#[test]
fn a_suspect_name_hides_its_value_in_any_letter_case_and_form() {
    for pair in ["ToKen=", "SECRET_URI=otpauth://totp/", "TOKEN_URL=app://"] {
        let world = World::new();
        world.bash(&format!("{pair}{VALUE} npm start"));
        assert!(!world.log()[0].to_string().contains(VALUE), "{pair}");
    }
}

#[test]
fn the_list_of_secret_names_works_in_any_condition_on_names() {
    let world = World::new();
    let rule = "id = 'mine'\naction = 'deny'\ncommand = 'show'\nargs = 'list:secret-variables'";
    world.file("~/.agents/policy.toml", format!("[[rule]]\n{rule}\nreason = 'No.'\n"));
    assert_eq!(world.bash("show A_TOKEN").verdict, "deny");
    assert_eq!(world.bash("show PORT").verdict, "allow");
}
