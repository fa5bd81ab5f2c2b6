//! How the members of a room reach each other.

use lagstorm_net::{Path, Roster};

use crate::rig::{LOBBY, Rig, Way, address, room};

/// Hosts 1, 2 and 3, in slots 0, 1 and 2.
fn three(way: Way, is_blocked: fn(u8, u8) -> bool) -> Rig {
    let mut rig = Rig::new(way);
    rig.is_blocked = is_blocked;
    (1..=3).for_each(|host| assert!(rig.join(host, room(Roster::players(3))).is_ok()));
    rig.run(1.5);
    rig
}

fn direct(host: u8) -> Option<Path> {
    Some(Path::Direct(address(host)))
}

fn all_hear(rig: &Rig) -> bool {
    rig.rooms
        .keys()
        .all(|&host| (0..3).all(|slot| rig.slot(host) == Ok(Some(slot)) || rig.hears(host, slot)))
}

fn relayed_packets(rig: &Rig) -> u64 {
    rig.lobby.as_ref().unwrap().stats().relayed_packets
}

#[test]
fn direct_paths_spare_the_lobby_and_outlive_it() {
    let mut rig = three(Way::Lobby, |_, _| false);
    let before = relayed_packets(&rig);
    rig.run(100.0);
    assert_eq!(relayed_packets(&rig), before);
    rig.lobby = None;
    rig.run(100.0);
    assert!(all_hear(&rig) && !rig.rooms[&1].is_in_lobby());
}

#[test]
fn only_the_pair_with_no_direct_path_is_relayed_until_it_has_one() {
    let mut rig = three(Way::Lobby, |from, to| (from, to) == (1, 2));
    assert_eq!([rig.path(1, 1), rig.path(2, 0)], [Some(Path::Relayed); 2]);
    assert_eq!([rig.path(1, 2), rig.path(2, 2)], [direct(3); 2]);
    rig.run(30.0);
    assert!(all_hear(&rig));
    rig.is_blocked = |_, _| false;
    rig.run(2.5);
    assert_eq!([rig.path(1, 1), rig.path(2, 0)], [direct(2), direct(1)]);
}

#[test]
fn the_relay_takes_over_a_broken_path_and_survives_a_restart() {
    let mut rig = three(Way::Lobby, |_, _| false);
    rig.is_blocked = |from, to| from != LOBBY && to != LOBBY;
    rig.run(2.2);
    assert!(all_hear(&rig));
    rig.restart_lobby();
    rig.run(0.1);
    assert!(!all_hear(&rig));
    rig.run(1.2);
    assert!(all_hear(&rig));
}

#[test]
fn a_new_address_is_followed_with_or_without_a_lobby() {
    let only_relayed = |from, to| from != LOBBY && to != LOBBY;
    let mut lobby_gone = three(Way::Lobby, |_, _| false);
    lobby_gone.lobby = None;
    for mut rig in [three(Way::Lobby, only_relayed), three(Way::Lan, |_, _| false), lobby_gone] {
        rig.run(4.0);
        let moved = rig.rooms.remove(&2).unwrap();
        rig.rooms.insert(22, moved);
        rig.run(2.6);
        assert!(all_hear(&rig));
    }
}

#[test]
fn recorded_datagrams_from_another_address_divert_nothing() {
    for way in [Way::Lobby, Way::Lan] {
        let mut rig = three(way, |_, _| false);
        let recorded: Vec<_> = rig.capture.drain(..).filter(|(from, ..)| *from == 2).collect();
        for (_, to, datagram) in recorded {
            rig.send(66, to, datagram);
            rig.run(0.05);
            assert!(rig.path(1, 1) == direct(2) && all_hear(&rig));
        }
        rig.run(1.0);
        rig.capture.clear();
        rig.run(5.0);
        assert!(rig.capture.iter().all(|(_, to, _)| *to != 66));
    }
}

#[test]
fn a_damaged_datagram_is_ignored() {
    for way in [Way::Lobby, Way::Lan] {
        let mut rig = three(way, |_, _| false);
        let tagged = |(from, _, bytes): &(u8, u8, Vec<u8>)| *from == 2 && bytes.len() > 30;
        let recorded: Vec<_> = rig.capture.drain(..).rev().filter(tagged).take(8).collect();
        for (_, _, datagram) in recorded {
            for place in 0..datagram.len() {
                let mut flipped = datagram.clone();
                flipped[place] ^= 1;
                rig.send(66, 1, flipped);
                rig.send(66, 1, datagram[..place].to_vec());
            }
        }
        rig.run(1.0);
        assert!(all_hear(&rig) && rig.capture.iter().all(|(_, to, _)| *to != 66));
    }
}
