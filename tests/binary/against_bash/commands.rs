//! Generated scripts run in real bash, where the only programs are stubs that record their
//! arguments. Each run that bash makes must have been predicted, or marked unknown.

use super::{Generator, analysed, link_programs, report, script_count};
use crate::world::World;
use fastrand::Rng;
use hx_hook::model::effect::Kind;
use std::os::unix::fs::PermissionsExt;
use std::{fs, process::Command};

const STUBS: [(&str, u8); 3] = [("ok", 0), ("also", 0), ("fails", 1)];
const REAL: [&str; 5] = ["bash", "zsh", "env", "xargs", "cat"];
const WORDS: [&str; 34] = [
    "a",
    "b-c",
    "'d e'",
    "\"f g\"",
    "h\\ i",
    "$'j\\x41'",
    "''",
    "k{1,2}",
    "{1..3}",
    "'{l,m}'",
    "é",
    "$x",
    "\"$x\"",
    "${y}z",
    "\"$x$y\"",
    "${x:-n}",
    "${y:+o}",
    "${x%e}",
    "${y#f}",
    "${x/e/p}",
    "\"${list[@]}\"",
    "${list[1]}",
    "\"$@\"",
    "$1",
    "~/q",
    "'~'",
    "\\$x",
    "\"'$y'\"",
    "\"\\\"\"",
    "r\"s\"'t'",
    "$((1+2))",
    "${#x}",
    "\"$PWD\"",
    "${z-u}",
];
const ZSH_STATEMENTS: [&str; 20] = [
    "ok $list $list[1] ${list[-1]} \"$list\"",
    "ok ${=y} $=y",
    "ok ${(f)\"$(echo a; echo b)\"}",
    "v=a:b; ok ${(s/:/)v} ${(@s.:.)v}",
    "v=src/app.min.js; ok $v:t ${v:h} ${v:r} ${v:e} ${v:t:r} $v:u",
    "ok ${x[1]} ${#list}",
    "v=y; ok ${(P)v}",
    "echo a | read x; ok $x",
    "print -r -- \"ok $y\" | bash",
    "print -l 'ok a' 'also b' | bash",
    "echo 'ok a\\nalso b' | bash",
    "echo 'ok a' >! ~/one > ~/two; bash ~/one",
    "for v in $list; do ok $v; done",
    "v='ok a'; eval $v",
    "v=(ok a 'b c'); $v",
    "cat =(ok a)",
    "ok a &!",
    "noglob ok $y",
    r#"ok "'"'(a)' '"'"(b|c)" "$y"'(.)'"#,
    "export v={a,b}; ok $v",
];

impl Generator {
    fn word(&mut self, depth: u8) -> String {
        match self.0.u8(..if depth == 0 { 1 } else { 14 }) {
            11 => format!("$(echo {})", self.word(depth - 1)),
            12 => format!("\"$( {} )\"", self.script(depth - 1)),
            13 => format!("`printf %s {}`", self.pick(&["a", "$x", "\"$y\""])),
            _ => self.pick(&WORDS).to_owned(),
        }
    }

    fn words(&mut self, depth: u8) -> String {
        (0..self.0.u8(1..4)).map(|_| self.word(depth)).collect::<Vec<_>>().join(" ")
    }

    fn run(&mut self, depth: u8) -> String {
        format!(
            "{} {}",
            self.pick(&["ok", "also", "fails", "\\ok", "'al'so", "command ok", "env A=1 fails"]),
            self.words(depth)
        )
    }

    fn statement(&mut self, depth: u8) -> String {
        let inner = depth.saturating_sub(1);
        let quoted = |script: String| shlex::try_quote(&script).unwrap().into_owned();
        match self.0.u8(..if depth == 0 { 7 } else { 25 }) {
            0..3 => self.run(depth),
            3 | 4 => format!(
                "{}{}={}",
                self.pick(&["", "", "export "]),
                self.pick(&["x", "y"]),
                self.word(depth)
            ),
            5 => format!("cd {}", self.pick(&["src", "..", "missing", "docs"])),
            6 => self
                .pick(&["shift", "unset x", "x+=v", "set -- v 'w x'", "list+=(y)", "true", "f a"])
                .to_owned(),
            7 => format!("list=({})", self.words(inner)),
            8 | 9 => format!(
                "{} {} {}",
                self.statement(inner),
                self.pick(&["&&", "||", "|"]),
                self.statement(inner)
            ),
            10 => format!(
                "{} && {} || {}",
                self.statement(inner),
                self.statement(inner),
                self.statement(inner)
            ),
            11 => format!(
                "if {}; then {}; else {}; fi",
                self.statement(inner),
                self.script(inner),
                self.script(inner)
            ),
            12 => format!("for x in {}; do {}; done", self.words(0), self.script(inner)),
            13 => format!(
                "for y in 1 2 3; do {}; {} && {}; {}; done",
                self.statement(inner),
                self.run(0),
                self.pick(&["break", "continue"]),
                self.statement(inner)
            ),
            14 => format!("( {} )", self.script(inner)),
            15 => format!("{{ {}; }} 2>/dev/null", self.script(inner)),
            16 => format!(
                "g{depth}() {{ {}{}; }}; g{depth} {}",
                self.pick(&["", "local x=w; ", "fails || return; "]),
                self.script(inner),
                self.words(0)
            ),
            17 => format!("eval {}", quoted(self.script(inner))),
            18 => format!("bash -c {} name {}", quoted(self.script(inner)), self.words(0)),
            19 => format!(
                "case {} in a) {};; *) {};; esac",
                self.word(0),
                self.script(inner),
                self.script(inner)
            ),
            20 => format!("printf '%s\\n' a 'b c' | while read y; do {}; done", self.script(inner)),
            21 => format!("echo a b | xargs {} ok {{}}", self.pick(&["", "-n1", "-I{}"])),
            22 => format!("echo {} | bash", quoted(self.run(0))),
            23 => format!("cat <( {} ) <<< {}", self.script(inner), self.word(0)),
            _ => format!("x={} {}", self.word(0), self.run(0)),
        }
    }

    fn script(&mut self, depth: u8) -> String {
        (0..self.0.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("; ")
    }
}

/// Whether the words fit a prediction, in which an unknown part may be any text or any words.
fn fits(predicted: &[String], actual: &str) -> bool {
    let is_mark = |c: char| c >= '\u{100000}';
    let joined = predicted.join("\u{1f}");
    let mut rest = actual;
    let parts: Vec<_> = joined.split(is_mark).collect();
    if parts.len() == 1 {
        return joined == actual;
    }
    let (last, before) = parts.split_last().unwrap();
    before.iter().enumerate().all(|(at, part)| {
        let found = rest
            .split_once(part.trim_matches('\u{1f}'))
            .filter(|(skipped, _)| at > 0 || skipped.is_empty());
        found.map(|(_, after)| rest = after).is_some()
    }) && rest.trim_end_matches('\u{1f}').ends_with(last.trim_matches('\u{1f}'))
}

#[test]
fn every_command_that_bash_runs_was_predicted() {
    compare_with("bash", &[]);
}

#[test]
fn every_command_that_zsh_runs_was_predicted() {
    compare_with("zsh", &ZSH_STATEMENTS);
}

/// `own` are statements that only this shell knows. One of them ends each script.
fn compare_with(shell: &str, own: &[&str]) {
    let world = World::new();
    let (bin, record) = (format!("{}/bin", world.home), format!("{}/record", world.home));
    for (name, status) in STUBS {
        let stub = format!(
            "#!/bin/sh\nline={name}\nfor word; do line=\"$line\u{1f}$word\"; done\n\
             printf '%s\u{1e}' \"$line\" >> '{record}'\nexit {status}\n"
        );
        world.file(&format!("~/bin/{name}"), stub);
        fs::set_permissions(format!("{bin}/{name}"), fs::Permissions::from_mode(0o755)).unwrap();
    }
    link_programs(&world, &REAL);
    let (mut runs, mut exact, mut missed) = (0, 0, Vec::new());
    for seed in 0..script_count() {
        let mut generator = Generator(Rng::with_seed(seed));
        let mut body = generator.script(2);
        if !own.is_empty() {
            body += &format!("; {}", generator.pick(own));
        }
        let script = format!(
            "set -- p 'q r'; x=one; y='f g'; list=(a 'b c'); f() {{ ok \"$1\" $x; y=set; }}\n{body}"
        );
        fs::write(&record, "").unwrap();
        let mut real = Command::new(format!("{bin}/{shell}"));
        real.args(["-c", &script]).env_clear().env("PATH", &bin).env("HOME", &world.home);
        real.env("LANG", "C.UTF-8").current_dir(&world.project).output().unwrap();

        let started = format!("zsh -c {}", shlex::try_quote(&script).unwrap());
        let (effects, gave_up) =
            analysed(&world, &world.project, if shell == "zsh" { &started } else { &script });
        let started = effects
            .iter()
            .filter(|effect| matches!(effect.kind, Kind::Run))
            .filter_map(|effect| effect.by.as_ref());
        let predicted: Vec<Vec<_>> = started
            .map(|run| run.words.iter().map(|word| word.text.view().to_owned()).collect())
            .collect();
        for actual in
            String::from_utf8_lossy(&fs::read(&record).unwrap()).split_terminator('\u{1e}')
        {
            if !gave_up && !predicted.iter().any(|words| fits(words, actual)) {
                missed.push(format!("seed {seed} ran {actual:?}: {body}"));
            }
            runs += 1;
            exact += usize::from(predicted.iter().any(|words| words.join("\u{1f}") == actual));
        }
    }
    report(missed);
    println!("{exact} of {runs} runs were predicted word for word");
    assert!(exact * 2 > runs, "calling everything unknown would pass too: {exact} of {runs}");
}
