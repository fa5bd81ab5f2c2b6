//! Who the clients are, and which packet is due when.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_link::Fate;

use super::{Delivery, Limits, Network, Stats, Verdict, Way};

/// About what holding a packet costs beyond its payload, so that empty ones are bounded too.
pub(super) const OVERHEAD_BYTES: usize = 128;

struct Seat {
    /// Its latest client.
    client: SocketAddr,
    is_taken: bool,
    active_at_micros: u64,
    in_flight: usize,
}

/// A datagram on its way. One with a journey has further to go.
type InFlight<N> = (Delivery, Option<<N as Network>::Journey>);

/// A proxy's decisions. It is given the time, in microseconds from any origin.
pub struct Relay<N: Network> {
    network: N,
    limits: Limits,
    seats: Vec<Seat>,
    seat_of: BTreeMap<SocketAddr, usize>,
    /// By the time that each is due, and then in the order that they came.
    in_flight: BTreeMap<(u64, u64), InFlight<N>>,
    queued: u64,
    bytes_in_flight: usize,
    first_packet_micros: Option<u64>,
    stats: Stats,
}

impl<N: Network> Relay<N> {
    pub(super) fn new(network: N, limits: Limits) -> Self {
        Self {
            network,
            limits,
            seats: Vec::new(),
            seat_of: BTreeMap::new(),
            in_flight: BTreeMap::new(),
            queued: 0,
            bytes_in_flight: 0,
            first_packet_micros: None,
            stats: Stats::default(),
        }
    }

    /// One whose seats belong to these peers for good.
    pub(super) fn between(peers: &[SocketAddr], network: N, limits: Limits) -> Self {
        let limits = Limits { clients: peers.len(), idle: Duration::MAX, ..limits };
        let mut relay = Self::new(network, limits);
        peers.iter().for_each(|&peer| _ = relay.admit(peer, |_| true));
        relay
    }

    /// Its links.
    pub fn network(&self) -> &N {
        &self.network
    }

    /// For each seat that has been used: its latest client, and whether that one still has it.
    pub fn clients(&self) -> impl Iterator<Item = (SocketAddr, bool)> {
        self.seats.iter().map(|seat| (seat.client, seat.is_taken))
    }

    /// Its totals.
    pub fn stats(&self) -> Stats {
        Stats { in_flight: self.in_flight.len() as u64, ..self.stats }
    }

    /// The time on the links' clock, which the first packet starts.
    pub fn clock(&self, now_micros: u64) -> Option<Duration> {
        self.first_packet_micros.map(|first| Duration::from_micros(now_micros - first))
    }

    /// For a new client, `open_socket` is given a seat, and says whether it now has a socket.
    pub(super) fn handle_from_client(
        &mut self,
        now_micros: u64,
        client: SocketAddr,
        payload: &[u8],
        open_socket: impl FnOnce(usize) -> bool,
    ) {
        let known = self.seat_of.get(&client).copied();
        if let Some(seat) = known.or_else(|| self.admit(client, open_socket)) {
            self.send(now_micros, seat, Way::ToServer, payload);
        }
    }

    pub(super) fn handle_from_server(&mut self, now_micros: u64, seat: usize, payload: &[u8]) {
        self.send(now_micros, seat, Way::ToClient, payload);
    }

    /// Takes what came for the peer in seat `to`.
    pub(super) fn handle_for_peer(
        &mut self,
        now_micros: u64,
        from: SocketAddr,
        to: usize,
        payload: &[u8],
    ) {
        if let Some(&seat) = self.seat_of.get(&from).filter(|&&seat| seat != to) {
            return self.send(now_micros, seat, Way::ToPeer(to), payload);
        }
        self.stats.from_strangers += 1;
        self.stats.first_stranger.get_or_insert(from);
    }

    fn admit(
        &mut self,
        client: SocketAddr,
        open_socket: impl FnOnce(usize) -> bool,
    ) -> Option<usize> {
        if self.seat_of.len() >= self.limits.clients {
            self.stats.turned_away += 1;
            return None;
        }
        let index = self.seats.iter().position(|seat| !seat.is_taken).unwrap_or(self.seats.len());
        if !open_socket(index) {
            self.stats.without_socket += 1;
            return None;
        }
        let seat = Seat { client, is_taken: true, active_at_micros: 0, in_flight: 0 };
        match self.seats.get_mut(index) {
            Some(vacated) => *vacated = seat,
            None => self.seats.push(seat),
        }
        self.seat_of.insert(client, index);
        Some(index)
    }

    fn send(&mut self, now_micros: u64, seat: usize, way: Way, payload: &[u8]) {
        let origin = *self.first_packet_micros.get_or_insert(now_micros);
        self.seats[seat].active_at_micros = now_micros;
        // The link comes before the limit, so that an overflow moves no later packet's fate.
        let verdict = self.network.send(now_micros - origin, seat, way, payload.len());
        let client = self.seats[seat].client;
        self.follow(verdict, || Delivery { client, way, payload: payload.to_vec(), seat });
    }

    fn follow(&mut self, verdict: Verdict<N::Journey>, delivery: impl FnOnce() -> Delivery) {
        let origin = self.first_packet_micros.unwrap_or_default();
        match verdict {
            Verdict::Final(Fate::Lost(_)) => {}
            Verdict::Final(Fate::Arrives(arrival)) => {
                let mut delivery = delivery();
                if let Some(bit) = arrival.flipped_bit {
                    delivery.payload[bit / 8] ^= 1 << (bit % 8);
                }
                if arrival.is_duplicated {
                    self.hold(origin + arrival.at_micros, delivery.clone(), None);
                }
                self.hold(origin + arrival.at_micros, delivery, None);
            }
            Verdict::Pending(at_micros, journey) => {
                self.hold(origin + at_micros, delivery(), Some(journey))
            }
        }
    }

    fn hold(&mut self, due_micros: u64, delivery: Delivery, journey: Option<N::Journey>) {
        let bytes = self.bytes_in_flight + delivery.payload.len() + OVERHEAD_BYTES;
        if bytes > self.limits.bytes_in_flight {
            self.stats.overflowed += 1;
            return journey.into_iter().for_each(|journey| self.network.abandon(journey));
        }
        self.bytes_in_flight = bytes;
        self.seats[delivery.seat].in_flight += 1;
        self.queued += 1;
        self.in_flight.insert((due_micros, self.queued), (delivery, journey));
    }

    pub(super) fn next_due_micros(&self) -> Option<u64> {
        self.in_flight.first_key_value().map(|(&(due_micros, _), _)| due_micros)
    }

    /// The next packet that is due. Tell [`note_send`](Self::note_send) what became of it.
    pub(super) fn poll_delivery(&mut self, now_micros: u64) -> Option<Delivery> {
        loop {
            let late_micros = now_micros.checked_sub(self.next_due_micros()?)?;
            let (_, (delivery, journey)) = self.in_flight.pop_first()?;
            self.bytes_in_flight -= delivery.payload.len() + OVERHEAD_BYTES;
            let seat = &mut self.seats[delivery.seat];
            (seat.in_flight, seat.active_at_micros) = (seat.in_flight - 1, now_micros);
            let Some(journey) = journey else {
                self.stats.late_sum_micros += late_micros;
                self.stats.max_late_micros = self.stats.max_late_micros.max(late_micros);
                return Some(delivery);
            };
            let verdict = self.network.resume(journey);
            self.follow(verdict, || delivery);
        }
    }

    pub(super) fn note_send(&mut self, is_sent: bool) {
        self.stats.delivered += u64::from(is_sent);
        self.stats.unsent += u64::from(!is_sent);
    }

    pub(super) fn note_refusal(&mut self) {
        self.stats.refusals += 1;
    }

    /// Forgets the idle clients, and gives their seats. One with a packet on its way is not idle.
    pub(super) fn expire(&mut self, now_micros: u64) -> Vec<usize> {
        let mut vacated = Vec::new();
        for (index, seat) in self.seats.iter_mut().enumerate() {
            let silence = Duration::from_micros(now_micros - seat.active_at_micros);
            if seat.is_taken && seat.in_flight == 0 && silence >= self.limits.idle {
                seat.is_taken = false;
                self.seat_of.remove(&seat.client);
                vacated.push(index);
            }
        }
        vacated
    }
}
