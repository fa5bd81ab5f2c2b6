use std::time::Duration;

use crate::roster::{Layout, describe};
use crate::seats::Seats;
use crate::settings::Settings;
use crate::{OnDesync, Peer, PeerId, Role};

#[test]
fn silences_stretch_in_a_slow_game_and_shrink_with_the_timeout() {
    for (tick_rate, timeout, expected) in [
        (60, 5000, [150, 500, 1000]),
        (10, 5000, [400, 500, 1000]),
        (2, 20_000, [2000; 3]),
        (60, 400, [100, 200, 1000]),
    ] {
        let disconnect_timeout = Duration::from_millis(timeout);
        let found = Settings { tick_rate, disconnect_timeout, ..Settings::default() }.silences();
        assert_eq!([found.bridge, found.interrupt, found.stale].map(|it| it.as_millis()), expected);
    }
}

#[test]
fn a_duration_takes_whole_frames_and_a_spectator_has_room_for_its_delay() {
    let settings = Settings { spectator_delay: 100, ..Settings::default() };
    assert_eq!(
        [0, 1, 50, 51].map(|ms| settings.frames_in(Duration::from_millis(ms))),
        [0, 1, 3, 4]
    );
    assert_eq!([false, true].map(|watches| settings.input_frames(watches)), [512, 612]);
}

fn roster(local: usize) -> Vec<Peer<u8>> {
    let peer = |n| if n == local { Peer::local() } else { Peer::unknown() };
    vec![
        peer(0).role(Role::Spectator),
        peer(1).players(2),
        peer(2).role(Role::Host),
        peer(3).open(),
    ]
}

#[test]
fn spectators_take_the_last_slots() {
    let layout = Layout::of(&roster(1)).unwrap();
    assert_eq!(layout.ids, [1, 2, 3, 0].map(PeerId::new));
    assert_eq!((layout.host, layout.founders), (Some(1), Seats::first(2)));
    assert_eq!([0, 4].map(|peer| layout.slot_of(PeerId::new(peer))), [Some(3), None]);
    let remote = [0, 1, 2].map(|local| Layout::of(&roster(local)).unwrap().remote_seats);
    assert_eq!(remote, [Seats::first(3), Seats::from_iter([1, 2]), Seats::from_iter([0, 2])]);
}

#[test]
fn settings_have_the_names_that_other_builds_compare() {
    assert_eq!(describe(&roster(0)), "[spectator, 2, host, 1 open]");
    assert_eq!([OnDesync::Report, OnDesync::Resync].map(|it| it.to_string()), ["report", "resync"]);
    assert_eq!(roster(0)[3].name_or_default(PeerId::new(3)), "peer 3");
}

#[test]
fn the_largest_roster_is_64_players_a_host_and_256_spectators() {
    let mut roster = vec![Peer::<u8>::local().role(Role::Host)];
    roster.extend(vec![Peer::unknown(); 64]);
    roster.extend(vec![Peer::unknown().role(Role::Spectator); 256]);
    assert_eq!(Layout::of(&roster).unwrap().founders.len(), 65);
    roster[0] = Peer::local().role(Role::Host).open();
    assert!(Layout::of(&roster).err().unwrap().to_string().contains("open slots for a host is 1"));
}
