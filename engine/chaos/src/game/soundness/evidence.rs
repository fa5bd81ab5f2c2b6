//! A flaw with its frame and its dump, as a report has it.

use lagstorm_core::{Frame, Input, PlayerInput, Snapshot, Value, canonical, diff};
use lagstorm_rollback::{Dump, FrameInputs, MAX_DIFFERENCES, MAX_SHOWN_STATE_BYTES};
use serde::{Deserialize, Serialize};

use super::flaw::Flaw;
use crate::report::Violation;
use crate::report::cause::Cause;

/// Why a game's state or input is unfit, or else why a test of it could not go on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsoundness {
    /// What it is, where, and what to do.
    pub message: String,
    /// The original's state and the copy's, in the frame in which it first shows.
    pub dump: Option<Dump>,
    kind: String,
    cause: Cause,
    /// A match does well enough with it, so long as no state is sent to a peer.
    pub(super) needs_a_transfer: bool,
    /// The words of the error that it ends a run with, if it ends one.
    error: Option<String>,
}

impl From<String> for Unsoundness {
    fn from(message: String) -> Self {
        let (dump, kind, cause, needs_a_transfer, error) = Default::default();
        Self { message, dump, kind, cause, needs_a_transfer, error }
    }
}

impl Unsoundness {
    pub(super) fn of(flaw: &Flaw) -> Self {
        let Violation { kind, message, cause } = flaw.to_violation();
        let error = flaw.error().map(|error| error.reason().to_owned());
        Self { message, dump: None, kind, cause, needs_a_transfer: flaw.needs_a_transfer(), error }
    }

    /// `states` are the original's and, if it has one, the copy's. `dump` is of that frame, and empty.
    pub(super) fn in_frame<S: Snapshot, I: Input>(
        flaw: &Flaw,
        mut dump: Dump,
        states: [Option<&S>; 2],
        inputs: &[PlayerInput<I>],
    ) -> Self {
        let mut found = Self::of(flaw);
        found.message += &match dump.frame {
            Frame::ZERO => " It shows in a new game, at frame 0.".to_owned(),
            frame => format!(" It first shows at frame {frame} of a plain run."),
        };
        // A dump must open, and JSON is read only to a depth.
        let trees = states.map(|state| Value::of(state?).ok().filter(|it| it.as_read().is_some()));
        if let [Some(original), Some(copy)] = &trees {
            dump.diff = diff(original, copy, MAX_DIFFERENCES);
        }
        let mut bytes = Vec::new();
        let _ = states[0].map(|state| canonical::encode(state, &mut bytes));
        for (peer, tree) in dump.peers.iter_mut().zip(trees) {
            peer.state = tree.filter(|_| bytes.len() <= MAX_SHOWN_STATE_BYTES);
        }
        dump.inputs
            .extend((!inputs.is_empty()).then(|| FrameInputs::new(dump.frame.get(), inputs)));
        dump.notes.push(found.message.clone());
        Self { dump: Some(dump), ..found }
    }

    pub(super) fn to_violation(&self) -> Violation {
        let Self { kind, message, cause, .. } = self.clone();
        Violation { kind, message, cause }
    }

    /// Whether `violation` is only the panic or the error that this flaw ended a run with.
    pub(super) fn retells(&self, violation: &Violation) -> bool {
        self.error.as_ref().is_some_and(|error| violation.message.contains(error))
            && matches!(&*violation.kind, "panic" | "node-error")
    }
}
