//! The simulated hosts and their UDP sockets. This is the only module that uses `turmoil-net`.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::task::{Context, Poll, Waker};

use lagstorm_core::MAX_DATAGRAM_BYTES;
use turmoil_net::shim::tokio::net::UdpSocket;
use turmoil_net::{EnterGuard, HostId, Net, Packet, Transport};

const PORT: u16 = 7000;

/// A socket buffer holds this many datagrams, about what Linux's default does of small ones.
/// `turmoil-net` has no limit of its own.
const SOCKET_BUFFER_DATAGRAMS: usize = 256;

/// Addresses end in 1 to this, as `turmoil-net` takes one ending in 255 for a broadcast.
const HOSTS_PER_SUBNET: usize = 250;

/// A datagram between two hosts, with what the harness knows of it.
#[derive(Clone)]
pub(super) struct Datagram {
    packet: Packet,
    pub(super) to: usize,
    pub(super) label: Label,
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    pub(super) from: usize,
    pub(super) sent_at_micros: u64,
    /// Counts up from 1 in the order of sending.
    pub(super) number: u64,
    pub(super) is_intact: bool,
}

impl Datagram {
    pub(super) fn payload(&self) -> &[u8] {
        match &self.packet.payload {
            Transport::Udp(udp) => &udp.payload,
            Transport::Tcp(_) => unreachable!("hosts have only UDP sockets"),
        }
    }

    pub(super) fn flip_bit(&mut self, bit: usize) {
        if let Transport::Udp(udp) = &mut self.packet.payload {
            let mut bytes = udp.payload.to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            udp.payload = bytes.into();
        }
        self.label.is_intact = false;
    }
}

struct Host {
    id: HostId,
    socket: Option<UdpSocket>,
    /// One label for each datagram in the host's outbound queue, and in its socket buffer.
    outbound: VecDeque<Label>,
    inbound: VecDeque<Label>,
}

pub(crate) struct Sockets {
    hosts: Vec<Host>,
    addresses: Vec<SocketAddr>,
    net: EnterGuard,
    sent: u64,
    oldest_outbound_micros: Option<u64>,
    drained: Vec<Packet>,
    buffer: Box<[u8; MAX_DATAGRAM_BYTES]>,
}

/// In 198.18.0.0/15, which is set aside for network tests.
fn address_of(host: usize) -> SocketAddr {
    let (subnet, last) = (host / HOSTS_PER_SUBNET, host % HOSTS_PER_SUBNET + 1);
    (Ipv4Addr::new(198, 18, subnet as u8, last as u8), PORT).into()
}

fn host_at(ip: IpAddr) -> Option<usize> {
    let IpAddr::V4(ip) = ip else { return None };
    let [_, _, subnet, last] = ip.octets().map(usize::from);
    Some(subnet * HOSTS_PER_SUBNET + last.checked_sub(1)?)
}

impl Sockets {
    pub(super) fn new(count: usize) -> Self {
        let addresses: Vec<SocketAddr> = (0..count).map(address_of).collect();
        let mut net = Net::new();
        let hosts = addresses.iter().map(|address| Host {
            id: net.add_host(address.ip()),
            socket: None,
            outbound: VecDeque::new(),
            inbound: VecDeque::new(),
        });
        Self {
            hosts: hosts.collect(),
            addresses,
            net: net.enter(),
            sent: 0,
            oldest_outbound_micros: None,
            drained: Vec::new(),
            buffer: Box::new([0; MAX_DATAGRAM_BYTES]),
        }
    }

    pub(super) fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Opens a host's socket. Until then, what is sent to it vanishes.
    pub(super) fn bind(&mut self, host: usize) {
        self.net.set_current(self.hosts[host].id);
        let binding = std::pin::pin!(UdpSocket::bind(self.addresses[host]));
        let Poll::Ready(Ok(socket)) = binding.poll(&mut Context::from_waker(Waker::noop())) else {
            unreachable!("binding a simulated host's own free port succeeds at once");
        };
        self.hosts[host].socket = Some(socket);
    }

    fn socket(&self, host: usize) -> &UdpSocket {
        self.net.set_current(self.hosts[host].id);
        self.hosts[host].socket.as_ref().expect("a process binds its socket before it runs")
    }

    pub(crate) fn send(&mut self, now_micros: u64, from: usize, to: SocketAddr, payload: &[u8]) {
        let is_other_peer = |host: usize| host != from && self.addresses.get(host) == Some(&to);
        assert!(host_at(to.ip()).is_some_and(is_other_peer), "{to} is not another peer's address");
        self.socket(from).try_send_to(payload, to).expect("the datagram's size was checked");
        self.sent += 1;
        let label = Label { from, sent_at_micros: now_micros, number: self.sent, is_intact: true };
        self.hosts[from].outbound.push_back(label);
        self.oldest_outbound_micros.get_or_insert(now_micros);
    }

    /// When the oldest datagram that has not been drained was sent.
    pub(super) fn oldest_outbound_micros(&self) -> Option<u64> {
        self.oldest_outbound_micros
    }

    /// Takes every host's sent datagrams. It visits every host, so it is called as seldom as can be.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Datagram> {
        self.oldest_outbound_micros = None;
        self.net.egress_all(&mut self.drained);
        self.drained.drain(..).map(|packet| {
            let [from, to] =
                [packet.src, packet.dst].map(|ip| host_at(ip).expect("checked on send"));
            let label = self.hosts[from].outbound.pop_front().expect("every send leaves a label");
            Datagram { packet, to, label }
        })
    }

    /// Gives `false` if the socket buffer was full.
    pub(super) fn deliver(&mut self, datagram: Datagram) -> bool {
        let host = &mut self.hosts[datagram.to];
        let has_room = host.inbound.len() < SOCKET_BUFFER_DATAGRAMS;
        if has_room && host.socket.is_some() {
            host.inbound.push_back(datagram.label);
            self.net.deliver(datagram.packet);
        }
        has_room
    }

    pub(super) fn receive(&mut self, host: usize) -> Option<(Label, SocketAddr, &[u8])> {
        let Host { id, socket, inbound, .. } = &mut self.hosts[host];
        let label = inbound.pop_front()?;
        self.net.set_current(*id);
        let received = socket.as_ref()?.try_recv_from(&mut self.buffer[..]);
        let (len, from) = received.expect("every label stands for a datagram in the buffer");
        Some((label, from, &self.buffer[..len]))
    }
}

/// A socket closes on whichever host is current, so each needs its own made current first.
impl Drop for Sockets {
    fn drop(&mut self) {
        for host in &mut self.hosts {
            self.net.set_current(host.id);
            host.socket = None;
        }
    }
}
