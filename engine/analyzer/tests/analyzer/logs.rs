use crate::files::*;

const CSV: &str = "time,src,dst,length,seq,ack,ack_delay_ms,sent_ms,type,version,session\n\
    1.5,10.0.0.1:5000,10.0.0.2:7777,30,1,0,0,100,input,3,a\n\
    1.55,10.0.0.2:7777,10.0.0.1:5000,90,1,1,10,900.5,state,3,b\n\
    1.62,10.0.0.1:5000,10.0.0.2:7777,30,3,1,20,216,input,3,a\n";

fn json(file: &[u8]) -> String {
    serde_json::to_string(&read(file).unwrap()).unwrap()
}

#[test]
fn a_log_with_a_protocols_fields_is_decoded() {
    let report = read(CSV.as_bytes()).unwrap();
    let (stream, rtt) = (&report.streams[0], report.flows[0].rtt.as_ref().unwrap());
    assert_eq!(
        (stream.packets, stream.lost, stream.max_jitter_ms, &stream.versions[..]),
        (2, Some(1), Some(0.25), &[3][..])
    );
    assert_eq!(
        (rtt.p50_ms, report.udp_payload_bytes, report.bandwidth.types[0].name.as_str()),
        (90.0, 150, "state")
    );
    let echoed =
        read(b"time_ms,src,dst,sent_ms,echo_ms,rtt_ms\n0,a,b,7,,\n40,b,a,,7,\n50,c,d,,,33\n")
            .unwrap();
    assert_eq!(
        Vec::from_iter(echoed.flows.iter().map(|it| it.rtt.as_ref().unwrap().p50_ms)),
        [40.0, 33.0]
    );
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let lines = |rows: &str| {
        let keys = Vec::from_iter(rows.lines().next().unwrap().split(','));
        let value = |cell: &str| {
            serde_json::from_str(cell).unwrap_or_else(|_| serde_json::Value::from(cell))
        };
        let object = |row: &str| {
            serde_json::Map::from_iter(
                keys.iter().map(|&key| key.to_owned()).zip(row.split(',').map(value)),
            )
        };
        rows.lines()
            .skip(1)
            .map(|row| serde_json::to_string(&object(row)).unwrap() + "\n")
            .collect::<String>()
    };
    let marked = format!("\u{feff}{}", CSV.replace('\n', "\r\n"));
    let variants = [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CSV.replace('\n', "\r").into_bytes(),
        CSV.trim_end().replace(',', " \t").into_bytes(),
        format!("sep=;\n{}", CSV.replace(',', ";").replace("1.5", "1,5").replace(";30;", ";30,0;"))
            .into_bytes(),
        format!(
            "Friday's match\n# a comment\n\n{},,,\n# the end",
            CSV.replace("time,src", "\"Time (s)\",Source").replace("\n1.62", "\n\n1.62")
        )
        .into_bytes(),
        CSV.replace("\n1.", "\n1970-01-01T01:00:01.")
            .replace("5,10", "5+01:00,10")
            .replace("62,", "62+0100,")
            .into_bytes(),
        CSV.replace("\n1.", "\n1970-01-01 00:00:01.").into_bytes(),
        CSV.replace("\n1.", "\n00:00:01.").replace(",90,", ",0x5a,").into_bytes(),
        lines(CSV).replace('}', ",\"payload\":null,\"other\":[1]}").into_bytes(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(json(variant), json(CSV.as_bytes()), "{index}");
    }
    assert_eq!(totals(CSV.repeat(2).as_bytes()), [6, 6, 300, 1], "two logs, joined");
}

#[test]
fn tsharks_fields_are_decoded_from_their_payloads() {
    let mut log = "frame.time_epoch\tip.src\tudp.srcport\tip.dst\tudp.dstport\tudp.length\tudp.payload\n0.1\t\t\t\t\t\t\n".to_owned();
    log.extend([1, 2, 3, 4, 6].map(|number| {
        format!("{number}\t10.0.0.1\t1\t10.0.0.2\t2\t28\t80:00:00:0{number}:0000000000000001\n")
    }));
    let report = read(log.as_bytes()).unwrap();
    assert_eq!(
        (report.packets, report.udp_payload_bytes, report.streams[0].lost),
        (6, 100, Some(1))
    );
}

#[test]
fn hosts_may_be_names() {
    let report =
        read(b"time_us,from,to,size\n1,ann,server:7,\"1,200\"\n2,server:7,ann,5\n").unwrap();
    assert_eq!(
        [report.flows[0].a, report.flows[0].b].map(|end| report.name_of(end)),
        ["ann", "server:7"]
    );
    assert_eq!((report.flows.len(), report.udp_payload_bytes), (1, 1205));
}

#[test]
fn a_mistake_is_refused_with_its_line_and_column() {
    let mistakes = [
        ("soon,a,b,1", "line 3: time: expected a number from 0 up, or a time such as"),
        ("-5,a,b,1", "line 3: time: expected a time from 0 up"),
        ("1,a,b,1,00,5", "line 3: this row has more cells than the header"),
        ("#N/A,a,b,1", "line 3: time: expected"),
        ("1,\"a", "line 3: a quote is not closed"),
        (",a,b,1", "line 3: it has no time"),
        ("1,,b,1", "line 3: it has no `src`"),
        ("1,a", "line 3: it has no `dst`"),
        ("1,10.0.0.300,b,1", "line 3: src: expected an address"),
        ("1,a,b,70000", "line 3: length: expected at most 65535, not `70000`"),
        ("1,a,b,1.5", "line 3: length: expected a whole number"),
        ("1,a,b,1,xyz", "line 3: payload: expected at most 65,535 bytes in hex"),
        (&"9".repeat(300_000), "line 3: a line is over the limit"),
    ];
    for (row, expected) in mistakes {
        let error =
            read(format!("time,src,dst,length,payload\n0,a,b,1\n{row}\n").as_bytes()).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(read(b"time,source,length\n").unwrap_err().ends_with("its first line has no `dst`"));
    assert!(
        read(b"{\n \"time\": 1\n}\n").unwrap_err().contains("expected one JSON object on a line")
    );
    assert!(read(b"\n# nothing\n").unwrap_err().ends_with("only blank lines and comments"));
}

#[test]
fn half_a_last_line_is_a_warning() {
    for log in
        ["time,src,dst\n0,a,b\n1,a", "\n{\"time\":0,\"src\":\"a\",\"dst\":\"b\"}\n{\"time\":1,\"sr"]
    {
        let report = read(log.as_bytes()).unwrap();
        assert!(
            report.packets == 1 && report.warnings[0].starts_with("it is cut off in line 3"),
            "{report:?}"
        );
    }
}

#[test]
fn a_row_of_an_icmp_error_is_only_counted() {
    let quoting = "2\t10.0.0.9,10.0.0.1\t10.0.0.1,10.0.0.2\t20\n".repeat(2);
    let log = format!(
        "frame.time_epoch\tip.src\tip.dst\tudp.length\n1\t10.0.0.1\t10.0.0.2\t20\n{quoting}"
    );
    let report = read(log.as_bytes()).unwrap();
    assert_eq!((report.packets, report.udp_payload_bytes, report.warnings.len()), (3, 12, 1));
}

#[test]
fn rows_with_and_without_fields_keep_their_order() {
    let rows = (0..40)
        .map(|at| format!("{at},a,b,{}\n", if at < 20 { String::new() } else { at.to_string() }));
    let report =
        read(format!("time,src,dst,seq\n{}", rows.collect::<String>()).as_bytes()).unwrap();
    let (flow, stream) = (&report.flows[0], &report.streams[0]);
    assert_eq!((flow.packets, flow.undecoded_packets, stream.start_s), (40, 20, 20.0));
}

#[test]
fn names_units_and_lost_probes_mean_what_they_do_in_a_trace() {
    for (name, [first, lost, last]) in [
        ("rtt", ["40", "", "40.0"]),
        ("Ping (ms)", ["40", "-1", "40"]),
        ("latency_us", ["40000", "NaN", "40000"]),
        ("RTT [s]", ["0.04", "timeout", "0.04"]),
        ("roundTripTime", ["40 ms", "*", "0.04 s"]),
        ("input_delay,rtt", ["3,40", "3,n/a", "3,40"]),
        ("rtt,status", ["40,Success", "0,TimedOut", "40,Success"]),
        ("rtt,lost", ["40,0", "999,1", "40,0"]),
    ] {
        let log = format!(
            "time,src,dst,{name}\n1778000000000,a,b,{first}\n1778000000500,a,b,{lost}\n1778000001000,a,b,{last}\n"
        );
        let report = serde_json::to_value(read(log.as_bytes()).unwrap()).unwrap();
        let rtt = &report["flows"][0]["rtt"];
        assert_eq!((&rtt["samples"], &rtt["p50_ms"]), (&2.into(), &40.0.into()), "{log}");
        assert_eq!(report["duration_s"], 1.0);
    }
    let json = read(b"{\"t\":0,\"src\":\"a\",\"dst\":\"b\"}\n{\"rtt\":40,\"t\":1,\"src\":\"a\",\"dst\":\"b\"}\n");
    assert_eq!(json.unwrap().flows[0].rtt.as_ref().unwrap().p50_ms, 40.0);
    assert!(read(b"time,src,dst,input_delay\n0,a,b,3\n").unwrap().flows[0].rtt.is_none());
}

#[test]
fn a_host_is_the_same_however_its_name_is_spelt() {
    let log = |names: [&str; 3]| {
        let rows = names.iter().zip(0..).map(|(name, at)| format!("{at},{name},server\n"));
        json(format!("time,src,dst\n{}", String::from_iter(rows)).as_bytes())
    };
    assert_eq!(log(["Zoe\u{308}", "ZOË", "zoë."]), log(["Zoë"; 3]));
}
