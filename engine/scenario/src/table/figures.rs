//! What the cells of a row mean. An error says what was expected, and never quotes the cell.

use super::clock::Moment;
use super::names::is_among;
use super::{Expected, Meaning, Table, numbers};

const MAX_ROUND_TRIP_MICROS: f64 = 600e6;
/// What stands in place of a lost probe's round trip.
const LOST: &str = "- -- – — * nan inf na n/a #n/a #nv null none lost loss timeout timedout";

pub(crate) fn is_lost(cell: &str) -> bool {
    cell.is_empty()
        || is_among(cell, LOST)
        || cell.ends_with("imed out")
        || cell.ends_with("imed out.")
}

pub(crate) fn is_number(cell: &str) -> bool {
    numbers::split(cell.trim_start_matches('<')).is_some()
}

pub(crate) fn round_trip_micros(micros: f64) -> Result<u32, Expected> {
    let is_within = (0.0..=MAX_ROUND_TRIP_MICROS).contains(&micros);
    is_within.then_some(micros.round() as u32).ok_or("a round trip of 0 to 10 min")
}

/// A time with no unit is in seconds, unless it is a date from 1973 on in a smaller unit.
pub(crate) fn unit_by_size(number: f64) -> f64 {
    [(1e17, 1e-3), (1e14, 1.0), (1e11, 1e3)]
        .into_iter()
        .find(|it| number >= it.0)
        .map_or(1e6, |it| it.1)
}

impl Table {
    fn number(
        &mut self,
        index: usize,
        trimmed: &[char],
    ) -> Result<Option<(f64, Option<f64>)>, Expected> {
        let text = self.cells.get(index).unwrap_or("").trim_matches(trimmed);
        self.columns[index].notation.read(text, self.separator)
    }

    /// A length of time in microseconds. It is in ms, unless the cell or the header names a unit.
    pub fn duration(&mut self, index: usize) -> Result<f64, Expected> {
        let (number, unit) = self.number(index, &['<', ' '])?.ok_or("a number")?;
        let share = if self.cell(index).starts_with('<') { 0.5 } else { 1.0 };
        Ok(share * number * unit.or(self.columns[index].name.unit).unwrap_or(1e3))
    }

    /// In microseconds, or `None` if the probe was lost.
    pub fn round_trip(&mut self, index: usize) -> Result<Option<u32>, Expected> {
        if is_lost(self.cell(index)) {
            return Ok(None);
        }
        let Some((number, _)) = self.number(index, &['<', ' '])? else {
            return Err("a round trip such as `23.5`, or a blank for a lost probe");
        };
        let says_lost = |at: usize| {
            let status = self.cell(at).to_lowercase();
            let failures = ["time", "unreach", "lost", "fail", "error", "expired", "false"];
            match self.columns[at].name.key.as_str() {
                "success" | "ok" | "answered" if is_among(&status, "0 no n") => true,
                // An unanswered probe may have a round trip of 0, and its status be in any language.
                _ if number == 0.0 => {
                    !status.is_empty() && !is_among(&status, "success ok true yes reply 0 1")
                }
                _ => failures.iter().any(|word| status.contains(word)),
            }
        };
        if number == -1.0 || self.all(|it| it == Meaning::Status).any(says_lost) {
            return Ok(None);
        }
        round_trip_micros(self.duration(index)?).map(Some)
    }

    /// The share of probes that a loss column says were lost, and whether it stands for many.
    pub fn loss(&mut self, index: usize) -> Result<(f64, bool), Expected> {
        let (cell, meaning) = (self.cell(index), self.columns[index].name.meaning);
        if is_among(cell, "true yes y lost") || is_among(cell, "false no n") || is_lost(cell) {
            return Ok((is_among(cell, "true yes y lost").into(), false));
        }
        let all = if cell.ends_with('%') { Meaning::Loss(Some(100.0)) } else { meaning };
        // One lost of several, or of all so far, is not this row's probe.
        let name = &self.columns[index].name;
        let is_a_count =
            ["count", "total", "packets", "num"].iter().any(|it| name.key.contains(it))
                || self
                    .columns
                    .iter()
                    .any(|it| it.name.unit.is_none() && is_among(&it.name.key, "sent samples"));
        match (self.number(index, &['%', ' '])?, all) {
            (Some((1.0.., _)), Meaning::Loss(None)) if is_a_count => {
                Err("a share under a name such as `loss %` or `loss rate`, and not a count")
            }
            (Some((number, None)), Meaning::Loss(Some(all))) if (0.0..=all).contains(&number) => {
                Ok((number / all, true))
            }
            (Some((number @ (0.0 | 1.0 | 100.0), None)), Meaning::Loss(None)) => {
                Ok((number.min(1.0), false))
            }
            _ => Err("a loss of 0 or 1, or a share under a name such as `loss %` or `loss rate`"),
        }
    }

    /// In microseconds, from 1970 if the cell has a date.
    pub fn time(&mut self, index: usize) -> Result<f64, Expected> {
        if self.cell(index).contains(':') {
            let date =
                self.columns.iter().position(|it| it.name.key == "date").map(|it| self.cell(it));
            let text = format!(
                "{} {}",
                date.filter(|it| !it.contains(':')).unwrap_or(""),
                self.cell(index)
            );
            if let Some(moment) = Moment::parse(text.trim_start()) {
                return self.columns[index].clock.micros(&moment);
            }
        }
        let example = "a number from 0 up, or a time such as `2026-01-31T12:00:00.250Z`";
        let (number, unit) = self.number(index, &[])?.ok_or(example)?;
        Ok(number * unit.or(self.columns[index].name.unit).unwrap_or(unit_by_size(number)))
    }
}
