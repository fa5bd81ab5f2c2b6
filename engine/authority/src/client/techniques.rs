//! Switches for what hides a client's latency.

/// What a client does to hide its latency, for [`Client::set_techniques`](crate::Client::set_techniques).
///
/// All are on by default. Turn one off to see what it does, or to find which of them a glitch comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Techniques {
    /// Without it, the avatar is where the newest snapshot has it.
    pub prediction: bool,
    /// Without it, each snapshot puts the avatar back where the server had it, and later inputs are
    /// not run again.
    pub reconciliation: bool,
    /// Without it, the scene is that of the newest snapshot.
    pub interpolation: bool,
    /// Without it, an aimed input does not say what was drawn, so it is judged in the server's present.
    pub lag_compensation: bool,
}

impl Default for Techniques {
    fn default() -> Self {
        Self { prediction: true, reconciliation: true, interpolation: true, lag_compensation: true }
    }
}
