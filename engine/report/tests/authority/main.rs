//! The views of runs in authority mode, whose figures are made up so that each can be traced.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod made_up;
mod runs;
mod sweeps;

/// Without its colours.
fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
