//! The binary as a person runs it: on a terminal, and not below whatever runs the tests.

use crate::world::World;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

/// The first shell ends at once. The second waits for a line, which comes when it is an orphan.
const DETACH: &str = r#"exec 3<&0; (read -r go; "$@"; echo "[status $?]") <&3 &"#;

pub struct Terminal {
    keyboard: File,
    screen: Vec<u8>,
}

impl Terminal {
    pub fn hx_hook(world: &World, arguments: &[&str]) -> Self {
        Self::start(world, &[&[env!("CARGO_BIN_EXE_hx-hook")], arguments].concat())
    }

    pub fn start(world: &World, command: &[&str]) -> Self {
        let pty = nix::pty::openpty(None, None).unwrap();
        let side = || pty.slave.try_clone().unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", &world.home).env("PATH", "/usr/bin:/bin");
        shell.current_dir(&world.project).args(["-c", DETACH, "sh"]).args(command);
        assert!(shell.stdin(side()).stdout(side()).stderr(side()).status().unwrap().success());
        let terminal = Self { keyboard: pty.master.into(), screen: Vec::new() };
        terminal.types("")
    }

    pub fn types(mut self, line: &str) -> Self {
        writeln!(self.keyboard, "{line}").unwrap();
        self
    }

    pub fn waits_for(mut self, text: &str) -> Self {
        while !self.text().contains(text) {
            assert!(!self.text().contains("[status "), "no `{text}` in:\n{}", self.text());
            self.read();
        }
        self
    }

    /// All that was shown, which ends with `[status N]`.
    pub fn ends(mut self) -> String {
        while self.text().split_once("[status ").is_none_or(|(_, rest)| !rest.contains(']')) {
            self.read();
        }
        self.text()
    }

    fn read(&mut self) {
        let mut bytes = [0; 4096];
        let length = self.keyboard.read(&mut bytes).unwrap();
        assert!(length > 0, "{}", self.text());
        self.screen.extend(&bytes[..length]);
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen).into_owned()
    }
}

#[track_caller]
pub fn shows(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

impl World {
    /// What a command prints on both streams, when it has no terminal.
    #[track_caller]
    pub fn prints(&self, arguments: &[&str], status: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    pub fn trust(&self) {
        shows(&Terminal::hx_hook(self, &["trust"]).types("y").ends(), &["Trusted", "[status 0]"]);
    }
}
