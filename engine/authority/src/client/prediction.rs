//! The avatar, run ahead of the server on the inputs that it has not yet shown the result of.

use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::{Frame, Time, canonical};

use crate::fields::Schema;
use crate::scene::View;
use crate::{Authoritative, MAX_INPUT_BYTES, MAX_PREDICTION};

/// A client that wakes from a pause is out of reach of one snapshot or two, on any round trip.
const SNAPSHOTS_OUT_OF_REACH: u64 = 3;

/// Inputs have been forgotten, so there is nothing to predict from.
struct Suspension {
    /// It ends with a snapshot of this tick, so that a round trip near the limit does not flicker.
    until: u64,
    snapshots_out_of_reach: u64,
}

struct Pending<G: Authoritative> {
    input: G::Input,
    bytes: Vec<u8>,
    view: Option<View>,
    /// As predicted after it.
    avatar: Option<G::Entity>,
}

pub(super) struct Prediction<G: Authoritative> {
    /// Of the newest pending input.
    pub(super) tick: u64,
    pending: VecDeque<Pending<G>>,
    max_pending: usize,
    suspension: Option<Suspension>,
    pub(super) last_input: G::Input,
    pub(super) id: Option<u32>,
    pub(super) avatar: Option<G::Entity>,
    /// What is added to the avatar's numbers where it is drawn, as of the last correction.
    offset: Vec<f64>,
    corrected_at: Time,
}

/// Its packed bytes, if they fit and give it back.
pub(super) fn encode<G: Authoritative>(input: &G::Input) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    canonical::pack_input(0, input, &mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(format!("it is {} bytes, over the limit of {MAX_INPUT_BYTES}", bytes.len()));
    }
    Ok(bytes)
}

impl<G: Authoritative> Prediction<G> {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            tick: 0,
            pending: VecDeque::new(),
            max_pending: MAX_PREDICTION.as_secs() as usize * tick_rate as usize,
            suspension: None,
            last_input: G::Input::default(),
            id: None,
            avatar: None,
            offset: Vec::new(),
            corrected_at: Time::ZERO,
        }
    }

    pub(super) fn pending(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn room(&self) -> u64 {
        (self.max_pending - self.pending.len()) as u64
    }

    pub(super) fn is_suspended(&self) -> bool {
        self.suspension.is_some()
    }

    fn suspend(&mut self) {
        let first = Suspension { until: 0, snapshots_out_of_reach: 0 };
        self.suspension.get_or_insert(first).until = self.tick;
    }

    /// Passes over more ticks than it has room for.
    pub(super) fn skip(&mut self, ticks: u64) {
        self.tick += ticks;
        self.pending.clear();
        self.suspend();
    }

    /// Ends a suspension if it can. Gives `true` once for each that the round trip is the cause of.
    pub(super) fn note_snapshot(&mut self, tick: u64) -> bool {
        self.suspension.take_if(|it| tick >= it.until);
        let is_out_of_reach = self.tick.saturating_sub(tick) >= self.max_pending as u64;
        let Some(it) = self.suspension.as_mut().filter(|_| is_out_of_reach) else { return false };
        it.snapshots_out_of_reach += 1;
        it.snapshots_out_of_reach == SNAPSHOTS_OUT_OF_REACH
    }

    /// As a datagram has them.
    pub(super) fn newest_first(&self) -> impl Iterator<Item = (&[u8], Option<View>)> {
        self.pending.iter().rev().map(|pending| (&pending.bytes[..], pending.view))
    }

    /// Runs the next tick. With no `game`, the avatar stays as it is.
    pub(super) fn push(
        &mut self,
        game: Option<&G>,
        input: G::Input,
        bytes: Vec<u8>,
        view: Option<View>,
    ) {
        self.tick += 1;
        if self.pending.len() == self.max_pending {
            self.pending.pop_front();
            self.suspend();
        }
        if let (Some(game), Some(avatar), None) = (game, &mut self.avatar, &self.suspension) {
            game.predict(avatar, Frame::new(self.tick), &input);
        }
        self.last_input = input.clone();
        self.pending.push_back(Pending { input, bytes, view, avatar: self.avatar.clone() });
    }

    /// Takes the server's avatar at `tick`, and gives how far that moves the present one.
    pub(super) fn reconcile(
        &mut self,
        game: &G,
        schema: &Schema<G::Entity>,
        (tick, truth): (u64, Option<(u32, &[u32])>),
        (now, smoothing): (Time, Duration),
    ) -> f64 {
        let predicted = self.settle(tick);
        let is_same = std::mem::replace(&mut self.id, truth.map(|(id, _)| id)) == self.id;
        let start = match (truth, predicted.filter(|_| is_same)) {
            (None, _) => None,
            (Some((_, row)), None) => Some(schema.restore(row)),
            (Some((_, row)), Some(predicted)) => match mended(schema, predicted, row) {
                None => return 0.0,
                mended => mended,
            },
        };
        let before = self.replay(game, start).filter(|_| is_same);
        let numbers = |avatar: Option<G::Entity>| avatar.map(|mut it| schema.numbers(&mut it));
        let moved = numbers(before).zip(numbers(self.avatar.clone()));
        let left = self.share_left(now, smoothing);
        self.corrected_at = now;
        self.offset.resize(schema.layout().row_len(), 0.0);
        let Some((from, to)) = moved.filter(|(from, to)| from[0] == to[0]) else {
            self.offset.fill(0.0);
            return 0.0;
        };
        self.offset.iter_mut().for_each(|offset| *offset *= left);
        schema.layout().add_offset([&from, &to], &mut self.offset)
    }

    /// Takes the server's avatar at `tick` for the present one, and gives how far that moves it.
    pub(super) fn snap(
        &mut self,
        schema: &Schema<G::Entity>,
        (tick, truth): (u64, Option<(u32, &[u32])>),
    ) -> f64 {
        self.settle(tick);
        self.pending.iter_mut().for_each(|pending| pending.avatar = None);
        self.offset.fill(0.0);
        let id = std::mem::replace(&mut self.id, truth.map(|(id, _)| id));
        let before = std::mem::replace(&mut self.avatar, truth.map(|(_, row)| schema.restore(row)));
        let from = before.filter(|_| id == self.id).map(|avatar| schema.row_of(avatar));
        from.zip(truth).map_or(0.0, |(from, (_, to))| schema.layout().distance(&from, to))
    }

    /// Forgets the inputs up to `tick`, and gives the avatar that was predicted for it.
    fn settle(&mut self, tick: u64) -> Option<G::Entity> {
        let later = self.tick.saturating_sub(tick) as usize;
        let settled = self.pending.drain(..self.pending.len().saturating_sub(later)).next_back();
        let predicted = settled.and_then(|it| it.avatar).filter(|_| tick <= self.tick);
        self.tick = self.tick.max(tick);
        predicted
    }

    /// Runs the pending inputs again from `avatar`, and gives the one that they had led to.
    fn replay(&mut self, game: &G, mut avatar: Option<G::Entity>) -> Option<G::Entity> {
        let first = self.tick + 1 - self.pending.len() as u64;
        for (pending, tick) in self.pending.iter_mut().zip(first..) {
            if let Some(avatar) = &mut avatar {
                game.predict(avatar, Frame::new(tick), &pending.input);
            }
            pending.avatar.clone_from(&avatar);
        }
        std::mem::replace(&mut self.avatar, avatar)
    }

    fn share_left(&self, now: Time, smoothing: Duration) -> f64 {
        let left = smoothing.saturating_sub(now.since(self.corrected_at));
        if left.is_zero() { 0.0 } else { left.div_duration_f64(smoothing) }
    }

    /// The avatar with what is left of the offset.
    pub(super) fn drawn(
        &self,
        schema: &Schema<G::Entity>,
        (now, smoothing): (Time, Duration),
    ) -> Option<G::Entity> {
        let (mut avatar, left) = (self.avatar.clone()?, self.share_left(now, smoothing));
        if left > 0.0 {
            let mut numbers = schema.numbers(&mut avatar);
            numbers.iter_mut().zip(&self.offset).for_each(|(it, offset)| *it += offset * left);
            schema.set(&mut avatar, &numbers);
        }
        Some(avatar)
    }

    pub(super) fn bytes(&self) -> usize {
        self.pending.iter().map(|pending| size_of::<Pending<G>>() + pending.bytes.len()).sum()
    }
}

/// `predicted` with the fields in which it is not `row`, or `None` if there are none. The others
/// keep the precision that quantising would lose.
fn mended<E: crate::Replicated>(schema: &Schema<E>, mut predicted: E, row: &[u32]) -> Option<E> {
    let ours = schema.row_of(predicted.clone());
    if ours == row {
        return None;
    } else if ours[0] != row[0] {
        return Some(schema.restore(row));
    }
    let mut numbers = schema.numbers(&mut predicted);
    schema.layout().restore_changed(&ours, row, &mut numbers);
    schema.set(&mut predicted, &numbers);
    Some(predicted)
}
