//! Tables of round trips, as scripts and spreadsheets save them. The samples are synthetic.

use crate::rig::{Figures, assert_starts, figures, parse_beside, send, utf16};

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
    assert_eq!(
        figures(b"t;d\xe9lai (\xb5s)\n0;20\xa0500\n0,5;\n1;1\xa0200\xa0500", "column: 2"),
        EXPECTED
    );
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
        "round trip\n20,5\n-\n1200,5\n\n",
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
        ("", "columns 3 and 4 are both named like round trips; say which `column`"),
        ("column: pnig", "it has no column `pnig`; give a name from its header"),
        ("column: 5", "it has no column `5`; give a name from its header, or a number from 1 to 4"),
        ("column: 3, format: ping", "only the format `csv` has a `column`"),
    ] {
        assert_starts(figures(text, keys), &format!("test.yaml:1:18: trace: t.txt: {cause}"));
    }
}

#[test]
fn a_column_of_other_figures_is_not_taken_for_round_trips() {
    for name in
        ["ping loss %", "signal", "fps", "input_delay", "jitter_ms", "gpu latency", "rtt_max"]
    {
        let refusal = figures(format!("time,{name}\n0,1\n1,2"), "");
        assert_starts(
            refusal,
            "test.yaml:1:18: trace: t.txt: it is a table, but no column of its 2",
        );
    }
    assert_starts(figures("fps\n60\n58", ""), "test.yaml:1:18: trace: t.txt: it is a table, but");
    assert_starts(
        figures("signal,rtt\n7,20\n3,20\n9,20", ""),
        "t.txt:3:1: the first column is out of order",
    );
    let text = "time,ping loss %,ping\n0,0,20.5\n0.5,100,\n1,0,1200.5";
    assert_eq!(figures(text, ""), EXPECTED);
}

#[test]
fn the_column_tells_what_a_comma_means() {
    assert_eq!(figures("t;rtt\n0;20,500\n1;21,500", ""), Ok((2, 0, 21.0, 2000.0)));
    assert_eq!(figures("t,rtt\n0,500\n1,\"1,500\"", ""), Ok((2, 0, 1000.0, 2000.0)));
    let refusal = figures("20,5\n23,1\n19,8", "");
    assert_starts(refusal, "t.txt:2:1: the first column is out of order");
    assert_starts(
        figures("t;rtt\n0;500\n1;1.500", ""),
        "t.txt:2:1: in column 2, expected a number that has one reading",
    );
}

#[test]
fn refusals_have_their_places() {
    for (rows, start) in [
        ("0,20\n1,2o\n", "3:1: in column 2, expected a round trip such as `23.5`"),
        ("0,20\n1,-5\n", "3:1: in column 2, expected a round trip of 0 to 10 min"),
        ("0,20\n1,20,5\n", "3:1: this row has more cells than the header"),
        ("0,20\n1,\"20\n2,20\n", "3:1: a quote is not closed"),
        ("0,20\n1x,20\n2,20\n", "3:1: in column 1, expected a number from 0 up, or a time"),
        ("0,20\nsoon,20\n2,20\n", "3:1: this row has no time"),
        ("soon,20\n1,20\n2,20\n", "2:1: this row has no time"),
        ("0,20\n100,20\n", "3:1: steps this long could be seconds or milliseconds"),
        ("1.7E+12,20\n1.7E+12,20\n", "3:1: the times span no time"),
    ] {
        assert_starts(figures(format!("time,rtt\n{rows}"), ""), &format!("t.txt:{start}"));
    }
    assert_starts(
        figures("time,rtt\n", ""),
        "test.yaml:1:18: trace: t.txt: it has a header, but no rows",
    );
    assert_starts(figures(b"PK\x03\x04\x14\0", ""), "test.yaml:1:18: trace: t.txt: it is not text");
}

#[test]
fn a_column_of_losses_overrules_the_round_trip() {
    for (name, [kept, lost]) in [
        ("pop_ping_drop_rate", ["0.0", "1.0"]),
        ("Packet Loss (%)", ["0", "100"]),
        ("loss", ["0%", "100%"]),
        ("lost", ["0", "1"]),
        ("timeout", ["False", "True"]),
        ("success", ["1", "0"]),
    ] {
        let text = format!(
            "datetimestamp_utc,{name},pop_ping_latency_ms,downlink_throughput_bps
2026-05-04T08:00:00,{kept},20.5,9000\n2026-05-04T08:00:00.5,{lost},20.5,0\n2026-05-04T08:00:01,{kept},1200.5,7"
        );
        assert_eq!(figures(&text, ""), EXPECTED, "{text}");
    }
    let unclear = figures("time,rtt,loss\n0,20,0\n1,20,0.5", "");
    assert_starts(unclear, "t.txt:3:1: in column 3, expected a loss of 0 or 1, or a share");
}

#[test]
fn a_measured_share_of_loss_is_played_in_its_own_row() {
    let file = b"time,latency,drop_rate\n0,30,0\n1,30,0.36\n2,30,0\n3,30,1\n4,30,0\n";
    let scenario = parse_beside(&[("t.csv", file)], "network: {trace: t.csv}").unwrap();
    let (delays, _) = send(scenario.conditions(0, 1), 25_000, 200);
    let lost =
        |second: &[Option<u64>]| (second.iter().filter(|it| it.is_none()).count() + 125) / 250;
    // A round trip survives two legs of 20% loss 64% of the time.
    assert_eq!(Vec::from_iter(delays.chunks(5000).map(lost)), [0, 4, 0, 20, 0]);
}

#[test]
fn a_gap_in_sequence_numbers_is_loss() {
    assert_eq!(figures("icmp_seq,rtt\n65535,20\n0,30\n3,40", ""), Ok((5, 2, 30.0, 5000.0)));
    let timed = "time,seq,rtt\n0,1,20\n0.1,2,30\n0.4,5,40\n0.5,6,30";
    assert_eq!(figures(timed, ""), Ok((6, 2, 30.0, 600.0)));
}

#[test]
fn a_table_with_no_header_loses_no_row_in_silence() {
    assert_starts(
        figures("20.5\n21.5\n\n22.5\n", ""),
        "t.txt:3:1: in a lone column, a blank could be",
    );
    assert_starts(
        figures("0,2o\n1,20\n2,20\n3,20", ""),
        "t.txt:1:1: in column 2, expected a round",
    );
    assert_eq!(figures("Kitchen\n0,20.5\n0.5,\n1,1200.5", ""), EXPECTED);
}

#[test]
fn dates_count() {
    let days = "time,rtt\n2026-03-01 10:00:00,20\n2026-03-02 10:00:00,30";
    assert_eq!(figures(days, ""), Ok((2, 0, 25.0, 2.0 * 86_400_000.0)));
    let apart = days.replace("time", "date,time").replace(" 10", ",10");
    assert_eq!(figures(apart, ""), figures(days, ""));
    let midnight = "time,rtt\n3/1/2026 23:59:59,20\n3/2/2026 0:00:00,30";
    assert_eq!(figures(midnight, ""), Ok((2, 0, 25.0, 2000.0)));
    let unclear = figures("time,rtt\n3/1/2026 10:00:00,20\n3/2/2026 10:00:05,30", "");
    assert_starts(unclear, "t.txt:3:1: in column 1, expected a date with its year first");
}

#[test]
fn pingplotter_gives_its_last_hop() {
    let text = "Host Information\n1,gateway,192.0.2.1\n2,,192.0.2.7\n3,game.example,192.0.2.9\n
Sample Information
2026-05-04 08:00:00Z,1.25,*,20.5\n2026-05-04 08:00:00.5Z,1.75,9,*\n2026-05-04 08:00:01Z,1.5,N/A,1200.5\n";
    assert_eq!(figures(text, ""), EXPECTED);
    assert_eq!(figures(text, "column: 2"), Ok((3, 0, 1.5, 1500.0)));
}

#[test]
fn the_probes_of_several_hosts_are_not_mixed() {
    let refusal = figures("time,host,rtt\n0,router,1\n0,game,60\n1,router,1", "");
    assert_starts(refusal, "t.txt:3:1: this row is of a second host or hop");
}

#[test]
fn a_count_of_losses_is_not_taken_for_a_lost_probe() {
    for text in
        ["time,sent,lost,rtt\n0,10,0,20\n9,10,1,30", "time,rtt,packets_lost\n0,20,0\n1,30,1"]
    {
        assert_starts(figures(text, ""), "t.txt:3:1: in column 3, expected a share under a name");
    }
}

#[test]
fn powershells_own_table_is_read() {
    let text = "   Destination: game\n
Ping Source  Address    Latency BufferSize Status
                           (ms)        (B)
---- ------  -------    ------- ---------- ------
   1 box     192.0.2.1       20         32 Success
   2 box     *                0         32 TimedOut
   3 box     192.0.2.1       30         32 Success";
    assert_eq!(figures(text, ""), Ok((3, 1, 25.0, 3000.0)));
}
