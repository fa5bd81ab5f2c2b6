//! The simulated hosts and their UDP sockets. This is the only module that uses `turmoil-net`.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::task::{Context, Poll, Waker};

use turmoil_net::shim::tokio::net::UdpSocket;
use turmoil_net::{EnterGuard, HostId, Net, Packet, Transport, UdpDatagram};

use crate::Delivery;

/// Each rebind takes the next port. Wireshark takes none of the next thousands for another protocol.
const FIRST_PORT: u16 = 50_000;

/// In the same test range as the peers, and none of theirs.
const STRANGER: Ipv4Addr = Ipv4Addr::new(198, 19, 0, 1);

/// A socket buffer holds this many datagrams, about what Linux's default does of small ones.
const SOCKET_BUFFER_DATAGRAMS: usize = 256;

/// A server asks for this many more for each of its clients.
const SERVER_DATAGRAMS_PER_CLIENT: usize = 16;

/// Addresses end in 1 to this, as `turmoil-net` takes one ending in 255 for a broadcast.
const HOSTS_PER_SUBNET: usize = 250;

/// A datagram between two hosts, with what the harness knows of it.
#[derive(Clone)]
pub(crate) struct Datagram {
    packet: Packet,
    pub(super) to: usize,
    pub(crate) label: Label,
    /// It was sent after the scenario's `duration`.
    pub(super) is_overtime: bool,
}

/// What the harness knows of a datagram's sending.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp {
    /// Counts up from 1 in the order of sending.
    pub(crate) number: u64,
    /// The process; or, from a server, the stay of the client that it is for.
    pub(crate) sender: usize,
    /// The last frame that the sender had an input for.
    pub(crate) inputs_through: u64,
    /// The sender was a member of a match. Until it is, the others get nothing from hearing it.
    pub(crate) is_playing: bool,
    pub(crate) is_handshake: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Label {
    /// It is as this peer sent it.
    Intact { from: usize, stamp: Stamp },
    /// The network damaged it, or a cheater edited it.
    Damaged,
    /// It is a stranger's, or was replayed and had this stamp.
    Injected(Option<Stamp>),
}

impl Label {
    /// `None` unless some process sent these very bytes.
    pub(crate) fn stamp(self) -> Option<Stamp> {
        match self {
            Self::Intact { stamp, .. } => Some(stamp),
            Self::Damaged => None,
            Self::Injected(stamp) => stamp,
        }
    }
}

/// A datagram that is yet to meet its link.
pub(super) struct Sent {
    pub(super) datagram: Datagram,
    pub(super) from: usize,
    pub(super) at_micros: u64,
}

impl Datagram {
    fn udp(&self) -> &UdpDatagram {
        match &self.packet.payload {
            Transport::Udp(udp) => udp,
            Transport::Tcp(_) => unreachable!("hosts have only UDP sockets"),
        }
    }

    pub(crate) fn payload(&self) -> &[u8] {
        &self.udp().payload
    }

    pub(crate) fn source(&self) -> SocketAddr {
        SocketAddr::new(self.packet.src, self.udp().src_port)
    }

    pub(super) fn as_seen(&self, at_micros: u64, is_departure: bool) -> Delivery<'_> {
        let to = SocketAddr::new(self.packet.dst, self.udp().dst_port);
        Delivery {
            at_micros,
            is_departure,
            is_overtime: self.is_overtime,
            from: self.source(),
            to,
            receiver: self.to,
            payload: self.payload(),
        }
    }

    pub(super) fn from_stranger(to: usize, payload: Vec<u8>) -> Self {
        let udp = UdpDatagram { src_port: FIRST_PORT, dst_port: 0, payload: payload.into() };
        let (src, dst) = (STRANGER.into(), address_of(to).ip());
        let packet = Packet { src, dst, ttl: 64, payload: Transport::Udp(udp) };
        Self { packet, to, label: Label::Injected(None), is_overtime: false }
    }

    pub(super) fn edit(&mut self, index: usize, change: impl FnOnce(u8) -> u8) {
        if let Transport::Udp(udp) = &mut self.packet.payload {
            let mut bytes = udp.payload.to_vec();
            bytes[index] = change(bytes[index]);
            udp.payload = bytes.into();
        }
        self.label = Label::Damaged;
    }
}

struct Host {
    id: HostId,
    socket: Option<UdpSocket>,
    /// The `socket_errors` events in force.
    faults: u32,
    /// An entry for each datagram in the host's outbound queue.
    outbound: VecDeque<(u64, Stamp)>,
    /// Its socket buffer. That of `turmoil-net` has no limit, and no place for a label.
    inbound: VecDeque<Box<Datagram>>,
    capacity: usize,
}

pub(crate) struct Sockets {
    hosts: Vec<Host>,
    addresses: Vec<SocketAddr>,
    net: EnterGuard,
    oldest_outbound_micros: Option<u64>,
    drained: Vec<Packet>,
    /// The run is being captured, so its processes should log their keys.
    pub(crate) wants_keys: bool,
    /// The lines that the capture has not had yet.
    pub(crate) key_log: String,
}

/// In 198.18.0.0/15, which is set aside for network tests.
fn address_of(host: usize) -> SocketAddr {
    let (subnet, last) = (host / HOSTS_PER_SUBNET, host % HOSTS_PER_SUBNET + 1);
    (Ipv4Addr::new(198, 18, subnet as u8, last as u8), FIRST_PORT).into()
}

fn host_at(ip: IpAddr) -> Option<usize> {
    let IpAddr::V4(ip) = ip else { return None };
    let [198, 18, subnet, last @ 1..=HOSTS_PER_SUBNET] = ip.octets().map(usize::from) else {
        return None;
    };
    Some(subnet * HOSTS_PER_SUBNET + last - 1)
}

impl Sockets {
    pub(super) fn new(count: usize, server: Option<usize>, wants_keys: bool) -> Self {
        let addresses: Vec<SocketAddr> = (0..count).map(address_of).collect();
        let mut net = Net::new();
        let hosts = addresses.iter().enumerate().map(|(host, address)| Host {
            id: net.add_host(address.ip()),
            socket: None,
            faults: 0,
            outbound: VecDeque::new(),
            inbound: VecDeque::new(),
            capacity: SOCKET_BUFFER_DATAGRAMS
                + if Some(host) == server { host * SERVER_DATAGRAMS_PER_CLIENT } else { 0 },
        });
        Self {
            hosts: hosts.collect(),
            addresses,
            net: net.enter(),
            oldest_outbound_micros: None,
            drained: Vec::new(),
            wants_keys,
            key_log: String::new(),
        }
    }

    pub(crate) fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// The machine that an address is, or was, on.
    pub(crate) fn host_of(address: SocketAddr) -> Option<usize> {
        host_at(address.ip())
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

    /// What waits in its buffer is lost.
    pub(super) fn close(&mut self, host: usize) {
        // A socket closes on whichever host is current.
        self.net.set_current(self.hosts[host].id);
        self.hosts[host].socket = None;
        self.hosts[host].inbound.clear();
    }

    pub(super) fn rebind(&mut self, host: usize) {
        let port = self.addresses[host].port() + 1;
        self.addresses[host].set_port(port);
        if self.hosts[host].socket.is_some() {
            self.close(host);
            self.bind(host);
        }
    }

    pub(super) fn set_errors(&mut self, host: usize, begins: bool) {
        let faults = &mut self.hosts[host].faults;
        *faults = if begins { *faults + 1 } else { *faults - 1 };
    }

    pub(super) fn heal(&mut self) {
        self.hosts.iter_mut().for_each(|host| host.faults = 0);
    }

    pub(crate) fn send(
        &mut self,
        now_micros: u64,
        from: usize,
        to: SocketAddr,
        payload: &[u8],
        stamp: Stamp,
    ) -> io::Result<()> {
        if self.hosts[from].faults > 0 {
            return Err(io::ErrorKind::NetworkUnreachable.into());
        }
        if host_at(to.ip()).is_some_and(|host| host != from && host < self.hosts.len()) {
            self.socket(from).try_send_to(payload, to)?;
            self.hosts[from].outbound.push_back((now_micros, stamp));
            self.oldest_outbound_micros.get_or_insert(now_micros);
        }
        Ok(())
    }

    pub(super) fn has_outbound(&self, host: usize) -> bool {
        !self.hosts[host].outbound.is_empty()
    }

    /// When the oldest datagram that has not been drained was sent.
    pub(super) fn oldest_outbound_micros(&self) -> Option<u64> {
        self.oldest_outbound_micros
    }

    /// Takes every host's sent datagrams. It visits every host, so it is called as seldom as can be.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Sent> {
        self.oldest_outbound_micros = None;
        self.net.egress_all(&mut self.drained);
        self.drained.drain(..).map(|packet| {
            let [from, to] =
                [packet.src, packet.dst].map(|ip| host_at(ip).expect("checked on send"));
            let (at_micros, stamp) =
                self.hosts[from].outbound.pop_front().expect("every send leaves an entry");
            let label = Label::Intact { from, stamp };
            Sent { datagram: Datagram { packet, to, label, is_overtime: false }, from, at_micros }
        })
    }

    /// Whether a socket is open at the datagram's address. An injected one is aimed there first.
    pub(super) fn accepts(&self, datagram: &mut Datagram) -> bool {
        let port = self.addresses[datagram.to].port();
        if let (Label::Injected(_), Transport::Udp(udp)) =
            (datagram.label, &mut datagram.packet.payload)
        {
            udp.dst_port = port;
        }
        self.hosts[datagram.to].socket.is_some() && datagram.udp().dst_port == port
    }

    /// Takes a datagram that it [accepts](Self::accepts). Gives `false` if the socket buffer was full.
    pub(super) fn deliver(&mut self, datagram: Box<Datagram>) -> bool {
        let Host { inbound, capacity, .. } = &mut self.hosts[datagram.to];
        let has_room = inbound.len() < *capacity;
        if has_room {
            inbound.push_back(datagram);
        }
        has_room
    }

    pub(crate) fn receive(&mut self, host: usize) -> Option<Box<Datagram>> {
        self.hosts[host].inbound.pop_front()
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        (0..self.hosts.len()).for_each(|host| self.close(host));
    }
}
