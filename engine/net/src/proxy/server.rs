//! A relay between sockets, with one thread to read and one to send.
//!
//! Waits on sockets, and tokio's timers, count in whole milliseconds. So the sender waits on a
//! condition variable, which the system ends within some tens of microseconds of its time.
#![expect(clippy::disallowed_methods, reason = "packets are held for real time")]

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Registry, Token};

use super::sockets::{connect, is_refusal, listen};
use super::{Delivery, Limits, Network, Relay, Route, Way};
use crate::address::{canonical, spelt_for};

/// Tokens from this on are listeners, and those below are seats.
const FIRST_LISTENER: usize = usize::MAX / 2;
/// More than any datagram has.
const READ_BUFFER_BYTES: usize = 1 << 16;
/// A flood on one socket must not keep the others waiting.
const READS_PER_TURN: usize = 32;
/// How often the reader looks for idle clients, and whether to stop.
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
/// Windows ends a wait up to this late, but a sleep on time, so that much is spent in naps.
const WAIT_ERROR: Duration = if cfg!(windows) { Duration::from_millis(16) } else { Duration::ZERO };
const NAP: Duration = Duration::from_micros(250);

struct State<N: Network> {
    relay: Relay<N>,
    /// Each seat's socket to the server.
    upstreams: BTreeMap<usize, Arc<UdpSocket>>,
    is_stopped: bool,
}

/// A [`Relay`] between clients and a server, or between peers.
pub struct Proxy<N: Network> {
    /// One for the server, or one for each peer.
    listeners: Vec<(UdpSocket, Route)>,
    poll: Mutex<Poll>,
    origin: Instant,
    state: Mutex<State<N>>,
    /// A packet is due sooner than the sender thinks, or it is time to stop.
    changed: Condvar,
}

/// Stops every thread when one of them ends, even by a panic.
struct StopOnDrop<'a, N: Network>(&'a Proxy<N>);

impl<N: Network> Drop for StopOnDrop<'_, N> {
    fn drop(&mut self) {
        self.0.lock().is_stopped = true;
        self.0.changed.notify_one();
    }
}

impl<N: Network> Proxy<N> {
    /// A lone route leads to a server, for any client. Several lead to peers, for each other alone.
    /// No target need be up yet, and `[::]` takes IPv4 as well.
    ///
    /// # Errors
    /// If an address cannot be bound, or a target cannot be reached or is the proxy itself.
    pub fn bind(routes: &[Route], network: N, limits: Limits) -> io::Result<Self> {
        let (mut listeners, poll) = (listen(routes)?, Poll::new()?);
        for (token, (socket, _)) in (FIRST_LISTENER..).zip(&mut listeners) {
            poll.registry().register(socket, Token(token), Interest::READABLE)?;
        }
        let relay = match &Vec::from_iter(listeners.iter().map(|(_, route)| route.target))[..] {
            [_server] => Relay::new(network, limits),
            peers => Relay::between(peers, network, limits),
        };
        Ok(Self {
            listeners,
            poll: Mutex::new(poll),
            origin: Instant::now(),
            state: Mutex::new(State { relay, upstreams: BTreeMap::new(), is_stopped: false }),
            changed: Condvar::new(),
        })
    }

    /// Its routes, with the ports that it was given in place of 0.
    pub fn routes(&self) -> impl Iterator<Item = Route> {
        self.listeners.iter().map(|(_, route)| *route)
    }

    /// Relays on other threads until `watch` returns, and never again. `tap` is given each packet's
    /// sender, receiver and bytes just after it is sent, and holds up the next for as long as it takes.
    ///
    /// # Errors
    /// If a thread cannot be started, or the sockets cannot be waited on.
    pub fn serve_during<T>(
        &self,
        tap: impl FnMut([SocketAddr; 2], Vec<u8>) + Send,
        watch: impl FnOnce() -> T,
    ) -> io::Result<T> {
        thread::scope(|scope| {
            let stop = StopOnDrop(self);
            thread::Builder::new().spawn_scoped(scope, || self.send_all(tap))?;
            let reader = thread::Builder::new().spawn_scoped(scope, || self.read_all())?;
            let watched = watch();
            drop(stop);
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(watched)
        })
    }

    /// Whether it has failed, or has been served for the last time.
    pub fn is_stopped(&self) -> bool {
        self.lock().is_stopped
    }

    /// Shows `look` the relay and the time. No packet moves until it returns.
    pub fn inspect<T>(&self, look: impl FnOnce(&Relay<N>, u64) -> T) -> T {
        let state = self.lock();
        look(&state.relay, self.now_micros())
    }

    fn lock(&self) -> MutexGuard<'_, State<N>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Read it with the lock held, so that the relay never sees it go back.
    fn now_micros(&self) -> u64 {
        self.origin.elapsed().as_micros() as u64
    }

    fn read_all(&self) -> io::Result<()> {
        let _stop = StopOnDrop(self);
        let mut poll = self.poll.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut events, mut buffer) = (Events::with_capacity(256), vec![0; READ_BUFFER_BYTES]);
        // A socket is reported once, so it is kept here until it is empty.
        let mut unread = BTreeSet::new();
        let mut swept_at = Instant::now();
        loop {
            let wait = if unread.is_empty() { SWEEP_INTERVAL } else { Duration::ZERO };
            match poll.poll(&mut events, Some(wait)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => unread.extend(events.iter().map(|event| event.token())),
            }
            unread.retain(|&token| self.read_some(token, poll.registry(), &mut buffer));
            let state = &mut *self.lock();
            if state.is_stopped {
                return Ok(());
            } else if swept_at.elapsed() >= SWEEP_INTERVAL {
                swept_at = Instant::now();
                for seat in state.relay.expire(self.now_micros()) {
                    state.upstreams.remove(&seat);
                }
            }
        }
    }

    /// Gives whether there may be more. A socket that gives nothing but errors is left alone.
    fn read_some(&self, token: Token, registry: &Registry, buffer: &mut [u8]) -> bool {
        let upstream = self.lock().upstreams.get(&token.0).cloned();
        let listener = token.0.checked_sub(FIRST_LISTENER).map(|index| &self.listeners[index].0);
        let Some(socket) = upstream.as_deref().or(listener) else { return false };
        let mut failures = 0;
        for _ in 0..READS_PER_TURN {
            match socket.recv_from(buffer) {
                Ok((length, from)) => self.take(token, from, &buffer[..length], registry),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                Err(error) if !is_refusal(&error) => failures += 1,
                // That is a client which has gone, and will be forgotten in time.
                Err(_) if listener.is_some() => {}
                Err(_) => self.lock().relay.note_refusal(),
            }
        }
        failures < READS_PER_TURN
    }

    fn take(&self, token: Token, from: SocketAddr, payload: &[u8], registry: &Registry) {
        let mut state = self.lock();
        let State { relay, upstreams, .. } = &mut *state;
        let was_due = relay.next_due_micros();
        let (now_micros, from) = (self.now_micros(), canonical(from));
        match (token.0.checked_sub(FIRST_LISTENER), &self.listeners[..]) {
            (None, _) => relay.handle_from_server(now_micros, token.0, payload),
            (Some(_), [(_, server)]) => {
                relay.handle_from_client(now_micros, from, payload, |seat| {
                    let opened = connect(server.target).and_then(|mut socket| {
                        registry.register(&mut socket, Token(seat), Interest::READABLE)?;
                        Ok(upstreams.insert(seat, Arc::new(socket)))
                    });
                    opened.is_ok()
                })
            }
            (Some(to), _) => relay.handle_for_peer(now_micros, from, to, payload),
        }
        if relay.next_due_micros() != was_due {
            // Or the sender would wake only to wait for the lock.
            drop(state);
            self.changed.notify_one();
        }
    }

    fn send_all(&self, mut tap: impl FnMut([SocketAddr; 2], Vec<u8>)) {
        let _stop = StopOnDrop(self);
        let mut state = self.lock();
        while !state.is_stopped {
            let now_micros = self.now_micros();
            let Some(delivery) = state.relay.poll_delivery(now_micros) else {
                let wait = state.relay.next_due_micros().map(|due| due - now_micros);
                state = self.wait(state, wait.map(Duration::from_micros));
                continue;
            };
            let upstream = state.upstreams.get(&delivery.seat).cloned();
            drop(state);
            let ends = self.ends(&delivery);
            let is_sent = self.send(&delivery, ends[1], upstream.as_deref()).is_ok();
            if is_sent {
                tap(ends, delivery.payload);
            }
            state = self.lock();
            state.relay.note_send(is_sent);
        }
    }

    /// Its sender's own address, and its receiver's.
    fn ends(&self, &Delivery { client, way, .. }: &Delivery) -> [SocketAddr; 2] {
        let target = |index: usize| self.listeners[index].1.target;
        match way {
            Way::ToServer => [client, target(0)],
            Way::ToClient => [target(0), client],
            Way::ToPeer(to) => [client, target(to)],
        }
    }

    fn send(
        &self,
        Delivery { way, payload, seat, .. }: &Delivery,
        to: SocketAddr,
        upstream: Option<&UdpSocket>,
    ) -> io::Result<usize> {
        let Some(upstream) = upstream.filter(|_| *way == Way::ToServer) else {
            // It leaves from the address at which its receiver knows its sender.
            let (socket, route) = &self.listeners[if *way == Way::ToClient { 0 } else { *seat }];
            return socket.send_to(payload, spelt_for(route.listen, to));
        };
        // The failure may be the news of an earlier packet, in place of sending this one.
        upstream.send(payload).or_else(|error| {
            if is_refusal(&error) {
                self.lock().relay.note_refusal();
            }
            upstream.send(payload)
        })
    }

    fn wait<'a>(
        &'a self,
        state: MutexGuard<'a, State<N>>,
        time: Option<Duration>,
    ) -> MutexGuard<'a, State<N>> {
        match time {
            None => self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            Some(time) if time > WAIT_ERROR => {
                let woken = self.changed.wait_timeout(state, time - WAIT_ERROR);
                woken.unwrap_or_else(PoisonError::into_inner).0
            }
            Some(time) => {
                drop(state);
                thread::sleep(time.min(NAP));
                self.lock()
            }
        }
    }
}
