//! A scenario with the conditions that a capture measured.

mod cast;
mod check;
mod delays;
mod events;
mod links;
mod losses;

use std::time::Duration;

use cast::Cast;
use lagstorm_scenario::draft::{Draft, Unit};
use lagstorm_scenario::{GameInfo, Scenario};

use crate::Report;
use crate::stats::rounded;

const MAX_SECONDS: f64 = 24.0 * 3600.0;

/// Fits a scenario to a report's busiest match, or else to its busiest flow.
///
/// ```no_run
/// use lagstorm_analyzer::{Analyzer, Fit};
/// use lagstorm_scenario::GameInfo;
///
/// let mut analyzer = Analyzer::default();
/// analyzer.read(std::fs::File::open("complaint.pcap")?)?;
/// let fitted = Fit::new("complaint").to(&analyzer.report(), &[GameInfo::new("brawler")])?;
/// println!("{}", fitted.scenario.to_yaml());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fit {
    name: String,
    ping: Option<Duration>,
}

/// A fitted scenario.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The scenario.
    pub scenario: Scenario,
    /// What it had to assume or leave out, in words.
    pub notes: Vec<String>,
    /// Where packets sent over the scenario's links fared otherwise than the captured ones, in words.
    pub differences: Vec<String>,
}

type Entries = Vec<(&'static str, Draft)>;

/// To a tenth of a millisecond, and within a scenario's limit.
fn time(micros: f64) -> Draft {
    Draft::Time(Duration::from_micros(
        (micros / 100.0).round().clamp(0.0, MAX_SECONDS * 5e3) as u64 * 100,
    ))
}

fn percent(share: f64) -> Draft {
    Draft::Number(rounded(share.clamp(0.0, 1.0) * 100.0, 2), Unit::Percent)
}

impl Fit {
    /// `name` is the scenario's.
    pub fn new(name: &str) -> Self {
        let name: String = name.trim().chars().take(100).collect();
        Self { name: if name.is_empty() { "capture".to_owned() } else { name }, ping: None }
    }

    /// Gives the round trip, for a capture that cannot show it.
    #[must_use]
    pub fn with_ping(self, ping: Duration) -> Self {
        Self { ping: Some(ping), ..self }
    }

    /// The scenario is for the captured game if that is among `games`, and otherwise for the first.
    ///
    /// # Errors
    /// If no stream is long enough, or the report is not straight from an analyzer.
    pub fn to(&self, report: &Report, games: &[GameInfo]) -> Result<Fitted, String> {
        let mut notes = Vec::new();
        let cast = Cast::of(report, &mut notes)
            .ok_or("no stream has the 32 timed packets that a fit needs")?;
        let (network, links) = links::fit(&cast, self.ping, &mut notes);
        let seconds = (cast.during.end - cast.during.start).clamp(1.0, MAX_SECONDS);
        let events = events::of(&cast, &links, seconds * 1e6, &mut notes);
        let rules: Vec<Draft> = links.iter().filter_map(|link| link.rule(&cast)).collect();
        let common = [
            ("name", Draft::Text(self.name.clone())),
            ("duration", Draft::Time(Duration::from_millis((seconds * 10.0).round() as u64 * 100))),
            ("network", Draft::map(network)),
            ("links", Draft::List(rules)),
            ("events", Draft::List(events)),
        ];
        let read = |as_declared: bool| {
            Draft::map(cast.keys(as_declared).into_iter().chain(common.clone()))
                .read("fitted", games)
        };
        let scenario = read(true).or_else(|error| {
            notes.push(format!("the captured game's own settings are left out: {}", error.message));
            read(false)
        });
        let scenario = scenario.map_err(|error| error.message)?;
        let differences = check::differences(&scenario, &cast, self.ping);
        Ok(Fitted { scenario, notes, differences })
    }
}
