//! The line of a call that ends at the deadline or in a crash. A signal handler writes it, so it is
//! put together on the stack, from parts that were made beforehand.

use super::files;
use crate::model::call::{Action, Call};
use crate::model::fault::FAULT_RULE;
use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::SystemTime;

const LONGEST_PATH: usize = 4 << 10;
const LONGEST_CALLER: usize = 4 << 10;

static FOLDER: OnceLock<String> = OnceLock::new();
/// The call's fields as JSON, each followed by a comma.
static CALLER: OnceLock<String> = OnceLock::new();

pub fn prepare(state: &str) {
    let _ = FOLDER.set(files::folder(state));
}

/// The action is left out, since every call would have to wait for its redaction.
pub fn note_caller(call: &Call) {
    let bare = Call::new(call.host, call.tool.clone(), &call.cwd, Action::Other);
    let bare = Call { session: call.session.clone(), ..bare };
    if let Some(object) = serde_json::to_string(&bare).ok().filter(|it| it.len() < LONGEST_CALLER) {
        let _ = CALLER.set([&object[1..object.len() - 1], ","].concat());
    }
}

/// `report` must hold nothing that JSON would escape.
pub fn append(report: Arguments) -> io::Result<()> {
    let folder = FOLDER.get().ok_or(io::ErrorKind::NotFound)?;
    let caller = CALLER.get().map_or("", String::as_str);
    let (mut time, mut file, mut line) = ([0; 32], [0; LONGEST_PATH], [0; 2 * LONGEST_CALLER]);
    let now = humantime::format_rfc3339_millis(SystemTime::now());
    let time = formatted(&mut time, format_args!("{now}"))?;
    let file = formatted(&mut file, format_args!("{folder}/{time:.10}.jsonl"))?;
    let verdict = format_args!(r#""verdict":"deny","rule":"{FAULT_RULE}","report":"{report}""#);
    let fields = format_args!(r#""time":"{time}",{caller}{verdict},"redacted":true"#);
    let line = formatted(&mut line, format_args!("{{{fields}}}\n"))?;
    crate::store::make_folder(folder.as_ref())?;
    files::open_plainly(file, true)?.write_all(line.as_bytes())
}

fn formatted<'b>(buffer: &'b mut [u8], text: Arguments) -> io::Result<&'b str> {
    let room = buffer.len();
    let mut rest = &mut *buffer;
    rest.write_fmt(text)?;
    let length = room - rest.len();
    str::from_utf8(&buffer[..length]).map_err(|_| io::ErrorKind::InvalidData.into())
}
