//! What a session gives out for later: its replay, and what it adds to a dump.

use lagstorm_core::{Input, Snapshot};

use super::{Phase, Session};
use crate::Event;
use crate::replay::Telemetry;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// The bytes to append to the replay file, if there are any and
    /// [`record_replay`](crate::SessionBuilder::record_replay) is on. They are whole lines, and
    /// pile up until they are taken. After [`leave`](Self::leave) they end the replay.
    pub fn poll_replay(&mut self) -> Option<&[u8]> {
        if self.phase == Phase::Left {
            return self.finish_replay();
        }
        if self.witness.recorder()?.wants_telemetry() {
            self.record_telemetry();
        }
        self.witness.recorder()?.poll()
    }

    /// Stops recording without leaving, and gives the replay's last bytes. A replay that is
    /// not ended reads as cut off.
    pub fn finish_replay(&mut self) -> Option<&[u8]> {
        self.finish_replay_telemetry();
        self.witness.recorder()?.finish()
    }

    /// Records the replay's last telemetry now, so that what follows is left out of its figures.
    /// Frames are still recorded.
    #[doc(hidden)]
    pub fn finish_replay_telemetry(&mut self) {
        self.record_telemetry();
        if let Some(recorder) = self.witness.recorder() {
            recorder.finish_telemetry();
        }
    }

    fn record_telemetry(&mut self) {
        let telemetry = self.telemetry();
        if let Some(recorder) = self.witness.recorder() {
            recorder.write_telemetry(telemetry);
        }
    }

    pub(super) fn with_evidence(&mut self, mut event: Event) -> Event {
        if let Event::Dump { dump, .. } = &mut event {
            dump.telemetry = Some(self.telemetry());
        }
        self.witness.annotate(event)
    }

    fn telemetry(&self) -> Telemetry {
        let links = (self.remotes.iter()).filter_map(|remote| {
            Some((remote.id, remote.name.clone(), self.link_stats(remote.id)?))
        });
        Telemetry::new(self.confirmed_frame(), &self.stats(), links)
    }
}
