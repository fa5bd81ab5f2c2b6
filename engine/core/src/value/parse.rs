//! JSON to a [`Value`]. Numbers are read from their own text, as serde would round wide integers.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Value;

const MAX_DEPTH: u32 = 256;

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        parse(&Box::<RawValue>::deserialize(json)?, 0).map_err(de::Error::custom)
    }
}

fn parse(json: &RawValue, depth: u32) -> serde_json::Result<Value> {
    if depth > MAX_DEPTH {
        return Err(de::Error::custom(format_args!("a value nests deeper than {MAX_DEPTH}")));
    }
    let text = json.get();
    Ok(match text.bytes().next() {
        Some(b'n') => Value::Null,
        Some(b't' | b'f') => Value::Bool(text == "true"),
        Some(b'"') => Value::Text(serde_json::from_str(text)?),
        Some(b'[') => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter();
            Value::List(items.map(|item| parse(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let fields = serde_json::Deserializer::from_str(text).deserialize_map(InOrder)?;
            let fields = fields.into_iter().map(|(key, item)| Ok((key, parse(item, depth + 1)?)));
            Value::Object(fields.collect::<serde_json::Result<_>>()?)
        }
        _ => match text.parse() {
            Ok(integer) => Value::Integer(integer),
            Err(_) => Value::F64(text.parse().map_err(de::Error::custom)?),
        },
    })
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_the_order_of_fields_survive() {
        let value = ((i128::MIN, u128::MAX, u64::MAX), (0.1_f32, -0.0_f64, 5e-324, f64::NAN));
        let json = format!(r#"{{"z":{},"a":[null,true]}}"#, Value::of(&value).unwrap());
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap().to_string(), json);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let json = "[".repeat(5000) + &"]".repeat(5000);
        assert!(serde_json::from_str::<Value>(&json).unwrap_err().to_string().contains("nests"));
    }
}
