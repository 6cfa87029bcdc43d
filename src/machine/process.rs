//! The process itself: its standard streams, its deadline, its last words and its time zone.
//! All of the crate's `unsafe` code is here.
#![allow(unsafe_code)]

use crate::model::fault::{
    DEADLINE_SECONDS, FAULT_ADVICE, FAULT_RULE, Fault, PAYLOAD_LIMIT, WITHHELD,
};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

static REPLIED: AtomicBool = AtomicBool::new(false);
static REFUSED: AtomicBool = AtomicBool::new(false);
static LOG_REFUSAL: OnceLock<LogRefusal> = OnceLock::new();
/// Null, or a leaked reply for [`fall_back`].
static FALLBACK: AtomicPtr<String> = AtomicPtr::new(std::ptr::null_mut());
/// In a reply that is made beforehand, this stands for the fault.
pub const CAUSE: char = '\u{fdd0}';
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

/// From now on a fault prints this reply, which counts for more than [`never_refuse`]: after a call,
/// neither silence nor a refusal keeps its output from the model. `None` takes it back.
pub fn reply_on_fault(reply: Option<String>) {
    let reply = reply.map_or(std::ptr::null_mut(), |text| Box::into_raw(Box::new(text)));
    FALLBACK.store(reply, std::sync::atomic::Ordering::SeqCst);
}

/// Ends the process with the reply for a fault, if there is one. A signal handler calls it.
pub fn fall_back(fault: &Fault) {
    // SAFETY: what it points to is never freed.
    let Some(reply) = (unsafe { FALLBACK.swap(std::ptr::null_mut(), Relaxed).as_ref() }) else {
        return;
    };
    REPLIED.store(true, Relaxed);
    // SAFETY: it has no preconditions.
    unsafe { libc::alarm(DEADLINE_SECONDS) };
    let mut out = unbuffered(libc::STDOUT_FILENO);
    for (at, part) in reply.split(CAUSE).enumerate() {
        let _ = if at == 0 { write!(out, "{part}") } else { write!(out, "{fault}{part}") };
    }
    if reply.contains(CAUSE) {
        let _ = LOG_REFUSAL.get().map(|log| log(format_args!("{WITHHELD}{fault}.")));
    }
    exit(0)
}

extern "C" fn on_signal(signal: i32) {
    let fault = if signal == libc::SIGALRM { Fault::Deadline } else { Fault::Crash };
    fall_back(&fault);
    if REPLIED.load(Relaxed) {
        exit(0);
    }
    // The log has hung or crashed, and the refusal is already out.
    if REFUSED.swap(true, Relaxed) {
        exit(2);
    }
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
    if !FALLBACK.load(Relaxed).is_null() {
        // Half a reply would let the output through.
        extend_deadline(DEADLINE_SECONDS);
        reply_on_fault(None);
    }
    unbuffered(libc::STDOUT_FILENO).write_all(text.as_bytes())?;
    REPLIED.store(true, Relaxed);
    Ok(())
}

fn unbuffered(descriptor: RawFd) -> ManuallyDrop<File> {
    // SAFETY: it is never dropped, so the descriptor is only borrowed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

pub fn input() -> ManuallyDrop<File> {
    unbuffered(libc::STDIN_FILENO)
}

pub fn read_payload() -> Result<String, Fault> {
    let bytes = read_input()?;
    if bytes.len() > PAYLOAD_LIMIT {
        return Err(Fault::PayloadTooLarge);
    }
    Ok(String::from_utf8(bytes).map_err(io::Error::other)?)
}

/// At most one byte more than a payload may have.
pub fn read_input() -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(8 << 10);
    (&*input()).take(PAYLOAD_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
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
