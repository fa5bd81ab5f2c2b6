//! The payloads. `docs/protocol.md` has them as tables.

pub(crate) mod glimpse;
pub(crate) mod inputs;
mod row;
pub(crate) mod snapshot;

use lagstorm_core::bits::{BitReader, Malformed};

/// It has no payload.
pub(crate) const KEEP_ALIVE_CHANNEL: u8 = 4;
/// Snapshots one way, and inputs the other.
pub const PLAY_CHANNEL: u8 = 5;
pub(crate) const MESSAGE_CHANNEL: u8 = 6;
/// Its payload is the link's own.
pub const GOODBYE_CHANNEL: u8 = 7;

/// Ticks and times are below this, so that no sum or product of them overflows.
const MAX_COUNT: u64 = 1 << 40;

fn read_up_to(reader: &mut BitReader, most: u64) -> Result<u64, Malformed> {
    reader.read_number().and_then(|number| if number <= most { Ok(number) } else { Err(Malformed) })
}
