//! Writes a draft as people write scenarios: a line for each top-level key, peer, link and event.

use std::fmt::{self, Display, Write};
use std::time::Duration;

use super::{Draft, Unit};

/// Other YAML readers would take these for something other than text.
const NOT_TEXT: &[&str] = &["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

impl Draft {
    /// The text of its file.
    pub fn to_yaml(&self) -> String {
        let mut yaml = String::new();
        for (key, value) in self.children() {
            let key = key.unwrap_or_default();
            let _ = match value {
                Self::List(peers) if key == "peers" && are_only_numbered(peers) => {
                    writeln!(yaml, "peers: {}", peers.len())
                }
                Self::List(items) if !items.is_empty() => {
                    let _ = writeln!(yaml, "{key}:");
                    items.iter().try_for_each(|item| writeln!(yaml, "  - {item}"))
                }
                Self::Map(lines) if key == "access" && !lines.is_empty() => {
                    let _ = writeln!(yaml, "{key}:");
                    let mut lines =
                        lines.iter().map(|(name, line)| (Self::Text(name.clone()), line));
                    lines.try_for_each(|(name, line)| writeln!(yaml, "  {name}: {line}"))
                }
                _ => writeln!(yaml, "{key}: {value}"),
            };
        }
        yaml
    }
}

fn are_only_numbered(peers: &[Draft]) -> bool {
    (peers.iter().zip(1..))
        .all(|(peer, number)| *peer == Draft::map([("name", Draft::Peer(format!("p{number}")))]))
}

/// On one line.
impl Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Peer(text) => write_text(text, out),
            Self::File(attachment) => out.write_str(attachment.name()),
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Count(count) => write!(out, "{count}"),
            Self::Time(time) => write_time(*time, out),
            Self::Range(ends) => write!(out, "{}..{}", ends[0], ends[1]),
            Self::Number(number, Unit::Percent) => write!(out, "{number}%"),
            Self::Number(number, Unit::Ppm) => write!(out, "{number}ppm"),
            Self::Number(number, Unit::Kbit) => write!(out, "{number}kbit"),
            Self::Number(number, Unit::Packets) => write!(out, "{number}"),
            Self::List(_) | Self::Map(_) => {
                let [open, close] =
                    if matches!(self, Self::List(_)) { ['[', ']'] } else { ['{', '}'] };
                out.write_char(open)?;
                for (index, (key, value)) in self.children().enumerate() {
                    out.write_str(if index == 0 { "" } else { ", " })?;
                    if let Some(key) = key {
                        write_text(key, out)?;
                        out.write_str(": ")?;
                    }
                    write!(out, "{value}")?;
                }
                out.write_char(close)
            }
        }
    }
}

fn write_time(time: Duration, out: &mut fmt::Formatter) -> fmt::Result {
    match time.as_micros() as f64 {
        micros @ 1.0..1e6 => write!(out, "{}ms", micros / 1e3),
        micros => write!(out, "{}s", micros / 1e6),
    }
}

fn write_text(text: &str, out: &mut fmt::Formatter) -> fmt::Result {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let is_number = text.parse::<f64>().is_ok() && !text.contains(char::is_alphabetic);
    if is_number || is_word && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return out.write_str(text);
    }
    out.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(out, "\\{c}")?,
            '\n' => out.write_str("\\n")?,
            ' '..='~' => out.write_char(c)?,
            _ if c.is_alphanumeric() => out.write_char(c)?,
            _ => write!(out, "\\U{:08x}", u32::from(c))?,
        }
    }
    out.write_char('"')
}
