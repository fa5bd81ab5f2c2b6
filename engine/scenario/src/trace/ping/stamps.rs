//! The timestamps that `ping -D`, `ts`, a shell's loop or PowerShell put on or above a line.

use lagstorm_link::trace::Probe;

use crate::table::clock::{Clock, Moment};
use crate::table::figures::unit_by_size;
use crate::table::names::is_among;
use crate::trace::{Fault, times};

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub(super) micros: f64,
    line: u32,
}

/// Probes, and the timestamps of those that have one.
#[derive(Default)]
pub(super) struct Stamped {
    pub(super) probes: Vec<Probe>,
    pub(super) stamps: Vec<Stamp>,
}

#[derive(Default)]
pub(super) struct Stamps {
    clock: Clock,
    /// The newest that no probe has taken.
    pub(super) unused: Option<Stamp>,
}

impl Stamps {
    /// Notes the line's timestamp, if it has one, and gives what follows that.
    pub(super) fn strip<'a>(&mut self, line: &'a str, number: u64) -> &'a str {
        let bare =
            |word: &'a str| word.trim_matches(['[', ']', '(', ')', '|', ':', ',', '-', '>', '"']);
        let mut words = line.split_whitespace().peekable();
        let mut date = "";
        while let Some(word) = words.next() {
            let stamp = bare(word);
            let micros =
                if let Some(micros) = line.starts_with(word).then(|| counted(word)).flatten() {
                    Some(micros)
                } else if matches!(stamp.matches(':').count(), 2 | 3) && !stamp.contains("::") {
                    let half = words.peek().map(|it| bare(it)).filter(|it| is_among(it, "am pm"));
                    let text = [date, stamp, half.unwrap_or("")].join(" ");
                    // A script may join the line to its clock with one more colon.
                    let moment = Moment::parse(text.trim())
                        .or_else(|| Moment::parse(text.rsplit_once(':')?.0.trim()));
                    moment.and_then(|moment| self.clock.micros(&moment).ok())
                } else {
                    None
                };
            if let Some(micros) = micros {
                self.unused = Some(Stamp { micros, line: number as u32 });
                return line[word.as_ptr().addr() - line.as_ptr().addr() + word.len()..]
                    .trim_start();
            }
            date = if stamp.len() == 10 && stamp.find('-') == Some(4) { stamp } else { "" };
        }
        line
    }
}

/// Unix time in any unit, or seconds in brackets, in microseconds.
fn counted(word: &str) -> Option<f64> {
    let number: f64 = word.trim_matches(['[', ']', ':', ',']).replace(',', ".").parse().ok()?;
    let is_a_time = number.abs() < 1e19 && (number >= 1e9 || word.starts_with('['));
    is_a_time.then(|| number * unit_by_size(number))
}

/// If every probe has a timestamp, each lasts as long as they say.
pub(super) fn apply(Stamped { probes, stamps }: &mut Stamped) -> Result<(), Fault> {
    if stamps.len() < probes.len() {
        return Ok(());
    }
    if let Some(pair) = stamps.windows(2).find(|pair| pair[1].micros < pair[0].micros) {
        return Err(Fault::at(
            pair[1].line.into(),
            "the time goes back; cut the file here, or give the trace an `interval`",
        ));
    }
    let micros: Vec<f64> = stamps.iter().map(|it| it.micros).collect();
    let Some(until_next) = times::steps(&micros) else { return Ok(()) };
    let mut since_last = until_next.clone();
    since_last.rotate_right(1);
    // A script may read the clock before a probe or after it. The long waits are those for lost ones.
    let time_lost = |steps: &Vec<u64>| -> u128 {
        let lost = probes.iter().zip(steps).filter(|(it, _)| it.round_trip_micros.is_none());
        lost.map(|(_, &step)| u128::from(step)).sum()
    };
    let steps = std::cmp::max_by_key(since_last, until_next, time_lost);
    probes.iter_mut().zip(steps).for_each(|(it, step)| it.lasts_micros = step);
    Ok(())
}
