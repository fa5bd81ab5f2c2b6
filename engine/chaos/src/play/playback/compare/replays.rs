//! Two replays of one match.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use lagstorm_core::{Difference, Frame, Value, diff, diff_as_read};
use lagstorm_replay::{Keyframe, ReadError, RecordedFrame, ReplayFile, Stretch};

use super::{Comparison, MAX_FIELDS, absent, input_difference, settings, with_absences};
use crate::play::Catalog;
use crate::play::playback::Resimulator;

/// A replay, and its game if the catalog has it.
type Side<'a> = (&'a ReplayFile, Option<Resimulator<'a>>);

/// What the frames that both sides have show. Of a frame recorded twice, the later counts.
#[derive(Default)]
struct CommonFrames {
    first_and_last: Option<[Frame; 2]>,
    first_other_inputs: Option<[RecordedFrame; 2]>,
    first_other_checksum: Option<Frame>,
}

impl CommonFrames {
    fn of(replays: [&ReplayFile; 2]) -> Result<Self, ReadError> {
        let [mut ours, mut theirs] = replays.map(ReplayFile::frames_by_number);
        let (mut common, mut next) = (Self::default(), [ours.next(), theirs.next()]);
        while let [Some(a), Some(b)] = next {
            let (a, b) = (a?, b?);
            next = match a.frame.cmp(&b.frame) {
                Ordering::Less => [ours.next(), Some(Ok(b))],
                Ordering::Greater => [Some(Ok(a)), theirs.next()],
                Ordering::Equal => {
                    common.add([a, b]);
                    [ours.next(), theirs.next()]
                }
            };
        }
        Ok(common)
    }

    fn add(&mut self, [a, b]: [RecordedFrame; 2]) {
        self.first_and_last.get_or_insert([a.frame; 2])[1] = a.frame;
        if a.has_another_checksum_than(&b) {
            self.first_other_checksum.get_or_insert(a.frame);
        }
        if a.input_bytes().ne(b.input_bytes()) {
            self.first_other_inputs.get_or_insert([a, b]);
        }
    }
}

/// The first pair of keyframes of one frame, from `from` on, that passes `test`.
fn find_keyframes(
    replays: [&ReplayFile; 2],
    from: Frame,
    test: impl Fn(&[Keyframe; 2]) -> bool,
) -> Result<Option<[Keyframe; 2]>, ReadError> {
    let [ours, theirs] = replays.map(|replay| {
        replay.keyframes().map(|it| (it.first, it)).collect::<BTreeMap<_, &Stretch>>()
    });
    let places = ours.range(from..).filter_map(|(frame, &ours)| Some((ours, *theirs.get(frame)?)));
    (places.map(|(ours, theirs)| Ok([replays[0].keyframe(ours)?, replays[1].keyframe(theirs)?])))
        .find(|pair| pair.as_ref().map_or(true, &test))
        .transpose()
}

impl Comparison {
    /// Compares two replays. With their game in `catalog` it can name more fields.
    ///
    /// # Errors
    /// A message, if they are of different games, or have no frame in common.
    pub fn of_replays(
        replays @ [a, b]: [&ReplayFile; 2],
        catalog: &Catalog,
    ) -> Result<Self, String> {
        let headers = replays.map(|replay| replay.header());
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

        let common = CommonFrames::of(replays).map_err(|error| error.to_string())?;
        found.compared = common.first_and_last.ok_or_else(|| {
            let [a, b] = [a, b].map(|r| format!("{} to {}", r.first_frame(), r.last_frame()));
            format!("they have no frame in common: one has {a}, and the other {b}")
        })?;
        let sides = replays.map(|replay| (replay, catalog.game_of_replay(replay).ok()));
        found.inputs = (common.first_other_inputs).map(|pair| {
            input_difference(pair[0].frame, [0, 1].map(|n| inputs(&sides[n], &pair[n])))
        });
        found.add_states(&sides, common.first_other_checksum).map_err(|error| error.to_string())?;
        Ok(found)
    }

    fn add_states(
        &mut self,
        sides: &[Side; 2],
        first_other_checksum: Option<Frame>,
    ) -> Result<(), ReadError> {
        let replays = sides.each_ref().map(|(replay, _)| *replay);
        let [ours, theirs] = replays.map(|replay| replay.header());
        // Formats 1 and 2 order a map's entries differently, so equal states can have other bytes.
        let is_written_otherwise = |[a, b]: &[Keyframe; 2]| {
            let is_shown_alike = |(a, b)| sorted(a).is_some_and(|it| Some(it) == sorted(b));
            ours.format != theirs.format
                && a.bytes() != b.bytes()
                && a.state.as_ref().zip(b.state.as_ref()).is_some_and(is_shown_alike)
        };
        let are_summed_alike = ours.checksum == theirs.checksum
            && (ours.format == theirs.format
                || find_keyframes(replays, Frame::ZERO, is_written_otherwise)?.is_none());
        self.frame = if are_summed_alike {
            first_other_checksum
        } else {
            self.notes
                .push("Their checksums are of two kinds, so only keyframes were compared.".into());
            let differ = |pair @ [a, b]: &[Keyframe; 2]| {
                a.bytes() != b.bytes() && !is_written_otherwise(pair)
            };
            find_keyframes(replays, Frame::ZERO, differ)?.map(|[keyframe, _]| keyframe.frame)
        };
        if let Some(frame) = self.frame {
            self.add_replayed_fields(sides, find_keyframes(replays, frame, |_| true)?, frame);
        }
        Ok(())
    }

    fn add_replayed_fields(&mut self, sides: &[Side; 2], next: Option<[Keyframe; 2]>, at: Frame) {
        let resimulated = |(replay, game): &Side| {
            game.as_ref()?.state_at(replay, at).ok().filter(|found| found.is_as_recorded)
        };
        let exact = || Some((resimulated(&sides[0])?, resimulated(&sides[1])?));
        let shown =
            next.and_then(|pair| Some((pair[0].frame, keyframe_fields(sides, pair.each_ref())?)));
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
