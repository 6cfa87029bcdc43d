//! `hx-hook hook <host>`: one payload in, one reply out, one line in the log.

mod answer;

pub use answer::finish;

use crate::facts::Facts;
use crate::fault::Fault;
use crate::host::HostName;
use crate::json::{Json, Object};
use crate::log::Record;
use crate::system::{System, process};
use crate::text::BYTE_ORDER_MARK;
use answer::Answer;

pub fn run(name: HostName) -> ! {
    process::guard();
    process::create_privately();
    std::panic::set_hook(Box::new(|panic| {
        // The message may quote the payload, so only the place is told.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        fail(Fault::Panic(place), &System::new())
    }));
    let system = System::new();
    let payload =
        process::read_payload().and_then(parse).unwrap_or_else(|fault| fail(fault, &system));
    let answer = Answer { host: name.adapter(&payload), payload: &payload, system: &system };
    match answer.host.decode(&payload, &system) {
        Ok(event) => answer.event(event),
        Err(fault) => fail(fault, &system),
    }
    process::exit(0)
}

pub fn parse(mut text: String) -> Result<Object, Fault> {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    Ok(Json::new(text).object()?)
}

fn fail(fault: Fault, system: &System) -> ! {
    let record = Record::new(&fault.into());
    record.append(system.state());
    process::refuse(format_args!("{}", record.report))
}
