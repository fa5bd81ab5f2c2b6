//! What a datagram of play shows to someone who has no match, such as the traffic analyzer.

use lagstorm_core::bits::BitReader;

use super::{inputs, snapshot};

/// A client's clock and inputs.
#[derive(Clone, Copy, Debug)]
pub struct InputsGlimpse {
    /// When its newest tick was due, by its own clock.
    pub clock_ms: u64,
    /// The tick of its newest input; 0 before it has any.
    pub newest: u64,
    /// How many ticks of input it has.
    pub count: u64,
    /// Bit `n` is set if the input `n` ticks before the newest differs from the one before it.
    pub changes: u64,
}

impl InputsGlimpse {
    /// `None` if it is malformed.
    pub fn of(payload: &[u8]) -> Option<Self> {
        let mut reader = BitReader::new(payload);
        let header = inputs::Header::read(&mut reader).ok()?;
        let (count, changes) = header.skim_inputs(&mut reader).ok()?;
        Some(Self { clock_ms: header.clock_ms, newest: header.tick, count, changes })
    }
}

/// The header of a snapshot's datagram.
#[derive(Clone, Copy, Debug)]
pub struct SnapshotGlimpse {
    /// Its tick, modulo 2 to the power of [`Self::TICK_BITS`].
    pub tick: u64,
    /// The snapshot rate and the interpolation delay, which only a long header has.
    pub service: Option<(u32, std::time::Duration)>,
}

impl SnapshotGlimpse {
    /// How much of the tick a short header has.
    pub const TICK_BITS: u32 = snapshot::TICK_REACH.ilog2();

    /// `None` if it is malformed.
    pub fn of(payload: &[u8]) -> Option<Self> {
        let mut reader = BitReader::new(payload);
        snapshot::read_part(&mut reader).ok()?;
        let first = snapshot::Header { tick: 0, lead: 0, service: None };
        let header = snapshot::Header::read(&mut reader, Some(first)).ok()?;
        let service = header.service.map(|it| (it.snapshot_rate, it.interpolation_delay));
        Some(Self { tick: header.tick % snapshot::TICK_REACH, service })
    }
}
