//! The checks that only a faulty engine could trip, told of such faults directly.

use std::time::Duration;

use lagstorm_authority::DropCause;
use lagstorm_authority::inspect::{Mirror, Schema};
use lagstorm_core::{InputStatus, Time};
use lagstorm_scenario::{GameInfo, Scenario};

use super::Kind;
use super::{Applied, ClientTick, Sighting, Umpire};
use crate::report::Outcome;
use crate::sim::Label;

const CLIENT: usize = 0;
const SERVER: usize = 1;
const STAND_IN: &[u8] = &[9];

impl Umpire<'_> {
    fn at(&mut self, peer: usize, millis: u64) -> &mut Self {
        self.enter(peer, millis * 1000, Duration::from_millis(millis).into());
        self
    }

    /// The client has just had a snapshot. It presses for `tick`, and the server reads that.
    fn press(&mut self, tick: u64, millis: u64) {
        self.lives[CLIENT].snapshot_at = Duration::from_millis(millis).into();
        let drawn = Sighting { tick: 0.0, entities: None };
        let press =
            ClientTick { press: Some((tick, vec![1])), correction: None, drawn, is_aimed: false };
        self.at(CLIENT, millis).check_tick(press, &Mirror::default());
        let stamp = self.stamp(SERVER, 20, Kind::Play);
        self.at(SERVER, millis).hear_client(
            Label::Intact { from: CLIENT, stamp },
            Kind::Play,
            true,
        );
    }

    fn apply(&mut self, tick: u64, millis: u64, status: InputStatus, bytes: &[u8]) {
        self.at(SERVER, millis).note_server_tick(tick);
        let (is_neutral, schema) =
            (bytes.is_empty(), Schema::<()>::new().expect("it has no field"));
        let (is_a_stand_in, judged, layout) = (bytes == STAND_IN, None, schema.layout());
        self.check_input(
            CLIENT,
            Applied { status, bytes, is_neutral, is_a_stand_in, judged, layout, is_touched: false },
        );
    }

    /// Play stops at 1 s, and the client then keeps up, but for the latency and the tick that it draws.
    fn settle(&mut self, latency_millis: u64, drawn_tick: f64) {
        self.final_state = Some((60, 0.into()));
        self.end_statistics(1_000_000, &[false; 2]);
        self.press(100, 2000);
        self.apply(100, 2000 + latency_millis, InputStatus::Confirmed, &[1]);
        (self.lives[CLIENT].frame, self.lives[CLIENT].drawn_tick) = (100, drawn_tick);
        assert!(self.try_to_settle(Duration::from_secs(60), &mut |_, _| None));
    }
}

/// The violations that `play` leads to, once a client has joined a server.
fn violations(play: impl FnOnce(&mut Umpire)) -> Vec<String> {
    let yaml = "{mode: authority, duration: 1s, peers: 1, session: {bandwidth_budget: 80kbit}}";
    let games = [GameInfo::new("a").with_authority()];
    let scenario = Scenario::parse("a".as_ref(), yaml.as_bytes(), &games).expect("it is valid");
    let mut umpire = Umpire::new(&scenario, &[]);
    [CLIENT, SERVER].into_iter().for_each(|peer| umpire.start_life(peer, Time::ZERO, false));
    let stamp = umpire.at(CLIENT, 0).stamp(SERVER, 20, Kind::Play);
    umpire.at(SERVER, 0).hear_client(Label::Intact { from: CLIENT, stamp }, Kind::Play, true);
    umpire.handle_join(CLIENT, 1);
    (umpire.lives[CLIENT].outcome, umpire.lives[CLIENT].stay) = (Outcome::Running, Some(0));
    play(&mut umpire);
    umpire.record.violations.iter().map(|(_, it)| format!("{}: {}", it.kind, it.message)).collect()
}

#[track_caller]
fn assert_finds(words: &str, play: impl FnOnce(&mut Umpire)) {
    let found = violations(play);
    assert!(matches!(&found[..], [only] if only.starts_with(words)), "{found:?}");
}

#[test]
fn the_server_must_apply_just_what_came_in_time() {
    let apply = |tick, status, bytes: &'static [u8]| {
        move |umpire: &mut Umpire| {
            umpire.press(1, 10);
            umpire.apply(tick, 20, status, bytes);
        }
    };
    assert!(violations(apply(1, InputStatus::Confirmed, &[1])).is_empty());
    assert!(violations(apply(2, InputStatus::Predicted, &[])).is_empty());
    let gave = |what: &str| format!("wrong-input: server gave p1 {what}");
    assert_finds(&gave("an input that was not pressed"), apply(1, InputStatus::Confirmed, &[2]));
    assert_finds(&gave("an input that was not pressed"), apply(2, InputStatus::Confirmed, &[1]));
    assert_finds(
        &gave("a stand-in for a press that had come"),
        apply(1, InputStatus::Predicted, &[]),
    );
    assert_finds(
        &gave("a stand-in that is not the game's"),
        apply(2, InputStatus::Predicted, &[3]),
    );
    assert_finds("wrong-input: server was wrong on whether", apply(1, InputStatus::Absent, &[]));
}

#[test]
fn a_stand_in_lasts_a_quarter_of_a_second_and_a_skipped_tick_takes_only_its_filler() {
    let miss = |ticks: u64, then: &'static [u8]| {
        move |umpire: &mut Umpire| {
            umpire.press(1, 10);
            umpire.apply(1, 20, InputStatus::Confirmed, &[1]);
            (2..2 + ticks).for_each(|it| umpire.apply(it, 20, InputStatus::Predicted, STAND_IN));
            umpire.apply(2 + ticks, 20, InputStatus::Predicted, then);
        }
    };
    assert!(violations(miss(15, &[])).is_empty());
    assert_finds("wrong-input: server gave p1 a stand-in that is not", miss(15, STAND_IN));
    assert_finds("wrong-input: server gave p1 a stand-in that is not", miss(14, &[]));
    let fill = |bytes: &'static [u8]| {
        move |umpire: &mut Umpire| {
            umpire.at(CLIENT, 0).note_skip(1..5, vec![STAND_IN.to_vec()]);
            umpire.press(5, 10);
            umpire.apply(2, 20, InputStatus::Confirmed, bytes);
        }
    };
    assert!(violations(fill(STAND_IN)).is_empty());
    assert_finds("wrong-input: server gave p1 an input that was not pressed", fill(&[1]));
}

#[test]
fn messages_must_arrive_once_in_order_and_unchanged() {
    let deliver = |order: &'static [usize]| {
        move |umpire: &mut Umpire| {
            umpire.note_event(true);
            let sent = [(); 3]
                .map(|()| umpire.at(SERVER, 0).next_announcement().expect("it was prompted"));
            let messages = [&sent[0][..], &sent[1], &sent[2], &sent[0][..100]];
            order.iter().for_each(|&it| umpire.at(CLIENT, 1).handle_announcement(messages[it]));
            umpire.settle(30, 94.0);
        }
    };
    assert!(violations(deliver(&[0, 1, 2])).is_empty());
    assert_finds("wrong-message: p1 got message 3 in place of 2", deliver(&[0, 2, 1]));
    assert_finds("wrong-message: p1 got message 3, when none was", deliver(&[0, 1, 2, 2]));
    assert_finds("wrong-message: p1 got message 1 changed", deliver(&[3, 1, 2]));
    assert_finds("lost-message", deliver(&[0, 1]));
    assert_finds("wrong-message: server got", |umpire| umpire.handle_request(CLIENT, &[0; 4]));
}

#[test]
fn a_budget_holds_from_the_start_and_cannot_be_saved_up() {
    let send = |from: usize, millis: u64, datagrams: usize| {
        move |umpire: &mut Umpire| {
            (0..datagrams)
                .for_each(|_| _ = umpire.at(from, millis).stamp(1 - from, 972, Kind::Play))
        }
    };
    assert!(violations(send(SERVER, 200, 2)).is_empty());
    assert_finds("over-budget: server sent p1 1000 bytes more than 80kbit", send(SERVER, 100, 2));
    assert_finds("over-budget: server", send(SERVER, 60_000, 3));
    assert_finds("over-budget: p1", send(CLIENT, 60_000, 3));
    assert_finds("unbounded: p1", |umpire| umpire.check_buffers(CLIENT, 3 << 20));
}

#[test]
fn a_drop_and_a_join_need_a_cause() {
    let part = |millis, cause| {
        move |umpire: &mut Umpire| {
            umpire.press(1, 1000);
            umpire.at(SERVER, millis).handle_departure(CLIENT, 1, cause);
        }
    };
    assert!(violations(part(6000, DropCause::TimedOut)).is_empty());
    for cause in [DropCause::TimedOut, DropCause::Left, DropCause::Replaced, DropCause::Flooded] {
        assert_finds("wrong-drop: server dropped p1", part(5999, cause));
    }
    let replace = |millis| {
        move |umpire: &mut Umpire| {
            umpire.press(1, 1000);
            umpire.start_life(CLIENT, Time::ZERO, true);
            umpire.at(SERVER, millis).handle_departure(CLIENT, 1, DropCause::Replaced);
        }
    };
    assert!(violations(replace(2000)).is_empty());
    let read_after_leaving = |goodbye: usize| {
        move |umpire: &mut Umpire| {
            let starting_over = umpire.at(CLIENT, 100).stamp(SERVER, 20, Kind::Goodbye);
            umpire.at(CLIENT, 200).note_leaving();
            let stamp = [starting_over, umpire.stamp(SERVER, 20, Kind::Goodbye)][goodbye];
            umpire.end_life(CLIENT, Outcome::Left, 200_000);
            let label = Label::Intact { from: CLIENT, stamp };
            umpire.at(SERVER, 300).hear_client(label, Kind::Goodbye, true);
            umpire.handle_departure(CLIENT, 1, DropCause::Replaced);
        }
    };
    assert!(violations(read_after_leaving(0)).is_empty());
    assert_finds("wrong-drop: server dropped p1 as Replaced", read_after_leaving(1));
    assert_finds("wrong-drop: server dropped p1 as Replaced", replace(1999));
    assert_finds("wrong-drop: p1 dropped server as ServerRestarted", |umpire| {
        umpire.at(CLIENT, 9).handle_disconnection(DropCause::ServerRestarted);
    });
    assert_finds("wrong-event: p1", |umpire| umpire.at(CLIENT, 9).handle_long_round_trip());
    assert_finds("needless-stall: p1", |umpire| umpire.at(CLIENT, 9).check_prediction(600, false));
    let hang_up = |umpire: &mut Umpire| umpire.at(CLIENT, 9).handle_disconnection(DropCause::Left);
    assert_finds("wrong-drop: p1 dropped server", hang_up);
    assert_finds("wrong-join", |umpire| umpire.handle_join(CLIENT, 2));
    assert_finds("stuck: server still counted p1", |umpire| {
        umpire.end_life(CLIENT, Outcome::Crashed, 0);
        umpire.end_statistics(1_000_000, &[false; 2]);
        umpire.try_to_settle(Duration::from_secs(60), &mut |_, _| None);
    });
}

#[test]
fn an_expelled_client_must_be_dropped_told_and_kept_out() {
    let expel = |umpire: &mut Umpire, says: Kind| {
        umpire.at(SERVER, 100).note_expulsion(CLIENT);
        umpire.handle_departure(CLIENT, 1, DropCause::Expelled);
        umpire.stamp(CLIENT, 20, says);
        umpire.check_expulsion(CLIENT);
    };
    let call_again = |is_admitted: bool| {
        move |umpire: &mut Umpire| {
            expel(umpire, Kind::Goodbye);
            umpire.at(CLIENT, 200).handle_disconnection(DropCause::Expelled);
            if is_admitted {
                umpire.at(SERVER, 300).note_admission(CLIENT);
            }
            umpire.start_life(CLIENT, Time::ZERO, true);
            umpire.press(1, 400);
            umpire.handle_join(CLIENT, 30);
        }
    };
    assert_eq!(violations(call_again(true)), [""; 0]);
    assert_finds("wrong-join: server let p1 join, who had been expelled", call_again(false));
    assert_finds("wrong-drop: server expelled p1 with no goodbye", |it| expel(it, Kind::Other));
    assert_finds("late-drop: server still counted p1 after expelling it", |umpire| {
        umpire.at(SERVER, 100).note_expulsion(CLIENT);
        umpire.check_expulsion(CLIENT);
    });
    assert_finds("wrong-drop: server dropped p1 as Expelled", |umpire| {
        umpire.at(SERVER, 100).handle_departure(CLIENT, 1, DropCause::Expelled);
    });
    assert_finds("wrong-drop: p1 dropped server as Expelled", |umpire| {
        umpire.at(CLIENT, 100).handle_disconnection(DropCause::Expelled);
    });
}

#[test]
fn latency_must_not_creep() {
    assert_finds("latency-creep: p1 still had presses applied 150ms late", |it| {
        it.settle(150, 94.0)
    });
    assert_finds("latency-creep: p1 still drew the world 200ms late", |it| it.settle(30, 88.0));
    assert_finds("latency-creep: p1 sent every press over 500ms early", |umpire| {
        for tick in 1..=600 {
            umpire.press(tick + 40, tick * 17);
            umpire.note_server_tick(tick);
            umpire.lives[CLIENT].frame = tick;
        }
    });
}

#[test]
fn only_a_damaged_datagram_may_be_unreadable() {
    assert_finds("unreadable: server could not read a datagram from p1", |umpire| {
        umpire.note_malformed(Label::Intact { from: CLIENT, stamp: Default::default() });
    });
    assert!(violations(|umpire| umpire.note_malformed(Label::Damaged)).is_empty());
}
