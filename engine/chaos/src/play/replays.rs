//! Replays, handed over as they come, so that a long run's need not fit in memory.

/// The next bytes of one process's replay.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReplayChunk<'a> {
    /// Its peer's position in the scenario.
    pub peer: usize,
    /// How many processes that peer had before it.
    pub restarts: usize,
    /// What to append.
    pub bytes: &'a [u8],
}

pub(crate) type Recorder<'a> = &'a dyn Fn(ReplayChunk<'_>);
