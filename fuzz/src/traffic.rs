//! A script of two ends' packets. A few kilobytes of capture hold too few to reach most of the analyses.

use std::time::Duration;

use arbitrary::Arbitrary;
use lagstorm_analyzer::{Analyzer, Datagram, Definition};
use lagstorm_report::progress_lines;

use crate::captures::{ends, examine};
use crate::{Reached, Target};

/// The target.
pub const TARGET: Target = Target {
    name: "traffic",
    goals: "loss_burst, sender_stall, route_change, queue_build_up, replay, fast_clock, a second session, a fit",
    max_heap_bytes: 24 << 20,
    run: traffic,
};

const SCRIPTED: &str = "{sequence: {at: 0, as: u16}, ack: {at: 2, as: u16}, timestamp: {at: 4, as: u32, unit: ms}, \
    update: {at: 0, as: u16, copies: 2}, input: {at: 8, length: 1}}";
const MAX_PACKETS: usize = 5000;

/// Some ticks of both ends, after which one end's numbers jump.
#[derive(Arbitrary, Debug)]
struct Stretch {
    ticks: u8,
    is_up: bool,
    /// What each tick adds to that end's clock and to its delay, in eighths of a millisecond.
    drift: [i8; 2],
    loses_every: u8,
    jump: Jump,
}

#[derive(Arbitrary, Debug)]
enum Jump {
    None,
    Sequence(i16),
    Clock(i32),
    Delay(i16),
    Pause(u16),
    Outage(u8),
    Replay(u8),
    Capture(i64),
}

#[derive(Clone, Copy, Default)]
struct End {
    sequence: u16,
    clock_micros: i64,
    delay_micros: i64,
    replays: u8,
}

fn traffic(input: &[u8]) -> Reached {
    let (has_acks, stretches): (bool, Vec<Stretch>) = crate::script(input);
    let yaml =
        if has_acks { SCRIPTED.to_owned() } else { SCRIPTED.replace("ack: {at: 2, as: u16},", "") };
    let mut analyzer = Analyzer::default()
        .with_protocol(Definition::parse("game".as_ref(), yaml.as_bytes()).unwrap());
    let (mut all, mut now_micros, mut packets) = ([End::default(); 2], 0_i64, 0);
    for Stretch { ticks, is_up, drift, loses_every, jump } in stretches {
        let own = usize::from(is_up);
        for tick in (1..=ticks).take((MAX_PACKETS - packets) / 2) {
            (now_micros, packets) = (now_micros.saturating_add(20_000), packets + 2);
            all[own].clock_micros += 125 * i64::from(drift[0]);
            all[own].delay_micros += 125 * i64::from(drift[1]);
            for index in [0, 1] {
                all[index].sequence = all[index].sequence.wrapping_add(1);
                all[index].clock_micros += 20_000;
                let (End { sequence, clock_micros, delay_micros, replays }, [src, dst]) =
                    (all[index], ends(index == 1));
                let at =
                    Duration::from_micros(now_micros.saturating_add(delay_micros).max(0) as u64);
                let numbers = [
                    Some(sequence)
                        .filter(|_| index != own || tick.checked_rem(loses_every) != Some(0)),
                    (replays > 0).then(|| sequence.wrapping_sub(200)),
                ];
                all[index].replays = replays.saturating_sub(1);
                for number in numbers.into_iter().flatten() {
                    let [number, ack] =
                        [number, all[1 - index].sequence.wrapping_sub(2)].map(u16::to_be_bytes);
                    let payload = [
                        &number[..],
                        &ack,
                        &((clock_micros / 1000) as u32).to_be_bytes(),
                        &[tick / 5],
                    ]
                    .concat();
                    analyzer.push(&Datagram::new(at, src, dst, &payload));
                }
            }
        }
        let end = &mut all[own];
        match jump {
            Jump::None => drop(progress_lines(&analyzer.poll_progress())),
            Jump::Sequence(by) => end.sequence = end.sequence.wrapping_add_signed(by),
            Jump::Clock(millis) => end.clock_micros += 1000 * i64::from(millis),
            Jump::Delay(millis) => end.delay_micros += 1000 * i64::from(millis),
            Jump::Replay(count) => end.replays = count,
            Jump::Capture(micros) => now_micros = now_micros.saturating_add(micros),
            Jump::Pause(millis) => pass(&mut all, &mut now_micros, 1000 * i64::from(millis), 0),
            Jump::Outage(ticks) => {
                pass(&mut all, &mut now_micros, 20_000 * i64::from(ticks), ticks.into())
            }
        }
    }
    examine(&mut analyzer)
}

fn pass(ends: &mut [End; 2], now_micros: &mut i64, micros: i64, packets: u16) {
    *now_micros = now_micros.saturating_add(micros);
    for end in ends {
        (end.clock_micros, end.sequence) =
            (end.clock_micros + micros, end.sequence.wrapping_add(packets));
    }
}
