use lagstorm_analyzer::{Analyzer, BuiltIn, Cause, Counter, Datagram, Message, Protocol, Report};
use rand::RngExt;

use crate::rig::*;

fn as_told(protocol: BuiltIn, packets: &[Packet]) -> Report {
    report_of(Analyzer::default().with_built_in(protocol), packets)
}

fn types(report: &Report) -> Vec<(&str, u64, u64)> {
    let mut types = Vec::from_iter(
        report
            .bandwidth
            .types
            .iter()
            .map(|it| (it.name.as_str(), it.bytes.packets, it.bytes.payload_bytes)),
    );
    types.sort_unstable();
    types
}

fn rtp(kind: u8, sequence: u16, timestamp: u32, source: u32) -> Vec<u8> {
    [
        &[0x80, kind][..],
        &sequence.to_be_bytes(),
        &timestamp.to_be_bytes(),
        &source.to_be_bytes(),
        &[0; 20],
    ]
    .concat()
}

#[test]
fn rtp_has_a_stream_for_each_source_and_jitter_only_at_a_known_rate() {
    let tick = |index: u16| {
        let at_ms = u64::from(index) * 20 + if index == 50 { 16 } else { 0 };
        [(0, 1), (111, 2), (200, 3)].map(|(kind, source)| {
            Packet::up(at_ms, rtp(kind, index, u32::from(index) * 160, source))
        })
    };
    let report = report_of(
        Analyzer::default(),
        &Vec::from_iter((0..100).filter(|&index| index != 70).flat_map(tick)),
    );
    let streams = Vec::from_iter(
        report.streams.iter().map(|it| (it.id, it.packets, it.lost, it.max_jitter_ms)),
    );
    assert_eq!(streams, [(1, 99, Some(1), Some(1.938)), (2, 99, Some(1), None)]);
    assert_eq!(report.flows[0].undecoded_packets, 99, "RTCP");
    assert_eq!(types(&report), [("payload type 0", 99, 1980), ("payload type 111", 99, 1980)]);
}

#[test]
fn rtps_rates_and_extensions_are_known() {
    for (kind, rate) in [(6, 16_000), (10, 44_100), (16, 11_025), (17, 22_050), (34, 90_000)] {
        let extended = |second: u16| {
            [
                &[0x91][..],
                &rtp(kind, second, u32::from(second) * rate, 1)[1..12],
                &[0; 4],
                &[0, 0, 0, 2],
                &[0; 13],
            ]
            .concat()
        };
        let report = as_told(
            BuiltIn::Rtp,
            &Vec::from_iter(
                (0..3).map(|second| Packet::up(u64::from(second) * 1000, extended(second))),
            ),
        );
        assert_eq!(
            (up(&report).max_jitter_ms, report.bandwidth.bytes.payload_bytes),
            (Some(0.0), 15)
        );
    }
}

#[test]
fn a_speakers_silence_is_no_stall() {
    for (marker, expected) in [(0x80, vec![]), (0, vec![Cause::SenderStall])] {
        let packet = |index: u16| {
            let tick = u32::from(index + index / 100 * 50);
            Packet::up(
                u64::from(tick) * 20,
                rtp(if index == 100 { marker } else { 0 }, index, tick * 160, 1),
            )
        };
        assert_eq!(
            causes(up(&as_told(BuiltIn::Rtp, &Vec::from_iter((0..200).map(packet))))),
            expected
        );
    }
}

fn kcp(command: u8, time: u32, number: u32, data: &[u8]) -> Vec<u8> {
    [
        &[10, u32::from(command), time, number, 0, data.len() as u32]
            .map(u32::to_le_bytes)
            .concat(),
        data,
    ]
    .concat()
}

#[test]
fn kcp_shows_its_round_trips_and_its_resends() {
    let packets = [
        Packet::up(0, [kcp(81, 500, 0, b"ab"), kcp(81, 500, 1, b"cd")].concat()),
        Packet::down(40, [kcp(82, 500, 0, b""), kcp(82, 500, 1, b"")].concat()),
        Packet::up(100, kcp(81, 600, 3, b"ef")),
        Packet::up(300, [kcp(81, 800, 2, b"gh"), kcp(81, 800, 3, b"ef")].concat()),
        Packet::down(340, kcp(84, 0, 0, b"")),
        Packet::down(341, kcp(85, 0, 0, b"")),
        Packet::down(342, [kcp(82, 0, 0, b""), vec![11; 24]].concat()),
        Packet::down(343, &kcp(81, 0, 0, b"abc")[..25]),
    ];
    let report = as_told(BuiltIn::Kcp, &packets);
    let (stream, recovery) = (up(&report), up(&report).recovery.as_ref().unwrap());
    assert_eq!(
        (stream.protocol.as_deref(), stream.id, stream.lost, stream.duplicates),
        (Some("kcp"), 10, Some(1), Some(0))
    );
    assert_eq!(
        (
            recovery.by_resending,
            recovery.mean_resend_ms,
            report.flows[0].rtt.as_ref().unwrap().p50_ms
        ),
        (1, Some(200.0), 40.0)
    );
    assert_eq!(types(&report), [("ack", 1, 0), ("data", 3, 10), ("window", 1, 0)]);
}

const MAGIC: &[u8] = b"\x00\xff\xff\x00\xfe\xfe\xfe\xfe\xfd\xfd\xfd\xfd\x12\x34\x56\x78";

#[test]
fn raknet_shows_its_handshake_acks_and_reliable_messages() {
    let reliable = |number: u8| vec![0x60, 0, 16, number, 0, 0, 0, 0, 0, 0, 7, 7];
    let split = [&[0x30, 0, 8][..], &[0; 17], &[7]].concat();
    let packets = [
        Packet::up(0, [&[1][..], &[0; 8], MAGIC].concat()),
        Packet::down(10, [&[0x1c][..], &[0; 16], MAGIC].concat()),
        Packet::up(20, [&[5][..], MAGIC, &[11]].concat()),
        Packet::down(30, [&[6][..], MAGIC].concat()),
        Packet::up(100, [vec![0x84, 0, 0, 0], reliable(0), reliable(1)].concat()),
        Packet::down(130, [0xc0, 0, 1, 1, 0, 0, 0]),
        Packet::up(200, [vec![0x84, 2, 0, 0], reliable(3)].concat()),
        Packet::down(230, [0xa0, 0, 1, 1, 1, 0, 0]),
        Packet::up(240, [vec![0x84, 3, 0, 0], reliable(2)].concat()),
        Packet::down(270, [0xe0, 0, 0, 0, 0, 0, 1, 0, 2, 0, 0, 3, 0, 0]),
        Packet::up(300, [vec![0x84, 4, 0, 0], split].concat()),
        Packet::up(301, [0x84, 5, 0, 0, 0x61, 0, 8, 1]),
        Packet::up(302, []),
        Packet::up(303, [0x33; 30]),
    ];
    let report = report_of(Analyzer::default(), &packets);
    let (flow, recovery) = (&report.flows[0], up(&report).recovery.as_ref().unwrap());
    assert_eq!(
        (flow.protocol.as_deref(), flow.server, flow.undecoded_packets),
        (Some("raknet"), Some(server()), 3)
    );
    assert_eq!(
        (up(&report).lost, recovery.by_resending, flow.rtt.as_ref().unwrap().max_ms),
        (Some(1), 1, 30.0)
    );
    assert!(
        types(&report).contains(&("reliable", 3, 8))
            && types(&report).contains(&("unreliable", 1, 1))
    );

    let refused = [
        packets[2].clone(),
        Packet::down(30, [&[0x19, 10][..], MAGIC].concat()),
        Packet::down(31, [&[0x14][..], MAGIC].concat()),
    ];
    assert_eq!(
        report_of(Analyzer::default(), &refused).flows[0].mismatches,
        ["the version is 11 at one end and 10 at the other"]
    );
}

#[test]
fn noise_is_taken_for_no_protocol() {
    let mut random = random(5);
    let packet = |index: u64| {
        let payload =
            Vec::from_iter((0..random.random_range(0..80)).map(|_| random.random::<u8>()));
        Packet { src: (client().ip(), index as u16 % 100).into(), ..Packet::up(index, payload) }
    };
    let packets = Vec::from_iter((0..30_000).map(packet));
    let report = report_of(Analyzer::default(), &packets);
    assert_eq!(
        (report.streams.len(), report.undecoded.len(), report.undecoded[0].packets),
        (0, 100, 300)
    );
    assert_eq!(as_told(BuiltIn::Kcp, &packets).warnings, ["no datagram is of the protocol `kcp`"]);
}

#[test]
fn a_few_datagrams_that_fit_by_chance_decide_nothing() {
    // Each has a counter where a protocol has its command, and zeros where that has a length.
    let like_kcp =
        |tick: u8| [&b"GAME"[..], &[tick, 0, 0, 0], &[9; 4], &[tick, 0, 0, 0], &[0; 8]].concat();
    let like_enet = |tick: u8| vec![0, 0, tick, 0, 0, 0, 0, tick, 0, 0];
    let like_netcode = |tick: u8| [&[0x15, tick][..], &[0; 20]].concat();
    let one_ping = |tick: u8| if tick == 0 { [&[1; 9][..], MAGIC].concat() } else { vec![0x33; 9] };
    for payload in [like_kcp, like_enet, like_netcode, one_ping] {
        let packets =
            Vec::from_iter((0..=255).map(|it| Packet::up(u64::from(it) * 20, payload(it))));
        let report = report_of(Analyzer::default(), &packets);
        assert_eq!((&report.flows[0].protocol, up(&report).packets), (&None, 256));
    }
}

#[test]
fn enet_and_netcode_refuse_what_is_not_theirs() {
    let ping = |header: &[u8], channel| [header, &[0x85, channel, 0, 1]].concat();
    let enet = [ping(&[0x80, 0, 0, 9], 0), ping(&[0, 0], 0xff), vec![0x40, 0, 1, 2], vec![0x80, 0]];
    let tag = Vec::from_iter(1..=16);
    let netcode = [&[0x14, 1][..], &[0x25, 1, 0], &[0x17, 1], &[0x10, 1], &[0x55]];
    for (protocol, payloads) in [
        (BuiltIn::Enet, enet.to_vec()),
        (BuiltIn::Netcode, netcode.map(|header| [header, &tag].concat()).to_vec()),
    ] {
        let packets = Vec::from_iter(payloads.into_iter().map(|it| Packet::up(0, it)));
        assert!(as_told(protocol, &packets).streams.is_empty(), "{protocol:?}");
    }
}

#[test]
fn enets_numbers_survive_reordering_and_a_jump() {
    let unreliable = |(index, (after, number)): (u64, (u16, u16))| {
        let fields = [0, 0x0700, after, number, 0].map(u16::to_be_bytes);
        Packet::up(index * 20, fields.concat())
    };
    let numbers = [(0, 1), (0, 2), (0, 4), (1, 1), (0, 3), (1, 2), (1, 9000), (1, 9001), (1, 9003)];
    let report = as_told(BuiltIn::Enet, &Vec::from_iter((0..).zip(numbers).map(unreliable)));
    assert_eq!((up(&report).lost, up(&report).reordered), (Some(1), Some(1)));
}

#[test]
fn a_protocol_that_begins_late_is_still_found() {
    let packet = |index: u16| {
        Packet::up(
            u64::from(index) * 20,
            if index < 500 { vec![0; 30] } else { rtp(0, index, 0, 1) },
        )
    };
    let report = report_of(Analyzer::default(), &Vec::from_iter((0..3000).map(packet)));
    assert!(
        report.undecoded.is_empty() && up(&report).packets > 1800 && up(&report).lost == Some(0)
    );
}

/// It numbers the packets of each flow by itself.
#[derive(Clone)]
struct Counting(u64);

impl Protocol for Counting {
    fn name(&self) -> &str {
        "counting"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        self.0 += 2;
        message.sequence = Some(Counter::new(self.0, 64));
        message.kind = format!(
            "{:?} {} {} {} {:?}",
            datagram.at(),
            datagram.src(),
            datagram.dst(),
            datagram.length(),
            datagram.payload()
        );
        message.version = Some(self.0);
        message.header_bytes = usize::MAX;
        true
    }
}

#[test]
fn a_protocol_can_be_a_trait_with_state_for_each_flow() {
    let packets = [numbered(0..100), vec![Packet { dst: client(), ..Packet::up(0, []) }]].concat();
    let report = report_of(Analyzer::default().with_protocol(Counting(0)), &packets);
    assert_eq!(
        (up(&report).lost, up(&report).versions.len(), &report.streams[1].versions[..]),
        (Some(99), 8, &[2][..])
    );
    assert!(
        types(&report).contains(&("other", 37, 0))
            && types(&report).contains(&(
                "Some(20ms) 192.0.2.1:5000 192.0.2.200:7777 2 [0, 1]",
                1,
                0
            ))
    );
}

#[test]
fn every_rtp_packet_counts_towards_its_jitter() {
    let jitter = |stamp: &dyn Fn(u32) -> u32, late_ms: &dyn Fn(u32) -> u64| {
        let packet =
            |it: u32| Packet::up(u64::from(it) * 20 + late_ms(it), rtp(0, it as u16, stamp(it), 1));
        as_told(BuiltIn::Rtp, &Vec::from_iter((0..100).map(packet))).streams[0].max_jitter_ms
    };
    let jumping = jitter(&|it| it * 160 + it / 50 * 8 * 16_000, &|_| 0);
    let stalling = jitter(&|it| it * 160, &|it| u64::from(it / 50) * 16_000);
    assert_eq!([jumping, stalling], [Some(1000.0); 2]);
}

#[test]
fn a_flow_has_only_so_many_streams() {
    let packets = (0..200).map(|source| Packet::up(source.into(), rtp(0, 1, 0, source)));
    let report = as_told(BuiltIn::Rtp, &Vec::from_iter(packets));
    assert_eq!((report.streams.len(), report.flows[0].undecoded_packets), (128, 72));
}

#[test]
fn an_ack_before_the_first_numbered_packet_is_of_the_same_session() {
    let packets =
        [Packet::up(0, [0xc0, 0, 1, 1, 0, 0, 0]), Packet::up(9, [0x84, 0, 0, 0, 0, 0, 8, 7])];
    let report = as_told(BuiltIn::RakNet, &packets);
    assert_eq!((up(&report).packets, up(&report).sessions), (2, 1));
}
