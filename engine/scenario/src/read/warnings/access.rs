//! Access lines, their traffic and their NATs, where they do nothing or keep peers apart.

use super::links::{has_a_rate, unplayed_trace};
use super::netem;
use crate::{Action, Connect, Event, LineSettings, Nat, Role, Scenario, Side, Warning};

const SIDES: [Side; 2] = [Side::Up, Side::Down];

pub(super) fn find(scenario: &Scenario) -> Vec<Warning> {
    let (lines, mut warnings) = (&scenario.lines, Vec::new());
    let mut users = vec![0; lines.len()];
    (0..scenario.peers.len()).filter_map(|it| scenario.line_of(it)).for_each(|it| users[it] += 1);
    let why_unused = |line: usize| match users[line] {
        0 => Some("no peer has it as its `access`"),
        all if all == scenario.machines() => Some("every peer is on it, so no packet crosses it"),
        _ => None,
    };
    let rates_of = |settings: &LineSettings| SIDES.map(|it| has_a_rate(&settings.conditions(it)));
    let mut is_narrow: Vec<[bool; 2]> = lines.iter().map(|it| rates_of(&it.settings)).collect();
    let mut layers: Vec<_> = lines
        .iter()
        .enumerate()
        .map(|(it, line)| (it, &line.settings, scenario.duration))
        .collect();
    for event in &scenario.events {
        if let Action::Line { access, settings } = &event.action {
            is_narrow[access.index]
                .iter_mut()
                .zip(rates_of(settings))
                .for_each(|(any, it)| *any |= it);
            layers.push((
                access.index,
                settings,
                event.upper().span(scenario.duration).end - event.at,
            ));
        }
    }
    for (index, line) in lines.iter().enumerate() {
        let unused = why_unused(index).map(|cause| format!("this line has no effect: {cause}"));
        warnings.extend(unused.map(|message| line.location.warning(message)));
    }
    for event in &scenario.events {
        let Some(line) = event.action.line().map(|it| it.index) else { continue };
        let cause = why_unused(line).map(|_| "no packet crosses its line".to_owned());
        let cause = cause.or_else(|| wide_side(event, is_narrow[line]));
        warnings.extend(
            cause.map(|it| event.location.warning(format!("{} has no effect: {it}", event.name()))),
        );
    }
    for (line, settings, lasts) in layers {
        let [up, down] = is_narrow[line];
        for (settings, is_narrow) in settings.all().into_iter().zip([up || down, up, down]) {
            warnings
                .extend(unplayed_trace(settings, lasts).into_iter().chain(netem::find(settings)));
            let queue = settings.location_of("queue").filter(|_| !is_narrow);
            warnings.extend(
                queue.map(|it| it.warning("`queue` has no effect: its line has no `rate`")),
            );
        }
    }
    warnings.extend(out_of_reach(scenario));
    warnings
}

/// Why `traffic` holds up nothing, if it does not.
fn wide_side(event: &Event, is_narrow: [bool; 2]) -> Option<String> {
    let Action::Traffic { rates, .. } = event.upper().action else { return None };
    let used = || (0..2).filter(|&side| rates[side] > 0);
    match used().next() {
        None => Some("it has no traffic".to_owned()),
        _ if used().any(|side| is_narrow[side]) => None,
        Some(side) => Some(format!("its line has no `rate` {}", ["up", "down"][side])),
    }
}

/// The first NAT that nobody can get through by the scenario's way of connecting.
fn out_of_reach(scenario: &Scenario) -> Option<Warning> {
    let nat_of = |peer| scenario.line_of(peer).filter(|&it| scenario.lines[it].nat != Nat::None);
    let peers = 0..scenario.peers.len();
    let is_apart = |line: &usize| peers.clone().any(|peer| nat_of(peer) != Some(*line));
    let host = scenario.peers.iter().position(|peer| peer.role == Role::Host);
    let must_meet = |a: usize, b: usize| {
        let is_needed = host.map_or(scenario.peers[a].is_member(), |host| host == a);
        is_needed && scenario.are_walled(a, b)
    };
    let (line, message) = match (scenario.connect, scenario.server()) {
        (Connect::Lan, _) => (
            peers.clone().find_map(nat_of).filter(is_apart)?,
            "a broadcast does not cross this line's NAT, so `connect: lan` finds nobody beyond it",
        ),
        (_, Some(server)) => (
            nat_of(server).filter(is_apart)?,
            "the server is behind this line's NAT, which lets no client's first packet in",
        ),
        (Connect::Direct, None) => (
            peers.clone().find(|&a| peers.clone().any(|b| must_meet(a, b))).and_then(nat_of)?,
            "this line's NAT and another's let no packet through; `connect: lobby` adds a relay",
        ),
        _ => return None,
    };
    Some(scenario.lines[line].location.warning(message))
}
