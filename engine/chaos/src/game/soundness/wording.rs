//! What is said of each flaw: what it is, where, the evidence, and what to do.

use std::fmt::{self, Display};

use lagstorm_core::canonical::{Error, Loss};
use lagstorm_rollback::MAX_INPUT_BYTES;

use super::contrast::{Change, Place};
use super::flaw::{Flaw, InputFlaw};
use super::suspects::{Suspect, Why};
use crate::report::{Violation, cause};

const MAX_NAMED_MAPS: usize = 3;

const HASH_ORDER: (&str, &str) = (
    "the game depends on the order of a hash map or set",
    "Use a BTreeMap or an IndexMap, or sort the items before `advance` goes through them",
);

impl Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.place.0.is_empty() { "the state" } else { &self.place.0 };
        let short =
            |name: &'static str| name.split('<').next().and_then(|it| it.rsplit("::").next());
        match self.why {
            Why::HashOrder => write!(f, "{place} then iterates in another order"),
            Why::Loses(Loss::SkippedField(name)) => {
                let name = short(name).unwrap_or(name);
                write!(f, "{place} is a `{name}`, which has a field that is not serialised")
            }
            Why::Loses(Loss::MaybeSkippedField(name)) => {
                let name = short(name).unwrap_or(name);
                write!(
                    f,
                    "{place} is a `{name}`, which may have a small field that is not serialised"
                )
            }
            Why::Loses(Loss::Conversion) => write!(f, "{place} is written through a conversion"),
            Why::Loses(Loss::Sharing) => write!(f, "the `Rc` or `Arc` at {place} is then a copy"),
            Why::Loses(Loss::Variant) => write!(f, "{place} is told only by its content"),
        }
    }
}

struct Words {
    title: &'static str,
    place: Place,
    evidence: String,
    advice: &'static str,
}

impl Words {
    fn new(
        title: &'static str,
        place: Option<&Place>,
        evidence: impl Display,
        advice: &'static str,
    ) -> Self {
        let (place, evidence) = (place.cloned().unwrap_or_default(), evidence.to_string());
        Self { title, place, evidence, advice }
    }

    fn of_error(title: &'static str, error: &Error, advice: &'static str) -> Self {
        Self::new(title, Some(&Place(error.path().to_owned())), error.reason(), advice)
    }

    fn of_change(
        title: &'static str,
        Change { place, from, to }: &Change,
        [first, second]: [&str; 2],
        advice: &'static str,
    ) -> Self {
        Self::new(title, Some(place), format_args!("it {first} {from}, {second} {to}"), advice)
    }

    /// For a cause that has no path, since it is not serialised.
    fn of_effect(title: &'static str, change: &Change, when: &str, advice: &'static str) -> Self {
        let Change { place, from, to } = change;
        Self::new(title, None, format_args!("{place} becomes {from}, but {to} {when}"), advice)
    }

    fn of_hash_order(change: &Change, maps: &[Place]) -> Self {
        let names: Vec<String> = maps.iter().take(MAX_NAMED_MAPS).map(Place::to_string).collect();
        let map = if names.is_empty() { "one".to_owned() } else { names.join(" or ") };
        let when = format!("when {map} iterates in another order");
        let words = Self::of_effect(HASH_ORDER.0, change, &when, HASH_ORDER.1);
        Self { place: maps.first().cloned().unwrap_or_default(), ..words }
    }

    /// `effect` is what goes wrong from a state that is read back.
    fn of_loss(effect: impl Display, suspects: &[Suspect]) -> Self {
        let (title, advice) = match suspects.first().map(|first| &first.why) {
            Some(Why::HashOrder) => HASH_ORDER,
            Some(Why::Loses(Loss::SkippedField(_) | Loss::MaybeSkippedField(_))) => (
                "the state leaves out a field that matters",
                "Checksums miss that field, and a peer that joins or resyncs lacks it. Take \
                 #[serde(skip)] off whatever `advance` reads, or rebuild it in `load`",
            ),
            Some(Why::Loses(Loss::Sharing)) => (
                "the state shares a value",
                "Keep the value once, and refer to it by an id or an index",
            ),
            Some(Why::Loses(Loss::Variant)) => (
                "the state is read back as another variant",
                "Give the enum a `tag`, or variants whose contents differ",
            ),
            Some(Why::Loses(Loss::Conversion)) | None => (
                "the state loses something when it is serialised",
                "Make Serialize write all that `advance` reads, at its full precision",
            ),
        };
        let causes: Vec<String> = suspects.iter().map(Suspect::to_string).collect();
        let mut evidence = format!("{effect} from a state that was serialised and read back");
        if !causes.is_empty() {
            evidence += &format!(", because {}", causes.join(", or "));
        }
        Self::new(title, suspects.first().map(|first| &first.place), evidence, advice)
    }

    fn heading(&self) -> String {
        match &*self.place.0 {
            "" => self.title.to_owned(),
            path => format!("{} at {path}", self.title),
        }
    }
}

impl Flaw {
    fn words(&self) -> Words {
        match self {
            Self::Unserialisable(error) => Words::of_error(
                "the state cannot be serialised",
                error,
                "Make that field serialise in every state, or mark it #[serde(skip)] if it is cosmetic",
            ),
            Self::Unreadable(error) => Words::of_error(
                "the state cannot be read back",
                error,
                "No peer can join, watch or resync from it. Make Deserialize read just what Serialize \
                 writes",
            ),
            Self::Refused(error) => {
                Words::of_error("the state cannot be sent to a peer", error, "")
            }
            Self::ChangedByReading(error) => Words::of_error(
                "the state changes when it is read back",
                error,
                "No peer can join, watch or resync from it. Make Deserialize undo Serialize exactly",
            ),
            Self::ChangedByLoading(change) => Words::of_change(
                "the state changes when it is loaded",
                change,
                ["is saved as", "and after a load is"],
                "Make `load` restore all that `save` captures, and remove whatever else is there",
            ),
            Self::DiffersAtTheStart(change) => Words::of_change(
                "the state differs between two new instances",
                change,
                ["starts as", "and elsewhere as"],
                "Make it from the setup's players, options and seed alone, with no clock, global \
                 counter or unseeded randomness",
            ),
            Self::Unordered(place) => Words::new(
                "the state has no fixed order",
                Some(place),
                "equal states list its items in different orders, and so have different checksums",
                "Sort it by a stable id when it is saved, or keep it in a BTreeMap or BTreeSet",
            ),
            Self::Address(place) => Words::new(
                "the state holds a memory address",
                Some(place),
                "it differs between instances",
                "Keep an id or an index instead",
            ),
            Self::HashOrder(change, places) => Words::of_hash_order(change, places),
            Self::LostByReading(Change { place, from, to }, suspects) => {
                Words::of_loss(format_args!("{place} becomes {from}, but {to}"), suspects)
            }
            Self::BreaksDownOnceRead(how, suspects) => {
                Words::of_loss(format_args!("{how}. That is only"), suspects)
            }
            Self::DependsOnPredicted(change) => Words::of_change(
                "the state depends on whether an input is `Predicted`",
                change,
                ["becomes", "but with the same inputs as guesses"],
                "A right guess is not simulated again, so treat `Predicted` and `Confirmed` alike",
            ),
            Self::UnstableChecksum => Words::new(
                "the game's own checksum differs between equal states",
                None,
                "no serialised field differs",
                "Make `Game::checksum` read only serialised fields, in a fixed order, with a hasher \
                 that has fixed keys",
            ),
            Self::ConstantChecksum => Words::new(
                "the game's own checksum never changes",
                None,
                "the state does, so no desync could be seen",
                "Make `Game::checksum` cover all that `advance` reads, or remove it",
            ),
            Self::Empty => Words::new(
                "the state serialises to nothing",
                None,
                "every checksum is equal, so no desync could be seen",
                "Put all that `advance` reads in the snapshot, with no #[serde(skip)] on it",
            ),
            Self::Unchanging => Words::new(
                "the state never changes",
                None,
                "every checksum is equal, so no desync could be seen",
                "Have `save` keep the fields that change, with no #[serde(skip)] on them, or give \
                 the game a bot that gets it going",
            ),
            Self::Input(flaw) => flaw.words(),
        }
    }
}

impl InputFlaw {
    fn words(&self) -> Words {
        const PLAIN: &str = "Make Deserialize undo Serialize exactly";
        match self {
            Self::Unsendable(error) => Words::of_error("the input cannot be sent", error, PLAIN),
            Self::ChangedByReading(error) => {
                Words::of_error("the input changes when it is read back", error, PLAIN)
            }
            Self::TooLarge { bytes, players } => Words::new(
                "the input is too large",
                None,
                format_args!(
                    "one takes {bytes} bytes, and each of {players} players may use {}",
                    MAX_INPUT_BYTES / players
                ),
                "Send buttons and axes, not their results, or allow fewer with `GameInfo::players`",
            ),
            Self::UnserialisedField(change) => Words::of_effect(
                "the input leaves out a field that matters",
                change,
                "with the input as a peer receives it",
                "Take #[serde(skip)] off whatever `advance` reads of the input",
            ),
        }
    }
}

impl Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.words();
        write!(f, "{}: {}.", words.heading(), words.evidence)?;
        if words.advice.is_empty() { Ok(()) } else { write!(f, " {}.", words.advice) }
    }
}

impl Flaw {
    pub(super) fn to_violation(&self) -> Violation {
        let kind = if let Self::Input(_) = self { "unsound-input" } else { "unsound-state" };
        let cause = cause::in_any_item(&self.words().heading()).into();
        Violation { kind: kind.to_owned(), message: self.to_string(), cause }
    }
}
