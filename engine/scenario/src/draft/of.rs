//! From a resolved scenario to the fewest keys that say it.

use super::Draft::{self, Count, Flag, List, Map, Number, Text, Time};
use super::Unit;
use super::expect::expect;
use super::inputs::inputs;
use super::links::{line_settings, rate, settings, unlimited};
use crate::read::{DEFAULT_INPUTS, DEFAULT_SESSION, DEFAULT_TICK_RATE, sends_messages_by_default};
use crate::{
    Action, Connect, Event, InputDelay, Inputs, Line, LineRef, LinkRule, Links, Mode, Nat, Peer,
    PeerRef, Role, Scenario, SessionSettings,
};

pub(super) type Entries = Vec<(String, Draft)>;

pub(super) fn given<const N: usize>(entries: [(&str, Option<Draft>); N]) -> Entries {
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

pub(super) fn unless_empty(collection: Draft) -> Option<Draft> {
    Some(collection).filter(|it| it.children().next().is_some())
}

pub(super) fn list<T>(items: &[T], draft: impl Fn(&T) -> Draft) -> Draft {
    List(items.iter().map(draft).collect())
}

/// The first of the values that there are most of.
fn commonest<T: PartialEq + Clone>(values: &[T]) -> T {
    let mut counts: Vec<(&T, usize)> = Vec::new();
    for value in values {
        match counts.iter_mut().find(|(seen, _)| *seen == value) {
            Some((_, count)) => *count += 1,
            None => counts.push((value, 1)),
        }
    }
    counts.iter().rev().max_by_key(|(_, count)| count).expect("a scenario has peers").0.clone()
}

impl Draft {
    /// What reads back as `scenario`.
    pub fn of(scenario: &Scenario) -> Self {
        let Scenario { peers, description, tick_rate, messages, seeds, .. } = scenario;
        // A peer without players cannot say `inputs`, so it has the scenario's own.
        let each: Vec<&Inputs> = peers.iter().map(|peer| &peer.inputs).collect();
        let usual = peers.iter().find(|peer| peer.players == 0);
        let usual = usual.map_or_else(|| commonest(&each), |peer| &peer.inputs);
        let sessions: Vec<Entries> = peers.iter().map(|peer| session(peer.session)).collect();
        let setting =
            |index: usize| sessions.iter().map(|it: &Entries| it[index].clone()).collect();
        let shared: Entries =
            (0..sessions[0].len()).map(setting).map(|all: Entries| commonest(&all)).collect();
        let options = scenario.game_options.iter().map(|(key, value)| (key, Text(value.into())));
        let named_lines = scenario.lines.iter().filter(|line| !line.is_inline);
        Map(given([
            ("format", Some(Count(scenario.format.into()))),
            ("name", Some(Text(scenario.name.clone()))),
            ("description", (!description.is_empty()).then(|| Text(description.clone()))),
            ("tags", unless_empty(list(&scenario.tags, |tag| Text(tag.clone())))),
            ("known_failure", known_failure(scenario)),
            ("snapshot", scenario.snapshot.then_some(Flag(true))),
            ("mode", (scenario.mode != Mode::Rollback).then(|| Self::named(scenario.mode))),
            ("game", Some(Text(scenario.game.clone()))),
            ("game_options", unless_empty(Self::map(options))),
            ("duration", Some(Time(scenario.duration))),
            ("tick_rate", (*tick_rate != DEFAULT_TICK_RATE).then(|| Count((*tick_rate).into()))),
            (
                "messages",
                (*messages != sends_messages_by_default(scenario.mode)).then_some(Flag(*messages)),
            ),
            ("seed", Some(Count(scenario.seed))),
            ("seeds", (*seeds != 1).then_some(Count(*seeds))),
            ("inputs", (*usual != DEFAULT_INPUTS).then(|| inputs(usual))),
            (
                "connect",
                (scenario.connect != Connect::Direct).then(|| Self::named(scenario.connect)),
            ),
            ("access", unless_empty(Self::map(named_lines.map(|it| (&*it.name, line(it)))))),
            ("peers", Some(roster(scenario, usual, &shared))),
            ("session", overrides(shared.clone(), &session(DEFAULT_SESSION))),
            (
                "network",
                unless_empty(Map(settings(&scenario.network, [&scenario.network; 2], false))),
            ),
            ("links", unless_empty(list(&scenario.links, link))),
            ("events", unless_empty(list(&scenario.events, event))),
            ("expect", unless_empty(Map(expect(&scenario.expect)))),
        ]))
    }
}

fn known_failure(scenario: &Scenario) -> Option<Draft> {
    let ticket = Text(scenario.known_failure.clone()?);
    Some(match unless_empty(list(&scenario.known_failure_kinds, |kind| Text(kind.clone()))) {
        Some(kinds) => Draft::map([("ticket", ticket), ("fails", kinds)]),
        None => ticket,
    })
}

/// The server is there without being listed, and is the host without being told.
fn roster(scenario: &Scenario, usual: &Inputs, shared: &Entries) -> Draft {
    let mut peers: Vec<Draft> =
        scenario.peers.iter().map(|it| peer(it, scenario, usual, shared)).collect();
    if let Some(server) = scenario.server() {
        peers[server].retain(|key, _| key != Some("role"));
        peers.pop_if(|server| server.children().all(|(key, _)| key == Some("name")));
    }
    List(peers)
}

fn line(line: &Line) -> Draft {
    let nat = given([
        ("nat", (line.nat != Nat::None).then(|| Draft::named(line.nat))),
        ("nat_timeout", line.nat_timeout.map(Time)),
    ]);
    Map([line_settings(&line.settings, [&line.settings; 2]), nat].concat())
}

fn line_name(line: &LineRef) -> Draft {
    if line.is_inline { Draft::Peer(line.name.clone()) } else { Text(line.name.clone()) }
}

fn peer(peer: &Peer, scenario: &Scenario, usual: &Inputs, shared: &Entries) -> Draft {
    let access =
        |it: &LineRef| if it.is_inline { line(&scenario.lines[it.index]) } else { line_name(it) };
    let drift = peer.clock_drift_ppm;
    Map(given([
        ("name", Some(Draft::Peer(peer.name.clone()))),
        ("role", (peer.role != Role::Player).then(|| Draft::named(peer.role))),
        ("players", (peer.players > 1).then_some(Count(peer.players as u64))),
        ("open", peer.is_open.then_some(Flag(true))),
        ("inputs", (peer.inputs != *usual).then(|| inputs(&peer.inputs))),
        ("start", (!peer.start.is_zero()).then_some(Time(peer.start))),
        ("clock_drift", (drift != 0.0).then_some(Number(drift, Unit::Ppm))),
        ("access", peer.access.as_ref().map(access)),
        ("session", overrides(session(peer.session), shared)),
    ]))
}

fn overrides(mut own: Entries, outer: &Entries) -> Option<Draft> {
    own.retain(|entry| !outer.contains(entry));
    unless_empty(Map(own))
}

fn session(settings: SessionSettings) -> Entries {
    let SessionSettings {
        input_delay: delay,
        max_prediction,
        predictor,
        checksum,
        disconnect_timeout,
        on_desync,
        save_interval,
        spectator_delay,
        snapshot_rate,
        interpolation_delay,
        bandwidth_budget_bits_per_second: budget,
        max_rewind,
    } = settings;
    given([
        ("input_delay", Some(input_delay(delay))),
        ("max_prediction", Some(Count(max_prediction.into()))),
        ("predictor", Some(Draft::named(predictor))),
        ("checksum", Some(Draft::named(checksum))),
        ("disconnect_timeout", Some(Time(disconnect_timeout))),
        ("on_desync", Some(Draft::named(on_desync))),
        ("save_interval", Some(Count(save_interval.into()))),
        ("spectator_delay", Some(Count(spectator_delay.into()))),
        ("snapshot_rate", Some(Count(snapshot_rate.into()))),
        ("interpolation_delay", Some(Time(interpolation_delay))),
        ("bandwidth_budget", Some(budget.map_or_else(unlimited, rate))),
        ("max_rewind", Some(Time(max_rewind))),
    ])
}

fn input_delay(delay: InputDelay) -> Draft {
    match delay {
        InputDelay::Auto => Text("auto".to_owned()),
        InputDelay::Frames(frames) => Count(frames.into()),
    }
}

pub(super) fn name(peer: &PeerRef) -> Draft {
    Draft::Peer(peer.name.clone())
}

fn selection(links: &Links) -> Entries {
    match links {
        Links::All | Links::Across(_) => Vec::new(),
        Links::Directed { from, to } => {
            given([("from", from.as_ref().map(name)), ("to", to.as_ref().map(name))])
        }
        Links::Between(peers) => given([("between", Some(list(peers, name)))]),
        Links::Peer(peer) => given([("peer", Some(name(peer)))]),
    }
}

fn rule_settings(rule: &LinkRule, ends: [&LinkRule; 2]) -> Entries {
    settings(
        &rule.settings,
        ends.map(|it| &it.settings),
        matches!(rule.links, Links::Directed { .. }),
    )
}

fn link(rule: &LinkRule) -> Draft {
    Map([selection(&rule.links), rule_settings(rule, [rule; 2])].concat())
}

pub(super) fn event(event: &Event) -> Draft {
    let end = |end| end_of_event(end, [&event.action, &event.upper().action]);
    event.upper.iter().map(|upper| end(upper)).fold(end(event), Draft::up_to)
}

fn end_of_event(event: &Event, ends: [&Action; 2]) -> Draft {
    let times = [
        ("at", Some(event.at)),
        ("every", event.every),
        ("until", event.until),
        ("for", event.lasts),
        ("ramp", event.ramp),
    ];
    let mut entries = given(times.map(|(key, time)| (key, time.map(Time))));
    let value = match (&event.action, ends) {
        (Action::Network(rule), [Action::Network(lower), Action::Network(upper)]) => {
            entries.extend(selection(&rule.links));
            Map(rule_settings(rule, [lower, upper]))
        }
        (
            Action::Line { access, settings },
            [Action::Line { settings: lower, .. }, Action::Line { settings: upper, .. }],
        ) => {
            entries.extend(given([("access", Some(line_name(access)))]));
            Map(line_settings(settings, [lower, upper]))
        }
        (action, _) => other_action(action),
    };
    let label = event.label.clone().map(Text);
    entries.extend(given([(event.action.key(), Some(value)), ("label", label)]));
    Map(entries)
}

fn other_action(action: &Action) -> Draft {
    match action {
        Action::Network(_) | Action::Line { .. } => {
            unreachable!("both ends have one kind of action")
        }
        Action::Cut(Links::Across(groups)) => list(groups, |it| list(it, name)),
        Action::Cut(links) => Map(selection(links)),
        Action::CutLine(line) => Draft::map([("access", line_name(line))]),
        Action::Traffic { access, rates: [up, down] } => {
            Draft::map([("access", line_name(access)), ("up", rate(*up)), ("down", rate(*down))])
        }
        Action::Freeze(peer)
        | Action::CorruptState(peer)
        | Action::SocketErrors(peer)
        | Action::Crash(peer)
        | Action::Leave(peer)
        | Action::Restart(peer)
        | Action::Expel(peer)
        | Action::Rebind(peer)
        | Action::Junk(peer) => name(peer),
        Action::Slow { peer, tick_rate } => {
            Draft::map([("peer", name(peer)), ("tick_rate", Count((*tick_rate).into()))])
        }
        Action::Session { peer, input_delay: delay } => {
            let (peer, delay) = (peer.as_ref().map(name), Some(input_delay(*delay)));
            Map(given([("peer", peer), ("input_delay", delay)]))
        }
        Action::ReplayPackets { peer, age } => {
            Draft::map([("peer", name(peer)), ("age", Time(*age))])
        }
        Action::Cheat { peer, kind } => {
            Draft::map([("peer", name(peer)), ("kind", Draft::named(*kind))])
        }
    }
}
