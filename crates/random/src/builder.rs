//! Writes a function's text, and supplies operands of any type.

use std::fmt::{self, Display};
use std::rc::Rc;

use fastrand::Rng;
use gisel_mir::{ScalarKind, Type};

use crate::ScalarMachine;
use crate::types::{self, Domain, S32, register_tuple};

const VGPRS: u32 = 256;
/// Each can be written as a half, a float and a double.
const FLOATS: &[(f64, u16)] = &[
    (0.0, 0),
    (-0.0, 0x8000),
    (1.0, 0x3c00),
    (-1.0, 0xbc00),
    (2.0, 0x4000),
    (0.5, 0x3800),
    (-3.25, 0xc280),
    (f64::INFINITY, 0x7c00),
    (f64::NAN, 0x7e00),
];

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Value {
    number: usize,
    pub(crate) ty: Type,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

#[derive(Default)]
pub(crate) struct Builder {
    pub(crate) rng: Rng,
    /// Whether scalars have kinds. Only floats carry theirs; the rest become integers in the final text.
    is_typed: bool,
    /// What the program is for, if not for AMDGPU.
    pub(crate) machine: Option<Rc<ScalarMachine>>,
    /// Whether the body names a stack object.
    pub(crate) has_stack: bool,
    liveins: Vec<String>,
    /// The copies of live-in registers, which go at the top of the entry block.
    entry: Vec<String>,
    lines: Vec<String>,
    /// The inputs and results that dominate the end of the text.
    available: Vec<Value>,
    results: Vec<Value>,
    registers: usize,
    next_vgpr: u32,
    pub(crate) block: usize,
}

impl Builder {
    pub(crate) fn new(rng: Rng, is_typed: bool, machine: Option<ScalarMachine>) -> Builder {
        Builder { rng, is_typed, machine: machine.map(Rc::new), ..Builder::default() }
    }

    pub(crate) fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub(crate) fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        types::one_of(&mut self.rng, items)
    }

    pub(crate) fn pick(&mut self, domain: Domain) -> Type {
        let ty = domain.pick(&mut self.rng);
        let ty = self.machine.as_ref().map_or(ty, |machine| machine.adapt(ty));
        let is_float = self.is_typed
            && Domain::Float.accepts(ty)
            && domain.wants_floats().unwrap_or_else(|| self.one_in(3));
        if is_float { ty.with_kind(ScalarKind::Float) } else { ty }
    }

    pub(crate) fn accepts(&self, domain: Domain, ty: Type) -> bool {
        let has_kind = domain.wants_floats().is_none_or(|wanted| wanted == ty.has_float_kind());
        domain.accepts(ty) && (has_kind || !self.is_typed)
    }

    /// A type of `domain`, with `lanes` lanes.
    pub(crate) fn type_with_lanes(&mut self, domain: Domain, lanes: u32) -> Type {
        self.pick(domain).element().with_lanes(lanes)
    }

    /// The pointer into `space`, or the only one that the machine has.
    pub(crate) fn pointer(&self, space: u32) -> Type {
        self.machine.as_ref().map_or(types::pointer(space), |machine| machine.pointer())
    }

    pub(crate) fn reserve(&mut self, ty: Type) -> Value {
        self.registers += 1;
        Value { number: self.registers - 1, ty }
    }

    /// An instruction with no result.
    pub(crate) fn effect(&mut self, text: impl Display) {
        self.lines.push(format!("    {text}"));
    }

    pub(crate) fn define(&mut self, results: &[Value], text: impl Display) {
        let results = list(results.iter().map(|value| format!("{value}:_({})", value.ty)));
        self.effect(format_args!("{results} = {text}"));
    }

    /// An instruction that only prepares an operand or a result.
    pub(crate) fn glue(&mut self, ty: Type, text: impl Display) -> Value {
        let value = self.reserve(ty);
        self.define(&[value], text);
        value
    }

    /// An operation of the chain, with random flags. Returns one of its results.
    pub(crate) fn operation(
        &mut self,
        types: &[Type],
        opcode: &str,
        operands: impl Display,
    ) -> Option<Value> {
        let results: Vec<Value> = types.iter().map(|&ty| self.reserve(ty)).collect();
        let flags = self.flags(opcode);
        self.define(&results, format!("{flags}{opcode} {operands}").trim_end());
        self.available.extend(&results);
        self.results.extend(&results);
        Some(self.one_of(&results))
    }

    fn flags(&mut self, opcode: &str) -> String {
        let allowed = match opcode {
            "G_ADD" | "G_SUB" | "G_MUL" | "G_SHL" | "G_TRUNC" => "nuw nsw",
            "G_SDIV" | "G_UDIV" | "G_LSHR" | "G_ASHR" => "exact",
            "G_ZEXT" | "G_UITOFP" => "nneg",
            "G_OR" => "disjoint",
            "G_ICMP" => "samesign",
            "G_PTR_ADD" => "nuw nusw inbounds",
            "G_FREEZE" | "G_FSHL" | "G_FSHR" | "G_FRAME_INDEX" | "G_GET_FPENV" => "",
            _ if opcode.starts_with("G_ATOMIC") || opcode.ends_with("SIDE_EFFECTS") => "",
            _ if opcode.contains("_F") || opcode.contains("ROUND") || opcode == "G_SELECT" => {
                "nnan ninf nsz arcp contract afn reassoc"
            }
            _ => "",
        };
        let allowed = if self.one_in(3) { allowed } else { "" };
        allowed.split_whitespace().filter(|_| self.rng.bool()).map(|flag| format!("{flag} ")).collect()
    }

    /// Starts the next block. Nothing available may have been defined in a block that it can skip.
    pub(crate) fn start_block(&mut self) {
        self.block += 1;
        self.lines.push(format!("\n  bb.{}:", self.block));
    }

    /// An operand of any type of `domain`.
    pub(crate) fn any(&mut self, domain: Domain) -> Value {
        let ty = self.pick(domain);
        self.operand(ty)
    }

    /// An earlier value, a constant, an undefined value or, most often, a new input.
    pub(crate) fn operand(&mut self, ty: Type) -> Value {
        let earlier: Vec<Value> = self.available.iter().copied().filter(|value| value.ty == ty).collect();
        let value = match self.rng.u32(..24) {
            0..=4 if !earlier.is_empty() => return self.one_of(&earlier),
            5..=7 => self.constant(ty, None),
            8 if self.accepts(Domain::Float, ty) => self.float_constant(ty),
            9 => self.glue(ty, "G_IMPLICIT_DEF"),
            _ => self.input(ty),
        };
        self.available.push(value);
        value
    }

    /// An operand that is often a constant below `limit`, such as a shift amount or an index.
    pub(crate) fn amount(&mut self, ty: Type, limit: u32) -> Value {
        if self.rng.bool() { self.constant(ty, Some(limit)) } else { self.operand(ty) }
    }

    pub(crate) fn constant(&mut self, ty: Type, limit: Option<u32>) -> Value {
        if ty.has_float_kind() {
            return self.float_constant(ty);
        }
        self.lanewise(ty, |builder| {
            let number = match (limit, builder.rng.u32(..4)) {
                (Some(limit), _) => builder.rng.u32(..limit).into(),
                (None, 0) => builder.rng.i128(..),
                (None, 1) => {
                    (1_i128 << builder.rng.u32(..ty.element_bits().min(127))) - builder.rng.i128(0..2)
                }
                (None, _) => builder.rng.i128(-2..5),
            };
            builder.integer(ty.element(), number)
        })
    }

    pub(crate) fn integer(&mut self, ty: Type, number: i128) -> Value {
        let spare = 128_u32.saturating_sub(ty.bits());
        self.glue(ty, format_args!("G_CONSTANT i{} {}", ty.bits(), number << spare >> spare))
    }

    pub(crate) fn float_constant(&mut self, ty: Type) -> Value {
        self.lanewise(ty, |builder| {
            let (number, half) = builder.one_of(FLOATS);
            let literal = match ty.element_bits() {
                16 => format!("half 0xH{half:04X}"),
                32 => format!("float 0x{:016X}", number.to_bits()),
                _ => format!("double 0x{:016X}", number.to_bits()),
            };
            builder.glue(ty.element(), format_args!("G_FCONSTANT {literal}"))
        })
    }

    /// A scalar from `lane`, or a vector of them that is often a splat.
    fn lanewise(&mut self, ty: Type, mut lane: impl FnMut(&mut Builder) -> Value) -> Value {
        let (first, is_splat) = (lane(self), self.rng.bool());
        if !ty.is_vector() {
            return first;
        }
        let lanes =
            list((0..ty.lanes()).map(|index| if index == 0 || is_splat { first } else { lane(self) }));
        self.glue(ty, format_args!("G_BUILD_VECTOR {lanes}"))
    }

    /// A value from live-in registers, through whatever casts its size needs.
    pub(crate) fn input(&mut self, ty: Type) -> Value {
        if let Some(machine) = self.machine.clone() {
            return machine.input(self, ty);
        }
        // llc often hangs on taking small lanes out of a register.
        if (ty.element_bits() >= 16 || self.one_in(30))
            && let Some(tuple) = self.allocate(ty.bits())
        {
            return self.live_in(ty, tuple);
        }
        if let Some(wide) = in_registers(ty).filter(|_| ty.is_scalar() || self.rng.bool()) {
            let wide = self.input(wide);
            return self.glue(ty, format_args!("G_TRUNC {wide}"));
        }
        if ty.is_scalar() {
            let words = ty.bits() / 32 + 1;
            let parts = list((0..words).map(|_| self.input(S32)));
            let wide = self.glue(Type::scalar(32 * words), format_args!("G_MERGE_VALUES {parts}"));
            return self.glue(ty, format_args!("G_TRUNC {wide}"));
        }
        let lanes = list((0..ty.lanes()).map(|_| self.input(ty.element())));
        self.glue(ty, format_args!("G_BUILD_VECTOR {lanes}"))
    }

    pub(crate) fn live_in(&mut self, ty: Type, register: String) -> Value {
        let value = self.reserve(ty);
        self.entry.push(format!("    {value}:_({ty}) = COPY {register}"));
        if !self.liveins.contains(&register) {
            self.liveins.push(register);
        }
        value
    }

    pub(crate) fn num_live_ins(&self) -> usize {
        self.entry.len()
    }

    /// Tuples start at even registers, which some processors require.
    fn allocate(&mut self, bits: u32) -> Option<String> {
        let first = self.next_vgpr.next_multiple_of(if bits > 32 { 2 } else { 1 });
        let first = if first + bits / 32 > VGPRS { 0 } else { first };
        register_tuple(first, bits).inspect(|_| self.next_vgpr = first + bits / 32)
    }

    /// Gives a use to each result that has none, and to a few that have.
    fn sink_results(&mut self) {
        let (mut kept, mut live) = (Vec::new(), Vec::new());
        self.next_vgpr = 0;
        for (index, mut value) in std::mem::take(&mut self.results).into_iter().enumerate() {
            let name = value.to_string();
            let is_used = self.lines.iter().any(|line| line.split([' ', ',']).any(|word| word == name));
            if (is_used && !self.one_in(6)) || (index > 0 && self.one_in(20)) {
                continue;
            }
            if self.machine.is_some() {
                live.push(value);
                continue;
            }
            if let Some(wide) =
                in_registers(value.ty).filter(|_| value.ty.bits() % 32 != 0 && self.rng.bool())
            {
                let opcode = self.one_of(&["G_ANYEXT", "G_ANYEXT", "G_ZEXT", "G_SEXT"]);
                value = self.glue(wide, format_args!("{opcode} {value}"));
            }
            // llc can seldom keep a vector whole that fits no registers, and often hangs trying.
            if value.ty.is_vector() && register_tuple(0, value.ty.bits()).is_none() && !self.one_in(20) {
                let lanes: Vec<Value> =
                    (0..value.ty.lanes()).map(|_| self.reserve(value.ty.element())).collect();
                self.define(&lanes, format_args!("G_UNMERGE_VALUES {value}"));
                kept.extend(lanes.iter().map(|lane| format!(", implicit {lane}")));
                continue;
            }
            match self.allocate(value.ty.bits()).filter(|_| !self.one_in(4)) {
                Some(tuple) => self.effect(format_args!("{tuple} = COPY {value}")),
                None => kept.push(format!(", implicit {value}")),
            }
        }
        match self.machine.clone() {
            Some(machine) => machine.finish(self, &live),
            None => self.effect(format_args!("S_ENDPGM 0{}", kept.concat())),
        }
    }

    pub(crate) fn finish(mut self, name: &str) -> String {
        self.sink_results();
        let mut lines = vec![format!("---\nname: {name}\ntracksRegLiveness: true")];
        lines.extend(self.has_stack.then(|| "stack:\n  - { id: 0, size: 64, alignment: 16 }".to_owned()));
        if self.machine.is_none() && self.one_in(4) {
            let [ieee, f32, f64] = [(); 3].map(|()| self.rng.bool());
            lines.push(format!("machineFunctionInfo:\n  mode:\n    ieee: {ieee}"));
            for (format, on) in [("fp32", f32), ("fp64-fp16", f64)] {
                lines.extend(["input", "output"].map(|side| format!("    {format}-{side}-denormals: {on}")));
            }
        }
        lines.push("body: |\n  bb.0:".into());
        if !self.liveins.is_empty() {
            lines.push(format!("    liveins: {}", list(&self.liveins)));
        }
        lines.extend(self.entry.into_iter().chain(self.lines));
        let text = lines.join("\n") + "\n...\n";
        if self.is_typed { with_integer_kinds(&text) } else { text }
    }
}

/// `text` as LLVM 23 has it: each `s32` is an `i32`, and two opcodes have other names.
fn with_integer_kinds(text: &str) -> String {
    let sizes = ('1'..='9').flat_map(|digit| ["(", " x "].map(|before| (before, digit)));
    sizes.fold(text.replace("_ZERO_UNDEF", "_ZERO_POISON"), |text, (before, digit)| {
        text.replace(&format!("{before}s{digit}"), &format!("{before}i{digit}"))
    })
}

/// The type with wider elements that fills a register tuple, if there is one.
fn in_registers(ty: Type) -> Option<Type> {
    let wide = ty.without_kind().with_element_bits((ty.element_bits() / 32 + 1) * 32);
    register_tuple(0, wide.bits()).filter(|_| !ty.has_pointers()).map(|_| wide)
}

pub(crate) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
