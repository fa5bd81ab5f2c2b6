//! The server applies each press that came in time, and nothing else; a client is corrected only for
//! a reason; and presses do not come ever earlier.

use std::ops::Range;
use std::time::Duration;

use lagstorm_authority::inspect::{Layout, Mirror};
use lagstorm_core::InputStatus;
use lagstorm_scenario::Situation;

use super::Umpire;
use super::shots::{Aim, Sighting};
use crate::report::millis;

/// A server need not keep an input that comes earlier than this.
const MAX_EARLY_SECONDS: u64 = 1;

/// A client that is further ahead of its snapshots than this cannot replay all of its inputs.
const MAX_PENDING_SECONDS: u64 = 10;

/// A client stalls once it has had no snapshot for both of these.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_SNAPSHOTS: u64 = 3;

/// Presses have crept if for this long every one waits longer than jitter and drift could ask.
const CREEP_SECONDS: u64 = 10;
const CREEP_MILLIS: u64 = 500;
const CREEP_TICKS: u64 = 4;
const MAX_NEWS_AGE_SECONDS: u64 = 3;

pub(super) struct Press {
    tick: u64,
    bytes: Vec<u8>,
    at_micros: u64,
    has_arrived: bool,
    is_in_time: bool,
    aim: Option<Aim>,
}

/// Ticks that a client skipped, and the inputs that it may have filled them with.
pub(super) struct Filler {
    ticks: Range<u64>,
    inputs: Vec<Vec<u8>>,
}

/// What the server did for one player in one tick.
pub(crate) struct Applied<'a> {
    pub(crate) status: InputStatus,
    /// Before it was judged.
    pub(crate) bytes: &'a [u8],
    pub(crate) is_neutral: bool,
    /// It is the game's stand-in for the input before.
    pub(crate) is_a_stand_in: bool,
    /// The scene that it was judged against, if it was.
    pub(crate) judged: Option<&'a Sighting>,
    pub(crate) layout: &'a Layout,
    /// The avatar is not what predicting this input gives.
    pub(crate) is_touched: bool,
}

/// What a client did in one tick of a match.
pub(crate) struct ClientTick {
    /// Its tick, and its bytes once validated.
    pub(crate) press: Option<(u64, Vec<u8>)>,
    pub(crate) correction: Option<f64>,
    pub(crate) drawn: Sighting,
    pub(crate) is_aimed: bool,
}

impl Umpire<'_> {
    pub(crate) fn note_server_tick(&mut self, frame: u64) {
        self.own().frame = frame;
        self.server_ticked_at_micros = self.now_micros;
        let report = &mut self.reports[self.server];
        (report.confirmed_frame, report.ticks) = (frame, report.ticks + 1);
        self.record.observer.note_tick(self.server, self.now_micros, false);
    }

    /// The server has read a datagram that was sent just after the press for `tick`. It must carry
    /// the press before that one too.
    pub(super) fn note_arrival(&mut self, stay: usize, tick: u64) {
        let (next, rate) = (self.own().frame + 1, self.rate());
        // A press is not early just because the server has stood still.
        let idle_micros = self.now_micros - self.server_ticked_at_micros;
        let is_running = idle_micros <= CREEP_MILLIS * 1000 + 1_000_000 / rate;
        let (stay, in_time) = (&mut self.stays[stay], next..next + MAX_EARLY_SECONDS * rate);
        // Nor can a client slow down before a snapshot tells it to.
        let can_adapt =
            is_running && next <= self.lives[stay.client].frame + MAX_NEWS_AGE_SECONDS * rate;
        let presses = self.lives[stay.client].presses.iter_mut().rev();
        let carried = presses.skip_while(|it| it.tick > tick).take_while(|it| it.tick + 1 >= tick);
        let mut has_crept = false;
        for press in carried {
            let is_news = press.tick == tick && !std::mem::replace(&mut press.has_arrived, true);
            press.is_in_time |= in_time.contains(&press.tick);
            if is_news {
                let is_needless =
                    can_adapt && tick > next + CREEP_TICKS + rate * CREEP_MILLIS / 1000;
                let (since, presses) = stay.early_presses.unwrap_or((self.now_micros, 0));
                stay.early_presses = is_needless.then_some((since, presses + 1));
                // A queue can bring many at once, and a client that seldom wakes sends few.
                has_crept = is_needless
                    && presses + 1 >= CREEP_SECONDS * rate
                    && self.now_micros - since >= CREEP_SECONDS * 1_000_000;
            }
        }
        if has_crept {
            let what = format!("sent every press over {CREEP_MILLIS}ms early for {CREEP_SECONDS}s");
            self.record.violate(self.lives[stay.client].peer, "latency-creep", what);
        }
    }

    pub(crate) fn check_input(&mut self, client: usize, applied: Applied) {
        let (tick, name, now) = (self.own().frame, self.name(client), self.now_micros);
        let seated = self.seats[client].stay;
        let Some(index) = seated.filter(|_| applied.status != InputStatus::Absent) else {
            if seated.is_some() || applied.status != InputStatus::Absent {
                self.violate(
                    "wrong-input",
                    format!("was wrong on whether {name} was in tick {tick}"),
                );
            }
            return;
        };
        let stay = &mut self.stays[index];
        let life = &mut self.lives[stay.client];
        while life.presses.pop_front_if(|press| press.tick < tick).is_some() {}
        while life.fillers.pop_front_if(|filler| filler.ticks.end <= tick).is_some() {}
        let press = life.presses.pop_front_if(|press| press.tick == tick);
        let is_filler = |it: &Filler| {
            it.ticks.contains(&tick) && it.inputs.iter().any(|it| it == applied.bytes)
        };
        let is_confirmed = applied.status == InputStatus::Confirmed;
        stay.missed_ticks = if is_confirmed { Some(0) } else { stay.missed_ticks.map(|it| it + 1) };
        // The game's stand-in lasts for a quarter of a second.
        let is_fit_stand_in = match stay.missed_ticks {
            Some(missed) if missed <= u64::from(self.scenario.tick_rate.div_ceil(4)) => {
                applied.is_a_stand_in
            }
            _ => applied.is_neutral,
        };
        let is_pressed = press.as_ref().is_some_and(|press| press.bytes == applied.bytes);
        if applied.is_touched || !is_pressed {
            stay.disturbed_at = tick;
        }
        let fault = match (applied.status, &press) {
            (InputStatus::Confirmed, Some(press)) if is_pressed => {
                stay.has_applied_a_press = true;
                stay.last_latency_micros = (press.at_micros, now - press.at_micros);
                self.record.observer.note_input_latency(client, now, now - press.at_micros);
                None
            }
            (InputStatus::Confirmed, None) if life.fillers.front().is_some_and(is_filler) => None,
            (InputStatus::Confirmed, _) => Some("an input that was not pressed"),
            (_, Some(Press { is_in_time: true, .. })) => {
                Some("a stand-in for a press that had come")
            }
            _ if !is_fit_stand_in => Some("a stand-in that is not the game's"),
            _ => {
                if stay.has_applied_a_press && life.outcome == crate::report::Outcome::Running {
                    self.record.observer.note_late_input(client, now);
                    self.record.reach_if(true, Situation::LateInput);
                    stay.complaints.has_late_input = true;
                }
                None
            }
        };
        if let Some(fault) = fault {
            self.violate("wrong-input", format!("gave {name} {fault}, in tick {tick}"));
        } else if let Some(aim) = press.and_then(|it| it.aim).filter(|_| is_confirmed) {
            self.check_shot(index, aim, applied.judged, applied.layout);
        }
    }

    /// The client has skipped these ticks, and may fill them with any of these inputs.
    pub(crate) fn note_skip(&mut self, ticks: Range<u64>, inputs: Vec<Vec<u8>>) {
        self.own().fillers.push_back(Filler { ticks, inputs });
    }

    /// The client's prediction of this tick is made wrong.
    pub(crate) fn note_nudge(&mut self, tick: u64) {
        self.own().nudged_at = tick;
    }

    /// A client predicts every tick, unless it has lately been too far past its snapshots to.
    pub(crate) fn check_prediction(&mut self, tick: u64, is_predicted: bool) {
        let (reach, own) = (MAX_PENDING_SECONDS * self.rate(), self.own());
        // It reconciles on its tick, with the newest snapshot that has its avatar.
        if tick > own.reconciled_at + reach {
            own.out_of_reach_at = tick;
        }
        if !is_predicted && own.out_of_reach_at <= own.reconciled_at {
            self.violate("needless-stall", format!("did not predict tick {tick}"));
        }
    }

    pub(crate) fn handle_long_round_trip(&mut self) {
        if self.own().out_of_reach_at == 0 {
            self.violate("wrong-event", "raised `RoundTripTooLong` with no cause");
        }
    }

    pub(crate) fn check_tick(&mut self, tick: ClientTick, mirror: &Mirror) {
        let ClientTick { press, correction, drawn, is_aimed } = tick;
        let drawn_tick = drawn.tick;
        let (now, own) = (self.now_micros, &mut self.lives[self.awake]);
        let (peer, is_stalled) = (own.peer, press.is_none());
        if let Some((tick, bytes)) = press {
            own.newest_press = tick;
            let aim = is_aimed.then(|| Aim { drawn, newest_snapshot: mirror.tick() });
            own.presses.push_back(Press {
                tick,
                bytes,
                at_micros: now,
                has_arrived: false,
                is_in_time: false,
                aim,
            });
        }
        own.drawn_tick = drawn_tick;
        let is_underrun = drawn_tick > mirror.tick() as f64;
        if let Some(complaints) = own.stay.map(|stay| &mut self.stays[stay].complaints) {
            complaints.has_stalled |= is_stalled;
            complaints.has_underrun |= is_underrun;
        }
        self.record.observer.note_tick(peer, now, is_stalled);
        self.record.observer.note_client_tick(peer, now, correction, is_underrun);
        self.record.reach_if(is_stalled, Situation::WindowFull);
        self.record.reach_if(is_underrun, Situation::Underrun);
        self.record.reach_if(correction.is_some(), Situation::Corrected);
        self.reports[peer].ticks += 1;
        self.reports[peer].stalled_ticks += u64::from(is_stalled);
        match is_stalled {
            true => _ = own.stalled_since.get_or_insert(now),
            false => self.end_stall(self.awake),
        }
        if !is_stalled {
            self.check_patience();
        }
        self.check_correction(correction, mirror.critical().map_or(0, |(tick, _)| tick));
    }

    /// The client has taken a press.
    fn check_patience(&mut self) {
        let own = &self.lives[self.awake];
        let snapshots = self.snapshot_rate(own.peer) as u32;
        let patience = PATIENCE.max(Duration::from_secs(PATIENCE_SNAPSHOTS) / snapshots);
        if own.woke_at.since(own.snapshot_at) > patience {
            self.violate("unbounded", format!("predicted on after {patience:?} with no snapshot"));
        }
    }

    /// `tick` is of the snapshot that the client has now reconciled with.
    fn check_correction(&mut self, correction: Option<f64>, tick: u64) {
        let own = self.own();
        let since = std::mem::replace(&mut own.reconciled_at, tick);
        let has_reason = own.disturbed_at.max(own.nudged_at) > since;
        if let Some(distance) = correction.filter(|_| !has_reason) {
            let what = format!(
                "was corrected by {distance:.3} at tick {tick}, though its inputs since tick {since} \
                 came in time and nothing touched it; does `predict` read what is not sent exactly?"
            );
            self.violate("wrong-correction", what);
        }
    }

    pub(super) fn end_stall(&mut self, life: usize) {
        let life = &mut self.lives[life];
        if let Some(since) = life.stalled_since.take() {
            let longest = &mut self.reports[life.peer].max_stall_ms;
            *longest = longest.max(millis(self.now_micros - since));
        }
    }
}
