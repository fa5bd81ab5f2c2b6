//! In what way two states differ that should be the same.

use std::fmt::{self, Display};

use lagstorm_core::{Difference, Value, diff, pointer_step};
use serde::Serialize;

const MAX_DIFFERENCES: usize = 100;

/// A number this near to one of this process's own addresses is taken for another.
const ADDRESS_REACH: u128 = 1 << 32;

/// A field's path, or none for the whole value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(pub(super) String);

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_empty() { "the whole value" } else { &self.0 })
    }
}

/// One field, and its two values.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub(super) place: Place,
    pub(super) from: String,
    pub(super) to: String,
}

pub(super) enum Contrast {
    /// A list has the same items in another order.
    Order(Place),
    /// A number is a memory address in both.
    Address(Place),
    /// Anything else.
    Values(Change),
}

impl Contrast {
    /// `None` if no field differs.
    pub(super) fn of<T: Serialize>(ours: &T, theirs: &T) -> Option<Self> {
        Self::between(&Value::of(ours).ok()?, &Value::of(theirs).ok()?)
    }

    pub(super) fn between(ours: &Value, theirs: &Value) -> Option<Self> {
        let differences = diff(ours, theirs, MAX_DIFFERENCES);
        let is_of_addresses = |it: &&Difference| is_address(&it.local) && is_address(&it.remote);
        if let Some(difference) = differences.iter().find(is_of_addresses) {
            return Some(Self::Address(Place(difference.path.clone())));
        }
        let change = Change::of(differences.first()?);
        let reordered = reorderings(ours, theirs).into_iter().next();
        Some(reordered.map_or(Self::Values(change), Self::Order))
    }
}

impl Change {
    /// The first field that differs.
    pub(super) fn first<T: Serialize>(from: &T, to: &T) -> Option<Self> {
        diff(&Value::of(from).ok()?, &Value::of(to).ok()?, 1).first().map(Self::of)
    }

    fn of(difference: &Difference) -> Self {
        let shown = |value: &Option<Value>| {
            format!("{:.60}", value.as_ref().map_or("missing".to_owned(), Value::to_string))
        };
        let (from, to) = (shown(&difference.local), shown(&difference.remote));
        Self { place: Place(difference.path.clone()), from, to }
    }
}

fn is_address(value: &Option<Value>) -> bool {
    static IN_THE_PROGRAM: u8 = 0;
    let Some(Value::Integer(number)) = *value else { return false };
    let (on_the_stack, on_the_heap) = (0_u8, Box::new(0_u8));
    let known = [&raw const IN_THE_PROGRAM, &raw const on_the_stack, &raw const *on_the_heap];
    number > u32::MAX.into()
        && known.iter().any(|place| number.abs_diff(place.addr() as i128) < ADDRESS_REACH)
}

/// The lists and maps that hold the same items in both trees, but in another order.
pub(super) fn reorderings(ours: &Value, theirs: &Value) -> Vec<Place> {
    let within = |name: &str, ours, theirs| {
        let step = pointer_step(name);
        reorderings(ours, theirs).into_iter().map(move |place| Place(step.clone() + &place.0))
    };
    match (ours, theirs) {
        _ if ours == theirs => Vec::new(),
        (Value::List(_), Value::List(_)) | (Value::Object(_), Value::Object(_))
            if outline(ours) == outline(theirs) && parts(ours) != parts(theirs) =>
        {
            vec![Place::default()]
        }
        (Value::List(ours), Value::List(theirs)) => (ours.iter().zip(theirs).enumerate())
            .flat_map(|(index, (ours, theirs))| within(&index.to_string(), ours, theirs))
            .collect(),
        (Value::Object(ours), Value::Object(theirs)) => (ours.iter().zip(theirs))
            .filter(|(ours, theirs)| ours.0 == theirs.0)
            .flat_map(|((name, ours), (_, theirs))| within(name, ours, theirs))
            .collect(),
        _ => Vec::new(),
    }
}

/// The outlines of a list's items or a map's entries, in their order.
fn parts(value: &Value) -> Vec<String> {
    match value {
        Value::List(items) => items.iter().map(outline).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("{name}:{}", outline(value))).collect()
        }
        leaf => vec![leaf.to_string()],
    }
}

/// Text that is the same for two trees that differ only in order, at any depth.
fn outline(value: &Value) -> String {
    let mut parts = parts(value);
    parts.sort_unstable();
    format!("({})", parts.join(","))
}
