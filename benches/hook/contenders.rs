//! Finds or builds the programs that are compared.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub struct Contender {
    pub program: PathBuf,
    /// With which Claude Code would start it.
    pub arguments: &'static [&'static str],
}

impl Contender {
    pub fn hx_hook(given: Option<PathBuf>) -> Result<Self> {
        Self::at(given.map_or_else(build_release, Ok)?)
    }

    pub fn ptuf(given: Option<PathBuf>) -> Result<Self> {
        Self::at(given.map_or_else(|| install("ptuf", "0.5.0", "ptuf"), Ok)?)
    }

    pub fn redacted(given: Option<PathBuf>) -> Result<Self> {
        let installed = || install("redacted-cli", "1.1.0", "redacted");
        Ok(Self { arguments: &["scrub"], ..Self::at(given.map_or_else(installed, Ok)?)? })
    }

    pub fn doover(given: Option<PathBuf>) -> Result<Self> {
        let installed = || install("doover", "0.2.3", "doover");
        Ok(Self { arguments: &["hook", "pre"], ..Self::at(given.map_or_else(installed, Ok)?)? })
    }

    /// The floor: what starting any Rust program costs, built as hx-hook is.
    pub fn empty_program() -> Result<Self> {
        let program = Path::new(SCRATCH).join("empty");
        let source = program.with_extension("rs");
        fs::write(&source, "fn main() {}\n")?;
        let mut rustc = Command::new("rustc");
        rustc.args(["-Copt-level=3", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
        if cfg!(target_os = "linux") {
            rustc.args(["-Ctarget-feature=+crt-static", "-Crelocation-model=static"]);
        }
        output_of(rustc.arg(&source).arg("-o").arg(&program))?;
        Self::at(program)
    }

    fn at(path: PathBuf) -> Result<Self> {
        let program = path.canonicalize();
        let program = program.with_context(|| format!("cannot find {}", path.display()))?;
        Ok(Self { program, arguments: &["hook", "claude-code"] })
    }
}

/// The binary that `cargo bench` builds has the test dependencies' features, so it is not the one
/// that users get.
fn build_release() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics"]);
    let messages = output_of(cargo.current_dir(env!("CARGO_MANIFEST_DIR")))?;
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<Value>();
    let binary =
        messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.context("cargo built no program")
}

fn install(name: &str, version: &str, program: &str) -> Result<PathBuf> {
    let root = Path::new(SCRATCH).join(format!("{name}-{version}"));
    let program = root.join("bin").join(program);
    if !program.exists() {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["install", name, "--locked", "--version", version, "--root"]);
        output_of(cargo.arg(&root))?;
    }
    Ok(program)
}

pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
