//! Links do what their settings say. Every other check would pass a network that is too kind.
//!
//! A link with a `netem`, a `trace` or other `traffic` is not judged here: the tests of those hold it
//! to Linux, to the recording and to the rates.

use std::time::Duration;

use lagstorm_link::{Arrival, Conditions, Distribution, Fate, HEADER_BYTES, Link, Loss};

use super::micros;

/// A count fails this many standard deviations from its mean, plus this many of its longest runs.
/// By Bernstein's inequality a true link does that in under one run in a billion.
const DEVIATIONS: f64 = 7.0;
const RUNS: f64 = 25.0;

/// Bursts and patterns are counted once a link has carried this many of them since an event.
const WARM_UP_RUNS: f64 = 10.0;

/// Under each distribution of jitter, at least this share of delays is over the mean.
const LEAST_SHARE_LATE: f64 = 0.25;

/// How often a fault of chance has happened, and should have.
#[derive(Default)]
struct Tally {
    seen: u64,
    mean: f64,
    variance: f64,
    longest_run: f64,
}

impl Tally {
    /// `run` is how many packets in a row share their luck.
    #[inline]
    fn add(&mut self, has_happened: bool, chance: f64, run: f64) {
        self.seen += u64::from(has_happened);
        self.mean += chance;
        self.variance += chance * run;
        self.longest_run = if run > self.longest_run { run } else { self.longest_run };
    }

    fn excess(&self) -> f64 {
        let allowed = DEVIATIONS * self.variance.sqrt() + RUNS * self.longest_run;
        let excess = self.seen as f64 - self.mean;
        excess - excess.clamp(-allowed, allowed)
    }
}

/// What one direction's earlier packets mean for its next.
#[derive(Clone, Default)]
struct Backlog {
    is_exempt: bool,
    packets_since_event: u64,
    bottleneck_busy_until_micros: f64,
    latest_arrival_micros: u64,
    latest_in_order_micros: u64,
}

#[derive(Default)]
pub(super) struct FateCheck {
    /// By each leg's place.
    backlogs: Vec<Backlog>,
    lost: Tally,
    duplicated: Tally,
    corrupted: Tally,
    held_back: Tally,
    jittered: Tally,
    /// The first packet that met a fate that its link could not give, and its sender.
    breach: Option<(usize, &'static str)>,
}

/// A packet on its way into a link.
#[derive(Clone, Copy)]
pub(super) struct Offered {
    pub(super) place: usize,
    pub(super) from: usize,
    pub(super) at_micros: u64,
    pub(super) bytes: usize,
}

impl FateCheck {
    pub(super) fn new(legs: usize) -> Self {
        Self { backlogs: vec![Backlog::default(); legs], ..Self::default() }
    }

    pub(super) fn note_event(&mut self) {
        self.backlogs.iter_mut().for_each(|backlog| backlog.packets_since_event = 0);
    }

    #[inline]
    pub(super) fn note(&mut self, packet: Offered, link: &Link, fate: Fate) {
        let (is_shared, link) = (link.has_other_traffic(), link.conditions());
        let backlog = &mut self.backlogs[packet.place];
        backlog.packets_since_event += 1;
        backlog.is_exempt |= is_shared
            | link.netem.is_some()
            | link.traced_delay.is_some()
            | link.traced_loss.is_some()
            | link.traced_rate.is_some();
        if !backlog.is_exempt
            && let Err(what) = self.judge(packet, link, fate)
        {
            self.breach.get_or_insert((packet.from, what));
        }
    }

    #[inline]
    fn judge(
        &mut self,
        packet: Offered,
        link: &Conditions,
        fate: Fate,
    ) -> Result<(), &'static str> {
        let wire_bytes = packet.bytes + HEADER_BYTES;
        let is_barred = link.is_cut || link.mtu.is_some_and(|mtu| wire_bytes > mtu as usize);
        if is_barred != matches!(fate, Fate::Lost(Loss::Cut | Loss::TooLarge)) {
            return Err("did not keep to its cut or its MTU");
        } else if is_barred {
            return Ok(());
        }
        self.count_loss(packet.place, link, fate == Fate::Lost(Loss::Dropped));
        let (backlog, now) = (&mut self.backlogs[packet.place], packet.at_micros as f64);
        let wait = link.bits_per_second.map_or(0.0, |_| backlog.bottleneck_busy_until_micros - now);
        let overflow = || wait - micros(link.queue) as f64;
        let arrival = match fate {
            Fate::Lost(Loss::QueueFull) if overflow() < -2.0 => {
                return Err("dropped a packet that its queue had room for");
            }
            Fate::Lost(_) => return Ok(()),
            Fate::Arrives(_) if wait > 0.0 && overflow() > 2.0 => {
                return Err("kept a packet for longer than its queue");
            }
            Fate::Arrives(arrival) => arrival,
        };
        let mut leaves_at = packet.at_micros;
        if let Some(bits_per_second) = link.bits_per_second {
            // In whole nanoseconds, so that a long queue gathers no rounding error.
            let nanos = wire_bytes as u64 * 8_000_000_000 / bits_per_second.max(1);
            backlog.bottleneck_busy_until_micros = now + wait.max(0.0) + nanos as f64 / 1000.0;
            leaves_at = backlog.bottleneck_busy_until_micros as u64;
        }
        self.count_faults(link, arrival, leaves_at, packet.bytes);
        self.backlogs[packet.place].judge_arrival(link, arrival, leaves_at)
    }

    #[inline]
    fn count_loss(&mut self, place: usize, link: &Conditions, is_lost: bool) {
        let (burst, pattern) = (link.burst_loss, &link.loss_pattern);
        if burst.rate == 0.0 && pattern.is_empty() {
            return self.lost.add(is_lost, link.loss, 1.0);
        }
        let run = 2.0 * burst.length + pattern.len() as f64;
        if self.backlogs[place].packets_since_event as f64 > WARM_UP_RUNS * run {
            let most_in_bursts =
                if burst.rate < 1.0 { burst.length / (burst.length + 1.0) } else { 1.0 };
            let marked = pattern.iter().filter(|&&is_lost| is_lost).count() as f64;
            let kept = (1.0 - link.loss)
                * (1.0 - burst.rate.min(most_in_bursts))
                * (1.0 - marked / pattern.len().max(1) as f64);
            self.lost.add(is_lost, 1.0 - kept, run);
        }
    }

    #[inline]
    fn count_faults(&mut self, link: &Conditions, arrival: Arrival, leaves_at: u64, bytes: usize) {
        self.duplicated.add(arrival.is_duplicated, link.duplicate, 1.0);
        if bytes > 0 {
            self.corrupted.add(arrival.flipped_bit.is_some(), link.corrupt, 1.0);
        }
        if !link.jitter.reorders {
            self.held_back.add(arrival.is_reordered, link.reorder.rate, 1.0);
        }
        if link.jitter.amount >= Duration::from_millis(1) {
            let is_late = arrival.at_micros > leaves_at + 1 + micros(link.delay);
            self.jittered.add(is_late, LEAST_SHARE_LATE, 1.0);
        }
    }

    /// A sender whose link has gone wrong, and how.
    pub(super) fn breach(&self) -> Option<(usize, String)> {
        if let Some((from, what)) = self.breach {
            return Some((from, format!("sent over a link that {what}")));
        }
        let two_sided = [
            (&self.lost, "lost"),
            (&self.duplicated, "duplicated"),
            (&self.corrupted, "corrupted"),
            (&self.held_back, "held back"),
        ];
        let too_steady = Some((&self.jittered, "jittered")).filter(|it| it.0.excess() < 0.0);
        let (Tally { seen, mean, .. }, what) =
            two_sided.into_iter().find(|(tally, _)| tally.excess() != 0.0).or(too_steady)?;
        Some((0, format!("was on a network that {what} {seen} packets, for an expected {mean:.0}")))
    }
}

impl Backlog {
    /// `leaves_at` is when the packet got through the bottleneck.
    #[inline]
    fn judge_arrival(
        &mut self,
        link: &Conditions,
        Arrival { at_micros, is_reordered, .. }: Arrival,
        leaves_at: u64,
    ) -> Result<(), &'static str> {
        let (below, above) = match link.jitter.distribution {
            Distribution::Normal => (4, 4),
            Distribution::Pareto => (1, 50),
            _ => (1, 1),
        };
        let (delay, jitter) = (micros(link.delay), micros(link.jitter.amount));
        let hold = if is_reordered { micros(link.reorder.by) } else { 0 };
        let sure_hold = if link.jitter.reorders { 0 } else { hold };
        let earliest = leaves_at + delay.saturating_sub(below * jitter) + sure_hold;
        let latest = (leaves_at + delay + above * jitter).max(self.latest_arrival_micros) + hold;
        self.latest_arrival_micros = self.latest_arrival_micros.max(at_micros);
        if at_micros + 2 < earliest || at_micros > latest + 2 {
            return Err("did not keep to its delay and rate");
        }
        if !is_reordered
            && std::mem::replace(&mut self.latest_in_order_micros, at_micros) > at_micros
        {
            return Err("did not keep packets in order");
        }
        Ok(())
    }
}
