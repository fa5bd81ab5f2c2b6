//! From a definition's YAML to its layout.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use lagstorm_scenario::yaml::{Field, Fields, Problem, quoted};
use lagstorm_scenario::{find_name, parse_duration};

use super::slot::{Encoding, Kinds, Slot};
use super::{Layout, Limits};

pub(super) const FORMAT: u32 = 1;

const KEYS: &[&str] = &[
    "format",
    "name",
    "description",
    "byte_order",
    "match",
    "version",
    "type",
    "stream",
    "session",
    "sequence",
    "ack",
    "ack_delay",
    "timestamp",
    "echo",
    "update",
    "input",
    "payload",
    "values",
];
const SLOT_KEYS: &[&str] = &["at", "as", "mask", "in"];
const NUMBERS: [&str; 11] =
    ["u8", "u16", "u24", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"];
const MAX_OFFSET: u64 = 65_527;
const MAX_ITEMS: usize = 256;
const MAX_NAME_CHARS: usize = 64;

struct Reader {
    is_big_endian: bool,
    /// `None` if there is no `type`.
    kind_names: Option<BTreeMap<u64, String>>,
}

pub(super) fn layout(root: Field, stem: &str) -> Result<Layout, Problem> {
    let fields = root.fields(&[KEYS])?;
    let is_big = |text: &str| {
        find_name("byte order", text, ["big", "little"].into_iter()).map(|index| index == 0)
    };
    let mut reader = Reader {
        is_big_endian: fields.parse("byte_order", is_big)?.unwrap_or(true),
        kind_names: None,
    };
    let mut layout = Layout {
        name: fields.parse("name", name)?.unwrap_or_else(|| stem.to_owned()),
        ..Layout::default()
    };
    if let Some(field) = fields.get("type") {
        let (slot, more) = reader.whole_slot(field, &["names", "handshakes"])?;
        let pairs = more
            .read("names", |names| names.pairs(|key| whole(key, u64::MAX)))?
            .unwrap_or_default();
        for (number, field) in pairs {
            layout.kind_names.insert(number, field.parse(name)?);
        }
        reader.kind_names = Some(layout.kind_names.clone());
        layout.handshakes = reader.kinds(more.get("handshakes"))?.0;
        layout.kind = Some(slot);
    }
    reader.read_counters(&fields, &mut layout)?;
    reader.read_contents(&fields, &mut layout)?;
    let header = header_slots(&layout);
    let payload = fields.read("payload", |field| field.fields(&[&["at", "trailer"]]))?;
    let size = |key| payload.as_ref().map_or(Ok(None), |payload| payload.parse(key, offset));
    let ends = |of_all: bool| {
        header.iter().filter(|slot| !of_all || slot.kinds.0.is_empty()).map(|slot| slot.end()).max()
    };
    let (longest, shortest) = (ends(false), ends(true));
    if longest.is_none() && payload.is_none() && layout.values.is_empty() && layout.input.is_none()
    {
        return Err(root.problem("needs at least one field, as in `sequence: {at: 0, as: u16}`"));
    }
    layout.header_bytes = size("at")?.or(longest).unwrap_or(0);
    layout.trailer_bytes = size("trailer")?.unwrap_or(0);
    layout.least_length = shortest.unwrap_or(0);
    fields.read("match", |field| read_match(field, &mut layout))?;
    Ok(layout)
}

fn header_slots(layout: &Layout) -> Vec<&Slot> {
    let Layout {
        kind,
        stream,
        session,
        sequence,
        ack,
        echo,
        ack_delay,
        timestamp,
        version,
        update,
        ..
    } = layout;
    let plain = [kind, stream, session, sequence, ack, echo].into_iter().flatten();
    let timed = [ack_delay, timestamp].into_iter().flatten().map(|(slot, _)| slot);
    plain
        .chain(timed)
        .chain(version.iter().map(|it| &it.0))
        .chain(update.iter().map(|it| &it.0))
        .collect()
}

fn read_match(field: Field, layout: &mut Layout) -> Result<(), Problem> {
    let fields = field.fields(&[&["port", "bytes", "at", "min_length"]])?;
    layout.ports = list(fields.get("port"), |item| item.parse(ports))?;
    let bytes = |text: &str| {
        let digits = text.replace("0x", "").replace([' ', ':'], "");
        hex::decode(digits)
            .map_err(|_| format!("expected bytes in hex, such as `4d 47`, not {}", quoted(text)))
    };
    if fields.get("at").is_some() {
        fields.require("bytes")?;
    }
    layout.mark = (
        fields.parse("at", offset)?.unwrap_or(0),
        fields.parse("bytes", bytes)?.unwrap_or_default(),
    );
    layout.least_length = layout.least_length.max(fields.parse("min_length", offset)?.unwrap_or(0));
    Ok(())
}

impl Reader {
    fn read_counters(&self, fields: &Fields, layout: &mut Layout) -> Result<(), Problem> {
        let plain = |key| fields.read(key, |field| Ok(self.whole_slot(field, &[])?.0));
        (layout.stream, layout.session) = (plain("stream")?, plain("session")?);
        (layout.sequence, layout.ack, layout.echo) =
            (plain("sequence")?, plain("ack")?, plain("echo")?);
        layout.ack_delay = fields.read("ack_delay", |field| self.timed_slot(field))?;
        layout.timestamp = fields.read("timestamp", |field| self.timed_slot(field))?;
        for (key, needs) in
            [("ack", &["sequence"][..]), ("echo", &["timestamp"]), ("ack_delay", &["ack", "echo"])]
        {
            if let Some(field) =
                fields.get(key).filter(|_| needs.iter().all(|key| fields.get(key).is_none()))
            {
                return Err(
                    field.problem(format!("means nothing without `{}`", needs.join("` or `")))
                );
            }
        }
        layout.version = fields.read("version", |field| {
            let (slot, more) = self.whole_slot(field, &["expect"])?;
            Ok((slot, list(more.get("expect"), |item| item.parse(|text| whole(text, u64::MAX)))?))
        })?;
        Ok(())
    }

    fn read_contents(&self, fields: &Fields, layout: &mut Layout) -> Result<(), Problem> {
        layout.update = fields.read("update", |field| {
            let (slot, more) = self.whole_slot(field, &["copies"])?;
            Ok((slot, more.parse("copies", |text| whole(text, 1024))?.unwrap_or(1).max(1) as u32))
        })?;
        layout.input = fields.read("input", |field| {
            let fields = field.fields(&[&["at", "length", "in"]])?;
            let (at, length) =
                (fields.require("at")?.parse(offset)?, fields.require("length")?.parse(offset)?);
            Ok((at..at + length, self.kinds(fields.get("in"))?))
        })?;
        layout.values = list(fields.get("values"), |field| {
            let (slot, more) = self.slot(field, &["name", "min", "max", "max_change"])?;
            let [min, max, change] =
                ["min", "max", "max_change"].map(|key| more.parse(key, number));
            let (range, change) =
                (min?.unwrap_or(f64::NEG_INFINITY)..=max?.unwrap_or(f64::INFINITY), change?);
            if range.is_empty() || change.is_some_and(|change| change < 0.0) {
                return Err(field.problem("no value could keep within these limits"));
            }
            let name = more.require("name")?.parse(name)?;
            Ok(Limits { name, slot, range, change_per_second: change.unwrap_or(f64::INFINITY) })
        })?;
        Ok(())
    }

    fn slot<'a>(&self, field: Field<'a>, more: &[&str]) -> Result<(Slot, Fields<'a>), Problem> {
        let fields = field.fields(&[SLOT_KEYS, more])?;
        let (number, is_big_endian) = fields.require("as")?.parse(|text| {
            let text = text.trim().to_lowercase();
            let ordered = [("be", true), ("le", false)]
                .into_iter()
                .find_map(|(end, is_big)| Some((text.strip_suffix(end)?, is_big)));
            let (plain, is_big) = ordered.unwrap_or((&text, self.is_big_endian));
            Ok((NUMBERS[find_name("kind of number", plain, NUMBERS.into_iter())?], is_big))
        })?;
        let encoding = match &number[..1] {
            "u" => Encoding::Unsigned,
            "i" => Encoding::Signed,
            _ => Encoding::Float,
        };
        let bits: u32 = number[1..].parse().expect("each of `NUMBERS` ends in its width");
        let all = u64::MAX >> (64 - bits);
        let mask = fields.parse("mask", |text| match whole(text, all)? {
            _ if encoding == Encoding::Float => Err("a float takes no mask".to_owned()),
            mask if mask > 0
                && (mask >> mask.trailing_zeros()).trailing_ones() == mask.count_ones() =>
            {
                Ok(mask)
            }
            _ => Err("expected ones that are next to each other, as in `0x7f`".to_owned()),
        })?;
        let (at, kinds) = (fields.require("at")?.parse(offset)?, self.kinds(fields.get("in"))?);
        Ok((
            Slot {
                at,
                bytes: bits as usize / 8,
                encoding,
                is_big_endian,
                mask: mask.unwrap_or(all),
                kinds,
            },
            fields,
        ))
    }

    fn whole_slot<'a>(
        &self,
        field: Field<'a>,
        more: &[&str],
    ) -> Result<(Slot, Fields<'a>), Problem> {
        let (slot, fields) = self.slot(field, more)?;
        match slot.encoding {
            Encoding::Float => Err(fields.require("as")?.problem("only `values` can be floats")),
            _ => Ok((slot, fields)),
        }
    }

    fn timed_slot(&self, field: Field) -> Result<(Slot, f64), Problem> {
        let (slot, more) = self.whole_slot(field, &["unit", "rate"])?;
        let per_second = |text: &str| {
            // A unit may be written with no number, and may be less than a scenario's least time.
            let text = if text.starts_with(char::is_alphabetic) {
                format!("1{text}")
            } else {
                text.to_owned()
            };
            if text.replace(' ', "") == "1ns" {
                Ok(1e9)
            } else {
                parse_duration(&text).map(|unit| 1.0 / unit.as_secs_f64())
            }
        };
        match (
            more.parse("unit", per_second)?,
            more.parse("rate", |text| number(text.to_lowercase().trim_end_matches("hz")))?,
        ) {
            (Some(rate), None) | (None, Some(rate)) if (1.0..=1e9).contains(&rate) => {
                Ok((slot, rate))
            }
            _ => {
                Err(field
                    .problem("needs a `unit` from 1ns to 1s, or else a `rate` in ticks a second"))
            }
        }
    }

    fn kinds(&self, field: Option<Field>) -> Result<Kinds, Problem> {
        let kind = |text: &str| {
            let names =
                self.kind_names.as_ref().ok_or("there is no `type` to tell messages apart by")?;
            let by_name = || find_name("type", text, names.values().map(String::as_str));
            whole(text, u64::MAX).or_else(|_| {
                by_name().map(|index| names.keys().nth(index).copied().unwrap_or_default())
            })
        };
        list(field, |item| item.parse(kind)).map(Kinds)
    }
}

fn list<T>(
    field: Option<Field>,
    read: impl FnMut(Field) -> Result<T, Problem>,
) -> Result<Vec<T>, Problem> {
    let mut items = field.into_iter().flat_map(Field::items);
    let all = items.by_ref().take(MAX_ITEMS).map(read).collect();
    items.next().map_or(all, |extra| {
        Err(extra.problem(format!("this is over the limit of {MAX_ITEMS} items")))
    })
}

fn whole(text: &str, most: u64) -> Result<u64, String> {
    let digits = text.trim().to_lowercase().replace('_', "");
    let number = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    match number {
        Ok(number) if number <= most => Ok(number),
        Ok(_) => Err(format!("{} is over the limit of {most}", quoted(text))),
        Err(_) => Err(format!("expected a whole number, not {}", quoted(text))),
    }
}

fn offset(text: &str) -> Result<usize, String> {
    whole(text, MAX_OFFSET).map(|offset| offset as usize)
}

fn number(text: &str) -> Result<f64, String> {
    let number: Option<f64> = text.trim().parse().ok();
    number
        .filter(|number| number.is_finite())
        .ok_or_else(|| format!("expected a number, not {}", quoted(text)))
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, String> {
    let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
    let [first, last] =
        [first, last].map(|port| whole(port, u16::MAX.into()).map(|port| port as u16));
    Some(first?..=last?)
        .filter(|ports| !ports.is_empty())
        .ok_or_else(|| format!("{} runs backwards", quoted(text)))
}

fn name(text: &str) -> Result<String, String> {
    match text.trim().chars().count() {
        1..=MAX_NAME_CHARS => Ok(text.trim().to_owned()),
        _ => Err(format!("a name has 1 to {MAX_NAME_CHARS} characters")),
    }
}
