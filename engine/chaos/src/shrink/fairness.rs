//! What keeps a smaller scenario's failure the same one. `missed` is the key of the expectation
//! that fails, if it is one that does.

use std::collections::BTreeSet;
use std::time::Duration;

use lagstorm_scenario::{Expectations, InputDelay, Mode, NeverPlayed, Role, Scenario, Situation};

use crate::observer::NEVER_PLAYED;
use crate::report::RunReport;
use crate::report::cause::Symptom;

/// The key of the expectation that a run missed. Every scenario expects its peers to play.
pub(super) fn missed_key(symptom: &Symptom) -> Option<&str> {
    if symptom.kind == NEVER_PLAYED { Some("never_played") } else { symptom.expectation() }
}

/// The one that fails, and those that excuse something. The rest were written for a larger scenario.
pub(super) fn expectations_behind(missed: Option<&str>, all: &Expectations) -> Expectations {
    let mut kept = Expectations::default();
    (kept.desync, kept.refused) = (all.desync, all.refused.clone());
    // A shorter run may end before a peer has joined, which is not the failure that is kept.
    kept.never_played = NeverPlayed::Allowed;
    match missed {
        Some("never_played") => kept.never_played = all.never_played.clone(),
        Some("disconnected") => kept.disconnected.clone_from(&all.disconnected),
        Some("playing") => kept.playing.clone_from(&all.playing),
        Some("min_frames") => kept.min_frames = all.min_frames,
        Some("max_rollback") => kept.max_rollback = all.max_rollback,
        Some("max_stall") => kept.max_stall = all.max_stall,
        Some("max_stall_duration") => kept.max_stall_duration = all.max_stall_duration,
        Some("max_bandwidth") => {
            kept.max_bandwidth_bits_per_second = all.max_bandwidth_bits_per_second
        }
        Some("max_corrected") => kept.max_corrected = all.max_corrected,
        Some("max_underrun") => kept.max_underrun = all.max_underrun,
        Some("max_staleness") => kept.max_staleness = all.max_staleness,
        Some("max_input_delay") => kept.max_input_delay = all.max_input_delay,
        Some("max_input_latency") => kept.max_input_latency = all.max_input_latency,
        Some("repeatable") => kept.repeatable = true,
        Some("reached") => kept.reached.clone_from(&all.reached),
        Some("recovers_within") => kept.recovers_within = all.recovers_within,
        Some("state") => kept.state.clone_from(&all.state),
        Some("during") => kept.during.clone_from(&all.during),
        _ => {}
    }
    kept
}

/// A server plays on with no client, so it does not count.
pub(super) fn was_played(run: &RunReport) -> bool {
    match run.mode() {
        Mode::Authority => run.clients().any(|(peer, _)| peer.confirmed_frame > 0),
        _ => run.peers.iter().any(|peer| peer.confirmed_frame > 0),
    }
}

/// The situations that are the failure itself, and may be gone once it is fixed.
pub(super) fn signs_of(missed: Option<&str>, scenario: &Scenario) -> Vec<Situation> {
    use Situation::*;
    let mut signs = match missed {
        Some("disconnected" | "playing") => {
            vec![Drop, Backfill, DoubleFailure, HostLost, Split, FaultInAgreement]
        }
        Some("min_frames" | "max_stall" | "max_stall_duration" | "recovers_within") => {
            vec![WindowFull, RollbackWhileStalled, DeepestRollback]
        }
        Some("during") => vec![
            WindowFull,
            RollbackWhileStalled,
            DeepestRollback,
            Corrected,
            LateInput,
            ClockJump,
            Underrun,
            BudgetFull,
            FullStateFallback,
        ],
        Some("max_corrected") => vec![Corrected, LateInput, ClockJump],
        Some("max_input_delay") => vec![AutoDelay],
        Some("max_input_latency") => vec![LateInput, ClockJump],
        Some("max_underrun") => vec![Underrun],
        Some("max_staleness") => vec![BudgetFull, FullStateFallback],
        Some("max_rollback") => vec![DeepestRollback],
        Some("max_bandwidth") => vec![LinkQueueFull],
        _ => Vec::new(),
    };
    if !scenario.corrupts_a_state() {
        signs.extend([Desync, Resynced]);
    }
    signs
}

/// An edit must change something, and add no peer. It must not be what makes an expectation fail:
/// by leaving too little time to play or for `min_frames`, or so little that joining fills a client's share of
/// ticks; by making a fault last for ever; or by changing what a client is sent, or an input delay.
pub(super) fn is_fair(best: &Scenario, edited: &Scenario, missed: Option<&str>) -> bool {
    let time = |it: &Scenario| (it.duration, it.tick_rate);
    let endless = |it: &Scenario| it.events.iter().filter(|it| it.lasts.is_none()).count();
    let needs_its_time =
        matches!(missed, Some("never_played" | "min_frames" | "max_corrected" | "max_underrun"));
    let needs_its_feeds = matches!(
        missed,
        Some(
            "max_corrected"
                | "max_underrun"
                | "max_staleness"
                | "max_input_latency"
                | "max_bandwidth"
                | "during"
        )
    );
    edited != best
        && edited.peers.len() <= best.peers.len()
        && (missed.is_none() || endless(edited) <= endless(best))
        && (!needs_its_time || time(edited) == time(best))
        && (!needs_its_feeds || feeds(edited).is_subset(&feeds(best)))
        && (missed != Some("max_input_delay") || delays(edited).is_subset(&delays(best)))
        && (missed != Some("max_input_latency") || edited.tick_rate == best.tick_rate)
        && (edited.expect.during.is_empty() || edited.tick_rate == best.tick_rate)
}

/// Each snapshot rate, interpolation delay and budget that some client has.
fn feeds(scenario: &Scenario) -> BTreeSet<(u32, Duration, Option<u64>)> {
    let clients = scenario.peers.iter().filter(|peer| peer.role == Role::Player);
    (clients.map(|peer| peer.session))
        .map(|it| (it.snapshot_rate, it.interpolation_delay, it.bandwidth_budget_bits_per_second))
        .collect()
}

/// Each input delay that some player starts with; `None` for `auto`.
fn delays(scenario: &Scenario) -> BTreeSet<Option<u32>> {
    let players = scenario.peers.iter().filter(|peer| peer.players > 0);
    let delays = players.map(|peer| peer.session.input_delay);
    delays.map(|delay| (delay != InputDelay::Auto).then(|| delay.at_first())).collect()
}
