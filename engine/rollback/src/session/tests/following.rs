//! Spectators and joiners, and their sources.

use super::table::*;
use super::tap::Said;
use crate::input::Record;
use crate::membership::View;
use crate::wire::{self, ControlMessage, Follow};
use crate::{Event, Tick};

fn is_feed(sent: &Sent) -> bool {
    matches!(sent.said, Said::Feed(_))
}

fn newest_follow(log: &[Sent]) -> &Follow {
    let follow =
        |sent| if let &Sent { said: Said::Follow(ref it), .. } = sent { Some(it) } else { None };
    log.iter().rev().find_map(follow).unwrap()
}

#[test]
fn spectators_spread_over_the_players_or_all_follow_the_host() {
    for (letters, sources) in [("PPPSSSS", [2, 0, 1, 2]), ("PHPSSSS", [1; 4])] {
        let table = Table::playing(letters);
        assert_eq!([3, 4, 5, 6].map(|peer| table.source(peer).unwrap()), sources);
        assert_eq!(table.members(3), [0, 1, 2]);
    }
}

#[test]
fn the_largest_match_is_chosen_once_all_have_offered_or_250_ms_after_the_first() {
    for (offers, wait, chosen) in
        [(&[(0, 1), (1, 2), (2, 1)][..], 1, 1), (&[(0, 1), (0, 2), (2, 1)], 23, 0)]
    {
        let mut table = Table::playing("PPPS");
        table.restart(3);
        table.run_losing(STALE + 60, |sent| sent.note().is_some());
        (0..3).for_each(|peer| table.stop(peer));
        for &(from, members) in offers {
            assert_eq!(
                table.run(1).iter().filter(|it| matches!(it.said, Said::Follow(_))).count(),
                0
            );
            table.say_offer(from, 3, members, 0);
        }
        assert_eq!(table.run_until(|table| table.source(3).is_some()), wait);
        assert_eq!(table.source(3), Some(chosen));
    }
}

#[test]
fn a_source_and_its_spectator_give_up_on_each_other_in_steps() {
    let mut table = Table::playing("PS");
    let log = table.run_losing(700, |_| true);
    assert!(ticks_of(&log, 0, 1, is_feed).into_iter().eq(1..=STALE));
    assert_eq!(table.ticks_of(0, |it| matches!(it, Event::SpectatorLeft { .. })), [1 + TIMEOUT]);
    let lost_at = 1 + STALE + 2;
    assert!(
        ticks_of(&log, 1, 0, |it| matches!(it.said, Said::Follow(_))).into_iter().eq(1..lost_at)
    );
    assert_eq!(table.events(1), [(lost_at + TIMEOUT + 200, Event::MatchLost)]);
}

#[test]
fn a_spectator_pauses_to_refill_and_plays_out_its_buffer_when_the_match_is_gone() {
    let mut table = Table::new("PS", |_, builder| builder.spectator_delay(20)).after(100);
    let mut ticks = table.ends[1].ticks.clone();
    ticks.dedup();
    assert_eq!(ticks, [Tick::Connecting, Tick::Advanced]);
    let advances = table.ends[1].ticks.iter().filter(|&&tick| tick == Tick::Advanced).count();
    assert_eq!(advances as u64, table.peer(1).cx.simulation.timeline.current());
    let buffered =
        |table: &mut Table| table.held(1, 0) - table.peer(1).cx.simulation.timeline.current();
    assert_eq!(buffered(&mut table), 20);
    table.stop(0);
    table.run(1 + STALE + 2 + TIMEOUT - 1);
    assert_eq!((buffered(&mut table), table.ends[1].ticks.last()), (14, Some(&Tick::Stalled)));
    table.run(10);
    assert_eq!(buffered(&mut table), 4);
}

#[test]
fn a_spectator_that_is_behind_speeds_up_by_a_frame_for_every_four_and_to_eight_at_most() {
    let mut table = Table::playing("PS");
    table.stop(1);
    table.run(60);
    table.ends[1].is_running = true;
    let mut paces = std::collections::BTreeMap::new();
    for _ in 0..20 {
        let before = table.peer(1).cx.simulation.timeline.current();
        table.run(1);
        // Its delay and its slack are 6 frames each.
        let excess = (table.held(1, 0) - before).saturating_sub(6 + 6);
        paces.insert(excess, table.peer(1).cx.simulation.timeline.current() - before);
    }
    assert!(paces.len() > 10);
    assert!(
        paces.iter().all(|(excess, steps)| *steps == (1 + excess.div_ceil(4)).min(8)),
        "{paces:?}"
    );
}

#[test]
fn a_spectator_sees_joins_and_drops_at_the_members_frames() {
    let mut table = Table::playing("POS");
    table.restart(1);
    table.run(150);
    table.peer(1).leave();
    table.run(50);
    let [member, spectator] = [0, 2].map(|peer| {
        let frames = table.events(peer).into_iter().filter_map(|(_, event)| match event {
            Event::Joined { first_frame: frame, .. } | Event::Dropped { last_frame: frame, .. } => {
                Some(frame)
            }
            Event::SpectatorJoined { .. } | Event::SpectatorLeft { .. } => panic!("{event:?}"),
            _ => None,
        });
        frames.collect::<Vec<_>>()
    });
    assert!(member.len() == 2 && member == spectator);
}

#[test]
fn four_spectators_are_sent_a_state_at_a_time_and_a_joiner_does_not_wait() {
    let mut table = Table::late("POSSSSSS");
    table.stop(1);
    let mut log = table.run_losing(50, Sent::is_fragment);
    table.restart(1);
    log.extend(table.run_losing(20, Sent::is_fragment));
    let served = (1..8).filter(|&to| !ticks_of(&log, 0, to, Sent::is_fragment).is_empty());
    assert!(served.eq(1..6));
    table.run(100);
    assert!((1..8).all(|peer| table.peer(peer).confirmed_frame().get() > 900));
    let joins = table.ticks_of(0, |event| matches!(event, Event::SpectatorJoined { .. }));
    assert_eq!(joins.len(), 6);
}

#[test]
fn a_follower_that_awaits_a_state_gives_its_source_the_whole_timeout() {
    let mut table = Table::late("PS");
    table.run_losing(20, Sent::is_fragment);
    table.stop(0);
    assert_eq!(table.run_until(|table| table.source(1).is_none()), 1 + TIMEOUT);
}

#[test]
fn a_state_is_taken_only_as_asked_for_and_with_a_readable_record_for_each_seat() {
    let unreadable = Record { is_present: true, bytes: vec![9] };
    for (later_request, earlier_frame, records, outcome) in [
        (0, 0, vec![Record::default()], "loaded"),
        (1, 0, vec![Record::default()], "ignored"),
        (0, 1, vec![Record::default()], "ignored"),
        (0, 0, vec![], "refused"),
        (0, 0, vec![unreadable], "refused"),
    ] {
        let mut table = Table::new("PS", |_, builder| builder.save_interval(2)).after(50);
        let request = newest_follow(&table.run(1)).request;
        let mut state = table.peer(0).cx.simulation.newest_transfer().unwrap();
        state.frame -= earlier_frame;
        let view = table.view(0).id;
        table.post(
            0,
            1,
            &ControlMessage::Start { request: request + later_request, state, view, records },
        );
        let found = match newest_follow(&table.run(3)).request - request {
            0 if table.events(1).is_empty() => "ignored",
            0 => "refused",
            _ => "loaded",
        };
        assert_eq!(found, outcome);
    }
}

#[test]
fn a_seat_is_taken_only_from_a_view_that_makes_sense() {
    type Flaw = fn(&mut View, &mut u64);
    let flaws: [Flaw; 8] = [
        |_, _| {},
        |_, request| *request += 1,
        |view, _| view.present = view.present.without(1),
        |view, _| view.present = view.present.with(2),
        |view, _| view.occupants.push(view.occupants[0]),
        |view, _| view.occupants[0].as_mut().unwrap().first_frame = 0,
        |view, _| view.occupants[1] = view.occupants[0],
        |view, _| view.last_cut = 9999,
    ];
    for (index, flaw) in flaws.into_iter().enumerate() {
        let mut table = Table::playing("PO").after(300);
        table.restart(1);
        table.run_until(|table| table.peer(1).current_frame().get() > 0);
        let mut request = newest_follow(&table.run(1)).request;
        let mut view = table.view(0).clone();
        let mut joiner = *view.occupant(0);
        (joiner.process, joiner.first_frame) = (table.peer(1).cx.peers.process.id(), 900);
        (view.present, view.occupants[1]) = (view.present.with(1), Some(joiner));
        flaw(&mut view, &mut request);
        table.post(0, 1, &ControlMessage::Admission { request, view });
        table.run(2);
        assert_eq!(table.members(1).is_empty(), index > 0, "flaw {index}");
    }
}

#[test]
fn only_a_joiner_within_eight_frames_asks_for_a_seat_and_only_a_spectator_gets_checksums() {
    let mut table = Table::new("POS", |_, builder| builder).after(600);
    table.restart(1);
    let log = table.run(150);
    let mut stable = None;
    for sent in &log {
        match &sent.said {
            Said::Feed(header) => assert_eq!(header.digest.is_some(), sent.to == 2),
            Said::Follow(follow) if follow.wants_seat => {
                stable = stable.or(Some((sent.from, sent.tick)))
            }
            _ => {}
        }
    }
    // It has about 500 frames to make up, and gains seven on a tick.
    assert!(matches!(stable, Some((1, 72..=92))), "{stable:?}");
    assert_eq!(table.members(1), [0, 1]);
    assert!(!log.iter().any(|sent| sent.tick > 100 && sent.to == 1 && is_feed(sent)));
}

#[test]
fn a_joiner_dials_a_member_that_it_cannot_reach_twice_a_second_and_a_spectator_every_four() {
    for (letters, longest_wait) in [("PPO", 50), ("PPS", 400)] {
        let mut table = Table::late(letters);
        let is_lost = |sent: &Sent| sent.is(2, 0) || sent.is_fragment();
        table.run_losing(1000, is_lost);
        let log = table.run_losing(1300, is_lost);
        let waits = gaps(&ticks_of(&log, 2, 0, Sent::is_hello));
        let is_usual = |wait| (longest_wait * 3 / 4..=longest_wait).contains(wait);
        assert!(waits.len() >= 2 && waits.iter().all(is_usual), "{letters} {waits:?}");
        assert_eq!(ticks_of(&log, 2, 1, Sent::is_hello), [0; 0]);
        assert_eq!((table.source(2), table.members(2)), (Some(1), vec![]));
    }
}

#[test]
fn a_request_to_be_followed_is_ignored_if_overtaken_or_made_of_a_spectator() {
    let mut table = Table::playing("PS");
    table.stop(1);
    let mut table = table.after(TIMEOUT + 5);
    let follow = table.payload(|out| Follow::default().write(out));
    let overtaken = table.seal(1, 0, wire::FEED_CHANNEL, &follow);
    table.say_nothing(1, 0);
    table.deliver(1, 0, &overtaken);
    assert_eq!(table.peer(0).poll_event(), None);
    table.say(1, 0, wire::FEED_CHANNEL, &follow);
    assert!(matches!(table.peer(0).poll_event(), Some(Event::SpectatorJoined { .. })));
    table.ends[1].is_running = true;
    table.say(0, 1, wire::FEED_CHANNEL, &follow);
    assert!(!table.run(3).iter().any(|sent| sent.from == 1 && is_feed(sent)));
}
