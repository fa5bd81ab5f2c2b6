//! One machine's clock, and when its process gets to run.

use lagstorm_core::Time;

/// A node that asks to wake at once still lets this much time pass, so that a run always ends.
const MIN_SLEEP_MICROS: u64 = 100;

/// A loop that waits on its driver gives its room a turn at least this often, however slow its ticks.
const ROOM_TURN_MICROS: u64 = 51_000;

/// Clocks start anywhere in the first hour, so no node can count on sharing one.
const MAX_ORIGIN_NANOS: u64 = 3600 * 1_000_000_000;

pub(super) struct Computer {
    /// How many processes the machine has had.
    pub(super) starts: usize,
    origin_nanos: u64,
    /// What the clock gains in each true microsecond.
    drift_nanos: f64,
    last_wake_micros: Option<u64>,
    /// When the node has asked to wake; `None` while there is no process.
    wanted_micros: Option<u64>,
    /// When its room wants a turn before that.
    room_turn_micros: Option<u64>,
    /// The wake that is on the agenda. Any other there for this process is stale.
    pub(super) booked_micros: Option<u64>,
    freezes: u32,
    /// It has been frozen since it last woke.
    pub(super) was_frozen: bool,
    /// The time between wakes that each `slow` in force allows.
    slow_periods_micros: Vec<u64>,
    /// The events in force that hold up the machine or its socket.
    faults: u32,
    disturbed_at_micros: u64,
}

impl Computer {
    pub(super) fn new(drift_ppm: f64) -> Self {
        Self {
            starts: 0,
            origin_nanos: 0,
            drift_nanos: drift_ppm / 1000.0,
            last_wake_micros: None,
            wanted_micros: None,
            room_turn_micros: None,
            booked_micros: None,
            freezes: 0,
            was_frozen: false,
            slow_periods_micros: Vec::new(),
            faults: 0,
            disturbed_at_micros: 0,
        }
    }

    pub(super) fn clock(&self, true_micros: u64) -> Time {
        let gained = (true_micros as f64 * self.drift_nanos) as i64;
        Time::from_nanos((self.origin_nanos + true_micros * 1000).saturating_add_signed(gained))
    }

    pub(super) fn start(&mut self, clock_seed: u64, first_wake_micros: u64) {
        self.starts += 1;
        self.disturb(first_wake_micros);
        self.origin_nanos = clock_seed % MAX_ORIGIN_NANOS;
        (self.wanted_micros, self.last_wake_micros) = (Some(first_wake_micros), None);
    }

    pub(super) fn is_running(&self) -> bool {
        self.wanted_micros.is_some()
    }

    /// A freeze or slowness is the machine's, and goes on for the next process.
    pub(super) fn stop(&mut self) {
        (self.wanted_micros, self.room_turn_micros, self.booked_micros) = (None, None, None);
    }

    /// Notes a wake at `now_micros`, in which the node asked for the next at `wanted` on its clock.
    pub(super) fn sleep(&mut self, now_micros: u64, wanted: Time) {
        let nanos = wanted.as_nanos().saturating_sub(self.origin_nanos);
        // Two nanoseconds more cover the rounding both here and in `clock`.
        let micros = ((nanos as f64 + 2.0) / (1000.0 + self.drift_nanos)) as u64 + 1;
        self.wanted_micros = Some(micros.max(now_micros + MIN_SLEEP_MICROS));
        (self.last_wake_micros, self.booked_micros) = (Some(now_micros), None);
    }

    /// Whether the node wants this wake, and not just its room.
    pub(super) fn is_node_due(&self, now_micros: u64) -> bool {
        self.wanted_micros.is_some_and(|wanted| wanted <= now_micros)
    }

    /// Notes that its room has had a turn.
    pub(super) fn rest_room(&mut self, now_micros: u64) {
        self.room_turn_micros = Some(now_micros + ROOM_TURN_MICROS);
        (self.last_wake_micros, self.booked_micros) = (Some(now_micros), None);
    }

    /// Has a running process wake as soon as it can.
    pub(super) fn rouse(&mut self, now_micros: u64) {
        self.wanted_micros = self.wanted_micros.map(|wanted| wanted.min(now_micros));
    }

    /// When it is to wake, as things stand; `None` while it cannot run.
    pub(super) fn next_wake(&self, now_micros: u64) -> Option<u64> {
        let slowest = self.slow_periods_micros.iter().max();
        let allowed = self.last_wake_micros.zip(slowest).map_or(0, |(last, period)| last + period);
        let wanted = self.wanted_micros.filter(|_| !self.is_frozen())?;
        Some(self.room_turn_micros.map_or(wanted, |it| it.min(wanted)).max(allowed).max(now_micros))
    }

    pub(super) fn disturb(&mut self, now_micros: u64) {
        self.disturbed_at_micros = self.disturbed_at_micros.max(now_micros);
    }

    pub(super) fn set_fault(&mut self, now_micros: u64, begins: bool) {
        self.disturb(now_micros);
        self.faults = if begins { self.faults + 1 } else { self.faults - 1 };
    }

    pub(super) fn is_steady_since(&self, micros: u64) -> bool {
        self.wanted_micros.is_some() && self.faults == 0 && self.disturbed_at_micros < micros
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.freezes > 0
    }

    pub(super) fn set_freeze(&mut self, begins: bool) {
        self.was_frozen = true;
        self.freezes = if begins { self.freezes + 1 } else { self.freezes - 1 };
    }

    pub(super) fn set_slow(&mut self, tick_rate: u32, begins: bool) {
        let period = 1_000_000 / u64::from(tick_rate);
        if begins {
            self.slow_periods_micros.push(period);
        } else if let Some(index) = self.slow_periods_micros.iter().position(|&p| p == period) {
            self.slow_periods_micros.swap_remove(index);
        }
    }

    pub(super) fn heal(&mut self) {
        self.freezes = 0;
        self.slow_periods_micros.clear();
    }
}
