//! A proxy's sockets, and the addresses that it refuses.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};

use mio::net::UdpSocket;

use crate::address::{canonical, reachable};
use crate::bind_address_for;
use crate::driver::{bind_first, bind_roomy};

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    bind_roomy([address]).map(UdpSocket::from_std)
}

/// The socket for clients, and the server's address as it is to be used.
pub(super) fn listen(
    address: SocketAddr,
    server: SocketAddr,
) -> io::Result<(UdpSocket, SocketAddr)> {
    // Servers say that they listen on 0.0.0.0, and people paste that.
    let server = reachable(canonical(server));
    check(canonical(address), server)?;
    let socket = bind(address)?;
    // Port 0 may have become the server's.
    check(canonical(socket.local_addr()?), server)?;
    connect(server)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot reach {server}: {error}")))?;
    Ok((socket, server))
}

fn check(listener: SocketAddr, server: SocketAddr) -> io::Result<()> {
    let cause = if server.port() == 0 {
        "no server has port 0".to_owned()
    } else if server.ip().is_multicast() || server.ip() == Ipv4Addr::BROADCAST {
        "that is many machines, and a server is one".to_owned()
    } else if hears(listener, server) {
        format!(
            "that is the proxy itself, which listens on {listener}; the two need different ports"
        )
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
