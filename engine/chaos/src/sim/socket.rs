//! The machines' kernels and their UDP sockets. This is the only module that calls `turmoil-net`.

#![allow(clippy::disallowed_methods, reason = "an `Instant` cannot be made from nothing")]

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use lagstorm_core::Time;
use turmoil_net::shim::tokio::net::UdpSocket;
use turmoil_net::{EnterGuard, HostId, KernelConfig, Net, Transport};
use xxhash_rust::xxh3::xxh3_64;

use super::datagram::Label;

/// A datagram that has left one kernel, and is yet to enter another.
#[derive(Clone)]
pub(super) struct Packet(turmoil_net::Packet);

impl Packet {
    fn udp(&self) -> &turmoil_net::UdpDatagram {
        match &self.0.payload {
            Transport::Udp(udp) => udp,
            Transport::Tcp(_) => unreachable!("machines have only UDP sockets"),
        }
    }

    pub(super) fn payload(&self) -> &[u8] {
        &self.udp().payload
    }

    /// The address of the kernel that it has left.
    pub(super) fn sender(&self) -> IpAddr {
        self.0.src
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut [u8])) {
        if let Transport::Udp(udp) = &mut self.0.payload {
            let mut bytes = udp.payload.to_vec();
            change(&mut bytes);
            udp.payload = bytes.into();
        }
    }
}

/// What is known of a datagram that is still in its sender's kernel.
pub(super) struct Sent {
    pub(super) to: SocketAddr,
    pub(super) bytes: usize,
    pub(super) hash: u64,
    pub(super) label: Label,
    /// Only for a capture.
    pub(super) payload: Option<Box<[u8]>>,
}

/// What goes with a datagram that waits in a socket's buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct Tag {
    pub(super) label: Label,
    pub(super) arrived_micros: u64,
    pub(super) is_relayed: bool,
}

/// Every machine's kernel. Sockets must not outlive it.
pub(super) struct Kernels {
    drained: Vec<turmoil_net::Packet>,
    net: EnterGuard,
}

impl Kernels {
    /// Gives a closed socket for each address, on a machine of its own.
    pub(super) fn new(
        addresses: impl Iterator<Item = SocketAddr>,
        is_captured: bool,
    ) -> (Self, Vec<Socket>) {
        // A link's `mtu` is what drops a long datagram.
        let mut net = Net::with_config(KernelConfig::default().mtu(u16::MAX.into()));
        let origin = Instant::now();
        let socket = |local: SocketAddr| {
            Socket(Rc::new(Shared {
                host: net.add_host(local.ip()),
                local,
                origin,
                is_captured,
                udp: RefCell::default(),
                clock: Cell::new(Time::ZERO),
                faults: Cell::new(0),
                tags: RefCell::default(),
                last_read: Cell::default(),
                reads_left: Cell::new(usize::MAX),
                next_label: Cell::default(),
                sent: RefCell::default(),
            }))
        };
        let sockets = addresses.map(socket).collect();
        (Self { net: net.enter(), drained: Vec::new() }, sockets)
    }

    /// Takes what every kernel has to send. It visits them all, so it is called as seldom as can be.
    pub(super) fn drain(&mut self, mut take: impl FnMut(Packet)) {
        self.net.egress_all(&mut self.drained);
        self.drained.drain(..).for_each(|packet| take(Packet(packet)));
    }

    /// Puts a datagram in the buffer of an open socket, as from `source`.
    #[inline]
    pub(super) fn deliver(
        &self,
        Packet(mut packet): Packet,
        source: SocketAddr,
        to: &Socket,
        tag: Tag,
    ) {
        if let Transport::Udp(udp) = &mut packet.payload {
            (udp.src_port, udp.dst_port) = (source.port(), to.0.local.port());
        }
        (packet.src, packet.dst) = (source.ip(), to.0.local.ip());
        self.net.deliver(packet);
        to.0.tags.borrow_mut().push_back(tag);
    }
}

/// One machine's socket and clock. The world and the machine's process each have a handle.
#[derive(Clone)]
pub(super) struct Socket(Rc<Shared>);

struct Shared {
    host: HostId,
    local: SocketAddr,
    /// Only distances from it are used.
    origin: Instant,
    is_captured: bool,
    udp: RefCell<Option<UdpSocket>>,
    clock: Cell<Time>,
    /// The `socket_errors` events in force.
    faults: Cell<u32>,
    /// One for each datagram in the buffer, which in `turmoil-net` has no limit and no place for these.
    tags: RefCell<VecDeque<Tag>>,
    last_read: Cell<Tag>,
    reads_left: Cell<usize>,
    /// For what is sent next. With none, that has the label of what was last read, as from a relay.
    next_label: Cell<Option<Label>>,
    sent: RefCell<Vec<Sent>>,
}

impl Socket {
    pub(super) fn open(&self) {
        turmoil_net::set_current(self.0.host);
        let binding = std::pin::pin!(UdpSocket::bind(self.0.local));
        let Poll::Ready(Ok(udp)) = binding.poll(&mut Context::from_waker(Waker::noop())) else {
            unreachable!("binding a simulated machine's own free port succeeds at once");
        };
        udp.set_broadcast(true).expect("the socket is open");
        self.0.udp.replace(Some(udp));
    }

    /// What waits in its buffer is lost.
    pub(super) fn close(&self) {
        // A socket closes on whichever host is current.
        turmoil_net::set_current(self.0.host);
        self.0.udp.take();
        self.0.tags.borrow_mut().clear();
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.0.udp.borrow().is_some()
    }

    /// The datagrams in its buffer.
    #[inline]
    pub(super) fn waiting(&self) -> usize {
        self.0.tags.borrow().len()
    }

    #[inline]
    pub(super) fn set_clock(&self, now: Time) {
        self.0.clock.set(now);
    }

    #[inline]
    pub(super) fn is_failing(&self) -> bool {
        self.0.faults.get() > 0
    }

    pub(super) fn set_faults(&self, change: impl FnOnce(u32) -> u32) {
        self.0.faults.update(change);
    }

    /// Until the next call, it seems empty once it has given this many datagrams.
    #[inline]
    pub(super) fn allow_reads(&self, count: usize) {
        self.0.reads_left.set(count);
    }

    #[inline]
    pub(super) fn last_read(&self) -> Tag {
        self.0.last_read.get()
    }

    #[inline]
    pub(super) fn label_next(&self, label: Option<Label>) {
        self.0.next_label.set(label);
    }

    /// Gives what has been sent since the last call, in place of an empty list.
    #[inline]
    pub(super) fn swap_sent(&self, empty: &mut Vec<Sent>) {
        std::mem::swap(&mut *self.0.sent.borrow_mut(), empty);
    }

    #[inline]
    fn with_udp<T>(&self, call: impl FnOnce(&UdpSocket) -> T) -> T {
        turmoil_net::set_current(self.0.host);
        call(self.0.udp.borrow().as_ref().expect("a process's socket is open while it runs"))
    }
}

impl lagstorm_net::Socket for Socket {
    #[inline]
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        let Shared { local, next_label, sent, is_captured, .. } = &*self.0;
        if self.is_failing() {
            return Err(io::ErrorKind::NetworkUnreachable.into());
        }
        // The kernel would hand these back unseen, or refuse them. Like any to no machine, they vanish.
        if to.is_ipv4() && to.ip() != local.ip() && !to.ip().is_loopback() {
            self.with_udp(|udp| udp.try_send_to(datagram, to))?;
            sent.borrow_mut().push(Sent {
                to,
                bytes: datagram.len(),
                hash: xxh3_64(datagram),
                label: next_label.get().unwrap_or_else(|| self.last_read().label),
                payload: is_captured.then(|| datagram.into()),
            });
        }
        Ok(datagram.len())
    }

    #[inline]
    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let Shared { tags, reads_left, last_read, .. } = &*self.0;
        let tag = tags.borrow_mut().pop_front_if(|_| reads_left.get() > 0);
        last_read.set(tag.ok_or(io::ErrorKind::WouldBlock)?);
        reads_left.update(|count| count - 1);
        self.with_udp(|udp| udp.try_recv_from(buffer))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.0.local)
    }

    #[inline]
    fn now(&self) -> Instant {
        self.0.origin + Duration::from_nanos(self.0.clock.get().as_nanos())
    }

    fn address_towards(&self, _: SocketAddr) -> Option<SocketAddr> {
        Some(self.0.local)
    }
}
