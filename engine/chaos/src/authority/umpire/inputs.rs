//! The server applies each press that came in time, and nothing else; a client is corrected only for
//! a reason; and presses do not come ever earlier.

use lagstorm_authority::inspect::Mirror;
use lagstorm_core::InputStatus;
use lagstorm_scenario::Situation;

use super::Umpire;
use crate::report::millis;

/// A server need not keep an input that comes earlier than this.
const MAX_EARLY_SECONDS: u64 = 1;

/// Presses have crept if for this long every one waits longer than jitter and drift could ask.
const CREEP_SECONDS: u64 = 10;
const CREEP_MILLIS: u64 = 500;
const CREEP_TICKS: u64 = 4;

pub(super) struct Press {
    tick: u64,
    bytes: Vec<u8>,
    at_micros: u64,
    is_in_time: bool,
}

/// What the server did for one player in one tick.
pub(crate) struct Applied<'a> {
    pub(crate) status: InputStatus,
    /// Before it was judged.
    pub(crate) bytes: &'a [u8],
    /// It is neutral, or the game's stand-in for the input before.
    pub(crate) is_a_stand_in: bool,
    /// The avatar is not what predicting this input gives.
    pub(crate) is_touched: bool,
}

/// What a client did in one tick of a match.
pub(crate) struct ClientTick {
    /// Its tick, and its bytes once validated.
    pub(crate) press: Option<(u64, Vec<u8>)>,
    pub(crate) correction: Option<f64>,
    pub(crate) drawn_tick: f64,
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
        let presses = self.lives[stay.client].presses.iter_mut().rev();
        let carried = presses.skip_while(|it| it.tick > tick).take_while(|it| it.tick + 1 >= tick);
        for press in carried {
            let is_news = press.tick == tick && !press.is_in_time;
            press.is_in_time |= in_time.contains(&press.tick);
            if is_news {
                let is_needless =
                    is_running && tick > next + CREEP_TICKS + rate * CREEP_MILLIS / 1000;
                stay.early_presses = if is_needless { stay.early_presses + 1 } else { 0 };
            }
        }
        if stay.early_presses == CREEP_SECONDS * rate {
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
        let press = life.presses.pop_front_if(|press| press.tick == tick);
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
            // A client fills the ticks that it skips, and one that is gone has no record of presses.
            (InputStatus::Confirmed, None) if tick <= life.newest_press => None,
            (InputStatus::Confirmed, _) => Some("an input that was not pressed"),
            (_, Some(Press { is_in_time: true, .. })) => {
                Some("a stand-in for a press that had come")
            }
            _ if !applied.is_a_stand_in => Some("a stand-in that is not the game's"),
            _ => {
                if stay.has_applied_a_press && life.outcome == crate::Outcome::Running {
                    self.record.observer.note_late_input(client, now);
                    self.record.reach_if(true, Situation::LateInput);
                }
                None
            }
        };
        if let Some(fault) = fault {
            self.violate("wrong-input", format!("gave {name} {fault}, in tick {tick}"));
        }
    }

    /// The client's prediction of this tick is made wrong.
    pub(crate) fn note_nudge(&mut self, tick: u64) {
        self.own().nudged_at = tick;
    }

    pub(crate) fn check_tick(&mut self, tick: ClientTick, mirror: &Mirror) {
        let ClientTick { press, correction, drawn_tick } = tick;
        let (now, own) = (self.now_micros, &mut self.lives[self.awake]);
        let (peer, is_stalled) = (own.peer, press.is_none());
        if let Some((tick, bytes)) = press {
            own.newest_press = tick;
            own.presses.push_back(Press { tick, bytes, at_micros: now, is_in_time: false });
        }
        own.drawn_tick = drawn_tick;
        let is_underrun = drawn_tick > mirror.tick() as f64;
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
        self.check_correction(correction, mirror.critical().map_or(0, |(tick, _)| tick));
    }

    /// `tick` is of the snapshot that the client has now reconciled with.
    fn check_correction(&mut self, correction: Option<f64>, tick: u64) {
        let has_play_stopped = self.final_state.is_some();
        let own = self.own();
        let since = std::mem::replace(&mut own.reconciled_at, tick);
        let has_reason = own.disturbed_at.max(own.nudged_at) > since || has_play_stopped;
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
