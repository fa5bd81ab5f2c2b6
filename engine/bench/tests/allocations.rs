//! A match that is under way allocates nothing.

#![allow(clippy::unwrap_used)]

use std::collections::VecDeque;

use allocation_counter::measure;
use lagstorm_bench::workload::{self, PLAYER_COUNTS, Simulation};
use lagstorm_bench::{Lagstorm, Mesh, sync_test};
use lagstorm_games::crowd::{self, Crowd};
use lagstorm_rollback::{
    ChecksumKind, Game, Key, MAX_DATAGRAM_BYTES, OnDesync, Peer, Role, SessionBuilder, Time,
};

#[test]
fn the_workload_allocates_nothing() {
    for players in PLAYER_COUNTS {
        let mut mesh = None;
        assert!(measure(|| mesh = Some(Mesh::<Lagstorm>::start(players))).count_total > 0);
        let mut mesh = mesh.unwrap();
        // Long enough for the 16-bit sequence numbers to wrap.
        let counted = measure(|| assert!(mesh.play(70_000).rollbacks > 0.1));
        assert_eq!(counted.count_total, 0, "{players} players");
    }
}

#[test]
fn a_sync_test_allocates_nothing() {
    let mut play = sync_test();
    play(100);
    assert_eq!(measure(|| assert!(play(1000) > 8000)).count_total, 0);
}

/// When it is due, its sender and receiver, and its bytes with their length.
type InFlight = (u64, usize, usize, [u8; MAX_DATAGRAM_BYTES], usize);

type Builder<G> = SessionBuilder<<G as Game>::Input, usize>;

/// The allocations in the last third of a match that loses one datagram in 11.
fn allocations_of<G: Game, P: Iterator<Item = G::Input>>(
    roles: &[Role],
    configure: fn(Builder<G>) -> Builder<G>,
    game: fn() -> G,
    player: fn(u64) -> P,
) -> u64 {
    let start = |me: usize| {
        let entry = |(n, &role)| if n == me { Peer::local() } else { Peer::remote(n) }.role(role);
        let builder = SessionBuilder::new("test", Key::from_secret("secret"));
        let builder = configure(builder.peers(roles.iter().enumerate().map(entry)));
        (builder.build(me as u128).unwrap(), game(), player(me as u64))
    };
    let mut peers: Vec<_> = (0..roles.len()).map(start).collect();
    let (mut in_flight, mut sent) = (VecDeque::<InFlight>::with_capacity(1000), 0);
    let mut play = |tick: u64| {
        let now = Time::from_nanos(tick * 16_666_667);
        while let Some((_, from, to, bytes, len)) = in_flight.pop_front_if(|(due, ..)| *due <= tick)
        {
            peers[to].0.handle_datagram(now, &from, &bytes[..len]);
        }
        for (from, (session, game, presses)) in peers.iter_mut().enumerate() {
            session.tick(now, |_| presses.next().unwrap()).unwrap();
            session.drive(game).unwrap();
            while let Some((&to, datagram)) = session.poll_transmit(now) {
                let mut bytes = [0; MAX_DATAGRAM_BYTES];
                bytes[..datagram.len()].copy_from_slice(datagram);
                sent += 1;
                if sent % 11 > 0 {
                    in_flight.push_back((tick + 3, from, to, bytes, datagram.len()));
                }
            }
            while session.poll_event().is_some() {}
        }
    };
    (0..4000).for_each(&mut play);
    let counted = measure(|| (4000..6000).for_each(&mut play));
    assert!(peers.iter().all(|(session, ..)| session.confirmed_frame().get() > 5500));
    assert!(peers.iter().any(|(session, ..)| session.stats().rollbacks > 100));
    counted.count_total
}

#[test]
fn nor_do_other_kinds_of_match() {
    use Role::{Host, Player, Spectator};
    let presses = |seed: u64| {
        let mut player = workload::Player::new(seed as usize);
        std::iter::repeat_with(move || player.press())
    };
    let play =
        |roles: &[Role], configure| allocations_of(roles, configure, Simulation::default, presses);
    assert_eq!(play(&[Player, Player], |it| it), 0);
    assert_eq!(play(&[Host, Player, Player], |it| it), 0);
    assert_eq!(play(&[Player, Player, Spectator], |it| it), 0);
    assert_eq!(play(&[Player, Player], |it| it.save_interval(4).auto_input_delay()), 0);
    assert_eq!(
        play(&[Player, Player], |it| it.checksum(ChecksumKind::Sha256).on_desync(OnDesync::Resync)),
        0
    );
}

#[test]
fn nor_does_a_large_state() {
    let game = || Crowd::new(2, 300, 0);
    assert_eq!(allocations_of(&[Role::Player; 2], |it| it, game, crowd::players::hold), 0);
}
