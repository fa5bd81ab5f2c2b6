//! Whether the order of a collection is part of its value.
//!
//! Serde passes every map through one method, and sets and lists through another. The type of the
//! iterator is all that tells them apart.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// A hash map's or hash set's: equal values differ in it.
    Unspecified,
    /// A B-tree's: it follows from the keys.
    ByKey,
    /// An `IndexMap`'s: it is part of the value.
    Inserted,
    /// It may be any of these. Such a map is sorted for a checksum, and `pack` finds out by
    /// experiment whether it can be sent so.
    Unknown,
}

impl Order {
    /// That of the collection that `I` iterates over. It compiles to a constant.
    #[inline]
    pub(crate) fn of<I>() -> Self {
        let name = std::any::type_name::<I>();
        if Self::is_of_a_hash_set::<I>()
            || name.starts_with("std::collections::hash::map::")
            || name.starts_with("hashbrown::map::")
        {
            Self::Unspecified
        } else if name.starts_with("alloc::collections::btree::") {
            Self::ByKey
        } else if name.starts_with("indexmap::") {
            Self::Inserted
        } else {
            Self::Unknown
        }
    }

    #[inline]
    pub(super) fn is_of_a_hash_set<I>() -> bool {
        let name = std::any::type_name::<I>();
        name.starts_with("std::collections::hash::set::") || name.starts_with("hashbrown::set::")
    }

    /// Whether equal values always iterate alike.
    #[inline]
    pub(super) fn is_fixed(self) -> bool {
        matches!(self, Self::ByKey | Self::Inserted)
    }
}
