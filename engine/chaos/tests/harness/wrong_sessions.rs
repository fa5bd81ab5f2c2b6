//! The checks on drops, joins, spectators and resyncs can fail: each passes a puppet that acts
//! rightly, and fails one that is a little off.

use lagstorm_chaos::Host;
use lagstorm_core::*;

use crate::game::*;
use crate::puppet::*;

#[track_caller]
fn assert_passes(found: Vec<String>) {
    assert_eq!(found, [""; 0]);
}

#[track_caller]
fn assert_first(found: Vec<String>, expected: &str) {
    assert!(found.first().is_some_and(|first| first.starts_with(expected)), "{found:?}");
}

/// p1 and p2 drop p3 at one beat.
fn drop_p3<const BEAT: u64>(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
    if puppet.me < 2 && puppet.beat == BEAT {
        puppet.drop_peer(host, 2);
    }
}

#[test]
fn a_crash_explains_a_drop_only_after_the_timeout_and_a_leave_at_once() {
    let gone = |verb: &str| format!("peers: 3\nevents: [{{at: 1s, {verb}: p3}}]");
    assert_passes(puppets(&gone("crash"), "", drop_p3::<160>));
    assert_passes(puppets(&gone("leave"), "", drop_p3::<110>));
    assert_first(puppets(&gone("crash"), "", drop_p3::<140>), "causeless-drop: ");
    let found = puppets(&gone("leave"), "", |puppet, host| {
        drop_p3::<110>(puppet, host);
        drop_p3::<120>(puppet, host);
    });
    assert!(found[0].ends_with("dropped p3, which was not in its match"), "{found:?}");
}

#[test]
fn a_handshake_is_no_sign_of_life() {
    /// From beat `FROM` p3 sends only handshakes. It is dropped at `DROP`, before it crashes.
    fn dropped<const FROM: u64, const DROP: u64>() -> Vec<String> {
        puppets("peers: 3\nevents: [{at: 1.65s, crash: p3}]", "", |puppet, host| {
            puppet.shakes_hands = puppet.me == 2 && puppet.beat >= FROM;
            drop_p3::<DROP>(puppet, host);
        })
    }
    assert_passes(dropped::<100, 160>());
    assert_first(dropped::<100, 140>(), "causeless-drop: ");
    assert_passes(dropped::<0, 160>());
}

#[test]
fn a_broken_link_that_a_third_could_bridge_explains_no_drop() {
    let yaml = "peers: 3\nevents: [{at: 1s, cut: {between: [p1, p3]}}]";
    assert_passes(puppets(yaml, "", |_, _| {}));
    let found = puppets(yaml, "", |puppet, host| {
        if puppet.is_at(0, 200) {
            puppet.drop_peer(host, 2);
        }
    });
    assert_first(found, "causeless-drop: p1 dropped p3, though p2 was in touch with both");
}

#[test]
fn with_a_host_a_players_own_silence_explains_no_drop() {
    let yaml = "peers: [p1, p2, {role: host}]\nevents: [{at: 0, cut: {between: [p1, p2]}}]";
    assert_passes(puppets(yaml, "", |_, _| {}));
    let found = puppets(yaml, "", |puppet, host| {
        if puppet.is_at(0, 200) {
            puppet.drop_peer(host, 1);
        }
    });
    assert_first(found, "causeless-drop: p1 dropped p2, though the host had no cause to");
}

#[test]
fn survivors_must_cut_at_one_frame_and_play_as_they_cut() {
    let yaml = "peers: 3\nevents: [{at: 1s, leave: p3}]";
    let found = puppets(yaml, "", |puppet, host| {
        if puppet.is_at(0, 110) || puppet.is_at(1, 111) {
            puppet.drop_peer(host, 2);
        }
    });
    assert_eq!(found[0], "wrong-cut: p2 cut p3 at frame 110, though p1 cut it at frame 109");
    assert!(found[1].starts_with("split-brain: p1 was in a match with p2, with other inputs"));
    let found = puppets(yaml, "", |puppet, _| puppet.absent[2] = puppet.beat > 110);
    assert!(found[0].ends_with("frame 111 with no input for player 2 (on p3), not 0"), "{found:?}");
    let found = puppets("peers: 3\nevents: [{at: 2900ms, crash: p3}]", "", |puppet, _| {
        puppet.plays = puppet.frame < 350;
    });
    assert_first(found, "stuck: p1 still counted p3 in its match");
}

#[test]
fn survivors_in_touch_cannot_drop_each_other_for_having_decided_differently() {
    let found = puppets("peers: 3\nevents: [{at: 1s, leave: p3}]", "", |puppet, host| {
        if puppet.is_at(0, 110) || puppet.is_at(1, 111) {
            puppet.drop_peer(host, 2);
        } else if puppet.is_at(0, 120) || puppet.is_at(1, 121) {
            puppet.drop_peer(host, 1 - puppet.me as u16);
        }
    });
    assert!(found[1].starts_with("causeless-drop: p1 dropped p2 after "), "{found:?}");
}

#[test]
fn a_silence_that_has_ended_explains_a_drop_only_for_a_window_and_a_delay() {
    fn part<const BEAT: u64>(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
        if puppet.beat == BEAT {
            puppet.drop_peer(host, 1 - puppet.me as u16);
        }
    }
    // The silence ends at frame 60, with presses made for frame 160.
    let yaml = "events: [{at: 0, for: 600ms, cut: {peer: p2}}]";
    assert_passes(puppets(yaml, "", part::<260>));
    assert_first(puppets(yaml, "", part::<280>), "causeless-drop: ");
}

#[test]
fn a_link_that_works_one_way_round_a_third_explains_no_drop() {
    let yaml =
        "peers: 3\nevents: [{at: 1s, cut: {from: p3, to: p1}}, {at: 1s, cut: {from: p2, to: p3}}]";
    let found = puppets(yaml, "", |puppet, host| {
        if puppet.is_at(0, 200) {
            puppet.drop_peer(host, 2);
        }
    });
    assert_first(found, "causeless-drop: p1 dropped p3, though p2 was in touch with both");
}

const NEWCOMER: &str = "peers: [p1, {open: true, start: 1s}]";

/// p2 takes p1's state at frame 90, and both have it play from frame 150.
fn admit(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
    if puppet.is_at(1, 1) {
        puppet.adopt(host, 90, &puppet.state_at(90));
    }
    if puppet.frame == 120 {
        host.report_join(peer(1), Frame::new(150));
    }
    if puppet.frame == 149 {
        (puppet.absent[1], puppet.presses) = (false, true);
    }
}

#[test]
fn trap_11_a_joiner_must_adopt_a_state_that_its_donor_has_confirmed() {
    assert_passes(puppets(&format!("{NEWCOMER}\nexpect: {{playing: [p1, p2]}}"), "", admit));
    let too_early = puppets(NEWCOMER, "", |puppet, host| {
        if puppet.is_at(1, 1) {
            puppet.adopt(host, 110, &puppet.state_at(110));
        }
    });
    assert_first(
        too_early,
        "wrong-adoption: p2 adopted a state that p1 had not confirmed at frame 110",
    );
    let another = puppets(NEWCOMER, "", |puppet, host| {
        if puppet.is_at(1, 1) {
            puppet.adopt(host, 90, &State { mix: 7, ..State::default() });
        }
    });
    assert_first(another, "wrong-adoption: p2 ");
}

#[test]
fn trap_11_a_joiners_inputs_must_begin_at_its_first_frame() {
    let found = puppets(NEWCOMER, "", |puppet, host| {
        admit(puppet, host);
        puppet.absent[1] = puppet.frame < 150;
    });
    assert_first(found, "wrong-input: p1 confirmed frame 150 with no input for player 1");
}

#[test]
fn a_joiner_catches_up_only_on_inputs_that_were_pressed() {
    let found = puppets(NEWCOMER, "", |puppet, host| {
        admit(puppet, host);
        if puppet.is_at(1, 1) {
            let inputs = [(7, InputStatus::Confirmed), (0, InputStatus::Absent)];
            let inputs = inputs.map(|(value, status)| PlayerInput::new(value, status));
            host.confirm(&ConfirmedFrame::new(
                Frame::new(91),
                &inputs,
                &State::default(),
                0.into(),
            ));
        }
    });
    assert_first(found, "wrong-input: p2 confirmed frame 91 with 7 for player 0, which p1 never");
}

#[test]
fn a_join_needs_a_new_process_and_a_frame_that_is_not_yet_confirmed() {
    let found = puppets(NEWCOMER, "", |puppet, host| {
        if puppet.is_at(0, 50) {
            host.report_join(peer(1), Frame::new(60));
        }
    });
    assert_first(found, "causeless-join: p1 let p2 join at frame 60, with no new process");
    let found = puppets(NEWCOMER, "", |puppet, host| {
        if puppet.is_at(0, 150) {
            host.report_join(peer(1), Frame::new(60));
        }
    });
    assert_first(found, "confirmed-changed: p1 let p2 join at frame 60 after confirming 149");
    let merged = puppets("events: [{at: 0, for: 1s, cut: {peer: p2}}]", "", |puppet, host| {
        match puppet.beat {
            80 => puppet.drop_peer(host, 1 - puppet.me as u16),
            150 => host.report_join(peer(1 - puppet.me as u16), Frame::new(200)),
            _ => {}
        }
    });
    assert_first(merged, "causeless-join: ");
}

#[test]
fn a_joiner_that_is_heard_but_never_plays_may_be_dropped_a_timeout_after_its_join() {
    fn give_up<const BEAT: u64>(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
        if puppet.is_at(0, 200) {
            host.report_join(peer(1), Frame::new(280));
        } else if puppet.is_at(0, BEAT) {
            host.report_drop(peer(1), Frame::new(279));
        }
    }
    assert_first(puppets(NEWCOMER, "", give_up::<240>), "causeless-drop: p1 ");
    assert_first(puppets(NEWCOMER, "", give_up::<260>), "stuck: p2 was not in a match");
}

#[test]
fn a_process_that_could_be_in_a_match_must_get_into_it() {
    assert_first(puppets(NEWCOMER, "", |_, _| {}), "stuck: p2 was not in a match, though p1 was");
    let never: Script = |puppet, _| (puppet.plays, puppet.presses) = (false, false);
    assert_first(puppets("", "", never), "stuck: p1 had not started the match");
    let alone = "events: [{at: 1s, crash: p2}]\nexpect: {never_played: [p1]}";
    assert_passes(puppets(alone, "", never));
}

const WATCHED: &str = "peers: [p1, p2, {role: spectator}]";

fn watch(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
    if puppet.is_at(2, 6) {
        host.report_following(peer(0));
        puppet.plays = true;
    }
}

#[test]
fn a_spectator_plays_only_what_every_player_has() {
    assert_passes(puppets(&format!("{WATCHED}\nexpect: {{playing: [p3, p1, p2]}}"), "", watch));
    let found = puppets(WATCHED, "", |puppet, host| {
        watch(puppet, host);
        puppet.plays &= !puppet.is_at(1, 100);
        puppet.plays |= puppet.is_at(1, 130);
    });
    assert_first(found, "spectator-ahead: p3 confirmed frame 100 before p2 had it");
    let found = puppets(WATCHED, "", |puppet, host| {
        watch(puppet, host);
        puppet.absent[1] = puppet.is_at(2, 55);
    });
    assert_first(found, "wrong-input: p3 confirmed frame 50 with inputs that no member had");
}

/// It confirms every frame at once, so a resync at its newest frame plays nothing again.
fn resync(puppet: &mut Puppet, host: &mut Host<'_, Mixer>, donor: u16) {
    host.resync(peer(donor), Frame::new(puppet.frame), &puppet.state_at(puppet.frame));
}

/// p2 lags p1 by a few frames, and both raise a desync.
fn raise(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
    puppet.plays = puppet.me != 1 || puppet.beat > 5;
    if puppet.beat == 150 && puppet.me < 2 {
        host.report_desync(peer(1 - puppet.me as u16));
    }
}

fn heal(puppet: &mut Puppet, host: &mut Host<'_, Mixer>) {
    raise(puppet, host);
    if puppet.is_at(1, 160) {
        resync(puppet, host, 0);
    }
}

#[test]
fn a_resync_needs_a_desync_and_a_desync_needs_a_resync() {
    let (yaml, policy) =
        ("events: [{at: 1s, corrupt_state: p2}]\nexpect: {desync: true}", "on_desync: resync");
    assert_passes(puppets(yaml, policy, heal));
    assert_first(puppets(yaml, policy, raise), "missed-resync: p1 still differed from p2");
    assert!(puppets(yaml, "", heal)[0].ends_with("though desyncs are only to be reported"));
    assert!(puppets("", policy, heal)[2].ends_with("though its own differed from nobody's"));
    let hosted = puppets(&format!("peers: [p1, p2, {{role: host}}]\n{yaml}"), policy, heal);
    assert!(hosted[0].ends_with("though the host's wins"), "{hosted:?}");
    let raised_again = puppets(yaml, policy, |puppet, host| {
        heal(puppet, host);
        if puppet.is_at(0, 200) {
            host.report_desync(peer(1));
        }
    });
    assert_first(raised_again, "false-desync: p1 ");
    let unfinished = puppets(yaml, policy, |puppet, host| {
        raise(puppet, host);
        if puppet.is_at(1, 160) {
            host.resync(peer(0), Frame::new(puppet.frame + 2), &puppet.state_at(puppet.frame + 2));
        }
    });
    assert!(unfinished[0].ends_with("before confirming that frame"), "{unfinished:?}");
}

#[test]
fn a_member_cannot_skip_frames_or_states_or_choose_its_own_delay() {
    let found = puppets("", "", |puppet, host| {
        if puppet.is_at(1, 50) {
            puppet.adopt(host, 40, &puppet.state_at(40));
        }
    });
    assert_first(found, "causeless-adoption: p2 adopted p1's state at frame 40, in place of");
    let unsaved: Script = |puppet, host| {
        if puppet.is_at(0, 51) {
            puppet.frame += 1;
            let inputs = [0, 0].map(|idle| PlayerInput::new(idle, InputStatus::Confirmed));
            host.advance(&Step::new(Frame::new(51), &inputs));
            host.confirm(&ConfirmedFrame::unsaved(Frame::new(51), &inputs));
        }
    };
    assert_passes(puppets("", "save_interval: 2", unsaved));
    assert_first(puppets("", "save_interval: 3", unsaved), "unsaved-state: p1 confirmed frame 51");
    let found = puppets("", "", |_, host| host.report_input_delay(100));
    assert!(found[0].ends_with("changed its input delay to 100, though it is not `auto`"));
    let found = puppets("events: [{at: 1s, session: {input_delay: 1}}]", "", |_, _| {});
    assert!(found[0].ends_with("this netcode cannot change its input delay in play"), "{found:?}");
}
