//! Spreads batches of lines over the processor's cores, and keeps their results in order.

use super::difference::Difference;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

const MOST_THREADS: usize = 8;
/// As much as a hook has, since the shell's parser recurses.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Judged {
    pub calls: usize,
    pub unreadable: usize,
    pub differences: Vec<Difference>,
}

/// Takes the result of a thread's last batch, and gives it the next.
pub type NextBatch<'a> = &'a mut dyn FnMut(Judged) -> Option<Vec<u8>>;
type Read<'a> = &'a mut (dyn FnMut() -> anyhow::Result<Option<Vec<u8>>> + Send);
type Report<'a> = &'a mut (dyn FnMut(Judged) -> anyhow::Result<()> + Send);

struct Desk<'a> {
    read: Read<'a>,
    report: Report<'a>,
    handed_out: usize,
    reported: usize,
    outcome: anyhow::Result<()>,
}

pub fn work<'a>(
    read: Read<'a>,
    judge: &(dyn Fn(NextBatch) + Sync),
    report: Report<'a>,
) -> anyhow::Result<()> {
    let desk = Mutex::new(Desk { read, report, handed_out: 0, reported: 0, outcome: Ok(()) });
    let turn = Condvar::new();
    let member = || {
        let mut held = None;
        judge(&mut |judged| {
            let is_early = |desk: &mut Desk| held.is_some_and(|own| own != desk.reported);
            let mut desk = turn.wait_while(desk.lock().ok()?, is_early).ok()?;
            if held.take().is_some() {
                if desk.outcome.is_ok() {
                    desk.outcome = (desk.report)(judged);
                }
                desk.reported += 1;
                turn.notify_all();
            }
            desk.outcome.as_ref().ok()?;
            let batch = (desk.read)().map_err(|error| desk.outcome = Err(error)).ok()??;
            held = Some(desk.handed_out);
            desk.handed_out += 1;
            Some(batch)
        })
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            // Without it, the others do its share.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, member);
        }
        member();
    });
    desk.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}
