//! What must hold of a match once its network is good again.

use super::{Courier, Process, Stage};
use crate::game;

const ROUNDS_PER_TRY: u64 = 10;

/// A minute of the match's time, which is three of the longest timeout.
const TRIES: usize = 120;

impl Stage {
    /// Calms the network, and plays until every match is in step and moving. Nothing is expected
    /// of `liar`, which must be a spectator.
    pub(crate) fn assert_converges(&mut self, liar: Option<usize>, courier: &mut impl Courier) {
        self.calm();
        let mut flaw = None;
        for _ in 0..TRIES {
            let frame = |it: &Option<Process>| it.as_ref().map(|it| it.session.confirmed_frame());
            let before: Vec<_> = self.processes.iter().map(frame).collect();
            self.play(ROUNDS_PER_TRY, courier);
            flaw = self.honest(liar).find_map(|(peer, process)| {
                let has_moved = frame(&self.processes[peer]) > before[peer];
                Some(format!("peer {peer} {}", self.check_peer(process, has_moved).err()?))
            });
            if flaw.is_none() {
                return self.honest(liar).for_each(|(_, it)| self.assert_sound_past(it, liar));
            }
        }
        panic!("the match does not converge: {}", flaw.unwrap());
    }

    fn honest(&self, liar: Option<usize>) -> impl Iterator<Item = (usize, &Process)> {
        let peers = (0..self.processes.len()).filter(move |&peer| Some(peer) != liar);
        peers.filter_map(|peer| Some((peer, self.processes[peer].as_ref()?)))
    }

    fn check_peer(&self, process: &Process, has_moved: bool) -> Result<(), String> {
        let (cast, members) = (self.setup.cast(), process.members());
        let is_spectator = cast[process.session.local_peer().index()] == b'S';
        let source = process.session.source().map(|source| source.index());
        if self.setup.is_patient && !self.has_had_upheaval {
            let seats = cast.iter().filter(|&&letter| letter != b'S').count();
            if members.len() < seats {
                return Err(format!("has the members {members:?}, though nobody went"));
            }
        } else if source.is_none() && (is_spectator || members.is_empty()) {
            // A founder may be gone for good, or the whole match.
            return Ok(());
        }
        if members.is_empty() || !has_moved {
            return Err("is stuck".to_owned());
        }
        for peer in if is_spectator { Vec::from_iter(source) } else { members.clone() } {
            let other = self.processes[peer].as_ref().ok_or(format!("waits for {peer}"))?;
            if !is_spectator && other.members() != members {
                return Err(format!("has {members:?}, but {peer} has {:?}", other.members()));
            }
            self.compare(process, other).map_err(|flaw| format!("and {peer} {flaw}"))?;
        }
        Ok(())
    }

    fn compare(&self, ours: &Process, theirs: &Process) -> Result<(), String> {
        let has_vetoer = self.log.iter().any(|entry| entry.2 == "veto");
        // After a fault only the newest states must be equal, and only if they are healed.
        let mut states_to_compare = match self.has_had_fault {
            true => usize::from(self.setup.resyncs && !has_vetoer),
            false => usize::MAX,
        };
        for (frame, our) in ours.confirmed.iter().rev() {
            let Some(their) = theirs.confirmed.get(frame) else { continue };
            if our.inputs != their.inputs {
                return Err(format!("confirmed different inputs for frame {frame}"));
            }
            if our.mix.is_some() && states_to_compare > 0 {
                states_to_compare -= 1;
                if our.mix != their.mix {
                    return Err(format!("confirmed different states for frame {frame}"));
                }
            }
        }
        Ok(())
    }

    /// Its own presses were confirmed as made, and its states are those of a plain loop.
    fn assert_sound_past(&self, process: &Process, liar: Option<usize>) {
        for ((frame, player), press) in process.presses.iter().flatten() {
            if let Some(confirmed) = process.confirmed.get(frame) {
                assert_eq!(confirmed.inputs[*player].value(), press, "a press for frame {frame}");
            }
        }
        if self.has_had_fault {
            return;
        }
        let is_false_alarm = process.desynced_from.iter().any(|&peer| Some(peer) != liar);
        assert!(!is_false_alarm, "a desync was raised, though no game went wrong");
        let mut expected = process.confirmed.contains_key(&1).then_some(0);
        for (frame, confirmed) in &process.confirmed {
            expected = expected.map(|mix| game::mix(mix, &confirmed.inputs)).or(confirmed.mix);
            assert_eq!(confirmed.mix.or(expected), expected, "the state of frame {frame}");
        }
    }
}
