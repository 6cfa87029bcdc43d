//! Turns the built-in data in `policies/` into static tables, so that a hook call parses none,
//! and tunes the link.

#[allow(dead_code, unused_imports, reason = "the build uses only the parsing half")]
#[path = "src/data/format/mod.rs"]
mod format;
#[path = "link/tune.rs"]
mod link;

use format::browser::BrowserTable;
use format::list::{List, Table, Text};
use format::parse::ParseError;
use format::policy::{PolicyFile, Rule};
use format::program::ProgramTable;
use format::secrets::SecretTable;
use format::team::TeamRole;
use format::tiers::TiersFile;
use format::tool::ToolTable;
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::{env, error::Error, fmt::Debug, fs, path::Path};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=policies");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=HX_HOOK_SOURCES={}", hash_of("src")? ^ hash_of("policies")?);
    link::tune()?;

    let sources = RefCell::new(String::new());
    let without_examples = |text: &str, name: String| {
        sources.borrow_mut().extend([&name, "\0", text, "\0"]);
        let (file, examples) = (PolicyFile::parse(text, name.into())?, Default::default());
        let rules = file.rules.iter().map(|&rule| Rule { examples, ..rule }).collect();
        let roles = file.roles.iter().map(|&role| TeamRole { examples, ..role }).collect();
        Ok(PolicyFile { rules, roles, named: Table::default(), ..file })
    };
    let files = parse_folder("rules", |text, name| {
        without_examples(text, format!("built-in:{name}.toml"))
    })?;
    let built_in = PolicyFile {
        lists: Table(files.iter().flat_map(|(_, file)| file.lists.entries()).copied().collect()),
        rules: files.iter().flat_map(|(_, file)| file.rules.0).copied().collect(),
        ..PolicyFile::default()
    };
    emit("rules", built_in.indexed().map_err(|error| error.message)?)?;

    let presets =
        parse_folder("presets", |text, name| without_examples(text, format!("preset:{name}")))?;
    emit("presets", Table(List::from_iter(presets)))?;

    compress(sources.take())?;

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

    let tiers = fs::read_to_string("policies/model-tiers.json")?;
    emit("tiers", serde_json::from_str::<TiersFile>(&tiers)?)
}

/// For `src/data/sources.rs`.
fn compress(mut sources: String) -> Result<()> {
    println!("cargo::rerun-if-changed=docs/policy.schema.json");
    sources.extend(["schema\0", &fs::read_to_string("docs/policy.schema.json")?]);
    let path = Path::new(&env::var("OUT_DIR")?).join("sources.deflate");
    Ok(fs::write(path, miniz_oxide::deflate::compress_to_vec(sources.as_bytes(), 9))?)
}

/// By this a build tells its own caches from those of another.
fn hash_of(path: impl AsRef<Path>) -> Result<u64> {
    let Ok(entries) = fs::read_dir(&path) else {
        let content = (path.as_ref(), fs::read(&path).unwrap_or_default());
        return Ok(BuildHasherDefault::<DefaultHasher>::new().hash_one(content));
    };
    entries.into_iter().try_fold(0, |sum, entry| Ok(sum ^ hash_of(entry?.path())?))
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
