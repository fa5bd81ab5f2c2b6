//! What a game's `describe` wrote, as fields.

use std::collections::BTreeSet;

use lagstorm_core::{RAW_BYTES_FIELD, UNDESCRIBED_FIELD, Value};

/// Why there are no fields, when the game itself says that it is no state of its own.
pub const UNREADABLE_STATE: &str = "`describe` could not read it";

/// The fields of a JSON object, or why it is not one.
pub(crate) fn fields(json: &[u8]) -> Result<Vec<(String, Value)>, String> {
    if json.is_empty() {
        return Err(UNREADABLE_STATE.to_owned());
    }
    let tree = serde_json::from_slice(json)
        .or_else(|_| serde_json::from_slice(&quote_non_finite(json)))
        .map_err(|error| format!("what `describe` wrote is not JSON: {error}"))?;
    if let Some(name) = repeated_name(&tree) {
        return Err(format!("`describe` wrote {name:?} twice in one object"));
    }
    match tree {
        Value::Object(fields) => Ok(fields),
        _ => Err("what `describe` wrote is not a JSON object".to_owned()),
    }
}

/// `printf` writes `nan` and `inf`, and those are just what a desync's dump must show.
fn quote_non_finite(json: &[u8]) -> Vec<u8> {
    let (mut quoted, mut rest) = (Vec::new(), json);
    while let Some(&first) = rest.first() {
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.()".contains(byte);
        let length = match first {
            b'"' => length_of_string(rest),
            _ => rest.iter().take_while(is_in_word).count().max(1),
        };
        let word;
        (word, rest) = rest.split_at(length);
        quoted.extend_from_slice(match &*word.to_ascii_lowercase() {
            b"nan" | b"-nan" | b"-nan(ind)" => b"\"NaN\"",
            b"inf" | b"infinity" => b"\"Infinity\"",
            b"-inf" | b"-infinity" => b"\"-Infinity\"",
            _ => word,
        });
    }
    quoted
}

fn length_of_string(json: &[u8]) -> usize {
    let mut at = 1;
    while at < json.len() && json[at] != b'"' {
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    json.len().min(at + 1)
}

fn repeated_name(tree: &Value) -> Option<&str> {
    match tree {
        Value::List(items) => items.iter().find_map(repeated_name),
        Value::Object(fields) => {
            let mut seen = BTreeSet::from([RAW_BYTES_FIELD, UNDESCRIBED_FIELD]);
            fields.iter().find_map(|(name, value)| match seen.insert(name) {
                true => repeated_name(value),
                false => Some(name),
            })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_that_json_lacks_are_read_but_not_inside_text() {
        let read = fields(br#"{"nan": [-nan, inf,-INF, 1e+3], "a\" inf": "nan"}"#).unwrap();
        assert_eq!(
            Value::Object(read).to_string(),
            r#"{"nan":["NaN","Infinity","-Infinity",1000.0],"a\" inf":"nan"}"#
        );
        assert!(fields(br#"{"x": "cut\"#).unwrap_err().contains("is not JSON"));
    }
}
