//! Where a scenario's paths and values meet the game's own types.

use std::cmp::Ordering;

use lagstorm_core::{Input, Value};
use lagstorm_scenario::{Datum, find_name};
use serde_json::Value as Json;

/// Every field that a JSON Pointer with `*`s stands for, with its own pointer.
///
/// # Errors
/// Why there is none.
pub(crate) fn fields_at<'a>(
    state: &'a Value,
    path: &str,
) -> Result<Vec<(String, &'a Value)>, String> {
    let mut found = vec![(String::new(), state)];
    for step in path.split('/').filter(|step| !step.is_empty()) {
        let key = step.replace("~1", "/").replace("~0", "~");
        let (mut next, mut cause) = (Vec::new(), None);
        for (parent, value) in &found {
            let children = children_at(value, &key).unwrap_or_else(|why| {
                cause.get_or_insert_with(|| format!("{} {why}", place(parent)));
                Vec::new()
            });
            next.extend(children.into_iter().map(|(key, it)| (format!("{parent}/{key}"), it)));
        }
        found = next;
        if found.is_empty() {
            return Err(cause.unwrap_or_default());
        }
    }
    Ok(found)
}

fn children_at<'a>(value: &'a Value, key: &str) -> Result<Vec<(String, &'a Value)>, String> {
    match value {
        Value::List(items) if items.is_empty() => Err("is empty".to_owned()),
        Value::Object(fields) if fields.is_empty() => Err("is empty".to_owned()),
        Value::List(items) if key == "*" => {
            Ok(items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect())
        }
        Value::Object(fields) if key == "*" => {
            Ok(fields.iter().map(|(key, field)| (key.clone(), field)).collect())
        }
        Value::List(items) => match key.parse().ok().and_then(|index: usize| items.get(index)) {
            Some(item) => Ok(vec![(key.to_owned(), item)]),
            None => Err(format!("is a list, with items 0 to {}", items.len() - 1)),
        },
        Value::Object(fields) => {
            let (name, field) =
                field_named(fields, key).map_err(|cause| cause.replacen("unknown", "has no", 1))?;
            Ok(vec![(name.clone(), field)])
        }
        single => Err(format!("is {single}")),
    }
}

fn field_named<'a>(
    fields: &'a [(String, Value)],
    typed: &str,
) -> Result<&'a (String, Value), String> {
    let names = fields.iter().map(|(name, _)| name.as_str());
    let exact = names.clone().position(|name| name == typed);
    Ok(&fields[exact.map_or_else(|| find_name("field", typed, names), Ok)?])
}

/// `None` unless `value` is a number. A bound is first rounded as the value was.
pub(crate) fn compare(value: &Value, bound: f64) -> Option<Ordering> {
    match *value {
        Value::Integer(number) => (number as f64).partial_cmp(&bound),
        Value::F32(number) => number.partial_cmp(&(bound as f32)),
        Value::F64(number) => number.partial_cmp(&bound),
        _ => None,
    }
}

/// A map need give only the fields that it cares about.
pub(crate) fn is_equal(value: &Value, datum: &Datum) -> bool {
    match (value, datum) {
        (Value::List(items), Datum::List(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(a, b)| is_equal(a, b))
        }
        (Value::Object(fields), Datum::Map(wanted)) => wanted.iter().all(|(key, wanted)| {
            field_named(fields, key).is_ok_and(|(_, field)| is_equal(field, wanted))
        }),
        (Value::Text(text), Datum::Single(wanted)) => text == wanted,
        (_, Datum::Single(wanted)) => match (value, guess(wanted), wanted.parse::<i128>()) {
            (Value::Integer(number), _, Ok(wanted)) => *number == wanted,
            (Value::Bool(flag), Json::Bool(wanted), _) => *flag == wanted,
            (Value::Null, wanted, _) => wanted.is_null(),
            (_, wanted, _) => {
                wanted.as_f64().and_then(|it| compare(value, it)).is_some_and(Ordering::is_eq)
            }
        },
        _ => false,
    }
}

/// Why no value of the type of `field`'s could equal `datum`. An option or an enum may take other
/// forms, so it is given the benefit of the doubt.
pub(crate) fn misfit(field: &str, value: &Value, datum: &Datum) -> Option<String> {
    let is_variant = |fields: &[(String, Value)]| matches!(fields, [(name, _)] if name.starts_with(char::is_uppercase));
    match (value, datum) {
        (Value::Object(fields), Datum::Map(wanted)) if !is_variant(fields) => {
            wanted.iter().find_map(|(key, wanted)| match field_named(fields, key) {
                Ok((name, value)) => misfit(&format!("{field}/{name}"), value, wanted),
                // A map's keys come and go.
                Err(_) if key.starts_with(|c: char| c.is_ascii_digit()) => None,
                Err(cause) => {
                    Some(format!("{} {}", place(field), cause.replacen("unknown", "has no", 1)))
                }
            })
        }
        (Value::Integer(_) | Value::F32(_) | Value::F64(_), Datum::Single(text))
            if matches!(guess(text), Json::String(_) | Json::Bool(_)) =>
        {
            Some(format!("{} is a number, and {datum} is not", place(field)))
        }
        _ => None,
    }
}

fn place(pointer: &str) -> &str {
    if pointer.is_empty() { "the state" } else { pointer }
}

/// What a single value most likely is.
fn guess(text: &str) -> Json {
    let radix = [("0x", 16), ("0b", 2), ("", 10)].into_iter();
    let mut whole =
        radix.filter_map(|(mark, base)| i64::from_str_radix(text.strip_prefix(mark)?, base).ok());
    let number = whole.next().map(Json::from).or_else(|| text.parse::<u64>().ok().map(Json::from));
    let number =
        number.or_else(|| text.parse().ok().filter(|it: &f64| it.is_finite()).map(Json::from));
    number.unwrap_or_else(|| match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => true.into(),
        "false" | "no" | "off" => false.into(),
        "null" => Json::Null,
        _ => text.into(),
    })
}

/// The input that `press` stands for. The fields that it leaves out are neutral.
///
/// # Errors
/// Why it is not one of the game's inputs.
pub(crate) fn input<I: Input>(press: &Datum) -> Result<I, String> {
    let neutral = serde_json::to_value(I::default()).map_err(|error| error.to_string())?;
    let refusal = |cause: String| format!("{cause}; the game's neutral input is {neutral}");
    let input: I =
        serde_json::from_value(laid_over(press, &neutral)).map_err(|it| refusal(it.to_string()))?;
    // Serde passes over a field that it does not know.
    let taken = Value::of(&input).map_err(|error| error.to_string())?;
    check_fields(press, &taken).map_err(refusal).map(|()| input)
}

fn laid_over(datum: &Datum, neutral: &Json) -> Json {
    match (datum, neutral) {
        (Datum::Single(text), Json::String(_)) => text.as_str().into(),
        (Datum::Single(text), _) => guess(text),
        (Datum::List(items), _) => {
            items.iter().enumerate().map(|(index, item)| laid_over(item, &neutral[index])).collect()
        }
        (Datum::Map(entries), _) => {
            let mut fields = neutral.as_object().cloned().unwrap_or_default();
            for (typed, value) in entries {
                let names = || fields.keys().map(String::as_str);
                let known = find_name("field", typed, names()).ok().and_then(|it| names().nth(it));
                let name = known.unwrap_or(typed).to_owned();
                let value = laid_over(value, &neutral[&name]);
                fields.insert(name, value);
            }
            // Another variant of an enum takes the neutral one's place, rather than standing beside it.
            if let ([(variant, _)], Some(1)) =
                (&entries[..], neutral.as_object().map(|it| it.len()))
                && fields.len() == 2
                && variant.starts_with(char::is_uppercase)
            {
                fields.retain(|name, _| name == variant);
            }
            fields.into()
        }
    }
}

fn check_fields(datum: &Datum, taken: &Value) -> Result<(), String> {
    match (datum, taken) {
        (Datum::Map(entries), Value::Object(fields)) => entries
            .iter()
            .try_for_each(|(key, value)| check_fields(value, &field_named(fields, key)?.1)),
        (Datum::List(items), Value::List(taken)) => {
            items.iter().zip(taken).try_for_each(|(item, taken)| check_fields(item, taken))
        }
        _ => Ok(()),
    }
}
