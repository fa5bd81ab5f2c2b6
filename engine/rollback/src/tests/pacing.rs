use std::time::Duration;

use super::at;
use crate::pacing::{Lead, Schedule, automatic_delay};

fn lead_after(samples: usize, our_frame: u64, their_frame: u64) -> Lead {
    let mut lead = Lead::default();
    for _ in 0..samples {
        lead.handle_report(their_frame, 0);
        lead.sample(our_frame);
    }
    lead
}

fn tick_micros(leads: &[Lead]) -> u128 {
    let mut schedule = Schedule::new(100);
    schedule.nudge(leads.iter());
    (schedule.tick_length().as_nanos() + 500) / 1000
}

#[test]
fn a_lead_starts_at_its_first_sample_then_moves_a_sixteenth_of_the_way_and_is_sent_in_eighths() {
    assert_eq!([0, 1, 500].map(|n| lead_after(n, 116, 100).for_wire()), [0, 128, 128]);
    assert_eq!(lead_after(500, 100, 103).for_wire(), -24);
    let mut lead = lead_after(1, 100, 100);
    lead.handle_report(100, 0);
    lead.sample(116);
    assert_eq!(lead.for_wire(), 8);
    lead.sample(200);
    assert_eq!(lead.for_wire(), 8, "a report is sampled once");
}

#[test]
fn a_lead_is_at_most_1024_frames() {
    assert_eq!(lead_after(500, 1 << 48, 0).for_wire(), 8 * 1024);
    assert_eq!(lead_after(500, 0, 1 << 48).for_wire(), -8 * 1024);
}

#[test]
fn each_frame_of_mean_offset_past_the_first_half_moves_a_tick_by_1_percent_up_to_5() {
    let reported = |eighths: &i64| {
        let mut lead = Lead::default();
        lead.handle_report(0, *eighths);
        assert_eq!(tick_micros(std::slice::from_ref(&lead)), 10_000, "one end alone shows nothing");
        lead.sample(0);
        lead
    };
    for (theirs, micros) in [
        (&[][..], 10_000),
        (&[8], 10_000),
        (&[-8], 10_000),
        (&[-40], 10_200),
        (&[40], 9_800),
        (&[-400], 10_500),
        (&[400], 9_500),
        (&[-40, -72], 10_300),
        (&[-56, 0, 0], 10_100),
        (&[i64::MIN, i64::MAX], 10_000),
    ] {
        let leads: Vec<Lead> = theirs.iter().map(reported).collect();
        assert_eq!(tick_micros(&leads), micros, "{theirs:?}");
    }
}

#[test]
fn equal_leads_are_only_delay() {
    let mut lead = lead_after(500, 110, 100);
    lead.handle_report(100, lead.for_wire());
    assert_eq!(tick_micros(&[lead]), 10_000);
}

#[test]
fn the_automatic_delay_leaves_three_frames_to_prediction_and_falls_slowly() {
    for (present, path, window, expected) in [
        (2, 10, 8, 8),
        (2, 10, 2, 9),
        (2, 10, 0, 11),
        (0, 0, 8, 1),
        (2, 500, 8, 30),
        (9, 10, 8, 9),
        (10, 10, 8, 9),
        (20, 10, 8, 19),
    ] {
        assert_eq!(automatic_delay(present, path, window), expected, "{present} {path} {window}");
    }
}

#[test]
fn late_ticks_are_made_up_unless_they_stall_or_are_over_a_second_late() {
    for (now, advanced, next) in [
        (100, true, 110),
        (95, true, 105),
        (135, true, 110),
        (1100, true, 110),
        (1101, true, 1111),
        (105, false, 110),
        (110, false, 120),
        (135, false, 145),
    ] {
        let mut schedule = Schedule::new(100);
        schedule.skip_to(at(100));
        schedule.skip_to(at(50));
        schedule.begin_tick(at(now));
        schedule.end_tick(at(now), advanced);
        assert_eq!(schedule.next(), at(next), "at {now}");
        assert_eq!(schedule.tick_length(), Duration::from_millis(10));
    }
}
