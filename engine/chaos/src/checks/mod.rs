//! The checks on Lagstorm's engines and on nodes. What both modes need is here, beside each mode's own.

pub(crate) mod authority;
pub(crate) mod forgeries;
pub(crate) mod messages;
pub(crate) mod return_address;
pub(crate) mod rollback;
