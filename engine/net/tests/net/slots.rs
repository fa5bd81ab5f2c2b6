//! Who gets which slot, at a lobby and on a LAN.

use std::collections::BTreeSet;

use lagstorm_net::{JoinError, Room, RoomBuilder, RoomCode, Roster};
use lagstorm_rollback::{PeerId, Role};
use proptest::prelude::*;

use crate::rig::{LOBBY, Rig, SECRET, Way, address, room};

fn rigs() -> [Rig; 2] {
    [Way::Lobby, Way::Lan].map(Rig::new)
}

fn of_three(name: &str) -> RoomBuilder {
    room(Roster::players(3)).name(name)
}

fn seat_three(rig: &mut Rig) {
    for (slot, name) in ["ann", "bob", "cy"].into_iter().enumerate() {
        assert_eq!(rig.join(slot as u8 + 1, of_three(name)), Ok(slot));
    }
    rig.run(1.0);
}

proptest! {
    #[test]
    fn processes_get_distinct_slots_whenever_they_start(
        gaps in prop::collection::vec(prop_oneof![Just(0.0), 0.0_f32..2.0], 5),
        way in prop_oneof![Just(Way::Lobby), Just(Way::Lan)],
    ) {
        let mut rig = Rig::new(way);
        for (host, gap) in (1..).zip(gaps) {
            rig.start(host, room(Roster::players(5)));
            rig.run(gap);
        }
        rig.run(2.5);
        let slots: BTreeSet<_> = (1..=5).map(|host| rig.slot(host).unwrap()).collect();
        prop_assert!(slots.into_iter().eq((0..5).map(Some)));
    }
}

#[test]
fn each_role_has_its_own_slots() {
    let roster = Roster::players(2).host(true).spectators(2);
    let names: Vec<_> = roster.slots().map(|slot| roster.name(slot)).collect();
    assert_eq!(names, ["p1", "p2", "host", "s1", "s2"]);
    for mut rig in rigs() {
        assert_eq!(rig.join(1, room(roster).role(Role::Spectator)), Ok(3));
        assert_eq!(rig.join(2, room(roster).role(Role::Host)), Ok(2));
        assert_eq!(rig.join(3, room(roster).slot(PeerId::new(1))), Ok(1));
        assert_eq!(rig.join(4, room(roster)), Ok(0));
        assert_eq!(rig.join(5, room(roster)), Err(JoinError::Full));
    }
}

#[test]
fn restarted_processes_get_their_own_slots_back_at_new_addresses() {
    for mut rig in rigs() {
        seat_three(&mut rig);
        rig.rooms.retain(|&host, _| host == 1);
        assert_eq!(rig.join(13, of_three("cy")), Ok(2));
        assert_eq!(rig.join(9, of_three("dee")), Err(JoinError::Full));
        assert_eq!(rig.join(12, of_three("bob")), Ok(1));
        rig.run(1.5);
        assert!(rig.hears(1, 1) && rig.hears(1, 2) && rig.hears(12, 0) && rig.hears(13, 1));
    }
}

#[test]
fn a_slot_with_no_name_falls_vacant() {
    for mut rig in rigs() {
        let nameless = || room(Roster::players(2));
        assert_eq!((rig.join(1, nameless()), rig.join(2, nameless())), (Ok(0), Ok(1)));
        rig.rooms.remove(&1);
        assert_eq!(rig.join(3, nameless()), Ok(0));
    }
}

#[test]
fn a_second_process_with_the_same_name_displaces_nobody() {
    for mut rig in rigs() {
        seat_three(&mut rig);
        assert_eq!(rig.join(4, of_three("bob")), Err(JoinError::NameInUse));
        assert!(rig.hears(1, 1) && rig.hears(2, 0));
    }
}

#[test]
fn another_code_is_another_room_and_another_roster_is_refused() {
    for mut rig in rigs() {
        seat_three(&mut rig);
        assert_eq!(rig.join(4, Room::builder(&RoomCode::new(1), Roster::players(3))), Ok(0));
        rig.run(1.0);
        assert_eq!(rig.path(4, 1), None);
        let refusal = rig.join(5, room(Roster::players(4))).unwrap_err().to_string();
        assert_eq!(refusal, "the room has 3 slots, but this process's roster has 4");
    }
}

#[test]
fn one_who_leaves_frees_the_slot_and_the_last_closes_the_room() {
    let mut rig = Rig::new(Way::Lobby);
    seat_three(&mut rig);
    let leave = |rig: &mut Rig, host| {
        let (_, goodbye) = rig.rooms.remove(&host).unwrap().leave().unwrap();
        rig.send(host, LOBBY, goodbye);
    };
    leave(&mut rig, 2);
    assert_eq!(rig.join(4, of_three("dee")), Ok(1));
    [1, 3, 4].into_iter().for_each(|host| leave(&mut rig, host));
    assert_eq!(rig.lobby.unwrap().stats().rooms, 0);
}

#[test]
fn a_restarted_lobby_gives_away_no_slot_that_is_held() {
    let mut rig = Rig::new(Way::Lobby);
    seat_three(&mut rig);
    rig.rooms.remove(&2);
    rig.restart_lobby();
    assert_eq!(rig.join(12, of_three("bob")), Ok(1));
    rig.run(3.0);
    assert!(rig.hears(1, 1) && rig.hears(12, 2) && rig.rooms.values().all(Room::is_in_lobby));
}

#[test]
fn a_room_too_large_for_one_datagram_is_learnt_whole() {
    let (mut rig, roster) = (Rig::new(Way::Lobby), Roster::players(60));
    (1..60).for_each(|host| rig.start(host, room(roster)));
    rig.run(0.5);
    assert_eq!(rig.join(60, room(roster)), Ok(59));
    rig.run(0.2);
    assert!((0..59).all(|slot| rig.path(60, slot).is_some()));
}

#[test]
fn a_silent_lobby_and_one_of_another_version_are_told_apart() {
    let mut rig = Rig::new(Way::Lobby);
    rig.lobby = None;
    assert_eq!(rig.join(1, of_three("ann")), Err(JoinError::NoAnswer(address(LOBBY))));
    rig.send(LOBBY, 1, b"\xd7LGN\x09".to_vec());
    assert_eq!(rig.slot(1), Err(JoinError::Version(9)));
}

#[test]
fn a_roster_that_cannot_work_is_refused_at_once() {
    let refusal = |room: RoomBuilder| room.lobby(address(LOBBY), 0).err();
    assert_eq!(refusal(of_three("ann").role(Role::Host)), Some(JoinError::NoSuchSlot));
    assert_eq!(refusal(of_three("ann").slot(PeerId::new(3))), Some(JoinError::NoSuchSlot));
    assert_eq!(refusal(room(Roster::players(322))), Some(JoinError::TooManySlots(322)));
}

#[test]
fn neither_the_secret_nor_a_name_is_ever_sent() {
    let text = RoomCode::new(SECRET).to_string();
    let spellings =
        [&SECRET.to_le_bytes()[..6], &SECRET.to_be_bytes()[10..], &text.as_bytes()[5..14]];
    for mut rig in rigs() {
        seat_three(&mut rig);
        assert!(rig.capture.len() > 100);
        for private in spellings.into_iter().chain([&b"ann"[..], b"bob"]) {
            let has_it = |datagram: &[u8]| datagram.windows(private.len()).any(|w| w == private);
            assert!(!rig.capture.iter().any(|(_, _, datagram)| has_it(datagram)));
        }
    }
}
