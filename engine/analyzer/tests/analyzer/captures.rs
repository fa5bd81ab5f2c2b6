use std::io::{Read, Write};
use std::sync::Mutex;

use flate2::write::GzEncoder;
use lagstorm_analyzer::{Analyzer, Unknown};

use crate::files::*;

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn pcapng(count: u64) -> Vec<u8> {
    let packets = (0..count).map(|index| LITTLE.packet(0, index, &datagram(b"abc")));
    [LITTLE.section(), LITTLE.interface(RAW, &[])].into_iter().chain(packets).flatten().collect()
}

#[test]
fn every_link_type_gives_the_same_datagram() {
    for (packet, kind) in
        [(datagram(b"abc"), [8, 0]), (ipv6(17, &udp([1, 2], b"abc")), [0x86, 0xdd])]
    {
        let headers = [
            (1, [&[0; 12][..], &kind].concat()),
            (1, [&[0; 12][..], &[0x88, 0xa8, 0, 1, 0x81, 0, 0, 2], &kind].concat()),
            (1, [&[0; 12][..], &[0x88, 0x64, 0x11, 0, 0, 1, 0, 0, 0, 0x21]].concat()),
            (1, [&[0; 12][..], &[0x88, 0x47, 0, 1, 0, 64, 0, 2, 1, 64]].concat()),
            (1, [&[0; 12][..], &[0, 99, 0xaa, 0xaa, 3, 0, 0, 0], &kind].concat()),
            (113, [&[0; 14][..], &kind].concat()),
            (276, [&kind[..], &[0; 18]].concat()),
            (0, vec![2, 0, 0, 0]),
            (108, vec![0, 0, 0, 30]),
            (RAW, vec![]),
            (228, vec![]),
        ];
        for (link_type, header) in headers {
            let padded = [&header[..], &packet, &[0; 9]].concat();
            assert_eq!(totals(&pcap(link_type, &[padded, header])), [2, 1, 3, 1], "{link_type}");
        }
    }
    let arp = [&[0; 12][..], &[8, 6], &datagram(b"")].concat();
    assert_eq!(totals(&pcap(1, &[arp])), [1, 0, 0, 0]);
    assert!(
        read(&pcap(147, &[datagram(b"")])).unwrap().warnings[0]
            .starts_with("link type 147 is not supported")
    );
}

#[test]
fn only_outermost_udp_counts_and_by_its_own_length() {
    let inner = datagram(&[0; 100]);
    let counts = |frame: Vec<u8>| totals(&pcap(RAW, &[frame]))[1..3].to_vec();
    assert_eq!(counts(inner[..30].to_vec()), [1, 100], "cut by the snap length");
    assert_eq!(counts(datagram(&inner)), [1, 128]);
    assert_eq!(counts(ipv4(4, 0, &inner)), [1, 100]);
    assert_eq!(counts(ipv4(47, 0, &[&[0x20, 0, 8, 0, 0, 0, 0, 1][..], &inner].concat())), [1, 100]);
    assert_eq!(
        counts(ipv6(0, &[&[17, 0, 1, 4, 0, 0, 0, 0][..], &udp([1, 2], b"ab")].concat())),
        [1, 2]
    );
    for (kind, header) in [([0x65, 0x58], 0), ([0x88, 0xbe], 8), ([0x22, 0xeb], 12)] {
        let mirrored = [&[0, 0][..], &kind, &vec![0; header + 12], &[8, 0], &inner].concat();
        assert_eq!(counts(ipv4(47, 0, &mirrored)), [1, 100]);
    }
    let halves = [ipv4(4, 0x2000, &inner[..64]), ipv4(4, 8, &inner[64..])];
    assert_eq!(totals(&pcap(RAW, &halves)), [2, 1, 100, 1]);
    let nested = (0..9).fold(inner.clone(), |packet, _| ipv4(4, 0, &packet));
    for other in [
        ipv4(1, 0, &[&[3; 8][..], &inner].concat()),
        ipv4(6, 0, &[0; 20]),
        ipv4(6, 0x2000, &[0; 24]),
        inner[..26].to_vec(),
        nested,
    ] {
        assert_eq!(counts(other), [0, 0]);
    }
}

#[test]
fn fragments_count_once_and_only_when_whole() {
    let whole = udp([1, 2], &[9; 40]);
    let v4 = |at: usize, is_last: bool| {
        ipv4(17, (u16::from(!is_last) << 13) | (at as u16 / 8), &whole[at..at + 16])
    };
    let v6 = |at: usize, is_last: bool| {
        ipv6(
            0,
            &[
                &[44, 0, 1, 4, 0, 0, 0, 0],
                &[17, 0, 0, at as u8 | u8::from(!is_last), 0, 0, 0, 5],
                &whole[at..at + 16],
            ]
            .concat(),
        )
    };
    for piece in [&v4 as &dyn Fn(usize, bool) -> Vec<u8>, &v6] {
        let [a, b, c] = [piece(0, false), piece(16, false), piece(32, true)];
        assert_eq!(
            totals(&pcap(RAW, &[c.clone(), a.clone(), a.clone(), b.clone()])),
            [4, 1, 40, 1]
        );
        let snapped = [&a, &b, &c].map(|frame| frame[..frame.len() - 6].to_vec());
        assert_eq!(totals(&pcap(RAW, &snapped)), [3, 1, 40, 1]);
        let report = read(&pcap(RAW, &[a.clone(), c.clone()])).unwrap();
        assert!(report.udp_datagrams == 0 && report.warnings[0].ends_with("left out: 1"));
        assert_eq!(
            totals(&LITTLE.pcap(0xa1b2_c3d4, RAW, &[([0, 0], a), ([0, 0], b), ([31, 0], c)]))[1],
            0,
            "too late"
        );
    }
    assert_eq!(totals(&pcap(RAW, &[ipv4(17, 0x1fff, &[0; 100])]))[1], 0);
}

#[test]
fn times_are_read_in_any_order_and_resolution() {
    let times = |file: &[u8]| {
        read(file).map(|report| (report.start_s.unwrap(), report.duration_s)).unwrap()
    };
    let frame = datagram(b"");
    for writer in [LITTLE, BIG] {
        for (magic, second) in [(0xa1b2_c3d4, 1_000_000), (0xa1b2_3c4d, 1_000_000_000)] {
            let file = writer.pcap(
                magic,
                RAW,
                &[([100, second / 2], frame.clone()), ([102, 0], frame.clone())],
            );
            assert_eq!([times(&file), times(&gzipped(&file))], [(100.5, 1.5); 2]);
        }
        for (resolution, second) in
            [(6, 1_000_000), (9, 1_000_000_000), (1, 10), (12, 1_000_000_000_000), (0x8a, 1024)]
        {
            let options = [
                writer.option(2, b"\xff not UTF-8"),
                writer.option(9, &[resolution]),
                writer.option(14, &writer.number(90, 8)),
            ];
            let packets =
                [21, 24].map(|halves| writer.packet(1, halves * second / 2, &frame)).concat();
            assert_eq!(
                times(
                    &[
                        writer.section(),
                        writer.interface(1, &[]),
                        writer.interface(RAW, &options),
                        packets
                    ]
                    .concat()
                ),
                (100.5, 1.5)
            );
        }
    }
}

#[test]
fn a_pcapng_may_have_several_sections_and_every_kind_of_block() {
    let frame = datagram(b"abc");
    let length = BIG.number(frame.len() as u64, 4);
    let blocks = [
        pcapng(1),
        BIG.section(),
        BIG.interface(RAW, &[]),
        BIG.block(3, &[length.clone(), frame.clone()]),
        BIG.block(2, &[vec![0; 12], length.clone(), length, frame]),
        BIG.block(0xbad, &[vec![1; 9]]),
        BIG.block(
            4,
            &[
                BIG.option(1, b"\x0a\0\0\x01ann\0x\0"),
                BIG.option(2, b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01six\0"),
                BIG.option(3, b"mac"),
            ],
        ),
        BIG.block(5, &[vec![0; 12], BIG.option(5, &BIG.number(2, 8))]),
        BIG.block(5, &[vec![0; 12], BIG.option(5, &BIG.number(3, 8))]),
    ];
    let report = read(&blocks.concat()).unwrap();
    assert_eq!((report.packets, report.udp_payload_bytes, report.names.len()), (3, 9, 2));
    assert_eq!(
        [report.name_of(report.flows[0].a), report.name_of(report.flows[0].b)],
        ["ann:1000", "10.0.0.2:2000"]
    );
    assert!(
        report.warnings[0].contains("dropped 3 packets") && report.warnings[1].contains("no time")
    );
}

#[test]
fn packets_with_no_time_or_an_earlier_one_are_counted_and_not_timed() {
    let simple = LITTLE.block(3, &[LITTLE.number(28, 4), datagram(b"")]);
    let report = read(&[pcapng(0), simple.repeat(50)].concat()).unwrap();
    assert_eq!((report.start_s, &report.undecoded[0].gaps), (None, &None));
    assert!(report.undecoded[0].unknown.contains(&Unknown::Timing));

    let frames = Vec::from_iter(
        (0..100).map(|index| ([1000 - index / 50 * 500, index % 50 * 20_000], datagram(b""))),
    );
    let report = read(&LITTLE.pcap(0xa1b2_c3d4, RAW, &frames)).unwrap();
    assert_eq!(
        (report.duration_s, report.undecoded[0].gaps.as_ref().unwrap().max_ms),
        (500.98, 20.0)
    );
    assert!(report.warnings[0].contains("went back"));
}

#[test]
fn a_file_that_is_cut_off_anywhere_gives_what_was_read() {
    let classic = pcap(RAW, &vec![datagram(b"abc"); 3]);
    for (file, header, record) in [(classic, 24, 47), (pcapng(3), 48, 64)] {
        for length in 4..file.len() {
            let report = read(&file[..length]).unwrap();
            let is_between_records =
                length >= header && (length - header) % record == 0 || (header, length) == (48, 28);
            assert_eq!(report.packets as usize, length.saturating_sub(header) / record);
            assert_eq!(
                report.warnings.iter().any(|it| it.contains("cut off")),
                !is_between_records,
                "{length}"
            );
        }
    }
    let packed = gzipped(&pcapng(10));
    let report = read(&packed[..packed.len() - 100]).unwrap();
    assert_eq!(
        (report.packets, report.warnings[0].starts_with("its gzip stream is cut off")),
        (8, true)
    );
    assert_eq!(totals(&[packed.clone(), packed].concat())[0], 20);
}

#[test]
fn damage_is_named_with_its_place() {
    let warning = |mut file: Vec<u8>, at: usize| {
        file[at] = 0x7f;
        read(&file).unwrap().warnings.remove(0)
    };
    assert!(
        warning(pcap(RAW, &vec![datagram(b"abc"); 2]), 24 + 47 + 11)
            .starts_with("it is damaged at byte 71: a packet claims")
    );
    assert!(
        warning(pcapng(2), 48 + 64 + 7).starts_with("it is damaged at byte 112: a block claims")
    );
    assert!(
        warning(pcapng(2), 48 + 64 + 8)
            .starts_with("it is damaged at byte 112: a block is malformed")
    );
    assert!(warning(gzipped(&pcapng(2)), 165).starts_with("its gzip stream is damaged"));
}

#[test]
fn what_is_no_capture_is_refused_as_such() {
    let others: [(&[u8], &str); 7] = [
        (b"", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "does not start as pcap"),
        (b"\x7fELF\x02\x01\0\0", "it is not text"),
        (b"Dear diary\n", "nor name the columns"),
        (b"PK\x03\x04", "zip archive"),
        (b"\n\r\r\nplain text after all", "it starts as pcapng does"),
        (&gzipped(&gzipped(b"")), "gzipped twice"),
    ];
    for (file, cause) in others {
        let error = read(file).unwrap_err();
        assert!(
            error.starts_with("it is no capture or packet log: ") && error.contains(cause),
            "{error}"
        );
    }
}

/// It gives a byte at a time, is interrupted before each, and fails at its end.
struct Trickle<'a>(&'a [u8], bool, &'a Mutex<Analyzer>);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        self.1 = !self.1;
        match (self.1, self.0.is_empty()) {
            (true, _) => Err(std::io::ErrorKind::Interrupted.into()),
            (_, true) => Err(std::io::Error::other(format!(
                "asked after {}",
                self.2.try_lock().unwrap().poll_progress().packets
            ))),
            _ => self.0.read(&mut out[..1]),
        }
    }
}

#[test]
fn a_stream_is_never_waited_on_while_a_packet_is_in_hand() {
    let log = b"time,src,dst\r\n1,a,b\r\n2,a,b\r\n";
    for file in [pcapng(2), pcap(RAW, &vec![datagram(b""); 2]), log.to_vec()] {
        let analyzer = Mutex::new(Analyzer::default());
        let error = Analyzer::read_shared(&analyzer, Trickle(&file, false, &analyzer)).unwrap_err();
        assert_eq!(error.to_string(), "it cannot be read: asked after 2");
    }
}

#[test]
fn only_keeps_the_addresses_that_it_is_given() {
    let file = pcap(
        RAW,
        &[datagram(b"a"), ipv4(17, 0, &udp([5, 6], b"bb")), ipv6(17, &udp([5, 7], b"cccc"))],
    );
    for (range, bytes) in [
        ("10.0.0.2", 3),
        ("10.0.0.0/8", 3),
        ("10.0.0.1:5", 2),
        (":5", 6),
        ("7", 4),
        ("[::2]:7", 4),
        ("::/0", 4),
        ("9.9.9.9", 0),
    ] {
        let mut analyzer = Analyzer::default().only(range.parse().unwrap());
        analyzer.read(&file[..]).unwrap();
        let report = analyzer.report();
        assert_eq!(
            (report.packets, report.udp_payload_bytes, report.warnings.is_empty()),
            (3, bytes, bytes > 0),
            "{range}"
        );
    }
    assert!(
        "10.0.0".parse::<lagstorm_analyzer::AddressRange>().unwrap_err().contains("10.0.0.0/8")
    );
}

type Framing<'a> = &'a dyn Fn(Vec<u8>) -> Vec<u8>;

/// 100 numbered datagrams, each captured as `sightings` says: after so many microseconds, and how.
fn seen(link_type: u16, sightings: &[(u64, Framing)]) -> Vec<u8> {
    let of = |number: u8| {
        let rtp = [&[0x80, 0, 0, number][..], &[0; 8]].concat();
        sightings.iter().map(move |(after, frame)| ([number.into(), *after], frame(datagram(&rtp))))
    };
    LITTLE.pcap(0xa1b2_c3d4, link_type, &Vec::from_iter((0..100).flat_map(of)))
}

/// Datagrams, and the copies among them.
fn copies(file: &[u8]) -> (u64, Option<u64>) {
    let report = read(file).unwrap();
    (report.udp_datagrams, report.streams[0].duplicates)
}

#[test]
fn a_packet_on_several_interfaces_counts_once_and_the_networks_copy_again() {
    let on = |index: u8, packet_type: u8| {
        move |packet: Vec<u8>| {
            [&[8, 0, 0, 0, 0, 0, 0, index, 0, 1, packet_type][..], &[0; 9], &packet].concat()
        }
    };
    let (port, bridge, out) = (on(2, 3), on(3, 0), on(4, 4));
    let routed = |mut packet: Vec<u8>| {
        // The hop limit, and both checksums.
        (packet[8], packet[10], packet[26]) = (packet[8] - 1, 1, 1);
        out(packet)
    };
    let bridged = seen(276, &[(0, &port), (20, &bridge), (80_000, &routed)]);
    assert_eq!(copies(&bridged), (100, Some(0)));
    let report = read(&bridged).unwrap();
    assert!(report.packets == 300 && report.warnings[0].ends_with("count once: 200"));
    for doubled in [
        seen(276, &[(0, &port), (20, &bridge), (30, &port), (50, &bridge)]),
        seen(276, &[(0, &port), (1, &port), (20, &bridge), (21, &bridge)]),
        seen(276, &[(0, &port), (9000, &bridge)]),
        seen(RAW, &[(0, &|it| it), (0, &|it| it)]),
    ] {
        assert_eq!(copies(&doubled), (200, Some(100)));
    }
    let cooked = |packet_type: u8| {
        move |packet: Vec<u8>| [&[0, packet_type][..], &[0; 12], &[8, 0], &packet].concat()
    };
    assert_eq!(copies(&seen(113, &[(0, &cooked(0)), (20, &cooked(4))])), (100, Some(0)));
    let tagged = |vlan: u8| {
        move |packet: Vec<u8>| [&[7; 12][..], &[0x81, 0, 0, vlan, 8, 0], &packet].concat()
    };
    assert_eq!(copies(&seen(1, &[(0, &tagged(1)), (20, &tagged(2))])), (100, Some(0)));
    assert_eq!(copies(&seen(1, &[(0, &tagged(1)), (20, &tagged(1))])), (200, Some(100)));
}

#[test]
fn the_interfaces_of_a_pcapng_file_are_told_apart_however_long_it_is() {
    let mut file =
        [LITTLE.section(), LITTLE.interface(RAW, &[]), LITTLE.interface(RAW, &[])].concat();
    for number in 0..70_000_u32 {
        let packet = ipv6(17, &udp([1000, 2000], &number.to_be_bytes()));
        let at = u64::from(number) * 100;
        file.extend([LITTLE.packet(0, at, &packet), LITTLE.packet(1, at + 9, &packet)].concat());
    }
    file.extend(LITTLE.packet(0, 7_000_000, &[0x45]));
    assert_eq!(totals(&file)[..2], [140_001, 70_000]);
}
