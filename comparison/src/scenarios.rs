//! The scenario that the harness is timed on, and its variants.

use std::time::Duration;

use lagstorm_chaos::{Catalog, RunReport};
use lagstorm_scenario::{Mode, Named, Scenario};

const BAD_CONNECTION: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/rollback/bad-connection.yaml");

fn parse(yaml: &str, catalog: &Catalog) -> Scenario {
    Scenario::parse("bad-connection.yaml".as_ref(), yaml.as_bytes(), catalog.games())
        .expect("it is valid")
}

/// `bad-connection.yaml` as it stands.
pub fn bad_connection(catalog: &Catalog) -> Scenario {
    parse(&std::fs::read_to_string(BAD_CONNECTION).expect("it is in the repository"), catalog)
}

/// Its network, with another size and length of match.
pub fn resized(catalog: &Catalog, peers: usize, duration: Duration) -> Scenario {
    let mut scenario = parse(&format!("peers: {peers}"), catalog);
    (scenario.network, scenario.duration) = (bad_connection(catalog).network, duration);
    scenario
}

/// A match of this many peers or clients, on the network that sizes are compared on.
pub fn crowded(catalog: &Catalog, mode: Mode, peers: usize) -> Scenario {
    let network = "{ping: 80ms, jitter: 10ms, loss: 2%}";
    let mode = mode.name();
    parse(&format!("{{mode: {mode}, peers: {peers}, duration: 5s, network: {network}}}"), catalog)
}

/// Runs the first seed, with every check on.
///
/// # Panics
/// If it fails, since it might then have stopped early.
pub fn run(catalog: &Catalog, scenario: &Scenario) -> RunReport {
    let report = catalog.run(scenario, scenario.seed).report;
    assert!(report.passed, "{:?}", report.violations);
    report
}
