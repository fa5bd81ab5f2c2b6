//! Calls and their answers, on the sockets between two processes of one build.

use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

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

/// The tag of all that the harness sends: calls, and last the core that it waits on, if it keeps to one.
/// They are one message so that no answer is written while the harness is still writing.
pub(super) const BATCH: u8 = 0;
/// The tag of that core's number.
pub(super) const CORE: u8 = u8::MAX;

/// The tag of an answer that is a call's result.
pub(super) const DONE: u8 = 0;
/// The tag of an answer that is a fault's cause and detail.
pub(super) const REFUSED: u8 = 1;
/// The tag of a process's last message, which has the offsets in its library at which it crashed.
pub(super) const CRASHED: u8 = 2;

/// A tag, and a little-endian length.
pub(super) const HEADER_BYTES: usize = 5;

pub(super) fn write_message(tag: u8, body: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    out.extend((body.len() as u32).to_le_bytes());
    out.extend_from_slice(body);
}

/// The tag and body of each message in `bytes`.
pub(super) fn messages(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, length @ ..], rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let body;
        (body, bytes) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        Some((tag, body))
    })
}

/// Each way has its own socket. On one for both, every read would wake the writer for nothing.
pub(super) struct Channel {
    incoming: BufReader<UnixStream>,
    outgoing: UnixStream,
    received: Vec<u8>,
    unsent: Vec<u8>,
}

impl Channel {
    pub(super) fn new(incoming: UnixStream, outgoing: UnixStream) -> Self {
        let (received, unsent) = Default::default();
        Self { incoming: BufReader::new(incoming), outgoing, received, unsent }
    }

    pub(super) fn set_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.incoming.get_ref().set_read_timeout(Some(timeout))?;
        self.outgoing.set_write_timeout(Some(timeout))
    }

    pub(super) fn end_output(&self) -> io::Result<()> {
        self.outgoing.shutdown(Shutdown::Write)
    }

    pub(super) fn queue(&mut self, tag: u8, body: &[u8]) {
        write_message(tag, body, &mut self.unsent);
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        let written = self.outgoing.write_all(&self.unsent);
        self.unsent.clear();
        written
    }

    /// Gives the next message's tag, and leaves its body in [`body`](Self::body).
    pub(super) fn receive(&mut self) -> io::Result<u8> {
        let mut header = [0; HEADER_BYTES];
        self.incoming.read_exact(&mut header)?;
        let [tag, length @ ..] = header;
        let length = u32::from_le_bytes(length) as usize;
        // A game can write over anything in its process.
        if length > 2 * MAX_WRITTEN_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.received.resize(length, 0);
        self.incoming.read_exact(&mut self.received).map(|()| tag)
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.received
    }

    pub(super) fn swap_body(&mut self, spare: &mut Vec<u8>) {
        std::mem::swap(&mut self.received, spare);
    }
}
