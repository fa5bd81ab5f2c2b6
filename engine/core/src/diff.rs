//! The fields in which two states differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::Value;

/// The last field of a state that is really bytes, which has them in hex. They are compared one by
/// one, but only if the fields that describe them are the same.
pub const RAW_BYTES_FIELD: &str = "$bytes";

/// Says why such a state lacks the fields that should describe it.
pub const UNDESCRIBED_FIELD: &str = "$undescribed";

const MAX_FIELD_NAME_CHARS: usize = 100;

/// One field that differs between two states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The field, as a JSON Pointer such as `/players/0/hp`.
    pub path: String,
    /// Its value in the first state, if it is there.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub local: Option<Value>,
    /// Its value in the second state, if it is there.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub remote: Option<Value>,
    /// For two floats that are not NaN: how many representable values apart they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ulps: Option<u64>,
}

/// A field that is there and `null` is not a missing one.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

/// The first `limit` fields that differ, in the order of the states' fields. Floats are compared as
/// the canonical bytes compare them.
///
/// If none does, it gives the maps whose keys are in another order, with the keys of each side.
pub fn diff(local: &Value, remote: &Value, limit: usize) -> Vec<Difference> {
    let mut walk = Walk { path: String::new(), found: Vec::new(), reordered: Vec::new(), limit };
    walk.compare(Some(local), Some(remote));
    if walk.found.is_empty() { walk.reordered } else { walk.found }
}

/// As [`diff`], for trees read from JSON. It gives no ULPs, as JSON does not say how wide a float was.
pub fn diff_as_read(local: &Value, remote: &Value, limit: usize) -> Vec<Difference> {
    let found = diff(local, remote, limit).into_iter();
    found.map(|difference| Difference { ulps: None, ..difference }).collect()
}

struct Walk {
    limit: usize,
    path: String,
    found: Vec<Difference>,
    reordered: Vec<Difference>,
}

impl Walk {
    fn compare(&mut self, local: Option<&Value>, remote: Option<&Value>) {
        let ulps = match (local, remote) {
            (Some(Value::List(a)), Some(Value::List(b))) => {
                for index in 0..a.len().max(b.len()) {
                    self.descend(&index.to_string(), a.get(index), b.get(index));
                }
                return;
            }
            (Some(Value::Object(a)), Some(Value::Object(b))) => return self.compare_fields(a, b),
            (Some(Value::F32(a)), Some(Value::F32(b))) if !(a.is_nan() || b.is_nan()) => {
                Some(rank(a.to_bits().into(), 32).abs_diff(rank(b.to_bits().into(), 32)))
            }
            (Some(Value::F64(a)), Some(Value::F64(b))) if !(a.is_nan() || b.is_nan()) => {
                Some(rank(a.to_bits(), 64).abs_diff(rank(b.to_bits(), 64)))
            }
            (Some(a), Some(b)) if a == b || (is_nan(a) && is_nan(b)) => return,
            _ => None,
        };
        if ulps != Some(0) {
            let (local, remote) = (local.cloned(), remote.cloned());
            self.found.push(Difference { path: self.path.clone(), local, remote, ulps });
        }
    }

    fn compare_fields(&mut self, local: &[(String, Value)], remote: &[(String, Value)]) {
        let mut unmatched: BTreeMap<&str, &Value> =
            remote.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let found_before = self.found.len();
        if found_before == 0
            && self.reordered.len() < self.limit
            && local.iter().zip(remote).any(|(ours, theirs)| ours.0 != theirs.0)
        {
            let [local, remote] = [local, remote].map(|fields| {
                Some(Value::List(fields.iter().map(|(key, _)| Value::Text(key.clone())).collect()))
            });
            self.reordered.push(Difference { path: self.path.clone(), local, remote, ulps: None });
        }
        for (key, value) in local {
            let theirs = unmatched.remove(key.as_str());
            match (key.as_str(), value, theirs) {
                (RAW_BYTES_FIELD, ..) if self.found.len() > found_before => {}
                (RAW_BYTES_FIELD, Value::Text(ours), Some(Value::Text(theirs))) => {
                    self.compare_bytes(ours, theirs);
                }
                _ => self.descend(key, Some(value), theirs),
            }
        }
        for (key, value) in remote.iter().filter(|(key, _)| unmatched.contains_key(key.as_str())) {
            self.descend(key, None, Some(value));
        }
    }

    fn compare_bytes(&mut self, local_hex: &str, remote_hex: &str) {
        let offsets = 0..local_hex.len().max(remote_hex.len()).div_ceil(2);
        let pairs =
            offsets.map(|at| (at, [local_hex, remote_hex].map(|it| it.get(2 * at..2 * at + 2))));
        let differing = pairs.filter(|(_, [local, remote])| local != remote);
        for (at, digits) in differing.take(self.limit.saturating_sub(self.found.len())) {
            let [local, remote] =
                digits.map(|it| i128::from_str_radix(it?, 16).ok().map(Value::Integer));
            let path = format!("{}/{RAW_BYTES_FIELD}/{at}", self.path);
            self.found.push(Difference { path, local, remote, ulps: None });
        }
    }

    fn descend(&mut self, key: &str, local: Option<&Value>, remote: Option<&Value>) {
        if self.found.len() >= self.limit {
            return;
        }
        let parent = self.path.len();
        self.path.push_str(&pointer_step(key));
        self.compare(local, remote);
        self.path.truncate(parent);
    }
}

/// What a JSON Pointer gains by going into the field `key`.
pub fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// `path`, cut in the middle to about `max_chars` if it is longer. The field's own name stays whole,
/// unless it is longer than 100 characters.
pub fn shortened_path(path: &str, max_chars: usize) -> String {
    let chars: Vec<char> = path.chars().collect();
    if chars.len() <= max_chars {
        return path.to_owned();
    }
    // In `/a/speed/0`, the field is `speed`.
    let is_an_index = |step: &str| step == "*" || step.bytes().all(|byte| byte.is_ascii_digit());
    let indices = path.rsplit('/').take_while(|step| is_an_index(step)).count();
    let name = path.rsplit('/').take(indices + 1).map(|step| step.chars().count() + 1);
    let least = name.sum::<usize>().min(MAX_FIELD_NAME_CHARS).min(chars.len());
    let steps_from = |from: usize| (from..chars.len() - least).find(|&at| chars[at] == '/');
    let tail = steps_from(chars.len() - max_chars * 2 / 3).unwrap_or(chars.len() - least);
    let room = max_chars.saturating_sub(chars.len() - tail + 3).max(max_chars / 4);
    let head = chars[..room].iter().rposition(|&c| c == '/').filter(|&at| at > 0);
    match head.map_or(room, |at| at + 1) {
        head if head + 3 >= tail => path.to_owned(),
        head => chars[..head].iter().chain(&['.'; 3]).chain(&chars[tail..]).collect(),
    }
}

fn is_nan(value: &Value) -> bool {
    matches!(value, Value::F32(x) if x.is_nan()) || matches!(value, Value::F64(x) if x.is_nan())
}

/// A float's position among all floats of its width, with `-0.0` just below `0.0`.
fn rank(bits: u64, width: u32) -> i64 {
    let sign = 1 << (width - 1);
    let magnitude = (bits & !sign) as i64;
    if bits & sign == 0 { magnitude } else { -1 - magnitude }
}
