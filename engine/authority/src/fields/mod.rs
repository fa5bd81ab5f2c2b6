//! How a game declares its fields. Each is seen as a few numbers, and the rest follows from those.

mod coding;
mod layout;
mod numbers;
mod schema;
mod shape;

pub use coding::Coding;
pub(crate) use coding::Spec;
pub(crate) use layout::differ;
pub use layout::{Column, Layout};
pub use numbers::Numbers;
pub use schema::Schema;
pub use shape::Shape;

/// A type whose fields are sent to clients.
///
/// ```
/// use lagstorm_authority::{Coding, Fields, Replicated};
///
/// #[derive(Clone, Default)]
/// struct Ship {
///     position: [f32; 3],
///     heading: f32,
///     is_burning: bool,
///     lives: u8,
/// }
///
/// impl Replicated for Ship {
///     fn fields(&mut self, fields: &mut Fields<'_>) {
///         fields.latest("position", &mut self.position, Coding::position(-500..=500, 0.01));
///         fields.latest("heading", &mut self.heading, Coding::angle(10));
///         fields.latest("is_burning", &mut self.is_burning, Coding::flag());
///         fields.reliable("lives", &mut self.lives, Coding::integer(0..=9));
///     }
/// }
/// ```
pub trait Replicated: Clone + Default + 'static {
    /// Passes each field to `fields`: the same ones, in the same order, for every value of a kind.
    /// A field that is left out has its default on a client.
    fn fields(&mut self, fields: &mut Fields<'_>);

    /// For an enum, one value of each variant.
    fn kinds() -> Vec<Self> {
        vec![Self::default()]
    }
}

impl Replicated for () {
    fn fields(&mut self, _: &mut Fields<'_>) {}
}

/// Takes a value's fields, in [`Replicated::fields`].
pub struct Fields<'a>(Pass<'a>);

enum Pass<'a> {
    Declare(&'a mut Vec<Declaration>),
    /// Each has the numbers that no field has taken yet.
    Get(&'a mut [f64]),
    Set(&'a [f64]),
}

struct Declaration {
    name: &'static str,
    spec: Spec,
    is_reliable: bool,
}

const OTHER_FIELDS: &str = "`Replicated::fields` must pass the same fields each time";

impl Fields<'_> {
    /// A field whose newest value is sent whenever its entity's turn comes.
    pub fn latest<T>(&mut self, name: &'static str, value: &mut T, coding: Coding<'_, T>) {
        self.pass(Declaration { name, spec: coding.spec, is_reliable: false }, value, &coding);
    }

    /// A field whose change does not wait for its entity's turn, and is sent again as soon as it is
    /// known to be lost. Of several changes that overlap on their way, only the last is sure to
    /// be seen; use a message where each one counts.
    pub fn reliable<T>(&mut self, name: &'static str, value: &mut T, coding: Coding<'_, T>) {
        self.pass(Declaration { name, spec: coding.spec, is_reliable: true }, value, &coding);
    }

    #[inline]
    fn pass<T>(&mut self, declaration: Declaration, value: &mut T, coding: &Coding<'_, T>) {
        let own = ..coding.spec.count;
        match &mut self.0 {
            Pass::Declare(declared) => declared.push(declaration),
            Pass::Get(rest) => coding.get(value, rest.split_off_mut(own).expect(OTHER_FIELDS)),
            Pass::Set(rest) => coding.set(value, rest.split_off(own).expect(OTHER_FIELDS)),
        }
    }
}
