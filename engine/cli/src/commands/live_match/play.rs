//! The loop of one process in a match, and when it ends.

use std::collections::BTreeSet;
use std::time::Duration;

use lagstorm_chaos::{LivePeer, LiveSetup};
use lagstorm_net::TokioDriver;
use lagstorm_rollback::{Event, Frame, PeerId, Role, Time};

use super::Refusal;
use super::log::Log;
use super::outcome::Ending;
use crate::key_log_file::KeyLogFile;
use crate::runtime::StopSignal;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// How long a process that has the final frame plays on for those that lack it.
const LINGER: Duration = Duration::from_secs(10);
/// How long a refused process keeps answering, so that the other end learns why too.
const REFUSAL_LINGER: Duration = Duration::from_secs(2);
const FINISHED: &[u8] = b"finished";

pub(super) struct Play<'a> {
    pub(super) driver: &'a mut TokioDriver,
    pub(super) peer: Box<dyn LivePeer>,
    pub(super) log: Log<'a>,
    pub(super) key_log: Option<KeyLogFile>,
    pub(super) setup: &'a LiveSetup,
    pub(super) slot: PeerId,
    pub(super) wait: Duration,
}

#[derive(Default)]
struct Progress {
    frame: Frame,
    moved_at: Time,
    reported_at: Time,
    reported_bytes: u64,
    refused_at: Option<Time>,
    is_match_lost: bool,
    is_expelled: bool,
    /// Set once this process has the final frame.
    leave_by: Option<Time>,
    has_explained_linger: bool,
    finished: BTreeSet<PeerId>,
    spectators: BTreeSet<PeerId>,
}

impl Play<'_> {
    /// Plays to the end, and says goodbye however that comes.
    pub(super) async fn run(mut self, stop: &mut StopSignal) -> Result<(), Refusal> {
        let played = self.play(stop).await;
        self.log.measure(&*self.peer, self.driver.room());
        if self.log.outcome.final_checksum.is_none() {
            self.note_members();
        }
        self.peer.leave();
        self.driver.send(&mut *self.peer);
        let saved = self.log.save_replay(&mut *self.peer);
        let noted = self.peer.close().into_iter().try_for_each(|event| self.log.note(event));
        played?;
        saved.and(noted)?;
        let outcome = self.log.outcome;
        let is_complete = self.setup.final_frame.is_none() || outcome.final_checksum.is_some();
        outcome.passed = is_complete && outcome.error.is_none() && outcome.differing.is_empty();
        self.log.mismatch.map_or(Ok(()), |mismatch| Err(Refusal::Other(mismatch)))
    }

    async fn play(&mut self, stop: &mut StopSignal) -> Result<(), Refusal> {
        let now = self.driver.now();
        let mut progress = Progress { moved_at: now, reported_at: now, ..Progress::default() };
        loop {
            let now = self.driver.receive(&mut *self.peer);
            let ran = self.peer.run_ticks(now);
            self.driver.send(&mut *self.peer);
            self.observe(now, &mut progress)?;
            match ran.and_then(|()| self.is_over(now, &mut progress)) {
                Ok(false) => {}
                Ok(true) => {
                    self.log.outcome.ending = Ending::Finished;
                    return Ok(());
                }
                Err(error) => {
                    (self.log.outcome.ending, self.log.outcome.error) =
                        (Ending::Failed, Some(error));
                    return Ok(());
                }
            }
            tokio::select! {
                () = self.driver.ready() => {}
                () = stop.arrives() => return Ok(()),
            }
        }
    }

    fn observe(&mut self, now: Time, progress: &mut Progress) -> Result<(), Refusal> {
        while let Some(event) = self.peer.poll_event() {
            progress.is_match_lost |= matches!(event, Event::MatchLost);
            progress.is_expelled |= matches!(event, Event::Expelled);
            match &event {
                Event::Message { peer, bytes, .. } if bytes == FINISHED => {
                    progress.finished.insert(*peer)
                }
                Event::SpectatorJoined { peer, .. } => progress.spectators.insert(*peer),
                Event::SpectatorLeft { peer, .. } => progress.spectators.remove(peer),
                // Those who leave once the match is over are no news.
                Event::Dropped { last_frame, .. } if self.is_past_the_end(*last_frame) => continue,
                _ => false,
            };
            self.log.note(event)?;
        }
        self.log.save_replay(&mut *self.peer)?;
        if let Some(file) = &mut self.key_log {
            std::iter::from_fn(|| self.peer.poll_key_log()).try_for_each(|it| file.append(&it))?;
        }
        if self.peer.confirmed_frame() != progress.frame {
            (progress.frame, progress.moved_at) = (self.peer.confirmed_frame(), now);
        }
        let elapsed = now.since(progress.reported_at);
        if elapsed >= REPORT_INTERVAL && progress.leave_by.is_none() {
            let bytes = self.driver.stats().bytes_sent;
            let rate = (bytes - progress.reported_bytes) as f64 * 8.0 / elapsed.as_secs_f64();
            (progress.reported_at, progress.reported_bytes) = (now, bytes);
            self.log.measure(&*self.peer, self.driver.room());
            self.log.report(self.driver.room(), rate)?;
        }
        self.explain_linger(now, progress)
    }

    /// Speaks only if the wait is long enough to notice.
    fn explain_linger(&self, now: Time, progress: &mut Progress) -> Result<(), Refusal> {
        let is_slow = progress.leave_by.is_some_and(|end| now + LINGER >= end + REPORT_INTERVAL);
        if !is_slow || std::mem::replace(&mut progress.has_explained_linger, true) {
            return Ok(());
        }
        let awaited = self.awaited(progress);
        if !awaited.is_empty() {
            self.log.say(&format!(
                "Reached --frames. Playing on for up to {} s, waiting for {} to finish too.",
                LINGER.as_secs(),
                super::names(self.setup.roster, awaited.into_iter())
            ))?;
        }
        Ok(())
    }

    /// The members and spectators that may still need this process.
    fn awaited(&self, progress: &Progress) -> Vec<PeerId> {
        let lacks_it = |peer: &PeerId| *peer != self.slot && !progress.finished.contains(peer);
        let members = self.peer.members().into_iter().filter(lacks_it);
        members.chain(progress.spectators.iter().copied()).collect()
    }

    fn is_past_the_end(&self, frame: Frame) -> bool {
        self.setup.final_frame.is_some_and(|last| frame >= last)
    }

    /// One that left as soon as it had the final frame could take inputs with it that others lack.
    /// So each says when it has that frame, and stays until all have.
    fn is_over(&mut self, now: Time, progress: &mut Progress) -> Result<bool, String> {
        if self.log.mismatch.is_some() {
            return Ok(now >= *progress.refused_at.get_or_insert(now) + REFUSAL_LINGER);
        }
        if progress.is_expelled && progress.leave_by.is_none() {
            return Err(format!(
                "this process was put out of the match at frame {}",
                progress.frame
            ));
        }
        let is_spectator = self.setup.roster.role(self.slot) == Role::Spectator;
        let Some(checksum) = self.peer.final_checksum() else {
            if progress.is_match_lost && is_spectator && self.setup.final_frame.is_none() {
                return Ok(true);
            }
            return self.check_hope(now, progress).map(|()| false);
        };
        if progress.leave_by.is_none() {
            self.log.outcome.final_checksum = Some(checksum.to_string());
            self.log.measure(&*self.peer, self.driver.room());
            self.note_members();
            if !is_spectator {
                self.peer.broadcast_message(FINISHED).map_err(|error| error.to_string())?;
            }
        }
        let leave_by = *progress.leave_by.get_or_insert(now + LINGER);
        Ok(is_spectator || self.awaited(progress).is_empty() || now >= leave_by)
    }

    fn check_hope(&mut self, now: Time, progress: &Progress) -> Result<(), String> {
        if self.is_past_the_end(progress.frame) {
            return Err("the match was already past --frames when this process joined".to_owned());
        }
        if progress.is_match_lost {
            let goal = match self.setup.final_frame {
                Some(last) => format!("short of --frames {last}"),
                None => "before this process had joined".to_owned(),
            };
            return Err(format!("no member has answered since frame {}, {goal}", progress.frame));
        }
        if now.since(progress.moved_at) < self.wait {
            return Ok(());
        }
        self.log.measure(&*self.peer, self.driver.room());
        let cause = self.log.explain_wait();
        Err(format!("gave up after {} s: {cause}", self.wait.as_secs_f32()))
    }

    fn note_members(&mut self) {
        let members = self.peer.members().into_iter();
        self.log.outcome.members = members.map(|peer| self.setup.roster.name(peer)).collect();
    }
}
