//! The part of the build script that tunes the link.

use super::Result;
use std::{env, fs};

/// A hook's time goes into page faults, so the code that ordinary calls run is kept together.
pub fn tune() -> Result<()> {
    println!("cargo::rerun-if-changed=link");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    // Other linkers, such as mold, may not read the script.
    let has_usual_linker = env::var_os("RUSTC_LINKER").is_none() && !flags.contains("link");
    let target = env::var("TARGET")?;
    if env::var("PROFILE")? == "release" && target.ends_with("-linux-gnu") && has_usual_linker {
        let root = env::var("CARGO_MANIFEST_DIR")?;
        println!("cargo::rustc-link-arg-bins=-T{root}/link/hot.ld");
        // Making a few pages read-only again would cost a system call and two page faults.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,norelro");
        if !flags.contains("symbol-mangling-version=v0") {
            // The script knows the functions by other names. `doctor` tells of it.
            println!("cargo::rustc-env=HX_HOOK_UNORDERED=1");
        }
        // Such a flag is from .cargo/config.toml, or from someone who has made their own choice.
        if !flags.contains("crt-static") && target == env::var("HOST")? {
            link_statically()?;
        }
        // Only there is the usual linker lld, which these need.
        if target.starts_with("x86_64") {
            println!("cargo::rustc-link-arg-bins=-Wl,--icf=all,--no-eh-frame-hdr");
            println!("cargo::rustc-link-arg-bins=-T{root}/link/no-unwind.ld");
            println!("cargo::rustc-link-arg-bins=-T{root}/link/cold-data.ld");
        }
    }
    Ok(())
}

/// For `cargo install --git`, which reads no .cargo/config.toml. The compiler then asks for shared
/// libraries, so the linker is first shown scripts of their names, which lead to the archives.
fn link_statically() -> Result<()> {
    let found = std::process::Command::new("cc").arg("-print-file-name=libc.a").output();
    // Some systems ship the archives apart. `doctor` tells of the slower binary.
    if !found.is_ok_and(|found| found.stdout.starts_with(b"/")) {
        return Ok(());
    }
    let folder = env::var("OUT_DIR")?;
    let support = "-l:libgcc_eh.a -l:libgcc.a";
    fs::write(format!("{folder}/libgcc_s.so"), format!("GROUP({support})"))?;
    for name in ["c", "dl", "m", "pthread", "rt", "util"] {
        fs::write(format!("{folder}/lib{name}.so"), format!("GROUP(-l:lib{name}.a {support})"))?;
    }
    for argument in [&format!("-L{folder}"), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}
