//! The output of each system's `ping`. The samples are synthetic.

use crate::rig::{assert_starts, figures, parse_beside, send, utf16};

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
92 bytes from 192.0.2.9: Destination Host Unreachable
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
        [heading, lost, slow, &[b"192.0.2.9 from: ", lost].concat(), quick].join(&b"\r\n"[..])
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
        assert_eq!(figures(bytes, ""), Ok((4, 2, 6.25, 7000.0)), "{shown}");
    }
}

const WINDOWS: &str = "Reply from 192.0.2.1: bytes=32 time=25ms TTL=57";

#[test]
fn windows_waits_four_seconds_for_a_timeout_and_not_for_an_error() {
    for (reply, timeout, errors) in [
        (
            WINDOWS,
            "Request timed out.",
            ["General failure.", "Reply from 192.0.2.9: TTL expired in transit."],
        ),
        (
            WINDOWS,
            "Request timed out.",
            ["PING: transmit failed. General failure.", "Destination host unreachable."],
        ),
        (
            "Antwort von 192.0.2.1: Bytes=32 Zeit=25ms TTL=57",
            "Zeitüberschreitung der Anforderung.",
            ["Allgemeiner Fehler.", "Antwort von 192.0.2.9: Zielhost nicht erreichbar."],
        ),
        (
            "Ответ от 192.0.2.1: число байт=32 время=25мс TTL=57",
            "Превышен интервал ожидания для запроса.",
            ["Общий сбой.", "Ответ от 192.0.2.9: Заданный узел недоступен."],
        ),
        (
            "来自 192.0.2.1 的回复: 字节=32 时间=25ms TTL=57",
            "请求超时。",
            ["一般故障。", "来自 192.0.2.9 的回复: 无法访问目标主机。"],
        ),
    ] {
        let text = [timeout, timeout, reply, errors[0], errors[1], timeout, reply].join("\r\n");
        assert_eq!(figures(&text, ""), Ok((7, 5, 25.0, 16_000.0)), "{text}");
    }
    let spanish = "Respuesta desde 192.0.2.1: bytes=32 tiempo<1m TTL=64";
    assert_eq!(figures(spanish, ""), Ok((1, 0, 0.5, 1000.0)));
    let typed =
        format!("C:\\>ping -w 2500 -t game\n{WINDOWS}\nRequest timed out.\nMoved upstairs.\n");
    assert_eq!(figures(typed, ""), Ok((2, 1, 25.0, 3500.0)));
}

/// `@` stands for the seconds.
const STAMPS: [&str; 12] = [
    "[2026-05-04 08:00:@.000000] ",
    "2026-05-04T08:00:@+02:00 ",
    "Mon May  4 08:00:@ UTC 2026: ",
    "May 04 08:00:@ ",
    "5/4/2026 8:00:@ AM - ",
    "Monday, May 4, 2026 8:00:@ PM\n",
    "04.05.2026  8:00:@,25 ",
    "08:00:@:",
    "17780000@ ",
    "17780000@000: ",
    "\u{1b}[32m[@.000]\u{1b}[0m ",
    "[17780000@.5] ",
];

fn stamped(stamp: &str, lines: &[(u32, &str)]) -> String {
    let line =
        |(second, line): &(u32, &str)| stamp.replace('@', &format!("{second:02}")) + line + "\n";
    lines.iter().map(line).collect()
}

#[test]
fn timestamps_of_every_kind_give_the_pace() {
    let reply = |number| replies(IPUTILS, &[(number, "25")]);
    for stamp in STAMPS {
        let unix = stamped(stamp, &[(10, &reply(1)), (12, &reply(2)), (18, &reply(5))]);
        assert_eq!(figures(&unix, ""), Ok((5, 2, 25.0, 10_000.0)), "{unix}");
        let lines = [(10, WINDOWS), (12, WINDOWS), (19, "Request timed out."), (21, WINDOWS)];
        assert_eq!(figures(stamped(stamp, &lines), ""), Ok((4, 1, 25.0, 13_000.0)), "{stamp}");
    }
}

#[test]
fn a_timeout_has_the_long_wait_whenever_the_clock_was_read() {
    let lost = "Request timed out.";
    for [first, second] in [[2, 7], [6, 11]] {
        let lines = [
            (0, WINDOWS),
            (1, WINDOWS),
            (first, lost),
            (second, lost),
            (12, WINDOWS),
            (13, WINDOWS),
        ];
        let text = stamped("08:00:@ ", &lines);
        let scenario = parse_beside(&[("t", text.as_bytes())], "network: {trace: t}").unwrap();
        assert_eq!(send(scenario.conditions(0, 1), 14, 1_000_000).1.lost, 10);
    }
}

#[test]
fn a_clock_of_whole_seconds_still_gives_a_quick_pace() {
    let line = |number: u32| {
        format!("08:00:{:02} ", (number + 2) / 5) + &replies(IPUTILS, &[(number, "25")])
    };
    assert_eq!(figures(String::from_iter((1..=40).map(line)), ""), Ok((40, 0, 25.0, 8000.0)));
}

#[test]
fn a_loop_of_single_probes_keeps_its_losses_and_its_times() {
    let heading = "PING a (192.0.2.1) 56(84) bytes of data.\n";
    let answered = format!(
        "{heading}{}1 packets transmitted, 1 received, 0% packet loss, time 0ms",
        replies(IPUTILS, &[(1, "25")])
    );
    let lost = format!("{heading}\n1 packets transmitted, 0 received, 100% packet loss, time 0ms");
    let lines = [
        (0, &*answered),
        (5, &lost),
        (10, "ping: connect: Network is unreachable"),
        (15, &answered),
    ];
    assert_eq!(
        figures(stamped("Mon May  4 08:00:@ UTC 2026\n", &lines), ""),
        Ok((4, 2, 25.0, 20_000.0))
    );
}

#[test]
fn a_scripts_own_word_for_a_lost_probe_counts() {
    let reply = replies(IPUTILS, &[(1, "25")]);
    let text = stamped("08:00:@ ", &[(0, &reply), (2, "timeout"), (4, "Ping FAILED"), (6, &reply)]);
    assert_eq!(figures(text, ""), Ok((4, 2, 25.0, 8000.0)));
}

#[test]
fn a_translated_ping_is_numbered_too() {
    let czech = "64 bajtů od 192.0.2.1: pořadí=# TTL=57 čas=@ ms";
    let text =
        replies(czech, &[(1, "20,5"), (4, "29,5")]) + "Od 192.0.2.9 pořadí=5 Cíl je nedostupný";
    assert_eq!(figures(text, ""), Ok((5, 3, 25.0, 5000.0)));
    let chinese =
        replies("64 字节，来自 192.0.2.1: icmp_seq=# ttl=57 时间=@ 毫秒", &[(1, "20"), (3, "30")]);
    assert_eq!(figures(chinese, ""), Ok((3, 1, 25.0, 3000.0)));
}

#[test]
fn a_copy_of_the_command_gives_the_pace() {
    let text = format!("$ ping -i 0.25 game\n{}", replies(IPUTILS, &[(1, "20"), (2, "30")]));
    assert_eq!(figures(text, ""), Ok((2, 0, 25.0, 500.0)));
}

#[test]
fn irtt_gives_its_round_trips_in_any_unit() {
    let text = "[Connecting] connecting to 192.0.2.1
seq=1 rtt=1.2s rd=600ms sd=600ms ipdv=n/a
seq=3 rtt=29.5ms rd=15ms sd=14.5ms ipdv=n/a
seq=2 rtt=500µs rd=250µs sd=250µs ipdv=700µs (LATE)
DUP! seq=2

                RTT   500µs   410ms  29.5ms    1.2s   684ms
                duration: 4.4s (wait 3.6s)
   packets sent/received: 5/3 (40.00% loss)
 server packets received: 4/5 (20.00%/25.00% loss up/down)";
    assert_eq!(figures(text, ""), Ok((5, 2, 410.0, 1000.0)));
}

#[test]
fn fping_is_read_in_each_of_its_modes() {
    let lines = [
        (10, "game : [0], 64 bytes, 35.0 ms (35.0 avg, 0% loss)"),
        (12, "game : [1], timed out (35.0 avg, 50% loss)"),
        (14, "game : [2], 64 bytes, 45.0 ms (40.0 avg, 33% loss)"),
        (14, "game : duplicate for [2], 64 bytes, 99.0 ms"),
    ];
    let plain = stamped("", &lines);
    assert_eq!(figures(&plain, ""), Ok((3, 1, 40.0, 3000.0)));
    assert_eq!(figures(stamped("[17780000@.04500] ", &lines), "").map(|it| it.3), Ok(5985.0));
    for end in
        ["game : 35.0 - 45.0 -", "game : xmt/rcv/%loss = 4/2/50%, min/avg/max = 35.0/40.0/45.0"]
    {
        assert_eq!(figures(format!("{plain}\n{end}"), ""), Ok((4, 2, 40.0, 4000.0)), "{end}");
    }
    assert_eq!(figures("game : - 35.0 - 45.0", ""), Ok((4, 2, 40.0, 4000.0)));
    let two = plain + "other : [0], 64 bytes, 5.0 ms (5.0 avg, 0% loss)";
    assert_starts(figures(two, ""), "t.txt:5:1: this line is of a second host");
}

#[test]
fn a_summary_is_refused_with_the_keys_to_write() {
    for text in [
        "Start: 2026-05-04T08:00:00+0000
HOST: box             Loss%   Snt   Last   Avg  Best  Wrst StDev
  1.|-- gateway        0.0%    50    2.0   2.1   1.5   4.0   0.3
  2.|-- ???           100.0    50    0.0   0.0   0.0   0.0   0.0
  3.|-- a (192.0.2.9) 19.0%    50   70.0  64.5  60.0  99.0   8.0",
        "Mtr_Version,Start_Time,Status,Host,Hop,Ip,Loss%,Snt, ,Last,Avg,Best,Wrst,StDev,
MTR.0.95,1778000000,OK,a,1,192.0.2.1,0.00,50,0,2.00,2.10,1.50,4.00,0.30
MTR.0.95,1778000000,OK,a,2,192.0.2.9,19.00,50,9,70.00,64.50,60.00,99.00,8.00",
        "|      Host   -   %  | Sent | Recv | Best | Avrg | Wrst | Last |
|   192.0.2.9 -   19 |  100 |   81 |   60 | 64.5 |   99 |   70 |
   WinMTR v0.92 GPL V2",
        "PING a (192.0.2.1) 56(84) bytes of data.
100 packets transmitted, 81 received, 19% packet loss, time 99000ms
rtt min/avg/max/mdev = 60.000/64.500/99.000/8.000 ms",
        "game : xmt/rcv/%loss = 100/81/19%, min/avg/max = 60.0/64.5/99.0",
        "Packets: Sent = 100, Received = 81, Lost = 19 (19% loss),
    Minimum = 60ms, Maximum = 99ms, Average = 64.5ms",
    ] {
        for keys in ["", "column: Avg", "column: 4", "format: ping"] {
            let refusal = figures(text, keys).unwrap_err();
            let has_keys = refusal.contains("write `ping: 64.5ms` and `loss: 10%`");
            assert!(has_keys && refusal.contains("is a summary"), "{text}\n{keys}\n{refusal}");
        }
    }
    let route =
        " 1  gateway (192.0.2.1)  1.0 ms  2.0 ms  3.0 ms\n 2  192.0.2.9  20.0 ms  30.0 ms  40.0 ms";
    assert!(figures(route, "column: 3").unwrap_err().contains("write `ping: 30ms`"));
}

#[test]
fn other_tools_are_refused() {
    for text in [
        "Probing 192.0.2.1:80/tcp - No response - time=2001.5ms\nProbing 192.0.2.1:80/tcp - Port is open - time=20.5ms",
        "64 octets 20.5 a\n64 octets 21.5 a\n64 octets 22.5 a",
        "[  5]   0.00-1.00   sec  11.2 MBytes  94.1 Mbits/sec\n[  5]   1.00-2.00   sec  11.1 MBytes  93.1 Mbits/sec",
        "Speed test\nServer: near\nDownload\n94.5\nUpload: slow",
        "{\"rtt\": 20}\n{\"rtt\": 21}",
    ] {
        assert!(figures(text, "").is_err(), "{text}");
    }
}

#[test]
fn refusals_have_their_places() {
    let no_time = format!("8 bytes from a: icmp_seq=1 ttl=57\n{}", replies(IPUTILS, &[(2, "5")]));
    assert_starts(figures(no_time, ""), "t.txt:1:1: this reply has no time");
    let slow = replies(IPUTILS, &[(1, "5"), (2, "700000")]);
    assert_starts(figures(slow, ""), "t.txt:2:1: expected a round trip of 0 to 10 min");
    let leaps: Vec<_> = (0..40).map(|leap| (leap * 30_001, "5")).collect();
    assert_starts(figures(replies(IPUTILS, &leaps), ""), "t.txt:40:1: this is over the limit");
    let setting = "test.yaml:1:18: trace: t.txt: ";
    assert_starts(figures("Request timed out.", ""), &format!("{setting}no probe in it was"));
    assert_starts(figures("0,23", "format: ping"), &format!("{setting}no line in it is a reply"));
}
