//! Decodes snapshots into a copy of the server's world. A datagram is taken whole or not at all.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use lagstorm_core::bits::{BitReader, Malformed};
use lagstorm_core::connection::Payload;

use super::track::Track;
use crate::MAX_INTEREST;
use crate::capture::Layouts;
use crate::fields::Layout;
use crate::scene::{PARTS, Source, View};
use crate::settings::Service;
use crate::wire::inputs::Acks;
use crate::wire::snapshot::{Cursor, Header, Read, read_part};

/// Those that are wanted, and those whose despawn is yet to come or to be drawn.
const MAX_TRACKS: usize = 4 * MAX_INTEREST;

const MAX_TICKS_KEPT: usize = 2048;

/// One update of the last datagram.
struct Decoded {
    id: u32,
    /// `None` for a despawn.
    read: Option<Read>,
    row: Range<usize>,
}

#[derive(Default)]
#[doc(hidden)]
pub struct Mirror {
    pub(super) header: Option<Header>,
    pub(super) service: Option<Service>,
    pub(super) acks: Acks,
    /// How far it extrapolates, in parts of a tick.
    pub(super) reach: u64,
    /// The sequence number of the newest snapshot's first datagram.
    first_sequence: u64,
    /// Of the snapshots that are still drawn from.
    ticks: VecDeque<u64>,
    /// What was drawn at the last tick.
    moment: u64,
    tracks: BTreeMap<u32, Track>,
    globals: Track,
    /// The newest tick whose first datagram has come, and the avatar then.
    pub(super) critical: Option<(u64, Option<u32>)>,
    decoded: Vec<Decoded>,
    rows: Vec<u32>,
}

impl Mirror {
    pub(super) fn new(reach: u64) -> Self {
        Self { reach, ..Self::default() }
    }

    /// Gives `false` for one that a newer snapshot has overtaken. That is not acknowledged, so the
    /// server takes it for lost, and no spawn can come after its own despawn.
    pub(super) fn handle(
        &mut self,
        payload: &Payload,
        layouts: Layouts,
    ) -> Result<bool, Malformed> {
        let reader = &mut BitReader::new(payload.bytes);
        let part = read_part(reader)?;
        let first_sequence = payload.sequence.checked_sub(part).ok_or(Malformed)?;
        if first_sequence < self.first_sequence {
            return Ok(false);
        }
        let header = Header::read(reader, self.header)?;
        let is_new = first_sequence > self.first_sequence;
        if header.tick.cmp(&self.tick()) != is_new.cmp(&false) || self.tracks.len() > MAX_TRACKS {
            return Err(Malformed);
        }
        let (cursor, mut globals) = (&mut Cursor::new(header.tick), Vec::new());
        self.decoded.clear();
        self.rows.clear();
        let mut critical = None;
        if part == 0 {
            globals.resize(layouts.globals.row_len(), 0);
            let row_at = |tick| self.globals.row_at(tick);
            let read = cursor.read(layouts.globals, reader, row_at, &mut globals)?;
            critical = Some((read.ok_or(Malformed)?, self.read_update(cursor, reader, layouts)?));
        }
        while self.read_update(cursor, reader, layouts)?.is_some() {}

        (self.header, self.first_sequence) = (Some(header), first_sequence);
        self.service = header.service.or(self.service);
        self.acks.add(payload.sequence);
        if is_new {
            self.ticks.drain(..(self.ticks.len() + 1).saturating_sub(MAX_TICKS_KEPT));
            self.ticks.push_back(header.tick);
        }
        let ticks = [self.ticks.iter().nth_back(1).copied().unwrap_or(0), header.tick];
        if let Some((Read { baseline, .. }, avatar)) = critical {
            self.globals.trim(baseline, u64::MAX);
            self.globals.push(ticks, Some(&globals), true);
            self.critical = Some((header.tick, avatar));
        }
        for Decoded { id, read, row } in &self.decoded {
            let track = self.tracks.entry(*id).or_default();
            track.trim(read.and_then(|read| read.baseline), self.moment);
            if read.is_some() {
                track.is_own = critical.is_some_and(|(_, avatar)| avatar == Some(*id));
            }
            let is_resting = read.is_none_or(|read| read.is_resting);
            track.push(ticks, read.map(|_| &self.rows[row.clone()]), is_resting);
        }
        Ok(true)
    }

    /// Gives its id, or `None` at the end of a list.
    fn read_update(
        &mut self,
        cursor: &mut Cursor,
        reader: &mut BitReader,
        Layouts { entity, .. }: Layouts,
    ) -> Result<Option<u32>, Malformed> {
        let Some(id) = cursor.read_id(reader)? else { return Ok(None) };
        let row = self.rows.len()..self.rows.len() + entity.row_len();
        self.rows.resize(row.end, 0);
        let row_at = |tick| self.tracks.get(&id)?.row_at(tick);
        let read = cursor.read(entity, reader, row_at, &mut self.rows[row.clone()])?;
        self.decoded.push(Decoded { id, read, row });
        Ok(Some(id))
    }

    /// Call it once for each tick.
    pub(super) fn age(&mut self, moment: u64, max_lag: u64) {
        self.tracks.retain(|_, track| track.age(moment, max_lag));
        self.moment = moment;
        while self.ticks.get(2).is_some_and(|&tick| tick * PARTS <= moment) {
            self.ticks.pop_front();
        }
    }

    /// What an entity that is in every snapshot is drawn from at `moment`.
    pub(super) fn view(&self, moment: u64) -> Option<View> {
        let passed = self.ticks.partition_point(|&tick| tick * PARTS <= moment);
        let to = passed.min(self.ticks.len().checked_sub(1)?);
        Some(View::new(
            [to.saturating_sub(1), to].map(|index| self.ticks[index]),
            moment,
            self.reach,
        ))
    }

    /// How many snapshots are later than `moment`.
    pub(super) fn depth(&self, moment: u64) -> usize {
        self.ticks.iter().rev().take_while(|&&tick| tick * PARTS > moment).count()
    }

    /// Of the newest snapshot; 0 before the first.
    pub fn tick(&self) -> u64 {
        self.header.map_or(0, |header| header.tick)
    }

    /// The newest tick whose globals and avatar have come, and that avatar.
    pub fn critical(&self) -> Option<(u64, Option<u32>)> {
        self.critical
    }

    pub fn globals(&self) -> Option<&[u32]> {
        self.globals.newest()
    }

    pub fn get(&self, id: u32) -> Option<&[u32]> {
        self.tracks.get(&id)?.newest()
    }

    /// Of the entities that are not despawned, in order.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.tracks.iter().filter(|(_, track)| track.gone_at.is_none()).map(|(&id, _)| id)
    }

    /// The entities that the last datagram was about.
    pub fn updated(&self) -> impl Iterator<Item = u32> {
        self.decoded.iter().map(|decoded| decoded.id)
    }

    pub(super) fn bytes(&self) -> usize {
        self.tracks.values().chain([&self.globals]).map(Track::bytes).sum()
    }
}

impl Source for Mirror {
    fn ids(&self) -> Box<dyn Iterator<Item = u32> + '_> {
        Box::new(self.tracks.keys().copied())
    }

    fn fill(&self, id: u32, at: u64, layout: &Layout, numbers: &mut [f64]) -> Option<()> {
        self.tracks.get(&id)?.fill([at, self.reach], layout, numbers)
    }
}
