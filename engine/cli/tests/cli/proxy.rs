//! `proxy`, as a real process between this test's own sockets on loopback.

#![allow(clippy::disallowed_types)]

use std::collections::BTreeSet;
use std::fmt::Write;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use serde_json::{Value, json};

use crate::processes::{PATIENT, Process, end_together};
use crate::sandbox::{Sandbox, assert_snapshot};

const V4: &str = "127.0.0.1:0";
const V6: &str = "[::1]:0";

struct End(UdpSocket);

impl End {
    fn on(address: &str) -> Self {
        Self::of(UdpSocket::bind(address).unwrap())
    }

    fn of(socket: UdpSocket) -> Self {
        socket.set_read_timeout(Some(Duration::from_secs(100))).unwrap();
        Self(socket)
    }

    fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    fn send(&self, payload: &[u8], to: SocketAddr) {
        self.0.send_to(payload, to).unwrap();
    }

    fn receive(&self) -> (Vec<u8>, SocketAddr) {
        let mut buffer = vec![0; 1 << 16];
        let (length, from) = self.0.recv_from(&mut buffer).unwrap();
        (buffer[..length].to_vec(), from)
    }

    /// Sends `payload` to `server` and back, and gives the address that the server saw.
    fn echo(&self, payload: &[u8], proxy: SocketAddr, server: &End) -> SocketAddr {
        self.send(payload, proxy);
        let (arrived, upstream) = server.receive();
        server.send(&arrived, upstream);
        assert!(self.receive() == (payload.to_vec(), proxy), "{} bytes", payload.len());
        upstream
    }
}

/// A proxy of `net.yaml`, and its address.
fn proxy<'a>(sandbox: &'a Sandbox, to: SocketAddr, flags: &str) -> (Process<'a>, SocketAddr) {
    let mut process = Process::start(sandbox, &format!("proxy net.yaml --to {to} {flags}"));
    let address = process.word_after("Listening on ").parse().unwrap();
    (process, address)
}

/// The addresses that a proxy listens on, once it has said them all.
#[cfg(unix)]
pub fn listeners(process: &mut Process) -> Vec<SocketAddr> {
    process.word_after(", seed ");
    let address = |line: &str| line.strip_prefix("Listening on ")?.split(' ').next()?.parse().ok();
    process.log().lines().filter_map(address).collect()
}

fn with_scenario(yaml: &str) -> Sandbox {
    Sandbox::with(&[("net.yaml", yaml)])
}

#[cfg(unix)]
fn stop(mut process: Process) -> Value {
    process.press_ctrl_c();
    process.pass()
}

#[cfg(unix)]
#[test]
fn two_matches_play_through_it_to_one_checksum() {
    let sandbox = with_scenario(
        "network: {ping: 60ms, jitter: 10ms, loss: 5%, duplicate: 5%, corrupt: 5%, reorder: 5%}
events: [{at: 1s, for: 300ms, partition: [[p1], [p2]]}]",
    );
    let common = format!("match --listen {V4} {PATIENT} --frames 180 --as");
    let mut server = Process::start(&sandbox, &format!("{common} p2 --peers unknown,unknown"));
    let (code, address) = (server.word_after("--room "), server.word_after(", on "));
    let (process, address) = proxy(&sandbox, address.trim_end_matches('.').parse().unwrap(), "");
    let flags = format!("{common} p1 --peers unknown,{address} --room {code}");
    end_together(&sandbox, &mut [Process::start(&sandbox, &flags), server], 2);

    let document = stop(process);
    for link in [&document["links"][0], &document["links"][1]] {
        let has = |key| link[key].as_u64() > Some(0);
        assert!(["lost", "duplicated", "reordered", "corrupted"].into_iter().all(has), "{link}");
    }
}

#[cfg(unix)]
#[test]
fn as_many_packets_meet_the_same_fates_as_in_a_run() {
    let sandbox = with_scenario(
        "duration: 2s
peers: [p1, marker, server]
links:
  - {peer: p1, loss: 10%, burst_loss: {rate: 5%, length: 3}, duplicate: 10%, corrupt: 10%}",
    );
    let report = sandbox.lagstorm("run net.yaml --seed 9 --json").json();
    let links = report["runs"][0]["links"].as_array().unwrap();
    let simulated = links.iter().find(|it| it["from"] == "p1" && it["to"] == "server").unwrap();
    let count = |key| simulated[key].as_u64().unwrap();

    let (client, marker, server) = (End::on(V4), End::on(V4), End::on(V4));
    let (process, address) = proxy(&sandbox, server.address(), "--seed 9");
    let mut arrived = Vec::new();
    for _ in 0..count("packets") {
        // The marker's link is perfect, so what has not come before its packet is lost.
        client.send(&[0; 8], address);
        marker.send(b"", address);
        arrived.extend(std::iter::repeat_with(|| server.receive().0).take_while(|it| it != b""));
    }
    let document = stop(process);
    for key in ["from", "to", "packets", "lost", "loss_bursts", "duplicated", "corrupted"] {
        assert_eq!(document["links"][0][key], simulated[key], "{key}");
    }
    assert_eq!(arrived.len() as u64, count("packets") - count("lost") + count("duplicated"));
    let damaged = arrived.iter().filter(|payload| **payload != [0; 8]).count() as u64;
    assert!(count("lost") > 0 && damaged >= count("corrupted").max(1), "{simulated}");
}

#[cfg(unix)]
#[test]
fn many_clients_each_have_an_address_and_one_too_many_is_turned_away() {
    let (sandbox, server) = (with_scenario("peers: [ann, bob, server]"), End::on(V4));
    let (mut process, address) = proxy(&sandbox, server.address(), "--clients 60 --idle 1h");
    let clients: Vec<_> = (0..60).map(|_| End::on(V4)).collect();
    let round = || -> Vec<_> {
        (0..).zip(&clients).map(|(n, client)| client.echo(&[n], address, &server)).collect()
    };
    let upstreams = round();
    assert_eq!(BTreeSet::from_iter(&upstreams).len(), 60);
    End::on(V4).send(b"no room", address);
    assert_eq!(round(), upstreams);
    process.word_after("a client was turned away");

    process.terminate();
    let document = process.pass();
    assert_eq!(
        (&document["delivered"], &document["dropped"]["turned_away"]),
        (&json!(240), &json!(1))
    );
    let last = json!({"name": "bob#30", "address": clients[59].address(), "active": true});
    assert_eq!(document["clients"][59], last);
    assert!(process.log().contains("and 52 more clients"), "{}", process.log());
}

#[cfg(unix)]
#[test]
fn peers_hear_each_other_from_fixed_ports_and_a_stranger_is_named() {
    let (sandbox, peers) = (with_scenario("peers: 2"), [(); 5].map(|()| End::on(V4)));
    let flags: String = peers.iter().map(|it| format!(" --peer 0={}", it.address())).collect();
    let mut process = Process::start(&sandbox, &format!("proxy net.yaml --pcap{flags}"));
    let ports = listeners(&mut process);
    let stranger = End::on(V4);
    stranger.send(b"let me in", ports[0]);
    for (from, to) in (0..5).flat_map(|from| (1..5).map(move |step| (from, (from + step) % 5))) {
        peers[from].send(&[from as u8], ports[to]);
        assert_eq!(peers[to].receive(), (vec![from as u8], ports[from]));
    }
    assert_eq!(process.word_after("packets from "), stranger.address().to_string());

    process.press_ctrl_c();
    let document = process.pass();
    let last = json!({"name": "p1#3", "listen": ports[4], "address": peers[4].address()});
    assert_eq!((&document["peers"][4], &document["server"]), (&last, &Value::Null));
    assert_eq!(document["dropped"]["from_strangers"], 1);
    for line in ["and 4 more links", "5 peers; 20 packets (0 lost)", "1 from no --peer"] {
        assert!(process.log().contains(line), "{}", process.log());
    }
    let capture = format!("analyze reports/{} --json", document["pcap"].as_str().unwrap());
    let flow = &sandbox.lagstorm(&capture).json()["flows"][0];
    assert_eq!([&flow["a"], &flow["b"]], [&json!(peers[0].address()), &json!(peers[1].address())]);
}

#[test]
fn an_idle_client_gives_up_its_seat() {
    let (sandbox, server) = (with_scenario("peers: 2"), End::on(V4));
    let (mut process, address) = proxy(&sandbox, server.address(), "--clients 1 --idle 1s");
    for client in [End::on(V4), End::on(V4)] {
        let name = client.address().to_string();
        client.send(name.as_bytes(), address);
        assert_eq!(server.receive().0, name.as_bytes());
        process.word_after("p1 has gone quiet");
    }
}

#[test]
fn empty_and_largest_datagrams_cross_between_ipv4_and_ipv6() {
    let sandbox = with_scenario("network: {delay: 1ms}");
    let has_ipv6 = UdpSocket::bind(V6).is_ok();
    let pairs = [(V4, V4, 65_507), (V4, V6, 65_507), (V6, V4, 65_507), (V6, V6, 65_527)];
    for (near, far, most) in pairs.into_iter().take(if has_ipv6 { 4 } else { 1 }) {
        // Elsewhere this test's own sockets cannot send so much.
        let most = if cfg!(target_os = "linux") { most } else { 9000 };
        let (client, server) = (End::on(near), End::on(far));
        let (_process, address) = proxy(&sandbox, server.address(), &format!("--listen {near}"));
        for length in [0, 1, most] {
            client.echo(&Vec::from_iter((0..length).map(|n| n as u8)), address, &server);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_server_that_is_not_up_yet_is_waited_for() {
    let (sandbox, client, server) = (with_scenario("peers: 2"), End::on(V4), End::on(V4));
    // It keeps its port from other tests, but refuses all except its own packets.
    server.0.connect(server.address()).unwrap();
    let (mut process, address) = proxy(&sandbox, server.address(), "--idle 1h");
    client.send(b"early", address);
    assert_eq!(process.word_after("nothing listens on "), format!("{};", server.address()));

    let port = server.address();
    drop(server);
    // A process that another test is starting may hold a copy of the socket for a moment.
    let socket = process.poll("the port", |_| UdpSocket::bind(port).ok());
    client.echo(b"on time", address, &End::of(socket));
    let document = stop(process);
    assert_eq!((&document["refusals"], &document["delivered"]), (&json!(1), &json!(3)));
}

#[cfg(unix)]
#[test]
fn a_capture_has_what_was_delivered_and_appears_at_the_end() {
    let sandbox = with_scenario("{name: ../x, links: [{from: p1, to: p2, loss_pattern: x.}]}");
    let (client, server) = (End::on(V4), End::on(V4));
    let (process, address) = proxy(&sandbox, server.address(), "--pcap");
    client.send(b"left out", address);
    client.echo(b"recorded", address, &server);
    let in_reports = || Vec::from_iter(sandbox.files().into_iter().filter(|f| f.contains('/')));
    assert!(!in_reports().iter().any(|file| file.ends_with(".pcapng")));

    let name = format!("proxy/x-port-{}-1.pcapng", address.port());
    assert_eq!(stop(process)["pcap"], name);
    assert_eq!(in_reports(), [format!("reports/{name}")]);
    let file = std::fs::read(sandbox.path(&in_reports()[0])).unwrap();
    let ports_of = |payload: &[u8]| -> Vec<_> {
        let datagrams = file.windows(8 + payload.len()).filter(|it| it.ends_with(payload));
        datagrams.map(|it| [0, 2].map(|at| u16::from_be_bytes([it[at], it[at + 1]]))).collect()
    };
    let [client, server] = [client, server].map(|end| end.address().port());
    assert_eq!(ports_of(b"recorded"), [[client, server], [server, client]]);
    assert!(ports_of(b"left out").is_empty());
}

#[test]
fn it_ends_by_itself_and_keeps_a_users_text_plain() {
    let sandbox = with_scenario(r#"{name: "a\e[2Jb", events: [{at: 1s, crash: p1}]}"#);
    let server = End::on(V4);
    let output =
        sandbox.lagstorm(&format!("proxy net.yaml --to {} --for 1s", server.address().port()));
    let warning = "warning: a proxy changes only links, so it skips these events: `crash`\n";
    assert_eq!((output.status, output.stderr.as_str()), (0, warning));
    assert!(output.stdout.starts_with("Listening on 127.0.0.1:"), "{}", output.stdout);
    assert!(output.stdout.contains("a\\u{1b}[2Jb, seed 0: the server is p2"), "{}", output.stdout);
    assert!(output.stdout.ends_with("No packet has come.\n"), "{}", output.stdout);
    assert_eq!(sandbox.files(), ["net.yaml"]);
}

#[test]
fn what_cannot_work_is_refused() {
    let sandbox = Sandbox::with(&[("net.yaml", "peers: 2"), ("bad.yaml", "network: {ping: 150}")]);
    let (taken, mut text) = (End::on(V4), String::new());
    let port = taken.address().port().to_string();
    for flags in [
        "net.yaml --listen PORT --to PORT",
        "net.yaml --listen 0.0.0.0:PORT --to 127.0.0.1:PORT",
        "net.yaml --listen [::]:PORT --to [::ffff:127.0.0.1]:PORT",
        "net.yaml --listen :PORT --to 0.0.0.0:PORT",
        "net.yaml --to 0",
        "net.yaml --to 70000",
        "net.yaml --to 127.0.0.1",
        "net.yaml --to PORT --for 10",
        "net.yaml --to PORT --clients 0",
        "net.yaml --to PORT --pcap --out net.yaml",
        "bad.yaml --to PORT",
        "net.yaml --peer 0=PORT",
        "net.yaml --peer 7001",
        "net.yaml --peer 0=PORT --to PORT",
        "net.yaml --peer 0=PORT --peer 0=PORT",
        "net.yaml --peer 0=PORT --peer PORT=1",
        "net.yaml --peer PORT=1 --peer 0=[::1]:2",
    ] {
        let limit = if flags.contains("--for") { "" } else { "--for 1s" };
        let output = sandbox.lagstorm(&format!("proxy {} {limit}", flags.replace("PORT", &port)));
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{flags}");
        let error = output.stderr.lines().next().unwrap().replace(&format!(":{port}"), ":PORT");
        writeln!(text, "proxy {flags}\n  {error}").unwrap();
    }
    assert_snapshot("refusals-of-proxy", &text);

    let server = End::on(V4);
    let flags = format!("--listen {port} --to {} --for 1s", server.address());
    let output = sandbox.lagstorm(&format!("proxy net.yaml {flags}"));
    assert_eq!(output.status, 2);
    assert!(output.stderr.starts_with(&format!("error: cannot listen on {}", taken.address())));
}
