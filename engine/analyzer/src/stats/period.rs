//! Finds events that come at a steady period, among others that do not.

/// The second of a chain is among this many events after its first.
const REACH: usize = 10;
/// Chains are tried from this many events at most.
const MAX_STARTS: usize = 48;
const LEAST_MEMBERS: usize = 4;
/// A chain counts only if so few like it are to be expected by chance.
const CHANCE: f64 = 0.002;

#[derive(Clone, Copy)]
pub(crate) struct Beat {
    pub(crate) at: f64,
    /// Those in a chain are within a factor of 2.5 of its first.
    pub(crate) size: f64,
}

pub(crate) struct Chain {
    pub(crate) period: f64,
    /// Their indices.
    pub(crate) members: Vec<usize>,
}

fn is_alike(a: Beat, b: Beat) -> bool {
    a.size <= 2.5 * b.size && b.size <= 2.5 * a.size
}

/// `beats` are in order. `tolerance` gives how far one may be off a period, or `None` for a period
/// that is not looked for.
pub(crate) fn longest_chain(
    beats: &[Beat],
    tolerance: impl Fn(f64) -> Option<f64>,
) -> Option<Chain> {
    let span = beats.last()?.at - beats[0].at;
    let mut best: Option<Chain> = None;
    let mut members = Vec::new();
    for first in (0..beats.len()).step_by(beats.len().div_ceil(MAX_STARTS)) {
        let alike = (first + 1..beats.len()).filter(|&index| is_alike(beats[first], beats[index]));
        for second in alike.take(REACH) {
            let Some(tolerance) = tolerance(beats[second].at - beats[first].at) else { continue };
            members.clear();
            members.extend([first, second]);
            let (period, skips) = follow(beats, tolerance, &mut members);
            if members.len() < best.as_ref().map_or(LEAST_MEMBERS, |best| best.members.len() + 1) {
                continue;
            }
            // The chance of a hit is by how thick the others are, with one more lest there be none.
            let others =
                beats.iter().filter(|&&beat| is_alike(beats[first], beat)).count() - members.len();
            let hit = ((others + 1) as f64 * (2.0 * tolerance).max(1.0) / span).min(1.0);
            let tries = (others + 1) * (others + 1).min(REACH);
            let ways = (members.len() as f64).powi(skips).min(2_f64.powi(members.len() as i32));
            if tries as f64 * ways * hit.powi(members.len() as i32 - 2) < CHANCE {
                best = Some(Chain { period, members: members.clone() });
            }
        }
    }
    best.map(|chain| extended_back(beats, chain, &tolerance))
}

/// Adds the later members, and gives the period and how many beats were missing. No two in a row are.
fn follow(beats: &[Beat], tolerance: f64, members: &mut Vec<usize>) -> (f64, i32) {
    let (first, mut last) = (beats[members[0]], members[1]);
    let (mut periods, mut skips) = (1.0, 0);
    loop {
        let period = (beats[last].at - first.at) / periods;
        let after = |steps: f64| {
            Some((near(beats, beats[last].at + steps * period, tolerance, first)?, steps))
        };
        match after(1.0).or_else(|| after(2.0)).filter(|&(next, _)| next > last) {
            Some((next, steps)) => {
                (last, periods, skips) = (next, periods + steps, skips + steps as i32 - 1);
                members.push(next);
            }
            None => return (period, skips),
        }
    }
}

fn extended_back(
    beats: &[Beat],
    mut chain: Chain,
    tolerance: impl Fn(f64) -> Option<f64>,
) -> Chain {
    let tolerance = tolerance(chain.period).unwrap_or(0.0);
    loop {
        let first = beats[chain.members[0]];
        let before = |steps: f64| near(beats, first.at - steps * chain.period, tolerance, first);
        match before(1.0).or_else(|| before(2.0)).filter(|&index| index < chain.members[0]) {
            Some(index) => chain.members.insert(0, index),
            None => return chain,
        }
    }
}

fn near(beats: &[Beat], at: f64, tolerance: f64, like: Beat) -> Option<usize> {
    let from = beats.partition_point(|beat| beat.at < at - tolerance);
    let close = (from..beats.len()).take_while(|&index| beats[index].at <= at + tolerance);
    let off = |index: &usize| (beats[*index].at - at).abs();
    close.filter(|&index| is_alike(like, beats[index])).min_by(|a, b| off(a).total_cmp(&off(b)))
}
