//! One step of a client's timeline.

use serde::{Deserialize, Serialize};

/// What one client felt in one step. Its ticks are in the step's [`Sample`](super::Sample).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u64; 7]", into = "[u64; 7]")]
#[non_exhaustive]
pub struct ClientSample {
    /// Its ticks on which its prediction was moved beyond tolerance.
    pub corrected_ticks: u32,
    /// Those with no snapshot to interpolate towards.
    pub underrun_ticks: u32,
    /// The longest that a changed entity had gone without an update.
    pub max_staleness_ms: u32,
    /// The server's ticks that had an input from it.
    pub applied_inputs: u32,
    /// Those that had none.
    pub late_inputs: u32,
    /// The UDP payload of the snapshots sent to it.
    pub snapshot_bytes: u32,
    /// The times from each applied input's press, added up.
    pub input_latency_sum_micros: u64,
}

impl ClientSample {
    /// The mean time from a press to the server's applying it, if it applied any.
    pub fn input_latency_ms(&self) -> Option<f64> {
        let inputs = (self.applied_inputs > 0).then_some(f64::from(self.applied_inputs))?;
        Some(self.input_latency_sum_micros as f64 / 1000.0 / inputs)
    }
}

/// Stored as a row, since a shard's report holds many thousands.
impl From<ClientSample> for [u64; 7] {
    fn from(it: ClientSample) -> Self {
        [
            it.corrected_ticks.into(),
            it.underrun_ticks.into(),
            it.max_staleness_ms.into(),
            it.applied_inputs.into(),
            it.late_inputs.into(),
            it.snapshot_bytes.into(),
            it.input_latency_sum_micros,
        ]
    }
}

impl From<[u64; 7]> for ClientSample {
    fn from(row: [u64; 7]) -> Self {
        Self {
            corrected_ticks: row[0] as u32,
            underrun_ticks: row[1] as u32,
            max_staleness_ms: row[2] as u32,
            applied_inputs: row[3] as u32,
            late_inputs: row[4] as u32,
            snapshot_bytes: row[5] as u32,
            input_latency_sum_micros: row[6],
        }
    }
}
