//! `sweep`.

use serde_json::Value;

use crate::sandbox::*;

const BASE: &str = "duration: 4s\nseeds: 2\ninputs: mash\nexpect: {reached: [window-full]}";

#[test]
fn the_advice_is_playable_and_nothing_less_is() {
    let sandbox = Sandbox::with(&[("base.yaml", BASE)]);
    let output =
        sandbox.lagstorm("sweep base.yaml --vary ping=100ms..900ms:400 --vary loss=0%,5% --json");
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert_snapshot(
        "sweep",
        &format!("{}\n{}", output.stderr.replace('\\', "/"), sandbox.read("reports/sweep.csv")),
    );
    let cells = output.json()["cells"].as_array().unwrap().clone();
    assert_eq!(
        Value::from_iter(cells.iter().map(|it| it["playable"].clone())),
        serde_json::json!([true, true, false, false, false, false])
    );
    assert_eq!(cells[4]["advice"], Value::Null);

    let [delay, window] =
        ["input_delay", "max_prediction"].map(|key| cells[3]["advice"][key].as_u64().unwrap());
    let status = |delay: u64, window: u64| {
        let session = format!("session: {{input_delay: {delay}, max_prediction: {window}}}");
        let yaml = format!(
            "extends: base.yaml\n{session}\nnetwork: {{ping: 500ms, loss: 5%}}\nexpect: {{reached: [], max_stall: 2%}}"
        );
        sandbox.write("advised.yaml", yaml.as_bytes());
        sandbox.lagstorm("run advised.yaml --out advised").status
    };
    assert_eq!([status(delay, window), status(delay - 1, 8), status(delay, window - 1)], [0, 1, 1]);
}

#[test]
fn a_setting_that_is_varied_is_not_searched() {
    let sandbox = Sandbox::with(&[("base.yaml", "{duration: 3s, network: {ping: 200ms}}")]);
    let report = sandbox.lagstorm("sweep base.yaml --vary input-delay=1..5:4 --json").json();
    let advice = |cell: usize, key: &str| report["cells"][cell]["advice"][key].as_u64().unwrap();
    assert_eq!([advice(0, "input_delay"), advice(1, "input_delay")], [1, 5]);
    assert_eq!(advice(0, "max_prediction"), advice(1, "max_prediction") + 4);
}

#[test]
fn a_failed_check_fails_the_sweep_and_can_be_repeated() {
    let sandbox =
        Sandbox::with(&[("base.yaml", "{duration: 3s, game_options: {bug: local-clock}}")]);
    let output = sandbox.lagstorm("sweep base.yaml --vary ping=50ms --max-input-delay 0");
    assert_eq!(output.status, 1);
    let line = output.stdout.lines().find_map(|line| line.split_once("lagstorm run ")).unwrap().1;
    assert_eq!(sandbox.lagstorm(&format!("run {line} --out again")).status, 1);
}

#[test]
fn bad_flags_are_refused_before_anything_is_run() {
    let sandbox = Sandbox::with(&[("base.yaml", BASE), ("m.yaml", "matrix: {seed: [1, 2]}")]);
    for (args, cause) in [
        ("base.yaml --vary ping", "expected KEY=A..B"),
        ("base.yaml --vary pnig=1..2ms", "did you mean `ping`?"),
        ("base.yaml --vary ping=0..300", "needs a unit"),
        ("base.yaml --vary loss=0..200%", "is over 100%"),
        ("base.yaml --vary seed=1 --vary SEED=2", "is varied twice"),
        ("base.yaml --vary seed=1 --vary ping=0 --vary loss=0", "one or two settings"),
        ("base.yaml --vary seed=1..99:1 --vary ping=1..99ms:1", "2,500 combinations"),
        ("base.yaml --vary ping=10ms,90ms --vary delay=1ms,2ms", "make no difference"),
        ("base.yaml --vary ping=0 --max-underrun 1%", "--max-underrun is for authority mode"),
        ("base.yaml --vary snapshot_rate=10,20", "needs `mode: authority`"),
        ("m.yaml --vary ping=1..2ms", "a `matrix` makes several"),
    ] {
        let Output { status, stderr, .. } = sandbox.lagstorm(&format!("sweep {args}"));
        assert!(status == 2 && stderr.contains(cause), "{args}: {stderr}");
    }
    assert_eq!(sandbox.files(), ["base.yaml", "m.yaml", "reports/junit.xml"]);
}
