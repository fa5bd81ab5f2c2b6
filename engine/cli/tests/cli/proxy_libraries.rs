//! Unchanged GGRS, ENet and renet through `proxy`, on loopback.

#![allow(clippy::disallowed_types, clippy::disallowed_methods)]

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use ggrs::{GgrsRequest, Message, NonBlockingSocket, PlayerType, SessionBuilder};
use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};
use rusty_enet::{Host, HostSettings, Packet, PeerID};
use serde_json::Value;

use crate::processes::Process;
use crate::proxy::listeners;
use crate::sandbox::Sandbox;

const TICK: Duration = Duration::from_millis(4);
const PATIENCE: Duration = Duration::from_secs(200);
const LOSSY: &str = "network: {ping: 80ms, loss: 10%}";
const MESSAGES: u32 = 400;

fn socket() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

fn tick_until(mut is_done: impl FnMut() -> bool) {
    let mut ticks = (0..PATIENCE.div_duration_f64(TICK) as u32).map(|_| std::thread::sleep(TICK));
    assert!(ticks.any(|()| is_done()), "the game never got that far");
}

struct Adding;

impl ggrs::Config for Adding {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = (usize, u64);
    type Address = SocketAddr;
}

/// GGRS's own socket does the same, but on every address of the machine.
struct Loopback(UdpSocket);

impl NonBlockingSocket<SocketAddr> for Loopback {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        self.0.send_to(&serde_json::to_vec(message).unwrap(), to).unwrap();
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let mut buffer = [0; 4096];
        let next = || {
            let (length, from) = self.0.recv_from(&mut buffer).ok()?;
            Some((from, serde_json::from_slice(&buffer[..length]).unwrap()))
        };
        std::iter::from_fn(next).collect()
    }
}

/// One peer's tick. It gives the sum of all inputs up to `frame`, once that is confirmed.
fn ggrs_peer(
    me: usize,
    socket: UdpSocket,
    ports: &[SocketAddr],
    frame: usize,
) -> impl FnMut() -> Option<u64> + use<> {
    let mut builder = SessionBuilder::<Adding>::new().with_num_players(ports.len()).unwrap();
    for (peer, &port) in ports.iter().enumerate() {
        let player = if peer == me { PlayerType::Local } else { PlayerType::Remote(port) };
        builder = builder.add_player(player, peer).unwrap();
    }
    let mut session =
        builder.with_disconnect_timeout(PATIENCE).start_p2p_session(Loopback(socket)).unwrap();
    let (mut state, mut sum) = ((0, 0), None);
    move || {
        session.poll_remote_clients();
        session.add_local_input(me, (state.0 * (me + 1) % 100) as u8).unwrap();
        // Whatever was confirmed before this frame has been simulated by its end.
        let is_confirmed = session.current_frame() > 0 && session.confirmed_frame() > frame as i32;
        for request in session.advance_frame().unwrap_or_default() {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(state), None),
                GgrsRequest::LoadGameState { cell, .. } => state = cell.load().unwrap(),
                GgrsRequest::AdvanceFrame { inputs } => {
                    let added: u64 = inputs.iter().map(|(input, _)| u64::from(*input)).sum();
                    state = (state.0 + 1, state.1 + added);
                    sum = if state.0 == frame { Some(state.1) } else { sum };
                }
            }
        }
        sum.filter(|_| is_confirmed)
    }
}

#[test]
fn ggrs_peers_play_through_fixed_ports_each_on_its_own_links() {
    const FRAMES: usize = 100;
    for count in [2, 4] {
        let yaml = format!(
            "peers: {count}\nnetwork: {{delay: 5ms}}\nlinks: [{{from: p2, to: p1, delay: 20ms, loss: 10%}}]"
        );
        let sandbox = Sandbox::with(&[("net.yaml", &yaml)]);
        let sockets = Vec::from_iter((0..count).map(|_| socket()));
        let flags: String = sockets.iter().map(|(_, own)| format!(" --peer 0={own}")).collect();
        let mut proxy = Process::start(&sandbox, &format!("proxy net.yaml{flags}"));
        let ports = listeners(&mut proxy);
        let start = |(me, (socket, _))| ggrs_peer(me, socket, &ports, FRAMES);
        let (mut peers, mut sums) =
            (Vec::from_iter(sockets.into_iter().enumerate().map(start)), vec![]);
        tick_until(|| {
            sums = peers.iter_mut().map(|tick| tick()).collect();
            sums.iter().all(Option::is_some)
        });
        let pressed = (1..=count).flat_map(|peer| (0..FRAMES).map(move |frame| frame * peer % 100));
        assert_eq!(sums, vec![Some(pressed.sum::<usize>() as u64); count]);

        proxy.press_ctrl_c();
        let document = proxy.pass();
        let links = document["links"].as_array().unwrap();
        assert_eq!(links.len(), count * (count - 1));
        for link in links {
            let is_bad = link["from"] == "p2" && link["to"] == "p1";
            let found = (link["delay_ms"]["min"].as_f64(), link["lost"] != 0);
            assert_eq!(found, (Some(if is_bad { 20.0 } else { 5.0 }), is_bad), "{link}");
        }
    }
}

/// Has `play` go through a lossy proxy to `server`, and gives the capture's flow once its loss is checked.
fn analyzed(protocol: &str, server: SocketAddr, play: impl FnOnce(SocketAddr)) -> Value {
    let sandbox = Sandbox::with(&[("net.yaml", LOSSY)]);
    let mut proxy = Process::start(&sandbox, &format!("proxy net.yaml --to {server} --pcap"));
    play(listeners(&mut proxy)[0]);
    proxy.press_ctrl_c();
    let document = proxy.pass();
    let file = document["pcap"].as_str().unwrap();
    let report = sandbox.lagstorm(&format!("analyze reports/{file} --json")).json();
    let flow = report["flows"][0].clone();
    assert!(flow["protocol"] == protocol && flow["undecoded_packets"] == 0, "{flow}");
    assert_eq!(flow["server"], server.to_string());
    for way in [0, 1] {
        let link = &document["links"][way];
        let truth = link["lost"].as_f64().unwrap() / link["packets"].as_f64().unwrap();
        let found = report["streams"][way]["loss"]["rate"].as_f64().unwrap();
        assert!((found - truth).abs() < 0.05, "{found} for {link}");
    }
    flow
}

#[test]
fn a_capture_of_enet_has_the_proxys_loss_and_ping() {
    let [(client, _), (server, address)] = [socket(), socket()];
    let flow = analyzed("enet", address, |proxy| {
        let mut hosts = [client, server].map(|socket| {
            Host::new(socket, HostSettings { peer_limit: 1, ..HostSettings::default() }).unwrap()
        });
        hosts[0].connect(proxy, 1, 0).unwrap();
        let mut sent = [0; 2];
        tick_until(|| {
            for (host, sent) in hosts.iter_mut().zip(&mut sent) {
                let message = Packet::always_unreliable(&[7; 30][..]);
                *sent += u32::from(host.peer_mut(PeerID(0)).send(0, &message).is_ok());
                while host.service().unwrap().is_some() {}
            }
            sent.iter().all(|&sent| sent >= MESSAGES)
        });
    });
    // A busy machine can only add to it, though it may stamp a packet late.
    assert!(flow["rtt"]["p50_ms"].as_f64() > Some(60.0), "{flow}");
}

#[test]
fn a_capture_of_renet_has_the_proxys_loss() {
    let [(client_socket, _), (server_socket, address)] = [socket(), socket()];
    analyzed("netcode", address, |proxy| {
        let config = ServerConfig {
            current_time: Duration::ZERO,
            max_clients: 1,
            protocol_id: 7,
            public_addresses: vec![proxy],
            authentication: ServerAuthentication::Unsecure,
        };
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: 7,
            client_id: 1,
            server_addr: proxy,
            user_data: None,
        };
        let mut at_server = NetcodeServerTransport::new(config, server_socket).unwrap();
        let mut at_client =
            NetcodeClientTransport::new(Duration::ZERO, authentication, client_socket).unwrap();
        let mut server = RenetServer::new(ConnectionConfig::default());
        let (mut client, mut sent) = (RenetClient::new(ConnectionConfig::default()), 0);
        tick_until(|| {
            client.update(TICK);
            server.update(TICK);
            at_client.update(TICK, &mut client).unwrap();
            at_server.update(TICK, &mut server).unwrap();
            if client.is_connected() {
                client.send_message(DefaultChannel::Unreliable, vec![7; 30]);
                server.broadcast_message(DefaultChannel::Unreliable, vec![7; 90]);
                at_client.send_packets(&mut client).unwrap();
                at_server.send_packets(&mut server);
                sent += 1;
            }
            sent == MESSAGES
        });
    });
}
