//! The keys that tag pings and beacons. A spectator's code gives one that speaks for no seat.

use siphasher::sip::SipHasher24;

use crate::RoomCode;
use crate::wire::{Message, Probe, has_tag};

pub(super) struct Tags {
    /// `None` with a spectator's code.
    members: Option<SipHasher24>,
    spectators: SipHasher24,
    first_spectator: u16,
    room_size: u16,
}

impl Tags {
    pub(super) fn new(code: &RoomCode, first_spectator: u16, room_size: u16) -> Self {
        let members = code.can_take_a_seat().then(|| code.tagger());
        Self { members, spectators: code.for_spectators().tagger(), first_spectator, room_size }
    }

    /// A datagram for each kind of code that the message's receivers may have.
    pub(super) fn seal(&self, message: &Message) -> Vec<Vec<u8>> {
        let (for_members, for_spectators) = match message {
            Message::Ping(probe) | Message::Pong(probe) => {
                (!self.has_spectator(probe), self.has_spectator(probe))
            }
            _ => (true, self.first_spectator < self.room_size),
        };
        let taggers =
            [self.members.filter(|_| for_members), for_spectators.then_some(self.spectators)];
        taggers.iter().flatten().map(|tagger| message.to_tagged_bytes(tagger)).collect()
    }

    /// As much of a datagram's message as its tag vouches for.
    pub(super) fn verify(&self, datagram: &[u8], mut message: Message) -> Option<Message> {
        let is_trusted = has_tag(datagram, &self.members.unwrap_or(self.spectators));
        if !is_trusted && !has_tag(datagram, &self.spectators) {
            return None;
        }
        let is_believed = is_trusted
            || match &mut message {
                Message::Ping(probe) | Message::Pong(probe) => self.has_spectator(probe),
                Message::Beacon(beacon) => {
                    beacon.reserved.retain(|(slot, _)| *slot >= self.first_spectator);
                    beacon.claim.first >= self.first_spectator
                        && beacon.claim.room_size == self.room_size
                }
                _ => false,
            };
        is_believed.then_some(message)
    }

    fn has_spectator(&self, probe: &Probe) -> bool {
        probe.from.max(probe.to) >= self.first_spectator
    }
}
