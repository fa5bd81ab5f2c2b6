//! Two dumps, each taken as the word of its writer alone.

use lagstorm_core::{Frame, Value, diff_as_read};
use lagstorm_rollback::Dump;

use super::{Comparison, MAX_FIELDS, input_difference, settings, with_absences};

/// A state that a dump's writer had.
#[derive(Clone, Copy)]
struct Held<'a> {
    frame: Frame,
    checksum: Option<&'a str>,
    state: Option<&'a Value>,
}

fn held(dump: &Dump) -> impl Iterator<Item = Held<'_>> {
    let agreed = dump.last_agreed.iter().map(|agreed| Held {
        frame: agreed.frame,
        checksum: Some(&agreed.checksum),
        state: agreed.state.as_ref(),
    });
    let own = &dump.peers[0];
    let (checksum, state) = (own.checksum.as_deref(), own.state.as_ref());
    agreed.chain([Held { frame: dump.frame, checksum, state }])
}

impl Comparison {
    /// Compares the states and inputs of two dumps' writers.
    ///
    /// # Errors
    /// A message, if they are of different games, or have no frame in common.
    pub fn of_dumps(dumps @ [a, b]: [&Dump; 2]) -> Result<Self, String> {
        let settings = dumps.map(|dump| {
            settings([
                ("build", Value::of(&dump.peers[0].build).ok()),
                ("platform", Value::of(&dump.peers[0].platform).ok()),
                ("setup", Some(Value::Object(dump.setup.clone().into_iter().collect()))),
            ])
        });
        let names = dumps.map(|dump| dump.peers[0].name.as_str());
        let mut found = Self::new([&a.game, &b.game], names, &settings)?;

        let pairs = held(a).flat_map(|ours| held(b).map(move |theirs| [ours, theirs]));
        let common: Vec<[Held; 2]> = pairs
            .filter(|[ours, theirs]| ours.frame == theirs.frame)
            .filter(|pair| pair.iter().all(|side| side.checksum.is_some()))
            .collect();
        let (Some([first, _]), Some([last, _])) = (common.first(), common.last()) else {
            return Err(format!(
                "their writers have no state in common: one is of frame {} and the other of frame {}",
                a.frame, b.frame
            ));
        };
        found.compared = [first.frame, last.frame];
        found.inputs = a.inputs.iter().find_map(|ours| {
            let at = b.inputs.binary_search_by_key(&ours.frame, |theirs| theirs.frame).ok()?;
            let inputs = input_difference(ours.frame, [ours, &b.inputs[at]].map(with_absences));
            (!inputs.diff.is_empty()).then_some(inputs)
        });
        if let Some(pair) = common.iter().find(|[ours, theirs]| ours.checksum != theirs.checksum) {
            found.add_fields(a, *pair);
        }
        Ok(found)
    }

    fn add_fields(&mut self, first: &Dump, [ours, theirs]: [Held; 2]) {
        self.frame = Some(ours.frame);
        // The writer's own diff knew the fields' types, and is there even if the states are not.
        let is_its_own = first.frame == ours.frame
            && first.peers[1].checksum.as_deref() == theirs.checksum
            && !first.diff.is_empty();
        self.diff = match ours.state.zip(theirs.state) {
            _ if is_its_own => first.diff.clone(),
            Some((ours, theirs)) => diff_as_read(ours, theirs, MAX_FIELDS),
            None => return self.notes.push("No fields: a dump lacks that state.".to_owned()),
        };
        self.diff_frame = self.frame;
    }
}
