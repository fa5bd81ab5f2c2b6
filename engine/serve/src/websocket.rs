//! A WebSocket that one task can poll among a thousand others, and that never waits to send.

use std::future::poll_fn;
use std::io::{self, ErrorKind, Read, Write};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use lagstorm_core::MAX_DATAGRAM_BYTES;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::TcpStream;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, Message};

use crate::farewell::Farewell;

const READ_BYTES: usize = 2048;
/// What may wait for a reader, in this process and again in the system: some seconds of snapshots.
const BACKLOG_BYTES: usize = 64 << 10;

pub(crate) struct Line {
    stream: TcpStream,
    framing: WebSocketContext,
    has_backlog: bool,
}

/// The stream as tungstenite wants it.
struct Io<'a> {
    stream: &'a mut TcpStream,
    waker: &'a Waker,
    /// Empty fragments never make a message, so only this ends a flood of them.
    bytes_left: &'a mut usize,
}

impl Read for Io<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if *self.bytes_left == 0 {
            self.waker.wake_by_ref();
            return Err(ErrorKind::WouldBlock.into());
        }
        let mut into = ReadBuf::new(into);
        // Tokio would make a task yield after 128 reads, and a room has more to do before its tick.
        let read = poll_fn(|context| Pin::new(&mut *self.stream).poll_read(context, &mut into));
        let read =
            pin!(tokio::task::unconstrained(read)).poll(&mut Context::from_waker(self.waker));
        let Poll::Ready(read) = read else { return Err(ErrorKind::WouldBlock.into()) };
        *self.bytes_left = self.bytes_left.saturating_sub(into.filled().len());
        read.map(|()| into.filled().len())
    }
}

impl Write for Io<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.try_write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}

fn farewell_for(error: &Error) -> Farewell {
    use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
    match error {
        Error::Io(_) | Error::ConnectionClosed | Error::AlreadyClosed => Farewell::Left,
        Error::Protocol(ResetWithoutClosingHandshake) => Farewell::Left,
        Error::Capacity(_) => Farewell::Oversized,
        Error::WriteBufferFull(_) => Farewell::Slow,
        _ => Farewell::Malformed,
    }
}

impl Line {
    /// `unread` is what came after the HTTP handshake.
    pub(crate) fn new(stream: TcpStream, unread: &[u8], role: Role) -> Self {
        // Both only tune a socket that works without.
        let _ = stream.set_nodelay(true);
        let _ = socket2::SockRef::from(&stream).set_send_buffer_size(BACKLOG_BYTES);
        // A welcome names each of the room's bots.
        let longest = if role == Role::Server { MAX_DATAGRAM_BYTES } else { BACKLOG_BYTES };
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BYTES)
            .write_buffer_size(0)
            .max_write_buffer_size(BACKLOG_BYTES)
            .max_message_size(Some(longest))
            .max_frame_size(Some(longest));
        let framing = WebSocketContext::from_partially_read(unread.to_vec(), role, Some(config));
        Self { stream, framing, has_backlog: false }
    }

    /// The next message, taking about `bytes_left` from the socket at most. If there is none,
    /// `waker` is woken when there may be.
    pub(crate) fn receive(
        &mut self,
        waker: &Waker,
        bytes_left: &mut usize,
    ) -> Result<Option<Message>, Farewell> {
        match self.framing.read(&mut Io { stream: &mut self.stream, waker, bytes_left }) {
            Ok(message) => Ok(Some(message)),
            Err(error) if would_block(&error) => Ok(None),
            Err(error) => Err(farewell_for(&error)),
        }
    }

    /// Waits for the next message.
    pub(crate) async fn next(&mut self) -> Result<Message, Farewell> {
        poll_fn(|context| {
            let received = self.receive(context.waker(), &mut { BACKLOG_BYTES });
            received.transpose().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn write(
        &mut self,
        write: impl FnOnce(&mut WebSocketContext, &mut Io) -> Result<(), Error>,
    ) -> Result<(), Farewell> {
        let mut io = Io { stream: &mut self.stream, waker: Waker::noop(), bytes_left: &mut 0 };
        let written = write(&mut self.framing, &mut io);
        self.has_backlog = written.is_err();
        written.or_else(|error| would_block(&error).then_some(()).ok_or(farewell_for(&error)))
    }

    /// What the socket cannot take now waits for the next send or flush.
    pub(crate) fn send(&mut self, message: Message) -> Result<(), Farewell> {
        self.write(|framing, io| framing.write(io, message))
    }

    pub(crate) fn send_datagram(&mut self, datagram: impl Into<Vec<u8>>) -> Result<(), Farewell> {
        self.send(Message::binary(datagram.into()))
    }

    pub(crate) fn flush(&mut self) -> Result<(), Farewell> {
        if self.has_backlog { self.write(|framing, io| framing.flush(io)) } else { Ok(()) }
    }

    /// Says why it ends, if the other end still listens.
    pub(crate) fn close(mut self, farewell: Farewell) -> TcpStream {
        let frame = CloseFrame { code: farewell.close_code(), reason: farewell.words().1.into() };
        let _ = self.write(|framing, io| framing.close(io, Some(frame)));
        self.stream
    }
}
