//! Colours, and text that is safe to print.

use anstyle::{AnsiColor, Style};
use lagstorm_core::shortened_path;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const MAX_PATH_IN_TEXT: usize = 60;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

/// Whether a terminal would act on this character, or reorder the line around it; or XML
/// refuse it.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text`, with every character that a terminal would act on spelt as an escape.
pub fn printable(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { spelt.extend(c.escape_default()) } else { spelt.push(c) }
    }
    spelt
}

/// `text`, cut at its end if it is too wide. A field's path in it is cut in the middle instead.
pub(crate) fn shortened(text: &str, max_width: usize) -> String {
    let mut text = printable(text);
    if text.width() > max_width {
        if text.starts_with('/') && !text.contains(' ') {
            return shortened_path(&text, max_width);
        }
        let cut = |word: &str| match word.starts_with('/') {
            true => shortened_path(word, MAX_PATH_IN_TEXT),
            false => word.to_owned(),
        };
        text = text.split(' ').map(cut).collect::<Vec<_>>().join(" ");
    }
    let mut width = 0;
    let mut is_over = |c: char| {
        width += c.width().unwrap_or(0);
        width > max_width
    };
    match text.char_indices().find(|&(_, c)| is_over(c)) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// A number and a noun whose plural ends in `s`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `share` is from 0 to 1.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A figure as `show` gives it, or a dash if it has no samples.
pub(crate) fn or_dash<T>(figure: Option<T>, show: impl FnOnce(T) -> String) -> String {
    figure.map_or("-".to_owned(), show)
}

pub(crate) fn whole(number: f64) -> String {
    format!("{number:.0}")
}

/// In a game's own units, which may be metres or thousandths of a pixel.
pub(crate) fn distance(units: f64) -> String {
    let decimals = match units {
        100.0.. | 0.0 => 0,
        10.0.. => 1,
        1.0.. => 2,
        _ => 3,
    };
    format!("{units:.decimals$}")
}
