//! The times of a stream's packets: its gaps and its delay.

use super::Sight;
use super::answers::Answer;
use super::incidents::Incidents;
use super::steps::Steps;
use crate::cheats::ClockWatch;
use crate::datagram::micros;
use crate::latency::{Arrival, Detector, Transit};
use crate::loss::Place;
use crate::message::{Extras, Numbers};
use crate::stats::{Bin, Histogram, MILLI, Mean, ONE_MOMENT, SECOND, Series};
use crate::{Counter, Message};

/// A longer silence with nothing missing is the time between two matches.
const BREAK: i64 = 10 * SECOND;
/// Between legs, delay is followed by the sender's clock for this long.
const LEG_LASTS: i64 = 300 * MILLI;
const LONG_GAP: i64 = 100 * MILLI;
const SERIES_BINS: usize = 512;

/// What a stream's delay is followed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gauge {
    Legs,
    Clock,
}

/// What is kept only of the first few hundred streams. All but the series leave out the incidents.
#[derive(Clone)]
pub(super) struct Close {
    pub(super) series: Series,
    pub(super) steps: Steps,
    /// The legs, as on the first route.
    pub(super) legs: Mean,
    /// The same, of the round trips that the sender measured.
    pub(super) round_trips: Mean,
    /// How late the overtaken packets were.
    pub(super) lateness: Mean,
    /// The least rise in delay that was an incident.
    pub(super) rise: Mean,
}

#[derive(Clone)]
pub(super) struct Timing {
    pub(super) is_timed: bool,
    /// Its sequence numbers are inferred, and leave out some datagrams.
    pub(super) may_hide_loss: bool,
    last_at: Option<i64>,
    news_at: Option<i64>,
    /// When an overtaken packet last came.
    late_at: Option<i64>,
    /// The latest time of any packet.
    pub(super) ended_at: i64,
    pub(super) gaps: Histogram,
    pub(super) long_gaps: u64,
    pub(super) arrivals: u64,
    pub(super) bunched: u64,
    pub(super) spacings: Mean,
    pub(super) transit: Transit,
    pub(super) latest_transit: i64,
    /// The newest packet's.
    last_transit: Option<i64>,
    pub(super) gauge: Option<Gauge>,
    /// When the last leg was, and what to add to a transit to get a delay like it.
    last_leg: Option<(i64, i64)>,
    pub(super) detector: Detector,
    pub(super) incidents: Incidents,
    pub(super) clock: ClockWatch,
    pub(super) close: Option<Box<Close>>,
}

impl Default for Timing {
    fn default() -> Self {
        let (steps, legs, round_trips, lateness, rise) = Default::default();
        Self {
            is_timed: false,
            may_hide_loss: false,
            last_at: None,
            news_at: None,
            late_at: None,
            ended_at: i64::MIN,
            gaps: Histogram::default(),
            long_gaps: 0,
            arrivals: 0,
            bunched: 0,
            spacings: Mean::default(),
            transit: Transit::default(),
            latest_transit: 0,
            last_transit: None,
            gauge: None,
            last_leg: None,
            detector: Detector::default(),
            incidents: Incidents::default(),
            clock: ClockWatch::default(),
            close: Some(Box::new(Close {
                series: Series::new(SERIES_BINS),
                steps,
                legs,
                round_trips,
                lateness,
                rise,
            })),
        }
    }
}

impl Timing {
    /// The mean time that the sender takes for a packet, when all is well.
    pub(super) fn spacing(&self) -> Option<f64> {
        self.spacings.get()
    }

    /// The time up to the next packet says nothing of the network.
    pub(super) fn skip_gap(&mut self) {
        (self.last_at, self.news_at) = (None, None);
    }

    /// Gives whether it comes after a break between matches.
    #[inline]
    pub(super) fn take(
        &mut self,
        sight: Sight,
        message: &Message,
        (place, has_news): (Place, bool),
        answer: Answer,
        bin: &mut Bin,
    ) -> bool {
        let at = sight.at;
        let gap = self.last_at.map(|last| at - last);
        let is_break = place == Place::Newest(0)
            && gap > Some(BREAK)
            && self.detector.usual().is_some_and(|it| it.is_silence(BREAK));
        if place == Place::First || is_break || gap.is_some_and(|gap| gap < -SECOND) {
            self.begin_again();
        }
        (self.is_timed, self.ended_at) = (true, self.ended_at.max(at));
        self.may_hide_loss = message.extras.numbers != Numbers::Own;
        let clock = message.clock().filter(|_| match place {
            Place::Stray => message.extras.always_counts,
            Place::Copy => !message.extras.counts_ticks,
            _ => true,
        });
        let transit = clock.and_then(|clock| self.take_clock(clock, message, place, at, bin));
        let leg = answer.leg.or(message.round_trip.map(micros));
        match place {
            _ if message.is_handshake => {}
            Place::First => self.take_newest(sight, message, 0, (transit, leg), answer),
            Place::Newest(missing) => {
                self.take_newest(sight, message, missing, (transit, leg), answer)
            }
            Place::Late(behind) => {
                self.late_at = Some(at);
                self.take_late(behind, if self.gauge == Some(Gauge::Legs) { leg } else { transit })
            }
            Place::Copy | Place::Stray => {}
        }
        if let Some(since) =
            (has_news && !message.is_handshake).then(|| self.news_at.replace(at)).flatten()
        {
            bin.longest_gap = (at - since).max(0);
            self.gaps.add(bin.longest_gap);
            self.long_gaps += u64::from(bin.longest_gap > LONG_GAP);
        }
        self.close.iter_mut().for_each(|close| close.series.add(at, bin));
        is_break
    }

    #[cold]
    fn begin_again(&mut self) {
        self.end_episode();
        self.skip_gap();
        self.transit.skip();
        (self.detector, self.last_leg, self.last_transit) = Default::default();
    }

    fn end_episode(&mut self) {
        self.detector
            .end_episode(&mut |incident| self.incidents.add(incident, self.close.is_some()));
    }

    #[inline]
    fn take_clock(
        &mut self,
        clock: (Counter, f64),
        message: &Message,
        place: Place,
        at: i64,
        bin: &mut Bin,
    ) -> Option<i64> {
        // Ticks are not counted in a stall, which would then pass for jitter.
        let is_silence = || {
            self.last_at
                .zip(self.detector.usual())
                .is_some_and(|(last, usual)| usual.is_silence(at - last))
        };
        if message.extras.counts_ticks && place == Place::Newest(0) && is_silence() {
            let (jitter, extras) =
                (self.transit.jitter, Extras { is_out_of_step: true, ..message.extras });
            let transit = self.transit.take(clock, at, extras);
            self.transit.jitter = jitter;
            return transit;
        }
        let transit = self.transit.take(clock, at, message.extras)?;
        bin.jitter.add(self.transit.jitter);
        self.latest_transit = transit;
        Some(transit)
    }

    #[inline]
    fn take_newest(
        &mut self,
        sight: Sight,
        message: &Message,
        missing: u64,
        (transit, leg): (Option<i64>, Option<i64>),
        answer: Answer,
    ) {
        let at = sight.at;
        self.clock.counts_ticks |= message.extras.counts_ticks;
        transit.into_iter().for_each(|transit| self.clock.take(at, transit, leg));
        let delay = self.delay(message, at, transit.filter(|_| !message.extras.counts_ticks), leg);
        let before = std::mem::replace(&mut self.last_transit, transit);
        let Some(gap) = self.last_at.replace(at).map(|last| (at - last).max(0)) else { return };
        let is_long = |gap| self.detector.usual().is_some_and(|usual| usual.is_silence(gap));
        let is_silence = is_long(gap);
        // After one packet far ahead, all are late for a while, though none has stopped coming.
        let has_gone_on = || self.late_at.is_some_and(|late_at| !is_long(at - late_at));
        if is_silence && missing == 0 && (message.extras.is_out_of_step || has_gone_on()) {
            return;
        }
        self.arrivals += 1;
        self.bunched += u64::from(gap < ONE_MOMENT);
        self.incidents.silences.note_packet(at, answer.has_news, is_silence);
        let (has_news, is_timed, bytes) = (answer.has_news, leg.is_some(), sight.datagram.length);
        let arrival = Arrival {
            at,
            gap,
            missing: message.sequence.map(|_| missing),
            delay,
            bytes,
            has_news,
            is_timed,
        };
        let was_calm = self.detector.is_calm();
        self.detector
            .take(arrival, &mut |incident| self.incidents.add(incident, self.close.is_some()));
        let Some(usual) = self.detector.usual().filter(|_| was_calm && self.detector.is_calm())
        else {
            return;
        };
        self.spacings.add(usual.spacing);
        if let Some(close) = &mut self.close {
            close.rise.add(usual.rise());
            let told = message.round_trip.map(micros);
            let by_pace = || gap - (usual.spacing * (missing + 1) as f64) as i64;
            match (transit.zip(before), self.transit.steps) {
                (Some((now, before)), _) => close.steps.add(now - before, answer.leg),
                (None, 0) => close.steps.add_without_clock(by_pace(), answer.leg, told),
                (None, _) => {}
            }
            answer.leg.into_iter().for_each(|leg| close.legs.add(leg as f64 - usual.shift));
            told.into_iter().for_each(|it| close.round_trips.add(it as f64 - usual.shift));
        }
    }

    #[inline]
    fn delay(
        &mut self,
        message: &Message,
        at: i64,
        transit: Option<i64>,
        leg: Option<i64>,
    ) -> Option<i64> {
        if self.gauge.is_none() {
            let has_legs =
                message.ack.is_some() || message.echo.is_some() || message.round_trip.is_some();
            self.gauge = has_legs.then_some(Gauge::Legs).or(transit.map(|_| Gauge::Clock));
        }
        if self.gauge == Some(Gauge::Clock) {
            return transit;
        } else if let Some(leg) = leg {
            self.last_leg = transit.map(|transit| (at, leg - transit));
            return Some(leg);
        }
        // With one direction captured, its acks have nothing to answer.
        if self.last_leg.is_none()
            && self.detector.usual().is_some_and(|usual| usual.delay.is_none())
            && transit.is_some()
        {
            self.gauge = Some(Gauge::Clock);
        }
        let (_, offset) = self.last_leg.filter(|(then, _)| {
            at - then < LEG_LASTS || message.ack_delay.is_none() && !self.detector.is_calm()
        })?;
        Some(transit? + offset)
    }

    fn take_late(&mut self, behind: u64, delay: Option<i64>) {
        let by_pace = self.detector.usual().map(|usual| usual.spacing * (behind as f64 + 0.5));
        if let (Some(close), Some(lateness)) =
            (&mut self.close, self.detector.excess(delay).or(by_pace))
        {
            close.lateness.add(lateness);
        }
    }
}
