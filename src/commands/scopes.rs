//! `hx-hook scopes`: lists and releases what agents hold.

use super::{screen, style};
use crate::machine::Facts;
use crate::machine::system::System;
use crate::model::decision::TeamUpdate;
use crate::store::team;
use crate::text::one_line;
use anstream::println;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ScopesArgs {
    /// Free the scope with this id, or `all`
    #[arg(long, value_name = "ID")]
    release: Option<String>,
    /// Print one JSON object a scope
    #[arg(long)]
    json: bool,
}

pub fn run(ScopesArgs { release, json }: ScopesArgs) -> anyhow::Result<ExitCode> {
    let system = System::new();
    let now = system.now();
    let _lock = release.as_ref().map(|_| team::lock(&system)).transpose()?;
    let mut table = team::scopes(&system);
    let mut live: Vec<_> = table.scopes.iter_mut().filter(|scope| scope.until > now).collect();
    if let Some(id) = release {
        live.retain(|scope| id == "all" || scope.id == id);
        anyhow::ensure!(
            id == "all" || !live.is_empty(),
            "no live scope has the id `{id}`; `hx-hook scopes` lists them"
        );
        live.iter_mut().for_each(|scope| scope.until = now);
        let released = live.len();
        team::update(&system, TeamUpdate { scopes: Some(table), ..TeamUpdate::default() })?;
        println!("released {released}");
        return Ok(ExitCode::SUCCESS);
    }
    if live.is_empty() && !json {
        println!("no agent holds anything");
    }
    for scope in live {
        if json {
            println!("{}", serde_json::to_string(scope)?);
            continue;
        }
        let holder = [
            scope.role.as_deref().unwrap_or("agent"),
            scope.agent.as_deref().unwrap_or("(starting)"),
        ]
        .join(" ");
        let left = style::dim(format!("{} min left", (scope.until - now).div_ceil(60)));
        let (holder, paths) = (one_line(&holder), one_line(&scope.paths.join(", ")));
        let id = style::bold(one_line(&scope.id)) + " ";
        screen::say_row(&id, &format!("{holder}  {left}  {paths}"));
    }
    Ok(ExitCode::SUCCESS)
}
