//! Command lines for people to copy.

use std::path::Path;

pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or(word.to_owned(), String::from)
}

/// The program as it was started, so that a line works where it is not on the `PATH`, and the
/// flags that give it its game.
pub(crate) fn program() -> String {
    let name = quoted(&std::env::args_os().next().unwrap_or("lagstorm".into()).to_string_lossy());
    name + crate::game_process::flags()
}

pub(crate) fn run_with(program: &str, scenario: &Path) -> String {
    let looks_like_flag = scenario.as_os_str().as_encoded_bytes().starts_with(b"-");
    let scenario = Path::new(if looks_like_flag { "." } else { "" }).join(scenario);
    format!("{program} run {}", quoted(&scenario.to_string_lossy()))
}

pub(crate) fn command_to_run(scenario: &Path) -> String {
    run_with(&program(), scenario)
}
