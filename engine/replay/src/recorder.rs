//! Turns confirmed frames and adopted states into the lines of a replay.

use lagstorm_core::{
    ConfirmedFrame, Frame, Input, InputStatus, PeerId, PlayerId, PlayerInput, Snapshot, Value,
    canonical,
};

use crate::Telemetry;
use crate::bytes::{Base64, Hex};
use crate::chain::Chain;
use crate::record::{End, Header, Keyframe, RecordedFrame, TelemetryLine};

/// Keyframes of up to `KEYFRAME_BYTES` are this far apart. Twice the bytes go twice as far.
const KEYFRAME_FRAMES: u64 = 120;
const KEYFRAME_BYTES: usize = 4096;
const MAX_KEYFRAME_STRETCH: usize = 256;

const TELEMETRY_FRAMES: u64 = 300;

/// Writing a larger state out field by field would hold up the game.
const MAX_SHOWN_STATE_BYTES: usize = 64 << 10;

#[doc(hidden)]
pub struct Recorder {
    chain: Chain,
    lines: Vec<u8>,
    given: Vec<u8>,
    newest: Frame,
    next_keyframe: u64,
    next_telemetry: u64,
    was_present: Vec<bool>,
    /// Only the next confirmed frame tells whether play goes on from here, or this was a resync.
    adopted: Option<Keyframe>,
    /// The source of a resync that no keyframe has shown yet.
    resynced_from: Option<PeerId>,
    is_telemetry_finished: bool,
    is_finished: bool,
}

impl Recorder {
    pub fn new(header: &Header) -> Self {
        let (mut chain, mut lines) = (Chain::default(), Vec::new());
        chain.write(header, &mut lines);
        Self {
            chain,
            lines,
            given: Vec::new(),
            newest: Frame::ZERO,
            next_keyframe: 0,
            next_telemetry: TELEMETRY_FRAMES,
            was_present: Vec::new(),
            adopted: None,
            resynced_from: None,
            is_telemetry_finished: false,
            is_finished: false,
        }
    }

    pub fn adopt<S: Snapshot>(&mut self, frame: Frame, snapshot: &S, from: PeerId) {
        self.adopted = keyframe(frame, snapshot, Some(from));
    }

    pub fn confirm<I: Input, S: Snapshot>(&mut self, confirmed: &ConfirmedFrame<'_, I, S>) {
        if self.is_finished {
            return;
        }
        let frame = confirmed.frame();
        if let Some(adopted) = self.adopted.take() {
            let is_next = adopted.frame.get() + 1 == frame.get();
            self.resynced_from = adopted.adopted_from.filter(|_| !is_next);
            if is_next {
                self.write_keyframe(&adopted);
            }
        }
        let inputs: Vec<_> = confirmed.inputs().iter().map(encoded).collect();
        let changed_to = |is_present: bool| {
            let players = (0..).zip(inputs.iter().zip(&self.was_present));
            players
                .filter(|(_, (input, was))| input.is_some() == is_present && **was != is_present)
                .map(|(player, _)| PlayerId::new(player))
                .collect()
        };
        let (joined, dropped) = (changed_to(true), changed_to(false));
        self.was_present.clear();
        self.was_present.extend(inputs.iter().map(Option::is_some));
        // The first state after a resync does not follow from the lines before it.
        let checksum = confirmed.checksum().filter(|_| self.resynced_from.is_none());
        let checksum = checksum.map(|checksum| Hex(checksum.as_bytes().to_vec()));
        let record = RecordedFrame { frame, inputs, joined, dropped, checksum };
        self.chain.write(&record, &mut self.lines);
        self.newest = frame;

        if (self.resynced_from.is_some() || frame.get() >= self.next_keyframe)
            && let Some(snapshot) = confirmed.snapshot()
            && let Some(keyframe) = keyframe(frame, snapshot, self.resynced_from.take())
        {
            self.write_keyframe(&keyframe);
        }
    }

    /// Periodic keyframes fall on round frames, so that all who record a match have the same ones.
    fn write_keyframe(&mut self, keyframe: &Keyframe) {
        let stretch = keyframe.bytes().len().div_ceil(KEYFRAME_BYTES).next_power_of_two();
        let interval = KEYFRAME_FRAMES * stretch.min(MAX_KEYFRAME_STRETCH) as u64;
        self.next_keyframe = (keyframe.frame.get() + 1).next_multiple_of(interval);
        self.chain.write(keyframe, &mut self.lines);
    }

    /// However large the state is, so that the fields of a desync can be named.
    pub fn hasten_keyframe(&mut self) {
        self.next_keyframe = (self.newest.get() + 1).next_multiple_of(KEYFRAME_FRAMES);
    }

    pub fn wants_telemetry(&self) -> bool {
        self.newest.get() >= self.next_telemetry && !self.is_telemetry_finished
    }

    pub fn write_telemetry(&mut self, telemetry: Telemetry) {
        self.next_telemetry = self.newest.get() + TELEMETRY_FRAMES;
        if !self.is_telemetry_finished {
            let telemetry = Telemetry { frame: self.newest, ..telemetry };
            self.chain.write(&TelemetryLine { telemetry }, &mut self.lines);
        }
    }

    pub fn finish_telemetry(&mut self) {
        self.is_telemetry_finished = true;
    }

    pub fn poll(&mut self) -> Option<&[u8]> {
        self.given.clear();
        std::mem::swap(&mut self.given, &mut self.lines);
        (!self.given.is_empty()).then_some(&self.given)
    }

    pub fn finish(&mut self) -> Option<&[u8]> {
        if !std::mem::replace(&mut self.is_finished, true) {
            self.chain.write(&End { end: self.newest }, &mut self.lines);
        }
        self.poll()
    }
}

fn encoded<I: Input>(input: &PlayerInput<I>) -> Option<Hex> {
    (input.status() != InputStatus::Absent).then(|| {
        let mut bytes = Vec::new();
        canonical::pack_input(0, input.value(), &mut bytes)
            .expect("a confirmed input has been sent");
        Hex(bytes)
    })
}

/// `None` if the state cannot be serialised, which stops the session too.
fn keyframe<S: Snapshot>(
    frame: Frame,
    state: &S,
    adopted_from: Option<PeerId>,
) -> Option<Keyframe> {
    let bytes = crate::state::bytes(state, frame).ok()?;
    let state = (bytes.len() <= MAX_SHOWN_STATE_BYTES).then(|| Value::of(state).ok()).flatten();
    Some(Keyframe { frame, adopted_from, state, bytes: Base64(bytes) })
}
