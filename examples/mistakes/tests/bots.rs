use lagstorm_chaos::{Catalog, SimpleGame};
use lagstorm_core::{PlainGame, PlayerId, Step};
use serde::{Deserialize, Serialize};

use crate::rig::*;

/// It is not `Arbitrary`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Key(u64);

/// Each player's lock opens only to a number that nobody could press without looking.
#[derive(Clone, Serialize, Deserialize)]
struct Locks {
    codes: Vec<u64>,
    openings: Vec<u32>,
}

impl PlainGame for Locks {
    type Input = Key;

    fn advance(&mut self, step: &Step<'_, Key>) {
        for (player, input) in step.inputs().iter().enumerate() {
            if input.value().0 == self.codes[player] {
                self.codes[player] = self.codes[player].wrapping_mul(0x9e37_79b9_7f4a_7c15);
                self.openings[player] += 1;
            }
        }
    }
}

fn locks() -> Catalog {
    let game = SimpleGame::played_by(
        "locks",
        |setup| Locks {
            codes: (0..setup.players as u64).map(|player| (setup.seed ^ player << 1) | 1).collect(),
            openings: vec![setup.options.integer("opened").unwrap_or(0) as u32; setup.players],
        },
        |_, _| |game: &Locks, me: PlayerId| Key(game.codes[me.index()]),
    );
    let game = game
        .with_info(|info| info.players(2..=3).integer("opened", 0..=999).mark("all-opened"))
        .with_build_id("build 7")
        .with_probe(|state, probe| {
            probe.sometimes("all-opened", state.openings.iter().all(|&times| times > 5));
            probe.always("no lock wears out", state.openings.iter().all(|&times| times < 1000));
        });
    catalog(game)
}

#[test]
fn a_bot_sees_the_game_as_its_own_player_and_an_idle_one_is_not_asked() {
    let locks = locks();
    assert_sound(&locks);
    let has_opened = |yaml| run(&locks, yaml).reached.contains(&"all-opened".to_owned());
    assert!(has_opened("{duration: 2s, peers: [p1, {players: 2}], network: {ping: 100ms}}"));
    assert!(!has_opened("{duration: 2s, peers: [p1, {inputs: idle}]}"));
    assert_eq!(run(&locks, PLAIN), run(&locks, PLAIN));
}

#[test]
fn options_rules_and_the_build_id_reach_the_harness() {
    let locks = locks();
    let worn = run(&locks, "{duration: 2s, game_options: {opened: 999}}");
    assert!(worn.violations[0].message.ends_with("no lock wears out"), "{:?}", worn.violations);
    assert_eq!((locks.build_id("locks"), locks.games()[0].player_range()), ("build 7", 2..=3));
}
