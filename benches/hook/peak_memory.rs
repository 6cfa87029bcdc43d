//! A program's own peak resident memory.
//!
//! The figure from `wait4` will not do: Linux carries it across `exec`, so a small child reports
//! its parent's size. This stops the child as it exits and reads its own high-water mark.

use std::process::Command;

use anyhow::Result;

#[cfg(not(target_os = "linux"))]
pub fn of(_: Command) -> Result<Option<u64>> {
    Ok(None)
}

/// In bytes, without any programs that it starts.
#[cfg(target_os = "linux")]
pub fn of(mut command: Command) -> Result<Option<u64>> {
    use std::os::unix::process::CommandExt;

    use anyhow::{Context, bail};
    use nix::sys::ptrace;
    use nix::sys::wait::{WaitStatus, waitpid};
    use nix::unistd::Pid;

    // SAFETY: the closure makes one system call and allocates nothing.
    #[expect(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(ptrace::traceme()?));
    }
    let mut child = command.spawn().context("cannot trace a child process")?;
    let pid = Pid::from_raw(child.id().try_into()?);
    waitpid(pid, None)?;
    ptrace::setoptions(pid, ptrace::Options::PTRACE_O_TRACEEXIT)?;
    ptrace::cont(pid, None)?;
    loop {
        match waitpid(pid, None)? {
            WaitStatus::PtraceEvent(..) => break,
            WaitStatus::Stopped(_, signal) => ptrace::cont(pid, signal)?,
            other => bail!("the child ended unobserved: {other:?}"),
        }
    }
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    ptrace::detach(pid, None)?;
    child.wait()?;

    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kibibytes: u64 = peak.context("the kernel reports no VmHWM")?.trim().parse()?;
    Ok(Some(kibibytes * 1024))
}
