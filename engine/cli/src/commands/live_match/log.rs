//! Tells the user what happens in a match, and keeps it for the end.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io;
use std::path::Path;

use lagstorm_chaos::LivePeer;
use lagstorm_net::{Room, Roster};
use lagstorm_report::{counted, desync_details, printable};
use lagstorm_rollback::{Dump, Event, PeerId, Role};

use super::names;
use super::outcome::{Change, Desync, Link, Outcome};
use super::wording::{other_settings, reason};
use crate::match_files::MatchFiles;
use crate::terminal::Terminal;

/// More would not fit a line.
const LINKS_SHOWN: usize = 4;
/// A process that was itself suspended has not heard the lobby either, so one report is too few.
const REPORTS_WITHOUT_LOBBY: u32 = 3;

pub(super) struct Log<'a> {
    terminal: Terminal,
    out: &'a Path,
    roster: Roster,
    slot: PeerId,
    pub(super) outcome: &'a mut Outcome,
    /// Made when the match starts.
    files: Option<MatchFiles<'a>>,
    /// The peers that are being heard.
    heard: BTreeSet<PeerId>,
    /// Whom it follows, as a spectator or until it has joined.
    source: Option<PeerId>,
    reported_frame: u64,
    /// `None` until a lobby has answered.
    reports_since_lobby: Option<u32>,
    /// The other settings of a founder, until the match starts in spite of it.
    pub(super) mismatch: Option<String>,
}

impl<'a> Log<'a> {
    pub(super) fn new(
        terminal: Terminal,
        out: &'a Path,
        (roster, slot): (Roster, PeerId),
        outcome: &'a mut Outcome,
    ) -> Self {
        Self {
            terminal,
            out,
            roster,
            slot,
            outcome,
            files: None,
            heard: BTreeSet::new(),
            source: None,
            reported_frame: 0,
            reports_since_lobby: None,
            mismatch: None,
        }
    }

    pub(super) fn has_started(&self) -> bool {
        self.files.is_some()
    }

    /// Whether the match cannot start without this slot.
    fn is_founder(&self, slot: PeerId) -> bool {
        self.roster.role(slot) != Role::Spectator && !self.roster.is_open(slot)
    }

    pub(super) fn say(&self, line: &str) -> io::Result<()> {
        self.terminal.say(&format!("{}\n", printable(line)))
    }

    pub(super) fn note(&mut self, event: Event) -> io::Result<()> {
        match event {
            // A spectator greets every member, but then talks only to its source.
            Event::Connected { peer, .. } if self.roster.role(peer) == Role::Spectator => false,
            Event::Connected { peer, .. }
            | Event::Resumed { peer, .. }
            | Event::SpectatorJoined { peer, .. } => self.heard.insert(peer),
            // A restarted peer connects before its old process is dropped.
            Event::Joined { peer, .. } if peer != self.slot => self.heard.insert(peer),
            Event::Interrupted { peer, .. }
            | Event::Dropped { peer, .. }
            | Event::SpectatorLeft { peer, .. } => self.heard.remove(&peer),
            _ => false,
        };
        let roster = self.roster;
        let name = |peer| roster.name(peer);
        let line = match event {
            Event::Started => return self.start(),
            Event::Dump { peer, dump, .. } => return self.keep_dump(name(peer), &dump),
            Event::Refused { peer, mismatches, .. } => {
                let reasons = other_settings(&mismatches);
                let line = format!("{} has other settings: {reasons}", name(peer));
                if !self.has_started() && self.is_founder(peer) {
                    self.mismatch = Some(line);
                    return Ok(());
                }
                line
            }
            Event::Dropped { peer, last_frame, cause, .. } => {
                self.outcome.drops.push(Change { peer: name(peer), frame: last_frame.get() });
                format!("{} is out after frame {last_frame}{}.", name(peer), reason(cause))
            }
            Event::Joined { peer, first_frame, .. } => {
                self.source.take_if(|_| peer == self.slot);
                self.outcome.joins.push(Change { peer: name(peer), frame: first_frame.get() });
                format!("{} is in from frame {first_frame}.", name(peer))
            }
            Event::Desync { peer, .. } => {
                self.outcome.differing.insert(name(peer));
                format!("{} has confirmed a different state.", name(peer))
            }
            Event::Interrupted { peer, .. } => format!("{} has gone quiet.", name(peer)),
            Event::Resumed { peer, .. } => format!("{} is heard again.", name(peer)),
            Event::AddressChanged { peer, .. } => format!("{} has a new address.", name(peer)),
            Event::Split { peer, .. } => format!("{} plays on in a match of its own.", name(peer)),
            Event::Following { peer, .. } => {
                self.source = Some(peer);
                format!("Following {}.", name(peer))
            }
            Event::MatchLost => "The match has ended, or is out of reach.".to_owned(),
            Event::SeatClosed => "This seat is closed. Waiting for it to be reopened.".to_owned(),
            Event::Reopened { peer, .. } => format!("The seat of {} is open again.", name(peer)),
            Event::Resynced { peer, frame, .. } => {
                format!("Adopted the state of {} at frame {frame}.", name(peer))
            }
            Event::SpectatorJoined { peer, .. } => format!("{} is watching.", name(peer)),
            Event::SpectatorLeft { peer, .. } => format!("{} has stopped watching.", name(peer)),
            Event::InputDelayChanged { frames, .. } => {
                format!("The input delay is now {}.", counted(frames as usize, "frame"))
            }
            Event::StateRefused { peer, reason, .. } => {
                format!("The state from {} was refused: {reason}", name(peer))
            }
            _ => return Ok(()),
        };
        self.say(&line)
    }

    fn start(&mut self) -> io::Result<()> {
        self.mismatch = None;
        let stem = format!("{}-{}", self.outcome.room, self.roster.name(self.slot));
        let files = self.files.insert(MatchFiles::create(self.out, &stem)?);
        let path = files.path(self.outcome.replay.insert(files.replay_name()));
        self.say(&format!("Started. The replay is {}", path.display()))
    }

    fn keep_dump(&mut self, peer: String, dump: &Dump) -> io::Result<()> {
        self.outcome.differing.insert(peer.clone());
        self.terminal.say(&desync_details(dump))?;
        let Some(files) = &self.files else { return Ok(()) };
        let name = files.write_dump(&peer, dump)?;
        self.say(&format!("  dump: {}", files.path(&name).display()))?;
        let fields = dump.fields().map(str::to_owned).collect();
        self.outcome.desyncs.push(Desync { peer, frame: dump.frame.get(), fields, dump: name });
        Ok(())
    }

    pub(super) fn save_replay(&mut self, peer: &mut dyn LivePeer) -> io::Result<()> {
        let Some(files) = &mut self.files else { return Ok(()) };
        while let Some(bytes) = peer.poll_replay() {
            files.append_replay(bytes)?;
        }
        Ok(())
    }

    /// Brings the outcome's figures up to date.
    pub(super) fn measure(&mut self, peer: &dyn LivePeer, room: Option<&Room>) {
        let (outcome, stats) = (&mut *self.outcome, peer.stats());
        outcome.confirmed_frame = peer.confirmed_frame().get();
        (outcome.rollbacks, outcome.max_rollback) = (stats.rollbacks, stats.max_rollback);
        (outcome.mispredictions, outcome.stalled_ticks) =
            (stats.mispredictions, stats.stalled_ticks);
        outcome.rejected_packets = stats.rejected;
        for &other in &self.heard {
            let path = room.map_or(Some("direct".to_owned()), |r| Some(r.path(other)?.to_string()));
            let link = path.zip(peer.link_stats(other)).and_then(|(path, stats)| {
                let [rtt_ms, jitter_ms] =
                    [stats.rtt?, stats.jitter].map(|t| t.as_micros() as f64 / 1e3);
                Some(Link { path, rtt_ms, jitter_ms, loss: stats.loss })
            });
            outcome.links.extend(link.map(|link| (self.roster.name(other), link)));
        }
    }

    /// The live statistics, from the last [`measure`](Self::measure).
    pub(super) fn report(&mut self, room: Option<&Room>, bits_per_second: f64) -> io::Result<()> {
        let is_in_lobby = room.is_some_and(Room::is_in_lobby);
        self.reports_since_lobby =
            if is_in_lobby { Some(0) } else { self.reports_since_lobby.map(|count| count + 1) };
        if self.reports_since_lobby == Some(REPORTS_WITHOUT_LOBBY) {
            self.say("The lobby has stopped answering. Direct paths go on without it.")?;
        }
        if !self.has_started() {
            return Ok(());
        }
        let Outcome { confirmed_frame, rollbacks, max_rollback, stalled_ticks, .. } = *self.outcome;
        let mut line = format!(
            "frame {confirmed_frame:<6} rollbacks {rollbacks} (deepest {max_rollback}), \
             stalls {stalled_ticks}, {:.0} kbit/s",
            bits_per_second / 1e3
        );
        // A follower is told of no silence: only new frames show that its source is there.
        let has_moved =
            std::mem::replace(&mut self.reported_frame, confirmed_frame) != confirmed_frame;
        let is_live = |peer: &&PeerId| self.source.is_none_or(|from| from == **peer && has_moved);
        let heard = self.heard.iter().filter(is_live).map(|&peer| self.roster.name(peer));
        let links = heard.filter_map(|name| self.outcome.links.get_key_value(&name));
        for (name, Link { path, rtt_ms, loss, .. }) in links.take(LINKS_SHOWN) {
            let _ = write!(line, " | {name} {path} {rtt_ms:.0} ms, {:.0}% lost", loss * 100.0);
        }
        self.say(&line)
    }

    /// Why nothing has happened for so long.
    pub(super) fn explain_wait(&self) -> String {
        if self.has_started() {
            return format!("the match has been stuck at frame {}", self.outcome.confirmed_frame);
        }
        // With a host, nobody else hears from the players.
        let host = self.roster.slots().find(|&slot| self.roster.role(slot) == Role::Host);
        let is_linked = |slot| host.is_none_or(|host| host == slot || host == self.slot);
        let awaited = self.roster.slots().filter(|&slot| self.is_founder(slot) && is_linked(slot));
        let mut missing = awaited.filter(|p| *p != self.slot && !self.heard.contains(p)).peekable();
        let mut text = match missing.peek() {
            Some(_) => format!("no word from {}", names(self.roster, missing)),
            None => "the match has not started".to_owned(),
        };
        if self.outcome.rejected_packets.unauthentic > 0 {
            text += " (but packets came that were made with another room code or --rematch)";
        }
        text
    }
}
