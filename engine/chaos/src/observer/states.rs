//! `expect.state`: assertions on the game's own confirmed states.

use std::ops::Range;

use lagstorm_core::{UNDESCRIBED_FIELD, Value};
use lagstorm_scenario::{Scenario, StateAssertion, When};

use super::windows;
use crate::observer::datum;
use crate::observer::expectations::{Miss, NOT_JUDGED};
use crate::report::Violation;
use crate::report::wording::shown;
use crate::sim::micros;

const MISTAKEN: &str = "does not fit the state";

/// Whether it is of an assertion that the game's states have no way to meet or miss.
pub(crate) fn is_a_mistake(violation: &Violation) -> bool {
    violation.cause.ends_with(MISTAKEN)
}

/// What one state gave.
#[derive(Clone)]
enum Finding {
    /// It lacks the path, for this reason.
    Absent(String),
    /// It has the path, but with nothing that `not_equals` could equal, for this reason.
    Unlike(String),
    Holds,
    /// This field has this value.
    Breaks(String, Value),
}

impl Finding {
    fn is_judged(&self) -> bool {
        matches!(self, Self::Holds | Self::Breaks(..))
    }
}

/// One assertion, and what has been seen of it.
struct Watch {
    assertion: StateAssertion,
    /// Its position in `during`, if it is there.
    window: Option<usize>,
    span: Range<u64>,
    /// For each peer: the frame that matters most so far, and what it gave.
    seen: Vec<Option<(u64, Finding)>>,
    /// The peer and frame of the first state that lacked the path, and why it did.
    first_absence: Option<(usize, u64, String)>,
}

#[derive(Default)]
pub(super) struct States(Vec<Watch>);

impl States {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let whole = (None, 0..micros(scenario.duration), &scenario.expect);
        let windows = scenario.expect.during.iter().enumerate();
        let parts = windows.map(|(index, it)| (Some(index), windows::span_of(it), &it.expect));
        let watches = [whole].into_iter().chain(parts).flat_map(|(window, span, expect)| {
            expect.state.iter().map(move |assertion| Watch {
                assertion: assertion.clone(),
                window,
                span: span.clone(),
                seen: vec![None; scenario.peers.len()],
                first_absence: None,
            })
        });
        Self(watches.collect())
    }

    pub(super) fn are_wanted(&self, now: u64, frame: u64) -> bool {
        self.0.iter().any(|watch| watch.wants(now, frame))
    }

    pub(super) fn note(&mut self, peer: usize, now: u64, frame: u64, state: &Value) {
        for watch in self.0.iter_mut().filter(|watch| watch.wants(now, frame)) {
            let finding = judge(&watch.assertion, state);
            if let Finding::Absent(cause) = &finding {
                watch.first_absence.get_or_insert_with(|| (peer, frame, cause.clone()));
            }
            let stands = matches!(
                (watch.assertion.when, &watch.seen[peer], &finding),
                (When::Always, Some((_, Finding::Breaks(..))), _)
                    | (When::Sometimes, Some((_, Finding::Holds)), _)
            ) || matches!(watch.assertion.when, When::Always | When::Sometimes)
                && watch.seen[peer].is_some()
                && !finding.is_judged();
            if !stands {
                watch.seen[peer] = Some((frame, finding));
            }
        }
    }

    pub(super) fn unmet(&self, scenario: &Scenario) -> Vec<Violation> {
        let violation = |watch: &Watch| {
            let (way, message) = watch.missed(scenario)?;
            let way = format!("{} {way}", watch.assertion.path);
            Some(match watch.window.map(|index| &scenario.expect.during[index]) {
                Some(window) => windows::violation(window, "state", Miss { way, message }),
                None => Violation::unmet("state", &way, message),
            })
        };
        self.0.iter().filter_map(violation).collect()
    }
}

impl Watch {
    fn wants(&self, now: u64, frame: u64) -> bool {
        self.span.contains(&now)
            && !matches!(self.assertion.when, When::Frame(only) if only != frame)
    }

    /// A field that must always have some value must be there. A `*` is for what comes and goes.
    fn missed_by_absence(&self, scenario: &Scenario) -> Option<(&'static str, String)> {
        let StateAssertion { path, when, equals, at_least, at_most, .. } = &self.assertion;
        let needs_a_value = equals.is_some() || at_least.is_some() || at_most.is_some();
        let is_required =
            needs_a_value && *when == When::Always && !path.split('/').any(|it| it == "*");
        let (peer, frame, cause) = self.first_absence.as_ref().filter(|_| is_required)?;
        let name = &scenario.peers[*peer].name;
        let message = format!(
            "{name}'s frame {frame} has no {path}: {cause}; use a `*` for what comes and goes"
        );
        Some(("is absent at times", message))
    }

    /// The way in which it was missed, and a message.
    fn missed(&self, scenario: &Scenario) -> Option<(&'static str, String)> {
        let StateAssertion { path, when, .. } = &self.assertion;
        let seen = self.seen.iter().zip(&scenario.peers);
        let mut seen: Vec<_> =
            seen.filter_map(|(it, peer)| Some((it.as_ref()?, &peer.name))).collect();
        let newest = seen.iter().map(|((frame, _), _)| *frame).max();
        match when {
            // A peer that has gone has an earlier end than the match.
            When::End => seen.retain(|((frame, _), _)| Some(*frame) == newest),
            When::Sometimes if seen.iter().any(|((_, it), _)| matches!(it, Finding::Holds)) => {
                return None;
            }
            _ => {}
        }
        // What breaks it first, or else shows that it was judged at all.
        let ((frame, finding), name) = match seen
            .into_iter()
            .min_by_key(|((frame, it), _)| (!it.is_judged(), matches!(it, Finding::Holds), *frame))
        {
            Some(first) => first,
            None => {
                let state = if let When::Frame(frame) = when {
                    format!("frame {frame}")
                } else {
                    "a state".to_owned()
                };
                return Some((
                    NOT_JUDGED,
                    format!("no peer saved and confirmed {state} to judge {path} in"),
                ));
            }
        };
        let wanted = wanted(&self.assertion);
        Some(match finding {
            Finding::Holds => return self.missed_by_absence(scenario),
            Finding::Absent(cause) => (
                if cause.contains(" has no field ") { MISTAKEN } else { "is absent" },
                format!("the state has no {path}: {cause}"),
            ),
            Finding::Unlike(cause) => (MISTAKEN, format!("`not_equals` could never fail: {cause}")),
            Finding::Breaks(field, value) if *when == When::Sometimes => (
                "never holds",
                format!("{path} was never {wanted}; in frame {frame} {field} was {}", shown(value)),
            ),
            Finding::Breaks(field, value) => (
                "is wrong",
                format!(
                    "{field} was {} in {name}'s frame {frame}, expected {wanted}",
                    shown(value)
                ),
            ),
        })
    }
}

fn wanted(StateAssertion { equals, not_equals, at_least, at_most, .. }: &StateAssertion) -> String {
    let parts = [
        equals.as_ref().map(ToString::to_string),
        not_equals.as_ref().map(|it| format!("other than {it}")),
        at_least.map(|it| format!("at least {it}")),
        at_most.map(|it| format!("at most {it}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}

/// With a `*`, it must hold of every item; or, for `sometimes`, of any.
fn judge(assertion: &StateAssertion, state: &Value) -> Finding {
    let StateAssertion { path, when, equals, not_equals, at_least, at_most, .. } = assertion;
    let holds = |value: &Value| {
        let order = |bound: f64| datum::compare(value, bound);
        equals.as_ref().is_none_or(|it| datum::is_equal(value, it))
            && not_equals.as_ref().is_none_or(|it| !datum::is_equal(value, it))
            && at_least.is_none_or(|least| order(least).is_some_and(|it| it.is_ge()))
            && at_most.is_none_or(|most| order(most).is_some_and(|it| it.is_le()))
    };
    // A field may come and go, but one that could not be shown must not pass for gone.
    if let Value::Object(fields) = state
        && let Some((name, why)) = fields.first().filter(|(name, _)| name == UNDESCRIBED_FIELD)
    {
        return Finding::Breaks(format!("/{name}"), why.clone());
    }
    let fields = match datum::fields_at(state, path) {
        Ok(fields) => fields,
        Err(cause) => return Finding::Absent(cause),
    };
    let misfit =
        |(field, value): &(String, &Value)| datum::misfit(field, value, not_equals.as_ref()?);
    if let Some(mut causes) = fields.iter().map(misfit).collect::<Option<Vec<_>>>() {
        Finding::Unlike(causes.swap_remove(0))
    } else if *when == When::Sometimes && fields.iter().any(|(_, it)| holds(it)) {
        Finding::Holds
    } else {
        (fields.into_iter().find(|(_, value)| !holds(value)))
            .map_or(Finding::Holds, |(field, value)| Finding::Breaks(field, value.clone()))
    }
}
