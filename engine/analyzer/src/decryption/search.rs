//! Looks for a stream's key a little at a time, so that no packet costs much.

/// A place in an endless walk over some keys, and over how often their 16-bit sequence numbers may
/// have wrapped. It starts again at each doubling of depth, since a damaged packet fails its own key.
#[derive(Clone, Copy, Default)]
pub(super) struct Search {
    tried: u64,
}

impl Search {
    /// Makes up to `trials` more, from the newest key back, and gives the key that `opens` accepts.
    pub(super) fn resume(
        &mut self,
        keys: &[usize],
        trials: u64,
        mut opens: impl FnMut(usize, u32) -> bool,
    ) -> Option<usize> {
        let count = keys.len() as u64;
        (0..trials).take_while(|_| count > 0).find_map(|_| {
            let (round, place) = (self.tried / count + 1, count - 1 - self.tried % count);
            self.tried += 1;
            let wraps = (round - (1 << round.ilog2())) as u32;
            Some(keys[place as usize]).filter(|&key| opens(key, wraps))
        })
    }

    pub(super) fn tried(self) -> u64 {
        self.tried
    }
}
