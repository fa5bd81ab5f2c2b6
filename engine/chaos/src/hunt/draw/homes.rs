//! How peers find each other, and the lines and NATs that they are behind.

use lagstorm_scenario::draft::{Draft, Unit};
use lagstorm_scenario::{Connect, Mode, Nat, Role};

use super::dice::{Dice, Entries, millis};
use super::links;
use super::peers::Roster;
use crate::play::Capability;

/// The one line that peers may share.
const HOUSE: &str = "house";

pub(super) fn connect(dice: &mut Dice, mode: Mode) -> Connect {
    match mode {
        Mode::Rollback if dice.uses(Capability::Lobby, 50) => Connect::Lobby,
        Mode::Rollback if dice.uses(Capability::Lan, 15) => Connect::Lan,
        _ => Connect::Direct,
    }
}

pub(super) fn kbit(number: u64) -> Draft {
    Draft::Number(number as f64, Unit::Kbit)
}

/// Gives the members their `access`, and gives the scenario's.
pub(super) fn lines(dice: &mut Dice, roster: &mut Roster, connect: Connect) -> Draft {
    let has_nats = dice.uses(Capability::Nat, if connect == Connect::Lobby { 100 } else { 20 });
    let has_lines = dice.uses(Capability::Access, 30) || has_nats;
    let is_served = roster.mode == Mode::Authority;
    let mut is_shared = false;
    for member in roster.members.iter_mut().filter(|_| has_lines) {
        // A beacon does not cross a NAT, and a server behind one hears nobody.
        let is_exposed = is_served && member.role == Role::Host;
        member.access = match dice.weighted(&[(1, None), (2, Some(true)), (6, Some(false))]) {
            _ if is_exposed => dice.chance(50).then(|| line(dice, false)),
            Some(false) if !(has_nats && connect == Connect::Lan) => Some(line(dice, has_nats)),
            None if !(has_nats && connect == Connect::Lan) => None,
            _ => {
                is_shared = true;
                Some(Draft::Text(HOUSE.to_owned()))
            }
        };
    }
    Draft::map(is_shared.then(|| (HOUSE, line(dice, has_nats))))
}

fn line(dice: &mut Dice, may_have_a_nat: bool) -> Draft {
    let mut entries = Entries::new();
    if dice.uses(Capability::Access, 80) {
        entries.extend(
            dice.uses(Capability::Latency, 80)
                .then(|| ("ping", millis(dice.about(&[4, 20, 60, 150])))),
        );
        if dice.chance(25) {
            entries.extend(links::faults(dice, false));
        }
        for side in ["up", "down"] {
            if dice.uses(Capability::Bottleneck, 40) {
                let rate = ("rate", kbit(dice.about(&[150, 500, 1000, 5000])));
                entries.push((
                    side,
                    Draft::map([rate, ("queue", millis(dice.about(&[50, 200, 1000])))]),
                ));
            }
        }
    }
    if may_have_a_nat && dice.chance(85) {
        let nat =
            dice.weighted(&[(1, Nat::FullCone), (4, Nat::PortRestricted), (3, Nat::Symmetric)]);
        entries.push(("nat", Draft::named(nat)));
        entries.extend(
            dice.chance(40).then(|| ("nat_timeout", millis(dice.about(&[600, 2000, 10_000])))),
        );
    }
    Draft::map(entries)
}
