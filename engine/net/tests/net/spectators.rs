//! What a spectator's code can do in a room, and what it cannot.

use lagstorm_net::{JoinError, Path, Room, RoomBuilder, RoomCode, Roster, forge};
use lagstorm_rollback::{PeerId, Role};

use crate::rig::{LOBBY, Rig, SECRET, Way, address, room};

fn roster() -> Roster {
    Roster::players(2).spectators(2)
}

fn code() -> RoomCode {
    RoomCode::new(SECRET).for_spectators()
}

fn watcher(roster: Roster) -> RoomBuilder {
    Room::builder(&code(), roster)
}

/// A roster of the same size in which the players' slots pass for spectators'.
fn lying_watcher() -> RoomBuilder {
    watcher(Roster::players(0).spectators(4)).slot(PeerId::new(1))
}

#[test]
fn it_gets_a_spectators_slot_and_a_direct_path_beside_one_with_the_full_code() {
    for mut rig in [Way::Lobby, Way::Lan].map(Rig::new) {
        assert_eq!(rig.join(1, room(roster())), Ok(0));
        assert_eq!(rig.join(2, watcher(roster())), Ok(2));
        assert_eq!(rig.join(3, room(roster()).role(Role::Spectator)), Ok(3));
        assert_eq!(rig.join(4, watcher(roster())), Err(JoinError::Full));
        assert!(rig.hears(1, 2) && rig.hears(2, 0) && rig.hears(3, 0) && rig.hears(1, 3));
        let paths = [rig.path(1, 2), rig.path(2, 0), rig.path(3, 0)];
        assert_eq!(paths, [2, 1, 1].map(|host| Some(Path::Direct(address(host)))));
    }
}

#[test]
fn it_cannot_ask_for_a_seat() {
    let hosted = roster().host(true);
    for builder in [watcher(hosted).role(Role::Host), watcher(hosted).slot(PeerId::new(1))] {
        assert_eq!(builder.lobby(address(LOBBY), 1).err(), Some(JoinError::SpectatorCode));
    }
}

#[test]
fn a_lobby_keeps_the_seats_from_one_that_lies_about_the_roster() {
    let mut rig = Rig::new(Way::Lobby);
    assert_eq!(rig.join(1, room(roster())), Ok(0));
    assert_eq!(rig.join(2, lying_watcher()), Err(JoinError::Full));
    assert_eq!(rig.join(3, room(roster())), Ok(1));
    let differs = rig.join(4, watcher(roster().spectators(3))).unwrap_err();
    assert!(matches!(differs, JoinError::RosterDiffers { ours: 5, theirs: 4, .. }));
}

#[test]
fn players_on_a_lan_ignore_its_claim_to_a_seat_and_its_roster() {
    let mut rig = Rig::new(Way::Lan);
    assert_eq!(rig.join(9, lying_watcher()), Ok(1));
    rig.start(8, watcher(roster().spectators(9)));
    assert_eq!([rig.join(1, room(roster())), rig.join(2, room(roster()))], [Ok(0), Ok(1)]);
    rig.run(1.0);
    assert_eq!(rig.path(1, 1), Some(Path::Direct(address(2))));
}

#[test]
fn its_tag_is_no_good_on_a_ping_between_players() {
    let mut rig = Rig::new(Way::Lan);
    assert_eq!([rig.join(1, room(roster())), rig.join(2, room(roster()))], [Ok(0), Ok(1)]);
    rig.run(1.0);
    let is_ping =
        |(from, to, bytes): &&(u8, u8, Vec<u8>)| (*from, *to, bytes.get(5)) == (2, 1, Some(&7));
    let ping = rig.capture.iter().find(is_ping).unwrap().2.clone();
    let is_answered = |rig: &mut Rig, host: u8, code: RoomCode| {
        rig.send(host, 1, forge(&ping, &code));
        rig.run(0.1);
        rig.capture.iter().any(|(_, to, _)| *to == host)
    };
    assert!(!is_answered(&mut rig, 8, code()) && is_answered(&mut rig, 9, RoomCode::new(SECRET)));
}

#[test]
fn it_opens_no_room_and_waits_for_the_players_also_when_the_lobby_restarts() {
    let mut rig = Rig::new(Way::Lobby);
    rig.is_blocked = |from, to| from != LOBBY && to != LOBBY;
    assert_eq!(rig.join(2, watcher(roster())), Err(JoinError::NothingToWatch));
    assert_eq!(rig.lobby.as_ref().unwrap().stats().rooms, 0);
    assert_eq!(rig.join(1, room(roster())), Ok(0));
    for _ in 0..2 {
        rig.run(2.5);
        assert!(rig.slot(2) == Ok(Some(2)) && rig.hears(1, 2) && rig.hears(2, 0));
        rig.restart_lobby();
    }
}

#[test]
fn an_invitation_ends_with_its_room() {
    for says_goodbye in [true, false] {
        let mut rig = Rig::new(Way::Lobby);
        assert_eq!(rig.join(1, room(roster())), Ok(0));
        rig.run(1.0);
        let (_, goodbye) = rig.rooms.remove(&1).unwrap().leave().unwrap();
        if says_goodbye {
            rig.send(1, LOBBY, goodbye);
        } else {
            rig.run(60.0);
            rig.lobby.as_mut().unwrap().close_idle_rooms(rig.now);
        }
        assert_eq!(rig.join(2, watcher(roster())), Err(JoinError::NothingToWatch));
    }
}
