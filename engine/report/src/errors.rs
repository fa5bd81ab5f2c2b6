//! Refusals, with the line that they are about.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use lagstorm_scenario::Error;

use crate::printable;
use crate::style::{BAD, CAUTION, STRONG, is_unprintable};

/// A one-line error.
pub fn error(message: &str) -> String {
    format!("{BAD}error{BAD:#}{STRONG}: {}{STRONG:#}\n", printable(message))
}

/// A one-line warning.
pub fn warning(message: &str) -> String {
    format!("{CAUTION}warning{CAUTION:#}: {}\n", printable(message))
}

/// A scenario's refusal, with its file, line and column, and that line's text.
pub fn scenario_error(refusal: &Error) -> String {
    let Some(place) = refusal.place.as_ref().filter(|place| !place.is_withheld) else {
        return error(&refusal.to_string());
    };
    // One for one, so that columns stay where they are.
    let masked = |text: &str| text.replace(|c| c != '\t' && is_unprintable(c), "\u{fffd}");
    let line = masked(&place.text);
    let [start, end] = [place.span.start, place.span.end].map(|at| masked(&place.text[..at]).len());
    let snippet = Snippet::source(&line)
        .path(printable(&refusal.file.to_string_lossy()))
        .line_start(place.line)
        .annotation(AnnotationKind::Primary.span(start..end));
    let report = [Level::ERROR.primary_title(printable(&refusal.message)).element(snippet)];
    Renderer::styled().render(&report) + "\n"
}
