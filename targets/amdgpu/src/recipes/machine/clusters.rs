//! Clusters of work-groups. The hardware numbers the cluster, and a work-group's place in it.

use gisel_legalizer::{Hooks, Outcome, Rewriter, Unable};
use gisel_mir::op::*;
use gisel_mir::{Function, Predicate, Reg, Type};

use super::arguments::{has_architected_ids, read, read_trap_register, replace};
use super::{emit_machine, set_class};
use crate::abi;

/// The 4-bit fields of this register are a work-group's place along three axes, then the last places
/// along them, then the last flat place.
const PLACES: &str = "ttmp6";
const FIRST_LAST_PLACE: usize = 3;
const LAST_FLAT_PLACE: usize = 6;

/// Fields of a hardware register, as `S_GETREG_B32` names them.
const FLAT_PLACE_FIELD: i64 = 7516;
const CLUSTER_FIELD: i64 = 6556;

/// What the attribute `amdgpu-cluster-dims` promises.
#[derive(Clone, Copy, PartialEq)]
enum Dimensions {
    /// There may be clusters or not.
    Unknown,
    NoClusters,
    Variable,
    Fixed([u32; 3]),
}

impl Dimensions {
    fn of(function: &Function) -> Dimensions {
        let sizes = abi::attribute(function, "amdgpu-cluster-dims").and_then(|list| {
            let sizes: Option<Vec<u32>> = list.split(',').map(abi::parse_number).collect();
            <[u32; 3]>::try_from(sizes?).ok()
        });
        match sizes {
            None => Dimensions::Unknown,
            Some([0, 0, 0]) => Dimensions::NoClusters,
            Some([1024, 1024, 1024]) => Dimensions::Variable,
            Some(sizes) => Dimensions::Fixed(sizes),
        }
    }
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks
        .recipe("cluster_id", |rw, inst| replace(rw, inst, cluster_id))
        .recipe("place_in_cluster", |rw, inst| replace(rw, inst, place_in_cluster))
        .recipe("work_group_id_in_clusters", |rw, inst| replace(rw, inst, work_group_id));
}

/// A cluster's id arrives where a work-group's does on other processors.
fn cluster_id(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    read(rw, dst, &name.replacen("cluster", "workgroup", 1))
}

fn place_in_cluster(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    Unable::unless(rw.ty(dst).matches(Type::S32))?;
    match (abi::axis(name), name.contains(".max.")) {
        (Some(axis), false) => read_place(rw, dst, axis),
        (Some(axis), true) => read_place(rw, dst, FIRST_LAST_PLACE + axis),
        (None, true) => read_place(rw, dst, LAST_FLAT_PLACE),
        (None, false) => {
            read_hardware_field(rw, dst, FLAT_PLACE_FIELD);
            Ok(())
        }
    }
}

fn work_group_id(rw: &mut Rewriter<'_>, dst: Reg, name: &str) -> Outcome {
    let axis = abi::axis(name).filter(|_| rw.ty(dst).matches(Type::S32)).ok_or(Unable::NO_RECIPE)?;
    let (cluster, dimensions) = (rw.new_reg(Type::I32), Dimensions::of(rw));
    read(rw, cluster, name)?;
    // llc builds this even without clusters, which leaves a live-in and can move constants up.
    let [last, place] = [(); 2].map(|()| rw.new_reg(Type::I32));
    read_place(rw, place, axis)?;
    read_place(rw, last, FIRST_LAST_PLACE + axis)?;
    let size = rw.op_imm(G_ADD, Type::I32, last, 1);
    let first = rw.op(G_MUL, Type::I32, &[cluster, size]);
    let id = rw.op(G_ADD, Type::I32, &[place, first]);
    if dimensions != Dimensions::Unknown {
        rw.copy(dst, if dimensions == Dimensions::NoClusters { cluster } else { id });
        return Ok(());
    }
    let field = rw.new_reg(Type::I32);
    read_hardware_field(rw, field, CLUSTER_FIELD);
    let zero = rw.constant(Type::I32, 0);
    let is_alone = rw.compare(Predicate::Eq, Type::S1, field, zero);
    rw.op(G_SELECT, dst, &[is_alone, cluster, id]);
    Ok(())
}

/// Defines `dst` as field `field` of [`PLACES`], or as the constant that it is known to hold.
fn read_place(rw: &mut Rewriter<'_>, dst: Reg, field: usize) -> Outcome {
    if !has_architected_ids(rw) {
        rw.undef(dst);
        return Ok(());
    }
    let known = match (Dimensions::of(rw), field) {
        (Dimensions::Fixed(sizes), ..FIRST_LAST_PLACE) => (sizes[field] == 1).then_some(0),
        (Dimensions::Fixed(sizes), FIRST_LAST_PLACE..LAST_FLAT_PLACE) => {
            Some(sizes[field - FIRST_LAST_PLACE].wrapping_sub(1))
        }
        _ => None,
    };
    let Some(value) = known else { return read_trap_register(rw, dst, PLACES, 0xf << (4 * field)) };
    rw.constant(dst, value);
    Ok(())
}

fn read_hardware_field(rw: &mut Rewriter<'_>, dst: Reg, field: i64) {
    set_class(rw, dst, "sreg_32");
    emit_machine(rw, "S_GETREG_B32_const", Some(dst), &[field.into()], &[]);
}
