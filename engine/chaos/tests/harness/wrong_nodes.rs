//! Each check can fail: a small lockstep netcode passes them all, and fails one with each flaw.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_chaos::{Catalog, Host, Node, NodeError, NodeSetup, NodeStats, RollbackNode};
use lagstorm_core::*;
use lagstorm_rollback::SyncTestSession;

use crate::game::*;

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    AltersAnInput,
    ConfirmsAGuess,
    ConfirmsUnpressed,
    AltersTheState,
    Reconfirms,
    RedoesAConfirmedFrame,
    RaisesAFalseDesync,
    DropsWithoutCause,
    CutsAConfirmedFrame,
    RunsAhead,
    HoardsBytes,
    SendsAHugeDatagram,
    Floods,
    Freezes,
    StaysBusy,
    Fails,
}

const FLAWED_FRAME: u64 = 20;

/// Two peers, no input delay, a perfect network. It never compares checksums.
struct Lockstep {
    flaw: Flaw,
    me: usize,
    other: SocketAddr,
    inputs: [Vec<u8>; 2],
    frame: u64,
}

impl Lockstep {
    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == flaw && self.frame == FLAWED_FRAME
    }

    fn play_frame(&mut self, host: &mut Host<'_, Mixer>) {
        let mut values = self.inputs.each_ref().map(|inputs| inputs[self.frame as usize]);
        self.frame += 1;
        values[0] ^= u8::from(self.has(Flaw::AltersAnInput));
        let is_guess = self.has(Flaw::ConfirmsAGuess);
        let status = if is_guess { InputStatus::Predicted } else { InputStatus::Confirmed };
        let inputs = values.map(|value| PlayerInput::new(value, status));
        let step = Step::new(Frame::new(self.frame), &inputs);
        host.advance(&step);
        let mut state = host.save();
        state.mix ^= u32::from(self.has(Flaw::AltersTheState));
        host.load(&state);
        let confirmed = |frame| ConfirmedFrame::new(Frame::new(frame), &inputs, &state, 0.into());
        host.confirm(&confirmed(self.frame));
        if self.frame != FLAWED_FRAME {
            return;
        }
        let other = PeerId::new(1 - self.me as u16);
        match self.flaw {
            Flaw::ConfirmsUnpressed => host.confirm(&confirmed(self.frame + 1)),
            Flaw::Reconfirms => host.confirm(&confirmed(self.frame)),
            Flaw::RedoesAConfirmedFrame => host.advance(&step),
            Flaw::RaisesAFalseDesync => host.report_desync(other),
            Flaw::DropsWithoutCause => host.report_drop(other, Frame::new(self.frame)),
            Flaw::CutsAConfirmedFrame => host.report_drop(other, Frame::new(5)),
            Flaw::RunsAhead => host.advance(&Step::new(Frame::new(self.frame + 9), &inputs)),
            Flaw::SendsAHugeDatagram => host.send(self.other, &[0; 1201]).unwrap(),
            Flaw::Floods => (0..200).for_each(|_| host.send(self.other, &[]).unwrap()),
            _ => {}
        }
    }
}

impl Node<Mixer> for Lockstep {
    fn handle_datagram(&mut self, _: Time, _: SocketAddr, datagram: &[u8]) {
        self.inputs[1 - self.me].extend(datagram);
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, Mixer>) -> Result<Time, NodeError> {
        if self.has(Flaw::Fails) {
            return Err("out of widgets".into());
        }
        if self.inputs[self.me].len() as u64 == self.frame {
            let press = host.press(PlayerId::new(self.me as u16));
            self.inputs[self.me].push(press);
            host.send(self.other, &[press])?;
        }
        if self.inputs[1 - self.me].len() as u64 > self.frame && !self.has(Flaw::Freezes) {
            self.play_frame(host);
        } else {
            host.report_stall();
        }
        Ok(now + Duration::from_millis(10))
    }

    fn stats(&self) -> NodeStats {
        let mut stats = NodeStats::default();
        stats.buffered_bytes =
            self.frame as usize * if self.flaw == Flaw::HoardsBytes { 50_000 } else { 2 };
        stats
    }

    fn is_busy(&self) -> bool {
        self.flaw == Flaw::StaysBusy
    }
}

fn with_flaws(flaws: [Flaw; 2], more_yaml: &str) -> Vec<String> {
    let catalog = Catalog::default().with_netcode(MixerFactory, move |setup: &NodeSetup| {
        let (me, other) = (setup.peer, setup.addresses[1 - setup.peer]);
        Ok(Lockstep { flaw: flaws[me], me, other, inputs: Default::default(), frame: 0 })
    });
    let yaml = format!("duration: 2s\nsession: {{input_delay: 0}}\n{more_yaml}");
    violations(&catalog.run(&scenario(&yaml), 0).report)
}

#[test]
fn a_right_node_of_another_kind_passes() {
    assert_eq!(with_flaws([Flaw::None; 2], "expect: {min_frames: 80}"), [""; 0]);
}

#[test]
fn each_flaw_fails_its_check() {
    let cases = [
        (Flaw::AltersAnInput, "wrong-input: p1 confirmed frame 20 with "),
        (Flaw::ConfirmsAGuess, "wrong-input: p1 confirmed frame 20 with the guess "),
        (Flaw::ConfirmsUnpressed, "wrong-input: p1 confirmed frame 21 before player 0 (on p1) had"),
        (
            Flaw::AltersTheState,
            "wrong-state: p1 confirmed frame 20 unlike a plain replay of the inputs: /mix",
        ),
        (Flaw::Reconfirms, "confirmed-changed: p1 confirmed frame 20 after frame 20"),
        (Flaw::RedoesAConfirmedFrame, "confirmed-changed: p1 simulated frame 20 again"),
        (Flaw::RaisesAFalseDesync, "false-desync: p1 raised a desync with p2"),
        (Flaw::DropsWithoutCause, "causeless-drop: p1 dropped p2 after "),
        (Flaw::CutsAConfirmedFrame, "confirmed-changed: p1 cut p2 at frame 5 after confirming 20"),
        (Flaw::RunsAhead, "unbounded: p1 ran 9 frames past its confirmed one"),
        (Flaw::HoardsBytes, "unbounded: p1 buffered "),
        (Flaw::SendsAHugeDatagram, "unbounded: p1 sent a datagram of 1201 bytes"),
        (Flaw::Floods, "unbounded: p1 sent over 128 datagrams"),
        (Flaw::Freezes, "stuck: p1 had confirmed frame 20 of 22, 20s after every fault had ended"),
        (Flaw::StaysBusy, "stuck: p1 was still busy"),
        (Flaw::Fails, "node-error: p1 at frame 20 stopped: out of widgets"),
    ];
    for (flaw, expected) in cases {
        let found = with_flaws([flaw, Flaw::None], "");
        assert!(
            found.iter().any(|violation| violation.starts_with(expected)),
            "{expected}: {found:?}"
        );
    }
}

#[test]
fn peers_that_are_wrong_together_are_caught() {
    for (flaw, kind) in
        [(Flaw::AltersTheState, "wrong-state"), (Flaw::AltersAnInput, "wrong-input")]
    {
        let found = with_flaws([flaw; 2], "");
        assert!(found.len() == 2 && found.iter().all(|v| v.starts_with(kind)), "{found:?}");
    }
}

#[test]
fn a_desync_that_nobody_raises_is_caught() {
    let found = with_flaws([Flaw::None; 2], "events: [{at: 1s, corrupt_state: p2}]");
    assert!(found.len() == 1 && found[0].starts_with("missed-desync: p1 "), "{found:?}");
}

/// The real node, with something more done after each wake.
struct Meddler(RollbackNode<Mixer>, fn(&mut Host<'_, Mixer>, u64), u64);

impl Node<Mixer> for Meddler {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) {
        self.0.handle_datagram(now, from, datagram);
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, Mixer>) -> Result<Time, NodeError> {
        let next = self.0.wake(now, host);
        self.2 += 1;
        self.1(host, self.2);
        next
    }

    fn refused_datagrams(&self) -> Option<u64> {
        self.0.refused_datagrams()
    }
}

fn meddled(meddle: fn(&mut Host<'_, Mixer>, u64)) -> Vec<String> {
    let catalog = Catalog::default().with_netcode(MixerFactory, move |setup: &NodeSetup| {
        Ok(Meddler(
            RollbackNode::start(setup)?,
            if setup.peer == 0 { meddle } else { |_, _| {} },
            0,
        ))
    });
    let yaml = "{duration: 3s, events: [{at: 1s, corrupt_state: p2}], expect: {desync: true}}";
    violations(&catalog.run(&scenario(yaml), 0).report)
}

#[test]
fn a_dump_that_names_the_wrong_frame_is_caught() {
    let found = meddled(|host, wakes| {
        if wakes != 150 {
            return;
        }
        // A sync test of a game that never loads gives a dump of frame 1.
        let (mut session, mut calls) = (SyncTestSession::<u8, u8>::new("x", 1, 1).unwrap(), 0);
        while session.dump().is_none() {
            session.tick(|_| 0).unwrap();
            while let Some(request) = session.poll_request().unwrap() {
                calls += 1;
                if let lagstorm_rollback::Request::Save(slot) = request {
                    slot.store(calls);
                }
            }
        }
        host.report_dump(PeerId::new(1), session.dump().unwrap().clone());
    });
    assert!(
        found.len() == 1 && found[0].starts_with("wrong-dump: p1 named frame 1, "),
        "{found:?}"
    );
}

#[test]
fn an_expected_corruption_excuses_no_other_wrong_state() {
    let found = meddled(|host, wakes| {
        if wakes == 150 {
            host.load(&State::default());
        }
    });
    assert!(found.len() == 1 && found[0].starts_with("wrong-state: p1 "), "{found:?}");
}
