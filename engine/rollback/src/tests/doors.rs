use std::time::Duration;

use lagstorm_core::connection::{Packet, Rejection, Terms};

use super::at;
use crate::Key;
use crate::door::{Credentials, Door};

const EAGER: Option<Duration> = Some(Duration::ZERO);

#[derive(Debug, PartialEq)]
enum Outcome {
    Linked,
    Moved,
    Refused,
    Data,
    Nothing,
}

struct End {
    door: Door<u8>,
    credentials: Credentials,
    address: u8,
}

impl End {
    fn new(slot: usize, entropy: u128, build: &str, knows: Option<u8>) -> Self {
        let mut terms = Terms::default();
        terms.set("build", build);
        Self {
            door: Door::new(1 - slot, Key::from_secret("secret"), knows, Duration::from_secs(1)),
            credentials: Credentials::new(slot, terms, entropy),
            address: entropy as u8,
        }
    }

    fn hello(&mut self, millis: u64, dial_every: Option<Duration>) -> Option<(u8, Vec<u8>)> {
        let mut out = Vec::new();
        Some((self.door.poll_hello(at(millis), dial_every, &mut self.credentials, &mut out)?, out))
    }

    fn data(&mut self, millis: u64) -> Vec<u8> {
        let mut out = Vec::new();
        self.door.link_mut().unwrap().seal(at(millis), 0, &mut out, |_| {});
        out
    }

    fn take(&mut self, millis: u64, from: u8, datagram: &[u8]) -> Result<Outcome, Rejection> {
        let packet = Packet::parse(datagram).unwrap();
        let arrival = self.door.handle_packet(at(millis), &from, &packet, &mut self.credentials)?;
        Ok(match arrival {
            _ if arrival.has_linked => Outcome::Linked,
            _ if arrival.has_moved => Outcome::Moved,
            _ if arrival.refusal.is_some() => Outcome::Refused,
            _ if arrival.payload.is_some() => Outcome::Data,
            _ => Outcome::Nothing,
        })
    }

    fn greet(&mut self, other: &mut Self, millis: u64, dial: Option<Duration>) -> Outcome {
        let (to, hello) = self.hello(millis, dial).unwrap();
        assert_eq!(to, other.address);
        other.take(millis, self.address, &hello).unwrap()
    }

    /// The three hellos of a handshake, and what each did.
    fn call(&mut self, other: &mut Self, millis: u64) -> [Outcome; 3] {
        [
            self.greet(other, millis, EAGER),
            other.greet(self, millis, None),
            self.greet(other, millis, None),
        ]
    }
}

const LINKED: [Outcome; 3] = [Outcome::Nothing, Outcome::Linked, Outcome::Linked];

fn linked() -> [End; 2] {
    let (mut caller, mut callee) = (End::new(0, 10, "a", Some(20)), End::new(1, 20, "a", None));
    assert_eq!(caller.call(&mut callee, 0), LINKED);
    [caller, callee]
}

#[test]
fn every_bit_of_entropy_tells_processes_apart_and_no_nonce_is_used_twice() {
    for entropy in [0, u128::MAX] {
        let incarnation = |entropy| Credentials::new(0, Terms::default(), entropy).incarnation();
        assert!((0..128).all(|bit| incarnation(entropy ^ 1 << bit) != incarnation(entropy)));
        let mut end = End::new(0, entropy, "a", Some(1));
        let [first, second] = [(); 2].map(|()| {
            end.door.reset();
            end.hello(0, EAGER).unwrap()
        });
        assert_ne!(first, second);
        end.credentials.reincarnate();
        assert_ne!(end.credentials.incarnation(), incarnation(entropy));
    }
}

#[test]
fn a_door_dials_only_a_known_address_and_at_the_pace_asked() {
    let dials = |knows, every: Option<u64>| {
        let (mut end, every) = (End::new(0, 10, "a", knows), every.map(Duration::from_millis));
        (0..=500).filter(|&millis| end.hello(millis, every).is_some()).collect::<Vec<_>>()
    };
    assert_eq!(dials(Some(20), Some(250)), [0, 250, 500]);
    assert_eq!(dials(Some(20), Some(0)), [0, 100, 200, 300, 400, 500]);
    assert!(dials(Some(20), None).is_empty() && dials(None, Some(0)).is_empty());
}

#[test]
fn a_link_is_doubted_after_a_second_unless_it_has_carried_data() {
    let [mut caller, mut callee] = linked();
    assert_eq!((callee.door.address(), callee.door.incarnation()), (Some(&10), Some(10)));
    assert_eq!([999, 1000, 1001].map(|ms| caller.door.is_settled(at(ms))), [true, false, false]);
    assert_eq!(caller.take(5, 20, &callee.data(5)), Ok(Outcome::Data));
    assert!(caller.door.is_settled(at(9000)));
    caller.door.hang_up();
    assert!(!caller.door.is_settled(at(6)));
    assert_eq!(caller.take(6, 20, &callee.data(6)), Err(Rejection::Foreign));
}

#[test]
fn only_the_newest_packet_moves_the_address() {
    let [mut caller, mut callee] = linked();
    let (older, newer) = (caller.data(1), caller.data(2));
    assert_eq!(callee.take(3, 11, &newer), Ok(Outcome::Moved));
    assert_eq!(callee.take(3, 10, &older), Ok(Outcome::Data));
    assert_eq!(callee.door.address(), Some(&11));
}

#[test]
fn a_new_process_takes_the_link_when_its_data_comes_though_its_last_hello_is_lost() {
    let [mut old, mut callee] = linked();
    let mut new = End::new(0, 30, "a", Some(20));
    assert_eq!(new.greet(&mut callee, 1, EAGER), Outcome::Nothing);
    assert_eq!(callee.greet(&mut new, 1, None), Outcome::Linked);
    let data = old.data(2);
    assert_eq!(callee.take(2, 10, &data), Ok(Outcome::Data));
    assert_eq!(callee.take(2, 10, &data), Err(Rejection::Replayed));
    assert_eq!(callee.take(3, 30, &new.data(3)), Ok(Outcome::Linked));
    assert_eq!(callee.take(4, 10, &old.data(4)), Err(Rejection::Unauthentic));
}

#[test]
fn the_same_process_may_call_afresh_unless_its_link_is_in_use() {
    for (has_spoken, millis, is_let_in) in
        [(false, 1, true), (true, 999, false), (true, 1000, true)]
    {
        let [mut caller, mut callee] = linked();
        let data = caller.data(0);
        if has_spoken {
            callee.take(0, 10, &data).unwrap();
        }
        caller.door.reset();
        if is_let_in {
            assert_eq!(caller.call(&mut callee, millis), LINKED);
        } else {
            let (_, hello) = caller.hello(millis, EAGER).unwrap();
            assert_eq!(callee.take(millis, 10, &hello), Err(Rejection::Replayed));
        }
    }
}

#[test]
fn an_end_that_moves_in_the_middle_of_a_second_handshake_can_still_finish_it() {
    let [mut caller, mut callee] = linked();
    assert_eq!(caller.greet(&mut callee, 1000, EAGER), Outcome::Nothing);
    assert_eq!(callee.greet(&mut caller, 1000, None), Outcome::Linked);
    caller.hello(1000, None).expect("the last hello, which goes to the old address");
    callee.address = 21;
    assert_eq!(caller.take(2000, 21, &callee.data(2000)), Err(Rejection::Unauthentic));
    callee.door.repeat_answer();
    assert_eq!(callee.greet(&mut caller, 2000, None), Outcome::Moved);
    assert_eq!(caller.greet(&mut callee, 2000, None), Outcome::Linked);
}

#[test]
fn an_answer_is_repeated_only_if_one_was_given_and_never_to_a_stranger() {
    let [mut caller, mut callee] = linked();
    callee.hello(500, EAGER).unwrap();
    callee.door.repeat_answer();
    assert_eq!(callee.hello(900, None), None);
    let (_, call) = caller.hello(1000, EAGER).unwrap();
    callee.take(1000, 66, &call).unwrap();
    let answers = [1000, 2000].map(|millis| {
        callee.door.repeat_answer();
        callee.hello(millis, None).map(|(to, _)| to)
    });
    assert_eq!(answers, [Some(66), Some(10)]);
}

#[test]
fn a_refusal_is_told_once_and_does_not_bar_the_next_process() {
    let (mut wrong, mut callee) = (End::new(0, 10, "b", Some(20)), End::new(1, 20, "a", None));
    wrong.greet(&mut callee, 0, EAGER);
    let (_, answer) = callee.hello(0, None).unwrap();
    let (_, again) = wrong.hello(100, EAGER).unwrap();
    assert_eq!(wrong.take(100, 20, &answer), Ok(Outcome::Refused));
    assert_eq!(wrong.greet(&mut callee, 100, None), Outcome::Refused);
    assert!(callee.take(100, 10, &again) != Ok(Outcome::Refused) && callee.door.link().is_none());
    assert_eq!(End::new(0, 30, "a", Some(20)).call(&mut callee, 200), LINKED);
}

#[test]
fn only_the_link_to_the_named_process_is_kept() {
    for (incarnation, is_kept) in [(Some(10), true), (Some(11), false), (None, false)] {
        let [_, mut callee] = linked();
        callee.door.keep_only(incarnation);
        assert_eq!(callee.door.link().is_some(), is_kept);
    }
}

#[test]
fn data_that_a_handshake_cannot_read_is_answered_only_at_the_known_address() {
    for (from, is_answered) in [(10, true), (66, false)] {
        let [mut caller, mut callee] = linked();
        callee.door.reset();
        callee.hello(0, EAGER).unwrap();
        assert_eq!(callee.take(200, from, &caller.data(200)), Err(Rejection::Unauthentic));
        assert_eq!(callee.hello(200, None).map(|(to, _)| to), is_answered.then_some(10));
    }
}
