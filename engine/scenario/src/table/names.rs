//! What the name of a column says.

use super::numbers::micros_per;

/// Of several, the first is the time.
const TIMES: &str = "time timestamp frametimeepoch frametimerelative ts datetime datetimestamp \
                     unixtime epoch elapsed t";
/// `input_delay` and `gpu_latency` are not the network's, but these may go with such a word.
const QUALIFIERS: &str = "time network net server game avg average mean current total";
/// With one of these, a column is about the probes, and is not their round trips.
const OTHER_FIGURES: &str = "count number no nr id seq status jitter size bytes min max var dev \
                             stdev stddev mdev timestamp sent interval";
const LOSSES: &str = "loss lost drop dropped drops timeout timedout packetloss pl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// Of several, the lowest rank wins.
    Time(usize),
    RoundTrip(usize),
    Sequence,
    /// With the value that stands for all, if the name tells it.
    Loss(Option<f64>),
    /// Whether the probe was answered.
    Status,
    Other,
}

pub struct Name {
    /// In lower case, without punctuation or unit: `Ack delay (ms)` is `ackdelay`.
    pub key: String,
    /// The microseconds in the unit that it ends with.
    pub unit: Option<f64>,
    pub meaning: Meaning,
}

pub(crate) fn is_among(word: &str, list: &str) -> bool {
    // Most cells are figures, and the only figures in any list are `0` and `1`.
    let is_a_figure = word.len() > 1 && word.starts_with(|c: char| c.is_ascii_digit());
    !is_a_figure && list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// In lower case: `pingTime (ms)` has three, and `RTTMS` two.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && follows_lower).then_some(' '));
        spaced.push(if c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER { c } else { ' ' });
        follows_lower = c.is_lowercase();
    }
    let spaced = spaced.trim().to_lowercase().replace("round trip", "roundtrip");
    match spaced.split_at_checked(spaced.len().saturating_sub(2)) {
        Some((stem, unit @ ("ms" | "us" | "ns")))
            if is_among(stem, "time timestamp rtt ping sent echo ackdelay") =>
        {
            vec![stem.to_owned(), unit.to_owned()]
        }
        _ => spaced.split_whitespace().map(str::to_owned).collect(),
    }
}

impl Name {
    pub fn new(name: &str) -> Self {
        let mut words = words(name);
        // `Ping US` is not in microseconds.
        let is_a_place = name.ends_with("US") && name.contains(char::is_lowercase);
        let unit = words.last().filter(|_| !is_a_place).and_then(|last| micros_per(last));
        words.truncate(words.len() - usize::from(unit.is_some()));
        words.retain(|word| !is_among(word, "utc local in"));
        let key = words.concat();
        let has = |list| words.iter().any(|word| is_among(word, list));
        let is_delay = |word: &String| {
            is_among(word, "latency delay response lag latenz laufzeit latence latencia")
        };
        let is_plain_delay = words.iter().any(is_delay)
            && words.iter().all(|word| is_delay(word) || is_among(word, QUALIFIERS));
        let meaning = match key.as_str() {
            _ if let Some(rank) = TIMES.split(' ').position(|it| it == key) => Meaning::Time(rank),
            "seq" | "sequence" | "icmpseq" => Meaning::Sequence,
            "status" | "result" | "success" | "ok" | "answered" | "statuscode" => Meaning::Status,
            _ if has(LOSSES) && unit.is_none() && !has("frame frames") => Meaning::Loss(match () {
                () if name.contains('%') || has("percent percentage pct") => Some(100.0),
                () => has("rate ratio share fraction").then_some(1.0),
            }),
            _ if name.contains(['#', '%']) || has(OTHER_FIGURES) || has(LOSSES) => Meaning::Other,
            "rtt" | "roundtrip" | "roundtriptime" => Meaning::RoundTrip(0),
            "ping" if unit.is_some() => Meaning::RoundTrip(1),
            _ if has("rtt srtt ping roundtrip") || is_plain_delay => Meaning::RoundTrip(2),
            _ => Meaning::Other,
        };
        Self { key, unit, meaning }
    }
}
