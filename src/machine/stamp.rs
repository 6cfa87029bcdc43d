//! Numbers that prove the list of a folder to be as it was. They rest on the time of
//! the last change, which no program can set.

use crate::text::file_name::for_system;
use rustix::fd::OwnedFd;
use rustix::fs::{self, AtFlags, Mode, OFlags, Stat};
use std::time::{Duration, SystemTime};

/// File times come from a clock that lags by up to this much.
pub const CLOCK_TICK: Duration = Duration::from_millis(20);

/// An open folder, on a file system whose times can be relied on.
pub struct Stamper {
    file: OwnedFd,
    found: Stat,
    opened: Duration,
}

impl Stamper {
    pub fn open(path: &str) -> Option<Self> {
        let opened = SystemTime::UNIX_EPOCH.elapsed().ok()?;
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let file = fs::open(&*for_system(path), flags, Mode::empty()).ok()?;
        let found = fs::fstat(&file).ok()?;
        is_local(&fs::fstatfs(&file).ok()?).then_some(Self { file, found, opened })
    }

    /// Of what was opened, or of a path below it. There is none for what has only just changed,
    /// since a second change within one tick of the clock would not show.
    #[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
    pub fn stamp(&self, below: &str) -> Option<usize> {
        let found = match below {
            "" => self.found,
            _ => fs::statat(&self.file, &*for_system(below), AtFlags::empty()).ok()?,
        };
        let changed = Duration::new(found.st_ctime.try_into().ok()?, found.st_ctime_nsec as u32);
        let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { CLOCK_TICK };
        let identity = (found.st_ino as u64 ^ (found.st_dev as u64).rotate_left(32))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (found.st_dev == self.found.st_dev && changed + tick < self.opened)
            .then_some((identity ^ changed.as_nanos() as u64) as usize)
    }
}

/// A network's or a virtual machine's shared folder may tell of a change late, or never.
#[cfg(target_os = "linux")]
fn is_local(system: &fs::StatFs) -> bool {
    // ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs.
    let known =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0xf2f5_2010, 0x0102_1994, 0x794c_7630];
    known.contains(&(system.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local(system: &fs::StatFs) -> bool {
    system.f_fstypename.iter().map(|&letter| letter as u8).take(5).eq(*b"apfs\0")
}
