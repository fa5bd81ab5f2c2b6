//! All that a session records of its own requests: the journal, and any replay.

use lagstorm_core::{ConfirmedFrame, Frame, Input, PeerId, Snapshot, Step};
use lagstorm_replay::Recorder;

use crate::Event;
use crate::desync::journal::Journal;

pub(crate) struct Witness<I> {
    journal: Journal<I>,
    /// The journal as it was at each desync whose dump is awaited. By the time that comes, the
    /// live one may have moved on, or been restarted by a resync.
    held: Vec<(PeerId, Journal<I>)>,
    recorder: Option<Recorder>,
}

impl<I: Input> Witness<I> {
    pub(crate) fn new(recorder: Option<Recorder>) -> Self {
        Self { journal: Journal::default(), held: Vec::new(), recorder }
    }

    #[inline]
    pub(crate) fn save(&mut self, frame: Frame) {
        self.journal.save(frame);
    }

    #[inline]
    pub(crate) fn advance(&mut self, step: &Step<'_, I>) {
        self.journal.advance(step);
    }

    #[inline]
    pub(crate) fn confirm<S: Snapshot>(&mut self, frame: &ConfirmedFrame<'_, I, S>) {
        self.journal.confirm(frame);
        if let Some(recorder) = &mut self.recorder {
            recorder.confirm(frame);
        }
    }

    pub(crate) fn load<S: Snapshot>(
        &mut self,
        frame: Frame,
        snapshot: &S,
        adopted_from: Option<PeerId>,
    ) {
        let Some(peer) = adopted_from else { return self.journal.load(frame) };
        self.journal.adopt(frame, snapshot);
        if let Some(recorder) = &mut self.recorder {
            recorder.adopt(frame, snapshot, peer);
        }
    }

    /// Takes every event, as it is handed to the caller, and adds the journal to a dump.
    pub(crate) fn annotate(&mut self, mut event: Event) -> Event {
        match &mut event {
            Event::Desync { peer, .. } => {
                self.held.retain(|(other, _)| other != peer);
                self.held.push((*peer, self.journal.clone()));
                self.recorder.iter_mut().for_each(Recorder::hasten_keyframe);
            }
            Event::Dump { peer, dump, .. } => {
                let held = self.held.extract_if(.., |(other, _)| other == peer).next();
                held.as_ref().map_or(&self.journal, |(_, journal)| journal).add_to(dump);
            }
            _ => {}
        }
        event
    }

    pub(crate) fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_mut()
    }
}
