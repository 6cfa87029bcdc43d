//! Measures how often masking changes ordinary text, and how fast the detector reads it.
//!
//! `cargo run --release --example masking_noise -- FOLDER...` cuts each folder's text files into
//! outputs of the sizes that agents' tools return. It prints each change, so give it no real secrets.
//! No value is known and git is not asked, so a committed test key counts as a change.

use hx_hook::machine::system::System;
use hx_hook::secrets::detector::Detector;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Percentiles of real outputs, and their sizes in bytes.
const SIZES: [(f64, f64); 5] =
    [(0.0, 20.0), (0.5, 400.0), (0.9, 6_000.0), (0.99, 38_000.0), (1.0, 100_000.0)];

#[derive(Default)]
struct Tally {
    bytes: usize,
    outputs: usize,
    changed: usize,
    time: Duration,
}

fn main() {
    let system = System::isolated("/nowhere");
    let detector = Detector::new(&system, "/nowhere");
    let (mut random, mut tally) = (fastrand::Rng::with_seed(1), Tally::default());
    for file in std::env::args().skip(1).flat_map(|folder| files(Path::new(&folder))) {
        let Ok(text) = std::fs::read_to_string(&file) else { continue };
        let mut rest = if text.contains('\0') { "" } else { &text };
        while !rest.is_empty() {
            let output;
            (output, rest) = rest.split_at(cut(rest, size(random.f64())));
            tally.scan(&detector, &file, output);
        }
    }
    let Tally { bytes, outputs, changed, time } = tally;
    let megabytes = bytes as f64 / 1e6;
    println!(
        "{megabytes:.0} MB at {:.0} MB/s: {changed} of {outputs} outputs changed, 1 in {}",
        megabytes / time.as_secs_f64(),
        outputs / changed.max(1),
    );
}

impl Tally {
    fn scan(&mut self, detector: &Detector, file: &Path, output: &str) {
        let started = Instant::now();
        let sightings = detector.find(output);
        self.time += started.elapsed();
        self.bytes += output.len();
        self.outputs += 1;
        if let Some(first) = sightings.first() {
            self.changed += 1;
            let range = &first.range;
            let before =
                &output[output.ceil_char_boundary(range.start.saturating_sub(40))..range.start];
            let value =
                &output[range.start..output.floor_char_boundary(range.end.min(range.start + 60))];
            println!("{}\t{}\t{before:?}\t{value:?}", file.display(), first.name);
        }
    }
}

fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.to_owned()] };
    let mut inside: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    inside.sort();
    inside.iter().filter(|path| !path.is_symlink()).flat_map(|path| files(path)).collect()
}

fn size(percentile: f64) -> usize {
    let above = SIZES.iter().position(|&(upper, _)| percentile < upper).unwrap_or(1);
    let ((lower, least), (upper, most)) = (SIZES[above - 1], SIZES[above]);
    (least * (most / least).powf((percentile - lower) / (upper - lower))) as usize
}

/// At the end of a line, if one is near.
fn cut(text: &str, size: usize) -> usize {
    let at = text.ceil_char_boundary(size);
    text[at..].bytes().take(200).position(|byte| byte == b'\n').map_or(at, |end| at + end + 1)
}
