use crate::desync;
use crate::input::{InputQueue, Record, Stream};
use crate::settings::Settings;
use crate::states::States;
use crate::timeline::{Adoption, Timeline};
use crate::witness::Witness;
use crate::{Error, Frame, Neutral, PeerId, Request, SyncTestSession};

/// One remote player, who is guessed to press nothing.
struct Line {
    timeline: Timeline<u8, u8>,
    stream: Stream<u8>,
    vetoes: bool,
}

impl Line {
    fn started(save_interval: u32) -> Self {
        let settings = Settings { save_interval, ..Settings::default() };
        let timeline = Timeline::new(vec![InputQueue::new(64, Box::new(Neutral))], 64, &settings);
        let mut line = Self { timeline, stream: Stream::new(0..1), vetoes: false };
        line.timeline.plan_start();
        assert_eq!(line.requests(), "save 0");
        line
    }

    fn tick(&mut self, arrivals: &[u8], steps: u64) -> String {
        for &input in arrivals {
            let record = Record { is_present: true, bytes: vec![input] };
            self.stream.push(&record, &mut self.timeline.players).unwrap();
        }
        self.timeline.plan_tick(steps, self.stream.held());
        self.requests()
    }

    fn requests(&mut self) -> String {
        let mut words = Vec::new();
        while words.len() < 999 {
            let was_waiting = self.timeline.has_requests();
            let Some(request) =
                self.timeline.poll_request(&mut Witness::new(None), &|_| {}).unwrap()
            else {
                break;
            };
            assert!(was_waiting);
            words.push(match request {
                Request::Save(slot) => {
                    let frame = slot.frame();
                    slot.store(0);
                    format!("save {frame}")
                }
                Request::Load { frame, adopted_from: None, .. } => format!("load {frame}"),
                Request::Load { frame, snapshot, .. } => format!("adopt {frame} ={snapshot}"),
                Request::Advance(step) => {
                    let verb = if step.is_resimulation() { "redo" } else { "advance" };
                    format!("{verb} {} ={}", step.frame(), step.inputs()[0].value())
                }
                Request::Confirm(frame) => format!("confirm {}", frame.frame()),
                Request::Resync(offer) | Request::Adopt(offer) => {
                    let word = format!(
                        "offer {} ={} of {}",
                        offer.frame(),
                        offer.snapshot(),
                        offer.peer()
                    );
                    if self.vetoes {
                        offer.veto();
                    }
                    word
                }
            });
        }
        assert!(!self.timeline.has_requests());
        words.join(", ")
    }
}

fn adoption(frame: u64) -> Adoption<u8, u8> {
    let record = desync::Record { checksum: None, running: 0, state: None, inputs: Vec::new() };
    Adoption { from: PeerId::new(3), frame, snapshot: 77, record }
}

#[test]
fn a_rollback_goes_to_the_save_before_the_wrong_guess_and_is_counted() {
    let mut line = Line::started(2);
    line.tick(&[0, 0], 5);
    assert_eq!(
        line.tick(&[0, 9], 0),
        "load 2, redo 3 =0, redo 4 =9, save 4, redo 5 =0, confirm 3, confirm 4"
    );
    assert_eq!(line.tick(&[9], 0), "load 4, redo 5 =9, confirm 5");
    let (timeline, stats) = (&line.timeline, line.timeline.stats());
    assert_eq!((stats.rollbacks, stats.max_rollback, stats.mispredictions), (2, 3, 2));
    assert_eq!((timeline.confirmed_save(), timeline.input_limit(), timeline.room(6)), (4, 67, 9));
}

#[test]
fn a_long_catch_up_confirms_a_frame_only_when_its_state_would_be_lost() {
    let requests = Line::started(1).tick(&[0; 12], 12);
    assert!(requests.contains("save 8, advance 9 =0, save 9, confirm 1, advance 10"), "{requests}");
}

#[test]
fn an_adopted_state_is_played_on_from_kept_inputs_and_not_confirmed_again() {
    let mut line = Line::started(100);
    line.tick(&[1, 2], 2);
    assert_eq!(line.timeline.stats().buffered_bytes, 1);
    line.timeline.keep_inputs(true);
    (3..=80).for_each(|input| drop(line.tick(&[input], 1)));
    assert_eq!(line.timeline.stats().buffered_bytes, 1 + 78 * 2);

    let mut line = Line::started(1);
    line.tick(&[1, 2], 2);
    line.timeline.keep_inputs(true);
    (3..=80).for_each(|input| drop(line.tick(&[input], 1)));
    line.vetoes = true;
    line.timeline.offer(adoption(3), true);
    assert_eq!((&line.requests()[..], line.timeline.was_vetoed()), ("offer 3 =77 of 3", true));
    line.vetoes = false;
    line.timeline.offer(adoption(3), true);
    let requests = line.tick(&[81], 1);
    assert!(requests.starts_with("offer 3 =77 of 3, adopt 3 =77, redo 4 =4, save 4, redo 5 =5"));
    assert!(requests.ends_with("redo 80 =80, save 80, advance 81 =81, save 81, confirm 81"));
    assert_eq!((requests.matches("confirm").count(), line.timeline.was_vetoed()), (1, false));
}

#[test]
fn a_jump_loads_the_state_and_nothing_else() {
    let mut line = Line::started(1);
    line.timeline.jump_to(adoption(500));
    assert_eq!(line.requests(), "adopt 500 =77");
    assert_eq!((line.timeline.current(), line.timeline.confirmed()), (500, 500));
}

#[test]
fn the_ring_holds_the_states_that_the_deepest_rollback_needs_and_few_more() {
    for (depth, interval, kept) in [(7, 1, 16), (6, 1, 8), (12, 4, 8), (8, 4, 4), (0, 4, 2)] {
        let mut states = States::sparse(depth, interval);
        (0..40).for_each(|n| states.slot(n * interval).store(0_u8));
        assert_eq!((0..40).filter(|n| states.get(n * interval).is_ok()).count(), kept);
        assert_eq!(states.get(0), Err(Error::NotSaved(Frame::ZERO)));
    }
}

/// Runs a sync test whose state is 0, but for `glitch` whenever frame 4 is simulated again.
fn sync_test(
    distance: u32,
    glitch: u8,
    checksum: fn(&u8) -> Option<u64>,
) -> SyncTestSession<u8, u8> {
    let (mut session, mut state) = (SyncTestSession::new("game", 1, distance).unwrap(), 0);
    for press in 1..=20 {
        session.tick(|_| press).unwrap();
        assert_eq!(session.tick(|_| press), Err(Error::RequestsPending));
        while let Some(request) = session.poll_request().unwrap() {
            match request {
                Request::Save(slot) => slot.checksum_with(checksum).store(state),
                Request::Advance(step) => {
                    assert_eq!(u64::from(*step.inputs()[0].value()), step.frame().get());
                    state = glitch * u8::from(step.is_resimulation() && step.frame().get() == 4);
                }
                _ => {}
            }
        }
    }
    session
}

#[test]
fn a_sync_test_goes_by_the_games_own_checksum_if_it_has_one() {
    let tens: fn(&u8) -> Option<u64> = |state| Some((state / 10).into());
    for distance in [1, 3, 4, 7] {
        assert!(sync_test(distance, 9, tens).dump().is_none());
        for session in [sync_test(distance, 10, tens), sync_test(distance, 9, |_| None)] {
            let dump = session.dump().unwrap();
            let [first, again] = &dump.peers;
            assert_eq!(
                [&dump.game, &first.name, &again.name],
                ["game", "first simulation", "resimulation"]
            );
            assert_ne!(first.checksum, again.checksum);
            assert_eq!((dump.frame.get(), dump.inputs.len()), (4, 1));
        }
    }
}
