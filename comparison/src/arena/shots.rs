//! How many of the shots that hit on the attacker's screen hit on the server.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_authority::{Client, Ticket, Time};
use lagstorm_games::arena::{Arena, Circle, Controls, RANGE, Verdict};
use lagstorm_link::{Conditions, derive_seed};

use super::Room;

const CLIENTS: usize = 4;

/// About 144 times a second, so nearly always between ticks.
const DRAW_MILLIS: u128 = 7;

/// Nobody shoots until everyone has found the server's clock.
const WARM_UP: Duration = Duration::from_secs(3);

/// What became of the shots that hit on their attackers' screens.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shots {
    /// How many there were.
    pub on_screen: u64,
    /// Those that the server judged to hit the same player.
    pub on_server: u64,
}

impl Shots {
    /// The second as a percentage of the first.
    pub fn percent(self) -> f64 {
        100.0 * self.on_server as f64 / self.on_screen as f64
    }
}

/// A shot at the nearest circle that is drawn, and whom it hits there. It is off by up to one and a
/// half radii, so grazing shots are as common as dead-centre ones.
fn aim(client: &Client<Arena, ()>, now: Time) -> Option<([i8; 2], Verdict)> {
    let own = client.drawn_avatar(now)?;
    let others: Vec<Circle> = client.scene(now).entities().map(|(_, circle)| circle).collect();
    let towards =
        |it: &Circle| [0, 1].map(|axis| f64::from(it.position[axis] - own.position[axis]));
    let distance = |it: &Circle| towards(it).iter().map(|part| part * part).sum::<f64>().sqrt();
    let target = others.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let error = derive_seed(now.as_nanos(), "aim") as f64 / u64::MAX as f64 * 3.0 - 1.5;
    let ([x, y], aside) = (towards(target), error * f64::from(target.radius) / distance(target));
    let heading = [x - y * aside, y + x * aside];
    let longest = heading[0].abs().max(heading[1].abs());
    let heading = heading.map(|part| (part * 127.0 / longest).round() as i8);
    let shot = own.fires(&Controls { shot: Some(heading), ..Controls::default() })?;
    (distance(target) < RANGE.into()).then(|| (shot, own.aim(shot, others.iter().copied())))
}

/// Four synthetic players run about, charge and shoot at each other for this long.
pub fn shots(link: &Conditions, max_rewind: Duration, duration: Duration) -> Shots {
    let mut room = Room::new(CLIENTS, link, |ticket| Ticket::max_rewind(ticket, max_rewind));
    room.run(WARM_UP);
    let (mut aims, mut shots) = ([None; CLIENTS], Shots::default());
    let mut hits: BTreeMap<(u64, usize), Verdict> = BTreeMap::new();
    for millisecond in 0..(duration + WARM_UP).as_millis() {
        if millisecond % DRAW_MILLIS == 0 {
            let (now, has_time) = (room.now(), millisecond < duration.as_millis());
            aims = std::array::from_fn(|it| aim(&room.clients[it], now).filter(|_| has_time));
        }
        let verdict = Cell::new(None);
        let press = |client: usize, walk: Controls| {
            let aim = aims[client].take().filter(|_| !walk.charge);
            verdict.set(aim.map(|(_, verdict)| verdict));
            Controls { shot: aim.map(|(heading, _)| heading), ..walk }
        };
        room.step(press, |client, frame| {
            if let Some(hit @ Verdict::Hit(_)) = verdict.take() {
                shots.on_screen += 1;
                hits.insert((frame, client), hit);
            }
        });
        for (client, input) in room.host.server.inputs().iter().enumerate() {
            let seen = hits.remove(&(room.host.server.current_frame().get(), client));
            shots.on_server += u64::from(seen == Some(input.value().verdict));
        }
    }
    shots
}
