//! A `turmoil::Sim` that only carries datagrams: no game, no netcode, no faults and no checks.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use turmoil::net::UdpSocket;

const HOSTS: [&str; 2] = ["p1", "p2"];
const PORT: u16 = 7000;
const DATAGRAM: [u8; 24] = [0; 24];
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// Has two hosts send each other a datagram on every frame for `duration`, with the delays of
/// `bad-connection.yaml`. Gives how many arrived.
///
/// # Errors
/// If turmoil reports one.
pub fn exchange_datagrams(duration: Duration) -> turmoil::Result<u64> {
    let mut sim = turmoil::Builder::new()
        .tick_duration(Duration::from_millis(1))
        .simulation_duration(duration * 2)
        .min_message_latency(Duration::from_millis(50))
        .max_message_latency(Duration::from_millis(100))
        .build();
    let arrived = Rc::new(Cell::new(0));
    for (own, other) in HOSTS.into_iter().zip(HOSTS.into_iter().rev()) {
        let arrived = Rc::clone(&arrived);
        sim.client(own, async move {
            let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
            let (to, mut buffer) = ((turmoil::lookup(other), PORT), DATAGRAM);
            let mut frames = tokio::time::interval(FRAME);
            for _ in 0..duration.as_nanos() / FRAME.as_nanos() {
                frames.tick().await;
                while socket.try_recv_from(&mut buffer).is_ok() {
                    arrived.set(arrived.get() + 1);
                }
                socket.send_to(&DATAGRAM, to).await?;
            }
            Ok(())
        });
    }
    sim.run()?;
    Ok(arrived.get())
}
