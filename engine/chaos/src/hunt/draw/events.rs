//! Events. Each opens tender moments, at which later ones are aimed.

use std::ops::RangeInclusive;

use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{LOBBY, Mode, Role};

use super::Timing;
use super::dice::{Dice, Entries, millis};
use super::peers::{self, Roster};
use super::{homes, links};
use crate::play::Capability::{self, *};

/// The actions, with their weights. A restart comes only with a crash or leave.
const ACTIONS: &[(u64, Capability)] = &[
    (3, Network),
    (3, Partition),
    (4, Cut),
    (3, Freeze),
    (1, Slow),
    (1, SocketErrors),
    (6, Crash),
    (3, Leave),
    (2, Expel),
    (2, Rebind),
    (2, Session),
    (3, CorruptState),
    (1, ReplayPackets),
    (1, Junk),
    (3, Traffic),
];

/// In some runs every event is aimed, and is over within a few round trips. That is how a restart
/// comes to race the handshake of the process before it.
const PERCENT_RUSHED: u64 = 20;
const RUSHED_ROUND_TRIPS: u64 = 3;

/// In some runs a founder is still loading, and runs its loop once a second.
const PERCENT_LOADING: u64 = 15;
const LOADING_LOOP_MS: u64 = 1000;

/// Some hosted runs end with the host's death, which its players must outlive by themselves.
const PERCENT_ORPHANED: u64 = 25;

/// In some runs most founders launch their game a second time, each while the others are meeting.
const PERCENT_RELAUNCHED: u64 = 6;

struct Event {
    at_ms: u64,
    action: Capability,
    peer: usize,
    /// All but `at`.
    entries: Entries,
}

/// A stretch in which the netcode is partway through something that concerns `peer`.
#[derive(Clone)]
struct TenderMoment {
    during_ms: RangeInclusive<u64>,
    peer: usize,
}

struct Plot<'a> {
    dice: &'a mut Dice,
    roster: &'a Roster,
    timing: Timing,
    is_rushed: bool,
    events: Vec<Event>,
    tender: Vec<TenderMoment>,
}

/// The scenario's `events`.
pub(super) fn draw(dice: &mut Dice, roster: &Roster, timing: Timing, has_a_lobby: bool) -> Draft {
    let applies = |action| match action {
        Session if roster.mode != Mode::Rollback => false,
        Traffic if roster.members.iter().all(|it| it.access.is_none()) => false,
        _ => dice.is_on(action),
    };
    let actions: Vec<_> = ACTIONS.iter().copied().filter(|(_, it)| applies(*it)).collect();
    let count = if actions.is_empty() { 0 } else { dice.pick(&[0, 1, 2, 2, 3, 3, 4, 5, 7, 12]) };
    let is_rushed = dice.chance(PERCENT_RUSHED);
    let count = if is_rushed { 2 * count.min(6) } else { count };
    let mut plot = Plot { dice, roster, timing, is_rushed, events: Vec::new(), tender: Vec::new() };
    plot.note_arrivals();
    if plot.dice.uses(Slow, PERCENT_LOADING) {
        plot.add_loading_founder();
    }
    for _ in 0..count {
        let (at_ms, peer) = plot.aim();
        let action = plot.dice.weighted(&actions);
        plot.add(at_ms, action, peer);
    }
    if let Some(host) = roster.members.iter().position(|it| it.role == Role::Host)
        && roster.mode == Mode::Rollback
        && plot.dice.uses(Crash, PERCENT_ORPHANED)
    {
        let at_ms = timing.duration_ms - plot.dice.within(1..=1000);
        let entries = plot.entries(at_ms, Crash, host);
        plot.events.push(Event { at_ms, action: Crash, peer: host, entries });
    }
    for _ in 0..if has_a_lobby { plot.dice.pick(&[0, 0, 1, 1, 2]) } else { 0 } {
        plot.trouble_the_lobby();
    }
    if plot.dice.is_on(Restart) && plot.dice.uses(Crash, PERCENT_RELAUNCHED) {
        plot.relaunch_founders();
    }
    plot.into_draft()
}

impl Plot<'_> {
    /// Notes the stretch from `from_ms` that so many round trips take.
    fn note(&mut self, peer: usize, from_ms: u64, round_trips: u64) {
        let during_ms = from_ms..=from_ms + round_trips * self.timing.round_trip_ms;
        self.tender.push(TenderMoment { during_ms, peer });
    }

    /// The founders' handshake, and each later peer's state transfer.
    fn note_arrivals(&mut self) {
        let peers = || self.roster.members.iter().enumerate();
        let founders = peers().filter(|(_, peer)| peer.is_founder());
        let (last, founder) =
            founders.max_by_key(|(_, peer)| peer.start_ms).expect("one founds it");
        let late: Vec<_> = peers().filter(|(_, peer)| !peer.is_founder()).collect();
        self.note(last, founder.start_ms, 3);
        for (index, peer) in late {
            self.note(index, peer.start_ms.max(founder.start_ms), 6);
        }
    }

    /// Each step of the handshake then waits for that founder, so faults are aimed at its pace.
    fn add_loading_founder(&mut self) {
        let TenderMoment { during_ms, peer } = self.tender[0].clone();
        let slow = Draft::map([("peer", self.roster.name(peer)), ("tick_rate", Draft::Count(1))]);
        let (at_ms, lasts_ms) = (*during_ms.start(), self.dice.within(3..=8) * LOADING_LOOP_MS);
        let entries = vec![("slow", slow), ("for", millis(lasts_ms))];
        self.events.push(Event { at_ms, action: Slow, peer, entries });
        if self.dice.is_on(Loss) && self.dice.uses(Network, 75) {
            // Its download shares the line.
            let loss = ("loss", links::percent(self.dice.within(25..=60)));
            let line = Draft::map([("peer", self.roster.name(peer)), loss]);
            let entries = vec![("network", line), ("for", millis(lasts_ms))];
            self.events.push(Event { at_ms, action: Network, peer, entries });
        }
        self.timing.round_trip_ms += LOADING_LOOP_MS;
        self.tender[0].during_ms = at_ms..=during_ms.end() + 2 * LOADING_LOOP_MS;
    }

    fn relaunch_founders(&mut self) {
        let (roster, handshake_ms) = (self.roster, self.tender[0].during_ms.clone());
        for peer in (0..roster.len()).filter(|&it| roster.members[it].is_founder()) {
            let crash_ms = self.dice.within(handshake_ms.clone());
            let down_ms = self.dice.within(1..=RUSHED_ROUND_TRIPS * self.timing.round_trip_ms);
            if self.dice.chance(75) {
                for (at_ms, action) in [(crash_ms, Crash), (crash_ms + down_ms, Restart)] {
                    let entries = self.entries(at_ms, action, peer);
                    self.events.push(Event { at_ms, action, peer, entries });
                }
            }
        }
    }

    fn trouble_the_lobby(&mut self) {
        let ((at_ms, _), lasts_ms) = (self.aim(), self.span_ms());
        let (name, peer) = (|| Draft::Peer(LOBBY.to_owned()), self.roster.len());
        let picked = || vec![("peer", name())];
        let action = self.dice.weighted(&[
            (5, Crash),
            (1, Freeze),
            (1, Cut),
            (1, Network),
            (1, ReplayPackets),
            (1, Junk),
        ]);
        let entry = match action {
            _ if !self.dice.is_on(action) => return,
            Crash => ("crash", name()),
            Freeze => ("freeze", name()),
            Cut => ("cut", Draft::map(picked())),
            Network => ("network", Draft::map([picked(), links::overrides(self.dice)].concat())),
            ReplayPackets => {
                let age = ("age", millis(self.dice.within(0..=at_ms.saturating_sub(2)) + 1));
                ("replay_packets", Draft::map([("peer", name()), age]))
            }
            _ => ("junk", name()),
        };
        let lasts = (action != Crash).then(|| ("for", millis(lasts_ms)));
        self.events.push(Event {
            at_ms,
            action,
            peer,
            entries: [entry].into_iter().chain(lasts).collect(),
        });
        if action == Crash && self.dice.uses(Restart, 90) {
            let entries = vec![("restart", name())];
            self.events.push(Event { at_ms: at_ms + lasts_ms, action: Restart, peer, entries });
        }
    }

    /// The keys that make a lasting event come again and again, until the run's quiet ending.
    fn repeats(&mut self, lasts_ms: u64) -> Entries {
        let every_ms = lasts_ms + self.dice.about(&[300, 1000, 3000]);
        let around = |ms: u64| millis(ms.div_ceil(2)).up_to(millis(ms * 3 / 2));
        let time = if self.dice.chance(50) { around } else { millis };
        vec![
            ("for", time(lasts_ms)),
            ("every", time(every_ms)),
            ("until", millis(self.timing.duration_ms)),
        ]
    }

    /// The time and peer of the next event. The newest tender moments are favoured, so that faults
    /// come in chains.
    fn aim(&mut self) -> (u64, usize) {
        let anyone = self.dice.index(self.roster.len());
        if !self.is_rushed && self.dice.chance(if self.events.is_empty() { 75 } else { 35 }) {
            return (
                self.dice.within(self.timing.opening_ms..=self.timing.duration_ms - 1),
                anyone,
            );
        }
        let moments = match self.dice.chance(60) {
            // The first is the founders' handshake.
            true if self.is_rushed => &self.tender[..1],
            true => &self.tender[self.tender.len().saturating_sub(2)..],
            false => &self.tender[..],
        };
        let TenderMoment { during_ms, peer } = self.dice.pick(moments);
        (self.dice.within(during_ms), if self.dice.chance(30) { peer } else { anyone })
    }

    /// A length of time. Some are about as long as it takes to be dropped.
    fn span_ms(&mut self) -> u64 {
        let Timing { timeout_ms, round_trip_ms, .. } = self.timing;
        match self.dice.chance(40) {
            false if self.is_rushed => self.dice.within(1..=RUSHED_ROUND_TRIPS * round_trip_ms),
            true => self
                .dice
                .within(timeout_ms.saturating_sub(round_trip_ms)..=timeout_ms + 2 * round_trip_ms),
            false => self.dice.about(&[20, 100, 300, 800, 2000, 5000]),
        }
    }

    fn add(&mut self, at_ms: u64, action: Capability, peer: usize) {
        let mut entries = self.entries(at_ms, action, peer);
        if action == Network && self.dice.uses(Ramp, 40) {
            entries.push(("ramp", millis(self.span_ms().max(1))));
        }
        // Where a run has a quiet ending, the faults that last through it are the point.
        let percent_that_end = if self.timing.ending_ms > 0 { 50 } else { 85 };
        if !matches!(action, Crash | Leave | Restart | Rebind | CorruptState)
            && self.dice.chance(percent_that_end)
        {
            let lasts_ms = self.span_ms();
            match action != Expel && self.dice.uses(Repeat, 15) {
                true => entries.extend(self.repeats(lasts_ms)),
                false => entries.push(("for", millis(lasts_ms))),
            }
            self.note(peer, at_ms + lasts_ms, 2);
        }
        self.events.push(Event { at_ms, action, peer, entries });
        match action {
            Crash | Cut | Partition | Freeze | SocketErrors => {
                self.note(peer, at_ms + self.timing.timeout_ms, 2);
            }
            Leave | Rebind | Session => self.note(peer, at_ms, 2),
            Expel => self.note(peer, at_ms, 8),
            Restart | CorruptState => self.note(peer, at_ms, 6),
            _ => {}
        }
        if action == Rebind && self.dice.uses(Cut, 50) {
            // A machine that changes networks is often cut off while it does.
            let cut = Draft::map([("peer", self.roster.name(peer))]);
            let entries = vec![("cut", cut), ("for", millis(self.span_ms()))];
            self.events.push(Event { at_ms, action: Cut, peer, entries });
        }
        if action == Expel && self.dice.uses(Leave, 60) {
            // It comes back, and finds its seat closed or reopened.
            let later_ms = at_ms + self.span_ms();
            self.add(later_ms, Leave, peer);
        }
        if matches!(action, Crash | Leave) {
            // A fault just before leaves the survivors with different amounts of its input.
            self.note(peer, at_ms.saturating_sub(2 * self.timing.round_trip_ms), 2);
            if self.dice.uses(Restart, 70) {
                let later_ms = at_ms + self.span_ms();
                self.add(later_ms, Restart, peer);
            }
        }
    }

    fn entries(&mut self, at_ms: u64, action: Capability, peer: usize) -> Entries {
        let (dice, roster) = (&mut *self.dice, self.roster);
        let name = roster.name(peer);
        let with_peer = |key, value| Draft::map([("peer", roster.name(peer)), (key, value)]);
        vec![match action {
            Traffic => {
                let side =
                    (dice.pick(&["up", "up", "down"]), homes::kbit(dice.about(&[300, 1000, 6000])));
                ("traffic", Draft::map([("access", name), side]))
            }
            Network if roster.members[peer].access.is_some() && dice.chance(50) => {
                ("network", Draft::map([vec![("access", name)], links::overrides(dice)].concat()))
            }
            Network => {
                let picked = dice.chance(60).then(|| links::selection(dice, roster, peer));
                (
                    "network",
                    Draft::map([picked.unwrap_or_default(), links::overrides(dice)].concat()),
                )
            }
            Partition => ("partition", partition(dice, roster, peer)),
            Cut => ("cut", Draft::map(links::selection(dice, roster, peer))),
            Slow => ("slow", with_peer("tick_rate", Draft::Count(dice.about(&[2, 10, 30])))),
            Session if roster.members[peer].role == Role::Player => {
                ("session", with_peer("input_delay", peers::input_delay(dice)))
            }
            Session => ("session", Draft::map([("input_delay", peers::input_delay(dice))])),
            ReplayPackets => {
                let age_ms = dice.within(0..=at_ms.saturating_sub(2)) + 1;
                ("replay_packets", with_peer("age", millis(age_ms)))
            }
            Freeze => ("freeze", name),
            SocketErrors => ("socket_errors", name),
            Crash => ("crash", name),
            Leave => ("leave", name),
            Restart => ("restart", name),
            Expel => ("expel", name),
            Rebind => ("rebind", name),
            CorruptState => ("corrupt_state", name),
            Junk => ("junk", name),
            other => unreachable!("{other:?} is not an action"),
        }]
    }

    /// In order of time, without the events that could not happen.
    fn into_draft(mut self) -> Draft {
        self.events.sort_by_key(|event| event.at_ms);
        // The last is the lobby's.
        let mut is_gone = vec![false; self.roster.len() + 1];
        self.events.retain(|&Event { at_ms, action, peer, .. }| {
            let is_running = self.roster.members.get(peer).is_none_or(|it| at_ms >= it.start_ms)
                && !is_gone[peer];
            let can_happen = match action {
                Crash | Leave | CorruptState => is_running,
                Restart => is_gone[peer],
                Expel => self.roster.members[peer].role == Role::Player,
                ReplayPackets => at_ms > 1,
                _ => true,
            };
            if can_happen && matches!(action, Crash | Leave | Restart) {
                is_gone[peer] = action != Restart;
            }
            can_happen && at_ms < self.timing.duration_ms
        });
        let draft =
            |event: Event| Draft::map([vec![("at", millis(event.at_ms))], event.entries].concat());
        Draft::List(self.events.into_iter().map(draft).collect())
    }
}

/// Two or three groups. A peer that is in none still reaches them all.
fn partition(dice: &mut Dice, roster: &Roster, peer: usize) -> Draft {
    let other = roster.other_than(dice, peer);
    let mut groups = [vec![], vec![], vec![], vec![]];
    for index in 0..roster.len() {
        let group = [peer, other].iter().position(|&it| it == index);
        let group = group.unwrap_or_else(|| dice.weighted(&[(8, 0), (8, 1), (2, 2), (1, 3)]));
        groups[group].push(roster.name(index));
    }
    Draft::List(groups.into_iter().take(3).filter(|it| !it.is_empty()).map(Draft::List).collect())
}
