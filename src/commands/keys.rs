//! `hx-hook keys`: what an agent may know about an env file.

use crate::machine::Facts;
use crate::machine::system::System;
use crate::model::fault::{FILE_LIMIT, MIB};
use crate::text::{dotenv, one_line, without_bom};
use anstream::println;
use anyhow::{Context, ensure};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct KeysArgs {
    /// The env file
    #[arg(default_value = ".env")]
    file: String,
}

pub fn run(KeysArgs { file }: KeysArgs) -> anyhow::Result<ExitCode> {
    let text = text_of(&file).with_context(|| format!("cannot read {file}"))?;
    let mut entries = dotenv::entries(&text).peekable();
    let is_blank = text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'));
    ensure!(is_blank || entries.peek().is_some(), "{file} has no line of the form NAME=value");
    for (name, value) in entries {
        // A line of base64 that ends in `=` looks like a name, and is a secret.
        let is_padding = value.bytes().all(|byte| byte == b'=')
            && name.contains(char::is_lowercase)
            && name.len() > 15;
        if !is_padding {
            println!(
                "{}{}",
                one_line(&crate::secrets::redact::secrets(name)),
                if value.is_empty() { " (empty)" } else { "" }
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// PowerShell and Notepad may save a file as UTF-16, which starts with a mark.
fn text_of(file: &str) -> anyhow::Result<String> {
    let bytes = System::new().head(file, FILE_LIMIT + 1)?;
    ensure!(bytes.len() <= FILE_LIMIT, "it is over the limit of {} MiB", FILE_LIMIT / MIB);
    let from_utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] => from_utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => from_utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    };
    ensure!(!text.contains('\0'), "it is not text");
    Ok(without_bom(&text).to_owned())
}
