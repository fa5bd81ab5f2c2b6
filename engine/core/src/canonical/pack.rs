//! Bytes that are known to read back as the value that they were made from.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::survey::Survey;
use super::{Error, Form, compact, named};
use crate::{Input, Snapshot, Value, diff};

/// A hash map of two entries keeps its order by chance in every other trial.
const ORDER_TRIALS: usize = 24;

/// A large state gets fewer trials, so as not to hold up the game.
const MAX_TRIAL_BYTES: usize = 2 << 20;

/// The bytes to send or store for `value`. They are its canonical bytes if those read back as it,
/// and are otherwise in the named form.
///
/// # Errors
/// If the value cannot be serialised, or no bytes give it back. The error has the field's path.
pub fn pack<T: Snapshot>(value: &T) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    if Form::of::<T>() == Form::Compact {
        let has_unknown_order = compact::encode_noting_order(value, &mut bytes)?;
        if let Some(read) = read_back::<T>(&bytes) {
            let ordered = has_unknown_order.then(|| in_its_own_order(value, &read)).flatten();
            return Ok(ordered.unwrap_or(bytes));
        }
    }
    pack_named(value)
}

#[inline(always)]
fn read_back<T: Snapshot>(compact_bytes: &[u8]) -> Option<T> {
    let read = compact::decode(compact_bytes).ok().filter(|_| !named::is_named(compact_bytes))?;
    (compact::encodes_to(&read, compact_bytes) == Ok(true)).then_some(read)
}

#[cold]
fn pack_named<T: Snapshot>(value: &T) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    named::encode(value, &mut bytes)?;
    let read: T = unpack(&bytes)?;
    if !Form::Named.encodes_to(&read, &bytes)? {
        return Err(changed(value, &read, &bytes));
    }
    Ok(in_its_own_order(value, &read).unwrap_or(bytes))
}

/// `bytes` are those of `value`, in the named form.
fn changed<T: Serialize>(value: &T, read: &T, bytes: &[u8]) -> Error {
    let trees = Value::of(value).ok().zip(Value::of(read).ok());
    let Some(first) = trees.and_then(|(ours, theirs)| diff(&ours, &theirs, 1).pop()) else {
        // To read only as far as the two are alike ends with an error at the field that differs.
        let mut again = Vec::new();
        let _ = named::encode(read, &mut again);
        let alike = bytes.iter().zip(&again).take_while(|(a, b)| a == b).count();
        let path = unpack::<IgnoredAny>(&bytes[..alike]).err().map(|it| it.path().to_owned());
        return Error::changed(path.unwrap_or_default(), "it is read as another type or variant");
    };
    let [from, to] = [first.local, first.remote]
        .map(|side| side.map_or("missing".to_owned(), |value| value.to_string()));
    Error::changed(first.path, format_args!("it is written as {from:.60}, and read as {to:.60}"))
}

/// The bytes of `value` with its maps of unknown order as they iterate, if one of those keeps the
/// order that it is read in. A hash map does not, and its order would make each run's packets differ.
#[cold]
fn in_its_own_order<T: Snapshot>(value: &T, read_sorted: &T) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    named::encode(value, &mut bytes).ok()?;
    let sum = crc32fast::hash(&bytes);
    bytes.clear();
    let orders = named::encode_as_iterated(value, sum, &mut bytes).ok()?;
    let mut lost = &orders - &named::unknown_orders(read_sorted).ok()?;
    for _ in 0..(MAX_TRIAL_BYTES / bytes.len()).clamp(2, ORDER_TRIALS) {
        if lost.is_empty() {
            break;
        }
        lost = &lost & &named::unknown_orders(&unpack_exactly::<T>(&bytes).ok()?).ok()?;
    }
    (!lost.is_empty()).then_some(bytes)
}

/// As [`pack`], but it replaces `out` from `start` on, and is quick for a plain input.
///
/// # Errors
/// If the input cannot be serialised, or no bytes give it back.
#[doc(hidden)]
#[inline(always)]
pub fn pack_input<I: Input>(start: usize, input: &I, out: &mut Vec<u8>) -> Result<(), Error> {
    // What owns no memory has no hash map in it.
    if !std::mem::needs_drop::<I>() {
        compact::encode_from(start, input, out)?;
        if read_back::<I>(&out[start..]).is_some() {
            return Ok(());
        }
    }
    pack_unusual_input(start, input, out)
}

#[inline(never)]
fn pack_unusual_input<I: Input>(start: usize, input: &I, out: &mut Vec<u8>) -> Result<(), Error> {
    out.truncate(start);
    if !compact::encode_noting_order(input, out)? && read_back::<I>(&out[start..]).is_some() {
        return Ok(());
    }
    let bytes = pack(input)?;
    // Two variants of an untagged enum can have the same bytes. An input with a NaN equals nothing.
    if named::is_named(&bytes) && input == &input.clone() && unpack::<I>(&bytes)? != *input {
        return Err(Error::changed(
            String::new(),
            "it is read as another value with the same bytes",
        ));
    }
    out.truncate(start);
    out.extend(bytes);
    Ok(())
}

/// Whether `bytes`, which [`pack`] gave, are those of `value`.
#[doc(hidden)]
#[inline]
pub fn packs_to<T: Serialize>(value: &T, bytes: &[u8]) -> bool {
    let form = if named::is_named(bytes) { Form::Named } else { Form::Compact };
    form.encodes_to(value, bytes) == Ok(true)
}

/// Reads a value, in either form, that takes up all of `bytes`.
///
/// # Errors
/// If the bytes are not those of a `T`.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    unpack_prefix(bytes).and_then(Error::if_left_over)
}

/// Reads a value, in either form, from the start of `bytes`. Gives it with the bytes after it.
///
/// # Errors
/// If the bytes do not start with those of a `T`.
#[doc(hidden)]
#[inline]
pub fn unpack_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    if named::is_named(bytes) { named::decode_prefix(bytes) } else { compact::decode_prefix(bytes) }
}

/// The value whose packed or canonical bytes are `bytes`, in this format or the first.
///
/// # Errors
/// If no `T` has these bytes.
pub fn unpack_exactly<T: Snapshot>(bytes: &[u8]) -> Result<T, Error> {
    let is_exact = |read: &T| {
        let mut own = Vec::new();
        match named::sum_of_sorted(bytes) {
            Some(sum) => named::encode(read, &mut own).is_ok() && crc32fast::hash(&own) == sum,
            None if packs_to(read, bytes) => true,
            None => compact::encode_as_format_1(read, &mut own).is_ok() && own == bytes,
        }
    };
    let exact = unpack(bytes).and_then(|read| match is_exact(&read) {
        true => Ok(read),
        false => Err(Error::changed(String::new(), "the type does not read back what it writes")),
    });
    match exact {
        Err(error) if !named::is_named(bytes) => compact::decode_across_gaps(bytes).ok_or(error),
        other => other,
    }
}

/// Whether a state could be sent to a peer and play on there as it would here.
///
/// # Errors
/// Why it could not, with the field's path.
#[doc(hidden)]
pub fn check_state<S: Snapshot>(state: &S) -> Result<(), Error> {
    Survey::of::<S>().refusal.map_or_else(|| pack(state).map(drop), Err)
}

/// Where the lowest byte of each number is, in the packed bytes of a `T`.
#[doc(hidden)]
pub fn number_offsets<T: DeserializeOwned>(bytes: &[u8]) -> Vec<usize> {
    match named::is_named(bytes) {
        true => named::number_offsets(bytes),
        false => compact::number_offsets::<T>(bytes),
    }
}
