//! The output of each system's `ping`. The samples are synthetic.

use crate::rig::{assert_starts, figures, utf16};

fn replies(shape: &str, probes: &[(u32, &str)]) -> String {
    let line = |(number, ms): &(u32, &str)| {
        shape.replace('#', &number.to_string()).replace('@', ms) + "\n"
    };
    probes.iter().map(line).collect()
}

const IPUTILS: &str = "64 bytes from 192.0.2.1: icmp_seq=# ttl=57 time=@ ms";

#[test]
fn gaps_in_the_numbers_are_losses_on_every_unix() {
    for (heading, shape, first) in [
        ("PING a (192.0.2.1) 56(84) bytes of data.", IPUTILS, 1),
        ("PING ::1(::1) 56 data bytes", "64 bytes from a (::1): icmp_seq=# ttl=64 time=@ ms", 1),
        ("PING a (192.0.2.1) 56(84) Bytes", "64 Bytes von a: icmp_seq=# ttl=5 Zeit=@,0 ms", 1),
        ("PING a (192.0.2.1): 56 data bytes", "64 bytes from a: seq=# ttl=57 time=@.000 ms", 0),
        (
            "PING6(56=40+8+8 bytes) ::1 --> ::1",
            "16 bytes from ::1, icmp_seq=# hlim=64 time=@ ms",
            0,
        ),
    ] {
        let text =
            format!("{heading}\n{}", replies(shape, &[(first + 1, "20"), (first + 4, "30")]));
        assert_eq!(figures(&text, ""), Ok((5, 3, 25.0, 5000.0)), "{text}");
    }
}

#[test]
fn late_answers_count_and_second_answers_do_not() {
    let linux = "[1700000001.020000] 64 bytes from a: icmp_seq=1 ttl=57 time=20 ms
[1700000001.400000] no answer yet for icmp_seq=2
[1700000001.430000] 64 bytes from a: icmp_seq=3 ttl=57 time=30 ms
[1700000001.440000] 64 bytes from a: icmp_seq=3 ttl=57 time=40 ms (DUP!)
[1700000001.600000] 64 bytes from a: icmp_seq=2 ttl=57 time=400 ms
[1700000001.700000] From 192.0.2.9 icmp_seq=4 Destination Host Unreachable
[1700000002.000000] no answer yet for icmp_seq=5";
    assert_eq!(figures(linux, ""), Ok((5, 2, 150.0, 1000.0)));
    let macos = "PING a (192.0.2.1): 56 data bytes
Request timeout for icmp_seq 0
ping: sendto: No route to host
Request timeout for icmp_seq 1
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=1200.500 ms
^C
--- a ping statistics ---
3 packets transmitted, 1 packets received, 66.7% packet loss
round-trip min/avg/max/stddev = 1200.500/1200.500/1200.500/0.000 ms";
    assert_eq!(figures(macos, ""), Ok((3, 2, 1200.5, 3000.0)));
}

#[test]
fn the_summary_gives_the_last_losses_and_the_pace() {
    let answered = replies(IPUTILS, &[(1, "20"), (2, "30")]);
    let whole = format!("{answered}5 packets transmitted, 2 received, 60% packet loss, time 800ms");
    assert_eq!(figures(&whole, ""), Ok((5, 3, 25.0, 1000.0)));
    assert_eq!(figures(&whole, "interval: 50ms"), Ok((5, 3, 25.0, 250.0)));
    let excerpt = format!("{answered}101 packets transmitted, 101 received, 0% packet loss");
    assert_eq!(figures(excerpt, ""), Ok((2, 0, 25.0, 2000.0)));
}

#[test]
fn numbers_wrap_and_runs_follow_each_other() {
    let wrapping = replies(IPUTILS, &[(65_534, "10"), (65_535, "20"), (1, "30")]);
    assert_eq!(figures(wrapping, ""), Ok((4, 1, 20.0, 4000.0)));
    let twice = replies(IPUTILS, &[(1, "10"), (2, "20"), (1, "30"), (2, "40")]);
    assert_eq!(figures(&twice, ""), Ok((4, 0, 25.0, 4000.0)));
    let cut_short = twice + "64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=1";
    assert_eq!(figures(cut_short, ""), Ok((4, 0, 25.0, 4000.0)));
}

#[test]
fn windows_is_read_in_any_language_and_encoding() {
    let english = "C:\\>ping -t 192.0.2.1\r
\r
Pinging 192.0.2.1 with 32 bytes of data:\r
Request timed out.\r
Reply from 192.0.2.1: bytes=32 time=12ms TTL=57\r
Reply from 192.0.2.9: Destination host unreachable.\r
Reply from 2001:db8::1: time<1ms \r
\r
Ping statistics for 192.0.2.1:\r
    Packets: Sent = 4, Received = 3, Lost = 1 (25% loss),\r
Approximate round trip times in milli-seconds:\r
    Minimum = 0ms, Maximum = 12ms, Average = 6ms\r
Control-C\r
Taken in the kitchen.\r\n";
    let in_code_page = |heading: &[u8], lost: &[u8], slow: &[u8], quick: &[u8]| {
        [heading, lost, slow, lost, quick].join(&b"\r\n"[..])
    };
    let french = in_code_page(
        b"Envoi d'une requ\x88te 'Ping'  192.0.2.1 avec 32 octets de donn\x82es\xff:",
        b"D\x82lai d'attente de la demande d\x82pass\x82.",
        b"R\x82ponse de 192.0.2.1\xff: octets=32 temps=12 ms TTL=57",
        b"R\x82ponse de ::1\xff: temps<1ms",
    );
    let russian = in_code_page(
        b"\x8e\xa1\xac\xa5\xad 192.0.2.1:",
        b"\x8f\xe0\xa5\xa2\xeb\xe8\xa5\xad.",
        b"\x8e\xe2\xa2\xa5\xe2 192.0.2.1: \xa1\xa0\xa9\xe2=32 \xa2\xe0\xa5\xac\xef=12\xac\xe1 TTL=57",
        b"\x8e\xe2\xa2\xa5\xe2 ::1: \xa2\xe0\xa5\xac\xef<1\xac\xe1",
    );
    let japanese = in_code_page(
        b"192.0.2.1 \x82\xc9 ping 32 \x83\x6f\x83\x43\x83\x67:",
        b"\x97\x76\x8b\x81\x81\x42",
        b"192.0.2.1 \x89\x9e\x93\x9a: \x90\x94 =32 \x8e\x9e\x8a\xd4 =12ms TTL=57",
        b"::1 \x89\x9e\x93\x9a: \x8e\x9e\x8a\xd4 <1ms",
    );
    for bytes in [english.into(), utf16(english), french, russian, japanese] {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(figures(bytes, ""), Ok((4, 2, 6.25, 4000.0)), "{shown}");
    }
}

#[test]
fn refusals_have_their_places() {
    let no_time = format!("8 bytes from a: icmp_seq=1 ttl=57\n{}", replies(IPUTILS, &[(2, "5")]));
    assert_starts(figures(no_time, ""), "t.txt:1:1: this reply has no time");
    let slow = replies(IPUTILS, &[(1, "5"), (2, "700000")]);
    assert_starts(figures(slow, ""), "t.txt:2:1: `700000` is outside the limits");
    let leaps: Vec<_> = (0..40).map(|leap| (leap * 30_001, "5")).collect();
    assert_starts(figures(replies(IPUTILS, &leaps), ""), "t.txt:40:1: this is over the limit");
    let setting = "test.yaml:1:18: trace: t.txt: ";
    assert_starts(figures("Request timed out.", ""), &format!("{setting}no probe in it was"));
    assert_starts(figures("0,23", "format: ping"), &format!("{setting}no line in it is a reply"));
}
