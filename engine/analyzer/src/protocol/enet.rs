//! ENet 1.3. A datagram is a short header, perhaps a checksum, and commands that fill the rest.

use super::numbering::{Contents, Numbered, Numbering};
use super::{Protocol, big_endian, end_of};
use crate::{Counter, Datagram, Message};

const HAS_TIME: u8 = 0x80;
const IS_COMPRESSED: u8 = 0x40;
const CHECKSUM_BYTES: usize = 4;
const WANTS_ACK: u8 = 0x80;
/// The channel of the commands that are about the connection itself.
const SYSTEM: u8 = 0xff;

const ACK: u8 = 1;
const CONNECT: u8 = 2;
const VERIFY_CONNECT: u8 = 3;
const RELIABLE: u8 = 6;
const UNRELIABLE: u8 = 7;
const FRAGMENT: u8 = 8;
const UNSEQUENCED: u8 = 9;
const UNRELIABLE_FRAGMENT: u8 = 12;
/// From command 1 on: its name, its length, and where it gives the length of the data that follows.
const COMMANDS: [(&str, usize, Option<usize>); 12] = [
    ("ack", 8, None),
    ("connect", 48, None),
    ("verify connect", 44, None),
    ("disconnect", 8, None),
    ("ping", 4, None),
    ("reliable", 6, Some(4)),
    ("unreliable", 8, Some(6)),
    ("reliable", 24, Some(6)),
    ("unsequenced", 8, Some(6)),
    ("bandwidth limit", 12, None),
    ("throttle", 16, None),
    ("unreliable", 24, Some(6)),
];

#[derive(Clone, Default)]
pub(super) struct Enet {
    numbering: Numbering,
    contents: Contents,
    connection: Option<u64>,
    /// Each end's peer id and session bits, which are all that a compressed datagram shows.
    peers: [Option<u64>; 2],
    /// Channels number their messages apart, so each end's resends are followed on its first.
    channels: [Option<u16>; 2],
}

impl Protocol for Enet {
    fn name(&self) -> &str {
        "enet"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        let (bytes, end) = (datagram.payload, end_of(datagram));
        let has_time = bytes.first().is_some_and(|flags| flags & HAS_TIME != 0);
        let Some(header) = bytes.get(..if has_time { 4 } else { 2 }) else { return false };
        let peer = Some(big_endian(&header[..2]) & 0x3fff);
        if header[0] & IS_COMPRESSED == 0 {
            let starts = [header.len(), header.len() + CHECKSUM_BYTES];
            if !starts.into_iter().any(|at| self.read(datagram, at, has_time, message).is_some()) {
                return false;
            }
        } else if peer == self.peers[end] {
            self.contents.clear();
            (self.contents.is_partial, message.header_bytes) = (true, header.len());
            message.kind.push_str("compressed");
        } else {
            return false;
        }
        self.peers[end] = peer;
        if message.session.is_some() && message.session != self.connection {
            (self.connection, self.channels) = (message.session, [None; 2]);
            self.numbering = Numbering::default();
        }
        for it in self.contents.messages.iter().filter(|it| it.is_reliable) {
            if *self.channels[end].get_or_insert(it.lane) == it.lane {
                message.add_update(it.number);
            }
        }
        message.timestamp = has_time.then(|| Counter::new(big_endian(&header[2..]), 16));
        (message.clock_rate, message.echo) = (Some(1000.0), self.contents.echoes.last().copied());
        self.numbering.number(datagram, &self.contents, message);
        true
    }
}

impl Enet {
    /// Reads the commands from `at` on, if that is what the bytes there are.
    fn read(
        &mut self,
        datagram: &Datagram,
        mut at: usize,
        has_time: bool,
        message: &mut Message,
    ) -> Option<()> {
        message.clear();
        self.contents.clear();
        let (mut kind, mut data_bytes, mut wants_ack) = (None, 0, false);
        while let Some(&first) = datagram.payload.get(at) {
            let &(name, length, data_at) =
                COMMANDS.get(usize::from(first & 0x3f).checked_sub(1)?)?;
            let Some(command) = datagram.payload.get(at..at + length) else { break };
            let data = data_at.map(|at| big_endian(&command[at..at + 2]) as usize);
            if first & 0x3f != ACK && data.is_some() == (command[1] == SYSTEM) {
                return None;
            }
            self.take(command, message);
            // A datagram is named after its data, and failing that after its last command.
            kind = kind.filter(|_| data_bytes > 0).or(Some(name));
            wants_ack |= first & WANTS_ACK != 0;
            data_bytes += data.unwrap_or(0);
            at += length + data.unwrap_or(0);
        }
        let is_cut_short = datagram.payload.len() < datagram.length && at < datagram.length;
        self.contents.is_partial = is_cut_short;
        message.kind.push_str(kind?);
        message.header_bytes = at - data_bytes;
        // The time is there for acks to return, and only then.
        (is_cut_short || at == datagram.length && wants_ack == has_time).then_some(())
    }

    fn take(&mut self, command: &[u8], message: &mut Message) {
        let field = |at: usize| big_endian(&command[at..at + 2]);
        let (kind, channel) = (command[0] & 0x3f, u16::from(command[1]));
        let (lane, epoch, number) = match kind {
            ACK => return self.contents.echoes.push(Counter::new(field(6), 16)),
            CONNECT | VERIFY_CONNECT => {
                message.session = Some(big_endian(&command[40..44]));
                (message.is_handshake, message.extras.is_certain) = (true, true);
                return message.extras.is_from_server = kind == VERIFY_CONNECT;
            }
            RELIABLE | FRAGMENT => (channel, 0, field(2)),
            // The fragments of one message share its number.
            UNRELIABLE_FRAGMENT if big_endian(&command[12..16]) > 0 => return,
            // A channel's unreliable messages count from its latest reliable one.
            UNRELIABLE | UNRELIABLE_FRAGMENT => (0x100 | channel, field(2) as u16, field(4)),
            UNSEQUENCED => (0x200, 0, field(4)),
            _ => return,
        };
        let (number, is_reliable) = (Counter::new(number, 16), lane == channel);
        self.contents.messages.push(Numbered { lane, epoch, number, is_reliable });
    }
}
