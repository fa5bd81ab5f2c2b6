//! Mahimahi's link traces: a line for each millisecond at which 1,500 bytes can leave.

use super::Fault;

pub(super) fn opportunities_ms(text: &str) -> Result<Vec<u32>, Fault> {
    let mut opportunities_ms = Vec::new();
    for (line, number) in super::lines(text) {
        match (line.parse::<u32>(), opportunities_ms.last()) {
            (Ok(ms), Some(&before)) if ms < before => {
                return Err(Fault::at(number, "the time goes back"));
            }
            (Ok(ms), _) => opportunities_ms.push(ms),
            (Err(_), _) => return Err(Fault::at(number, "expected whole ms since the start")),
        }
    }
    Ok(opportunities_ms)
}
