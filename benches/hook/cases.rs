//! The calls that are timed. They are only ever judged, never run.

use std::path::Path;

use serde_json::{Value, json};

const HARMLESS: &str = "git status --short && cargo test --workspace 2>&1 | tail -n 20";
/// A made-up value of the project's env file.
pub const SECRET: &str = "q7Lw2Rv9Xc4Tn8Bd3Hs6Zk1M";
/// Outputs are cut from this, so that they hold source, prose and a lock file.
const REAL_TEXT: [&str; 4] = [
    include_str!("../../src/engine/answer.rs"),
    include_str!("../../docs/policy.md"),
    include_str!("../../adapters/opencode/hx-hook.js"),
    include_str!("../../Cargo.lock"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Rewrite,
    Ask,
    Deny,
}

pub struct Case {
    pub name: &'static str,
    pub verdict: Verdict,
    /// What the reply names, for any verdict but `Allow`.
    pub rule: &'static str,
    /// The text of `~/.agents/policy.toml`.
    pub policy: Option<String>,
    /// With this, the event after the call is timed.
    pub output: Option<String>,
    tool: &'static str,
    input: Value,
}

pub fn all() -> Vec<Case> {
    let heredoc = format!("cat > notes.md <<'END'\n{}END", lines_of(3_000, prose_line));
    let write = json!({"file_path": "notes.md", "content": lines_of(1_000_000, prose_line)});
    let dispatch = json!({
        "description": "Review the parser",
        "prompt": "Read the parser and list the inputs that it gets wrong.",
        "subagent_type": "general-purpose",
        "model": "fable",
    });
    vec![
        Case::shell("harmless command", HARMLESS),
        Case::shell("denied command", "cat .env").gets(Verdict::Deny, "secrets.read"),
        Case::shell("denied push", "git push --force origin main")
            .gets(Verdict::Deny, "git.force-push"),
        Case::shell("3 kB heredoc", &heredoc),
        Case::call("file read", "Read", json!({"file_path": "README.md"})),
        Case::call("dispatch", "Agent", dispatch).gets(Verdict::Rewrite, "model.cap"),
        Case::call("1 MB Write", "Write", write),
        Case::shell("100 kB script", &lines_of(100_000, script_line)),
        Case::shell("asks git", "git reset --hard").gets(Verdict::Ask, "git.discard-work"),
        Case {
            policy: Some(policy_of(30)),
            ..Case::shell("harmless, a preset and 30 rules", HARMLESS)
        },
        Case {
            policy: Some(policy_of(300)),
            ..Case::shell("harmless, a preset and 300 rules", HARMLESS)
        },
        Case::shell("10 kB script", &lines_of(10_000, script_line)),
        Case::after("output of 0.4 kB", real_text(400)),
        Case::after("output of 6 kB", real_text(6_000)),
        Case::after("output of 38 kB", real_text(38_000)),
        Case::after("output of 1 MB", real_text(1_000_000)),
        Case::after("output of 30 MB", real_text(30_000_000)),
        Case::after("output of 6 kB with a secret", real_text(6_000) + "\nAPI_KEY=" + SECRET)
            .gets(Verdict::Rewrite, "SHOP_API_KEY"),
    ]
}

impl Case {
    fn call(name: &'static str, tool: &'static str, input: Value) -> Self {
        Self { name, verdict: Verdict::Allow, rule: "", policy: None, output: None, tool, input }
    }

    fn shell(name: &'static str, command: &str) -> Self {
        Self::call(name, "Bash", json!({"command": command, "description": "Run a command"}))
    }

    fn after(name: &'static str, output: String) -> Self {
        Self { output: Some(output), ..Self::shell(name, HARMLESS) }
    }

    fn gets(self, verdict: Verdict, rule: &'static str) -> Self {
        Self { verdict, rule, ..self }
    }

    /// The call as Claude Code sends it.
    pub fn payload(&self, home: &Path, project: &Path) -> Value {
        let session = "7b1c9a52-3e0d-4c86-9f41-d2a85e6b07c3";
        let mut input = self.input.clone();
        if let Some(file) = input["file_path"].as_str() {
            input["file_path"] = json!(project.join(file));
        }
        let mut payload = json!({
            "session_id": session,
            "transcript_path": home.join(format!(".claude/projects/project/{session}.jsonl")),
            "cwd": project,
            "prompt_id": "e4f08d17-65ab-42c9-8b3e-190c7fd2a654",
            "permission_mode": "default",
            "effort": {"level": "medium"},
            "model": "claude-opus-5-6",
            "context_window": {"context_window_size": 1_000_000},
            "hook_event_name": "PreToolUse",
            "tool_name": self.tool,
            "tool_input": input,
            "tool_use_id": "toolu_000100",
        });
        if let Some(output) = &self.output {
            payload["hook_event_name"] = json!("PostToolUse");
            payload["tool_response"] =
                json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false});
        }
        payload
    }
}

fn real_text(bytes: usize) -> String {
    let text = REAL_TEXT.concat();
    let mut text = text.repeat(bytes.div_ceil(text.len()));
    text.truncate(text.floor_char_boundary(bytes));
    text
}

fn lines_of(bytes: usize, line: fn(usize) -> String) -> String {
    let mut text = String::new();
    let mut number = 0;
    while text.len() < bytes {
        text += &line(number);
        text.push('\n');
        number += 1;
    }
    text
}

fn prose_line(number: usize) -> String {
    format!("{number}. The \"parser\" keeps each token's span, so errors point at the right place.")
}

fn script_line(number: usize) -> String {
    match number % 4 {
        0 => format!(
            "mkdir -p build/step{number} && echo \"step {number}\" > build/step{number}/name"
        ),
        1 => format!("grep -n 'item{number}' README.md | sort | head -n 5"),
        2 => format!("if [ -f build/out{number} ]; then wc -l build/out{number}; fi"),
        _ => format!("printf '%s\\n' \"$(date +%s) {number}\" >> build/times"),
    }
}

/// Rules on commands, reads and writes in equal parts, none of which matches the case.
fn policy_of(rules: usize) -> String {
    let rule = |number| {
        let condition = match number % 3 {
            0 => format!("command = \"deploy{number} production\""),
            1 => format!("reads = [\"customers{number}/**/*.csv\"]"),
            _ => format!("writes = [\"db{number}/migrations/**\"]"),
        };
        format!(
            "\n[[rule]]\nid = \"team.rule-{number}\"\naction = \"deny\"\n{condition}\n\
             reason = \"This goes through review.\"\ninstead = \"Open a pull request.\"\n"
        )
    };
    format!(
        "version = 1\ninclude = [\"preset:specialist-team\"]\n{}",
        (0..rules).map(rule).collect::<String>()
    )
}
