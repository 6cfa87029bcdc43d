//! Putting a question to a person, and to nobody else.

use crate::hosts::signs;
use anyhow::{bail, ensure};
use std::io::{IsTerminal, Write, stdin, stdout};

/// Proof that the checks were made.
pub struct Person(());

impl Person {
    pub fn at_terminal(command: &str) -> anyhow::Result<Self> {
        if let Some(sign) = signs::of_an_agent() {
            bail!("`{command}` is for a person, and {sign}; run it in a terminal of your own");
        }
        ensure!(
            stdin().is_terminal() && stdout().is_terminal(),
            "`{command}` is for a person, and needs a terminal"
        );
        Ok(Self(()))
    }

    /// The answer, which is empty if the input has ended.
    pub fn ask(&self, question: &str) -> std::io::Result<String> {
        write!(stdout(), "{question} ")?;
        stdout().flush()?;
        let mut answer = String::new();
        stdin().read_line(&mut answer)?;
        Ok(answer.trim().to_owned())
    }

    pub fn confirms(&self, question: &str) -> std::io::Result<bool> {
        let answer = self.ask(&format!("{question} [y/N]"))?;
        Ok(matches!(&*answer.to_lowercase(), "y" | "yes"))
    }
}
