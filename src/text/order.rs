//! Ordering with little code. The standard library's sort takes 4 kB of the binary for each type and
//! closure, and collecting into a `BTreeMap` or a `BTreeSet` calls it too.

use std::cmp::Ordering;

/// Fills a map or a set one entry at a time.
pub fn inserted<C: Default + Extend<T>, T>(entries: impl IntoIterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(entries);
    all
}

/// A stable sort.
pub fn sort_by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    for (at, from) in
        swaps(items.len(), &|one, other| order(&items[one], &items[other])).into_iter().enumerate()
    {
        items.swap(at, from);
    }
}

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |one, other| key(one).cmp(&key(other)));
}

/// For each position in turn, where its item is by then.
#[inline(never)]
fn swaps(count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|&one, &other| order(one, other));
    for at in 0..count {
        while sources[at] < at {
            sources[at] = sources[sources[at]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_sorts_as_the_standard_library_does() {
        for number in 0..5usize.pow(5) {
            let digits = (0..5).map(|at| (number / 5usize.pow(at) % 5, at));
            let (mut ours, mut theirs): (Vec<_>, Vec<_>) = digits.map(|it| (it, it)).unzip();
            super::sort_by_key(&mut ours, |&(digit, _)| digit);
            theirs.sort_by_key(|&(digit, _)| digit);
            assert_eq!(ours, theirs);
        }
    }
}
