//! Tells rollback from authority by the channels in use, where the terms are not known.

use lagstorm_authority::inspect::PLAY_CHANNEL;

use super::header::{Header, Wire};

/// The mode is told by this many packets in a row: each way, or in all.
const PLAYS_OF_A_SERVER: u8 = 4;
const TICKS_OF_A_MESH: u8 = 24;
/// Wire 2 shows no terms without a key log, so its mode must be told soon.
const PACKETS_OF_ROLLBACK: u8 = 3;

#[derive(Clone, Default)]
pub(super) struct ModeEvidence {
    plays_in_a_row: [u8; 2],
    rollbacks_in_a_row: u8,
}

impl ModeEvidence {
    /// Gives whether it is a server's flow, once that is clear. Rollback uses the channel of a
    /// server's play too, but one way, or among packets on channels that only it has.
    pub(super) fn add(&mut self, end: usize, header: &Header) -> Option<bool> {
        let (plays, is_play) = (&mut self.plays_in_a_row[end], header.channel == PLAY_CHANNEL);
        *plays = if is_play { plays.saturating_add(1) } else { 0 };
        let kind = header.rollback_kind();
        let (is_rollback, enough) = match header.wire {
            Wire::One => (matches!(kind, "status" | "brief"), TICKS_OF_A_MESH),
            Wire::Two => (matches!(kind, "status" | "brief" | "feed"), PACKETS_OF_ROLLBACK),
        };
        self.rollbacks_in_a_row = if is_rollback { self.rollbacks_in_a_row + 1 } else { 0 };
        let is_authority = self.plays_in_a_row.iter().all(|&plays| plays >= PLAYS_OF_A_SERVER);
        (is_authority || self.rollbacks_in_a_row >= enough).then_some(is_authority)
    }
}
