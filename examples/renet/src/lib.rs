//! Clients send numbered messages over renet, and a server sends each back. Nothing here is built on
//! Lagstorm's engines: each end is a [`Process`] with a socket and a clock.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_chaos::{
    Capabilities, Capability, Catalog, Machine, Process, ProcessError, ProcessSetup,
};
use lagstorm_core::Time;
use lagstorm_scenario::GameInfo;
use renet::{ConnectionConfig, DefaultChannel, RenetClient};

/// A client waits for an echo once it is this many messages ahead.
const WINDOW: u64 = 16;

/// The game, as scenarios and hunts see it.
pub fn catalog() -> Catalog {
    // `channel: unordered` is a planted bug: the game relies on an order that it does not ask for.
    let info = GameInfo::new("echo").choice("channel", ["ordered", "unordered"]).mark("long-echo");
    // renet leaves it to its transport to refuse damaged packets, and this has none.
    let capabilities = Capabilities::client_server().without([Capability::Corrupt]);
    Catalog::default().with_processes(info, capabilities, |setup| Ok(End::new(setup)))
}

/// One in eight needs several datagrams.
fn message(number: u64) -> Vec<u8> {
    number.to_le_bytes().repeat(if number.is_multiple_of(8) { 300 } else { 2 })
}

/// A client or the server.
struct End {
    /// A client has one, to the server. The server has one for each client.
    connections: BTreeMap<SocketAddr, RenetClient>,
    channel: u8,
    /// `None` on the server.
    client: Option<Client>,
    /// How many the server has sent, which stands for its frame.
    echoes: u64,
    tick: Duration,
    last_wake: Option<Time>,
}

#[derive(Default)]
struct Client {
    sent: u64,
    echoed: u64,
    is_winding_down: bool,
}

impl End {
    fn new(setup: &ProcessSetup) -> Self {
        let (scenario, server) = (setup.scenario, setup.scenario.players());
        let others = if setup.peer == server { 0..server } else { server..server + 1 };
        let connect = |peer| {
            let mut connection = RenetClient::new(ConnectionConfig::default());
            connection.set_connected();
            (setup.address_of(peer), connection)
        };
        let channel = match scenario.game_options.get("channel") {
            Some("unordered") => DefaultChannel::ReliableUnordered,
            _ => DefaultChannel::ReliableOrdered,
        };
        Self {
            connections: others.map(connect).collect(),
            channel: channel.into(),
            client: (setup.peer != server).then(Client::default),
            echoes: 0,
            tick: Duration::from_secs(1) / scenario.tick_rate,
            last_wake: None,
        }
    }
}

impl Client {
    fn play(&mut self, connection: &mut RenetClient, channel: u8, machine: &mut Machine<'_>) {
        while let Some(echo) = connection.receive_message(channel) {
            self.echoed += 1;
            machine.always("echoes come whole and in order", echo == message(self.echoed));
            machine.sometimes("long-echo", echo.len() > 1200);
            machine.confirm(self.echoed);
        }
        if !self.is_winding_down && self.sent < self.echoed + WINDOW {
            self.sent += 1;
            connection.send_message(channel, message(self.sent));
        }
    }
}

impl Process for End {
    fn wake(&mut self, machine: &mut Machine<'_>) -> Result<Time, ProcessError> {
        let now = machine.now();
        let elapsed = now.since(self.last_wake.replace(now).unwrap_or(now));
        self.connections.values_mut().for_each(|connection| connection.update(elapsed));
        let mut buffer = [0; 1500];
        while let Some((length, from)) = machine.receive(&mut buffer) {
            if let Some(connection) = self.connections.get_mut(&from) {
                connection.process_packet(&buffer[..length]);
            }
        }
        for (&address, connection) in &mut self.connections {
            if let Some(reason) = connection.disconnect_reason() {
                return Err(format!("renet gave up: {reason}").into());
            } else if let Some(client) = &mut self.client {
                client.play(connection, self.channel, machine);
            } else {
                while let Some(message) = connection.receive_message(self.channel) {
                    connection.send_message(self.channel, message);
                    self.echoes += 1;
                    machine.confirm(self.echoes);
                }
            }
            for packet in connection.get_packets_to_send() {
                // A send that fails is one more lost packet.
                let _ = machine.send(address, &packet);
            }
        }
        Ok(now + self.tick)
    }

    fn wind_down(&mut self) {
        self.client.iter_mut().for_each(|client| client.is_winding_down = true);
    }

    fn awaited(&self) -> Option<String> {
        let Client { sent, echoed, .. } = self.client.as_ref()?;
        (echoed < sent).then(|| format!("the echo of message {}", echoed + 1))
    }
}
