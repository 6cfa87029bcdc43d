//! Turns the built-in data in `policies/` into static tables, so that a hook call parses none,
//! and tunes the link.

#[allow(dead_code, reason = "the build uses only the parsing half")]
#[path = "src/data/format/mod.rs"]
mod format;

use format::browser::BrowserTable;
use format::list::{List, Table, Text};
use format::parse::ParseError;
use format::policy::PolicyFile;
use format::program::ProgramTable;
use format::secrets::SecretTable;
use format::tiers::TiersFile;
use format::tool::ToolTable;
use std::{env, error::Error, fmt::Debug, fs, path::Path};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=policies");
    tune_link()?;

    let files = parse_folder("rules", |text, name| {
        PolicyFile::parse(text, format!("built-in:{name}.toml").into())
    })?;
    let built_in = PolicyFile {
        lists: Table(files.iter().flat_map(|(_, file)| file.lists.entries()).copied().collect()),
        rules: files.iter().flat_map(|(_, file)| file.rules.0).copied().collect(),
        ..PolicyFile::default()
    };
    emit("rules", built_in.indexed().map_err(|error| error.message)?)?;

    let presets = parse_folder("presets", |text, name| {
        PolicyFile::parse(text, format!("preset:{name}").into())
    })?;
    emit("presets", Table(List::from_iter(presets)))?;

    let programs = parse_folder("programs", |text, _| ProgramTable::parse_file(text))?;
    let programs = programs.into_iter().flat_map(|(_, programs)| programs).collect();
    emit("programs", ProgramTable::new(programs).map_err(|error| error.message)?)?;

    let browser = fs::read_to_string("policies/browser.toml")?;
    emit("browser", toml::from_str::<BrowserTable>(&browser)?)?;

    let secrets = fs::read_to_string("policies/secrets.toml")?;
    emit("secrets", toml::from_str::<SecretTable>(&secrets)?)?;

    let tools: ToolTable = toml::from_str(&fs::read_to_string("policies/tools.toml")?)?;
    if let Some(name) = tools.undefined_name() {
        return Err(format!("policies/tools.toml: `{name}` is not in [shared]").into());
    }
    emit("tools", tools)?;

    minify_schema()?;

    let tiers = fs::read_to_string("policies/model-tiers.json")?;
    emit("tiers", serde_json::from_str::<TiersFile>(&tiers)?)
}

/// For `init`, which writes it beside the user's policy.
fn minify_schema() -> Result<()> {
    println!("cargo::rerun-if-changed=docs/policy.schema.json");
    let schema: serde_json::Value = fs::read_to_string("docs/policy.schema.json")?.parse()?;
    let path = Path::new(&env::var("OUT_DIR")?).join("policy.schema.json");
    Ok(fs::write(path, format!("{schema}\n"))?)
}

/// A hook's time goes into page faults, so the code that ordinary calls run is kept together.
fn tune_link() -> Result<()> {
    println!("cargo::rerun-if-changed=link/hot.ld");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    // Other linkers, such as mold, may not read the script.
    let has_usual_linker = env::var_os("RUSTC_LINKER").is_none() && !flags.contains("link");
    let target = env::var("TARGET")?;
    if env::var("PROFILE")? == "release" && target.ends_with("-linux-gnu") && has_usual_linker {
        let root = env::var("CARGO_MANIFEST_DIR")?;
        println!("cargo::rustc-link-arg-bins=-T{root}/link/hot.ld");
        // Only there is the usual linker lld, which these need.
        if target.starts_with("x86_64") {
            println!("cargo::rustc-link-arg-bins=-Wl,--icf=all,--no-eh-frame-hdr");
            println!("cargo::rustc-link-arg-bins=-T{root}/link/no-unwind.ld");
        }
    }
    Ok(())
}

fn parse_folder<T>(
    folder: &str,
    parse: impl Fn(&str, &str) -> std::result::Result<T, ParseError>,
) -> Result<Vec<(Text, T)>> {
    let entries = fs::read_dir(Path::new("policies").join(folder)).into_iter().flatten();
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let parse_one = |path: &std::path::PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let parsed = parse(&fs::read_to_string(path)?, &name)
            .map_err(|error| format!("{}:{}: {}", path.display(), error.line, error.message))?;
        Ok((name.into(), parsed))
    };
    paths.iter().map(parse_one).collect()
}

fn emit(name: &str, table: impl Debug) -> Result<()> {
    let path = Path::new(&env::var("OUT_DIR")?).join(name).with_extension("rs");
    Ok(fs::write(path, format!("{table:?}"))?)
}
