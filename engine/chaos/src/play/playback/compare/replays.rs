//! Two replays of one match.

use std::collections::BTreeMap;

use lagstorm_core::{Difference, Frame, Value, diff, diff_as_read};
use lagstorm_rollback::replay::{Keyframe, RecordedFrame, Replay};

use super::{Comparison, MAX_FIELDS, absent, input_difference, settings, with_absences};
use crate::play::Catalog;
use crate::play::playback::Resimulator;

/// A replay, and its game if the catalog has it.
type Side<'a> = (&'a Replay, Option<Resimulator<'a>>);

/// The items of both sides that share a frame. Of a frame recorded twice, the later counts.
fn paired<'a, T, I: Iterator<Item = &'a T>>(
    sides: [I; 2],
    frame: fn(&T) -> Frame,
) -> Vec<[&'a T; 2]> {
    let [ours, theirs] =
        sides.map(|items| items.map(|item| (frame(item), item)).collect::<BTreeMap<_, _>>());
    ours.into_iter().filter_map(|(frame, item)| Some([item, theirs.get(&frame)?])).collect()
}

impl Comparison {
    /// Compares two replays. With their game in `catalog` it can name more fields.
    ///
    /// # Errors
    /// A message, if they are of different games, or have no frame in common.
    pub fn of_replays(replays @ [a, b]: [&Replay; 2], catalog: &Catalog) -> Result<Self, String> {
        let headers = replays.map(Replay::header);
        let settings = headers.map(|header| {
            settings([
                ("build", Value::of(&header.build).ok()),
                ("platform", Value::of(&header.platform).ok()),
                ("setup", Some(Value::Object(header.setup.clone().into_iter().collect()))),
                ("roster", Value::of(&header.roster).ok()),
                ("tick_rate", Value::of(&header.tick_rate).ok()),
                ("checksum", Value::of(&header.checksum).ok()),
                ("save_interval", Value::of(&header.save_interval).ok()),
            ])
        });
        let names = headers.map(|header| header.name_of(header.recorded_by));
        let mut found = Self::new(headers.map(|header| header.game.as_str()), names, &settings)?;

        let frames = paired(replays.map(Replay::frames), |recorded| recorded.frame);
        let (Some([first, _]), Some([last, _])) = (frames.first(), frames.last()) else {
            let [a, b] = [a, b].map(|r| format!("{} to {}", r.first_frame(), r.last_frame()));
            return Err(format!("they have no frame in common: one has {a}, and the other {b}"));
        };
        found.compared = [first.frame, last.frame];
        let sides = replays.map(|replay| (replay, catalog.game_of_replay(replay).ok()));
        found.inputs =
            (frames.iter().find(|[a, b]| a.input_bytes().ne(b.input_bytes()))).map(|pair| {
                input_difference(pair[0].frame, [0, 1].map(|n| inputs(&sides[n], pair[n])))
            });

        let keyframes = paired(replays.map(Replay::keyframes), |keyframe| keyframe.frame);
        // Formats 1 and 2 order a map's entries differently, so equal states can have other bytes.
        let is_same_state = |[a, b]: &[&Keyframe; 2]| {
            let shown = a.state.as_ref().zip(b.state.as_ref());
            let is_shown_alike =
                || shown.is_some_and(|(a, b)| sorted(a).is_some_and(|it| Some(it) == sorted(b)));
            a.bytes() == b.bytes() || headers[0].format != headers[1].format && is_shown_alike()
        };
        let is_written_otherwise =
            |it: &[&Keyframe; 2]| it[0].bytes() != it[1].bytes() && is_same_state(it);
        found.frame = if headers[0].checksum == headers[1].checksum
            && !keyframes.iter().any(is_written_otherwise)
        {
            let differ = |[a, b]: &&[&RecordedFrame; 2]| {
                a.checksum().zip(b.checksum()).is_some_and(|(ours, theirs)| ours != theirs)
            };
            frames.iter().find(differ).map(|[recorded, _]| recorded.frame)
        } else {
            found
                .notes
                .push("Their checksums are of two kinds, so only keyframes were compared.".into());
            keyframes.iter().find(|pair| !is_same_state(pair)).map(|[a, _]| a.frame)
        };
        if let Some(frame) = found.frame {
            found.add_replayed_fields(&sides, &keyframes, frame);
        }
        Ok(found)
    }

    fn add_replayed_fields(&mut self, sides: &[Side; 2], keyframes: &[[&Keyframe; 2]], at: Frame) {
        let resimulated = |(replay, game): &Side| {
            game.as_ref()?.state_at(replay, at).ok().filter(|found| found.is_as_recorded)
        };
        let exact = || Some((resimulated(&sides[0])?, resimulated(&sides[1])?));
        let next = keyframes.iter().find(|[keyframe, _]| keyframe.frame >= at);
        let shown = next.and_then(|pair| Some((pair[0].frame, keyframe_fields(sides, *pair)?)));
        let fields = match shown {
            Some((frame, _)) if frame == at => shown,
            _ => exact().map(|(a, b)| (at, diff(&a.state, &b.state, MAX_FIELDS))).or(shown),
        };
        (self.diff_frame, self.diff) = fields.map_or((None, vec![]), |(at, diff)| (Some(at), diff));
        if self.diff_frame != Some(at) {
            // One build prints one state from the same inputs, whatever each peer had.
            let advice = if sides[0].0.header().build == sides[1].0.header().build {
                "see the desync's dump".to_owned()
            } else {
                format!("compare what each build prints for `replay --frame {at} --json`")
            };
            self.notes.push(format!("For the fields of frame {at} itself, {advice}."));
        }
    }
}

/// With every object's fields in the order of their names.
fn sorted(state: &Value) -> Option<serde_json::Value> {
    let mut json = serde_json::to_value(state).ok()?;
    json.sort_all_objects();
    Some(json)
}

fn keyframe_fields(sides: &[Side; 2], pair: [&Keyframe; 2]) -> Option<Vec<Difference>> {
    match [0, 1].map(|side| sides[side].1.as_ref()?.exact_state(pair[side])) {
        [Some(ours), Some(theirs)] => Some(diff(&ours, &theirs, MAX_FIELDS)),
        _ => Some(diff_as_read(pair[0].state.as_ref()?, pair[1].state.as_ref()?, MAX_FIELDS)),
    }
}

/// Without the game, each input is its bytes.
fn inputs((_, game): &Side, recorded: &RecordedFrame) -> Vec<Value> {
    let raw = |bytes: Option<&[u8]>| bytes.and_then(|b| Value::of(b).ok()).unwrap_or_else(absent);
    match game.as_ref().and_then(|game| game.inputs(recorded).ok()) {
        Some(inputs) => with_absences(&inputs),
        None => recorded.input_bytes().map(raw).collect(),
    }
}
