//! A proxy's sockets, and the addresses that it refuses.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};

use mio::net::UdpSocket;

use super::Route;
use crate::address::{canonical, reachable};
use crate::bind_address_for;
use crate::driver::{bind_first, bind_roomy};

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    bind_roomy([address]).map(UdpSocket::from_std)
}

/// A socket for each route, with the route's addresses as they are to be used.
pub(super) fn listen(routes: &[Route]) -> io::Result<Vec<(UdpSocket, Route)>> {
    // Servers say that they listen on 0.0.0.0, and people paste that.
    let targets = Vec::from_iter(routes.iter().map(|route| reachable(canonical(route.target))));
    let check_all = |listener| {
        targets.iter().try_for_each(|&target| check(canonical(listener), target, &targets))
    };
    routes.iter().try_for_each(|route| check_all(route.listen))?;
    let open = |(route, &target): (&Route, &SocketAddr)| {
        let socket = bind(route.listen)?;
        let listen = socket.local_addr()?;
        // Port 0 may have become a target's.
        check_all(listen)?;
        connect(target).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot reach {target}: {error}"))
        })?;
        Ok((socket, Route { listen, target }))
    };
    routes.iter().zip(&targets).map(open).collect()
}

/// With several targets they are peers, which the listeners themselves send to.
fn check(listener: SocketAddr, server: SocketAddr, targets: &[SocketAddr]) -> io::Result<()> {
    let are_peers = targets.len() > 1;
    let takes_both = listener.is_ipv6() && listener.ip().is_unspecified();
    let cause = if server.port() == 0 {
        "no server has port 0".to_owned()
    } else if server.ip().is_multicast() || server.ip() == Ipv4Addr::BROADCAST {
        "that is many machines, and a server is one".to_owned()
    } else if hears(listener, server) {
        format!(
            "that is the proxy itself, which listens on {listener}; the two need different ports"
        )
    } else if targets.iter().filter(|&&target| target == server).count() > 1 {
        "two peers have that address, so their packets cannot be told apart".to_owned()
    } else if are_peers && listener.is_ipv4() != server.is_ipv4() && !takes_both {
        format!("{listener} is of the other IP version; listen on [::]:{}", listener.port())
    } else if are_peers && listener.ip().is_loopback() && !server.ip().is_loopback() {
        format!("{listener} reaches only loopback; listen on [::]:{}", listener.port())
    } else {
        return Ok(());
    };
    Err(io::Error::new(ErrorKind::InvalidInput, format!("cannot forward to {server}: {cause}")))
}

/// Whether a socket bound to `listener` gets what is sent to `address`.
fn hears(listener: SocketAddr, mut address: SocketAddr) -> bool {
    if listener.port() != address.port() {
        return false;
    }
    address.set_port(0);
    let takes_all = listener.ip().is_unspecified() && (listener.is_ipv6() || address.is_ipv4());
    // Only this machine's own addresses can be bound.
    listener.ip() == address.ip() || (takes_all && bind_first([address]).is_ok())
}

/// A client's own socket, which hears the server alone.
pub(super) fn connect(server: SocketAddr) -> io::Result<UdpSocket> {
    let mut socket = bind(bind_address_for(server))?;
    // It must not take the port of a server that is not up yet, and talk to itself.
    if socket.local_addr()?.port() == server.port() {
        socket = bind(bind_address_for(server))?;
    }
    socket.connect(server)?;
    Ok(socket)
}

/// Whether it says that an earlier datagram found a closed port. Windows calls that a reset.
pub(super) fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_on_another_machine_needs_a_listener_that_reaches_it() {
        let peers = ["127.0.0.1:7001", "192.0.2.1:7002"].map(|it| it.parse().unwrap());
        let check = |listener: &str| check(listener.parse().unwrap(), peers[1], &peers);
        let error = check("127.0.0.1:8001").unwrap_err().to_string();
        assert!(error.ends_with("reaches only loopback; listen on [::]:8001"), "{error}");
        assert!(check("[::]:8001").is_ok() && check("0.0.0.0:8001").is_ok());
    }

    #[test]
    fn a_listener_hears_its_own_address_and_a_wildcard_hears_this_machines() {
        for (listener, address, is_heard) in [
            ("127.0.0.1:7000", "127.0.0.1:7000", true),
            ("127.0.0.1:7000", "127.0.0.1:7001", false),
            ("127.0.0.1:7000", "[::1]:7000", false),
            ("0.0.0.0:7000", "127.0.0.1:7000", true),
            ("0.0.0.0:7000", "[::1]:7000", false),
            ("[::]:7000", "127.0.0.1:7000", true),
        ] {
            let found = hears(listener.parse().unwrap(), address.parse().unwrap());
            assert_eq!(found, is_heard, "{listener} and {address}");
        }
    }
}
