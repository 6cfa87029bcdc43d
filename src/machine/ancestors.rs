//! The processes above this one.

const MOST_ANCESTORS: usize = 256;

/// A process and its ancestors, each with its command line.
pub fn lineage(id: u32) -> impl Iterator<Item = (u32, Vec<String>)> {
    let look_up = |id| Some((id, process(id)?));
    let all = std::iter::successors(look_up(id), move |(_, (parent, _))| look_up(*parent));
    all.take(MOST_ANCESTORS).map(|(id, (_, words))| (id, words))
}

/// A process's parent and command line.
#[cfg(target_os = "linux")]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let read = |name| {
        let bytes = std::fs::read(format!("/proc/{id}/{name}")).ok()?;
        Some(crate::text::lossy(bytes))
    };
    let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some((parent, read("cmdline")?.split('\0').map(str::to_owned).collect()))
}

#[cfg(not(target_os = "linux"))]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let mut ps = std::process::Command::new("/bin/ps");
    ps.env_clear().args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()]);
    let line = String::from_utf8_lossy(&ps.output().ok().filter(|_| id > 0)?.stdout).into_owned();
    let mut words = line.split_whitespace().map(str::to_owned);
    Some((words.next()?.parse().ok()?, words.collect()))
}
