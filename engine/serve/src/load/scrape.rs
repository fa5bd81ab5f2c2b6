//! A server's metrics at one moment.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::Instant;

use super::http;

pub(super) struct Scrape {
    pub(super) at: Instant,
    samples: Vec<(String, f64)>,
}

impl Scrape {
    pub(super) async fn take(server: SocketAddr) -> io::Result<Self> {
        let text = http::body("GET", server, "/metrics").await?;
        let scrape = Self::read(&String::from_utf8_lossy(&text));
        let why = || format!("http://{server}/metrics is not of `lagstorm serve`");
        (!scrape.budget().is_zero()).then_some(scrape).ok_or_else(|| io::Error::other(why()))
    }

    pub(super) fn read(text: &str) -> Self {
        let samples = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
            let (name, value) = line.rsplit_once(' ')?;
            Some((name.to_owned(), value.parse().ok()?))
        });
        Self { at: Instant::now(), samples: samples.collect() }
    }

    pub(super) fn get(&self, name: &str) -> Option<f64> {
        self.samples.iter().find(|sample| sample.0 == name).map(|sample| sample.1)
    }

    pub(super) fn budget(&self) -> Duration {
        let seconds = self.get("lagstorm_tick_budget_seconds").unwrap_or_default();
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }

    /// Each bound of the histogram in seconds, and how many ticks were within it.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        self.samples.iter().filter_map(|(name, count)| {
            let bound = name.strip_prefix("lagstorm_tick_seconds_bucket{le=\"")?;
            Some((bound.strip_suffix("\"}")?.parse().ok()?, *count))
        })
    }
}
