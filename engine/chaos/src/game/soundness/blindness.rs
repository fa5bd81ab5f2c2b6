//! A checksum that never changes, with which every run passes and none shows anything.

use lagstorm_core::{Frame, Game, Step};
use lagstorm_scenario::{InputStyle, Scenario};

use super::examination::state_bytes;
use super::flaw::Flaw;
use crate::game::GameFactory;
use crate::game::comparison::checksum_kind;
use crate::game::factory::Maker;
use crate::report::RunReport;

const FRAMES_OF_EACH_STYLE: u64 = 1800;

/// Whether some peer's final checksum is that of a new game.
pub(super) fn ends_as_it_began<F: GameFactory>(
    maker: &Maker<F>,
    scenario: &Scenario,
    report: &RunReport,
) -> bool {
    let start = maker.game("p1").save();
    let Ok(bytes) = state_bytes(&start) else { return false };
    let sum = || checksum_kind(scenario.peers[0].session.checksum).sum(&bytes);
    let first = F::Game::checksum(&start).map_or_else(sum, Into::into).to_string();
    report.peers.iter().any(|peer| peer.final_checksum.as_ref() == Some(&first))
}

/// Plays until the checksum changes, which is nearly always at once.
pub(super) fn examine<F: GameFactory>(maker: &Maker<F>) -> Option<Flaw> {
    let start = maker.game("p1").save();
    let (first_bytes, own_checksum) = (state_bytes(&start).ok()?, F::Game::checksum(&start));
    let (mut has_changed, mut has_pressed) = (false, false);
    for style in [InputStyle::Mash, InputStyle::Combos] {
        let (mut game, mut press) = (maker.game("p1"), maker.one_player_each(style));
        for frame in 1..=FRAMES_OF_EACH_STYLE {
            let inputs = press(&game);
            has_pressed |= inputs.iter().any(|input| *input.value() != Default::default());
            game.advance(&Step::new(Frame::new(frame), &inputs));
            let state = game.save();
            has_changed |= state_bytes(&state).ok()? != first_bytes;
            if F::Game::checksum(&state) != own_checksum || has_changed && own_checksum.is_none() {
                return None;
            }
        }
    }
    match (has_changed, first_bytes.is_empty()) {
        (false, true) => Some(Flaw::Empty),
        // A game that nobody played had no reason to change.
        _ if !has_pressed => None,
        (true, _) => Some(Flaw::ConstantChecksum),
        (false, false) => Some(Flaw::Unchanging),
    }
}
