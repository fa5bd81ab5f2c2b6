//! A lobby and the members of its rooms, or members on a LAN, among altered and re-signed messages.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use arbitrary::Arbitrary;
use lagstorm_net::{Lobby, LobbyLimits, Path, Room, RoomCode, Roster, forge};
use lagstorm_rollback::{MAX_DATAGRAM_BYTES, PeerId, Time};

use crate::edit::{Edit, Few, Recalled, Recording};
use crate::{Reached, Target, script};

/// The target.
pub const TARGET: Target = Target {
    name: "lobby",
    goals: "slot from a lobby, slot on a LAN, no slot, direct, relayed, forged join,
        altered relay, answer to a stranger, altered message answered by a member, rate limit",
    max_heap_bytes: 2 << 20,
    run,
};

// Hosts below `MEMBERS` may run a room. No datagram leaves the process.
const MEMBERS: u8 = 4;
const LOBBY: u8 = 4;
/// It receives nothing, and so can show the lobby no cookie.
const STRANGER: u8 = 5;
const EVERYONE: u8 = 255;

const SLOTS: u16 = 4;
const MAX_ROOMS: usize = 2;
const RELAY_HEADER_BYTES: usize = 16;
const STEP: Duration = Duration::from_millis(250);
const MAX_STEPS: usize = 48;

#[derive(Arbitrary, Debug)]
struct Setup {
    is_lan: bool,
    is_stingy: bool,
}

#[derive(Arbitrary, Debug)]
enum Step {
    Run(u8),
    Start {
        host: u8,
        code: u8,
        name: Option<bool>,
        slot: Option<u8>,
    },
    Stop {
        host: u8,
        says_so: bool,
    },
    RestartLobby,
    Sleep(u8),
    /// Whether members can reach each other only through the lobby.
    Wall(bool),
    Raw {
        from: u8,
        to: u8,
        bytes: Few<u8, 64>,
    },
    /// With `code`, it is signed or tagged again as for that room.
    Alter {
        which: Recalled,
        edits: Few<Edit, 3>,
        code: Option<u8>,
        ends: Option<(u8, u8)>,
    },
}

struct World {
    setup: Setup,
    now: Time,
    steps: usize,
    entropy: u128,
    lobby: Lobby,
    /// Each with the slot that it was first given.
    rooms: [Option<(Room, Option<PeerId>)>; MEMBERS as usize],
    has_wall: bool,
    heard: Recording<(u8, u8, Vec<u8>)>,
    reached: Reached,
}

fn address(host: u8) -> SocketAddr {
    ([192, 0, 2, host], 7000).into()
}

fn host(at: SocketAddr) -> Option<u8> {
    (0..=STRANGER).chain([EVERYONE]).find(|&host| address(host) == at)
}

/// Most choices are one room, so that its members meet. Some of those are its spectators' code.
fn room_code(choice: u8) -> RoomCode {
    let code = RoomCode::new(choice.saturating_sub(200) as u128 % 4);
    if (150..200).contains(&choice) { code.for_spectators() } else { code }
}

fn new_lobby(setup: &Setup, now: Time, entropy: u128) -> Lobby {
    let mut limits = LobbyLimits::default();
    limits.rooms = MAX_ROOMS;
    if setup.is_stingy {
        (limits.requests_per_source, limits.signatures_per_source) = (4, 2);
        (limits.rooms_per_source, limits.relay_bytes_per_member) = (1, 200);
    }
    Lobby::new(now, limits, entropy)
}

impl World {
    fn mark(&mut self, name: &str, is_met: bool) {
        self.reached.extend(is_met.then(|| name.to_owned()));
    }

    fn perform(&mut self, step: Step) {
        self.entropy += 1;
        match step {
            Step::Run(steps) => (0..=steps % 12).for_each(|_| self.step()),
            Step::Start { host, code, name, slot } => {
                let roster = Roster::players(SLOTS - 1).spectators(1);
                let mut room = Room::builder(&room_code(code), roster);
                room = name.iter().fold(room, |room, name| room.name(name.to_string()));
                room = slot
                    .iter()
                    .fold(room, |room, &n| room.slot(PeerId::new(u16::from(n) % (SLOTS + 1))));
                let room = match self.setup.is_lan {
                    true => room.lan([address(EVERYONE)], self.entropy),
                    false => room.lobby(address(LOBBY), self.entropy),
                };
                self.rooms[usize::from(host % MEMBERS)] = room.ok().map(|room| (room, None));
            }
            Step::Stop { host, says_so } => {
                let room = self.rooms[usize::from(host % MEMBERS)].take().filter(|_| says_so);
                if let Some((_, goodbye)) = room.and_then(|(room, _)| room.leave()) {
                    self.send(host % MEMBERS, LOBBY, goodbye);
                }
            }
            Step::RestartLobby => self.lobby = new_lobby(&self.setup, self.now, self.entropy),
            Step::Sleep(seconds) => {
                self.now = self.now + Duration::from_secs((seconds % 70).into())
            }
            Step::Wall(has_wall) => self.has_wall = has_wall,
            Step::Raw { from, to, bytes } => drop(self.send(from % 6, to % 5, bytes.0)),
            Step::Alter { which, edits, code, ends } => {
                let Some((from, to, mut bytes)) = self.heard.get(which).cloned() else { return };
                let (from, to) = ends.map_or((from, to), |(from, to)| (from % 6, to % 5));
                let (genuine, before) = (bytes.clone(), self.lobby.stats());
                edits.apply(&mut bytes);
                let bytes = code.map_or(bytes.clone(), |code| forge(&bytes, &room_code(code)));
                let is_altered = bytes != genuine;
                let is_answered = self.send(from, to, bytes) > 1 && is_altered;
                let after = self.lobby.stats();
                self.mark("forged join", is_answered && after.joins > before.joins);
                self.mark(
                    "altered relay",
                    is_answered && after.relayed_bytes > before.relayed_bytes,
                );
                self.mark("altered message answered by a member", is_answered && to < MEMBERS);
            }
        }
    }

    fn step(&mut self) {
        if self.steps == MAX_STEPS {
            return;
        }
        (self.now, self.steps) = (self.now + STEP, self.steps + 1);
        self.lobby.close_idle_rooms(self.now);
        for from in 0..MEMBERS {
            let Some((room, first_slot)) = &mut self.rooms[usize::from(from)] else { continue };
            let mut sent: Vec<_> = std::iter::from_fn(|| room.poll_transmit(self.now)).collect();
            let mut marks = vec![("no slot", room.slot().is_err())];
            let slot = room.slot().unwrap_or_default();
            assert!(first_slot.is_none() || slot == *first_slot, "a member's slot changed");
            *first_slot = slot;
            if let Some(own) = slot {
                assert!(own.index() < SLOTS.into(), "slot {own} is not in the roster");
                marks.push((
                    if self.setup.is_lan { "slot on a LAN" } else { "slot from a lobby" },
                    true,
                ));
                for peer in (0..SLOTS).map(PeerId::new).filter(|&peer| peer != own) {
                    marks.push(("direct", matches!(room.path(peer), Some(Path::Direct(_)))));
                    marks.push(("relayed", room.path(peer) == Some(Path::Relayed)));
                    let routed = room.route(self.now, peer, b"of a session");
                    sent.extend(routed.map(|(to, bytes)| (to, bytes.to_vec())));
                }
            }
            marks.into_iter().for_each(|(name, is_met)| self.mark(name, is_met));
            for (to, bytes) in sent {
                host(to).map(|to| self.send(from, to, bytes));
            }
        }
    }

    /// Delivers a datagram and all that it brings about, and says how many that was.
    fn send(&mut self, from: u8, to: u8, bytes: Vec<u8>) -> usize {
        let (mut in_flight, mut count) = (VecDeque::from([(from, to, bytes)]), 0);
        while let Some((from, to, bytes)) = in_flight.pop_front() {
            count += 1;
            assert!(count < 1000, "one datagram sets off an exchange without end");
            let mut answers = Vec::new();
            if to == LOBBY {
                answers.extend(self.ask_lobby(from, &bytes).map(|answer| (LOBBY, answer)));
            }
            for (at, room) in (0..).zip(&mut self.rooms) {
                let arrives = [at, EVERYONE].contains(&to) && !(self.has_wall && from < MEMBERS);
                let Some((room, _)) = room.as_mut().filter(|_| arrives) else { continue };
                if let Some((slot, _)) = room.handle_datagram(self.now, address(from), &bytes) {
                    assert!(slot.index() < SLOTS.into(), "slot {slot} is not in the roster");
                }
                answers.extend(std::iter::from_fn(|| Some((at, room.poll_transmit(self.now)?))));
            }
            for (from, (to, bytes)) in answers {
                let length = bytes.len();
                assert!(length <= MAX_DATAGRAM_BYTES + RELAY_HEADER_BYTES, "{length} bytes");
                in_flight.extend(host(to).filter(|&to| to != STRANGER).map(|to| (from, to, bytes)));
            }
            self.heard.add(bytes.len(), (from, to, bytes));
        }
        count
    }

    fn ask_lobby(&mut self, from: u8, bytes: &[u8]) -> Option<(SocketAddr, Vec<u8>)> {
        let answer = self.lobby.handle_datagram(self.now, address(from), bytes);
        let answer = answer.map(|(to, answer)| (to, answer.to_vec()));
        if let Some((_, answer)) = answer.as_ref().filter(|(to, _)| *to == address(STRANGER)) {
            assert!(from == STRANGER && answer.len() <= bytes.len(), "the lobby amplifies");
            self.mark("answer to a stranger", true);
        }
        let stats = self.lobby.stats();
        assert!(stats.rooms <= MAX_ROOMS, "the lobby has {} rooms", stats.rooms);
        self.mark("rate limit", stats.limited_packets > 0);
        answer
    }
}

fn run(input: &[u8]) -> Reached {
    let (setup, steps): (Setup, Vec<Step>) = script(input);
    let lobby = new_lobby(&setup, Time::ZERO, 0);
    let (steps_run, entropy, rooms, has_wall, reached) = Default::default();
    // A lobby gives no new slots in its first seconds.
    let (now, heard) = (Time::ZERO + Duration::from_secs(2), Recording::new());
    let mut world =
        World { setup, now, steps: steps_run, entropy, lobby, rooms, has_wall, heard, reached };
    let founders = (0..2).map(|host| Step::Start { host, code: 0, name: None, slot: None });
    founders.chain(steps).for_each(|step| world.perform(step));
    world.step();
    world.lobby.close_idle_rooms(world.now + LobbyLimits::default().idle);
    let stats = world.lobby.stats();
    assert_eq!((stats.rooms, stats.members), (0, 0), "an idle lobby forgets all");
    world.reached
}
