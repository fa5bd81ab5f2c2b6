//! Healing a desync by adopting another peer's state.

use lagstorm_rollback::*;

use crate::rig::*;

/// Plays a match in which each peer gains that much `hp` at frame 50, and gives what each ends with.
fn play(letters: &str, gains: &[usize], prepare: impl FnOnce(&mut Rig)) -> (Rig, Vec<u32>) {
    let meddlers: [fn(u64, &mut State); 3] = [
        |_, _| {},
        |frame, state| state.hp += u32::from(frame == 50),
        |frame, state| state.hp += 2 * u32::from(frame == 50),
    ];
    let mut rig = Rig::cast(letters, |_, builder| builder.on_desync(OnDesync::Resync));
    rig.ends.iter_mut().zip(gains).for_each(|(end, &gain)| end.world.meddle = Some(meddlers[gain]));
    prepare(&mut rig);
    rig.play_with(500, lossy(12));
    let healths = rig.ends.iter().map(|end| end.world.state.hp).collect();
    (rig, healths)
}

#[test]
fn the_host_wins_and_else_the_majority_and_else_the_lowest_slot() {
    for (letters, gains, winner) in [
        ("PPP", &[1, 0, 0][..], 0),
        ("PPP", &[0, 2, 2], 2),
        ("PP", &[1, 0], 1),
        ("PPP", &[2, 1, 0], 2),
        ("PPPP", &[1, 0, 0, 1], 1),
        ("PPPPP", &[2, 0, 1, 1, 0], 0),
        ("PPH", &[0, 0, 1], 1),
        ("PPPSSS", &[1, 0, 0, 2, 0, 0], 0),
    ] {
        let (rig, healths) = play(letters, gains, |_| {});
        assert_eq!(healths, vec![winner; gains.len()], "{letters} {gains:?}");
        rig.assert_together(&(0..gains.len()).collect::<Vec<_>>(), 430);
    }
}

#[test]
fn the_dump_is_still_made_and_a_later_desync_gets_its_own() {
    let (mut rig, _) = play("PPP", &[1, 0, 0], |_| {});
    let events = rig.events(0);
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Resynced { .. })).count(), 1);
    let dumps = [dumps_in(events), rig.dumps(1)].concat();
    assert_eq!(dumps.len(), 3);
    assert!(dumps.iter().all(|dump| dump.frame.get() == 50 && dump.fields().eq(["/hp"])));

    rig.ends[0].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 600));
    rig.play(300, 2);
    assert_eq!(rig.dumps(1).iter().map(|dump| dump.frame.get()).collect::<Vec<_>>(), [600]);
    assert_eq!(rig.ends[0].world.state.hp, 0);
}

#[test]
fn a_veto_keeps_the_state_and_is_not_asked_for_again() {
    let (mut rig, healths) = play("PPP", &[1, 0, 0], |rig| rig.ends[0].world.vetoes = true);
    assert_eq!(healths, [1, 0, 0]);
    let refusals = rig.events(0).into_iter().filter(|e| matches!(e, Event::StateRefused { .. }));
    assert_eq!(refusals.count(), 1);
    assert!(rig.confirmed(0) > 450);
}

#[test]
fn a_state_that_comes_long_after_its_frame_is_brought_up_to_date() {
    let mut rig = Rig::new(2, |_, builder| {
        builder.on_desync(OnDesync::Resync).max_prediction(60).save_interval(30)
    });
    rig.ends.iter_mut().for_each(|end| end.world.state.ballast = vec![0; 150_000]);
    rig.ends[1].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 50));
    let mut fate = lossy(3);
    let resynced = loop {
        rig.play_with(1, |from, to| fate(from, to).map(|delay| delay + 12));
        if let Some(Event::Resynced { frame, .. }) = rig.events(1).pop() {
            break frame.get();
        }
        assert!(rig.round < 20_000);
    };
    assert!(rig.confirmed(1) > resynced + 600, "{resynced} {}", rig.confirmed(1));
    rig.play(100, 1);
    assert_eq!(rig.ends[1].world.state.hp, 0);
    rig.assert_together(&[0, 1], resynced + 600);
}

#[test]
fn peers_with_no_link_between_them_still_vote_and_heal() {
    let mut rig = Rig::new(3, |_, builder| builder.on_desync(OnDesync::Resync));
    rig.ends[0].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 50));
    rig.play(20, 1);
    rig.play_with(300, |from, to| (from + to != 1).then_some(1));
    assert_eq!(rig.ends[0].world.state.hp, 0);
    assert!(rig.dumps(1)[0].fields().eq(["/hp"]));
}

#[test]
fn the_winner_sees_that_a_distant_loser_has_healed() {
    for letters in ["PPS", "HPS"] {
        let mut rig = Rig::cast(letters, |_, b| b.on_desync(OnDesync::Resync).max_prediction(20));
        rig.crash(2);
        rig.ends[1].world.meddle = Some(|frame, state| state.hp += u32::from(frame % 900 == 100));
        rig.play(1300, 5);
        assert_eq!(
            rig.dumps(0).iter().map(|dump| dump.frame.get()).collect::<Vec<_>>(),
            [100, 1000]
        );
        rig.ends[2].is_running = true;
        rig.play(200, 5);
        rig.assert_together(&[0, 1, 2], 1400);
    }
}
