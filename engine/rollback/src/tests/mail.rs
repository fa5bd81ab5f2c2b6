use lagstorm_core::connection::{Connection, Terms};

use super::at;
use crate::mail::{Envelope, Mail};
use crate::wire::Parcel;
use crate::{Key, MAX_STATE_BYTES, PeerId};

fn poll(mail: &mut Mail, millis: u64) -> Option<Vec<u8>> {
    let [local, remote] = [0, 1].map(PeerId::new);
    let link = Connection::new(local, remote, Key::from_secret(""), Terms::default(), 0);
    mail.poll_payload(at(millis), &link.stats(), None)
}

fn deliver(payload: &[u8], to: &mut Mail) {
    let (envelope, fragment) = Envelope::open(payload).unwrap();
    to.handle_fragment(envelope, fragment).unwrap();
}

/// Lets the two talk until neither has anything left to say.
pub(super) fn exchange(mut ends: [&mut Mail; 2]) {
    for millis in (0..1000).map(|n| n * 1000) {
        if let Some(payload) = poll(ends[0], millis) {
            deliver(&payload, ends[1]);
        }
        ends.reverse();
        if ends.iter().all(|end| end.is_idle()) {
            return;
        }
    }
    panic!("the mail never went quiet");
}

fn acquainted() -> [Mail; 2] {
    let [mut a, mut b] = [(); 2].map(|()| Mail::default());
    a.messages.send(b"first");
    exchange([&mut a, &mut b]);
    assert_eq!(b.messages.poll_message().unwrap(), b"first");
    [a, b]
}

#[test]
fn a_message_overtakes_a_parcel_and_both_count_as_buffered() {
    let [mut a, mut b] = acquainted();
    a.parcels.send(b"cut short");
    a.send_parcel(&Parcel::WantState { request: 4, not_before: 5 });
    a.messages.send(b"chat");
    assert_eq!((a.buffered_bytes(), a.is_idle()), (3 * 1100, false));
    deliver(&poll(&mut a, 1).unwrap(), &mut b);
    assert_eq!(b.messages.poll_message().unwrap(), b"chat");
    exchange([&mut a, &mut b]);
    assert!(matches!(b.poll_parcel(), Some(Parcel::WantState { request: 4, not_before: 5 })));
    assert_eq!([a.buffered_bytes(), b.buffered_bytes()], [0, 0]);
}

#[test]
fn when_one_end_starts_afresh_the_other_does_too_and_nothing_old_arrives() {
    let [mut a, mut b] = acquainted();
    a.messages.send(b"stale");
    let stale = poll(&mut a, 1).unwrap();
    a.reset();
    b.messages.send(b"for the old one");
    exchange([&mut b, &mut a]);
    assert_eq!(a.messages.poll_message(), None);

    deliver(&stale, &mut b);
    assert!(b.is_idle());
    a.messages.send(b"there");
    b.messages.send(b"back");
    exchange([&mut a, &mut b]);
    assert_eq!(b.messages.poll_message().unwrap(), b"there");
    assert_eq!(a.messages.poll_message().unwrap(), b"back");
}

#[test]
fn at_most_24_fragments_wait_to_be_passed_on() {
    let mut mail = Mail::default();
    (0..30).for_each(|n| mail.relay(vec![n]));
    assert!(std::iter::from_fn(|| mail.poll_relayed()).take(30).eq((0..24).map(|n| vec![n])));
}

#[test]
fn a_peer_that_acknowledges_nothing_is_owed_no_more_than_three_states() {
    let (mut mail, state) = (Mail::default(), vec![0; MAX_STATE_BYTES]);
    let takes_more = [(); 3].map(|()| {
        mail.parcels.send(&state);
        let before = mail.buffered_bytes();
        mail.send_parcel(&Parcel::WantState { request: 0, not_before: 0 });
        mail.buffered_bytes() > before
    });
    assert_eq!(takes_more, [true, true, false]);
}
