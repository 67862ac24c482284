//! The answers that are worth trying for a query.
//!
//! `legal` is never among them: what the hardware has is not for a search to decide.

use gisel_mir::Type;
use gisel_rules::{Action, Answer, Query, Table};
use indexmap::IndexSet;

/// The sizes that registers and their lanes commonly have.
const SIZES: [u32; 5] = [8, 16, 32, 64, 128];

/// Each action at each sensible type, then each template that a rule of the opcode names for any type.
pub(super) fn other_than_current(table: &Table, query: &Query) -> Vec<Answer> {
    let types = query.types.iter().enumerate().filter(|(_, ty)| ty.is_valid());
    let retyping = types.flat_map(|(type_index, &ty)| {
        let answer = move |(action, new_type)| Answer { type_index, new_type, ..Answer::new(action) };
        new_types(ty).into_iter().map(answer)
    });
    let defaults =
        [Action::Lower, Action::Custom].map(|action| (action, table.expansion(query.opcode, action)));
    let by_default = defaults.iter().filter(|it| it.1.is_some()).map(|&(action, _)| Answer::new(action));

    let templates: IndexSet<_> =
        table.rules(query.opcode).iter().filter_map(|&it| table.rule(it).with()).collect();
    let named = templates.into_iter().filter(|&name| defaults.iter().all(|it| it.1 != Some(name)));
    let by_name = named.map(|name| Answer { with: Some(name), ..Answer::new(Action::Custom) });

    let current = Answer { rule: None, ..table.answer(query) };
    retyping.chain(by_default).chain(by_name).filter(|&answer| answer != current).collect()
}

fn new_types(ty: Type) -> IndexSet<(Action, Type)> {
    let (lanes, lane_bits, bits) = (ty.lanes(), ty.element_bits(), ty.bits());
    let mut changes = IndexSet::new();
    if !ty.has_pointers() {
        for size in SIZES {
            if size > lane_bits && size <= (2 * lane_bits).max(32).next_power_of_two() {
                changes.insert((Action::WidenScalar, ty.with_element_bits(size)));
            }
            if size < bits && !ty.is_vector() {
                changes.insert((Action::NarrowScalar, ty.with_element_bits(size)));
            }
            if size != lane_bits && bits.is_multiple_of(size) {
                changes.insert((Action::Bitcast, Type::scalar(size).with_lanes(bits / size)));
            }
        }
    }
    if ty.is_vector() {
        let fewer = [1, 2, 4, 8, 16, lanes / 2].into_iter().filter(|&fewer| fewer < lanes);
        changes.extend(fewer.map(|fewer| (Action::FewerElements, ty.with_lanes(fewer))));
        let filling = |size: u32| lanes.next_multiple_of((size / lane_bits).max(1));
        let more = [filling(32), filling(64), lanes.next_power_of_two()].into_iter().filter(|&it| it > lanes);
        changes.extend(more.map(|more| (Action::MoreElements, ty.with_lanes(more))));
    }
    changes
}
