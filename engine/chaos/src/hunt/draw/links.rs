//! Link settings, and which links get them.

use lagstorm_link::Distribution;
use lagstorm_scenario::draft::{Draft, Unit};

use super::dice::{Dice, Entries, millis};
use super::peers::Roster;
use crate::play::Capability;

pub(super) fn ping_ms(dice: &mut Dice) -> u64 {
    match dice.chance(2) {
        true => dice.about(&[1000, 2000]),
        false => dice.about(&[4, 30, 60, 120, 120, 200, 200, 300, 300, 600]),
    }
}

pub(super) fn percent(number: u64) -> Draft {
    Draft::Number(number as f64, Unit::Percent)
}

/// Everything but the delay. `is_harsh` is for a few links or a short time, which a match can survive.
pub(super) fn faults(dice: &mut Dice, is_harsh: bool) -> Entries {
    let losses: &[u64] = if is_harsh { &[10, 30, 60, 95] } else { &[2, 5, 10, 20, 40] };
    let mut entries = Entries::new();
    if dice.uses(Capability::Jitter, 70) {
        let jitter = [
            ("amount", millis(dice.about(&[4, 15, 40, 100]))),
            ("distribution", dice.pick_named::<Distribution>()),
            ("reorders", Draft::Flag(dice.uses(Capability::Reorder, 50))),
        ];
        entries.push(("jitter", Draft::map(jitter)));
    }
    if dice.uses(Capability::Loss, 70) {
        entries.push(("loss", percent(dice.about(losses))));
    }
    if dice.uses(Capability::BurstLoss, 50) {
        let (rate, length) = (dice.about(losses).min(60), dice.about(&[4, 10, 40]));
        let length = Draft::Number(length as f64, Unit::Packets);
        entries.push(("burst_loss", Draft::map([("rate", percent(rate)), ("length", length)])));
    }
    if dice.uses(Capability::LossPattern, 25) {
        let marks = (1..dice.within(2..=12)).map(|_| dice.pick(&['.', '.', 'x']));
        entries.push(("loss_pattern", Draft::Text(marks.chain(['.']).collect())));
    }
    if dice.uses(Capability::Reorder, 60) {
        let (rate, by) = (dice.about(&[4, 20, 50]), dice.about(&[40, 150, 600, 2500]));
        entries.push(("reorder", Draft::map([("rate", percent(rate)), ("by", millis(by))])));
    }
    if dice.uses(Capability::Duplicate, 60) {
        entries.push(("duplicate", percent(dice.about(&[4, 20, 100]))));
    }
    if dice.uses(Capability::Corrupt, 40) {
        entries.push(("corrupt", percent(dice.about(&[2, 10, 30]))));
    }
    if dice.uses(Capability::Bottleneck, 30) {
        // A peer sends about 25 kbit a second on each link, so the lowest are narrower than that.
        let kbits: &[u64] =
            if is_harsh { &[4, 16, 40, 100] } else { &[20, 50, 100, 100, 250, 1000] };
        let kbit = dice.about(kbits);
        entries.push(("rate", Draft::Number(kbit as f64, Unit::Kbit)));
        entries.push(("queue", millis(dice.about(&[40, 40, 200, 200, 1500, 1500, 10_000]))));
    }
    if dice.uses(Capability::Mtu, if is_harsh { 20 } else { 5 }) {
        entries.push(("mtu", Draft::Count(dice.about(&[80, 140, 300, 600, 1200]).max(68))));
    }
    entries
}

/// Some of `peer`'s links.
pub(super) fn selection(dice: &mut Dice, roster: &Roster, peer: usize) -> Entries {
    let other = roster.other_than(dice, peer);
    let [peer, other] = [peer, other].map(|index| roster.name(index));
    match dice.within(0..=6) {
        0 => vec![("peer", peer)],
        1 => vec![("from", peer)],
        2 => vec![("to", peer)],
        3 => vec![("from", peer), ("to", other)],
        4 => vec![("from", other), ("to", peer)],
        _ => vec![("between", Draft::List(vec![peer, other]))],
    }
}

/// Settings to go over the scenario's own.
pub(super) fn overrides(dice: &mut Dice) -> Entries {
    let ping = dice.uses(Capability::Latency, 60).then(|| ("ping", millis(ping_ms(dice))));
    let is_harsh = dice.chance(50);
    ping.into_iter().chain(faults(dice, is_harsh)).collect()
}

/// The scenario's `links`.
pub(super) fn uneven(dice: &mut Dice, roster: &Roster) -> Draft {
    let count = if dice.is_on(Capability::UnevenLinks) { dice.pick(&[1, 1, 2, 3]) } else { 0 };
    let rule = |_| {
        let peer = dice.index(roster.len());
        Draft::map([selection(dice, roster, peer), overrides(dice)].concat())
    };
    Draft::List((0..count).map(rule).collect())
}
