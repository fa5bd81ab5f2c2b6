//! Windows, buffers and datagrams stay within their limits.

use lagstorm_core::MAX_DATAGRAM_BYTES;

use super::Referee;

const MAX_DATAGRAMS_PER_WAKE_AND_PEER: usize = 64;

/// A node may keep this many confirmed states, up to this many bytes, to explain a desync.
const KEPT_STATES: usize = 1024;
const MAX_KEPT_STATE_BYTES: usize = 64 << 20;

/// For each link it may also hold a state going each way, and this much of inputs and messages.
const BYTES_PER_LINK: usize = 640 << 10;

impl Referee {
    /// Gives `false` for a datagram that breaks a limit, which is then not sent.
    pub(crate) fn allows_send(&mut self, life: usize, bytes: usize) -> bool {
        let max_datagrams = MAX_DATAGRAMS_PER_WAKE_AND_PEER * self.peers.len();
        self.lives[life].progress.wake.datagrams += 1;
        if bytes > MAX_DATAGRAM_BYTES {
            let what = format_args!("sent a datagram of {bytes} bytes, over {MAX_DATAGRAM_BYTES}");
            self.violate(life, "unbounded", what);
        } else if self.lives[life].progress.wake.datagrams > max_datagrams {
            self.violate(
                life,
                "unbounded",
                format_args!("sent over {max_datagrams} datagrams at once"),
            );
        } else {
            return true;
        }
        false
    }

    pub(super) fn check_window(&mut self, life: usize) {
        let ahead =
            self.lives[life].progress.newest.saturating_sub(self.lives[life].progress.confirmed);
        let window = self.peer_of(life).session.max_prediction;
        if ahead > u64::from(window) {
            let what = format_args!(
                "ran {ahead} frames past its confirmed one, with a window of {window}"
            );
            self.violate(life, "unbounded", what);
        }
    }

    pub(crate) fn check_buffers(&mut self, life: usize, buffered_bytes: usize, state_bytes: usize) {
        let limit = (KEPT_STATES * state_bytes).min(MAX_KEPT_STATE_BYTES)
            + self.peers.len() * (BYTES_PER_LINK + 2 * state_bytes);
        if buffered_bytes > limit {
            self.violate(
                life,
                "unbounded",
                format_args!("buffered {buffered_bytes} bytes, over {limit}"),
            );
        }
    }
}
