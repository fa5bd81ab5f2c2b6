//! A session as a person plays it. Times are in milliseconds, and lengths in pixels.

use std::mem::take;
use std::time::Duration;

use lagstorm_authority::{Authoritative, EntityId, Frame, Techniques, Time};
use lagstorm_games::arena::{Circle, Controls, IN_SIGHT, RANGE, Verdict};
use lagstorm_link::{Conditions, Jitter, Preset};
use serde_json::json;
#[cfg(target_family = "wasm")]
use wasm_bindgen::prelude::wasm_bindgen;

use crate::picture::{Disc, Gauges, Picture, Shot, pixels};
use crate::{Hit, Session, Welcome};

const MAX_PING: Duration = Duration::from_secs(2);

/// A tab that is hidden draws nothing, and keeps no more than this of what it would have.
const MAX_UNDRAWN: usize = 16;

#[derive(Clone, Copy, Default)]
struct Hands {
    stick: [i8; 2],
    charge: bool,
    target: Option<[f64; 2]>,
}

impl Hands {
    fn controls(self, own: Option<&Circle>) -> Controls {
        let shot = self.target.zip(own).map(|(target, own)| {
            let [x, y] = [0, 1].map(|axis| target[axis] - pixels(own.position[axis]));
            [x, y].map(|it| (it / x.abs().max(y.abs()) * f64::from(i8::MAX)).round() as i8)
        });
        Controls { stick: self.stick, charge: self.charge, shot, ..Controls::default() }
    }
}

/// What the page's script calls.
#[cfg_attr(target_family = "wasm", wasm_bindgen)]
pub struct Screen {
    session: Session,
    tick: Duration,
    techniques: Techniques,
    held: Hands,
    /// What is held, and what was tapped since the last tick.
    unsent: Hands,
    /// The others, as they were last drawn.
    drawn: Vec<Circle>,
    shots: Vec<Shot>,
    hits: Vec<Hit>,
}

fn span(millis: f64) -> Duration {
    Duration::from_nanos((millis * 1e6) as u64)
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// The link model's named networks, as JSON.
#[cfg_attr(target_family = "wasm", wasm_bindgen)]
pub fn presets() -> String {
    let described = Preset::NAMED.iter().map(|(name, preset)| {
        let Conditions { delay, jitter, loss, .. } = preset.conditions();
        json!({"name": name, "ping": millis(2 * delay), "jitter": millis(jitter.amount), "loss": loss * 100.0})
    });
    serde_json::Value::from_iter(described).to_string()
}

#[cfg_attr(target_family = "wasm", wasm_bindgen)]
impl Screen {
    /// Takes the room's first message, and 16 random bytes.
    ///
    /// # Errors
    /// A message, if either is not what it should be.
    #[cfg_attr(target_family = "wasm", wasm_bindgen(constructor))]
    pub fn new(welcome: &str, entropy: &[u8]) -> Result<Self, String> {
        let welcome: Welcome = serde_json::from_str(welcome)
            .map_err(|error| format!("the server's welcome is not valid: {error}"))?;
        let entropy = entropy.try_into().map_err(|_| "it takes 16 random bytes")?;
        Ok(Self {
            session: Session::new(&welcome, u128::from_le_bytes(entropy))?,
            tick: Duration::from_secs(1) / welcome.tick_rate,
            techniques: Techniques::default(),
            held: Hands::default(),
            unsent: Hands::default(),
            drawn: Vec::new(),
            shots: Vec::new(),
            hits: Vec::new(),
        })
    }

    /// Sets the simulated network. A preset adds its bottleneck, and the shape of its jitter.
    pub fn set_network(&mut self, preset: &str, ping: f64, jitter: f64, loss_percent: f64) {
        let named = Preset::NAMED.iter().find(|(name, _)| *name == preset);
        let mut conditions = named.map(|(_, preset)| preset.conditions()).unwrap_or_default();
        let mut spread = Jitter::uniform(span(jitter).min(MAX_PING));
        spread.distribution = conditions.jitter.distribution;
        (conditions.delay, conditions.jitter) = (span(ping).min(MAX_PING) / 2, spread);
        conditions.loss = loss_percent / 100.0;
        self.session.set_conditions(conditions.clone(), conditions);
    }

    /// Turns each way of hiding latency on or off.
    pub fn set_techniques(
        &mut self,
        predicts: bool,
        reconciles: bool,
        interpolates: bool,
        compensates: bool,
    ) {
        let it = &mut self.techniques;
        (it.prediction, it.reconciliation) = (predicts, reconciles);
        (it.interpolation, it.lag_compensation) = (interpolates, compensates);
        self.session.client.set_techniques(*it);
    }

    /// Says what is held now: each axis from -1 to 1, and the point that is shot at, if any.
    pub fn hold(&mut self, across: i8, down: i8, charge: bool, target: &[f64]) {
        let stick = [across, down].map(|it| it.signum() * i8::MAX);
        self.held = Hands { stick, charge, target: target.try_into().ok() };
        let stick = if stick == [0; 2] { self.unsent.stick } else { stick };
        self.unsent = Hands { stick, charge, target: self.held.target.or(self.unsent.target) };
    }

    /// Takes a message from the WebSocket.
    pub fn receive(&mut self, now: f64, datagram: &[u8]) {
        self.session.handle_datagram(span(now).into(), datagram);
    }

    /// Runs the ticks that are due. Call it every few milliseconds.
    pub fn update(&mut self, now: f64) {
        let hands = self.unsent;
        if self.session.update(span(now).into(), |it| hands.controls(it.avatar().map(|it| it.1))) {
            self.unsent = self.held;
        }
        let shot = self.session.shot.map(|(own, heading)| self.trace(own, heading));
        self.shots.extend(shot.filter(|_| self.shots.len() < MAX_UNDRAWN));
        self.hits.extend(self.session.hits.iter().take(MAX_UNDRAWN - self.hits.len()));
    }

    /// The next message for the WebSocket.
    pub fn poll_transmit(&mut self, now: f64) -> Option<Vec<u8>> {
        self.session.poll_transmit(span(now).into())
    }

    /// What to draw now, as JSON. The next shot is judged against it.
    pub fn picture(&mut self, now: f64) -> String {
        let (now, client) = (span(now).into(), &self.session.client);
        let (mut ids, others): (Vec<EntityId>, _) = client.scene(now).entities().unzip();
        ids.extend(client.avatar().map(|(id, _)| id));
        self.drawn = others;
        let picture = Picture {
            side: pixels(self.session.side()),
            sight: pixels(IN_SIGHT),
            own: self.own(now),
            others: self.drawn.iter().copied().map(Disc::from).collect(),
            ghosts: ids.into_iter().filter_map(|id| client.latest(id)).map(Disc::from).collect(),
            gauges: self.gauges(),
            shots: take(&mut self.shots),
            hits: take(&mut self.hits),
            ending: self.session.ending(),
        };
        serde_json::to_string(&picture).expect("numbers and text always serialise")
    }
}

impl Screen {
    /// Part of the way through the next tick, so that a press shows in the very next picture, and
    /// motion is even on a display of any rate.
    fn own(&self, now: Time) -> Option<Disc> {
        let Session { client, arena, is_advancing, .. } = &self.session;
        let mut own = client.drawn_avatar(now)?;
        let mut disc = Disc::from(own);
        if self.techniques.prediction && *is_advancing {
            let share = 1.0 - client.next_tick().since(now).div_duration_f64(self.tick).min(1.0);
            arena.predict(&mut own, Frame::ZERO, &self.unsent.controls(None));
            disc.at
                .iter_mut()
                .zip(own.position)
                .for_each(|(at, to)| *at += (pixels(to) - *at) * share);
        }
        Some(disc)
    }

    fn trace(&self, own: Circle, heading: [i8; 2]) -> Shot {
        let verdict = own.aim(heading, self.drawn.iter().copied());
        let victim = self.drawn.iter().find(|it| verdict == Verdict::Hit(it.player));
        let (from, way) = (own.position.map(pixels), heading.map(f64::from));
        let length = victim.map_or(pixels(RANGE), |it| {
            (pixels(it.position[0]) - from[0]).hypot(pixels(it.position[1]) - from[1])
        });
        let to = [0, 1].map(|axis| from[axis] + way[axis] * length / way[0].hypot(way[1]));
        Shot { from, to, victim: victim.map(|it| it.player) }
    }

    fn gauges(&self) -> Gauges {
        let Session { client, up, down, .. } = &self.session;
        let stats = client.stats();
        Gauges {
            ping_ms: client.link_stats().rtt.map(millis),
            bytes_up: up.bytes,
            bytes_down: down.bytes,
            pending_inputs: stats.pending_inputs,
            corrections: stats.corrections,
            last_correction: pixels(stats.last_correction),
            buffered_snapshots: stats.buffered_snapshots,
        }
    }
}
