//! The request API, as a game that does not implement `Game` uses it.

use lagstorm_rollback::*;

use crate::rig::*;

/// Carries out the requests and spells them.
fn spell(mut next: impl FnMut(&mut dyn FnMut(Request<Vec<u8>, State>)) -> bool) -> String {
    let (mut words, mut world) = (Vec::new(), World::default());
    while next(&mut |request| {
        words.push(match &request {
            Request::Save(slot) => format!("save {}", slot.frame()),
            Request::Load { frame, .. } => format!("load {frame}"),
            Request::Advance(step) if step.is_resimulation() => format!("redo {}", step.frame()),
            Request::Advance(step) => format!("advance {}", step.frame()),
            Request::Confirm(frame) => return words.push(format!("confirm {}", frame.frame())),
            _ => unreachable!(),
        });
        request.apply(&mut world);
    }) {}
    words.join(", ")
}

fn couch() -> Session<Vec<u8>, State, usize> {
    let builder = SessionBuilder::new("test", Key::from_secret("secret"));
    builder.peers([Peer::local().players(2)]).input_delay(0).build(0).unwrap()
}

#[test]
fn a_rollback_loads_redoes_advances_and_confirms_in_that_order() {
    let mut rig = Rig::new(2, |_, builder| builder.input_delay(0));
    while rig.ends[0].session.current_frame().get() < 10 {
        rig.play(1, 2);
    }
    let (now, round, session) = (rig.now(), rig.round, &mut rig.ends[0].session);
    for sent in rig.in_flight.iter().filter(|sent| (sent.to, sent.due) == (0, round + 1)) {
        session.handle_datagram(now, &1, &sent.bytes);
    }
    session.tick(now, |_| vec![]).unwrap();
    assert_eq!(
        spell(|take| session.poll_request().unwrap().map(take).is_some()),
        "load 8, redo 9, save 9, redo 10, save 10, advance 11, save 11, confirm 9"
    );
}

#[test]
fn several_players_on_one_peer_are_each_asked_once() {
    let (mut session, mut world, mut asked) = (couch(), World::default(), Vec::new());
    let press = |player: PlayerId| {
        asked.push(player);
        vec![player.index() as u8]
    };
    assert_eq!(session.tick(Time::ZERO, press), Ok(Tick::Advanced));
    session.drive(&mut world).unwrap();
    assert_eq!(asked, session.local_players().collect::<Vec<_>>());
    assert_eq!(
        world.confirmed[0].0.iter().map(|input| input.value()[0]).collect::<Vec<_>>(),
        [0, 1]
    );
}

#[test]
fn misuse_is_an_error_not_a_desync() {
    let mut session = couch();
    let too_large = session.tick(Time::ZERO, |_| vec![0; 511]).unwrap_err().to_string();
    assert!(too_large.ends_with("it takes 513 bytes, and each player may use 512"), "{too_large}");

    let mut session = couch();
    session.tick(Time::ZERO, |_| vec![]).unwrap();
    assert_eq!(session.tick(Time::ZERO, |_| vec![]), Err(Error::RequestsPending));
    let error = std::iter::repeat_with(|| session.poll_request().err()).take(9).flatten().next();
    assert_eq!(error, Some(Error::NotSaved(Frame::ZERO)));
}

#[test]
fn a_games_own_checksum_is_the_one_confirmed() {
    let mut session = couch();
    session.tick(Time::ZERO, |_| vec![]).unwrap();
    let mut checksums = Vec::new();
    while let Some(request) = session.poll_request().unwrap() {
        match request {
            Request::Save(slot) => {
                let state = State { hp: 0xbeef, ..State::default() };
                slot.checksum_with(|state| Some(state.hp.into())).store(state);
            }
            Request::Confirm(frame) => checksums.extend(frame.checksum()),
            _ => {}
        }
    }
    assert_eq!(checksums, [Checksum::from(0xbeef)]);
}

#[test]
fn a_sync_test_rolls_back_by_its_distance_on_every_tick() {
    let mut session = SyncTestSession::new("test", 2, 2).unwrap();
    let mut tick = || {
        session.tick(|_| vec![]).unwrap();
        spell(|take| session.poll_request().unwrap().map(take).is_some())
    };
    assert_eq!(tick(), "save 0, advance 1, save 1");
    assert_eq!(tick(), "load 0, redo 1, save 1, advance 2, save 2");
    assert_eq!(tick(), "load 0, redo 1, save 1, redo 2, save 2, advance 3, save 3, confirm 1");
    assert_eq!(tick(), "load 1, redo 2, save 2, redo 3, save 3, advance 4, save 4, confirm 2");
    assert!(session.dump().is_none());
}

#[test]
fn a_sync_test_names_the_first_frame_that_comes_out_differently() {
    let (mut session, mut world) = (SyncTestSession::new("test", 2, 7).unwrap(), World::default());
    for frame in 1..40 {
        if frame == 30 {
            world.meddle = Some(|frame, state| state.hp += u32::from(frame >= 25));
        }
        session.tick(|_| vec![frame]).unwrap();
        session.drive(&mut world).unwrap();
        assert_eq!(session.dump().is_some(), frame >= 30);
    }
    let dump = session.dump().unwrap();
    assert_eq!((dump.frame.get(), dump.last_agreed.as_ref().unwrap().frame.get()), (25, 24));
    assert!(dump.fields().eq(["/hp"]));
    assert_eq!((dump.rollbacks[0].from_frame.get(), dump.rollbacks[0].to_frame.get()), (29, 22));
}
