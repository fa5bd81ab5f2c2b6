//! Links and access lines under the events that are in force, for the simulator and the proxy alike.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_link::{Arrival, Conditions, Fate, Link, derive_seed};

use crate::blend::Blend;
use crate::{Action, Event, LinkSettings, Scenario, Side};

/// The beginning or end of an event that changes links or lines.
#[derive(Clone, Copy)]
pub struct LinkChange {
    /// When it is due.
    pub at: Duration,
    /// The event's index in the scenario.
    pub event: usize,
    /// False if the event ends.
    pub begins: bool,
}

/// The changes to some of a scenario's links and lines that are yet to come.
pub struct LinkChanges(Vec<LinkChange>);

impl LinkChanges {
    /// Those of the wanted events. The scenario is one that [`Scenario::for_seed`] gave.
    pub fn of(scenario: &Scenario, is_wanted: impl Fn(&Action) -> bool) -> Self {
        let mut changes = Vec::new();
        for (index, event) in scenario.events.iter().enumerate() {
            if event.action.is_on_the_network() && is_wanted(&event.action) {
                let begin = LinkChange { at: event.at, event: index, begins: true };
                let end = |lasts| LinkChange { at: event.at + lasts, begins: false, ..begin };
                changes.extend(std::iter::once(begin).chain(event.lasts.map(end)));
            }
        }
        // At one moment they keep the file's order, as they do in a run.
        changes.sort_by_key(|change| change.at);
        changes.reverse();
        Self(changes)
    }

    /// Takes the next change, if it is due by `now`.
    pub fn pop_due(&mut self, now: Duration) -> Option<LinkChange> {
        self.0.pop_if(|change| change.at <= now)
    }
}

/// A packet on its way from one machine to another: up a line, across the backbone and down a line.
#[derive(Clone, Copy, Debug)]
pub struct Transit {
    /// The places of the legs that it has yet to cross, the next last.
    legs: [u32; 3],
    legs_left: u8,
}

impl Transit {
    /// Whether it has just one leg to go.
    #[inline]
    pub fn is_on_its_last_leg(self) -> bool {
        self.legs_left == 1
    }

    /// The place of the leg that it crosses next.
    #[inline]
    pub fn next_leg(self) -> usize {
        self.legs[usize::from(self.legs_left) - 1] as usize
    }

    /// The places of the legs that it has yet to cross, in no order.
    pub fn legs(self) -> impl Iterator<Item = usize> {
        self.legs.into_iter().take(self.legs_left.into()).map(|place| place as usize)
    }

    /// Where a packet stands that has come this far as `so_far`, and has met `fate` on its next leg.
    #[inline]
    pub fn after(self, so_far: Arrival, fate: Fate) -> Progress {
        match fate {
            Fate::Arrives(next) if self.is_on_its_last_leg() => {
                Progress::Ended(Fate::Arrives(so_far.and_then(next)))
            }
            Fate::Arrives(next) => Progress::Between(
                Self { legs_left: self.legs_left - 1, ..self },
                so_far.and_then(next),
            ),
            Fate::Lost(_) => Progress::Ended(fate),
        }
    }
}

/// Where a packet stands after a leg.
#[derive(Clone, Copy)]
pub enum Progress {
    /// This is its fate from end to end.
    Ended(Fate),
    /// It reaches its next leg so. That leg may be shared, so it must be crossed at that time and no sooner.
    Between(Transit, Arrival),
}

#[derive(Clone, Copy)]
enum Span {
    /// From one machine to another, by position.
    Backbone(usize, usize),
    Line(usize, Side),
}

struct Leg {
    link: Link,
    /// Until then a ramp is moving its numbers.
    ramps_until_micros: u64,
    plan: Box<Plan>,
}

/// What a leg's conditions are worked out from.
struct Plan {
    span: Span,
    before_events: Conditions,
    /// The events in force that change it, in the order that they began. One that ramps has the numbers
    /// that it found.
    active: Vec<(usize, Option<Box<LinkSettings>>)>,
}

/// Some of a scenario's links and lines. The caller says when each event begins and ends.
pub struct Schedule<'a> {
    scenario: &'a Scenario,
    seed: u64,
    legs: Vec<Leg>,
    /// The place of each side of each copy of a line.
    lines: BTreeMap<(usize, Side, usize), u32>,
    /// For a leg that is added later.
    past: Vec<LinkChange>,
}

impl<'a> Schedule<'a> {
    /// One with no leg yet, and no event in force. The scenario is one that [`Scenario::for_seed`] gave.
    pub fn new(scenario: &'a Scenario, seed: u64) -> Self {
        Self { scenario, seed, legs: Vec::new(), lines: BTreeMap::new(), past: Vec::new() }
    }

    /// Adds the way from one machine to another, and gives a packet that is about to take it. Each
    /// machine comes as its position and a number. Number 0 is the machine that a run has, and any other
    /// has copies of its links and line, with the same settings and their own random numbers.
    pub fn add(
        &mut self,
        (from, sender): (usize, usize),
        (to, receiver): (usize, usize),
    ) -> Transit {
        let scenario = self.scenario;
        let [up, down] = scenario.lines_between(from, to);
        let [from_name, to_name] = [from, to].map(|machine| scenario.machine_name(machine));
        let seed = derive_seed(derive_seed(self.seed, &format!("link/{from_name}")), to_name);
        let seed = of_copy(seed, sender << 16 | receiver);
        let legs = [
            down.map(|line| self.line(line, Side::Down, receiver)),
            Some(self.add_leg(Span::Backbone(from, to), seed, scenario.conditions(from, to))),
            up.map(|line| self.line(line, Side::Up, sender)),
        ];
        let mut transit = Transit { legs: [0; 3], legs_left: 0 };
        for place in legs.into_iter().flatten() {
            transit.legs[usize::from(transit.legs_left)] = place;
            transit.legs_left += 1;
        }
        transit
    }

    fn line(&mut self, index: usize, side: Side, copy: usize) -> u32 {
        if let Some(&place) = self.lines.get(&(index, side, copy)) {
            return place;
        }
        let line = &self.scenario.lines[index];
        let seed = of_copy(derive_seed(self.seed, &format!("line/{side:?}/{}", line.name)), copy);
        let place = self.add_leg(Span::Line(index, side), seed, line.settings.conditions(side));
        self.lines.insert((index, side, copy), place);
        place
    }

    fn add_leg(&mut self, span: Span, seed: u64, before_events: Conditions) -> u32 {
        let link = Link::new(seed, before_events.clone());
        let plan = Box::new(Plan { span, before_events, active: Vec::new() });
        let mut leg = Leg { link, ramps_until_micros: 0, plan };
        self.past.iter().for_each(|&change| leg.change(&self.scenario.events, change));
        self.legs.push(leg);
        self.legs.len() as u32 - 1
    }

    /// How many legs it has.
    pub fn legs(&self) -> usize {
        self.legs.len()
    }

    /// The leg at this place.
    #[inline]
    pub fn link(&self, place: usize) -> &Link {
        &self.legs[place].link
    }

    /// Decides the fate of a packet on the leg at this place.
    #[inline]
    pub fn send(&mut self, place: usize, now_micros: u64, payload_bytes: usize) -> Fate {
        let leg = &mut self.legs[place];
        if leg.ramps_until_micros > 0 {
            leg.work_out(&self.scenario.events, now_micros);
        }
        leg.link.send(now_micros, payload_bytes)
    }

    /// Makes each of `changes` that is due by `now`.
    pub fn catch_up(&mut self, changes: &mut LinkChanges, now: Duration) {
        while let Some(change) = changes.pop_due(now) {
            self.change(change);
        }
    }

    /// Begins or ends an event. When one ends, only its own change is undone.
    pub fn change(&mut self, change: LinkChange) {
        self.past.push(change);
        self.legs.iter_mut().for_each(|leg| leg.change(&self.scenario.events, change));
    }
}

fn of_copy(seed: u64, copy: usize) -> u64 {
    if copy == 0 { seed } else { derive_seed(seed, &format!("copy/{copy}")) }
}

fn micros(time: Duration) -> u64 {
    time.as_micros() as u64
}

impl Span {
    fn is_changed_by(self, action: &Action) -> bool {
        match self {
            Self::Backbone(from, to) => action.links().is_some_and(|it| it.contains(from, to)),
            Self::Line(line, _) => action.line().is_some_and(|it| it.index == line),
        }
    }

    /// What an action that changes it sets, as one layer.
    fn settings(self, action: &Action) -> Option<LinkSettings> {
        match (action, self) {
            (Action::Network(rule), _) => Some(rule.settings.clone()),
            (Action::Line { settings, .. }, Self::Line(_, side)) => {
                let [both, own] = settings.layers(side);
                Some(own.over(both))
            }
            _ => None,
        }
    }
}

impl Leg {
    fn change(&mut self, events: &[Event], LinkChange { at, event: index, begins }: LinkChange) {
        let (event, span, now_micros) = (&events[index], self.plan.span, micros(at));
        if !span.is_changed_by(&event.action) {
            return;
        }
        if self.ramps_until_micros > 0 {
            self.work_out(events, now_micros);
        }
        let active = &mut self.plan.active;
        // A repeat that never ends hides the one before it for good.
        let is_hidden =
            |other: usize| event.lasts.is_none() && events[other].position == event.position;
        active.retain(|&(other, _)| other != index && !is_hidden(other));
        if begins {
            let ramping = event.ramp.and_then(|_| span.settings(&event.action));
            let present = || self.link.conditions().in_plain_numbers(now_micros);
            active.push((index, ramping.map(|to| to.start_of_ramp(&present()).into())));
        }
        self.work_out(events, now_micros);
        if let (Action::Traffic { .. }, Span::Line(_, side)) = (&event.action, span) {
            let rate = |&(index, _): &(usize, _)| match events[index].action {
                Action::Traffic { rates, .. } => rates[side as usize],
                _ => 0,
            };
            let total = self.plan.active.iter().map(rate).fold(0, u64::saturating_add);
            self.link.set_other_traffic(now_micros, total);
        }
    }

    fn work_out(&mut self, events: &[Event], now_micros: u64) {
        let Plan { span, before_events, active } = &*self.plan;
        let mut conditions = before_events.clone();
        self.ramps_until_micros = 0;
        for (index, found) in active {
            let Event { at, ramp, action, .. } = &events[*index];
            let (start, end) = (micros(*at), micros(*at + ramp.unwrap_or_default()));
            match (action, found.as_deref().filter(|_| now_micros < end), *span) {
                (Action::Cut(_) | Action::CutLine(_), ..) => conditions.is_cut = true,
                (_, Some(found), _) => {
                    let fraction = now_micros.saturating_sub(start) as f64 / (end - start) as f64;
                    let mut settings = span.settings(action).expect("only settings ramp");
                    settings.blend_from(found, &mut || fraction);
                    settings.apply_to(&mut conditions);
                    self.ramps_until_micros = self.ramps_until_micros.max(end);
                }
                (Action::Network(rule), ..) => rule.settings.apply_to(&mut conditions),
                (Action::Line { settings, .. }, _, Span::Line(_, side)) => {
                    settings.layers(side).into_iter().for_each(|it| it.apply_to(&mut conditions));
                }
                _ => {}
            }
        }
        self.link.carry_other_traffic(now_micros);
        self.link.set_conditions(conditions);
    }
}
