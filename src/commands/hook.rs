//! `hx-hook hook <host>`: one payload in, one reply out, one line in the log.

use crate::data::format::condition::HostName;
use crate::engine::{self, Answer};
use crate::hosts::Host;
use crate::machine::system::System;
use crate::machine::{Facts, process};
use crate::model::fault::{Fault, PAYLOAD_LIMIT};
use crate::store::log::{Record, last_words};

pub fn run(name: HostName) -> ! {
    process::guard(last_words::append);
    process::create_privately();
    std::panic::set_hook(Box::new(|panic| {
        // The message may quote the payload, so only the place is told.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        fail(Fault::Panic(place), &System::new())
    }));
    let system = System::with_caches();
    last_words::prepare(system.state());
    let bytes = process::read_input().unwrap_or_else(|fault| fail(fault, &system));
    if bytes.len() > PAYLOAD_LIMIT {
        let abridged = engine::abridged(bytes, &mut *process::input());
        fail_unread(name, abridged, Fault::PayloadTooLarge, &system);
    }
    let text = String::from_utf8(bytes).unwrap_or_else(|error| {
        let fault = std::io::Error::other(error.utf8_error()).into();
        fail_unread(name, Some(engine::mended(error.as_bytes())), fault, &system)
    });
    let json = engine::payload_json(text);
    let payload = json.object().unwrap_or_else(|error| {
        fail_unread(name, Some(engine::mended(json.raw().as_bytes())), error.into(), &system)
    });
    drop(json);
    let mut answer = Answer::new(Host::named(name), &payload, &system);
    answer.mask();
    match answer.host.decode(&payload, &system) {
        Ok(event) => answer.event(event),
        Err(fault) => fail(fault, &system),
    }
    process::exit(0)
}

/// `outline` has the payload's shape, which is enough to withhold an output in it.
fn fail_unread(name: HostName, outline: Option<String>, fault: Fault, system: &System) -> ! {
    if let Some(payload) = outline.and_then(|text| engine::parse_payload(text).ok()) {
        Answer::new(Host::named(name), &payload, system).withhold_on_fault();
    }
    fail(fault, system)
}

fn fail(fault: Fault, system: &System) -> ! {
    process::fall_back(&fault);
    let record = Record::new(&engine::unjudged(fault));
    record.append(system.state());
    process::refuse(format_args!("{}", record.report))
}
