//! KCP. A datagram has no number of its own, only segments that keep theirs when sent again.

use super::{Protocol, little_endian};
use crate::{Counter, Datagram, Message};

const HEADER_BYTES: usize = 24;
const PUSH: u8 = 81;
const ACK: u8 = 82;
const WINDOW_PROBE: u8 = 83;
const WINDOW_SIZE: u8 = 84;

#[derive(Clone)]
pub(super) struct Kcp;

impl Protocol for Kcp {
    fn name(&self) -> &str {
        "kcp"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        let mut at = 0;
        while let Some(header) =
            datagram.payload.get(at..).and_then(<[u8]>::first_chunk::<HEADER_BYTES>)
        {
            let [conversation, time, number, length] =
                [0, 8, 12, 20].map(|at| little_endian(&header[at..at + 4]));
            match header[4] {
                _ if at > 0 && conversation != message.stream => return false,
                PUSH => {
                    message.timestamp = Some(Counter::new(time, 32));
                    message.add_update(Counter::new(number, 32));
                }
                ACK => message.echo = Some(Counter::new(time, 32)),
                WINDOW_PROBE | WINDOW_SIZE => {}
                _ => return false,
            }
            message.stream = conversation;
            message.header_bytes += HEADER_BYTES;
            at = (at + HEADER_BYTES).saturating_add(length as usize);
        }
        message.kind.push_str(match (message.timestamp, message.echo) {
            (Some(_), _) => "data",
            (None, Some(_)) => "ack",
            (None, None) => "window",
        });
        message.clock_rate = Some(1000.0);
        message.extras.is_certain = at == datagram.length;
        let is_cut_short = datagram.payload.len() < datagram.length && at < datagram.length;
        at > 0 && (message.extras.is_certain || is_cut_short)
    }
}
