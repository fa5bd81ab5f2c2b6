//! The lines of the tools that number their probes: ping on Linux, BusyBox and macOS, fping and irtt.

use super::run::Run;
use super::stamps::{Stamped, Stamps};
use super::{checked, option, round_trip, time_at_start};
use crate::table::names::is_among;
use crate::trace::{Fault, MAX_PROBES, lines, probe};
use crate::units;

const SEQUENCE_KEYS: [&str; 4] = ["seq=", "icmp_req=", "for icmp_seq ", " : ["];
const SECOND_HOST: &str = "this line is of a second host; keep the lines of one";

/// A line's sequence number, and what follows it.
fn sequence<'a>(line: &'a str, translated_key: Option<&str>) -> Option<(usize, &'a str)> {
    let (_, text) =
        SEQUENCE_KEYS.into_iter().chain(translated_key).find_map(|it| line.split_once(it))?;
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

/// A translated key for the sequence number, which comes before the TTL as the time comes after.
fn translated_key(line: &str) -> Option<&str> {
    let (before, after) = ["ttl=", "TTL="].iter().find_map(|it| line.split_once(it))?;
    round_trip(after)?;
    before
        .split_whitespace()
        .next_back()?
        .split_inclusive('=')
        .next()
        .filter(|it| it.ends_with('='))
}

/// The probes sent and answered, as in `10 packets transmitted, 8 received, 20% packet loss`,
/// fping's `xmt/rcv/%loss = 10/8/20%` or irtt's `packets sent/received: 10/8`.
fn counts(line: &str) -> Option<(usize, usize)> {
    let slashed = ["%loss = ", "packets sent/received: "].iter().find_map(|it| line.split_once(it));
    let mut parts = slashed.map_or(line, |it| it.1).split(if slashed.is_some() {
        &['/'][..]
    } else {
        &[',', '，']
    });
    let mut count = || parts.next()?.split_whitespace().rev().find_map(|it| it.parse().ok());
    Some((count()?, count()?)).filter(|_| line.contains('%'))
}

/// In microseconds: ping's `, time 9012ms`, or irtt's `duration: 9.1s (wait 90ms)`.
fn duration(line: &str) -> Option<f64> {
    let micros = |text: &str| Some(units::duration(text).ok()?.as_micros() as f64);
    match line.strip_prefix("duration: ").and_then(|it| it.split_once(" (wait ")) {
        Some((all, wait)) => Some(micros(all)? - micros(wait.trim_end_matches(')'))?),
        None => counts(line).and(time_at_start(
            line.rsplit([',', '，']).next()?.trim_start_matches(|c: char| !c.is_ascii_digit()),
        )),
    }
}

/// What `fping -C` ends with: `host : 20.1 - 19.8`.
fn listed(line: &str) -> Option<Vec<Option<f64>>> {
    let (_, values) = line.split_once(" : ").filter(|(host, _)| !host.trim().contains(' '))?;
    let value = |it: &str| {
        if it == "-" { Some(None) } else { it.parse().ok().map(|ms: f64| Some(ms * 1e3)) }
    };
    values.split_whitespace().map(value).collect::<Option<Vec<_>>>().filter(|it| it.len() > 1)
}

/// What a script prints in place of a reply, as in `ping -c 1 host || echo timeout`.
fn says_lost(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphabetic());
    let marks = "timeout timed lost fail failed down unreachable";
    !line.contains("ping: ")
        && !line.contains("bytes from")
        && (words.any(|it| is_among(it, marks)) || line.contains("o reply"))
}

pub(super) fn probes(text: &str) -> Result<Stamped, Fault> {
    let translated = lines(text).find_map(|(line, _)| translated_key(line));
    let (mut probes, mut run, mut stamps) = (Stamped::default(), Run::default(), Stamps::default());
    let (mut host, mut interval, mut has_probes, mut has_lists) = (None, None, false, false);
    let is_a_loop =
        lines(text).all(|(line, _)| sequence(line, translated).is_none_or(|it| it.0 <= 1));
    let last = lines(text).last().map_or(0, |(_, number)| number);
    for (line, number) in lines(text) {
        let said = stamps.strip(line, number);
        let (sequence, list) = (sequence(line, translated), listed(said));
        let fping_host =
            said.split_once(" : ").filter(|it| it.1.starts_with('[') || list.is_some());
        if fping_host.is_some_and(|(name, _)| *host.get_or_insert(name.trim()) != name.trim()) {
            return Err(Fault::at(number, SECOND_HOST));
        }
        let mut start = |run: &mut Run| std::mem::take(run).add_to(&mut probes, interval, number);
        if let Some((sequence, rest)) = sequence {
            let time = match rest.strip_prefix("], ") {
                Some(fping) => fping.split_once("bytes, ").and_then(|(_, it)| time_at_start(it)),
                None => round_trip(rest),
            };
            // Only 16 bits are sent, though macOS counts its timeouts further.
            let (sequence, answer) = (sequence as u16, checked(time, number)?);
            let is_reply = ["ttl=", "TTL=", "hlim=", "rtt="].iter().any(|mark| rest.contains(mark));
            has_probes |=
                answer.is_some() || is_reply || line.contains("icmp_") || fping_host.is_some();
            match (answer, run.is_answered(sequence)) {
                // The tool was stopped in the middle of a line.
                (None, _) if is_reply && number == last => {}
                (None, _) if is_reply => {
                    return Err(Fault::at(number, "this reply has no time, such as `23 ms`"));
                }
                // Without a mark such as `(DUP!)`, a second answer is from another run.
                (Some(_), true) if fping_host.is_some() || !line.ends_with(')') => {
                    start(&mut run)?;
                    run.note(sequence, answer, stamps.unused.take());
                }
                (_, true) => {}
                _ => run.note(sequence, answer, stamps.unused.take()),
            }
        } else if let Some(list) = list {
            run.counts = Some((list.len(), list.iter().flatten().count()));
            for (sequence, time) in
                list.into_iter().enumerate().filter(|_| !has_probes).take(MAX_PROBES + 1)
            {
                run.note(sequence as u16, checked(time, number)?, None);
            }
            has_lists = true;
            start(&mut run)?;
        } else if let Some(at) =
            ["PING ", "PING6", "[Connecting]"].iter().find_map(|it| said.find(it))
        {
            start(&mut run)?;
            let counts_from_one = said[at..].starts_with("PING ") && !said[at..].contains("): ");
            (run.first, run.stamp) = (Some(counts_from_one.into()), stamps.unused.take());
        } else if said.contains("connect: ")
            || (is_a_loop && says_lost(said) && !run.has_counted_a_loss())
        {
            start(&mut run)?;
            probes.probes.push(probe(None));
            probes.stamps.extend(stamps.unused.take());
        } else {
            interval = option(line, "-i").map(|seconds| seconds * 1e6).or(interval);
            (run.counts, run.micros) = (counts(said).or(run.counts), duration(said).or(run.micros));
        }
    }
    run.add_to(&mut probes, interval, last)?;
    Ok(if has_probes || has_lists { probes } else { Stamped::default() })
}
