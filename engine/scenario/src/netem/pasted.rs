//! Finds netem's options in a whole tc command, or in what `tc qdisc show` prints.

use super::words::{Arguments, Word};
use crate::error::{Problem, quoted};

/// Queueing disciplines that limit the rate, and so cannot be passed over.
const SHAPERS: &[&str] = &["tbf", "htb", "hfsc", "cbq", "cake"];
/// Where a discipline is attached. Each has one value.
const PLACES: &[&str] = &["dev", "parent", "handle", "refcnt"];

pub(super) fn options<'a>(words: &'a [Word<'a>]) -> Result<Vec<Word<'a>>, Problem> {
    if let Some(shaper) = words.iter().find(|word| SHAPERS.iter().any(|name| word.is(name))) {
        let name = quoted(shaper.text);
        return Err(shaper.problem(format!("{name} is not netem; give its speed as `rate`")));
    }
    let mut netems = words.iter().enumerate().filter(|(_, word)| word.is("netem"));
    let is_tc = |words: &[Word]| words.iter().any(|word| word.is("qdisc"));
    let Some((position, &netem)) = netems.next() else {
        return match words.first() {
            Some(first) if is_tc(words) => Err(first.problem("there is no `netem` in this")),
            _ => Ok(words.to_vec()),
        };
    };
    if let Some((_, second)) = netems.next() {
        return Err(second.problem("this is a second `netem`; give each link its own"));
    } else if position > 0 && !is_tc(&words[..position]) {
        return Err(words[0].problem("only a `tc qdisc` command can come before `netem`"));
    }
    let mut after = Arguments { option: netem, rest: &words[position + 1..] };
    loop {
        if PLACES.iter().any(|place| after.skip(place)) {
            after.take_if(|_| true);
        } else if after.take_if(|word| word.is("root") || word.text.ends_with(':')).is_none() {
            break;
        }
    }
    // In a listing, the counters or the next discipline follow.
    let is_option = |word: &&Word| !word.is("sent") && !word.is("qdisc");
    Ok(after.rest.iter().take_while(is_option).copied().collect())
}
