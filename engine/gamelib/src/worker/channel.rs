//! Calls and their answers, on the socket between two processes of one build.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use crate::instance::MAX_WRITTEN_BYTES;

/// A function of the game's table. Its number tags the request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    Open,
    Create,
    Advance,
    Save,
    Load,
    Confirm,
    AcceptResync,
    Describe,
    AcceptState,
    ValidateInput,
}

impl Call {
    const ALL: [(Self, &str); 10] = [
        (Self::Open, "lagstorm_game"),
        (Self::Create, "create"),
        (Self::Advance, "advance"),
        (Self::Save, "save"),
        (Self::Load, "load"),
        (Self::Confirm, "confirm"),
        (Self::AcceptResync, "accept_resync"),
        (Self::Describe, "describe"),
        (Self::AcceptState, "accept_state"),
        (Self::ValidateInput, "validate_input"),
    ];

    pub(super) fn from_tag(tag: u8) -> Option<Self> {
        Self::ALL.get(usize::from(tag)).map(|(call, _)| *call)
    }

    pub(super) fn function(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// The tag of an answer that is a call's result.
pub(super) const DONE: u8 = 0;
/// The tag of an answer that is a fault's cause and detail.
pub(super) const REFUSED: u8 = 1;
/// The tag of a process's last message, which has the offsets in its library at which it crashed.
pub(super) const CRASHED: u8 = 2;

/// A tag, and a little-endian length.
pub(super) const HEADER_BYTES: usize = 5;

pub(super) struct Channel {
    socket: BufReader<UnixStream>,
    message: Vec<u8>,
}

impl Channel {
    pub(super) fn new(socket: UnixStream) -> Self {
        Self { socket: BufReader::new(socket), message: Vec::new() }
    }

    pub(super) fn socket(&self) -> &UnixStream {
        self.socket.get_ref()
    }

    pub(super) fn send(&mut self, tag: u8, body: &[u8]) -> io::Result<()> {
        self.message.clear();
        self.message.push(tag);
        self.message.extend((body.len() as u32).to_le_bytes());
        self.message.extend_from_slice(body);
        self.socket.get_mut().write_all(&self.message)
    }

    /// Gives the next message's tag, and leaves its body in [`body`](Self::body).
    pub(super) fn receive(&mut self) -> io::Result<u8> {
        let mut header = [0; HEADER_BYTES];
        self.socket.read_exact(&mut header)?;
        let [tag, length @ ..] = header;
        let length = u32::from_le_bytes(length) as usize;
        // A game can write over anything in its process.
        if length > 2 * MAX_WRITTEN_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.message.resize(length, 0);
        self.socket.read_exact(&mut self.message).map(|()| tag)
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.message
    }
}
