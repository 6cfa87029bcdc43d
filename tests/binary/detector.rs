//! What the detector masks and what it leaves. Every secret here is drawn at run time.

use crate::world::World;
use fastrand::Rng;
use hx_hook::machine::system::System;
use hx_hook::model::output::Reading;
use hx_hook::secrets::detector::{Detector, PLACEHOLDER_START, Sighting, Sign};
use hx_hook::text::json::Json;
use std::time::Instant;

const LEAKS: &str = include_str!("../../fixtures/masking/leaks.txt");
const HARMLESS: &str = include_str!("../../fixtures/masking/harmless.txt");
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn drawn(random: &mut Rng, alphabet: &str, length: usize) -> String {
    let letters: Vec<_> = alphabet.chars().collect();
    (0..length).map(|_| letters[random.usize(..letters.len())]).collect()
}

/// The template with its parts between `‹` and `›` drawn.
fn filled(template: &str, random: &mut Rng) -> String {
    let url_safe = BASE64.replace("+/", "-_");
    let fill = |(index, part): (usize, &str)| {
        if index % 2 == 0 {
            return part.replace('⏎', "\n");
        }
        let alphabet = match &part[..1] {
            "p" => return "PRIVATE KEY".into(),
            "a" => &BASE64[..62],
            "b" => BASE64,
            "d" => &BASE64[52..62],
            "h" => "0123456789abcdef",
            "l" => &BASE64[26..62],
            "u" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
            "w" => &url_safe,
            other => other,
        };
        drawn(random, alphabet, part[1..].parse().unwrap())
    };
    template.split(['‹', '›']).enumerate().map(fill).collect()
}

fn made_up(template: &str) -> String {
    let seed = template.bytes().fold(0_u64, |seed, byte| seed.rotate_left(7) ^ u64::from(byte));
    filled(template, &mut Rng::with_seed(seed))
}

fn templates(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.starts_with('#'))
}

fn base64(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(*bytes.get(at).unwrap_or(&0)));
        let letter = |at: usize| char::from(BASE64.as_bytes()[bits >> (18 - 6 * at) & 63]);
        (0..4).map(|at| if at <= bytes.len() { letter(at) } else { '=' }).collect::<String>()
    };
    bytes.chunks(3).map(group).collect()
}

fn masked(text: &str, sightings: &[Sighting]) -> String {
    let change = |one: &Sighting| (one.range.clone(), format!("{PLACEHOLDER_START}{}]", one.name));
    let changes: Vec<_> = sightings.iter().map(change).collect();
    Reading::of(&Json::from_value(text)).replaced(&changes, &mut |_| {}).decode().unwrap()
}

fn sightings_in(world: &World, folder: &str, text: &str) -> Vec<Sighting> {
    let (system, cwd) = (System::isolated(&world.home), format!("{}{folder}", world.project));
    Detector::new(&system, &cwd).find(text)
}

fn shown(world: &World, text: &str) -> String {
    masked(text, &sightings_in(world, "", text))
}

fn with_no_project(test: impl FnOnce(&Detector)) {
    test(&Detector::new(&System::isolated("/nowhere"), "/nowhere"));
}

#[test]
fn a_leak_is_masked_and_nothing_around_it() {
    const DRAWS: usize = 100;
    with_no_project(|detector| {
        let (mut random, mut failures, mut all_misses) = (Rng::with_seed(1), Vec::new(), 0);
        for template in templates(LEAKS) {
            let mut misses = Vec::new();
            for draw in 0..DRAWS {
                let line_end = if draw % 2 == 0 { "\n" } else { "\r\n" };
                let marked = filled(template, &mut random).replace('\n', line_end);
                let text = marked.replace(['«', '»'], "");
                let sightings = detector.find(&text);
                let found: Vec<_> = sightings.iter().map(|one| &text[one.range.clone()]).collect();
                let once = masked(&text, &sightings);
                if !marked.split(['«', '»']).skip(1).step_by(2).eq(found) {
                    misses.push(format!("{marked:?} gave {once:?}"));
                }
                assert!(detector.find(&once).is_empty(), "masked again: {once}");
                assert_eq!(once.lines().count(), text.lines().count());
            }
            all_misses += misses.len();
            // A short random value may happen to read like a word.
            if misses.len() > DRAWS / 20 {
                failures.push(format!("{} times: {}", misses.len(), misses[0]));
            }
        }
        let all = templates(LEAKS).count() * DRAWS;
        println!("{all_misses} of {all} leaks were not masked exactly");
        assert!(failures.is_empty() && all_misses * 200 < all, "{}", failures.join("\n"));
    });
}

#[test]
fn an_issuers_token_is_masked_even_if_chance_makes_it_read_like_words() {
    with_no_project(|detector| {
        let is_masked = |token: &str| detector.find(&format!("see {token} here")).len() == 1;
        let github = |body: &str| ["gh", "p_", body].concat();
        assert!(is_masked(&github("75kygIuyzVJfZBUVOyHjbM8x8H0XXXXhiv6g")));
        assert!(is_masked(&github("7ONDagsh5fietsf7sOKEASidlkh2LMsBAmJQ")));
        assert!(!is_masked(&github("FAKEgIuyzVJfZBUVOyHjbM8x8H0q2Lwhiv6g")));
        assert!(!is_masked(&github("75kygIuyzVJfZBUVOyHjbM8xXXXXXXXXiv6g")));
        let mut random = Rng::with_seed(2);
        for template in ["ghp_‹a36›", "AKIA‹u16›", "sk_live_‹a24›", "glpat-‹w20›", "hf_‹a34›"]
        {
            let tokens = (0..10_000).map(|_| filled(template, &mut random));
            assert_eq!(Vec::from_iter(tokens.filter(|token| !is_masked(token))), [""; 0]);
        }
    });
}

#[test]
fn whatever_is_masked_stays_out_of_the_log() {
    let (world, mut secrets) = (World::new(), Vec::new());
    with_no_project(|detector| {
        for template in templates(LEAKS) {
            let command = format!("deploy {}", made_up(template).replace(['«', '»'], ""));
            secrets.extend(
                detector.find(&command).into_iter().map(|one| command[one.range].to_owned()),
            );
            world.bash(&command);
        }
    });
    let log = world.log();
    let commands: String =
        log.iter().map(|line| line["action"]["shell"].as_str().unwrap()).collect();
    assert!(secrets.len() > 100);
    secrets.retain(|secret| commands.contains(secret));
    assert_eq!(secrets, [""; 0]);
}

#[test]
fn what_only_resembles_a_secret_is_left() {
    with_no_project(|detector| {
        let mut random = Rng::with_seed(2);
        let changed = |template| {
            let mut texts = (0..20).map(|_| filled(template, &mut random));
            texts.find(|text| !detector.find(text).is_empty())
        };
        assert_eq!(templates(HARMLESS).filter_map(changed).collect::<Vec<_>>(), [""; 0]);
    });
}

#[test]
fn a_sighting_is_named_by_its_key_or_its_issuer_and_never_by_its_value() {
    with_no_project(|detector| {
        for (template, name, sign) in [
            ("DB_PASSWORD=‹a20›", "DB_PASSWORD", Sign::Context),
            ("TOKEN=ghp_‹a36›", "github-token", Sign::Issued),
            ("‹a20›_token=‹a20›", "credential", Sign::Context),
            ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI‹a41›.‹w43›", "jwt", Sign::Context),
            ("\x1b[34m\"secret\"\x1b[0m: \x1b[32m\"‹a20›\"\x1b[0m", "secret", Sign::Context),
        ] {
            let sightings = detector.find(&made_up(template));
            let named: Vec<_> = sightings.iter().map(|one| (&*one.name, one.sign)).collect();
            assert_eq!(named, [(name, sign)], "{template}");
        }
    });
}

#[test]
fn base64_is_masked_by_what_it_holds() {
    with_no_project(|detector| {
        let is_masked = |kind: &str, template| {
            let encoded = base64(made_up(template).as_bytes());
            let text = format!("data:\n  entry: {encoded}\nkind: {kind}\n");
            detector.find(&text).iter().any(|one| text[one.range.clone()] == encoded)
        };
        assert!(is_masked("List", "postgres://app:‹a16›@db/app"));
        assert!(is_masked("List", "-----BEGIN ‹private›-----⏎‹b64›⏎-----END ‹private›-----"));
        assert!(is_masked("Secret", "‹a24›"));
        assert!(!is_masked("List", "‹a24›"));
        let file = base64(
            made_up("[default]⏎region = eu-north-1⏎output = json⏎password = ‹a24›⏎").as_bytes(),
        );
        let wrapped = format!("{}\n{}\n", &file[..76], &file[76..]);
        let hidden = masked(&wrapped, &detector.find(&wrapped));
        assert_eq!(hidden.replace('=', ""), "[hx-hook: secret password]\n".repeat(2));
        assert!(!is_masked("Secret", "-----BEGIN CERTIFICATE-----⏎‹b64›⏎"));
    });
}

#[test]
fn an_env_file_is_read_as_people_save_it() {
    let world = World::new();
    let [a, b, c, d, e, f] = ["‹a20›", "‹h32›", "‹a14›", "‹a31›", "‹b64›", "a‹b63›"].map(made_up);
    let key = made_up(&format!("-----BEGIN ‹private›-----\n{e}\n{f}\n-----END ‹private›-----"));
    let file = format!(
        "\u{feff}export API_KEY=\"{a}\" # live\n\nSALTED='{b}'\nDB_URL=postgres://app:{c}%21@db/app\n\
         ODD = {d} # why\nSIGNER=\"{key}\"\nDB_PASS=plum jam tart\nPIN_PASSWORD=sunflower\n"
    );
    world.file(".env", file.replace('\n', "\r\n"));
    for (value, name) in [
        (&*a, "API_KEY"),
        (&b, "SALTED"),
        (&format!("{c}!"), "DB_URL"),
        (&d, "ODD"),
        (&f, "SIGNER"),
        ("plum jam tart", "DB_PASS"),
        ("sunflower", "PIN_PASSWORD"),
    ] {
        assert_eq!(shown(&world, &format!("is {value}.")), format!("is [hx-hook: secret {name}]."));
    }
    assert_eq!(shown(&world, "two sunflowers"), "two sunflowers");
}

#[test]
fn everyday_and_public_values_are_not_known() {
    let world = World::new();
    for entry in [
        "DB_PASSWORD=postgres",
        "DB_PASSWORD=password123",
        "DB_PASSWORD=project_dev",
        "DB_PASSWORD=x9Kq",
        "JWT_SECRET=change-me-in-production",
        "API_KEY=your-mailer-key",
        "API_KEY=${OTHER_ONE}",
        "TLS_KEY=/etc/ssl/private/site",
        "TLS_KEY=certs/site.pem",
        "REDIS_KEY=sessions",
        "REDIS_KEY=shop:sessions:v2",
        "SESSION_COOKIE=shop_session",
        "STORAGE_KEY=user-preferences",
        "ADMIN_PASSWORD=administrator",
        "# API_KEY=ask-the-team-for-one",
        "TOKEN_STORE=filesystem",
        "DATABASE_URL=postgres://postgres:postgres@localhost/shop",
        "SITE=https://shop.internal/‹a20›",
        "NEXT_PUBLIC_MAPS_KEY=‹a30›",
        "CLIENT_ID=‹a30›",
        "GIT_SHA=‹h40›",
        "TENANT=‹h8›-‹h4›-‹h4›-‹h4›-‹h12›",
        "PLAN=price_‹a24›",
        "LLM=claude-3-5-sonnet-20241022",
    ] {
        let entry = made_up(entry);
        let text = format!("it is {} here", entry.split_once('=').unwrap().1);
        assert_eq!(shown(world.file(".env", &entry), &text), text, "{entry}");
    }
}

#[test]
fn a_password_that_repeats_its_user_or_database_is_not_known() {
    let (world, text) = (World::new(), "database: shop_development");
    for file in [
        "DATABASE_URL=postgres://shop:shop_development@localhost/shop_development?sslmode=disable",
        "DATABASE_URL=postgres://shop_development:shop_development@localhost/shop",
        "DB_PASSWORD=shop_development\nDB_NAME=shop_development",
    ] {
        assert_eq!(shown(world.file(".env", file), text), text, "{file}");
    }
    assert_ne!(shown(world.file(".env", "API_KEY=shop_development"), text), text);
}

#[test]
fn a_value_that_is_commented_out_or_in_the_main_checkout_is_known() {
    let (world, [old, own]) = (World::new(), ["‹a24›", "‹a25›"].map(made_up));
    world
        .file(".env", format!("#A_SECRET={old}\r\n"))
        .file("src/.env", format!("B_SECRET={own}\n"));
    assert_eq!(shown(&world, &old), "[hx-hook: secret A_SECRET]");
    world.git(&["worktree", "add", "--quiet", "../linked"]).unwrap();
    let (system, cwd) = (System::isolated(&world.home), format!("{}/linked/src", world.home));
    assert_eq!(Detector::new(&system, &cwd).find(&format!("{old} {own}")).len(), 2);
}

#[test]
fn env_files_count_from_the_folder_up_and_in_the_usual_packages() {
    for (file, is_known) in [
        ("src/deep/.env.local", true),
        ("src/.dev.vars", true),
        ("prod.env", true),
        ("apps/shop/.env", true),
        ("backend/.env", true),
        (".envrc", true),
        (".flaskenv", true),
        ("infra/.env", true),
        (".devcontainer/.env", true),
        (".envrc.example", false),
        (".env.sample", false),
        ("vendor/other/.env", false),
        ("~/.env", false),
    ] {
        let (world, value) = (World::new(), made_up("‹a24›"));
        world.file(file, format!("API_KEY={value}\n"));
        assert_eq!(!sightings_in(&world, "/src/deep", &value).is_empty(), is_known, "{file}");
    }
}

#[test]
fn only_a_commit_makes_an_example_or_a_fixture_public() {
    let world = World::new();
    let [value, fixture, source] = ["‹a24›", "ghp_‹a36›", "gho_‹a36›"].map(made_up);
    world.file(".env", format!("API_KEY={value}\n"));
    world.file(".env.example", format!("API_KEY={value}\n"));
    world.file("pkg/tests/login.js", format!("login('{fixture}');\n")).file("src/a.js", &source);
    let text = format!("{value} {fixture} {source}");
    world.git(&["add", "."]).unwrap();
    assert_eq!(sightings_in(&world, "", &text).len(), 3);
    world.git(&["commit", "--quiet", "--message=Add"]).unwrap();
    assert_eq!(shown(&world, &text), format!("{value} {fixture} [hx-hook: secret github-token]"));
    world.file(".env.local", format!("TOKEN={fixture}\n"));
    assert_eq!(shown(&world, &fixture), "[hx-hook: secret TOKEN]");
}

/// Each way to write `value`, which stands between `before` and `after`, with the part that tells it.
fn encodings(before: &str, value: &str, after: &str) -> Vec<(String, std::ops::Range<usize>)> {
    let json = |text: &str| {
        let quoted = serde_json::to_string(text).unwrap();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let each = |text: &str, escape: &dyn Fn(char) -> String| -> String {
        text.chars().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { escape(c) }).collect()
    };
    let percent = |c: char| c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    let units =
        |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|u| format!("\\u{u:04x}")).collect();
    let encoders: [&dyn Fn(&str) -> String; 9] = [
        &str::to_owned,
        &json,
        &|text| json(text).replace('/', "\\/"),
        &|text| json(&json(text)),
        &|text| each(text, &units),
        &|text| each(text, &percent),
        &|text| each(text, &|c| if c == ' ' { "+".into() } else { percent(c).to_lowercase() }),
        &|text| text.replace('_', "\\_"),
        &|text| each(text, &|c| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.into() }),
    ];
    let mut all = Vec::from(encoders.map(|encode| {
        let [before, value, after] = [before, value, after].map(encode);
        (format!("{before}{value}{after}"), before.len()..before.len() + value.len())
    }));
    let letters = base64([before, value, after].concat().as_bytes());
    let telling = before.len() * 4 / 3..((before.len() + value.len()) * 4).div_ceil(3);
    all.push((letters.replace('+', "-").replace('/', "_"), telling.clone()));
    for (width, gap) in
        [(usize::MAX, ""), (76, "\n"), (64, "\r\n    "), (60, "\\n"), (76, "\n  12\t")]
    {
        let lines: Vec<_> =
            letters.as_bytes().chunks(width).map(|l| str::from_utf8(l).unwrap()).collect();
        let moved = |at: usize| at + at / width * gap.len();
        let mut text = lines.join(gap);
        text.push('\n');
        all.push((text, moved(telling.start)..moved(telling.end - 1) + 1));
    }
    all
}

#[test]
fn a_known_value_survives_in_no_position_and_no_encoding() {
    let (world, mut random) = (World::new(), Rng::with_seed(3));
    let alphabets = [BASE64, "abcdef0123456789", "aZ3kQ9xW_-", "bY4jP8vX!@#%&*_+=/\\\"<>?: é😀"];
    let values: Vec<_> = (0..500)
        .map(|at| {
            let length = random.usize(6..if at % 10 == 0 { 300 } else { 40 });
            format!("q7Z{}4xJ", drawn(&mut random, alphabets[at % 4], length))
        })
        .collect();
    let entry = |(at, value)| format!("S{at}_TOKEN='{value}'\n");
    world.file(".env", values.iter().enumerate().map(entry).collect::<String>());
    let system = System::isolated(&world.home);
    let detector = Detector::new(&system, &world.project);
    for value in &values {
        let [before, after] = [(); 2].map(|()| {
            let length = random.usize(..120);
            drawn(&mut random, "abcXYZ019 \n\t:=\"'/_é", length)
        });
        for (text, telling) in encodings(&before, value, &after) {
            let sightings = detector.find_all(&text);
            let is_masked = |at: &usize| sightings.iter().any(|one| one.range.contains(at));
            // What wraps a line may stay.
            let left = telling.filter(|at| !is_masked(at)).map(|at| text.as_bytes()[at]);
            let left = String::from_utf8_lossy(&left.collect::<Vec<_>>()).into_owned();
            let left = left.replace("  12\t", "").replace("\\n", "");
            assert_eq!(left.trim(), "", "{value:?} in {text:?}");
            assert_eq!(masked(&text, &sightings).lines().count(), text.lines().count());
        }
    }
}

#[test]
fn time_grows_no_faster_than_the_text() {
    let world = World::new();
    world.file(".env", made_up("API_KEY=‹a24›\n"));
    let system = System::isolated(&world.home);
    let detector = Detector::new(&system, &world.project);
    for unit in [
        "a",
        "sk-",
        "eyJ.",
        "key=",
        "token:\"",
        "://",
        "a://b:",
        " -p",
        "\\",
        "\\n",
        "%25",
        "\x1b[",
        "key ",
        "Cookie:a=1;",
        "-----BEGIN ‹private›-----",
        "-----END ‹private›-----\n",
        "+‹b64›\n",
        "pw=‹a20› ",
    ] {
        let unit = made_up(unit);
        let seconds = |size: usize| {
            let text = unit.repeat(size / unit.len());
            let once = |_| {
                let started = Instant::now();
                detector.find(&text);
                started.elapsed().as_secs_f64()
            };
            (0..2).map(once).fold(f64::MAX, f64::min)
        };
        let (small, large) = (seconds(16 << 10), seconds(512 << 10));
        println!("{unit:?}: {:.0} MB/s", 0.524 / large);
        assert!(large < small * 32.0 * 8.0 + 0.5, "{unit:?} took {small} s and then {large} s");
    }
}

/// A test may not change its own environment, so this one runs itself again in another.
#[test]
fn the_secret_variables_of_the_environment_are_known() {
    let [token, password, build] = ["‹a24›", "‹a15›", "‹a26›"].map(made_up);
    if std::env::var_os("DEPLOY_TOKEN").is_some_and(|value| *value == *token) {
        let (system, text) =
            (System::new(), format!("{token} {password} {build} /srv/application"));
        assert_eq!(
            masked(&text, &Detector::new(&system, "/nowhere").find_all(&text)),
            format!(
                "[hx-hook: secret DEPLOY_TOKEN] [hx-hook: secret PROXY] {build} /srv/application"
            )
        );
        return;
    }
    let mut again = assert_cmd::Command::new(std::env::current_exe().unwrap());
    again.env_clear().env("HOME", "/nowhere").env("DEPLOY_TOKEN", token).env("BUILD", build);
    again.env("PROXY", format!("http://me:{password}@proxy:3128")).env("PWD", "/srv/application");
    let run = again.arg("the_secret_variables_of_the_environment_are_known").assert();
    run.success().stdout(predicates::str::contains("1 passed"));
}
