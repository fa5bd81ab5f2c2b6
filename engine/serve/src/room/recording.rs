//! A room's replay, handed on in parts so that no tick waits for a disk.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lagstorm_authority::Server;
use lagstorm_core::{ChecksumKind, ConfirmedFrame, Game, Value, canonical};
use lagstorm_games::arena::Arena;
use lagstorm_replay::{Header, Recorder};
use tokio::sync::mpsc;

use super::{PRACTICE_BOT_PREFIX, Route};
use crate::Settings;
use crate::code::Code;
use crate::metrics::Metrics;

const CHECKSUM: ChecksumKind = ChecksumKind::Crc32;
/// A replay ends early if this much waits to be written, or it has grown so long.
const MAX_UNSENT_BYTES: usize = 16 << 20;
const MAX_BYTES: usize = 1000 << 20;

static REPLAYS: AtomicU64 = AtomicU64::new(0);

/// The next whole lines of one replay.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReplayPart {
    /// It differs for each time that a room opens.
    pub replay: u64,
    /// The room's code, which is safe in a file's name.
    pub room: String,
    /// What to append.
    pub bytes: Vec<u8>,
    /// Whether that was all.
    pub is_last: bool,
}

pub(super) struct Recording {
    recorder: Recorder,
    writer: mpsc::Sender<ReplayPart>,
    unsent: ReplayPart,
    frames_per_part: u64,
    recorded_bytes: usize,
    state_bytes: Vec<u8>,
    is_kept: bool,
    is_cut: bool,
}

impl Recording {
    pub(super) fn start(
        settings: &Settings,
        code: &Code,
        seed: u64,
        bots: usize,
    ) -> Option<Box<Self>> {
        let writer = settings.replays.clone()?;
        let setup = BTreeMap::from([
            ("seed".to_owned(), Value::of(&seed).ok()?),
            ("options".to_owned(), Value::of(&BTreeMap::<String, String>::new()).ok()?),
        ]);
        let visitors = (1..=settings.seats - bots).map(|seat| format!("p{seat}"));
        let bots = (1..=bots).map(|bot| format!("{PRACTICE_BOT_PREFIX}{bot}"));
        let names: Vec<String> = visitors.chain(bots).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).chain(["server"]).collect();
        let game = ["arena", env!("CARGO_PKG_VERSION")];
        let header = Header::of_server(game, setup, &names, (settings.tick_rate, CHECKSUM));
        let (replay, room) = (REPLAYS.fetch_add(1, Relaxed), code.as_str().to_owned());
        Some(Box::new(Self {
            recorder: Recorder::new(&header),
            writer,
            unsent: ReplayPart { replay, room, bytes: Vec::new(), is_last: false },
            frames_per_part: settings.tick_rate.into(),
            recorded_bytes: 0,
            state_bytes: Vec::new(),
            is_kept: false,
            is_cut: false,
        }))
    }

    /// A room in which nobody played leaves no file.
    pub(super) fn keep(&mut self) {
        self.is_kept = true;
    }

    pub(super) fn add(
        &mut self,
        server: &Server<Arena, Route>,
        arena: &mut Arena,
        metrics: &Metrics,
    ) {
        if !self.is_cut {
            let state = arena.save();
            canonical::encode_state(&state, &mut self.state_bytes).expect("it is plain data");
            let checksum = CHECKSUM.sum(&self.state_bytes);
            self.recorder.confirm(&ConfirmedFrame::new(
                server.current_frame(),
                server.inputs(),
                &state,
                checksum,
            ));
            let lines = self.recorder.poll().unwrap_or_default();
            self.recorded_bytes += lines.len();
            self.unsent.bytes.extend(lines);
            self.is_cut =
                self.unsent.bytes.len() > MAX_UNSENT_BYTES || self.recorded_bytes > MAX_BYTES;
            metrics.cut_replays.add(self.is_cut.into());
        }
        let is_due = server.current_frame().get().is_multiple_of(self.frames_per_part);
        if is_due
            && self.is_kept
            && !self.unsent.bytes.is_empty()
            && let Ok(place) = self.writer.try_reserve()
        {
            let (room, bytes) = (self.unsent.room.clone(), std::mem::take(&mut self.unsent.bytes));
            place.send(ReplayPart { room, bytes, ..self.unsent });
        }
    }

    pub(super) async fn finish(mut self: Box<Self>) {
        if self.is_kept {
            self.unsent.bytes.extend(self.recorder.finish().unwrap_or_default());
            _ = self.writer.send(ReplayPart { is_last: true, ..self.unsent }).await;
        }
    }
}
