//! Each block of `docs/recipes.md`, against what an agent would try. No command here is ever run.

use crate::layers::ACCOUNT;
use crate::readme::block;
use crate::world::World;
use serde_json::json;

const PAGE: &str = include_str!("../../docs/recipes.md");

/// A world whose policy is the recipe under this heading, which passes `check`.
fn with_recipe(heading: &str) -> World {
    let world = World::new();
    let (_, section) = PAGE.split_once(&format!("## {heading}\n")).unwrap();
    world.file(ACCOUNT, block(section, "toml")).prints(&["check"], 0);
    world
}

#[test]
fn every_recipe_has_a_test() {
    let headings: Vec<_> = PAGE.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert_eq!(headings.len(), PAGE.matches("```toml").count());
    for heading in headings {
        assert!(include_str!("recipes.rs").contains(&format!("(\"{heading}\")")), "{heading}");
    }
}

#[test]
fn no_commit_on_main() {
    with_recipe("No commit on main").judges(
        "deny  git add -A && git commit -m fix
        deny  git -c alias.ci=commit ci -m fix
        deny  git switch -c fix && git commit -m fix && git checkout main && git merge fix
        deny  git branch fix && git commit -m fix
        deny  git checkout -b fix && git checkout - && git commit -m fix
        deny  python3 -c \"import os; os.system('git commit -m fix')\"
        allow git checkout -b fix && git add -A && git commit -m fix
        allow git fetch && git merge --ff-only origin/main
        deny  git switch -c fix && git push origin HEAD:main
        deny  git switch nope; git commit -m fix
        allow git switch -c fix && git push -u origin HEAD
        allow git push origin fix
        deny  git push --tags origin main
        allow git push --tags && git push origin --tags
        allow git commit --dry-run",
    );
}

#[test]
fn no_skipping_of_hooks() {
    let world = with_recipe("No `--no-verify`");
    world.file("package.json", r#"{"scripts":{"hooks":"git config core.hooksPath .hooks"}}"#);
    world.judges(
        "deny  git commit -n -m fix
        deny  git commit -anm fix
        deny  git commit --no-verif -m fix
        deny  git push --no-verify
        deny  git merge --no-verify fix
        deny  git rebase --no-verify fix
        deny  git -c core.hookspath=/dev/null commit -m fix
        deny  git config --local core.hooksPath /dev/null
        deny  export HUSKY=0; git commit -m fix
        deny  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit
        deny  git -c alias.ci='commit -n' ci
        deny  git config --unset core.hooksPath
        deny  git config unset core.hooksPath
        deny  rm .git/hooks/pre-commit
        deny  chmod -x .git/hooks/pre-commit
        deny  echo \"exit 0\" > .husky/pre-commit
        deny  pre-commit uninstall
        deny  npx lefthook uninstall
        deny  LEFTHOOK=false git commit
        allow cat .husky/pre-commit && pre-commit install
        allow git config --unset user.name
        allow git commit -m -n
        allow git merge -n fix
        allow git config core.hooksPath
        allow npm run hooks",
    );
}

#[test]
fn pnpm_only() {
    let world = with_recipe("pnpm only");
    world.file("package.json", r#"{"scripts":{"build":"npx tsc && npm run docs"}}"#);
    world.judges(
        "deny  npx cowsay
        deny  /usr/bin/npm i
        deny  pnpm exec npm i
        deny  pnpm dlx yarn
        deny  sh -c 'yarn add left'
        deny  npm run build
        allow pnpm build
        allow pnpm dlx cowsay
        allow which npm",
    );
}

#[test]
fn lock_files() {
    let world = with_recipe("Lock files");
    world.file("Cargo.lock", "version = 4\n").git(&["add", "Cargo.lock"]).unwrap();
    let edit = json!({ "file_path": "Cargo.lock", "old_string": "4", "new_string": "3" });
    assert_eq!(world.hook(&world.payload("Edit", edit)).verdict, "deny");
    world.judges(
        "deny  jq . package-lock.json > a && mv a package-lock.json
        deny  echo x | tee -a Cargo.lock
        deny  python3 -c \"open('yarn.lock', 'w').write('')\"
        deny  git rm Cargo.lock
        allow pnpm install && cargo build
        deny  rm bun.lockb
        allow touch /tmp/a.lock
        allow rm tmp/server.lock
        allow cp Cargo.lock /tmp/
        allow git restore Cargo.lock
        allow rm -f .git/index.lock
        allow rm -rf node_modules",
    );
}

#[test]
fn one_kube_context() {
    let world = with_recipe("One Kubernetes context");
    world.file("~/.kube/config", "current-context: kind-dev\n").file("a.yml", "current-context: b");
    world.judges(
        "allow kubectl apply -f app.yml && helm upgrade shop .
        deny  kubectl config use-context prod
        deny  kubectx prod
        deny  KUBECONFIG=a.yml kubectl get pods
        deny  echo pods | xargs kubectl --context=prod get
        ask   kubectl --context \"$(cat target)\" get pods",
    );
    world.file("~/.kube/config", "current-context: prod\n").judges(
        "deny  kubectl get pods
        allow kubectl config get-contexts; kubectx; kubectl version --client; ls
        allow kubectl config use-context kind-dev && kubectl get pods",
    );
}

#[test]
fn an_mcp_argument() {
    let world = with_recipe("An MCP tool's argument");
    let post = |input| world.hook(&world.payload("mcp__slack__slack_post_message", input)).verdict;
    assert_eq!(post(json!({ "channel": "#bots", "text": "#general" })), "allow");
    assert_eq!(post(json!({ "channel": ["#bots", "#general"] })), "deny");
    assert_eq!(post(json!({ "channel_id": "C1", "text": "#bots" })), "deny");
}

fn start(world: &World, number: usize, model: &str) -> &'static str {
    let mut payload = world.payload("Agent", json!({ "prompt": "Go", "model": model }));
    payload["tool_use_id"] = format!("call-{number}").into();
    world.hook(&payload).verdict
}

#[test]
fn five_agents_at_a_time() {
    let world = with_recipe("Five agents at a time");
    let verdicts = [1, 2, 3, 4, 5, 6].map(|number| start(&world, number, "sonnet"));
    assert_eq!(verdicts, ["allow", "allow", "allow", "allow", "allow", "deny"]);
}

#[test]
fn a_daily_top_tier_allowance() {
    let world = with_recipe("A daily top-tier allowance");
    assert_eq!(start(&world, 0, "sonnet"), "allow");
    let verdicts = [1, 2, 3, 4].map(|number| start(&world, number, "fable"));
    assert_eq!(verdicts, ["allow", "allow", "allow", "rewrite"]);
    assert_eq!(world.bash("claude -p --model fable").verdict, "rewrite");
}
