//! The listener, and the life of the whole server.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use lagstorm_authority::Server;
use lagstorm_games::arena::Arena;
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::door::Visit;
use crate::gate::Gate;
use crate::metrics::{Metrics, Totals};
use crate::{Settings, directory};

/// Connections beyond the clients' own, in all and from one source: pages, tickets and metrics.
const SPARE_CONNECTIONS: [usize; 2] = [1024, 32];
const BACKLOG: i32 = 4096;
/// Accepting fails at once, and again, while the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// What every task may read.
pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) ip: IpAddr,
    pub(crate) metrics: Metrics,
    pub(crate) clients: Arc<Gate>,
}

/// A server of arena rooms.
pub struct Host {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

/// Reads the totals of a [`Host`] while it runs.
pub struct Monitor(Arc<Shared>);

impl Monitor {
    /// As they are now.
    pub fn totals(&self) -> Totals {
        self.0.metrics.totals(self.0.clients.inside())
    }
}

/// Many systems start a process with 1,024 files or fewer, and let it ask for more.
pub(crate) fn allow_many_sockets() {
    let _ = rlimit::increase_nofile_limit(u64::MAX);
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        // A system with no dual stack still has IPv6.
        let _ = socket.set_only_v6(false);
    }
    // On Windows this would let another process take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

impl Host {
    /// Listens, within a tokio runtime. `[::]` takes IPv4 as well. It raises the process's limit on
    /// open files as far as it may.
    ///
    /// # Errors
    /// If it cannot listen there, or a setting is outside the engine's limits.
    pub fn bind(address: SocketAddr, settings: Settings) -> io::Result<Self> {
        let rules = lagstorm_web::rules(settings.seats, settings.tick_rate);
        Server::<Arena, ()>::new(rules.disconnect_timeout(settings.timeout), settings.seats, 0)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        allow_many_sockets();
        let listener = listen(address).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on {address}: {error}"))
        })?;
        let clients = Gate::new(settings.clients, settings.clients_per_source);
        let shared = Shared { settings, ip: address.ip(), metrics: Metrics::default(), clients };
        Ok(Self { address: listener.local_addr()?, listener, shared: Arc::new(shared) })
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// A view of its totals.
    pub fn monitor(&self) -> Monitor {
        Monitor(self.shared.clone())
    }

    /// Serves until `stop` is ready. Then it says goodbye to every client, ends every replay, and
    /// waits for all its tasks.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Totals {
        let (monitor, Self { listener, shared, .. }) = (self.monitor(), self);
        let connections = Gate::new(
            shared.settings.clients.saturating_add(SPARE_CONNECTIONS[0]),
            shared.settings.clients_per_source.saturating_add(SPARE_CONNECTIONS[1]),
        );
        let ((directory, joiners), (running, stopping)) =
            (mpsc::unbounded_channel(), watch::channel(()));
        let (mut tasks, mut stop) = (JoinSet::new(), std::pin::pin!(stop));
        tasks.spawn(directory::run(shared.clone(), joiners, stopping.clone()));
        loop {
            let accepted = tokio::select! {
                () = &mut stop => break,
                Some(_) = tasks.join_next() => continue,
                accepted = listener.accept() => accepted,
            };
            let Ok((stream, from)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            match connections.enter(from.ip()) {
                Ok(permit) => {
                    let visit = Visit::new(shared.clone(), directory.clone(), from.ip(), permit);
                    tasks.spawn(visit.attend(stream, stopping.clone()));
                }
                Err(farewell) => shared.metrics.note_farewell(farewell),
            }
        }
        drop((listener, running));
        while tasks.join_next().await.is_some() {}
        monitor.totals()
    }
}
