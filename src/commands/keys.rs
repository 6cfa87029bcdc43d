//! `hx-hook keys`: what an agent may know about an env file.

use crate::machine::Facts;
use crate::machine::system::System;
use crate::text::one_line;
use anstream::println;
use anyhow::Context;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct KeysArgs {
    #[arg(default_value = ".env")]
    file: String,
}

pub fn run(KeysArgs { file }: KeysArgs) -> anyhow::Result<ExitCode> {
    let text = System::new().read(&file).with_context(|| format!("cannot read {file}"))?;
    for (name, value) in crate::text::dotenv::entries(&text) {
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
