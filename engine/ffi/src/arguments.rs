//! A caller's pointers and numbers, checked as far as they can be.

use std::ffi::c_char;

use lagstorm_gamelib::optional_text;
use lagstorm_rollback::PeerId;

use crate::LagstormStatus;
use crate::status::Failure;

fn null(name: &str) -> String {
    format!("`{name}` is NULL")
}

/// # Safety
/// `items` is null, or points to `count` items that outlive the result.
pub(crate) unsafe fn slice<'a, T>(
    items: *const T,
    count: usize,
    name: &str,
) -> Result<&'a [T], String> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(format!("`{name}` cannot be {count} long"))
        }
        // SAFETY: as the caller promises.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// # Safety
/// As for [`optional_text`].
pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str, String> {
    // SAFETY: as the caller promises.
    unsafe { optional_text(text, name) }?.ok_or_else(|| null(name))
}

/// Somewhere to put a result. It may hold anything until then.
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    /// # Safety
    /// `place` is null, or can be written for as long as the result lasts.
    pub(crate) unsafe fn new(place: *mut T, name: &str) -> Result<Self, String> {
        if place.is_null() { Err(null(name)) } else { Ok(Self(place)) }
    }

    pub(crate) fn set(&self, value: T) {
        // SAFETY: as `new` was promised.
        unsafe { self.0.write(value) };
    }
}

/// Where to put the address and the size of some bytes.
pub(crate) struct OutBytes(Out<*const u8>, Out<usize>);

impl OutBytes {
    /// # Safety
    /// As for [`Out::new`].
    pub(crate) unsafe fn new(bytes: *mut *const u8, size: *mut usize) -> Result<Self, String> {
        // SAFETY: as the caller promises.
        unsafe { Ok(Self(Out::new(bytes, "bytes")?, Out::new(size, "size")?)) }
    }

    pub(crate) fn set(&self, bytes: Option<&[u8]>) -> LagstormStatus {
        self.0.set(bytes.map_or(std::ptr::null(), <[u8]>::as_ptr));
        self.1.set(bytes.map_or(0, <[u8]>::len));
        bytes.map_or(LagstormStatus::Empty, |_| LagstormStatus::Ok)
    }
}

pub(crate) fn no_such_peer(peer: u32) -> Failure {
    Failure(LagstormStatus::NoSuchPeer, format!("peer {peer} is not another peer in this match"))
}

pub(crate) fn peer_id(peer: u32) -> Result<PeerId, Failure> {
    u16::try_from(peer).map(PeerId::new).map_err(|_| no_such_peer(peer))
}

/// The value that stands at `number` in a C enum.
pub(crate) fn choose<T: Copy>(number: u32, values: &[T], name: &str) -> Result<T, String> {
    let most = values.len() - 1;
    let refusal = || format!("`{name}` is {number}, but must be from 0 to {most}");
    values.get(number as usize).copied().ok_or_else(refusal)
}
