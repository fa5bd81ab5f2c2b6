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
use super::{Delivery, Limits, Network, Relay, Way};
use crate::address::{canonical, spelt_for};

/// Every other token is a seat.
const LISTENER: Token = Token(usize::MAX - 1);
/// More than any datagram has.
const READ_BUFFER_BYTES: usize = 1 << 16;
/// A flood on one socket must not keep the others waiting.
const READS_PER_TURN: usize = 32;
/// How often the reader looks for idle clients, and whether to stop.
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
/// Windows ends a wait up to this late, but a sleep on time, so that much is spent in naps.
const WAIT_ERROR: Duration = if cfg!(windows) { Duration::from_millis(16) } else { Duration::ZERO };
const NAP: Duration = Duration::from_micros(250);

struct State<N> {
    relay: Relay<N>,
    /// Each seat's socket to the server.
    upstreams: BTreeMap<usize, Arc<UdpSocket>>,
    is_stopped: bool,
}

/// A [`Relay`] between clients and a server.
pub struct Proxy<N> {
    listener: UdpSocket,
    local: SocketAddr,
    server: SocketAddr,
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
    /// Listens on `address`, where `[::]` takes IPv4 as well. The server need not be up yet.
    ///
    /// # Errors
    /// If `address` cannot be bound, or `server` cannot be a server or is the proxy itself.
    pub fn bind(
        address: SocketAddr,
        server: SocketAddr,
        network: N,
        limits: Limits,
    ) -> io::Result<Self> {
        let ((mut listener, server), poll) = (listen(address, server)?, Poll::new()?);
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        let relay = Relay::new(network, limits);
        Ok(Self {
            local: listener.local_addr()?,
            listener,
            server,
            poll: Mutex::new(poll),
            origin: Instant::now(),
            state: Mutex::new(State { relay, upstreams: BTreeMap::new(), is_stopped: false }),
            changed: Condvar::new(),
        })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }

    /// The address that it forwards to.
    pub fn server_addr(&self) -> SocketAddr {
        self.server
    }

    /// Relays on other threads until `watch` returns, and never again. `tap` is given each packet
    /// just after it is sent, and holds up the next for as long as it takes.
    ///
    /// # Errors
    /// If a thread cannot be started, or the sockets cannot be waited on.
    pub fn serve_during<T>(
        &self,
        tap: impl FnMut(Delivery) + Send,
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
        let Some(socket) = upstream.as_deref().or((token == LISTENER).then_some(&self.listener))
        else {
            return false;
        };
        let mut failures = 0;
        for _ in 0..READS_PER_TURN {
            match socket.recv_from(buffer) {
                Ok((length, from)) => self.take(token, from, &buffer[..length], registry),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                Err(error) if !is_refusal(&error) => failures += 1,
                // That is a client which has gone, and will be forgotten in time.
                Err(_) if token == LISTENER => {}
                Err(_) => self.lock().relay.note_refusal(),
            }
        }
        failures < READS_PER_TURN
    }

    fn take(&self, token: Token, from: SocketAddr, payload: &[u8], registry: &Registry) {
        let mut state = self.lock();
        let State { relay, upstreams, .. } = &mut *state;
        let was_due = relay.next_due_micros();
        if token == LISTENER {
            relay.handle_from_client(self.now_micros(), canonical(from), payload, |seat| {
                let opened = connect(self.server).and_then(|mut socket| {
                    registry.register(&mut socket, Token(seat), Interest::READABLE)?;
                    Ok(upstreams.insert(seat, Arc::new(socket)))
                });
                opened.is_ok()
            });
        } else {
            relay.handle_from_server(self.now_micros(), token.0, payload);
        }
        if relay.next_due_micros() != was_due {
            // Or the sender would wake only to wait for the lock.
            drop(state);
            self.changed.notify_one();
        }
    }

    fn send_all(&self, mut tap: impl FnMut(Delivery)) {
        let _stop = StopOnDrop(self);
        let mut state = self.lock();
        while !state.is_stopped {
            let now_micros = self.now_micros();
            let Some(delivery) = state.relay.poll_delivery(now_micros) else {
                let wait = state.relay.next_due_micros().map(|due| due - now_micros);
                state = self.wait(state, wait.map(Duration::from_micros));
                continue;
            };
            let upstream = state.upstreams[&delivery.seat].clone();
            drop(state);
            let is_sent = self.send(&delivery, &upstream).is_ok();
            if is_sent {
                tap(delivery);
            }
            state = self.lock();
            state.relay.note_send(is_sent);
        }
    }

    fn send(&self, delivery: &Delivery, upstream: &UdpSocket) -> io::Result<usize> {
        let Delivery { client, way, payload, .. } = delivery;
        match way {
            Way::ToClient => self.listener.send_to(payload, spelt_for(self.local, *client)),
            // The failure may be the news of an earlier packet, in place of sending this one.
            Way::ToServer => upstream.send(payload).or_else(|error| {
                if is_refusal(&error) {
                    self.lock().relay.note_refusal();
                }
                upstream.send(payload)
            }),
        }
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
