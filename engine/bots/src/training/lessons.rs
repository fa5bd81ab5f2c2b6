//! Turns replays into what each player saw, and what they then did.

use lagstorm_core::{Frame, Game, InputStatus, Step, Value};
use lagstorm_games::arena::{Arena, Controls, MAX_PLAYERS};
use lagstorm_replay::{ReadError, Record, Replay};

use crate::action::Action;
use crate::sight::{FEATURES, Sight};

/// The most inputs to learn from: over nine hours of one player's, at 60 a second.
pub const MAX_EXAMPLES: usize = 2_000_000;

pub(super) struct Example {
    pub(super) features: [f32; FEATURES],
    pub(super) action: Action,
}

struct Match {
    seed: u64,
    /// Of its states, by frame.
    checksums: Vec<(Frame, String)>,
    examples: Vec<Example>,
}

impl Match {
    /// Each peer of a match records it, and a copy among the held-out ones would be no test.
    fn is_also(&self, other: &Self) -> bool {
        let ends_within = |a: &Self, b: &Self| {
            a.checksums.last().is_some_and(|last| b.checksums.binary_search(last).is_ok())
        };
        self.seed == other.seed && (ends_within(self, other) || ends_within(other, self))
    }
}

/// The play that a model is to learn from.
#[derive(Default)]
pub struct Lessons(Vec<Match>);

impl Lessons {
    /// Adds the inputs of those peers whose names are wanted. Of several replays of one match, the
    /// longest is kept.
    ///
    /// # Errors
    /// A message, if it is not a replay of this build's arena, or there would be over [`MAX_EXAMPLES`].
    pub fn add(&mut self, replay: &Replay, is_wanted: impl Fn(&str) -> bool) -> Result<(), String> {
        let header = replay.header();
        let (players, seed) = match (&*header.game, header.players(), header.setup.get("seed")) {
            ("arena", players @ ..=MAX_PLAYERS, Some(&Value::Integer(seed))) => {
                (players, seed as u64)
            }
            ("arena", ..) => return Err("its settings are not those of an arena".to_owned()),
            (game, ..) => return Err(format!("it is a replay of `{game}`, not of `arena`")),
        };
        let verified =
            replay.verify(&mut Arena::new(players, seed)).map_err(|it| it.to_string())?;
        if let Some(first) = verified.divergences.first() {
            return Err(format!(
                "this build's arena plays it differently at frame {}",
                first.frame
            ));
        }
        let wanted = header.roster.iter().flat_map(|it| vec![is_wanted(&it.name); it.players]);
        let examples = examples(replay, Arena::new(players, seed), &wanted.collect::<Vec<_>>());
        let checksums = replay.frames().filter_map(|it| Some((it.frame, it.checksum()?))).collect();
        let new = Match { seed, checksums, examples: examples.map_err(|it| it.to_string())? };
        match self.0.iter_mut().find(|known| known.is_also(&new)) {
            Some(known) if known.examples.len() < new.examples.len() => *known = new,
            None if !new.examples.is_empty() => self.0.push(new),
            _ => {}
        }
        match self.inputs() {
            ..=MAX_EXAMPLES => Ok(()),
            _ => Err(format!("with it, there are over the limit of {MAX_EXAMPLES} inputs")),
        }
    }

    /// How many inputs it has.
    pub fn inputs(&self) -> usize {
        self.matches().map(<[_]>::len).sum()
    }

    pub(super) fn matches(&self) -> impl Iterator<Item = &[Example]> {
        self.0.iter().map(|it| &it.examples[..])
    }
}

/// A visit counts from its first press: before that, a page is loading or a tab is forgotten.
/// It stops soon after the limit.
fn examples(replay: &Replay, mut arena: Arena, wanted: &[bool]) -> Result<Vec<Example>, ReadError> {
    let mut examples = Vec::new();
    let mut has_played = vec![false; wanted.len()];
    for record in replay.records() {
        match record {
            _ if examples.len() > MAX_EXAMPLES => break,
            Record::Keyframe(it) if it.adopted_from.is_some() => arena.load(&it.snapshot()?),
            Record::Frame(recorded) => {
                let inputs = recorded.inputs::<Controls>()?;
                for (player, (input, &is_wanted)) in inputs.iter().zip(wanted).enumerate() {
                    has_played[player] = input.status() != InputStatus::Absent
                        && (has_played[player] || *input.value() != Controls::default());
                    if is_wanted
                        && has_played[player]
                        && let Some(sight) = Sight::in_arena(&arena, player)
                    {
                        let action = Action::of(input.value());
                        examples.push(Example { features: sight.features(), action });
                    }
                }
                arena.advance(&Step::new(recorded.frame, &inputs));
            }
            _ => {}
        }
    }
    Ok(examples)
}
