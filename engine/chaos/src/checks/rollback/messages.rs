//! Messages arrive once, in order and unchanged, unless an end leaves the match first.

use std::collections::{BTreeMap, VecDeque};

use super::Referee;
use crate::checks::messages::{SHORT_BYTES, number_of, numbered};

/// A process sends no more while this many are on their way to one peer, since it may refuse them.
const MAX_ON_THEIR_WAY: usize = 256;

struct Sent {
    sender: usize,
    /// `None` for a broadcast.
    to_peer: Option<usize>,
    bytes: usize,
}

/// From one process to another.
#[derive(Default)]
struct Channel {
    /// The numbers of those that must arrive.
    on_their_way: VecDeque<u32>,
    newest_arrived: u32,
}

#[derive(Default)]
pub(super) struct Messages {
    /// Message `n` is at `n - 1`.
    sent: Vec<Sent>,
    /// By sender and receiver.
    channels: BTreeMap<(usize, usize), Channel>,
}

impl Referee {
    /// One of the scenario's events begins or ends.
    pub(crate) fn prompt_messages(&mut self) {
        self.lives.iter_mut().for_each(|life| life.messages.prompt());
    }

    /// What a process is to send on this tick, and to which peer; to all if that is `None`.
    #[inline]
    pub(crate) fn next_message(&mut self, life: usize) -> Option<(Option<usize>, Vec<u8>)> {
        let bytes = self.lives[life].messages.next()?;
        self.compose(life, bytes)
    }

    #[cold]
    fn compose(&mut self, life: usize, bytes: usize) -> Option<(Option<usize>, Vec<u8>)> {
        let receivers: Vec<usize> = self.running().filter(|&it| self.can_write(life, it)).collect();
        let is_backed_up = |&receiver: &usize| {
            let channel = self.messages.channels.get(&(life, receiver));
            channel.is_some_and(|it| it.on_their_way.len() >= MAX_ON_THEIR_WAY)
        };
        if self.record.is_overtime || receivers.iter().any(is_backed_up) {
            return None;
        }
        // Short ones are broadcast and sent to one peer by turns. A long one would crowd every link,
        // and a spectator that is between two sources has nobody to broadcast to.
        let (number, turn) = (self.messages.sent.len() as u32 + 1, self.lives[life].messages_sent);
        self.lives[life].messages_sent += 1;
        let is_for_one = turn % 2 == 1 || bytes > SHORT_BYTES || !self.peer_of(life).is_member();
        let only = receivers.get(turn / 2 % receivers.len().max(1)).filter(|_| is_for_one);
        if is_for_one && only.is_none() {
            return None;
        }
        for &receiver in only.map_or(&receivers[..], std::slice::from_ref) {
            let channel = self.messages.channels.entry((life, receiver)).or_default();
            channel.on_their_way.push_back(number);
        }
        let to_peer = only.map(|&it| self.lives[it].peer);
        self.messages.sent.push(Sent { sender: life, to_peer, bytes });
        Some((to_peer, numbered(number, bytes)))
    }

    /// Whether two processes are fellow members, or a spectator and the source that it watches.
    pub(super) fn can_write(&self, from: usize, to: usize) -> bool {
        let knows = |a: usize, b: usize| self.occupants(a, self.lives[b].peer).any(|it| it == b);
        let is_watching = |spectator: usize, source: usize| {
            let (spectator, source) = (&self.lives[spectator], &self.lives[source]);
            spectator.source == Some(source.peer) && source.told[spectator.peer].is_watching
        };
        from != to
            && self.are_together(from, to)
            && match [from, to].map(|it| self.peer_of(it).is_member()) {
                [true, true] => knows(from, to) && knows(to, from),
                _ => is_watching(from, to) || is_watching(to, from),
            }
    }

    /// A spectator has left its source, so what was on its way between the two may be lost.
    pub(super) fn release_messages(&mut self, spectator_peer: usize) {
        for (&(from, to), channel) in &mut self.messages.channels {
            if [from, to].iter().any(|&end| self.lives[end].peer == spectator_peer) {
                channel.on_their_way.clear();
            }
        }
    }

    pub(crate) fn handle_message(&mut self, life: usize, from: usize, message: &[u8]) {
        let number = number_of(message);
        if let Err((kind, what)) = self.take_message(life, from, message) {
            let from = self.name(from).to_owned();
            self.violate(life, kind, format_args!("got message {number} from {from}{what}"));
        }
    }

    fn take_message(
        &mut self,
        life: usize,
        from: usize,
        message: &[u8],
    ) -> Result<(), (&'static str, String)> {
        let wrong = |what: &str| Err(("wrong-message", what.to_owned()));
        let (number, peer) = (number_of(message), self.lives[life].peer);
        let sent = (number as usize).checked_sub(1).and_then(|it| self.messages.sent.get(it));
        let Some(&Sent { sender, to_peer, bytes }) = sent else {
            return wrong(", which nobody sent");
        };
        let is_awaited_by = |&other: &usize| {
            let channel = self.messages.channels.get(&(sender, other)).filter(|_| other != life);
            channel.is_some_and(|it| it.on_their_way.contains(&number))
        };
        if self.lives[sender].peer != from || message != numbered(number, bytes) {
            return wrong(", unlike any that it sent");
        } else if to_peer.is_some_and(|it| it != peer) {
            return wrong(", which was for another peer");
        } else if self.peer_of(life).is_member() && self.lives_of[peer].iter().any(is_awaited_by) {
            return wrong(", which was for an earlier process");
        }
        let can_write = self.can_write(sender, life);
        let channel = self.messages.channels.entry((sender, life)).or_default();
        let before = std::mem::replace(&mut channel.newest_arrived, number);
        let skipped = channel.on_their_way.front().copied().filter(|&it| it < number && can_write);
        channel.on_their_way.retain(|&it| it > number);
        match skipped {
            _ if before >= number => wrong(&format!(" after message {before}")),
            Some(skipped) => Err(("lost-message", format!(", but never message {skipped}"))),
            None => Ok(()),
        }
    }

    /// A message that `life` is still owed, in words.
    pub(super) fn awaited_message(&self, life: usize) -> Option<String> {
        self.running().find_map(|from| {
            let number = self.messages.channels.get(&(from, life))?.on_their_way.front()?;
            let name = &self.peer_of(from).name;
            self.can_write(from, life).then(|| format!("had not got message {number} from {name}"))
        })
    }
}
