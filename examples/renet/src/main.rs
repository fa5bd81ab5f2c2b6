//! Every `lagstorm` command, for a client and a server on renet.

fn main() -> std::process::ExitCode {
    lagstorm::main(&renet_echo::catalog())
}
