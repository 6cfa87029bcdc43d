//! A bar for each day, with the oldest on the left.

use super::totals::ByDay;
use crate::commands::log::clock::Day;
use crate::commands::style;

const COLUMNS: usize = 16;
const BARS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub struct Chart {
    /// More than one, if there are more days than columns.
    days_a_bar: usize,
    bars: usize,
}

impl Chart {
    pub fn of(days: usize) -> Self {
        let days_a_bar = days.div_ceil(COLUMNS);
        Self { days_a_bar, bars: days.div_ceil(days_a_bar) }
    }

    pub fn heading(&self, today: Day) -> String {
        if self.days_a_bar > 1 {
            return format!("{:COLUMNS$}", format!("{} days a bar", self.days_a_bar));
        }
        self.laid_out(&|age| Day(today.0 - age as i64).weekday()[..1].to_owned())
    }

    /// The highest bar is always full, so that each chart has a scale of its own.
    pub fn draw(&self, counts: &ByDay) -> String {
        let sum = |days: &[u64]| days.iter().copied().fold(0, u64::saturating_add);
        let sums: Vec<_> = counts.0.chunks(self.days_a_bar).map(sum).collect();
        let highest = sums.iter().copied().max().unwrap_or(0);
        self.laid_out(&|age| match sums.get(age) {
            None | Some(0) => style::dim("·"),
            Some(&count) => {
                let height = (count as f64 / highest as f64 * BARS.len() as f64).ceil();
                BARS[height as usize - 1].to_owned()
            }
        })
    }

    fn laid_out(&self, bar: &dyn Fn(usize) -> String) -> String {
        let gap = if self.bars * 2 <= COLUMNS { " " } else { "" };
        let bars: String = (0..self.bars).rev().map(|age| bar(age) + gap).collect();
        bars + &" ".repeat(COLUMNS - self.bars * (1 + gap.len()))
    }
}
