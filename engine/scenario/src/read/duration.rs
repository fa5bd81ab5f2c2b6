//! How long a run is when the scenario gives no `duration`.

use std::time::Duration;

use super::fields::Field;
use super::links;
use super::ranges::End;
use crate::units::{self, MAX_DURATION};

const LEAST: Duration = Duration::from_secs(30);

/// Long enough for every trace to play once. The keys that depend on the duration are read later,
/// so whatever is wrong with them is left to be refused then.
pub(super) fn by_default(root: Field) -> Duration {
    let items = |key| root.entry(key).into_iter().flat_map(Field::items);
    let named = root.entry("access").into_iter().flat_map(|map| {
        map.entries().unwrap_or_default().iter().map(move |entry| map.child(entry))
    });
    let lines = named.chain(items("peers").filter_map(|peer| peer.entry("access")));
    let throughout = root.entry("network").into_iter().chain(items("links")).chain(lines);
    let ends = throughout.filter_map(trace_length).chain(items("events").filter_map(trace_end));
    let longest = ends.fold(LEAST, Duration::max).min(MAX_DURATION);
    Duration::from_millis(longest.as_micros().div_ceil(1000) as u64)
}

fn trace_length(settings: Field) -> Option<Duration> {
    let places = [Some(settings), settings.entry("up"), settings.entry("down")];
    places.into_iter().filter_map(|it| Some(links::trace(it?.entry("trace")?).ok()?.length())).max()
}

fn trace_end(event: Field) -> Option<Duration> {
    let event = Field { end: Some(End::Upper), ..event };
    let time = |key| event.entry(key)?.parse(units::duration).ok();
    let length = trace_length(event.entry("network")?)?;
    Some(time("at")? + time("for").map_or(length, |lasts| lasts.min(length)))
}
