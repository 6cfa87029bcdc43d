//! Skips Rust's own start-up code, which reads `/proc/self/maps` and costs more than a decision.
#![cfg_attr(not(test), no_main)]
#![allow(unsafe_code)]

use hx_hook::commands::{self, hook};
use hx_hook::data::format::condition::HostName;
use std::env;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

/// # Safety
/// Only the C runtime calls it, with `count` valid strings.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
unsafe extern "C" fn main(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: see above.
    let argument = |at| OsStr::from_bytes(unsafe { CStr::from_ptr(*values.add(at)) }.to_bytes());
    if ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE"].iter().any(|name| env::var_os(name).is_some()) {
        // An error would capture a backtrace that is never shown, and doing so aborts this program.
        // SAFETY: there is no other thread.
        unsafe { env::set_var("RUST_LIB_BACKTRACE", "0") };
    }
    if count == 3
        && argument(1) == "hook"
        && let Some(host) = argument(2).to_str().and_then(HostName::named)
    {
        hook::run(host);
    }
    commands::run((0..count as usize).map(argument))
}

/// Takes the place of the C library's function, which asks `/proc` for the program's folder at each
/// start. That costs 3% of a call, and only serves libraries that are loaded from that folder.
#[cfg(all(target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn _dl_get_origin() -> *const c_char {
    // The C library's own word for "unknown".
    std::ptr::without_provenance(usize::MAX)
}
