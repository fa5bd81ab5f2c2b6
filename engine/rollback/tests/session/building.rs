use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

#[test]
fn the_handshake_names_each_setting_that_differs() {
    type Change = fn(Builder) -> Builder;
    let cases: [(Change, &str); 6] = [
        (|b| b.tick_rate(30), "tick_rate is 60 here and 30 there"),
        (|b| b.checksum(ChecksumKind::Sha256), "checksum is crc32 here and sha256 there"),
        (|b| b.build_id("2"), "build is 1 here and 2 there"),
        (|b| b.setup("seed", &8), "setup.seed is 7 here and 8 there"),
        (|b| b.peers([Peer::remote(9).players(2)]), "roster is [1, 1] here and [1, 1, 2] there"),
        (
            |_| {
                let other = SessionBuilder::new("other", Key::from_secret("secret"));
                other.peers([Peer::remote(0), Peer::local()]).build_id("1").setup("seed", &7)
            },
            "game is test here and other there",
        ),
    ];
    for (change, expected) in cases {
        let mut rig = Rig::new(2, |peer, builder| {
            let builder = builder.build_id("1").setup("seed", &7);
            if peer == 1 { change(builder) } else { builder }
        });
        rig.play_with(30, |_, to| (to < 2).then_some(1));
        let [Event::Refused { mismatches, .. }] = &rig.events(0)[..] else { panic!("{expected}") };
        assert_eq!(mismatches.iter().map(ToString::to_string).collect::<Vec<_>>(), [expected]);
        assert!(matches!(rig.events(1)[..], [Event::Refused { .. }]));
        assert_eq!(rig.ends[0].ticks.last(), Some(&Tick::Connecting));
    }
}

fn refusal<I: Input>(builder: SessionBuilder<I, usize>) -> String {
    builder.build::<State>(0).err().map_or("accepted".to_owned(), |error| error.to_string())
}

fn with_players<I: Input>(players: usize) -> SessionBuilder<I, usize> {
    SessionBuilder::new("test", Key::from_secret("secret")).peers([Peer::local().players(players)])
}

#[test]
fn the_builder_refuses_what_cannot_work() {
    #[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Unreadable {
        #[serde(skip_serializing)]
        stick: u8,
    }
    #[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Order {
        #[default]
        Wait,
        March([u64; 3]),
    }
    let two = || builder(2, 0);
    let crowded = (0..20).fold(two(), |builder, n| builder.setup(format!("{n}"), &"x".repeat(80)));
    let cases = [
        (refusal(cast("H", 0)), "the number of players is 0, but must be from 1 to 64"),
        (refusal(cast("HHP", 0)), "the number of hosts is 2"),
        (refusal(cast("OO", 0)), "the number of peers that the match starts with is 0"),
        (refusal(cast(&format!("P{}", "S".repeat(257)), 0)), "the number of spectators is 257"),
        (refusal(two().peers([Peer::unknown().role(Role::Host).players(1)])), "players is 1"),
        (refusal(two().save_interval(0)), "save_interval is 0"),
        (refusal(two().spectator_delay(18_001)), "spectator_delay is 18001"),
        (refusal(builder(65, 0)), "the number of players is 65"),
        (refusal(two().peers([Peer::remote(5).players(0)])), "a peer's number of players is 0"),
        (refusal(builder(2, 9)), "exactly one local peer, but has 0"),
        (refusal(two().peers([Peer::local()])), "exactly one local peer, but has 2"),
        (refusal(two().peers([Peer::remote(1)])), "peers 1 and 2 have the same address"),
        (refusal(two().tick_rate(0)), "tick_rate is 0"),
        (refusal(two().input_delay(121)), "input_delay is 121"),
        (refusal(two().max_prediction(121)), "max_prediction is 121"),
        (refusal(two().disconnect_timeout(Duration::ZERO)), "disconnect_timeout"),
        (refusal(crowded), "group some into one struct"),
        (refusal(with_players::<[u8; 16]>(64)), "accepted"),
        (refusal(with_players::<[u8; 17]>(64)), "64 players with inputs of 17 bytes exceed 1024"),
        (refusal(with_players::<Order>(64)), "exceed 1024"),
        (refusal(with_players::<serde_json::Value>(2)), "accepted"),
        (refusal(with_players::<Unreadable>(2)), "the input type cannot be sent"),
    ];
    for (message, expected) in cases {
        assert!(message.contains(expected), "{message}");
    }
}
