//! The traffic of the real KCP, ENet and netcode.io libraries, over simulated links.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use lagstorm_analyzer::{Analyzer, Cause, Datagram, Fit, Report, Stream, Unknown};
use lagstorm_link::{Conditions, Distribution, Link, Reorder};
use lagstorm_scenario::GameInfo;
use renetcode::{
    ClientAuthentication, NetcodeClient, NetcodeServer, ServerAuthentication, ServerConfig,
    ServerResult,
};
use rusty_enet::{Host, HostSettings, PeerID, ReadWrite};

use crate::rig::*;

/// One end of a connection. It is called each millisecond with what has come, and gives what it sends.
type End = Box<dyn FnMut(u64, Vec<Vec<u8>>) -> Vec<Vec<u8>>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Vantage {
    /// As the proxy records.
    Arrivals,
    Client,
    Server,
}

const VANTAGES: [Vantage; 3] = [Vantage::Arrivals, Vantage::Client, Vantage::Server];

/// A ping of 80 ms, unless `change` says otherwise. It is given the time, and 0 for the client's link.
fn capture(
    mut ends: [End; 2],
    seconds: u64,
    vantage: Vantage,
    change: impl Fn(u64, usize, &mut Conditions),
) -> Vec<Packet> {
    let mut links = [1, 2].map(|seed| Link::new(seed, Conditions::default()));
    let (mut inboxes, mut packets) = ([Vec::<Packet>::new(), Vec::new()], Vec::new());
    for (now, end) in (0..seconds * 1000).flat_map(|now| [(now, 0), (now, 1)]) {
        inboxes[end].sort_by_key(|it| it.at);
        let arrived = inboxes[end].extract_if(.., |it| it.at <= ms(now)).map(|it| it.payload);
        for payload in ends[end](now, arrived.collect()) {
            let mut conditions = Conditions::default();
            conditions.delay = ms(40);
            change(now, end, &mut conditions);
            links[end].set_conditions(conditions);
            let sent = if end == 0 { Packet::up(now, payload) } else { Packet::down(now, payload) };
            let arrivals = links[end].send(now * 1000, 0).arrival().map_or(vec![], |it| {
                let arrived = Packet { at: Duration::from_micros(it.at_micros), ..sent.clone() };
                vec![arrived; 1 + usize::from(it.is_duplicated)]
            });
            inboxes[1 - end].extend(arrivals.clone());
            let is_seen_leaving = vantage == [Vantage::Client, Vantage::Server][end];
            packets.extend(if is_seen_leaving { vec![sent] } else { arrivals });
        }
    }
    packets.sort_by_key(|packet| packet.at);
    packets
}

fn lossy(_: u64, _: usize, link: &mut Conditions) {
    link.loss = 0.05;
}

fn read(packets: &[Packet]) -> Report {
    report_of(Analyzer::default(), packets)
}

fn rate(stream: &Stream) -> Option<f64> {
    stream.loss.as_ref().map(|loss| loss.rate)
}

/// Each direction that crossed the network before the capture has the links' 5%, and the other is unknown.
#[track_caller]
fn assert_loss(report: &Report, vantage: Vantage) {
    for (stream, sender) in [(up(report), Vantage::Client), (down(report), Vantage::Server)] {
        if vantage == sender {
            assert!(stream.unknown.contains(&Unknown::LossBeyondCapture), "{vantage:?} {stream:?}");
        } else {
            let rate = rate(stream).unwrap();
            assert!((0.035..0.065).contains(&rate), "{vantage:?}: {rate} from {}", stream.src);
        }
    }
    assert!(report.cheats.is_empty(), "{vantage:?}: {:?}", report.cheats);
}

fn network_ms(report: &Report) -> f64 {
    report.flows[0].rtt.as_ref().map(|rtt| rtt.p50_ms - rtt.waiting_ms).unwrap()
}

/// Tells a game that sends 30 messages a second whether one has fallen due since it last asked.
fn metronome() -> impl FnMut(u64) -> bool {
    let mut sent = u64::MAX;
    move |now| std::mem::replace(&mut sent, now * 30 / 1000) != sent
}

/// An end that runs only every `tick` milliseconds.
fn on_ticks(mut end: End, tick: u64) -> End {
    let mut waiting = Vec::new();
    Box::new(move |now, arrived| {
        waiting.extend(arrived);
        if now % tick == 0 { end(now, std::mem::take(&mut waiting)) } else { Vec::new() }
    })
}

#[derive(Clone, Default)]
struct Outbox(Rc<RefCell<Vec<Vec<u8>>>>);

impl Write for Outbox {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().push(datagram.to_vec());
        Ok(datagram.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Its timer starts at `start`.
fn kcp(start: u64, sends: bool, is_fast: bool) -> End {
    let outbox = Outbox::default();
    let mut kcp = kcp::Kcp::new(7, outbox.clone());
    if is_fast {
        kcp.set_nodelay(true, 10, 2, true);
    }
    let mut is_due = metronome();
    Box::new(move |now, arrived| {
        arrived.iter().for_each(|datagram| drop(kcp.input(datagram)));
        while kcp.recv(&mut [0; 64]).is_ok() {}
        if sends && is_due(now) {
            kcp.send(&now.to_le_bytes()).unwrap();
        }
        if now >= start {
            kcp.update((now + 9000 * start) as u32).unwrap();
        }
        outbox.0.take()
    })
}

#[test]
fn default_kcp_shows_its_loss_and_how_much_of_a_round_trip_is_its_flush() {
    for (vantage, start) in VANTAGES.into_iter().flat_map(|it| [3, 28, 50, 85].map(|at| (it, at))) {
        let report =
            read(&capture([kcp(0, true, false), kcp(start, true, false)], 300, vantage, lossy));
        assert_eq!(
            (report.flows[0].protocol.as_deref(), report.flows[0].undecoded_packets),
            (Some("kcp"), 0)
        );
        assert_loss(&report, vantage);
        let [least, most] = report.flows[0].rtt.as_ref().unwrap().network_ms.unwrap();
        assert!((least..=most).contains(&80.0), "{vantage:?} {start}: {least} to {most}");
        assert_near(network_ms(&report), 80.0, 50.0);

        let fitted = Fit::new("kcp").to(&report, &[GameInfo::new("game")]).unwrap();
        let [there, back] = [[0, 1], [1, 0]].map(|[a, b]| fitted.scenario.conditions(a, b));
        assert_near((there.delay + back.delay).as_secs_f64() * 1e3, network_ms(&report), 5.0);
        [there, back].iter().for_each(|it| assert_near(it.loss + it.burst_loss.rate, 0.05, 0.02));
        assert!(fitted.notes.iter().any(|note| note.contains("flush")), "{:?}", fitted.notes);
        assert!(!causes(up(&report)).contains(&Cause::SenderStall), "it waits to resend");
    }
}

#[test]
fn default_kcp_one_way_shows_the_loss_of_its_acks_and_does_not_guess_the_rest() {
    // At the sender, a lost message and a lost ack look alike.
    for (vantage, expected) in VANTAGES.into_iter().zip([0.05, 0.0975, 0.05]) {
        let report =
            read(&capture([kcp(0, true, false), kcp(28, false, false)], 300, vantage, lossy));
        assert_near(rate(down(&report)).unwrap(), expected, 0.02);
        assert_eq!((up(&report).lost, up(&report).duplicates), (None, None), "{vantage:?}");
        let fitted = Fit::new("kcp").to(&report, &[GameInfo::new("game")]).unwrap();
        assert_near(fitted.scenario.conditions(0, 1).loss, expected, 0.03);
    }
}

#[test]
fn fast_kcp_shows_its_loss_and_its_ping() {
    for vantage in VANTAGES {
        let report = read(&capture([kcp(0, true, true), kcp(3, true, true)], 100, vantage, lossy));
        assert_loss(&report, vantage);
        assert_near(network_ms(&report), 80.0, 15.0);
        assert_eq!(report.flows[0].rtt.as_ref().unwrap().network_ms, None);
    }
}

fn uneven(_: u64, _: usize, link: &mut Conditions) {
    (link.jitter, link.duplicate) = (jitter(10, Distribution::Uniform), 0.05);
    link.reorder = Reorder::new(0.03, ms(50));
}

#[test]
fn resends_copies_and_reordering_are_not_loss() {
    for ends in [
        [kcp(0, true, false), kcp(28, true, false)],
        [kcp(0, true, true), kcp(3, true, true)],
        [0, 1].map(|end| enet(end, Sends::Reliable, |_| {})),
    ] {
        let report = read(&capture(ends, 100, Vantage::Arrivals, uneven));
        for stream in &report.streams {
            assert!(rate(stream).unwrap() < 0.005, "{:?} {:?}", stream.protocol, stream.loss);
            let copied = stream.duplicates.unwrap() as f64 / stream.packets as f64;
            assert!((0.01..0.07).contains(&copied), "{:?}: {copied}", stream.protocol);
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Sends {
    Nothing,
    Reliable,
    Unreliable,
    Unsequenced,
    /// Unreliably, as ENet does by default: it drops some itself when round trips rise.
    Throttled,
    /// On two channels, with now and then a message that takes several datagrams.
    Everything,
}

fn enet(end: usize, sends: Sends, change: fn(&mut HostSettings)) -> End {
    use rusty_enet::{Packet, PacketKind};
    let clock = Rc::new(Cell::new(0));
    let time = clock.clone();
    let mut settings = HostSettings {
        peer_limit: 1,
        // The 16 bits of its timestamps wrap within the first seconds.
        time: Box::new(move || ms(time.get() + 60_000)),
        seed: Some(1),
        ..HostSettings::default()
    };
    change(&mut settings);
    let mut host = Host::new(ReadWrite::<SocketAddr, Infallible>::new(), settings).unwrap();
    let other = [server(), client()][end];
    if end == 0 {
        host.connect(other, 2, 0).unwrap();
    }
    let mut is_due = metronome();
    Box::new(move |now, arrived| {
        clock.set(now);
        arrived.into_iter().for_each(|datagram| host.socket_mut().write(other, datagram));
        let peer = host.peer_mut(PeerID(0));
        let mut send = |channel, length, kind| {
            // It is refused until the handshake is over.
            let _ = peer.send(channel, &Packet::new(&vec![7; length][..], kind));
        };
        let unreliable = |sequenced| PacketKind::AlwaysUnreliable { sequenced };
        match sends {
            _ if !is_due(now) => {}
            Sends::Nothing => {}
            Sends::Reliable => send(0, 40, PacketKind::Reliable),
            Sends::Unreliable => send(0, 40, unreliable(true)),
            Sends::Throttled => send(0, 40, PacketKind::Unreliable { sequenced: true }),
            Sends::Unsequenced => send(0, 40, unreliable(false)),
            Sends::Everything => {
                send(0, if now % 2000 == 0 { 3000 } else { 40 }, unreliable(true));
                send(1, 10, unreliable(true));
                if now % 500 == 100 {
                    send(1, if now % 3000 == 100 { 3000 } else { 10 }, PacketKind::Reliable);
                }
            }
        }
        while host.service().unwrap().is_some() {}
        std::iter::from_fn(|| host.socket_mut().read()).map(|(_, datagram)| datagram).collect()
    })
}

#[test]
fn enet_shows_its_loss_and_its_ping_however_it_sends() {
    let all = [Sends::Reliable, Sends::Unreliable, Sends::Unsequenced, Sends::Everything];
    for (vantage, sends) in VANTAGES.into_iter().flat_map(|it| all.map(|sends| (it, sends))) {
        let report =
            read(&capture([0, 1].map(|end| enet(end, sends, |_| {})), 100, vantage, lossy));
        let flow = &report.flows[0];
        assert_eq!(
            (flow.protocol.as_deref(), flow.server, flow.undecoded_packets, up(&report).sessions),
            (Some("enet"), Some(server()), 0, 1)
        );
        assert_loss(&report, vantage);
        assert_near(network_ms(&report), 80.0, 3.0);
    }
}

#[test]
fn enet_on_a_games_ticks_and_a_jittery_path_has_its_ping_and_no_false_spikes() {
    for vantage in VANTAGES {
        let ends = [0, 1].map(|end| on_ticks(enet(end, Sends::Throttled, |_| {}), 17 - end as u64));
        let report = read(&capture(ends, 200, vantage, |_, _, link| {
            (link.loss, link.jitter) = (0.05, jitter(15, Distribution::Normal));
        }));
        assert_loss(&report, vantage);
        assert_near(network_ms(&report), 80.0, 12.0);
        assert!(report.streams.iter().all(|it| it.spike_count <= 1), "{vantage:?}");
    }
}

#[test]
fn enet_is_found_without_its_handshake_with_checksums_and_when_idle() {
    let checked =
        |settings: &mut HostSettings| settings.checksum = Some(Box::new(rusty_enet::crc32));
    let ends = [enet(0, Sends::Everything, checked), enet(1, Sends::Nothing, checked)];
    let report = read(&capture(ends, 600, Vantage::Arrivals, lossy)[200..]);
    assert_eq!(
        (report.flows[0].protocol.as_deref(), report.flows[0].undecoded_packets),
        (Some("enet"), 0)
    );
    assert_loss(&report, Vantage::Arrivals);
    assert!(up(&report).recovery.as_ref().unwrap().updates > 1000);
}

#[test]
fn an_outage_of_enet_is_a_loss_burst() {
    let ends = [0, 1].map(|end| enet(end, Sends::Unreliable, |_| {}));
    let cut =
        |now, end, link: &mut Conditions| link.is_cut = end == 0 && (9000..10_000).contains(&now);
    let report = read(&capture(ends, 20, Vantage::Arrivals, cut));
    assert_eq!((causes(up(&report)), up(&report).lost), (vec![Cause::LossBurst], Some(30)));
    assert_eq!(down(&report).lost, Some(0));
}

#[test]
fn loss_is_unknown_where_commands_are_compressed_or_cut_off() {
    let packed = |settings: &mut HostSettings| {
        settings.compressor = Some(Box::new(rusty_enet::RangeCoder::new()))
    };
    let ends = [0, 1].map(|end| enet(end, Sends::Reliable, packed));
    let report = read(&capture(ends, 10, Vantage::Arrivals, |_, _, _| {}));
    assert_eq!((report.flows[0].protocol.as_deref(), up(&report).lost), (Some("enet"), None));

    for (ends, kept, protocol) in [
        ([0, 1].map(|end| enet(end, Sends::Everything, |_| {})), 54, "enet"),
        ([kcp(0, true, false), kcp(28, true, false)], 100, "kcp"),
    ] {
        let mut analyzer = Analyzer::default();
        for it in capture(ends, 20, Vantage::Arrivals, lossy) {
            let start = &it.payload[..it.payload.len().min(kept)];
            analyzer
                .push(&Datagram::new(it.at, it.src, it.dst, start).with_length(it.payload.len()));
        }
        let report = analyzer.report();
        assert_eq!((report.flows[0].protocol.as_deref(), up(&report).lost), (Some(protocol), None));
    }
}

fn netcode() -> [End; 2] {
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: 7,
        client_id: 1,
        server_addr: server(),
        user_data: None,
    };
    let mut player = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    let mut host = NetcodeServer::new(ServerConfig {
        current_time: Duration::ZERO,
        max_clients: 1,
        protocol_id: 7,
        public_addresses: vec![server()],
        authentication: ServerAuthentication::Unsecure,
    });
    let reply = |result: ServerResult| match result {
        ServerResult::PacketToSend { payload, .. }
        | ServerResult::ClientConnected { payload, .. } => Some(payload.to_vec()),
        _ => None,
    };
    let mut is_due = metronome();
    let player = move |now, arrived: Vec<Vec<u8>>| {
        arrived.into_iter().for_each(|mut datagram| _ = player.process_packet(&mut datagram));
        let mut sent = Vec::from_iter(player.update(ms(1)).map(|(datagram, _)| datagram.to_vec()));
        let input = is_due(now).then(|| player.generate_payload_packet(&[7; 12]).ok());
        sent.extend(input.flatten().map(|(_, datagram)| datagram.to_vec()));
        sent
    };
    let mut is_due = metronome();
    let host = move |now, arrived: Vec<Vec<u8>>| {
        host.update(ms(1));
        let answer = |mut datagram: Vec<u8>| reply(host.process_packet(client(), &mut datagram));
        let mut sent = Vec::from_iter(arrived.into_iter().filter_map(answer));
        sent.extend(reply(host.update_client(1)));
        let state = is_due(now).then(|| host.generate_payload_packet(1, &[7; 90]).ok());
        sent.extend(state.flatten().map(|(_, datagram)| datagram.to_vec()));
        sent
    };
    [Box::new(player), Box::new(host)]
}

#[test]
fn netcode_shows_its_loss_with_or_without_its_handshake() {
    let packets = capture(netcode(), 100, Vantage::Arrivals, lossy);
    for (packets, known_server) in [(&packets[..], Some(server())), (&packets[100..], None)] {
        let report = read(packets);
        let flow = &report.flows[0];
        assert_eq!(
            (flow.protocol.as_deref(), flow.server, flow.undecoded_packets, &flow.rtt),
            (Some("netcode"), known_server, 0, &None)
        );
        assert_loss(&report, Vantage::Arrivals);
        assert_eq!((up(&report).sessions, down(&report).sessions), (1, 1));
    }
}

#[test]
fn a_live_flow_proves_its_protocol_a_datagram_at_a_time_and_loses_none() {
    let ends = [[kcp(0, true, false), kcp(28, true, false)], netcode()];
    for (ends, protocol) in ends.into_iter().zip(["kcp", "netcode"]) {
        let mut analyzer = Analyzer::default();
        for packet in capture(ends, 3, Vantage::Arrivals, |_, _, _| {}) {
            push(&mut analyzer, &[packet]);
            analyzer.poll_progress();
        }
        let flow = &analyzer.report().flows[0];
        assert_eq!((flow.protocol.as_deref(), flow.undecoded_packets), (Some(protocol), 0));
    }
}
