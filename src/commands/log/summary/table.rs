//! Lays the totals out in 80 columns.

use super::chart::Chart;
use super::totals::{ByDay, Portion, Totals, ranked};
use crate::commands::log::clock::Day;
use crate::commands::{screen, style};
use crate::text::one_line;

const NAME_COLUMNS: usize = 25;
/// The heading, and the rows that are always there.
const FIXED_LINES: usize = 8;
/// The models get this many lines even if the rules could use them.
const LINES_FOR_MODELS: usize = 3;

pub fn lines(totals: &Totals, days: usize, most_lines: usize) -> Vec<String> {
    let mut table = Table { chart: Chart::of(days), lines: Vec::new() };
    let (today, first) = (totals.today, Day(totals.today.0 + 1 - days as i64));
    let period =
        if days > 1 { format!("{} to {}", first.date(), today.date()) } else { today.date() };
    let total = |portion: &Portion| portion.counts.total();
    let (rules, models) = (ranked(&totals.rules, total), ranked(&totals.models, total));
    let ends = ends(["denied", "approved", "declined", "open"].map(String::from));
    let heading = format!(
        "  total  {}{}",
        table.chart.heading(today),
        if rules.is_empty() { "" } else { &ends }
    );
    table
        .lines
        .push(style::bold(screen::cell(&period, NAME_COLUMNS)) + &style::dim(heading.trim_end()));

    let has_warnings = totals.warned.total() > 0;
    let room = most_lines.saturating_sub(FIXED_LINES + usize::from(has_warnings));
    let for_rules = room.saturating_sub(models.len().min(LINES_FOR_MODELS)).min(rules.len());
    table.add("Calls", &totals.calls, "");
    table.add_portions("Stops", &rules, for_rules, "rule", &ends_of);
    if has_warnings {
        table.add("Warnings", &totals.warned, "");
    }
    table.add("Files saved", &totals.saved, "");
    table.add("Files restored", &totals.restored, "");
    let unmasked = format!("{} more could not be", style::number(totals.unmasked));
    table.add("Secrets masked", &totals.masked, if totals.unmasked > 0 { &unmasked } else { "" });
    table.add("Dispatches capped", &totals.capped, "");
    table
        .add_portions("Sub-agents' tokens", &models, room - for_rules, "model", &|_| String::new());
    table.lines
}

struct Table {
    chart: Chart,
    lines: Vec<String>,
}

impl Table {
    fn add(&mut self, name: &str, counts: &ByDay, remark: &str) {
        let (name, chart) = (screen::cell(&one_line(name), NAME_COLUMNS), self.chart.draw(counts));
        let line = format!("{name}{:>7}  {chart}{remark}", style::number(counts.total()));
        self.lines.push(line.trim_end().to_owned());
    }

    /// Their sum, and below it each of them. Those that have no room share the last line.
    fn add_portions(
        &mut self,
        title: &str,
        portions: &[&Portion],
        room: usize,
        noun: &str,
        remark: &dyn Fn(&Portion) -> String,
    ) {
        let sum = |name: String, portions: &[&Portion]| {
            let mut sum = Portion { name, ..Portion::default() };
            portions.iter().for_each(|portion| sum.take_in(portion));
            sum
        };
        let all = sum(title.into(), portions);
        self.add(
            title,
            &all.counts,
            &if portions.is_empty() { String::new() } else { remark(&all) },
        );
        let (named, rest) = portions.split_at(if portions.len() <= room {
            portions.len()
        } else {
            room.saturating_sub(1)
        });
        let others = sum(style::count(rest.len(), &format!("other {noun}")), rest);
        for portion in named.iter().copied().chain((!rest.is_empty()).then_some(&others)) {
            self.add(&format!("  {}", portion.name), &portion.counts, &remark(portion));
        }
    }
}

fn ends_of(rule: &Portion) -> String {
    let shown = |count| if count == 0 { "·".into() } else { style::number(count) };
    ends([rule.denied, rule.approved(), rule.declined, rule.open()].map(shown))
}

fn ends([denied, approved, declined, open]: [String; 4]) -> String {
    format!("{denied:>6}{approved:>9}{declined:>9}{open:>6}")
}
