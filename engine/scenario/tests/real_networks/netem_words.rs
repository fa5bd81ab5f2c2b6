//! Reading, refusing and writing netem's words.

use proptest::prelude::*;
use serde_json::Value;

use crate::rig::{assert_starts, network_json, parse, send};

fn read(text: &str) -> Result<Value, String> {
    let scenario = parse(&format!("network:\n  netem: {text:?}"))?;
    assert_eq!(parse(&scenario.to_yaml()).unwrap(), scenario);
    Ok(network_json(&scenario)["netem"].clone())
}

#[test]
fn commands_and_listings_mean_what_their_options_do() {
    let plain = read("limit 1000 delay 75ms 25ms 10% loss 2%").unwrap();
    for text in [
        "netem LIMIT 1000 latency 75000 0.025s 10 drop random 2",
        "$ sudo tc qdisc add dev eth0 root netem lim 1000 del 75msec 25000us 10% loss 2%",
        "tc qdisc replace dev eth0 parent 1:1 handle 10: netem \\\n limit 1000 delay 75ms 25ms 10% loss 2%",
        "qdisc noqueue 0: dev lo root refcnt 2\n\
         qdisc netem 8001: dev eth0 root refcnt 2 limit 1000 delay 75.0ms  25.0ms 10% loss 2%\n \
         Sent 90 bytes 1 pkt (dropped 0, overlimits 0 requeues 0)\n backlog 0b 0p requeues 0",
    ] {
        assert_eq!(read(text).unwrap(), plain, "{text}");
    }
    for (listed, typed) in [
        ("loss state p13 1% p31 2% p32 3% p23 4% p14 5%", "loss state 1 2 3 4 5"),
        ("loss gemodel p 1% r 2% 1-h 3% 1-k 1e-05%", "loss gemodel 1 2 3 0.00001"),
        ("rate 5Kbit cellsize 48 celloverhead 5", "rate 5000 0 48 5"),
        ("rate 1Mibit packetoverhead -4", "rate 128kibps -4"),
        ("delay 10ms reorder 25% 50% seed 7 gap 1", "seed 7 reorder 25 50 delay 10ms"),
    ] {
        assert_eq!(read(listed).unwrap(), read(typed).unwrap(), "{listed}");
    }
}

#[test]
fn the_rest_of_a_shell_line_is_passed_over() {
    let plain = read("delay 40ms loss 2").unwrap();
    for head in [
        "",
        "sudo tc qdisc add dev eth0 root netem ",
        "# tc qdisc add dev eth0 root netem ",
        "[root@box ~]# tc qdisc add dev eth0 root netem ",
        "tc qdisc del dev eth0 root 2>/dev/null; tc qdisc add dev eth0 root netem ",
    ] {
        for tail in [
            " && echo ok",
            "; sleep 60; tc qdisc del dev eth0 root netem",
            " | tee netem.log",
            " 2>/dev/null || true",
            " > out.txt 2>&1 &",
            " &>/dev/null",
            " # netem for the cake demo, as in tc qdisc show",
            " && tc qdisc show | grep netem",
        ] {
            let text = format!("{head}delay 40ms loss 2{tail}");
            assert_eq!(read(&text).as_ref(), Ok(&plain), "{text}");
        }
    }
    assert_eq!(read("delay 40ms; loss 2"), Ok(plain));
    for (second, cause) in [("netem loss 1%", "a second `netem`"), ("tbf rate 1mbit", "not netem")]
    {
        let both =
            format!("tc qdisc add dev a root netem delay 5ms && tc qdisc add dev b root {second}");
        assert!(read(&both).unwrap_err().contains(cause));
    }
}

#[test]
fn refusals_point_at_the_word() {
    for (text, column, cause) in [
        ("delay 5ms los5 2%", 21, "unknown word `los5`; did you mean `loss`?"),
        ("delay 75 ms", 20, "unknown word `ms`; put no space before a unit"),
        ("loss 1% ecn", 19, "`ecn` is not supported"),
        ("loss 101%", 16, "expected a percentage from `0%` to `100%`, not `101%`"),
        ("loss 1% drop 2%", 19, "`loss` is given twice"),
        ("loss 1% delay", 19, "`delay` lacks a value"),
        ("delay 2h", 17, "expected a time such as `75ms`, not `2h`"),
        ("delay 1s 3s", 20, "`3s` is over the limit of 2 s"),
        ("delay 5ms distribution normal", 21, "`distribution` needs jitter"),
        ("delay 5ms 1ms distribution own", 38, "unknown distribution `own`"),
        ("reorder 5%", 11, "`reorder` needs a `delay`"),
        ("delay 5ms gap 5", 21, "`gap` needs `reorder`"),
        ("rate 5%", 16, "`5%` is a share of a device's speed"),
        ("rate 0", 16, "`0` is below tc's least rate"),
        ("slot 5ms 1ms", 11, "put the shorter time first"),
        ("tc qdisc add dev a root tbf rate 1mbit", 35, "`tbf` is not netem"),
        ("qdisc netem 1: limit 9 qdisc netem 2:", 40, "this is a second `netem`"),
        ("loss 1% netem delay 5ms", 11, "only a `tc qdisc` command can come before"),
        ("tc qdisc del dev a root", 11, "there is no `netem` in this"),
        ("tc qdisc del dev a root netem", 11, "expected options such as"),
    ] {
        assert_starts(read(text), &format!("test.yaml:2:{column}: netem: {cause}"));
    }
}

#[test]
fn it_is_written_without_the_command_and_with_the_keys_beside_it() {
    let scenario = parse("network: {loss: 1%, netem: tc qdisc add dev a root netem delay  5ms}");
    assert!(scenario.unwrap().to_yaml().ends_with("network: {netem: \"delay 5ms\", loss: 1%}\n"));
    let scenario = parse("network: {preset: lte, netem: delay 5ms limit 9}").unwrap();
    assert_eq!(parse(&scenario.to_yaml()).unwrap(), scenario);
}

proptest! {
    #[test]
    fn any_words_are_refused_or_carry_packets(
        text in "((delay|limit|loss( state| gemodel)?|reorder|gap|duplicate|corrupt|rate|seed|slot|\
                 distribution pareto|netem|qdisc|\\PC{0,3})( -?[0-9]{1,2}(000000000)?(ms|%|bit)?){1,3} ){1,3}"
    ) {
        if let Ok(scenario) = parse(&format!("network: {{netem: {text:?}}}")) {
            send(scenario.conditions(0, 1), 50, 1000);
            prop_assert_eq!(parse(&scenario.to_yaml()).unwrap(), scenario);
        }
    }
}
