//! A sign of life on the terminal, for work that turns out to be slow.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{IsTerminal, stderr};
use std::thread;
use std::time::Duration;

/// Quicker work shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);

/// The sign is cleared when this is dropped.
pub struct Busy(ProgressBar);

impl Busy {
    pub fn with(work: &'static str) -> Self {
        let bar = ProgressBar::hidden().with_message(work);
        if let Ok(style) = ProgressStyle::with_template("{spinner} {msg}, {elapsed}")
            && stderr().is_terminal()
        {
            let bar = bar.clone().with_style(style);
            let _ = thread::Builder::new().spawn(move || {
                thread::sleep(PATIENCE);
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while !bar.is_finished() {
                    bar.tick();
                    thread::sleep(FRAME);
                }
            });
        }
        Self(bar)
    }

    /// Takes the sign away while `print` runs.
    pub fn aside(&self, print: &dyn Fn()) {
        self.0.suspend(print);
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
