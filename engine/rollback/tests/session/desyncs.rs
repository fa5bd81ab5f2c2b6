use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

fn wrong_at_50(configure: impl Fn(Builder) -> Builder) -> Rig {
    let mut rig =
        Rig::new(2, |_, builder| configure(builder.build_id("1.2").setup("map", "docks")));
    rig.ends[1].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 50));
    rig
}

fn play_until_raised(rig: &mut Rig) {
    while !rig.events(0).iter().any(|event| matches!(event, Event::Desync { .. })) {
        assert!(rig.round < 200);
        rig.play(1, 1);
    }
}

#[test]
fn both_sides_get_the_whole_story_through_heavy_loss() {
    for (kind, digits) in [(ChecksumKind::Crc32, 8), (ChecksumKind::Sha256, 64)] {
        let mut rig = wrong_at_50(|builder| builder.checksum(kind));
        let mut sent = 0_u64;
        rig.play_with(600, |_, _| {
            sent += 1;
            (sent.pow(2) % 7 < 2).then_some(4)
        });
        let ([ours], [theirs]) = (&rig.dumps(0)[..], &rig.dumps(1)[..]) else { panic!() };
        assert_eq!((ours.frame.get(), ours.frame_is_exact, &ours.notes[..]), (50, true, &[][..]));
        let [Difference { path, local, remote, .. }] = &ours.diff[..] else { panic!() };
        assert_eq!(
            (&path[..], local, remote),
            ("/hp", &Some(Value::Integer(0)), &Some(Value::Integer(1)))
        );
        assert_eq!([&ours.peers[0], &ours.peers[1]], [&theirs.peers[1], &theirs.peers[0]]);
        assert_eq!((&ours.peers[1].name[..], &ours.peers[1].build[..]), ("p1", "1.2"));
        assert_eq!(ours.peers[1].checksum.as_ref().unwrap().len(), digits);
        assert_ne!(ours.peers[0].checksum, ours.peers[1].checksum);
        assert_eq!(ours.last_agreed.as_ref().unwrap().frame.get(), 49);
        assert_eq!(ours.last_agreed, theirs.last_agreed);
        assert_eq!(ours.inputs[0].players[1], Value::of(&mashing(1, 47)).unwrap());
        assert!(ours.rollbacks.iter().all(|rollback| rollback.from_frame.get() >= 49));
        assert!(!ours.rollbacks.is_empty());
        assert!(rig.confirmed(0) > 400, "the match plays on");
    }
}

#[test]
fn a_difference_that_lasts_one_frame_is_caught_though_its_packet_is_lost() {
    let mut rig = Rig::plain(2);
    rig.ends[1].world.meddle = Some(|frame, state| state.hp = u32::from(frame == 50));
    while rig.confirmed(0) < 46 {
        rig.play(1, 1);
    }
    rig.play_with(10, |_, _| None);
    rig.play(50, 1);
    assert_eq!(rig.dumps(0)[0].frame.get(), 50);
}

#[test]
fn different_starting_states_are_frame_0() {
    let mut rig = Rig::plain(2);
    rig.ends[0].world.state.hp = 3;
    rig.play(50, 2);
    let dump = &rig.dumps(1)[0];
    assert_eq!((dump.frame, dump.frame_is_exact, &dump.last_agreed), (Frame::ZERO, true, &None));
    assert!(dump.fields().eq(["/hp"]));
}

#[test]
fn a_skipped_field_is_cosmetic() {
    let mut rig = Rig::plain(2);
    rig.ends[1].world.meddle = Some(|_, state| state.sparks += 1);
    rig.play(100, 2);
    rig.assert_in_step(80, &[2]);
}

#[track_caller]
fn assert_one_sided(dumps: &[Dump], why: &str) {
    let [dump] = dumps else { panic!("{dumps:?}") };
    assert!(dump.frame.get() >= 50 && dump.last_agreed.as_ref().unwrap().frame.get() < 50);
    assert!(dump.peers[0].state.is_some() && dump.peers[1].state.is_none());
    assert!(dump.diff.is_empty() && !dump.inputs.is_empty());
    assert!(dump.notes[0].contains(why), "{:?}", dump.notes);
}

#[test]
fn if_the_other_side_is_gone_the_dump_is_one_sided() {
    for has_its_checksums in [false, true] {
        let mut rig = wrong_at_50(|builder| builder.disconnect_timeout(Duration::from_secs(1)));
        play_until_raised(&mut rig);
        if !has_its_checksums {
            rig.in_flight.clear();
        }
        rig.play_with(100, |_, _| None);
        let dumps = rig.dumps(0);
        assert_one_sided(&dumps, "p1 was dropped");
        assert_eq!(dumps[0].peers[1].checksum.is_some(), has_its_checksums);
    }
}

#[test]
fn closing_a_session_yields_the_dump_in_hand() {
    let mut rig = wrong_at_50(|builder| builder);
    play_until_raised(&mut rig);
    assert_one_sided(&dumps_in(rig.ends.remove(0).session.close()), "closed");
}

#[test]
fn a_peer_that_never_answers_is_not_waited_for_for_ever() {
    let mut rig = wrong_at_50(|builder| builder.disconnect_timeout(Duration::MAX));
    play_until_raised(&mut rig);
    rig.in_flight.clear();
    rig.play_with(61 * 60, |_, _| None);
    assert_one_sided(&rig.dumps(0), "did not send");
}

#[test]
fn a_large_state_is_fetched_while_the_match_goes_on() {
    let mut rig = Rig::plain(2);
    for end in &mut rig.ends {
        end.world.state.ballast = vec![0; 100_000];
    }
    rig.ends[1].world.meddle = Some(|frame, state| state.ballast[99_999] |= u8::from(frame == 10));
    rig.play(150, 3);
    assert!(rig.dumps(0)[0].fields().eq(["/ballast/99999"]));
    assert_eq!(rig.ends[0].session.stats().stalled_ticks, 0);
}

#[test]
fn states_are_let_go_even_when_a_peer_is_always_ahead() {
    let mut rig = Rig::plain(3);
    rig.ends.iter_mut().for_each(|end| end.world.state.ballast = vec![0; 10_000]);
    // Peer 0 hears peer 2 late, so peer 1's checksums are always for frames that it lacks.
    rig.play_with(2000, |from, to| Some(if (from, to) == (2, 0) { 9 } else { 1 }));
    assert!(rig.confirmed(1) > rig.confirmed(0) + 2);
    let buffered = rig.ends[0].session.stats().buffered_bytes;
    assert!(buffered < 20 * 10_000, "{buffered}");
}

#[test]
fn a_desync_read_on_the_tick_of_a_drop_still_gets_its_dump() {
    let mut rig = wrong_at_50(|builder| builder.disconnect_timeout(Duration::from_secs(1)));
    while rig.confirmed(0) < 50 {
        rig.play_with(1, |from, _| Some(1 + 3 * u64::from(from == 0)));
    }
    // Peer 0 gets all that peer 1 says from here, down to its dropping peer 0, at once.
    let mut frozen = std::mem::replace(&mut rig.ends[0], Rig::plain(2).ends.remove(0));
    let mut held = Vec::new();
    for _ in 0..90 {
        rig.play_with(1, |from, _| (from == 1).then_some(1));
        held.extend(rig.in_flight.extract_if(.., |sent| sent.to == 0));
    }
    for sent in held {
        frozen.session.handle_datagram(rig.now(), &1, &sent.bytes);
    }
    rig.ends[0] = frozen;
    rig.play_with(1, |_, _| None);
    let events = rig.events(0);
    assert_eq!(drops(events.clone()), [(1, DropCause::DroppedUs)]);
    assert_eq!(dumps_in(events)[0].frame.get(), 50);
}

#[test]
fn a_huge_difference_makes_a_small_dump() {
    let (mut session, mut world) = (SyncTestSession::new("test", 2, 1).unwrap(), World::default());
    world.state.ballast = vec![0; (1 << 20) + 1];
    for meddle in [None, Some((|_, state| state.ballast.fill(1)) as fn(u64, &mut State))] {
        world.meddle = meddle;
        session.tick(|_| vec![]).unwrap();
        session.drive(&mut world).unwrap();
    }
    let dump = session.dump().unwrap();
    assert_eq!((dump.diff.len(), dump.notes.len()), (1000, 2));
    assert!(dump.to_json().len() < 100_000);
}
