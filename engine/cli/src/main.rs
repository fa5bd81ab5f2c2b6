//! The `lagstorm` command, with the reference games.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    lagstorm::main(&lagstorm::reference_games())
}
