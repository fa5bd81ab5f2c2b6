//! The `ping` of Windows, which prints one line for each probe, and numbers none.

use lagstorm_link::trace::Probe;

use super::{round_trip, untimed};
use crate::error::Problem;
use crate::trace::{MAX_PROBES, TOO_MANY_PROBES, problem_at};

/// These are losses even in an excerpt that has no heading.
const FAILURES: &[&str] = &["Request timed out.", "unreachable.", "General failure."];

pub(super) fn is_probe(line: &str) -> bool {
    reply(line).is_some() || line.trim() == FAILURES[0]
}

/// The summary gives three values on a line, and a reply at most two before its TTL.
fn is_summary(line: &str) -> bool {
    line.matches('=').count() >= 3 && !line.contains("TTL")
}

fn reply(line: &str) -> Option<Result<u32, String>> {
    let before_ttl = line.split("TTL").next()?;
    (line.contains([':', '：']) && !is_summary(line)).then(|| round_trip(before_ttl))?
}

/// Failures are the only sentences. In Shift JIS, the full stop's second byte is a letter.
fn is_sentence(line: &str) -> bool {
    line.ends_with('.') || line.chars().rev().take(2).any(|c| !c.is_ascii())
}

pub(super) fn probes(text: &str) -> Result<Vec<Probe>, Problem> {
    let (mut probes, mut is_probing) = (Vec::new(), false);
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some(reply) = reply(line) {
            probes.push(untimed(Some(reply.map_err(|cause| problem_at(text, line, cause))?)));
            is_probing = true;
        } else if is_summary(line) {
            is_probing = false;
        } else if line.ends_with([':', '：']) {
            // A heading gives an address, which the one above the summary's times does not.
            is_probing = line.contains(|c: char| c.is_ascii_digit());
        } else if is_probing && is_sentence(line) || FAILURES.iter().any(|it| line.ends_with(it)) {
            probes.push(untimed(None));
        }
        if probes.len() > MAX_PROBES {
            return Err(problem_at(text, line, TOO_MANY_PROBES));
        }
    }
    Ok(probes)
}
