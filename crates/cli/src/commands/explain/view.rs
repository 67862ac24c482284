//! What both forms of an explanation need.

use gisel_simulator::Subtarget;

use crate::print::Paint;

pub struct View<'a> {
    pub subtarget: &'a Subtarget,
    pub why: bool,
    pub paint: Paint,
}
