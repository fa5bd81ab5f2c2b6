//! Whether cheaters are flagged and honest players are not, when all have bad connections alike.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;

use lagstorm_analyzer::{Analyzer, Cheat, Named};

use crate::dice::{Dice, Set};
use crate::rig::{self, Vantage, score};

const RUNS: usize = 150;
const CLIENTS: usize = 20;
/// Every third run is a rollback match, with this many players.
const PEERS: usize = 3;
const CHEATERS: f64 = 0.25;
const LEAST_FLAGGED: f64 = 0.85;
const MOST_FALSELY_FLAGGED: f64 = 0.01;
const LEAST_HONEST: usize = 1000;

#[derive(Default)]
struct Plan {
    peers: String,
    links: String,
    events: String,
}

struct Player {
    connection: &'static str,
    cheat: Option<Cheat>,
    flagged: Vec<Cheat>,
}

impl Plan {
    fn event(&mut self, at: f64, lasts: f64, action: &str) {
        let _ = writeln!(self.events, "  - {{at: {at:.3}s, for: {lasts:.3}s, {action}}}");
    }

    /// Gives its preset. It has each trouble or not by chance, whether or not its player cheats.
    fn connect(&mut self, name: &str, dice: &mut Dice) -> &'static str {
        let preset = dice.held_out(
            &["broadband", "wifi", "lte", "3g"],
            &["broadband", "wifi", "wifi", "lte", "lte", "3g", "starlink", "satellite"],
        );
        let bursts = format!(
            ", burst_loss: {{rate: {}%, length: {}}}",
            dice.within(1.0..8.0),
            dice.within(2.0..12.0)
        );
        let extra = dice.pick(&[
            "",
            "",
            "",
            "",
            &bursts,
            &bursts,
            ", reorder: 3%",
            ", duplicate: 5%",
            ", corrupt: 1%",
        ]);
        let _ = writeln!(self.links, "  - {{peer: {name}, preset: {preset}{extra}}}");
        let troubles = [
            (0.25, 4.0, 0.3..2.5, format!("cut: {{peer: {name}}}")),
            (0.15, 2.0, 0.3..2.0, format!("cut: {{from: {name}}}")),
            (0.15, 2.0, 0.3..2.0, format!("cut: {{to: {name}}}")),
            (
                0.2,
                2.0,
                3.0..12.0,
                format!(
                    "from: {name}, network: {{rate: 18kbit, queue: {}ms}}",
                    dice.within(200.0..1500.0)
                ),
            ),
            (
                0.2,
                2.0,
                5.0..20.0,
                format!("peer: {name}, network: {{delay: {}ms}}", dice.within(30.0..250.0)),
            ),
            (0.2, 4.0, 0.1..2.0, format!("freeze: {name}")),
            (0.05, 1.0, 3.0..10.0, format!("slow: {{peer: {name}, tick_rate: 15}}")),
        ];
        for (chance, most, lasts, action) in troubles {
            for _ in 0..if dice.chance(chance) { dice.within(0.001..most).ceil() as u32 } else { 0 }
            {
                self.event(dice.within(0.0..57.0), dice.within(lasts.clone()), &action);
            }
        }
        if preset == "wifi" && dice.chance(0.4) {
            let (period, scan) = (
                dice.within(3.0..12.0),
                format!("peer: {name}, network: {{delay: {}ms}}", dice.within(150.0..450.0)),
            );
            (1..(58.0 / period) as u32)
                .for_each(|beat| self.event(f64::from(beat) * period, 0.1, &scan));
        }
        if dice.chance(0.05) {
            let _ =
                writeln!(self.events, "  - {{at: {}s, rebind: {name}}}", dice.within(5.0..55.0));
        }
        preset
    }

    fn play(&mut self, name: &str, cheat: Option<Cheat>, dice: &mut Dice) {
        let mut drift = format!("{}ppm", dice.within(-500.0..500.0));
        let mut inputs = dice.pick(&["combos", "combos", "hold", "mash"]).to_owned();
        let (at, action) =
            (dice.within(8.0..40.0), |kind: &str| format!("cheat: {{peer: {name}, kind: {kind}}}"));
        match cheat {
            Some(Cheat::FastClock) => drift = format!("{}%", dice.within(2.0..20.0)),
            Some(Cheat::LagSwitch) => {
                let switch = if dice.chance(0.5) {
                    action("lag_switch")
                } else {
                    format!("cut: {{from: {name}}}")
                };
                let (uses, lasts) = (dice.held_out(&[5, 7], &[4, 6, 8]), dice.within(0.5..2.5));
                for index in 0..uses {
                    let at =
                        4.0 + 52.0 / f64::from(uses) * f64::from(index) + dice.within(0.0..2.5);
                    self.event(at, lasts * dice.within(0.7..1.3), &switch);
                }
            }
            Some(Cheat::Flood) => self.event(at, dice.within(4.0..15.0), &action("flood")),
            Some(Cheat::Replay) => self.event(at, dice.within(1.0..10.0), &action("replay")),
            Some(Cheat::ImpossibleValues) => (0..3).for_each(|index| {
                self.event(at + 5.0 * f64::from(index), dice.within(0.2..1.0), &action("tamper"))
            }),
            Some(_) => {
                let step = |index: u32| {
                    format!(
                        "{{press: {{stick: [{}, 0]}}, for: {} frames}}",
                        index * 20,
                        dice.within(3.0..25.0) as u32
                    )
                };
                let steps = Vec::from_iter((0..2 + name.len() as u32).map(step));
                inputs = format!("{{script: [{}], repeat: true}}", steps.join(", "));
            }
            None => {}
        }
        let _ =
            writeln!(self.peers, "  - {{name: {name}, clock_drift: {drift}, inputs: {inputs}}}");
    }
}

fn run(set: Set, index: usize) -> Vec<Player> {
    let (mut dice, mut plan, is_served) =
        (Dice::new(set, "cheats", index), Plan::default(), !index.is_multiple_of(3));
    let mut player = |number: usize| {
        let (name, cheat) = (format!("p{number}"), dice.pick(Cheat::ALL).1);
        let cheat = dice.chance(CHEATERS).then_some(cheat);
        plan.play(&name, cheat, &mut dice);
        Player { connection: plan.connect(&name, &mut dice), cheat, flagged: Vec::new() }
    };
    let mut players =
        Vec::from_iter((1..=if is_served { CLIENTS } else { PEERS }).map(&mut player));
    let (mode, Plan { peers, links, events }) =
        (if is_served { "authority" } else { "rollback" }, plan);
    let yaml = format!(
        "mode: {mode}\ngame: arena\nduration: 60s\npeers:\n{peers}links:\n{links}events:\n{events}"
    );
    let vantage =
        if is_served && index.is_multiple_of(2) { Vantage::LastPeer } else { Vantage::Everywhere };
    let report = rig::analyze(
        &rig::capture(&rig::scenario(&yaml), dice.seed, vantage).1,
        Analyzer::default(),
    );
    for finding in &report.cheats {
        players[rig::peer_at(finding.src)].flagged.push(finding.cheat);
    }
    for (peer, player) in players
        .iter()
        .enumerate()
        .filter(|(_, it)| set == Set::Tuning && it.flagged != Vec::from_iter(it.cheat))
    {
        let is_own = |line: &&str| {
            [",", "}"].iter().any(|end| line.contains(&format!("p{}{end}", peer + 1)))
        };
        let findings =
            Vec::from_iter(report.cheats.iter().filter(|it| rig::peer_at(it.src) == peer));
        println!(
            "run {index}, {mode}, {vantage:?}, {:?}: {findings:?}\n{}",
            player.cheat,
            Vec::from_iter(yaml.lines().filter(is_own)).join("\n")
        );
    }
    players
}

pub(crate) fn measure(set: Set) -> io::Result<Vec<String>> {
    let players: Vec<Player> =
        rig::in_parallel(RUNS, |index| run(set, index)).into_iter().flatten().collect();
    let mut tallies: BTreeMap<(bool, &str), [usize; 2]> = BTreeMap::new();
    for Player { connection, cheat, flagged } in &players {
        let tally =
            tallies.entry((cheat.is_none(), cheat.map_or(*connection, Cheat::name))).or_default();
        // A cheater counts only if flagged for its own cheat.
        *tally = [
            tally[0]
                + usize::from(cheat.map_or(!flagged.is_empty(), |cheat| flagged.contains(&cheat))),
            tally[1] + 1,
        ];
    }
    println!("Cheats, among {} synthetic players of a minute each", players.len());
    for ((is_honest, name), &[flagged, all]) in &tallies {
        println!(
            "  {:26} flagged {}",
            format!("{}{name}", if *is_honest { "honest, on " } else { "" }),
            score(flagged, all)
        );
    }
    let total = |honest: bool| {
        [0, 1].map(|index| {
            tallies
                .iter()
                .filter(|((is_honest, _), _)| *is_honest == honest)
                .map(|(_, it)| it[index])
                .sum::<usize>()
        })
    };
    let ([caught, cheaters], [accused, honest]) = (total(false), total(true));
    println!(
        "  all cheaters: {}; all honest players: {}",
        score(caught, cheaters),
        score(accused, honest)
    );
    let misses = [
        (
            (caught as f64) < LEAST_FLAGGED * cheaters as f64,
            format!("{} of cheaters are flagged", score(caught, cheaters)),
        ),
        (
            accused as f64 >= MOST_FALSELY_FLAGGED * honest as f64 || honest < LEAST_HONEST,
            format!("{} of honest players are flagged", score(accused, honest)),
        ),
    ];
    Ok(misses.into_iter().filter(|(is_missed, _)| *is_missed).map(|(_, miss)| miss).collect())
}
