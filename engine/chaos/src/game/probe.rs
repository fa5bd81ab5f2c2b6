//! A game's own invariants and marks.

use lagstorm_core::Frame;

use crate::observer::record::Record;

/// Takes what a game says of one confirmed state, in [`GameFactory::probe`](crate::GameFactory::probe).
pub struct Probe<'a> {
    pub(crate) record: &'a mut Record,
    pub(crate) peer: usize,
    pub(crate) frame: Frame,
}

impl Probe<'_> {
    /// The state's frame.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Fails the run, as an `invariant` violation, unless `rule` holds.
    pub fn always(&mut self, rule: &str, holds: bool) {
        if !holds {
            let what =
                format_args!("confirmed frame {}, which breaks the rule: {rule}", self.frame);
            self.record.violate_because(self.peer, "invariant", rule.to_owned().into(), what);
        }
    }

    /// Notes that the run has reached `mark`, if it has.
    ///
    /// # Panics
    /// If the game has not declared it with [`GameInfo::mark`](lagstorm_scenario::GameInfo::mark).
    pub fn sometimes(&mut self, mark: &str, is_reached: bool) {
        self.record.reach_mark_if(is_reached, mark);
    }
}
