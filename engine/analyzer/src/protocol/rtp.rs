//! RTP, as in RFC 3550.

use super::{Protocol, big_endian, end_of};
use crate::{Counter, Datagram, Message};

const HEADER_BYTES: usize = 12;
const COMFORT_NOISE: [u8; 2] = [13, 19];

#[derive(Clone, Default)]
pub(super) struct Rtp {
    follows_noise: [bool; 2],
}

/// From RFC 3551. Other payload types get their rate in signalling, which is not in the stream.
fn clock_rate(payload_type: u8) -> Option<f64> {
    Some(match payload_type {
        0..=5 | 7..=9 | 12 | 13 | 15 | 18 | 19 => 8000.0,
        6 => 16_000.0,
        10 | 11 => 44_100.0,
        16 => 11_025.0,
        17 => 22_050.0,
        14 | 25 | 26 | 28 | 31..=34 => 90_000.0,
        _ => return None,
    })
}

impl Protocol for Rtp {
    fn name(&self) -> &str {
        "rtp"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        let Some(header) = datagram.payload.first_chunk::<HEADER_BYTES>() else { return false };
        let (is_marked, payload_type) = (header[1] >= 0x80, header[1] & 0x7f);
        // RTCP can share the port, and has what would be these types (RFC 5761).
        if header[0] >> 6 != 2 || (64..=95).contains(&payload_type) {
            return false;
        }
        message.header_bytes = HEADER_BYTES + 4 * usize::from(header[0] & 0x0f);
        if header[0] & 0x10 != 0 {
            let words = datagram.payload.get(message.header_bytes + 2..message.header_bytes + 4);
            message.header_bytes += 4 + 4 * words.map_or(0, big_endian) as usize;
        }
        message.kind.push_str("payload type ");
        let digits = [payload_type / 100, payload_type / 10 % 10, payload_type % 10];
        let zeros = digits[..2].iter().take_while(|&&digit| digit == 0).count();
        message.kind.extend(digits[zeros..].iter().map(|digit| char::from(b'0' + digit)));
        message.sequence = Some(Counter::new(big_endian(&header[2..4]), 16));
        message.timestamp = Some(Counter::new(big_endian(&header[4..8]), 32));
        message.stream = big_endian(&header[8..]);
        message.clock_rate = clock_rate(payload_type);
        let is_noise = COMFORT_NOISE.contains(&payload_type);
        let follows_noise = std::mem::replace(&mut self.follows_noise[end_of(datagram)], is_noise);
        message.extras.is_out_of_step = is_marked || is_noise || follows_noise;
        (message.extras.is_bulk, message.extras.always_counts) = (true, true);
        true
    }
}
