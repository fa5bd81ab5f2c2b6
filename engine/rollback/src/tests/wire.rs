use std::collections::BTreeSet;

use lagstorm_core::bits::{BitWriter, Malformed};
use lagstorm_core::connection::MAX_PAYLOAD_BYTES;

use super::inputs::Seat;
use super::views::join_of;
use crate::input::{self, Stream};
use crate::membership::{Change, Cut, ViewId};
use crate::seats::Seats;
use crate::wire::{
    Format, Item, MAX_FRAME, Reader, RelayQueue, RelayRequest, Status, Transfer, Writer,
};
use crate::{ChecksumKind, DropCause, PeerId};

const FORMAT: Format = Format { seats: 3, digest_bits: 32 };

/// What is written after `used` bits, with those bits.
fn written(used: usize, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
    (0..used).for_each(|_| bits.write_bool(false));
    write(&mut Writer { bits: &mut bits, format: FORMAT, anchor: 0 });
    bits.append_to(&mut bytes);
    bytes
}

/// Sends one datagram of the queue, of which `used` bits are taken, and spells its items.
fn send(
    queue: &mut RelayQueue,
    streams: &[Stream<u8>],
    used: usize,
) -> Result<Vec<String>, Malformed> {
    let status = Status::default();
    let bytes = written(used, |out| queue.write(streams, |_| Some(&status), out));
    assert!(bytes.len() <= MAX_PAYLOAD_BYTES);
    let (mut at, mut items) = (Reader::new(&bytes, FORMAT), Vec::new());
    (0..used).try_for_each(|_| at.bits.read_bool().map(drop))?;
    while let Some(item) = Item::read(&mut at)? {
        items.push(match item {
            Item::Section { seat, after } => {
                let count = at.bits.read_number()?;
                input::skip(count, &mut at.bits)?;
                format!("{seat}: {after} to {}", after + count)
            }
            Item::Status { seat, .. } => format!("status {seat}"),
            Item::Change(..) => "change".to_owned(),
        });
    }
    Ok(items)
}

#[test]
fn crc_32_compares_half_of_a_running_checksum_and_sha_256_all() {
    let matches =
        |kind| [0, 1, 1 << 31, 1 << 32].map(|bit| Format::new(2, kind).matches(9, 9 ^ bit));
    assert_eq!(matches(ChecksumKind::Crc32), [true, false, false, true]);
    assert_eq!(matches(ChecksumKind::Sha256), [true, false, false, false]);
}

#[test]
fn seats_and_frames_from_the_wire_are_checked() {
    for (seat, frame, is_sound) in [(2, MAX_FRAME, true), (3, 1, false), (2, MAX_FRAME + 1, false)]
    {
        let status =
            Status { requests: vec![RelayRequest { seat, held: frame }], ..Status::default() };
        let bytes = written(0, |out| status.write(out));
        assert_eq!(
            Status::read(&mut Reader::new(&bytes, FORMAT), &mut Vec::new()).is_ok(),
            is_sound
        );

        let (seat, cause) = (seat as u8, DropCause::Left);
        let drop = Change::Drop(vec![Cut { seat, last_frame: frame, cause }]);
        for change in [drop, join_of(seat, frame)] {
            let mut queue = RelayQueue::default();
            queue.change = Some((ViewId::default(), change));
            assert_eq!(send(&mut queue, &[], 0).is_ok(), is_sound);
        }
    }
    for (requests, is_sound) in [(3, true), (4, false)] {
        let status = Status {
            requests: vec![RelayRequest { seat: 0, held: 0 }; requests],
            ..Status::default()
        };
        let bytes = written(0, |out| status.write(out));
        assert_eq!(
            Status::read(&mut Reader::new(&bytes, FORMAT), &mut Vec::new()).is_ok(),
            is_sound
        );
    }
}

#[test]
fn sections_take_turns_to_go_first_and_are_at_most_512_frames() {
    let streams = [600, 20, 5].map(|frames| Seat::holding(vec![1; frames]).stream);
    let sections = |through, turn| {
        let (mut queue, requests) =
            (RelayQueue::default(), [0, 1, 2].map(|seat| RelayRequest { seat, held: 5 }));
        queue.add_sections(&requests, &streams, through, turn);
        send(&mut queue, &streams, 0).unwrap()
    };
    assert_eq!(sections(u64::MAX, 2), ["0: 5 to 517", "1: 5 to 20"]);
    assert_eq!(sections(9, 5), ["1: 5 to 9", "0: 5 to 9"]);
}

#[test]
fn items_that_do_not_fit_go_whole_in_the_next_datagram() {
    let streams = [Seat::holding((0..20).map(|n| 1 + n % 2)).stream];
    let mut firsts = BTreeSet::new();
    for room in 2..1100 {
        let mut queue = RelayQueue::default();
        let join = join_of(1, 1);
        (queue.change, queue.statuses) = (Some((ViewId::default(), join)), Seats::only(2));
        queue.add_sections(&[RelayRequest { seat: 0, held: 0 }], &streams, u64::MAX, 0);
        let first = send(&mut queue, &streams, MAX_PAYLOAD_BYTES * 8 - room).unwrap();
        let was_all = queue.is_empty();
        let second = send(&mut queue, &streams, 0).unwrap();
        assert!(queue.is_empty() && was_all == second.is_empty());
        let all = [&first[..], &second].concat();
        for item in ["change", "status 2", "0: 0 to", "to 20"] {
            assert_eq!(all.iter().filter(|it| it.contains(item)).count(), 1, "{all:?}");
        }
        firsts.insert((first.len(), was_all));
    }
    assert!(firsts.contains(&(0, false)) && firsts.contains(&(3, true)));
}

#[test]
fn a_state_is_adopted_only_if_it_comes_whole_and_survives_being_read() {
    let refusal = |frame, bytes: &[u8], summed: &[u8]| {
        let content = Some((bytes.to_vec(), ChecksumKind::Sha256.sum(summed)));
        let transfer = Transfer { frame, checksum: 0.into(), running: 0, content };
        transfer.open::<u8, BTreeSet<u8>>(PeerId::new(1)).err().unwrap_or_default()
    };
    assert_eq!(refusal(MAX_FRAME, &[2, 5, 6], &[2, 5, 6]), "");
    assert!(refusal(MAX_FRAME + 1, &[2, 5, 6], &[2, 5, 6]).contains("damaged"));
    assert!(refusal(1, &[2, 5, 6], &[2, 5, 7]).contains("damaged"));
    assert!(refusal(1, &[2, 5], &[2, 5]).contains("cannot be read back"));
    assert!(refusal(1, &[2, 5, 5], &[2, 5, 5]).contains("does not read back what it writes"));
}

#[test]
fn items_left_over_from_one_tick_are_not_sent_on_the_next() {
    let mut queue = RelayQueue::default();
    queue.statuses = Seats::only(1);
    queue.add_sections(&[RelayRequest { seat: 0, held: 0 }], &[Seat::holding([1]).stream], 9, 0);
    queue.clear();
    assert!(queue.is_empty());
}
