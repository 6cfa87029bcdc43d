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
    let system = System::new();
    last_words::prepare(system.state());
    let bytes = process::read_input().unwrap_or_else(|fault| fail(fault, &system));
    if bytes.len() > PAYLOAD_LIMIT {
        fail_for_size(name, bytes, &system);
    }
    let payload = process::as_payload(bytes)
        .and_then(engine::parse_payload)
        .unwrap_or_else(|fault| fail(fault, &system));
    let mut answer = Answer::new(Host::named(name), &payload, &system);
    answer.mask();
    match answer.host.decode(&payload, &system) {
        Ok(event) => answer.event(event),
        Err(fault) => fail(fault, &system),
    }
    process::exit(0)
}

fn fail_for_size(name: HostName, start: Vec<u8>, system: &System) -> ! {
    let abridged = engine::abridged(start, &mut *process::input());
    if let Some(payload) = abridged.and_then(|text| engine::parse_payload(text).ok()) {
        Answer::new(Host::named(name), &payload, system).withhold_on_fault();
    }
    fail(Fault::PayloadTooLarge, system)
}

fn fail(fault: Fault, system: &System) -> ! {
    process::fall_back(&fault);
    let record = Record::new(&engine::unjudged(fault));
    record.append(system.state());
    process::refuse(format_args!("{}", record.report))
}
