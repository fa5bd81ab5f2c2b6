//! The short way through a tick does and sends just what the long way would.

use proptest::prelude::*;

use super::table::{Sent, Table};
use crate::membership::{Change, Lineage};
use crate::{OnDesync, PeerId};

#[derive(Clone, Copy, Debug)]
enum Upset {
    Cut { to: usize },
    Crash,
    Leave,
    Restart,
    Message { to: usize },
    Desync,
    Delay(u64),
    LargePresses,
}

fn upset() -> impl Strategy<Value = Upset> {
    prop_oneof![
        (0_usize..3).prop_map(|to| Upset::Cut { to }),
        Just(Upset::Crash),
        Just(Upset::Leave),
        Just(Upset::Restart),
        (0_usize..3).prop_map(|to| Upset::Message { to }),
        Just(Upset::Desync),
        (1_u64..40).prop_map(Upset::Delay),
        Just(Upset::LargePresses),
    ]
}

/// Has the next tick go the long way, with a decision from another match that it will throw away.
fn bar_calm(table: &mut Table) {
    for end in &mut table.ends {
        end.session.is_calm = false;
        end.session.decided.get_or_insert((0, Lineage::FOREIGN, Change::Drop(Vec::new())));
    }
}

/// Gives every datagram and event, and how many ticks were calm. Each upset is to one peer, and is
/// followed by that many ticks.
fn play(
    letters: &'static str,
    upsets: &[(Upset, usize, u64)],
    is_calm_barred: bool,
) -> (Vec<String>, usize) {
    let mut table = Table::new(letters, |_, builder| builder.on_desync(OnDesync::Resync));
    let (mut log, mut calm_ticks) = (Vec::new(), 0);
    for &(upset, peer, ticks) in [(Upset::Delay(1), 0, 150)].iter().chain(upsets) {
        table.press_bytes = 1;
        match upset {
            Upset::Cut { .. } => {}
            Upset::Crash => table.stop(peer),
            Upset::Leave => table.peer(peer).leave(),
            Upset::Restart => table.restart(peer),
            Upset::Message { to } => {
                drop(table.peer(peer).send_message(PeerId::new(to as u16), b"hello"));
            }
            Upset::Desync => {
                let frame = table.peer(peer).current_frame().get() + 1;
                table.ends[peer].game.wrong_at = frame;
            }
            Upset::Delay(delay) => table.delay = delay,
            Upset::LargePresses => table.press_bytes = 250,
        }
        let is_lost = |sent: &Sent| matches!(upset, Upset::Cut { to } if sent.is(peer, to));
        for _ in 0..ticks {
            if is_calm_barred {
                bar_calm(&mut table);
            }
            let sent = table.run_losing(1, is_lost);
            log.extend(sent.iter().map(|sent| format!("{} {:?}", sent.to, sent.datagram)));
            for peer in 0..table.ends.len() {
                calm_ticks += usize::from(table.ends[peer].is_running && table.peer(peer).is_calm);
                log.push(format!("{:?} {:?}", table.peer(peer).next_tick(), table.events(peer)));
            }
        }
    }
    (log, calm_ticks)
}

proptest! {
    #[test]
    fn a_match_is_the_same_whether_or_not_its_ticks_may_be_calm(
        letters in prop::sample::select(&["PPP", "PPO", "PPS", "PPPP"][..]),
        upsets in prop::collection::vec((upset(), 0_usize..3, 1_u64..300), 1..6),
    ) {
        let (short, long) = (play(letters, &upsets, false), play(letters, &upsets, true));
        prop_assert_eq!(short.0.iter().zip(&long.0).find(|(short, long)| short != long), None);
        prop_assert_eq!((short.0.len(), long.1), (long.0.len(), 0));
        prop_assert!(short.1 > 0 || letters == "PPS");
    }
}

#[test]
fn a_calm_match_lets_old_inputs_go_as_a_troubled_one_does() {
    let upsets = [(Upset::Leave, 2, 1500), (Upset::Restart, 2, 300)];
    assert!(play("PPP", &upsets, false).0 == play("PPP", &upsets, true).0);
    let mut table = Table::playing("PP").after(3000);
    assert!(table.peer(0).is_calm && table.peer(0).streams[1].log.oldest() > 2000);
}

#[test]
fn a_message_sent_after_a_calm_tick_goes_at_once() {
    let mut table = Table::playing("PP");
    let now = table.now();
    assert!(table.peer(0).is_calm && table.peer(0).poll_transmit(now).is_none());
    table.peer(0).send_message(PeerId::new(1), b"hello").unwrap();
    assert!(table.peer(0).poll_transmit(now).is_some());
}
