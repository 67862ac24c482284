//! Lanes in lock step, with operations that come from outside the crate.

use gisel_interp::{Operation, Semantics, Settings};
use gisel_mir::ApInt;

use crate::{inputs, run_with};

struct Lanes;

impl Semantics for Lanes {
    fn operation(&self, name: &str) -> Option<Operation> {
        let from_next_lane = Operation::wave(|wave| {
            (0..wave.lanes()).try_for_each(|lane| {
                let value = wave.lane(lane + 1).arg(0)?.clone();
                wave.lane(lane).set(0, value)
            })
        });
        let pass_on = Operation::lane(|step| step.set(0, step.arg(0)?.clone()));
        match name {
            "next" => Some(from_next_lane),
            "whole" => Some(pass_on.ends_whole_wave()),
            _ => None,
        }
    }
}

fn run(body: &str, mask: u64) -> String {
    let (mut inputs, mut settings) = (inputs(&[]), Settings::default());
    inputs.registers.insert("a".into(), (0..64).map(|lane| ApInt::new(8, lane)).collect());
    settings.mask = Some(mask);
    run_with(&format!("%a:_(s8) = COPY $a; {body}"), &inputs, &Lanes, settings)
}

const NEXT: &str = "%n:_(s8) = G_INTRINSIC intrinsic(@next), %a";

#[test]
fn an_inactive_lane_holds_nothing() {
    assert_eq!(run(&format!("{NEXT}; RET implicit %n"), 1 << 63 | 0b11), "0x01 undef 0x00");
}

#[test]
fn a_whole_wave_region_runs_in_every_lane() {
    let body = format!("{NEXT}; %w:_(s8) = G_INTRINSIC intrinsic(@whole), %n; RET implicit %w");
    assert_eq!(run(&body, 1 << 63 | 0b11), "0x01 0x02 0x00");
}

#[test]
fn lanes_must_not_race_for_a_byte() {
    let store = |value| {
        format!(
            "%p:_(p0) = G_CONSTANT i64 0; %k:_(s8) = G_CONSTANT i8 7; G_STORE {value}, %p :: (store (s8))"
        )
    };
    assert_eq!(run(&store("%k"), 0b11), "");
    assert_eq!(run(&store("%a"), 0b11), "undefined behaviour: two lanes store different things to one place");
}

#[test]
fn lanes_part_at_a_branch_and_meet_where_the_paths_join() {
    let body = format!(
        "%odd:_(s1) = G_TRUNC %a; G_BRCOND %odd, %bb.2; bb.1:; {NEXT}; bb.2:; \
         %r:_(s8) = G_PHI %a, %bb.0, %n, %bb.1; %s:_(s8) = G_INTRINSIC intrinsic(@next), %r; RET implicit %s"
    );
    assert_eq!(run(&body, 0b1111), "0x01 0x03 0x03 undef");
}

#[test]
fn a_lane_that_leaves_a_loop_waits_and_keeps_its_values() {
    let body = "%one:_(s8) = G_CONSTANT i8 1; bb.1:; %i:_(s8) = G_PHI %one, %bb.0, %j, %bb.1; %j:_(s8) = G_ADD %i, %i; \
                %more:_(s1) = G_ICMP intpred(ult), %i, %a; G_BRCOND %more, %bb.1; bb.2:; \
                %n:_(s8) = G_INTRINSIC intrinsic(@next), %i; RET implicit %n";
    assert_eq!(run(body, 0b1111), "0x01 0x02 0x04 undef");
}
