//! The `ping` of Windows, which prints one line for each probe, and numbers none.

use std::net::Ipv6Addr;

use lagstorm_link::trace::Probe;

use super::stamps::{Stamped, Stamps};
use super::{checked, option, round_trip};
use crate::trace::{DEFAULT_INTERVAL_MICROS, Fault, MAX_PROBES, TOO_MANY_PROBES, lines, probe};

/// How long it waits for a reply, unless `-w` says otherwise.
const TIMEOUT_MS: f64 = 4000.0;
const ENGLISH_FAILURES: [&str; 8] = [
    "timed out.",
    "unreachable.",
    "failure.",
    "failed",
    "expired in",
    "error.",
    "No resources",
    "could not find",
];
/// Parts of "General failure" in other languages. Like an error from a router, it comes at once.
const GENERAL: [&str; 14] = [
    "gener",
    "faillance",
    "geral",
    "allgemein",
    "algemene",
    "ogóln",
    "obecn",
    "allmänt",
    "yleinen",
    "genel",
    "общ",
    "一般",
    "常见",
    "일반",
];

/// A reply has a TTL, or over IPv6 an address and nothing but the time.
fn reply(line: &str) -> Option<f64> {
    let is_ipv6 = |word: &str| {
        let address = word.split('%').next().unwrap_or(word);
        [address, address.trim_end_matches(|c: char| !c.is_ascii_hexdigit())]
            .iter()
            .any(|it| it.parse::<Ipv6Addr>().is_ok())
    };
    let is_bare = || line.matches('=').count() <= 1 && line.split_whitespace().any(is_ipv6);
    let timed = line.split_once("TTL").map(|it| it.0).or_else(|| is_bare().then_some(line))?;
    // In Spanish, `<1ms` lacks its last letter.
    round_trip(timed).or(timed.trim_end().ends_with("<1m").then_some(500.0))
}

/// Failures are the only sentences. A code page leaves U+FFFD of an Asian full stop.
fn is_sentence(line: &str) -> bool {
    let is_garbled = line.chars().rev().take(2).any(|c| c == '\u{fffd}');
    (line.ends_with(['.', '。']) || is_garbled && !line.ends_with([')', '>', ':']))
        && line.chars().count() > 4
}

pub(super) fn probes(text: &str) -> Result<Stamped, Fault> {
    let Some((first_reply, _)) =
        lines(text).find(|(line, _)| reply(line).is_some() || line.ends_with("Request timed out."))
    else {
        return Ok(Stamped::default());
    };
    let is_english = first_reply.contains("Reply from") || first_reply.ends_with("timed out.");
    let (Stamped { mut probes, stamps: mut taken }, mut stamps) =
        (Stamped::default(), Stamps::default());
    let (mut is_probing, mut timeout_ms) = (None, TIMEOUT_MS);
    for (line, number) in lines(text) {
        let (said, answer) = (stamps.strip(line, number), checked(reply(line), number)?);
        timeout_ms = option(line, "-w").unwrap_or(timeout_ms);
        // Before any heading or reply, a failure differs from a title in that it comes again.
        let is_failure = match is_english {
            true => ENGLISH_FAILURES.iter().any(|it| line.contains(it)),
            false => {
                is_sentence(said)
                    && is_probing
                        .unwrap_or_else(|| number < 50 && text.matches(said).nth(1).is_some())
            }
        };
        if answer.is_some() || is_failure {
            let is_prompt = said.split_whitespace().skip(1).any(|it| it.ends_with([':', '：']))
                || said.contains("PING")
                || GENERAL.iter().any(|it| said.to_lowercase().contains(it));
            let waits = answer.is_none()
                && if is_english { line.contains("timed out") } else { !is_prompt };
            let lasts_micros =
                DEFAULT_INTERVAL_MICROS.max(if waits { (timeout_ms * 1e3) as u64 } else { 0 });
            probes.push(Probe { lasts_micros, ..probe(answer) });
            taken.extend(stamps.unused.take());
            is_probing = Some(true);
        } else if line.contains("TTL=") {
            return Err(Fault::at(number, "this reply has no time, such as `23ms`"));
        } else if said.matches('=').count() >= 3 {
            is_probing = Some(false);
        } else if said.ends_with([':', '：']) || said.ends_with("Break") {
            // A heading gives an address, which the one above the summary's times does not.
            is_probing =
                Some(said.ends_with("Break") || said.contains(|c: char| c.is_ascii_digit()));
        }
        if probes.len() > MAX_PROBES {
            return Err(Fault::at(number, TOO_MANY_PROBES));
        }
    }
    Ok(Stamped { probes, stamps: taken })
}
