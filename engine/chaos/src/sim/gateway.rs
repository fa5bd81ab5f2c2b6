//! What the backbone sees of one machine's socket: its public ports, and who may send to them.
//!
//! A NAT works as Linux's connection tracking does. `port-restricted` is its `masquerade`, and `symmetric`
//! its `masquerade fully-random`.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use lagstorm_link::Stream;
use lagstorm_scenario::{Line, Nat};

use super::addresses::FIRST_PORT;
use super::micros;

/// Linux's `nf_conntrack_udp_timeout` and `nf_conntrack_udp_timeout_stream`.
const TIMEOUTS_MICROS: [u64; 2] = [30_000_000, 120_000_000];

/// A mapping that has been answered, and is still in use this long after it was made, is a stream.
const STREAM_AGE_MICROS: u64 = 2_000_000;

/// Between the machine's socket and one remote address.
struct Mapping {
    port: u16,
    made_at_micros: u64,
    expires_at_micros: u64,
    is_answered: bool,
}

struct Router {
    nat: Nat,
    timeouts_micros: [u64; 2],
    mappings: BTreeMap<SocketAddr, Mapping>,
    /// The distance between the ports that it may give this machine.
    stride: u16,
    ports: Stream,
    /// The run is over: no mapping expires, and the machine's own port is forwarded to it.
    is_open: bool,
}

pub(super) struct Gateway {
    /// With the port that the machine has whenever no NAT picks another.
    address: SocketAddr,
    router: Option<Box<Router>>,
}

impl Gateway {
    pub(super) fn new(
        (address, stride): (SocketAddr, u16),
        line: Option<&Line>,
        ports: impl FnOnce() -> Stream,
    ) -> Self {
        let router = line.filter(|line| line.nat != Nat::None).map(|line| Router {
            nat: line.nat,
            timeouts_micros: line.nat_timeout.map_or(TIMEOUTS_MICROS, |it| [micros(it); 2]),
            mappings: BTreeMap::new(),
            stride,
            ports: ports(),
            is_open: false,
        });
        Self { address, router: router.map(Box::new) }
    }

    /// Where others are told that the machine is.
    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Gives the machine another port. A NAT forgets its mappings.
    pub(super) fn rebind(&mut self) {
        let port = self.address.port();
        self.address.set_port(match &mut self.router {
            None => port.checked_add(1).unwrap_or(FIRST_PORT),
            Some(router) => {
                router.mappings.clear();
                router.other_port(port)
            }
        });
    }

    pub(super) fn heal(&mut self) {
        self.router.iter_mut().for_each(|router| router.is_open = true);
    }

    /// The source of a datagram that leaves for `remote`, and whether the last one to there had another.
    #[inline]
    pub(super) fn send(&mut self, remote: SocketAddr, now_micros: u64) -> (SocketAddr, bool) {
        let Some(router) = &mut self.router else { return (self.address, false) };
        let old = router.mappings.get(&remote).map(|it| (it.port, router.is_live(it, now_micros)));
        let port = match old {
            Some((port, true)) => port,
            _ if router.nat == Nat::Symmetric => router.other_port(self.address.port()),
            _ => self.address.port(),
        };
        router.refresh(remote, port, now_micros, false);
        (SocketAddr::new(self.address.ip(), port), old.is_some_and(|it| it.0 != port))
    }

    /// Whether a datagram from `remote` to this public port reaches the machine.
    #[inline]
    pub(super) fn admits(&mut self, remote: SocketAddr, port: u16, now_micros: u64) -> bool {
        let is_own_port = port == self.address.port();
        let Some(router) = &mut self.router else { return is_own_port };
        let fits = |mapping: &Mapping| mapping.port == port && router.is_live(mapping, now_micros);
        let is_admitted = router.mappings.get(&remote).is_some_and(fits)
            || router.nat == Nat::FullCone && router.mappings.values().any(fits)
            || router.is_open && is_own_port;
        if is_admitted {
            router.refresh(remote, port, now_micros, true);
        }
        is_admitted
    }
}

impl Router {
    fn is_live(&self, mapping: &Mapping, now_micros: u64) -> bool {
        self.is_open || now_micros < mapping.expires_at_micros
    }

    fn refresh(&mut self, remote: SocketAddr, port: u16, now_micros: u64, is_inbound: bool) {
        let new = || Mapping {
            port,
            made_at_micros: now_micros,
            expires_at_micros: 0,
            is_answered: false,
        };
        let mapping = self.mappings.entry(remote).or_insert_with(new);
        if mapping.port != port || mapping.expires_at_micros <= now_micros {
            *mapping = new();
        }
        let is_a_stream =
            mapping.is_answered && now_micros > mapping.made_at_micros + STREAM_AGE_MICROS;
        mapping.expires_at_micros = now_micros + self.timeouts_micros[usize::from(is_a_stream)];
        mapping.is_answered |= is_inbound;
    }

    /// One of the machine's ports other than `port`, at random.
    fn other_port(&mut self, port: u16) -> u16 {
        let count = (u16::MAX - FIRST_PORT) / self.stride;
        let (turn, place) = ((port - FIRST_PORT) / self.stride, (port - FIRST_PORT) % self.stride);
        let step = 1 + (self.ports.fraction() * f64::from(count - 1)) as u16;
        FIRST_PORT + (turn + step) % count * self.stride + place
    }
}

#[cfg(test)]
mod tests {
    use lagstorm_scenario::{GameInfo, Scenario};

    use super::*;
    use crate::sim::addresses::Addresses;

    const SECOND: u64 = 1_000_000;

    fn gateway(line: &str) -> (Gateway, [SocketAddr; 2]) {
        let yaml = format!("peers: [{{access: {{{line}}}}}, p2, p3]");
        let scenario =
            Scenario::parse("x".as_ref(), yaml.as_bytes(), &[GameInfo::new("x")]).unwrap();
        let public = Addresses::new(&scenario).public(0);
        let gateway = Gateway::new(public, scenario.lines.first(), || Stream::new(1, ""));
        (gateway, [1, 2].map(Addresses::nominal))
    }

    #[test]
    fn each_kind_keeps_or_changes_its_port_and_lets_in_whom_it_should() {
        for (nat, keeps_its_port, admits_others) in [
            ("full-cone", true, true),
            ("port-restricted", true, false),
            ("symmetric", false, false),
        ] {
            let (mut gateway, [a, b]) = gateway(&format!("nat: {nat}"));
            assert!(!gateway.admits(a, FIRST_PORT, 0), "{nat} let in what nobody asked for");
            let port = gateway.send(a, 0).0.port();
            let other_port_of_a = SocketAddr::new(a.ip(), 7);
            assert_eq!(gateway.admits(other_port_of_a, port, 1), admits_others, "{nat}");
            assert_eq!(gateway.admits(b, port, 1), admits_others, "{nat}");
            assert!(gateway.admits(a, port, 1) && gateway.send(a, 2).0.port() == port, "{nat}");
            assert_eq!(
                [port, gateway.send(b, 2).0.port()] == [FIRST_PORT; 2],
                keeps_its_port,
                "{nat}"
            );
        }
    }

    #[test]
    fn a_mapping_lasts_30_s_and_a_stream_120_unless_the_line_says_otherwise() {
        let lasts = |line: &str, used_for: u64, idle_for: u64| {
            let (mut gateway, [remote, _]) = gateway(line);
            gateway.send(remote, 0);
            assert!(gateway.admits(remote, FIRST_PORT, 1));
            gateway.send(remote, used_for * SECOND + 1);
            gateway.admits(remote, FIRST_PORT, (used_for + idle_for) * SECOND)
        };
        let [linux, short] = ["nat: port-restricted", "nat: full-cone, nat_timeout: 5s"];
        assert!(lasts(linux, 1, 30) && !lasts(linux, 1, 31));
        assert!(lasts(linux, 3, 120) && !lasts(linux, 3, 121));
        assert!(lasts(short, 3, 5) && !lasts(short, 3, 6));
    }

    #[test]
    fn an_expired_or_forgotten_mapping_comes_back_on_another_port() {
        let (mut symmetric, [remote, _]) = gateway("nat: symmetric, nat_timeout: 1s");
        let (first, _) = symmetric.send(remote, 0);
        let (second, has_moved) = symmetric.send(remote, 2 * SECOND);
        assert!(
            has_moved && second != first && !symmetric.admits(remote, first.port(), 2 * SECOND)
        );

        let (mut restricted, _) = gateway("nat: port-restricted");
        let (first, _) = restricted.send(remote, 0);
        restricted.rebind();
        assert!(
            !restricted.admits(remote, first.port(), 1) && restricted.send(remote, 2).0 != first
        );
    }
}
