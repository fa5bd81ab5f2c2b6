//! Peers that only watch.

use lagstorm_rollback::*;

use crate::rig::*;

fn source(rig: &Rig, spectator: usize) -> usize {
    rig.ends[spectator].session.source().unwrap().index()
}

#[test]
fn an_early_spectator_sees_every_frame_at_its_chosen_delay() {
    let delays = [0, 0, 6, 600];
    let mut rig = Rig::cast("PPSS", |me, builder| builder.spectator_delay(delays[me]));
    rig.play(1500, 1);
    for spectator in [2, 3] {
        let behind = (rig.confirmed(0) - rig.confirmed(spectator)) as u32;
        assert!((delays[spectator]..delays[spectator] + 12).contains(&behind), "{behind}");
        assert_eq!(rig.ends[spectator].world.skipped, 0);
        assert_eq!(rig.ends[spectator].session.stats().rollbacks, 0);
    }
    rig.assert_together(&[0, 1, 2, 3], 850);
}

#[test]
fn a_late_spectator_is_sent_a_state_and_one_that_falls_behind_catches_up() {
    let mut rig = Rig::cast("PPS", |_, builder| builder);
    rig.crash(2);
    rig.play(1000, 2);
    rig.restart(2, cast("PPS", 2));
    rig.play(100, 2);
    assert!(rig.ends[2].world.skipped > 990);
    rig.play_with(200, |from, to| (from != 2 && to != 2).then_some(2));
    rig.play(120, 2);
    rig.assert_together(&[0, 1, 2], rig.confirmed(0) - 20);
    assert_eq!([rig.stalls(0), rig.stalls(1)], [0, 0]);
}

#[test]
fn a_state_that_comes_over_30_seconds_late_is_followed_by_a_newer_one_if_that_is_small_enough() {
    for (held_up, ballast, skips) in
        [(1700, 2000, false), (1850, 40_000, true), (1850, 50_000, false)]
    {
        let mut rig = Rig::cast("PS", |_, builder| builder);
        rig.ends[0].world.state.ballast = vec![0; ballast];
        rig.crash(1);
        rig.play(1000, 1);
        rig.restart(1, cast("PS", 1));
        for round in 0..held_up + 400 {
            rig.ends[1].world.may_jump = true;
            rig.play(1, 1);
            rig.in_flight.retain(|sent| round >= held_up || sent.bytes.len() < 500);
        }
        assert_eq!(rig.ends[1].world.skipped > 2000, skips, "{held_up} rounds, {ballast} bytes");
        rig.assert_together(&[0, 1], rig.confirmed(0) - 20);
    }
}

#[test]
fn a_spectator_moves_on_from_a_source_that_dies_without_missing_a_frame() {
    let mut rig = Rig::cast("PPPS", |_, builder| impatient(builder));
    rig.play(1000, 2);
    let dead = source(&rig, 3);
    rig.crash(dead);
    rig.play(300, 2);
    assert_ne!(source(&rig, 3), dead);
    assert_eq!(drops(rig.events(3)), [(dead, DropCause::Unknown)]);
    assert_eq!(rig.members(3), rig.members(source(&rig, 3)));
    rig.assert_together(&[source(&rig, 3), 3], 1200);
}

#[test]
fn a_spectator_sees_no_frame_that_a_player_lacks() {
    let mut rig = Rig::cast("PPS", |_, builder| builder.spectator_delay(0));
    rig.play(100, 1);
    let (source, other) = (source(&rig, 2), 1 - source(&rig, 2));
    rig.play_with(60, |_, to| (to != other).then_some(1));
    assert!(rig.confirmed(source) > rig.confirmed(other) + 5);
    assert!(rig.confirmed(2) <= rig.confirmed(other));
}

#[test]
fn a_dead_spectator_costs_neither_stalls_nor_memory() {
    let mut rig = Rig::cast("PPS", |_, builder| impatient(builder));
    rig.play(100, 1);
    let source = source(&rig, 2);
    rig.crash(2);
    let [at_first, later] = [480, 2400].map(|rounds| {
        let mut data_and_hellos = [0; 2];
        rig.play_tapped(rounds, |sent| {
            data_and_hellos[usize::from(sent.is_hello())] += u32::from(sent.to == 2);
            Some(1)
        });
        data_and_hellos
    });
    assert!(at_first[0] <= 62 && at_first[1] <= 2 * 10, "{at_first:?}");
    assert!(matches!(later, [0, 20..=26]), "each member calls it every 3 to 4 s: {later:?}");
    assert_eq!(rig.stalls(source), 0);
    assert!(rig.ends[source].session.stats().buffered_bytes < 20_000);
    assert!(matches!(rig.events(source).last(), Some(Event::SpectatorLeft { .. })));
}

#[test]
fn a_spectator_that_desyncs_is_told() {
    let mut rig = Rig::cast("PPS", |_, builder| builder);
    rig.ends[2].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 50));
    rig.play(200, 1);
    for peer in [2, source(&rig, 2)] {
        let dumps = rig.dumps(peer);
        assert!(dumps[0].frame.get() == 50 && dumps[0].fields().eq(["/hp"]));
    }
}

#[test]
fn a_spectator_can_move_to_a_member_whose_address_has_changed() {
    let mut rig = Rig::cast("PPS", |_, builder| impatient(builder));
    rig.play(1000, 1);
    let (source, other) = (source(&rig, 2), 1 - source(&rig, 2));
    rig.ends[other].address += 1000;
    rig.play(1000, 1);
    rig.crash(source);
    rig.play(200, 1);
    rig.assert_together(&[other, 2], 2100);
}

#[test]
fn the_largest_inputs_reach_a_spectator_and_a_host() {
    for letters in ["PS", "HPS"] {
        let mut rig = Rig::cast(letters, |_, builder| builder.checksum(ChecksumKind::Sha256));
        rig.press = |_, n| vec![n as u8; MAX_INPUT_BYTES - 2];
        rig.play(300, 1);
        rig.assert_together(&[0, letters.len() - 1], 270);
    }
}
