//! The ways to make a scenario smaller. They work on its keys and values without knowing most of
//! them, and an edit that leaves it invalid is simply not taken.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{Action, Role, Scenario};

use super::numbers;

/// Most situations count only until `duration`, so a run keeps some time in which to reach them.
const SHORTEST: Duration = Duration::from_secs(1);
/// The steps that time is cut out in.
const GRAIN: Duration = Duration::from_millis(100);

/// The failure is near the end by then, so only the last few repeats are tried.
const MAX_SPELT_REPEATS: usize = 8;

/// What says which match it is, and what is expected of it.
const FIXED_KEYS: &[&str] =
    &["format", "name", "game", "game_options", "mode", "seed", "expect", "tags"];
/// Lists that mean nothing with fewer than two items.
const PAIRED_KEYS: &[&str] = &["between", "partition"];

/// Positions among children, from the root down.
type Path = Vec<usize>;

pub(super) enum Edit {
    EndAt(Duration),
    /// Takes a stretch out of the run, and brings all that follows forward.
    Skip(Range<Duration>),
    RemoveEvents(Vec<Range<usize>>),
    RemovePeer(String),
    Remove(Path),
    /// Makes the settings of this item of `links` or `events` those of the whole `network`.
    Hoist(&'static str, usize),
    Replace(Path, Draft),
    /// Puts these in place of the event at this position.
    SpellOut(usize, Vec<Draft>),
    /// Old and new names.
    Rename(Vec<(String, String)>),
}

pub(super) type Pass = fn(&Scenario, &Draft) -> Vec<Edit>;

pub(super) fn earlier_ends(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let next = |&seconds: &u64| Some(if seconds < 10 { seconds + 1 } else { seconds * 2 });
    let ends = std::iter::successors(Some(SHORTEST.as_secs()), next).map(Duration::from_secs);
    ends.take_while(|&end| end < scenario.duration).map(Edit::EndAt).collect()
}

/// All, then halves, and so on down to each alone; and then each with the next of the same peer, as
/// a crash goes with its restart.
pub(super) fn fewer_events(scenario: &Scenario, draft: &Draft) -> Vec<Edit> {
    let count = scenario.events.len();
    let sizes =
        std::iter::successors(Some(count.max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    let chunks =
        sizes.flat_map(|size| (0..count).step_by(size).map(move |first| first..first + size));
    let events: Vec<&Draft> = draft.get("events").into_iter().flat_map(values).collect();
    let pairs = (0..count).filter_map(|index| {
        let peer = ["crash", "leave", "restart"].iter().find_map(|key| events[index].get(key))?;
        let is_its_turn = |&later: &usize| {
            ["crash", "leave", "restart"].iter().any(|key| events[later].get(key) == Some(peer))
        };
        let next = (index + 1..count).find(is_its_turn)?;
        Some(vec![index..index + 1, next..next + 1])
    });
    chunks.map(|chunk| vec![chunk]).chain(pairs).map(Edit::RemoveEvents).collect()
}

/// In place of an event that repeats or has ranges: one of the repeats that the seed drew, two in a row, or all.
pub(super) fn fewer_repeats(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let (drawn, mut edits) = (scenario.for_seed(scenario.seed), Vec::new());
    for event in scenario.events.iter().filter(|it| !it.is_plain()) {
        let repeats = drawn.events.iter().filter(|it| it.position == event.position);
        let latest: Vec<Draft> =
            repeats.rev().take(MAX_SPELT_REPEATS + 1).map(Draft::of_event).collect();
        let runs = [1, 2].into_iter().flat_map(|count| latest.windows(count));
        let all =
            (event.upper.is_some() && latest.len() <= MAX_SPELT_REPEATS).then_some(&latest[..]);
        edits.extend(
            runs.chain(all)
                .map(|run| Edit::SpellOut(event.position, run.iter().rev().cloned().collect())),
        );
    }
    edits
}

pub(super) fn fewer_peers(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let removable = &scenario.peers[..scenario.server().unwrap_or(scenario.peers.len())];
    removable.iter().rev().map(|peer| Edit::RemovePeer(peer.name.clone())).collect()
}

pub(super) fn plainer_network(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let links = (0..scenario.links.len()).map(|index| Edit::Hoist("links", index));
    let changes_links =
        |&index: &usize| matches!(scenario.events[index].action, Action::Network(_));
    let events = (0..scenario.events.len()).filter(changes_links);
    links.chain(events.map(|index| Edit::Hoist("events", index))).collect()
}

/// Whole sections first, and then ever smaller parts.
pub(super) fn fewer_keys(_: &Scenario, draft: &Draft) -> Vec<Edit> {
    let removable = parts(draft).into_iter().filter(|(_, key, _)| *key != Some("duration"));
    removable.map(|(path, ..)| Edit::Remove(path)).collect()
}

pub(super) fn simpler_numbers(_: &Scenario, draft: &Draft) -> Vec<Edit> {
    let edits = |(path, key, value): (Path, Option<&str>, &Draft)| {
        let simpler = numbers::simpler(key.unwrap_or_default(), value);
        simpler.into_iter().map(move |number| Edit::Replace(path.clone(), number))
    };
    parts(draft).into_iter().flat_map(edits).collect()
}

/// All, half or a quarter of each stretch in which nothing begins or ends.
pub(super) fn less_waiting(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let starts = scenario.peers.iter().map(|peer| peer.start);
    let events =
        scenario.events.iter().flat_map(|it| [it.at, it.at + it.lasts.unwrap_or_default()]);
    let moments: BTreeSet<Duration> = starts.chain(events).chain([Duration::ZERO]).collect();
    let gaps =
        moments.iter().zip(moments.iter().skip(1)).filter(|(_, end)| **end < scenario.duration);
    let skips = gaps.flat_map(|(&start, &end)| {
        let grains = ((end - start).as_millis() / GRAIN.as_millis()) as u32;
        let parts = [grains, grains / 2, grains / 4].into_iter().filter(|&grains| grains > 0);
        parts.map(move |grains| Edit::Skip(end - GRAIN * grains..end))
    });
    skips.collect()
}

/// Numbers the players from `p1` again, unless they have names of their own.
pub(super) fn tidier_names(scenario: &Scenario, _: &Draft) -> Vec<Edit> {
    let is_numbered =
        |name: &str| name.strip_prefix('p').is_some_and(|it| it.parse::<u16>().is_ok());
    let players =
        scenario.peers.iter().filter(|it| it.role == Role::Player && is_numbered(&it.name));
    let names = players.zip(1..).map(|(peer, number)| (peer.name.clone(), format!("p{number}")));
    vec![Edit::Rename(names.collect())]
}

fn values(draft: &Draft) -> impl Iterator<Item = &Draft> {
    draft.children().map(|(_, value)| value)
}

/// Everything that may be edited, with its key, by depth.
fn parts(draft: &Draft) -> Vec<(Path, Option<&str>, &Draft)> {
    let mut parts = vec![(Path::new(), None, draft)];
    let mut next = 0;
    while let Some((path, _, value)) = parts.get(next).cloned() {
        let children = value.children().enumerate();
        let free =
            children.filter(|(_, (key, _))| key.is_none_or(|key| !FIXED_KEYS.contains(&key)));
        parts
            .extend(free.map(|(index, (key, child))| ([&path[..], &[index]].concat(), key, child)));
        next += 1;
    }
    parts.split_off(1)
}

impl Edit {
    pub(super) fn apply(&self, draft: &Draft) -> Draft {
        let mut draft = draft.clone();
        match self {
            Self::EndAt(end) => {
                retain_in(&mut draft, "events", |_, event| time_of(event, "at") < *end);
                set_time(&mut draft, "duration", |_| *end);
            }
            Self::Skip(stretch) => skip(&mut draft, stretch),
            Self::RemoveEvents(ranges) => {
                retain_in(&mut draft, "events", |index, _| {
                    !ranges.iter().any(|it| it.contains(&index))
                });
            }
            Self::RemovePeer(name) => {
                for section in ["peers", "links", "events"] {
                    retain_in(&mut draft, section, |_, item| stands_without(name, None, item));
                }
                retain_in(&mut draft, "expect", |_, list| {
                    list.retain(|key, item| stands_without(name, key, item));
                    true
                });
            }
            Self::SpellOut(position, repeats) => {
                if let Some(Draft::List(events)) = draft.get_mut("events") {
                    events.splice(position..=position, repeats.iter().cloned());
                }
            }
            Self::Hoist(section, index) => hoist(&mut draft, section, *index),
            Self::Remove(path) => put(&mut draft, path, None),
            Self::Replace(path, value) => put(&mut draft, path, Some(value)),
            Self::Rename(names) => rename(&mut draft, names),
        }
        draft
    }
}

/// Changes or removes the items of one top-level key.
fn retain_in(draft: &mut Draft, section: &str, mut keep: impl FnMut(usize, &mut Draft) -> bool) {
    if let Some(items) = draft.get_mut(section) {
        let mut positions = 0..;
        items.retain(|_, item| positions.next().is_some_and(|index| keep(index, item)));
    }
}

fn time_of(map: &Draft, key: &str) -> Duration {
    match map.get(key).map(|it| if let Draft::Range(ends) = it { &ends[0] } else { it }) {
        Some(Draft::Time(time)) => *time,
        _ => Duration::ZERO,
    }
}

fn set_time(map: &mut Draft, key: &str, change: impl FnOnce(Duration) -> Duration) {
    if let Some(Draft::Time(time)) = map.get_mut(key) {
        *time = change(*time);
    }
}

fn skip(draft: &mut Draft, stretch: &Range<Duration>) {
    let moved = |time: Duration| time - (time.clamp(stretch.start, stretch.end) - stretch.start);
    retain_in(draft, "peers", |_, peer| {
        set_time(peer, "start", moved);
        true
    });
    retain_in(draft, "events", |_, event| {
        let at = time_of(event, "at");
        set_time(event, "at", moved);
        set_time(event, "until", moved);
        set_time(event, "for", |lasts| moved(at + lasts) - moved(at));
        true
    });
    let whole_seconds = |time: Duration| Duration::from_secs(time.as_secs_f64().ceil() as u64);
    set_time(draft, "duration", |end| whole_seconds(moved(end)).max(SHORTEST).min(end));
}

/// Takes a peer out of the lists in `value`, and gives whether what is left still means something.
fn stands_without(peer: &str, key: Option<&str>, value: &mut Draft) -> bool {
    let before = value.children().count();
    value.retain(|key, child| stands_without(peer, key, child));
    match value {
        Draft::Peer(name) => name != peer,
        Draft::Map(entries) => entries.len() == before,
        Draft::List(items) => {
            items.len() > usize::from(key.is_some_and(|it| PAIRED_KEYS.contains(&it)))
        }
        _ => true,
    }
}

fn hoist(draft: &mut Draft, section: &str, position: usize) {
    let mut hoisted = Draft::Map(Vec::new());
    retain_in(draft, section, |index, item| {
        if index == position {
            hoisted = item.get("network").unwrap_or(item).clone();
        }
        index != position
    });
    hoisted.retain(|_, value| !matches!(value, Draft::Peer(_) | Draft::List(_)));
    let outer = draft.get("network").into_iter().flat_map(Draft::children);
    let outer = outer.filter(|(key, _)| key.is_some_and(|key| hoisted.get(key).is_none()));
    let entries = outer.chain(hoisted.children()).filter_map(|(key, it)| Some((key?, it.clone())));
    let network = Draft::map(entries);
    draft.retain(|key, _| key != Some("network"));
    if let Draft::Map(entries) = draft {
        entries.push(("network".to_owned(), network));
    }
}

fn put(draft: &mut Draft, path: &[usize], value: Option<&Draft>) {
    let mut positions = 0..;
    draft.retain(|_, child| {
        match (positions.next() == Some(path[0]), &path[1..], value) {
            (false, ..) => {}
            (true, [], None) => return false,
            (true, [], Some(value)) => *child = value.clone(),
            (true, rest, _) => put(child, rest, value),
        }
        true
    });
}

fn rename(draft: &mut Draft, names: &[(String, String)]) {
    if let Draft::Peer(name) = draft
        && let Some((_, new)) = names.iter().find(|(old, _)| old == name)
    {
        name.clone_from(new);
    }
    draft.retain(|_, child| {
        rename(child, names);
        true
    });
}
