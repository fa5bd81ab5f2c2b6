use lagstorm_analyzer::{Analyzer, Definition};

use crate::rig::*;

/// A sample of format 1, which must stay readable. The guide shows it.
const SAMPLE: &str = include_str!("../samples/protocol-1.yaml");

fn packet(version: u8, kind: u8, sequence: u16) -> Vec<u8> {
    [&b"TK"[..], &[version << 4 | kind], &[0; 4], &sequence.to_le_bytes(), &[0; 30]].concat()
}

#[test]
fn the_sample_decodes_and_is_the_one_in_the_docs() {
    let mut packets =
        Vec::from_iter([0, 1, 3].map(|sequence| {
            Packet::up(sequence.into(), packet(3, sequence.min(1) as u8, sequence))
        }));
    packets.extend([
        Packet::up(9, *b"TK"),
        Packet::up(9, [0; 40]),
        Packet { dst: client(), ..Packet::up(9, packet(3, 1, 0)) },
    ]);
    let report = analyze(&[SAMPLE], &packets);
    assert_eq!(
        (
            up(&report).protocol.as_deref(),
            up(&report).packets,
            up(&report).lost,
            report.streams.len()
        ),
        (Some("tanks"), 3, Some(1), 1)
    );
    assert_eq!(
        Vec::from_iter(
            report.bandwidth.types.iter().map(|it| (it.name.as_str(), it.bytes.payload_bytes))
        ),
        [("input", 32), ("hello", 16)]
    );
    assert!(include_str!("../../../../docs/analyzer-input.md").contains(SAMPLE));
}

#[test]
fn another_version_is_a_mismatch_and_is_not_decoded() {
    let mismatches = |versions: [u8; 2]| {
        let report = analyze(
            &[SAMPLE],
            &[Packet::up(0, packet(versions[0], 1, 0)), Packet::down(1, packet(versions[1], 1, 0))],
        );
        (report.flows[0].mismatches.join(""), down(&report).lost)
    };
    assert_eq!(mismatches([3, 3]), (String::new(), Some(0)));
    assert_eq!(
        mismatches([3, 4]),
        ("the version is 3 at one end and 4 at the other".to_owned(), None)
    );
    assert!(mismatches([5, 5]).0.starts_with("version 5 is not one that the definition expects"));
}

#[test]
fn it_is_as_lenient_as_a_scenario() {
    let fields = [
        "Byte-Order: Little\r\nMATCH: {port: 7000..8000, bytes: '0xff', at: 2, min_length: 3}\r\nSequence: {at: 0x0, as: U16BE}\r\n",
    ];
    let timed = [
        "timestamp: {at: 0, as: u64, rate: 90000Hz}",
        "timestamp: {at: 0, as: u24, unit: ns}",
        "values: {name: v, at: 3, as: f64}",
    ];
    for more in timed {
        let packets =
            [1, 3].map(|sequence| Packet::up(0, [&[0, sequence, 0xff][..], &[0; 8]].concat()));
        assert_eq!(up(&analyze(&[fields[0], more], &packets)).lost, Some(1));
    }
}

#[test]
fn several_protocols_can_be_given() {
    let definition = |port: u16| {
        Definition::parse(
            format!("{port}.yaml").as_ref(),
            format!("match: {{port: {port}}}\n{SEQUENCE}").as_bytes(),
        )
        .unwrap()
    };
    let analyzer = Analyzer::default().with_protocol(definition(1)).with_protocol(definition(7777));
    assert_eq!(report_of(analyzer, &numbered(0..1)).flows[0].protocol.as_deref(), Some("7777"));
}

#[test]
fn a_mistake_is_refused_at_its_place() {
    let many = format!("match: {{port: [{}]}}", ["1"; 300].join(","));
    let mistakes = [
        ("format: 2", "2:9: format: this version of Lagstorm reads format 1"),
        ("sequense: 1", "2:1: unknown key `sequense` in the protocol; did you mean `sequence`?"),
        ("stream: {at: 0}", "2:9: stream: `as` is missing"),
        ("stream: {at: 0, as: uint16}", "2:21: as: unknown kind of number `uint16`"),
        ("stream: {at: 0, as: f32}", "2:21: as: only `values` can be floats"),
        ("stream: {at: -1, as: u8}", "2:14: at: expected a whole number, not `-1`"),
        ("stream: {at: 70000, as: u8}", "2:14: at: `70000` is over the limit of 65527"),
        (
            "stream: {at: 0, as: u8, mask: 5}",
            "2:31: mask: expected ones that are next to each other",
        ),
        ("stream: {at: 0, as: u8, in: move}", "2:29: in: there is no `type`"),
        (
            "type: {at: 0, as: u8, names: {1: move}, handshakes: mvoe}",
            "2:53: handshakes: unknown type `mvoe`; did you mean `move`?",
        ),
        ("type: {at: 0, as: u8, names: {move: 1}}", "2:31: names: expected a whole number"),
        ("echo: {at: 0, as: u8}", "2:7: echo: means nothing without `timestamp`"),
        (
            "timestamp: {at: 0, as: u32}",
            "2:12: timestamp: needs a `unit` from 1ns to 1s, or else a `rate`",
        ),
        ("values: {name: x, at: 0, as: f32, mask: 1}", "2:41: mask: a float takes no mask"),
        (
            "values: {name: x, at: 0, as: u8, min: 2, max: 1}",
            "2:9: values: no value could keep within these limits",
        ),
        ("values: {name: x, at: 0, as: u8, min: low}", "2:39: min: expected a number"),
        ("match: {bytes: TK}", "2:16: bytes: expected bytes in hex"),
        ("match: {at: 2}", "2:8: match: `bytes` is missing"),
        ("match: {port: 9-1}", "2:15: port: `9-1` runs backwards"),
        ("name: ''", "2:7: name: a name has 1 to 64 characters"),
        (&many, "2:528: port: this is over the limit of 256 items"),
    ];
    for (line, expected) in mistakes {
        let error = Definition::parse("p".as_ref(), format!("{SEQUENCE}{line}").as_bytes())
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(&format!("p:{expected}")), "{error}");
    }
    assert!(
        Definition::parse("p".as_ref(), b"name: x")
            .unwrap_err()
            .message
            .contains("needs at least one field")
    );
    assert!(
        Definition::open("no-such-file".as_ref())
            .unwrap_err()
            .message
            .starts_with("cannot be read")
    );
}
