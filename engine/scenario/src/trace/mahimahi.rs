//! Mahimahi's link traces: a line for each millisecond at which 1,500 bytes can leave.

use lagstorm_link::trace::Deliveries;

use super::{Fault, problem_at};
use crate::error::quoted;

pub(super) fn deliveries(text: &str) -> Result<Deliveries, Fault> {
    let mut opportunities_ms = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let refuse = |cause: String| Err(problem_at(text, line, cause).into());
        match (line.parse::<u32>(), opportunities_ms.last()) {
            (Ok(ms), Some(&before)) if ms < before => {
                return refuse(format!("the time goes back from {before} to {ms}"));
            }
            (Ok(ms), _) => opportunities_ms.push(ms),
            (Err(_), _) => {
                return refuse(format!("expected whole ms since the start, not {}", quoted(line)));
            }
        }
    }
    Deliveries::new(opportunities_ms)
        .ok_or_else(|| Fault::Setting("its last time is its length, and cannot be 0".to_owned()))
}
