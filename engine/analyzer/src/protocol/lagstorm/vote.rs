//! The majority of what packets say, since damaged ones say otherwise now and then.

#[derive(Clone, Default)]
pub(super) struct Vote<T>(pub(super) Option<T>, u32);

impl<T: PartialEq> Vote<T> {
    pub(super) fn add(&mut self, value: T) {
        match self {
            Self(Some(leader), lead) if *leader == value => *lead = lead.saturating_add(1),
            Self(_, 0) => *self = Self(Some(value), 1),
            Self(_, lead) => *lead -= 1,
        }
    }
}
