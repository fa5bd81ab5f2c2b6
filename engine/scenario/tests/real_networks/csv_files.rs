//! Tables of round trips, as scripts and spreadsheets save them. The samples are synthetic.

use crate::rig::{Figures, assert_starts, figures, utf16};

/// 20.5 ms, a lost probe and 1,200.5 ms, half a second apart.
const EXPECTED: Result<Figures, String> = Ok((3, 1, 610.5, 1500.0));

#[test]
fn every_dialect_gives_the_same_trace() {
    for text in [
        "time,rtt\n0,20.5\n0.5,\n1,1200.5",
        "0,20.5\n0.5,-1\n1,1200.5\n",
        "\u{feff}\"time\",\"rtt\"\r\n\"0\",\"20.5\"\r\n\"0.5\",\"\"\r\n\"1\",\"1,200.5\"\r\n,\r\n,\r\n",
        "sep=;\nZeit;Laufzeit\n0;20,5\n0,5;#NV\n1;1.200,5\n;\n",
        "time,rtt\n0,\"20,5\"\n\"0,5\",NaN\n1,\"1\u{a0}200,5\"",
        "time\tping (ms)\tnote\n0\t20.5\ta, b\n0.5\t\tc; d\n1\t1'200.5\t",
        "# time  rtt (ms)\n 0   20,5\n 0,5 timeout\n 1\t1200,5 \n",
        "Site survey\n2026-03-01\n\ntime,rtt\ns,ms\n0,20.5 ms\n0.5,lost\n\n1,1.2005 s\nAverage,610.5\n",
        "time,rtt_us\n0,20500\ntime,rtt_us\n0.5,\n1,1.2005E+06",
        "time,ping US\n1,1200.5\n0.5,\n0,20.5",
        ",time,rtt\n0,0,20.5\n1,0.5,\n2,1,1200.5",
        "signal,\"round\ntrip\",time\n-60,20.5,0\n-80,,0.5\n-75,1200.5,1",
    ] {
        assert_eq!(figures(text, ""), EXPECTED, "{text}");
        assert_eq!(figures(utf16(text), "format: CSV"), EXPECTED, "{text}");
    }
    assert_eq!(figures(b"t;d\xe9lai (\xb5s)\n0;20\xa0500\n0,5;\n1;1\xa0200\xa0500", ""), EXPECTED);
}

#[test]
fn every_kind_of_time_gives_the_same_trace() {
    for (header, [a, b, c]) in [
        ("time (ms)", ["1000", "1500", "2000"]),
        ("elapsedMs", ["0", "500", "1000"]),
        ("t", ["1700000000", "1700000000.5", "1700000001"]),
        ("t", ["1700000000000", "1700000000500", "1700000001000"]),
        ("t", ["1700000000000000", "1700000000500000", "1700000001000000"]),
        ("t", ["1700000000000000000", "1700000000500000000", "1700000001000000000"]),
        ("t", ["46082.5", "46082.500005787037", "46082.500011574074"]),
        ("t", ["23:59:59.5", "00:00:00", "00:00:00.5"]),
        ("t", ["59:59.5", "00:00.0", "00:00.5"]),
        ("t", ["3/1/2026 12:59:59 PM", "3/1/2026 12:59:59 PM", "3/1/2026 1:00:00 PM"]),
        ("t", ["2026-03-01T12:00:00Z", "2026-03-01T13:00:00.5+01:00", "2026-03-01T06:30:01-0530"]),
        ("day,clock", ["01.03.2026,12:00:00", "01.03.2026,12:00:00.5", "01.03.2026,12:00:01"]),
    ] {
        let text = format!("{header},rtt\n{a},20.5\n{b},\n{c},1200.5\n");
        assert_eq!(figures(&text, ""), EXPECTED, "{text}");
    }
    let spaced =
        "time rtt\n2026-03-01 12:00:00 20.5\n2026-03-01 12:00:00.5 -\n2026-03-01 12:00:01 1200.5";
    assert_eq!(figures(spaced, ""), EXPECTED);
}

#[test]
fn rows_without_times_are_an_interval_apart() {
    for text in [
        "round trip\n20,5\n\n1200,5\n\n",
        "20.5\r\r\nlost\r\r\n1200.5\r\r\n",
        "timeout\n20.5 ms\n1200.5 ms",
        "seq,time\n1,20.5\n2,\n3,1200.5",
        "host,rtt\na,20.5\nb,\na,1200.5",
        "host,rtt\na,timeout\na,20.5\na,1200.5",
        "Ping #,Response (ms)\n1,20.5\n2,\n3,1200.5",
        "Ping,Address,Latency,Status\n1,a,20.5,Success\n2,a,0,TimedOut\n3,a,1200.5,Success",
    ] {
        assert_eq!(figures(text, ""), Ok((3, 1, 610.5, 3000.0)), "{text}");
        assert_eq!(figures(text, "interval: 500ms"), EXPECTED, "{text}");
    }
}

#[test]
fn a_column_is_picked_by_its_name_or_its_number() {
    let text = "sent(ms) Up Delay(ms) ping\n0 1 20.5 2\n500 1 nan 2\n1000 1 1200.5 2\n";
    for column in ["delay(ms)", "DELAY (MS)", "delay", "3"] {
        assert_eq!(figures(text, &format!("column: {column}")), EXPECTED, "{column}");
    }
    for (keys, cause) in [
        ("", "say which `column` has the round trips; expected one of `sent(ms)`, `Up`"),
        ("column: pnig", "it has no column `pnig`; did you mean `ping`?"),
        ("column: 5", "its columns are numbered from 1 to 4"),
        ("column: 3, format: ping", "only the format `csv` has a `column`"),
    ] {
        assert_starts(figures(text, keys), &format!("test.yaml:1:18: trace: t.txt: {cause}"));
    }
}

#[test]
fn a_column_of_other_figures_is_not_taken_for_round_trips() {
    let refusal = figures("time,ping loss %\n0,1\n1,2", "");
    assert_starts(refusal, "test.yaml:1:18: trace: t.txt: say which `column`");
    let text = "time,ping loss %,ping\n0,0,20.5\n0.5,100,\n1,0,1200.5";
    assert_eq!(figures(text, ""), EXPECTED);
}

#[test]
fn the_column_tells_what_a_comma_means() {
    assert_eq!(figures("t;rtt\n0;20,500\n1;21,500", ""), Ok((2, 0, 21.0, 2000.0)));
    assert_eq!(figures("t,rtt\n0,500\n1,\"1,500\"", ""), Ok((2, 0, 1000.0, 2000.0)));
    let refusal = figures("20,5\n23,1\n19,8", "");
    assert_starts(refusal, "test.yaml:1:18: trace: t.txt: `20,5` could be a time and a round trip");
    assert_starts(figures("t;rtt\n0;500\n1;1.500", ""), "t.txt:3:3: `1.500` could be 1500 or");
}

#[test]
fn refusals_have_their_places() {
    for (rows, start) in [
        ("0,20\n1,2o\n", "3:3: expected a round trip such as `23.5`"),
        ("0,20\n1,-5\n", "3:3: `-5` is outside the limits of a round trip"),
        ("0,20\n1,20,5\n", "3:1: this row has more than the header's 2 cells"),
        ("0,20\n1,\"20\n2,20\n", "3:1: a quote in this row is never closed"),
        ("0,20\n1x,20\n2,20\n", "3:1: expected a time such as `12.5`, not `1x`"),
        ("0,20\nsoon,20\n2,20\n", "3:1: this row has no time"),
        ("soon,20\n1,20\n2,20\n", "2:1: this row has no time"),
        ("0,20\n100,20\n", "3:1: steps of 100 could be seconds or milliseconds"),
        ("1.7E+12,20\n1.7E+12,20\n", "3:1: the times run from `1.7E+12` to `1.7E+12`"),
    ] {
        assert_starts(figures(format!("time,rtt\n{rows}"), ""), &format!("t.txt:{start}"));
    }
    assert_starts(figures("time,rtt\n", ""), "test.yaml:1:18: trace: t.txt: no row near its top");
    assert_starts(figures(b"PK\x03\x04\x14\0", ""), "t.txt: has a NUL byte");
}
