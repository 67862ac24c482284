//! A function's header and blocks.

use cranelift_entity::EntityRef;

use super::{Printer, Style};
use crate::header::Node;
use crate::{BlockData, Function, OperandFlags, Reg, Symbol, op};

/// About how much an instruction adds to a document, with its entry in `registers:`.
const BYTES_PER_INST: usize = 72;

/// llc accepts a PHI only if liveness is tracked. But then no register may be read without a definition.
fn wants_liveness(function: &Function) -> bool {
    let reads = |inst, reg: Reg| {
        let is_undef = |index| function.operand_attrs(inst, index).flags.contains(OperandFlags::UNDEF);
        function.operands(inst).iter().enumerate().any(|(index, &it)| it == reg.into() && !is_undef(index))
    };
    let is_read = |reg| function.users(reg).any(|inst| reads(inst, reg));
    let is_sound = |reg| function.is_physical(reg) || function.is_defined(reg) || !is_read(reg);
    function.insts().any(|inst| function.opcode(inst) == op::G_PHI) && function.regs().all(is_sound)
}

impl Printer<'_> {
    pub(super) fn document(&mut self, style: Style) {
        let (function, header) = (self.function, &self.function.header);
        self.out.reserve(BYTES_PER_INST * function.num_inst_indices() + 1024);
        self.types_each_result = style == Style::Brief;
        self.text("---\n");
        self.text(&Node::scalar(&function.name).as_entry("name"));
        if !header.contains("tracksRegLiveness") && wants_liveness(function) {
            self.text("tracksRegLiveness: true\n");
        }
        let (scalars, others) = header.sections.split_at(header.leading_scalars());
        scalars.iter().for_each(|section| self.text(&section.text()));
        if style != Style::Brief {
            self.register_list();
        }
        self.live_in_list();
        self.stack_list();
        others.iter().for_each(|section| self.text(&section.text()));
        self.text("body:             |\n");
        self.body(style);
        self.text("...\n");
    }

    /// llc numbers registers in the order of this list, which so carries our order on to later passes.
    fn register_list(&mut self) {
        let function = self.function;
        let mut copies: Vec<Reg> = function.live_ins.iter().filter_map(|&(_, copy)| copy).collect();
        copies.sort_unstable();
        let mut details = function.header.register_details.iter().peekable();
        let mut heading = "registers:\n";
        for reg in function.regs().filter(|&reg| function.reg_name(reg).is_none()) {
            let details = details.next_if(|(detailed, _)| *detailed == reg);
            let is_mentioned = function.is_defined(reg) || function.num_uses(reg) > 0;
            if !is_mentioned && details.is_none() && copies.binary_search(&reg).is_err() {
                continue;
            }
            if !heading.is_empty() {
                self.text(std::mem::take(&mut heading));
            }
            self.number_after("  - { id: ", function.reg_number(reg).into());
            match function.reg_class(reg).map(Symbol::as_str) {
                None => self.text(", class: _"),
                Some(class) if Node::is_plain(class) => self.texts([", class: ", class]),
                Some(class) => {
                    self.text(", class: ");
                    self.yaml(&Node::scalar(class));
                }
            }
            for (key, value) in details.map_or(&[][..], |(_, details)| details) {
                self.texts([", ", key, ": "]);
                self.yaml(value);
            }
            self.text(" }\n");
        }
    }

    fn live_in_list(&mut self) {
        let function = self.function;
        let entry = |key: &str, reg: Reg| (key.to_owned(), Node::Scalar(function.display_reg(reg)));
        let items = function.live_ins.iter().map(|&(physical, copy)| {
            Node::Map(
                [entry("reg", physical)].into_iter().chain(copy.map(|c| entry("virtual-reg", c))).collect(),
            )
        });
        self.list("liveins", items.collect());
    }

    fn stack_list(&mut self) {
        let function = self.function;
        let items = function.stack.iter().map(|(slot, object)| {
            let mut item = function.header.stack.get(slot.index()).cloned().unwrap_or(Node::Map(Vec::new()));
            *item.entry("id") = Node::scalar(slot.index());
            if let Some(name) = object.name {
                *item.entry("name") = Node::scalar(name);
            }
            if item.get("type").and_then(Node::as_str) != Some("variable-sized") {
                *item.entry("size") = Node::scalar(object.size);
            }
            *item.entry("alignment") = Node::scalar(object.align);
            item
        });
        self.list("stack", items.collect());
    }

    fn list(&mut self, key: &str, items: Vec<Node>) {
        if !items.is_empty() {
            self.text(&Node::List(items).as_entry(key));
        }
    }

    pub(super) fn body(&mut self, style: Style) {
        let function = self.function;
        for (place, &block) in function.blocks().iter().enumerate() {
            let data = function.block(block);
            self.number_after(if place == 0 { "  bb." } else { "  \n  bb." }, block.index() as u64);
            self.text(data.label.as_deref().unwrap_or(""));
            self.text(":\n");
            let after_label = self.out.len();
            self.successors(place, data, style);
            self.live_ins(data);
            if self.out.len() > after_label && function.last_inst(block).is_some() {
                self.text("  \n");
            }
            for inst in function.block_insts(block) {
                self.text("    ");
                self.inst(inst);
                self.text("\n");
            }
        }
    }

    fn successors(&mut self, place: usize, data: &BlockData, style: Style) {
        let is_uneven = || {
            let mut probabilities = data.probabilities().map(|(_, probability)| probability);
            probabilities.next().is_some_and(|first| probabilities.any(|other| other != first))
        };
        let with_probabilities = !data.successors.is_empty() && (style == Style::Full || is_uneven());
        let listed = data.successors.iter().map(|&(successor, _)| successor);
        if !with_probabilities && self.function.implied_successors(place).into_iter().eq(listed) {
            return;
        }
        self.text("    successors:");
        for (index, (successor, probability)) in data.probabilities().enumerate() {
            self.text(if index == 0 { " " } else { ", " });
            self.block_name(successor);
            if with_probabilities {
                self.text("(");
                self.hex(probability.into(), 8);
                self.text(")");
            }
        }
        self.text("\n");
    }

    fn live_ins(&mut self, data: &BlockData) {
        for (index, &(reg, mask)) in data.live_ins.iter().enumerate() {
            self.text(if index == 0 { "    liveins: " } else { ", " });
            self.reg(reg);
            if let Some(mask) = mask {
                self.formatted(format_args!(":0x{mask:016X}"));
            }
        }
        if !data.live_ins.is_empty() {
            self.text("\n");
        }
    }
}
