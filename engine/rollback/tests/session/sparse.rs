//! Saving only some frames.

use lagstorm_rollback::*;

use crate::rig::*;

fn sparse(builder: Builder) -> Builder {
    impatient(builder).save_interval(10).on_desync(OnDesync::Resync)
}

#[test]
fn few_frames_are_saved_and_all_come_out_right() {
    let (mut rig, mut dense) = (Rig::new(3, |_, builder| sparse(builder)), Rig::plain(3));
    rig.play_with(1000, lossy(10));
    dense.play_with(1000, lossy(10));
    assert!(rig.ends[0].world.saves * 8 < dense.ends[0].world.saves);
    for (frame, (_, state)) in (1..).zip(&rig.ends[0].world.confirmed) {
        assert_eq!(state.is_some(), frame % 10 == 0);
    }
    assert!((9..=17).contains(&rig.ends[0].session.stats().max_rollback));
    rig.assert_in_step(950, &[2]);
}

#[test]
fn a_desync_is_found_at_the_next_saved_frame_and_healed() {
    let mut rig = Rig::new(3, |_, builder| sparse(builder));
    rig.ends[1].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 53));
    rig.play(300, 2);
    let dump = rig.dumps(0).remove(0);
    assert_eq!((dump.frame.get(), dump.frame_is_exact), (60, false));
    assert_eq!(dump.last_agreed.as_ref().unwrap().frame.get(), 50);
    assert!(dump.fields().eq(["/hp"]));
    assert_eq!(rig.ends[1].world.state.hp, 0);
}

#[test]
fn a_rejoiner_starts_from_a_saved_frame() {
    let mut rig = Rig::new(2, |_, builder| sparse(builder));
    rig.play(1003, 2);
    rig.restart(1, sparse(builder(2, 1)));
    rig.play(260, 2);
    assert!(rig.ends[1].world.skipped >= 990 && rig.ends[1].world.skipped.is_multiple_of(10));
    rig.assert_together(&[0, 1], 1150);
}
