//! The tables. Where several hx-hook binaries are compared, a cell has a figure for each.

use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::calls::Call;
use crate::cases::Case;
use crate::contenders::Contender;
use crate::hook::{Hook, Verdict};
use crate::project::Size;
use crate::session::{AFTER, BEFORE, Event, Session};
use crate::stage::{Policy, Stage};
use crate::timing::{self, Limits, Timing, quantile};
use crate::{full_log, peak_memory};

pub struct Bench {
    pub stage: Stage,
    pub ours: Vec<Contender>,
    pub calls: Vec<Call>,
    pub limits: Limits,
    /// Whether to list each call after a summary.
    pub lists_calls: bool,
    /// Only rows whose name contains this are run.
    pub filter: String,
}

/// A hook's or a group's time for each call of the mix, in milliseconds.
struct CallTimes {
    each: Vec<f64>,
    /// With the events between calls, such as prompts.
    mean: f64,
}

impl Bench {
    /// The time before each call.
    pub fn mix(&self, ptuf: &Contender, empty: &Contender) -> Result<()> {
        for (name, size, policy) in [
            ("Before a call, 200 files", Size::Small, Policy::BuiltIn),
            ("Before a call, 20,000 files", Size::Large, Policy::BuiltIn),
            ("Before a call, 200 files, a preset and 300 rules", Size::Small, Policy::LargeTeam),
        ] {
            if name.contains(&self.filter) {
                let others = [ptuf, empty].map(|other| Hook::on(BEFORE, other, &self.stage));
                let hooks = self.our_hooks(policy).chain(others).collect::<Result<Vec<_>>>()?;
                let (events, timings) = self.sessions(&hooks, size)?;
                let times = |timing| self.call_times(&events, &[timing], |name| name == BEFORE);
                let columns = Vec::from_iter(timings.iter().map(times));
                self.report(name, &["ptuf", "Empty"], &columns, &events, &timings[0]);
            }
        }
        Ok(())
    }

    /// The time of all hooks around each call.
    pub fn job(&self, [ptuf, doover, redacted]: [&Contender; 3], doover_ms: u32) -> Result<()> {
        for (name, size) in [
            ("The whole job, 200 files", Size::Small),
            ("The whole job, 20,000 files", Size::Large),
        ] {
            if name.contains(&self.filter) {
                let mut doover = Hook::installed(&["init"], doover, &self.stage)?;
                doover.variables.push(("DOOVER_MAX_SNAPSHOT_MS", doover_ms.to_string()));
                let ptuf = Hook::installed(&["init", "claude-code"], ptuf, &self.stage);
                // Its installer needs a terminal. It registers this, and a hook before Monitor.
                let redacted = Hook::on(AFTER, redacted, &self.stage);
                let hooks = self.our_hooks(Policy::BuiltIn).chain([ptuf, Ok(doover), redacted]);
                let (events, timings) = self.sessions(&hooks.collect::<Result<Vec<_>>>()?, size)?;

                let times = |group: &[&Timing]| self.call_times(&events, group, |_| true);
                let mut columns = Vec::from_iter(timings.iter().map(|timing| times(&[timing])));
                let peers = Vec::from_iter(&timings[self.ours.len()..]);
                columns.insert(self.ours.len(), times(&peers));
                let others = ["All three", "ptuf", "doover", "redacted-cli"];
                self.report(name, &others, &columns, &events, &timings[0]);
            }
        }
        Ok(())
    }

    /// The peer is ptuf before a call, and redacted-cli after it.
    pub fn cases(&self, cases: &[Case], [ptuf, redacted, empty]: [&Contender; 3]) -> Result<()> {
        println!("\n## Single calls\n");
        header("Case | Verdicts | hx-hook | Peer | Empty | Times as fast | hx-hook MB | Peer MB");
        for case in cases.iter().filter(|case| case.name.contains(&self.filter)) {
            let peer = if case.output.is_some() { redacted } else { ptuf };
            self.case(case, [peer, empty]).with_context(|| format!("case {:?}", case.name))?;
        }
        Ok(())
    }

    pub fn replay(&self, policies: &[Policy], log_mib: usize, is_varied: bool) -> Result<()> {
        let (log, calls) =
            full_log::write(&self.ours[0], &self.stage, &self.calls, log_mib, is_varied)?;
        let kind = if is_varied { "no two alike" } else { "one session repeated" };
        println!("\n## Replay of {calls} calls, a log of {log_mib} MiB, {kind}\n");
        header("Policy | Seconds | Calls a second");
        for policy in policies.iter().filter(|policy| policy.name().contains(&self.filter)) {
            let mut times = Vec::new();
            for hook in self.our_hooks(*policy) {
                let hook = hook?;
                let mut replay = hook.command(&self.stage.project(Size::Small)?)?;
                replay.arg("replay").arg(&log).stdout(Stdio::null()).stderr(Stdio::piped());
                let started = Instant::now();
                let output = replay.output()?;
                times.push(started.elapsed().as_secs_f64());
                ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            }
            let rates = Vec::from_iter(times.iter().map(|time| calls as f64 / time));
            println!("| {} | {} | {} |", policy.name(), cell(&times, 2), cell(&rates, 0));
        }
        Ok(())
    }

    fn case(&self, case: &Case, others: [&Contender; 2]) -> Result<()> {
        let event = case.event(&self.stage)?;
        let others = others.map(|other| Hook::on(event.name, other, &self.stage));
        let hooks = self.our_hooks(case.policy).chain(others).collect::<Result<Vec<_>>>()?;
        let timings = timing::run(&hooks, &self.stage, self.limits, |_| Ok(vec![event.clone()]))?;
        let peer = self.ours.len();
        for (hook, timing) in hooks.iter().zip(&timings).take(peer) {
            let reply = &timing.replies[0];
            let is_expected =
                case.expected.map_or(reply.verdict < Verdict::Ask, |(verdict, rule)| {
                    reply.verdict == verdict && reply.text.contains(rule)
                });
            ensure!(is_expected, "hx-hook replied {:?}", reply.text);
            ensure!(event.name == AFTER || !hook.log()?.is_empty(), "hx-hook wrote no log");
        }

        let payload = timing::write_payload(&event, &self.stage)?;
        let mut megabytes = Vec::new();
        for hook in &hooks[..=peer] {
            let command = hook.command_for(&event, &payload)?.context("it is not registered")?;
            megabytes.push(peak_memory::of(command)?.map_or(f64::NAN, |bytes| bytes as f64 / 1e6));
        }
        let verdicts = [0, peer].map(|hook| format!("{:?}", timings[hook].replies[0].verdict));
        println!(
            "| {} | {} | {} | {} | {:.1} |",
            case.name,
            verdicts.join(", ").to_lowercase(),
            self.comparison(timings.iter().map(|timing| timing.medians[0])),
            cell(&megabytes[..peer], 1),
            megabytes[peer],
        );
        Ok(())
    }

    fn our_hooks(&self, policy: Policy) -> impl Iterator<Item = Result<Hook>> {
        self.ours.iter().map(move |ours| Hook::hx_hook(ours, policy, &self.stage))
    }

    /// Each round is a new session of the same calls.
    fn sessions(&self, hooks: &[Hook], size: Size) -> Result<(Vec<Event>, Vec<Timing>)> {
        let project = &self.stage.project(size)?;
        let events = |number| Session { project, number }.events(&self.calls);
        Ok((events(0)?, timing::run(hooks, &self.stage, self.limits, events)?))
    }

    fn call_times(
        &self,
        events: &[Event],
        group: &[&Timing],
        counts: fn(&str) -> bool,
    ) -> CallTimes {
        let mut times = CallTimes { each: vec![0.0; self.calls.len()], mean: 0.0 };
        for (number, event) in events.iter().enumerate().filter(|(_, event)| counts(event.name)) {
            let time: f64 = group.iter().map(|timing| timing.medians[number]).sum();
            times.mean += time / self.calls.len() as f64;
            if let Some(call) = event.call {
                times.each[call] += time;
            }
        }
        times
    }

    /// The columns are our binaries and then the others, of which the first is the one to beat.
    fn report(
        &self,
        name: &str,
        others: &[&str],
        columns: &[CallTimes],
        events: &[Event],
        ours: &Timing,
    ) {
        let answers = events.iter().zip(&ours.replies).filter(|(event, _)| event.name == BEFORE);
        let verdicts = Vec::from_iter(answers.map(|(_, reply)| reply.verdict));
        let stopped = verdicts.iter().filter(|verdict| **verdict >= Verdict::Ask).count();
        let (calls, rounds) = (self.calls.len(), ours.rounds);
        println!(
            "\n## {name}\n\nCalls: {calls}. Stopped by hx-hook: {stopped}. Rounds: {rounds}.\n"
        );
        header(&format!("Call | hx-hook | {} | Times as fast", others.join(" | ")));
        let row = |name: &str, time: &dyn Fn(&CallTimes) -> f64| {
            println!("| {name} | {} |", self.comparison(columns.iter().map(time)));
        };
        row("Median", &|times| quantile(&times.each, 0.5));
        row("99th percentile", &|times| quantile(&times.each, 0.99));
        row("Mean", &|times| times.mean);
        if self.lists_calls {
            let lead = |call: &usize| columns[self.ours.len()].each[*call] / columns[0].each[*call];
            let mut order = Vec::from_iter(0..calls);
            order.sort_by(|a, b| lead(a).total_cmp(&lead(b)));
            for call in order {
                let name = format!("{:?}: {}", verdicts[call], self.calls[call].label());
                row(&name, &|times| times.each[call]);
            }
        }
    }

    /// Cells for our times, for each other time, and for how much faster ours are than the next.
    fn comparison(&self, times: impl Iterator<Item = f64>) -> String {
        let times = Vec::from_iter(times);
        let (ours, others) = times.split_at(self.ours.len());
        let leads = Vec::from_iter(ours.iter().map(|time| others[0] / time));
        let others = String::from_iter(others.iter().map(|time| format!(" {time:.3} |")));
        format!("{} |{others} {}", cell(ours, 3), cell(&leads, 2))
    }
}

fn header(names: &str) {
    println!("| {names} |\n|---|{}", "--:|".repeat(names.matches('|').count()));
}

fn cell(values: &[f64], decimals: usize) -> String {
    Vec::from_iter(values.iter().map(|value| format!("{value:.decimals$}"))).join(" / ")
}
