//! Passes over what a shell would not give to tc: comments, redirections and other commands.

use super::options::OPTIONS;
use super::words::{self, Word};

/// Every command that shapes traffic is kept, so that a second one is refused rather than ignored.
pub(super) fn words_of_netem(text: &str) -> Vec<Word<'_>> {
    let mut commands: Vec<Vec<Word>> = vec![Vec::new()];
    for line in text.lines() {
        for (index, part) in without_comment(line).split([';', '&', '|']).enumerate() {
            commands.extend((index > 0).then(Vec::new));
            let last = commands.len() - 1;
            commands[last].extend(words::split(text, before_redirection(part)));
        }
    }
    let has = |command: &[Word], names: &[&str]| {
        command.iter().any(|word| names.iter().any(|name| word.is(name)))
    };
    let shapes_traffic =
        |it: &[Word]| has(it, &["qdisc", "class"]) && has(it, &["add", "change", "replace"]);
    let has_tc = commands.iter().any(|command| shapes_traffic(command));
    let is_kept = |(index, command): &(usize, Vec<Word>)| {
        let first = &command[..command.len().min(1)];
        shapes_traffic(command)
            || has(first, OPTIONS)
            || has(first, &["netem"])
            || (*index == 0 && !has_tc)
    };
    commands.into_iter().enumerate().filter(is_kept).flat_map(|(_, command)| command).collect()
}

/// A `>` that is the first word is a prompt, and the `2` of `2>` is a file descriptor.
fn before_redirection(command: &str) -> &str {
    let command = command.trim_start_matches([' ', '>']);
    let Some((before, _)) = command.split_once('>') else { return command };
    before.strip_suffix(" 1").or(before.strip_suffix(" 2")).unwrap_or(before)
}

/// In `# tc qdisc ...` and `[root@box ~]# tc qdisc ...`, the first `#` is a prompt.
fn without_comment(line: &str) -> &str {
    let Some((before, after)) = line.split_once('#') else { return line };
    let is_prompt = !before.trim_start().ends_with(' ') && after.contains("tc qdisc");
    if is_prompt { after.split('#').next().unwrap_or(after) } else { before }
}
