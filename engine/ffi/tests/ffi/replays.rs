//! Recording a match, and playing it again.

use std::ffi::CStr;
use std::ptr::null_mut;

use lagstorm_ffi::*;
use lagstorm_gamelib::{LagstormGame, LagstormSetup, Prefixed};

use crate::game::{Tally, new_replay, table};
use crate::rig::*;

/// The replay of a peer that slipped and was healed, and the frames that it confirmed.
fn recording() -> (Vec<u8>, u64) {
    let options = [c"rounds=3".as_ptr()];
    let mut game = Match::of(2, |Plan { config, .. }| {
        (config.seed, config.setup_data) = (u64::MAX, c"cave".as_ptr());
        (config.options, config.option_count) = (options.as_ptr(), 1);
        config.on_desync = LagstormOnDesync::Resync as u32;
    });
    game.seats[1].game().slip = Some((40, 3));
    game.play(3000);
    let seat = &mut game.seats[1];
    gave(unsafe { lagstorm_session_leave(seat.session) });
    seat.collect();
    (seat.replay.clone(), seat.stats().confirmed_frame)
}

fn verify(file: &[u8], mut game: Tally) -> LagstormVerification {
    let ((status, replay), mut found) = (new_replay(&table(), file), LagstormVerification::blank());
    gave(status);
    gave(unsafe { lagstorm_replay_verify(replay, game.pointer(), &mut found) });
    gave(unsafe { lagstorm_replay_free(replay) });
    found
}

#[test]
fn a_replay_verifies_only_on_the_game_that_played_it() {
    let (file, frames) = recording();
    let slipping = || Tally { slip: Some((40, 3)), ..Tally::default() };
    let found = verify(&file, slipping());
    assert_eq!((found.passed, found.has_diverged, found.is_whole), (1, 0, 1));
    // The frame of the adopted state has no checksum.
    assert_eq!(found.matched_frames, frames - 1);
    let found = verify(&file, Tally::default());
    assert_eq!((found.passed, found.has_diverged, found.diverged_frame), (0, 1, 40));
    let found = verify(&file[..file.len() / 2], slipping());
    assert_eq!((found.passed, found.is_whole), (1, 0));
}

#[test]
fn a_replay_gives_its_setup_and_is_watched_frame_by_frame() {
    let (file, frames) = recording();
    let (replay, mut setup) = (new_replay(&table(), &file).1, LagstormSetup::blank());
    gave(unsafe { lagstorm_replay_setup(replay, &mut setup) });
    assert_eq!((setup.players, setup.seed, setup.option_count), (2, u64::MAX, 1));
    assert_eq!(
        unsafe { [*setup.options, setup.data].map(|it| CStr::from_ptr(it)) },
        [c"rounds=3", c"cave"]
    );

    let (mut game, mut frame) = (Tally { slip: Some((40, 3)), ..Tally::default() }, 0);
    let mut slipped_frames = 0;
    while gave(unsafe { lagstorm_replay_step(replay, game.pointer(), &mut frame) }) {
        slipped_frames += game.sums[3];
    }
    assert!(frame == frames && slipped_frames > 0 && game.sums[3] == 0);
    assert_eq!(unsafe { lagstorm_replay_step(replay, game.pointer(), null_mut()) }, Empty);
    gave(unsafe { lagstorm_replay_free(replay) });
}

#[test]
fn another_games_replay_is_refused() {
    let (file, _) = recording();
    for (game, file, expected) in [
        (table(), &b"{}"[..], "this is not a valid replay"),
        (LagstormGame { name: c"pong".as_ptr(), ..table() }, &file, "it is a replay of \"tally\""),
        (LagstormGame { max_players: 1, ..table() }, &file, "the game takes 1 to 1 players"),
        (LagstormGame { options: c"".as_ptr(), ..table() }, &file, "the game declares no option"),
    ] {
        assert_eq!(new_replay(&game, file), (LagstormStatus::BadReplay, null_mut()));
        assert!(last_error().starts_with(expected), "{}", last_error());
    }
    for input_size in [1, 3] {
        let replay = new_replay(&LagstormGame { input_size, ..table() }, &file).1;
        let status =
            unsafe { lagstorm_replay_step(replay, Tally::default().pointer(), null_mut()) };
        assert_eq!(status, LagstormStatus::BadReplay);
        gave(unsafe { lagstorm_replay_free(replay) });
    }
}
