//! Single calls that are timed apart from the mix.

use anyhow::Result;
use serde_json::json;

use crate::calls::Call;
use crate::hook::Verdict;
use crate::project::{SECRET, Size};
use crate::session::{Event, Session};
use crate::stage::{Policy, Stage};
use crate::text::{self, lines_of, prose_line, script_line};

const HARMLESS: &str = "git status --short && cargo test --workspace 2>&1 | tail -n 20";

pub struct Case {
    pub name: &'static str,
    /// The verdict and what its reply names. Without this, the call must not be stopped.
    pub expected: Option<(Verdict, &'static str)>,
    pub policy: Policy,
    pub size: Size,
    /// With this, the event after the call is timed.
    pub output: Option<String>,
    call: Call,
}

pub fn all() -> Vec<Case> {
    let heredoc = format!("cat > notes.md <<'END'\n{}END", lines_of(3_000, prose_line));
    let python = include_str!("data/report.py");
    let python = format!("cat > report.py <<'END'\n{python}END\npython3 report.py");
    let content = lines_of(1_000_000, prose_line);
    let write = Call { tool: "Write", input: json!({"file_path": "notes.md", "content": content}) };
    let read = Call { tool: "Read", input: json!({"file_path": "web/src/App.tsx"}) };
    let grep = Call { tool: "Grep", input: json!({"pattern": "total", "output_mode": "content"}) };
    let dispatch = json!({
        "description": "Review the parser",
        "prompt": "Read the parser and list the inputs that it gets wrong.",
        "subagent_type": "general-purpose",
        "model": "fable",
    });
    let leak = text::real(0, 6_000) + "\nAPI_KEY=" + SECRET;
    vec![
        Case::new("file read", read.clone()),
        Case::shell("harmless command", HARMLESS),
        Case::shell("denied command", "cat .env").gets(Verdict::Deny, "secrets.read"),
        Case::shell("3 kB heredoc", &heredoc),
        Case::shell("100 lines of Python, written and run", &python),
        Case::new("dispatch", Call { tool: "Agent", input: dispatch })
            .gets(Verdict::Rewrite, "model.cap"),
        Case::shell("command, a preset and 30 rules", HARMLESS).under(Policy::SmallTeam),
        Case::shell("command, a preset and 300 rules", HARMLESS).under(Policy::LargeTeam),
        Case::new("read, a preset and 300 rules", read).under(Policy::LargeTeam),
        Case::new("search with Grep, 20,000 files", grep).in_large_project(),
        Case::shell("search with rg, 20,000 files", "rg -n total").in_large_project(),
        Case::shell("search with grep -r, 20,000 files", "grep -rn total .").in_large_project(),
        Case::new("1 MB Write", write),
        Case::shell("10 kB script", &lines_of(10_000, script_line)),
        Case::shell("100 kB script", &lines_of(100_000, script_line)),
        Case::shell("git push --force", "git push --force origin main")
            .gets(Verdict::Deny, "git.force-push"),
        Case::shell("git reset --hard", "git reset --hard").gets(Verdict::Ask, "git.discard-work"),
        Case::after("output of 0.4 kB", text::real(0, 400)),
        Case::after("output of 6 kB", text::real(0, 6_000)),
        Case::after("output of 6 kB with a secret", leak).gets(Verdict::Rewrite, "SHOP_API_KEY"),
        Case::after("output of 38 kB", text::real(0, 38_000)),
        Case::after("output of 1 MB", text::real(0, 1_000_000)),
        Case::after("output of 30 MB", text::real(0, 30_000_000)),
    ]
}

impl Case {
    pub fn event(&self, stage: &Stage) -> Result<Event> {
        let session = Session { project: &stage.project(self.size)?, number: 0 };
        match &self.output {
            Some(output) => session.after(0, &self.call, output),
            None => session.before(0, &self.call),
        }
    }

    fn new(name: &'static str, call: Call) -> Self {
        Self {
            name,
            expected: None,
            policy: Policy::BuiltIn,
            size: Size::Small,
            output: None,
            call,
        }
    }

    fn shell(name: &'static str, command: &str) -> Self {
        Self::new(name, Call::shell(command))
    }

    fn after(name: &'static str, output: String) -> Self {
        Self { output: Some(output), ..Self::shell(name, HARMLESS) }
    }

    fn gets(self, verdict: Verdict, rule: &'static str) -> Self {
        Self { expected: Some((verdict, rule)), ..self }
    }

    fn under(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    fn in_large_project(self) -> Self {
        Self { size: Size::Large, ..self }
    }
}
