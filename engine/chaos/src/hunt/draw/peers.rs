//! Who takes part, and with what settings.

use std::ops::RangeInclusive;

use lagstorm_scenario::draft::{Draft, Unit};
use lagstorm_scenario::{ChecksumKind, InputStyle, Mode, OnDesync, PredictorKind, Role};

use super::dice::{Dice, Entries, millis};
use super::{Timing, clients, slowness};
use crate::play::Capability;

/// Weights, and numbers of players. Most bugs need few, and a run costs the square of its peers.
const PLAYERS: &[(u64, usize)] = &[
    (40, 1),
    (550, 2),
    (750, 3),
    (425, 4),
    (140, 5),
    (60, 6),
    (30, 8),
    (6, 12),
    (3, 20),
    (2, 32),
    (2, 64),
];

/// A run with many ticks has fewer players, so that none takes more than a few seconds.
const MAX_DATAGRAMS: u64 = 2_500_000;

pub(super) struct Member {
    name: String,
    pub(super) role: Role,
    players: usize,
    pub(super) is_open: bool,
    pub(super) start_ms: u64,
    pub(super) access: Option<Draft>,
}

impl Member {
    pub(super) fn new(name: String, role: Role, players: usize) -> Self {
        Self { name, role, players, is_open: false, start_ms: 0, access: None }
    }

    pub(super) fn is_founder(&self) -> bool {
        self.role != Role::Spectator && !self.is_open
    }
}

pub(super) struct Roster {
    pub(super) mode: Mode,
    /// A server is the last.
    pub(super) members: Vec<Member>,
}

impl Roster {
    pub(super) fn draw(dice: &mut Dice, players: RangeInclusive<usize>, timing: Timing) -> Self {
        let most = (MAX_DATAGRAMS / timing.ticks()).isqrt().max(4) as usize;
        let mut unseated = dice.weighted(PLAYERS).min(most).clamp(*players.start(), *players.end());
        let has_host = dice.uses(Capability::Host, 50);
        let spectators =
            if dice.is_on(Capability::Spectator) { dice.pick(&[0, 1, 1, 2]) } else { 0 };
        let mut members: Vec<Member> = Vec::new();
        let needs_company = !has_host && spectators == 0;
        if needs_company {
            unseated = unseated.max(2).min(*players.end());
        }
        while unseated > 0 {
            let most = unseated - usize::from(needs_company && members.is_empty() && unseated > 1);
            let seated =
                if dice.uses(Capability::LocalPlayers, 20) { dice.pick(&[2, 2, 3]) } else { 1 };
            let member =
                Member::new(format!("p{}", members.len() + 1), Role::Player, seated.min(most));
            unseated -= member.players;
            members.push(Member { is_open: dice.uses(Capability::Newcomer, 25), ..member });
        }
        let founder = dice.index(members.len());
        members[founder].is_open = false;
        if has_host {
            let place = dice.index(members.len() + 1);
            members.insert(place, Member::new("host".to_owned(), Role::Host, 0));
        }
        // A game for one player still needs a second peer.
        for number in 1..=spectators.max(2_usize.saturating_sub(members.len())) {
            members.push(Member::new(format!("s{number}"), Role::Spectator, 0));
        }
        for member in &mut members {
            member.start_ms = match member.is_founder() {
                true if dice.uses(Capability::LateStart, 40) => dice.about(&[50, 400, 1500, 2500]),
                false if dice.chance(70) => {
                    dice.within(timing.opening_ms..=timing.duration_ms - 1000)
                }
                _ => 0,
            };
        }
        Self { mode: Mode::Rollback, members }
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn name(&self, index: usize) -> Draft {
        Draft::Peer(self.members[index].name.clone())
    }

    /// The far end of one of `peer`'s links.
    pub(super) fn other_than(&self, dice: &mut Dice, peer: usize) -> usize {
        let last = self.len() - 1;
        match self.mode {
            Mode::Authority if peer != last => last,
            _ => (peer + 1 + dice.index(last)) % self.len(),
        }
    }

    /// The scenario's `peers`.
    pub(super) fn draft(&self, dice: &mut Dice, timing: Timing) -> Draft {
        let peer = |(index, member): (usize, &Member)| {
            let mut entries = vec![
                ("name", self.name(index)),
                ("role", Draft::named(member.role)),
                ("start", millis(member.start_ms)),
            ];
            entries.extend(member.access.clone().map(|line| ("access", line)));
            if member.role == Role::Player {
                entries.push(("players", Draft::Count(member.players as u64)));
                entries.push(("open", Draft::Flag(member.is_open)));
                entries
                    .extend(dice.chance(15).then(|| ("inputs", dice.pick_named::<InputStyle>())));
            }
            if dice.uses(Capability::ClockDrift, 40) {
                let ppm = dice.about(&[200, 5000, 50_000]) as f64 * dice.pick(&[-1.0, 1.0]);
                entries.push(("clock_drift", Draft::Number(ppm, Unit::Ppm)));
            }
            if dice.uses(Capability::UnevenSettings, 50) {
                let timeout = ("disconnect_timeout", millis(timeout_ms(dice, timing.tick_rate)));
                let mut own = match (self.mode, member.role) {
                    (Mode::Authority, Role::Player) => clients::own_settings(dice),
                    (Mode::Authority, _) => Entries::new(),
                    _ => own_settings(dice),
                };
                own.push(timeout);
                own.retain(|_| dice.chance(40));
                entries.push(("session", Draft::map(own)));
            }
            Draft::map(entries)
        };
        Draft::List(self.members.iter().enumerate().map(peer).collect())
    }
}

/// A slow game mostly has a timeout to match.
pub(super) fn timeout_ms(dice: &mut Dice, tick_rate: u64) -> u64 {
    let ms = dice.pick(&[300, 500, 700, 1000, 1000, 1000, 1500, 2000, 2000, 5000]);
    if dice.chance(90) { ms * slowness(tick_rate) } else { ms }
}

pub(super) fn input_delay(dice: &mut Dice) -> Draft {
    match dice.uses(Capability::AutoDelay, 40) {
        true => Draft::Text("auto".to_owned()),
        false => {
            Draft::Count(dice.weighted(&[(6, 0), (3, 1), (8, 2), (3, 3), (3, 6), (2, 12), (1, 40)]))
        }
    }
}

/// Those that peers need not agree on.
fn own_settings(dice: &mut Dice) -> Entries {
    let windows = [(3, 0), (2, 1), (2, 2), (4, 4), (16, 8), (5, 12), (4, 20), (1, 60), (1, 120)];
    vec![
        ("input_delay", input_delay(dice)),
        ("max_prediction", Draft::Count(dice.weighted(&windows))),
        ("predictor", dice.pick_named::<PredictorKind>()),
        ("spectator_delay", Draft::Count(dice.pick(&[0, 1, 6, 6, 6, 30, 200]))),
    ]
}

pub(super) fn settings_of_any_mode(dice: &mut Dice, timeout_ms: u64) -> Entries {
    let checksum = dice.chance(10).then(|| ("checksum", Draft::named(ChecksumKind::Sha256)));
    [("disconnect_timeout", millis(timeout_ms))].into_iter().chain(checksum).collect()
}

/// The scenario's `session`.
pub(super) fn session(dice: &mut Dice, timeout_ms: u64) -> Draft {
    let mut entries = own_settings(dice);
    entries.extend(settings_of_any_mode(dice, timeout_ms));
    if dice.uses(Capability::Resync, 90) {
        entries.push(("on_desync", Draft::named(OnDesync::Resync)));
    }
    if dice.uses(Capability::SparseSaving, 40) {
        entries.push(("save_interval", Draft::Count(dice.pick(&[2, 3, 5, 8, 16, 60]))));
    }
    Draft::map(entries)
}
