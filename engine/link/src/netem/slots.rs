//! netem's `slot`: packets wait for a turn to send, and leave together.

use std::collections::VecDeque;

use super::Slot;

/// A packet looks for room in this many turns, and then in the last, so that a backlog stays cheap.
const SEARCHED_TURNS: usize = 64;

#[derive(Clone, Debug)]
struct Turn {
    at_micros: u64,
    /// When the packet that asked for the turn fell due.
    due_micros: u64,
    packets_left: u64,
    bytes_left: u64,
}

/// The turns that are yet to come, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Turns(VecDeque<Turn>);

impl Turns {
    /// When a packet leaves, given when it enters the queue and when its delay is over.
    pub(super) fn take(
        &mut self,
        slot: Slot,
        [enters_micros, due_micros]: [u64; 2],
        bytes: u64,
        mut wait_micros: impl FnMut() -> u64,
    ) -> u64 {
        let turns = &mut self.0;
        while turns.pop_front_if(|turn| turn.at_micros < enters_micros).is_some() {}
        // It asks for a turn on reaching the head of the queue, and again if that one is too early.
        let mut ask_after = |previous: Option<&Turn>| {
            let first = previous.map_or(enters_micros, |it| it.at_micros) + wait_micros();
            Turn {
                at_micros: if first < due_micros { due_micros + wait_micros() } else { first },
                due_micros,
                packets_left: slot.packets.map_or(u64::MAX, u64::from),
                bytes_left: slot.bytes.map_or(u64::MAX, u64::from),
            }
        };
        let next = turns.partition_point(|turn| turn.at_micros < due_micros);
        // The queue is sorted by due time, so a quick packet need not wait for a slow one's turn.
        if let Some(slower) = turns.get(next).filter(|turn| turn.due_micros > due_micros) {
            let own = ask_after(turns.get(next.wrapping_sub(1)));
            if own.at_micros < slower.due_micros {
                turns.insert(next, own);
            }
        }
        let later = next..turns.len();
        let mut searched = later.clone().take(SEARCHED_TURNS).chain(later.last());
        let found = searched.find(|&it| turns[it].packets_left > 0 && turns[it].bytes_left > 0);
        let index = found.unwrap_or_else(|| {
            turns.push_back(ask_after(turns.back()));
            turns.len() - 1
        });
        let turn = &mut turns[index];
        turn.packets_left = turn.packets_left.saturating_sub(1);
        turn.bytes_left = turn.bytes_left.saturating_sub(bytes);
        turn.at_micros
    }
}
