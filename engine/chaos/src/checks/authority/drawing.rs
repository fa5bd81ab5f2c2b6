//! What a client draws lies between the server's snapshots as each field's coding says, and comes
//! back to the last of them when no more arrive.

use lagstorm_authority::inspect::{Column, Layout, Mirror, Shape};

use super::Umpire;
use super::shots::{MAX_SPAN_SECONDS, Sighting};
use super::snapshots::difference;

/// An entity may be drawn a second back, then run on for a quarter of one, and return in another.
const AT_REST_SECONDS: f64 = 1.5;

/// Whether `drawn` is this `fraction` of the way between two codes, to within rounding.
fn is_between(column: &Column, [from, to, drawn]: [f64; 3], fraction: f64) -> bool {
    let turn = f64::from(column.last_code) + 1.0;
    let short_way = |steps: f64| (steps + turn / 2.0).rem_euclid(turn) - turn / 2.0;
    match column.shape {
        Shape::Discrete => drawn == from,
        Shape::Number | Shape::Position => (drawn - from - (to - from) * fraction).abs() <= 1.0,
        Shape::Angle => {
            let way = short_way(to - from);
            // Half a turn has no short way.
            way.abs() * 2.0 + 1.0 >= turn || short_way(drawn - from - way * fraction).abs() <= 1.0
        }
        // Its codes mean other parts as it turns.
        Shape::Rotation => true,
    }
}

impl Umpire<'_> {
    /// The client that is awake has drawn a scene.
    pub(crate) fn check_drawing(&mut self, drawn: &Sighting, mirror: &Mirror, layout: &Layout) {
        let Some(index) = self.own().stay else { return };
        let decoded = &mut self.stays[index].decoded;
        while decoded.get(1).is_some_and(|next| next.tick() as f64 <= drawn.tick) {
            decoded.pop_front();
        }
        let Some(entities) = &drawn.entities else { return };
        if drawn.tick < mirror.tick() as f64 + AT_REST_SECONDS * self.rate() as f64 {
            if let Some(what) = self.stray_field(index, drawn.tick, entities, layout) {
                self.stays[index].complaints.drawing.get_or_insert(what);
            }
        } else if let Some((id, what)) = entities
            .iter()
            .find_map(|(id, row)| Some((id, difference(layout, row, mirror.get(*id)?)?)))
        {
            let what = format!("still drew entity {id} away from its last snapshot: {what}");
            self.violate("wrong-drawing", what);
        }
    }

    fn stray_field(
        &self,
        stay: usize,
        tick: f64,
        entities: &[(u32, Vec<u32>)],
        layout: &Layout,
    ) -> Option<String> {
        let stay = &self.stays[stay];
        let (before, after) = (stay.decoded.front()?, stay.decoded.get(1)?);
        let span = (after.tick() - before.tick()) as f64;
        let fraction = (tick - before.tick() as f64) / span;
        if fraction < 0.0 || span > MAX_SPAN_SECONDS * self.rate() as f64 {
            return None;
        }
        let mut exact = stay.interest.iter().filter(|(_, from)| *from as f64 <= tick);
        exact.find_map(|&(id, _)| {
            let (_, drawn) = &entities[entities.binary_search_by_key(&id, |(it, _)| *it).ok()?];
            let rows = [before.get(id)?, after.get(id)?, drawn];
            let is_one_kind = rows.iter().all(|row| row[0] == drawn[0]);
            let is_stray =
                |it: &Column| !is_between(it, rows.map(|row| row[it.place].into()), fraction);
            let field = layout.columns(drawn).filter(|_| is_one_kind).find(is_stray)?.field;
            Some(format!("drew `{field}` of entity {id} as it never was at tick {tick:.2}"))
        })
    }
}
