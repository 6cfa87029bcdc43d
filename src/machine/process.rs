//! The process itself: its standard streams, its deadline and its last words.
//! All of the crate's `unsafe` code is here.
#![allow(unsafe_code)]

use crate::model::fault::{DEADLINE_SECONDS, FAULT_ADVICE, FAULT_RULE, Fault, PAYLOAD_LIMIT};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static REPLIED: AtomicBool = AtomicBool::new(false);
static REFUSED: AtomicBool = AtomicBool::new(false);
static LOG_REFUSAL: OnceLock<LogRefusal> = OnceLock::new();
const SIGNAL_STACK: usize = 128 << 10;

/// A signal handler calls it, so it should not allocate.
type LogRefusal = fn(report: std::fmt::Arguments) -> io::Result<()>;

/// From now on the deadline, a stack overflow or an abort ends the process with a refusal.
pub fn guard(log_refusal: LogRefusal) {
    let _ = LOG_REFUSAL.set(log_refusal);
    // SAFETY: the structures are valid for each call, and the mapping lives until the process ends.
    unsafe {
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        let memory = libc::mmap(std::ptr::null_mut(), SIGNAL_STACK, access, flags, -1, 0);
        if memory != libc::MAP_FAILED {
            let stack = libc::stack_t { ss_sp: memory, ss_flags: 0, ss_size: SIGNAL_STACK };
            libc::sigaltstack(&stack, std::ptr::null_mut());
        }
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
        for signal in [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // A closed stdout or a file size limit must be an error to handle, not the end.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::alarm(DEADLINE_SECONDS);
    }
}

/// For work beside the decision, which has a time budget of its own.
pub fn extend_deadline(seconds: u32) {
    // SAFETY: it has no preconditions.
    unsafe {
        let left = libc::alarm(0);
        if left > 0 {
            libc::alarm(left + seconds);
        }
    }
}

/// From now on a fault ends the process without a refusal, which would block the user's prompt.
pub fn never_refuse() {
    REPLIED.store(true, Relaxed);
}

extern "C" fn on_signal(signal: i32) {
    if REPLIED.load(Relaxed) {
        exit(0);
    }
    // The log has hung or crashed, and the refusal is already out.
    if REFUSED.swap(true, Relaxed) {
        exit(2);
    }
    let fault = if signal == libc::SIGALRM { Fault::Deadline } else { Fault::Crash };
    let report = format_args!("hx-hook: deny {FAULT_RULE}: {fault}. {FAULT_ADVICE}");
    let _ = writeln!(unbuffered(libc::STDERR_FILENO), "{report}");
    // SAFETY: it has no preconditions.
    unsafe { libc::alarm(1) };
    let _ = LOG_REFUSAL.get().map(|log| log(report));
    exit(2)
}

/// Blocks the call in the one way that every host honours: a reason on stderr and status 2.
/// After a reply it only ends the process.
pub fn refuse(reason: std::fmt::Arguments) -> ! {
    if REPLIED.load(Relaxed) {
        exit(0);
    }
    let _ = writeln!(unbuffered(libc::STDERR_FILENO), "{reason}");
    exit(2)
}

/// Prints the one reply.
pub fn reply(text: &str) -> io::Result<()> {
    unbuffered(libc::STDOUT_FILENO).write_all(text.as_bytes())?;
    REPLIED.store(true, Relaxed);
    Ok(())
}

fn unbuffered(descriptor: RawFd) -> ManuallyDrop<File> {
    // SAFETY: it is never dropped, so the descriptor is only borrowed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

pub fn read_payload() -> Result<String, Fault> {
    let mut bytes = Vec::with_capacity(8 << 10);
    (&*unbuffered(libc::STDIN_FILENO)).take(PAYLOAD_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > PAYLOAD_LIMIT {
        return Err(Fault::PayloadTooLarge);
    }
    Ok(String::from_utf8(bytes).map_err(io::Error::other)?)
}

/// Files and folders made from now on are the user's alone.
pub fn create_privately() {
    // SAFETY: it has no preconditions.
    unsafe { libc::umask(0o077) };
}

/// Ends at once: nothing is buffered, and freeing memory would only cost time.
pub fn exit(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

pub(super) fn end_after(seconds: u32, command: &mut Command) -> &mut Command {
    // SAFETY: `alarm` may be called between fork and exec, and its timer survives the exec.
    unsafe {
        command.pre_exec(move || {
            libc::alarm(seconds);
            Ok(())
        })
    }
}
