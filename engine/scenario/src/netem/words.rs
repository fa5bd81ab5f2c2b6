//! A command's words, each with its place.

use crate::error::{Problem, quoted};

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    start: usize,
}

impl Word<'_> {
    pub(super) fn is(self, name: &str) -> bool {
        self.text.eq_ignore_ascii_case(name)
    }

    pub(super) fn problem(self, cause: impl Into<String>) -> Problem {
        Problem::new(self.start..self.start + self.text.len(), cause)
    }
}

/// The words of `part`, which is a slice of `text`. A backslash by itself only continues a line.
pub(super) fn split<'a>(text: &str, part: &'a str) -> Vec<Word<'a>> {
    let word = |it| Word { text: it, start: str::as_ptr(it).addr() - text.as_ptr().addr() };
    part.split_whitespace().filter(|&it| it != "\\").map(word).collect()
}

/// What follows the name of one option.
pub(super) struct Arguments<'a> {
    pub(super) option: Word<'a>,
    pub(super) rest: &'a [Word<'a>],
}

type Parse<T> = fn(&str) -> Result<T, String>;

impl<'a> Arguments<'a> {
    pub(super) fn take_if(&mut self, is_wanted: impl FnOnce(Word) -> bool) -> Option<Word<'a>> {
        let (&next, rest) = self.rest.split_first().filter(|(next, _)| is_wanted(**next))?;
        self.rest = rest;
        Some(next)
    }

    /// Takes the next word if it is this one.
    pub(super) fn skip(&mut self, name: &str) -> bool {
        self.take_if(|word| word.is(name)).is_some()
    }

    pub(super) fn required<T>(&mut self, parse: Parse<T>) -> Result<T, Problem> {
        let missing = self.option.problem(format!("{} lacks a value", quoted(self.option.text)));
        let word = self.take_if(|_| true).ok_or(missing)?;
        parse(word.text).map_err(|cause| word.problem(cause))
    }

    /// A value that is there if the next word is a number.
    pub(super) fn optional<T>(&mut self, parse: Parse<T>) -> Result<Option<T>, Problem> {
        let starts_number = |c: char| c.is_ascii_digit() || c == '-' || c == '.';
        let is_there = self.rest.first().is_some_and(|next| next.text.starts_with(starts_number));
        is_there.then(|| self.required(parse)).transpose()
    }

    /// A value that is there if `label` is.
    pub(super) fn after<T>(&mut self, label: &str, parse: Parse<T>) -> Result<Option<T>, Problem> {
        self.skip(label).then(|| self.required(parse)).transpose()
    }

    /// A value that a command gives by its position, and that `tc qdisc show` puts after `label`.
    pub(super) fn labelled<T>(
        &mut self,
        label: &str,
        parse: Parse<T>,
    ) -> Result<Option<T>, Problem> {
        self.after(label, parse)?.map_or_else(|| self.optional(parse), |value| Ok(Some(value)))
    }
}
