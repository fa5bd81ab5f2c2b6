//! Who takes part in authority mode, and with what settings.

use std::ops::RangeInclusive;

use lagstorm_scenario::draft::{Draft, Unit};
use lagstorm_scenario::{Mode, Role, SERVER};

use super::Timing;
use super::dice::{Dice, Entries, millis};
use super::peers::{Member, Roster, settings_of_any_mode};
use crate::play::Capability;

/// Weights, and numbers of clients. Most bugs need few.
const CLIENTS: &[(u64, usize)] = &[
    (300, 1),
    (600, 2),
    (400, 3),
    (300, 4),
    (125, 5),
    (100, 6),
    (50, 7),
    (75, 8),
    (25, 12),
    (15, 16),
    (8, 24),
    (3, 64),
    (2, 200),
];

/// A run with many ticks has fewer clients, so that none takes more than a few seconds.
const MAX_CLIENT_TICKS: u64 = 150_000;

const PERCENT_WITH_BUDGET: u64 = 45;

pub(super) fn roster(dice: &mut Dice, players: RangeInclusive<usize>, timing: Timing) -> Roster {
    let most = (MAX_CLIENT_TICKS / timing.ticks()).max(4) as usize;
    let clients = dice.weighted(CLIENTS).min(most).clamp(*players.start(), *players.end());
    let client = |number| Member::new(format!("p{number}"), Role::Player, 1);
    let mut members: Vec<Member> = (1..=clients).map(client).collect();
    members.push(Member::new(SERVER.to_owned(), Role::Host, 0));
    for member in &mut members {
        let is_client = member.role == Role::Player;
        member.is_open = is_client && dice.uses(Capability::Newcomer, 25);
        if member.is_open {
            member.start_ms = dice.within(timing.opening_ms..=timing.duration_ms - 1000);
        } else if dice.uses(Capability::LateStart, if is_client { 40 } else { 25 }) {
            member.start_ms = dice.about(&[50, 400, 1500, 2500]);
        }
    }
    Roster { mode: Mode::Authority, members }
}

/// Those that can differ from one client to the next.
pub(super) fn own_settings(dice: &mut Dice) -> Entries {
    let rates = [(1, 1), (2, 5), (4, 10), (12, 20), (5, 30), (5, 60), (1, 1000)];
    let delays_ms = [(2, 0), (2, 20), (4, 50), (12, 100), (5, 200), (2, 500), (1, 1000)];
    let rewinds_ms = [(3, 0), (2, 50), (4, 200), (10, 600), (2, 2000)];
    let budget = match dice.chance(PERCENT_WITH_BUDGET) {
        true => {
            Draft::Number(dice.about(&[8, 16, 32, 64, 128, 256, 1000]).max(8) as f64, Unit::Kbit)
        }
        false => Draft::Text("unlimited".to_owned()),
    };
    vec![
        ("snapshot_rate", Draft::Count(dice.weighted(&rates))),
        ("interpolation_delay", millis(dice.weighted(&delays_ms))),
        ("bandwidth_budget", budget),
        ("max_rewind", millis(dice.weighted(&rewinds_ms))),
    ]
}

/// The scenario's `session`.
pub(super) fn session(dice: &mut Dice, timeout_ms: u64) -> Draft {
    Draft::map([own_settings(dice), settings_of_any_mode(dice, timeout_ms)].concat())
}
