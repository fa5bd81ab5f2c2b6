//! Assertions on the game's own state.

use crate::game::*;

/// From frame 3 on, `last_input` is 5 for 60 frames, 9 for 60 more, and then 0.
fn missed(expect: &str) -> Vec<String> {
    let script = "inputs: {script: [{press: 5, for: 1s}, {press: 9, for: 60 frames}]}";
    violations(&run(&format!(
        "duration: 4s\nnetwork: {{ping: 60ms}}\n{script}\nexpect: {{{expect}}}"
    )))
}

#[test]
fn each_kind_of_assertion_can_pass_and_can_fail() {
    for (passing, failing, message) in [
        ("at_most: 9", "at_most: 8", "/last_input was 9 in p1's frame 63, expected at most 8"),
        (
            "at_least: 0",
            "at_least: 0.5",
            "/last_input was 0 in p1's frame 1, expected at least 0.5",
        ),
        (
            "not_equals: 7",
            "not_equals: 5",
            "/last_input was 5 in p1's frame 3, expected other than 5",
        ),
        (
            "frame: 62, equals: 5",
            "frame: 63, equals: 5",
            "/last_input was 9 in p1's frame 63, expected 5",
        ),
        (
            "when: sometimes, equals: 9",
            "when: sometimes, at_least: 6, at_most: 8",
            "/last_input was never at least 6 and at most 8;",
        ),
        ("when: end, equals: 0", "when: end, equals: 9", "/last_input was 0 in p"),
        (
            "frame: 200, equals: 0",
            "frame: 900, equals: 0",
            "no peer saved and confirmed frame 900 to judge /last_input in",
        ),
    ] {
        let with = |assertion| missed(&format!("state: [{{path: /last_input, {assertion}}}]"));
        assert_eq!(with(passing), [""; 0], "{passing}");
        let found = with(failing);
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("expect.state: {message}")),
            "{found:?}"
        );
    }
}

#[test]
fn a_path_can_have_stars_and_must_be_there() {
    assert_eq!(
        missed("state: [{path: /*, at_least: 0}, {path: /, frame: 3, equals: {last_input: 5}}]"),
        [""; 0]
    );
    assert!(missed("state: [{path: /*, at_most: 9}]")[0].starts_with("expect.state: /mix was "));
    assert_eq!(missed("state: [{path: /*, when: sometimes, at_least: 1000}]"), [""; 0]);
    assert_eq!(
        missed("state: [{path: last_inptu, not_equals: 1}]"),
        [
            "expect.state: the state has no /last_inptu: the state has no field `last_inptu`; did you mean `last_input`?"
        ]
    );
}

#[test]
fn a_not_equals_that_nothing_could_equal_fails() {
    assert_eq!(missed("state: [{path: /, not_equals: {last_input: 7}}]"), [""; 0]);
    for (wanted, cause) in [
        ("{last_inptu: 5}", "the state has no field `last_inptu`; did you mean `last_input`?"),
        ("{last_input: five}", "/last_input is a number, and five is not"),
    ] {
        let found = missed(&format!("state: [{{path: /, not_equals: {wanted}}}]"));
        assert_eq!(found, [format!("expect.state: `not_equals` could never fail: {cause}")]);
    }
}

#[test]
fn an_assertion_in_a_window_sees_only_what_is_confirmed_then() {
    let during = |times| {
        missed(&format!("during: [{{{times}, state: [{{path: /last_input, equals: 9}}]}}]"))
    };
    assert_eq!(during("from: 1.5s, to: 2s"), [""; 0]);
    assert!(
        during("from: 1.5s, to: 3s")[0]
            .starts_with("expect.during: from 1.5s to 3s, /last_input was 0")
    );
}
