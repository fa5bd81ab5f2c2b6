//! What a scenario said to no effect, as its run shows.

use std::collections::BTreeMap;

use lagstorm_authority::MAX_PREDICTION;
use lagstorm_link::Conditions;
use lagstorm_scenario::{LineSettings, LinkSettings, Links, Mode, Scenario, Side, Warning};

use crate::report::LinkReport;

/// A link direction's sender and receiver, by position, and its figures.
type Carried<'a> = ([usize; 2], &'a LinkReport);

/// A key, the share that it asks for, and how many packets met that fault.
type Fault = (&'static str, fn(&Conditions) -> f64, fn(&LinkReport) -> u64);

const FAULTS: [Fault; 5] = [
    ("loss", |it| it.loss, |it| it.lost),
    ("burst_loss", |it| it.burst_loss.rate, |it| it.lost),
    ("reorder", |it| it.reorder.rate, |it| it.reordered),
    ("duplicate", |it| it.duplicate, |it| it.duplicated),
    ("corrupt", |it| it.corrupt, |it| it.corrupted),
];

/// The scenario's own warnings and its run's. `idle_events` are the positions of the events that
/// touched no packet, unless the run was cut short.
pub(crate) fn all(
    scenario: &Scenario,
    links: &[LinkReport],
    idle_events: Option<&[usize]>,
) -> Vec<String> {
    let mut warnings = scenario.warnings.clone();
    if let Some(idle_events) = idle_events {
        warnings.add(of_run(scenario, links, idle_events.iter().copied()));
    }
    warnings.to_texts()
}

fn of_run(
    scenario: &Scenario,
    links: &[LinkReport],
    idle_events: impl Iterator<Item = usize>,
) -> Vec<Warning> {
    let positions: BTreeMap<&str, usize> =
        (0..scenario.machines()).map(|it| (scenario.machine_name(it), it)).collect();
    let used = links.iter().filter(|link| link.packets > 0);
    let used: Vec<Carried> =
        used.map(|it| ([&it.from, &it.to].map(|end| positions[&**end]), it)).collect();
    let mut warnings = faults_never_met(&scenario.network, &picked(&used, &Links::All));
    for rule in &scenario.links {
        let carried = picked(&used, &rule.links);
        if carried.is_empty() {
            warnings.push(rule.location.warning("this entry of `links` touched no packet"));
        }
        warnings.extend(faults_never_met(&rule.settings, &carried));
    }
    for (index, line) in scenario.lines.iter().enumerate() {
        let crossing = |sides: &[Side]| -> Vec<&LinkReport> {
            let crosses = |([from, to], _): &&Carried| {
                let lines = scenario.lines_between(*from, *to);
                sides.iter().any(|&side| lines[side as usize] == Some(index))
            };
            used.iter().filter(crosses).map(|(_, it)| *it).collect()
        };
        let LineSettings { both, up, down, .. } = &line.settings;
        for (settings, sides) in
            [(both, &[Side::Up, Side::Down][..]), (up, &[Side::Up]), (down, &[Side::Down])]
        {
            // A large match has thousands of lines and links, and most lines ask for no fault.
            if FAULTS.iter().any(|(key, ..)| settings.location_of(key).is_some()) {
                warnings.extend(faults_never_met(settings, &crossing(sides)));
            }
        }
    }
    warnings.extend(beyond_prediction(scenario, &used));
    warnings.extend(
        idle_events
            .map(|index| &scenario.events[index])
            .map(|event| event.location.warning(format!("{} touched no packet", event.name()))),
    );
    warnings
}

/// Names a round trip that no game could have hidden, so that the game is not blamed for it.
fn beyond_prediction(scenario: &Scenario, used: &[Carried]) -> Option<Warning> {
    let server = (scenario.mode == Mode::Authority).then(|| scenario.players())?;
    let delay = |ends| used.iter().find(|it| it.0 == ends)?.1.delay_ms.mean;
    let is_beyond = |&client: &usize| {
        let round_trip = delay([client, server]).zip(delay([server, client]));
        round_trip.is_some_and(|(up, down)| up + down > MAX_PREDICTION.as_millis() as f64)
    };
    let client = (0..server).find(is_beyond)?;
    let rules = scenario.links.iter().rev().filter(|it| it.links.contains(client, server));
    let mut settings = rules.map(|rule| &rule.settings).chain([&scenario.network]);
    let location = settings.find_map(|it| it.location_of("ping").or(it.location_of("delay")));
    let location = location.or(scenario.events.first().map(|event| &event.location))?;
    let name = &scenario.peers[client].name;
    Some(location.warning(format!(
        "{name}'s round trip is over the {MAX_PREDICTION:?} that a client can predict, so its avatar is shown late"
    )))
}

fn picked<'a>(used: &[Carried<'a>], links: &Links) -> Vec<&'a LinkReport> {
    used.iter().filter(|([from, to], _)| links.contains(*from, *to)).map(|(_, it)| *it).collect()
}

/// The shares that were too small for a run of this length.
fn faults_never_met(settings: &LinkSettings, carried: &[&LinkReport]) -> Vec<Warning> {
    let mut asked = Conditions::default();
    settings.apply_to(&mut asked);
    let warning = |(key, share, count): Fault| {
        let is_idle =
            !carried.is_empty() && share(&asked) > 0.0 && carried.iter().all(|it| count(it) == 0);
        let location = settings.location_of(key).filter(|_| is_idle)?;
        Some(location.warning(match key {
            "reorder" => "`reorder` let no packet overtake another".to_owned(),
            _ => format!("`{key}` is so small a share that it hit no packet"),
        }))
    };
    FAULTS.into_iter().filter_map(warning).collect()
}
