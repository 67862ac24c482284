//! The registers and instructions by which values enter and leave functions.

use gisel_mir::{Dialect, Function, Inst, Opcode, Operand, OperandAttrs, OperandFlags, Reg, Routine, Symbol};

/// What the `convention` blocks of a subtarget say.
#[derive(Clone, Debug, Default)]
pub struct CallingConvention {
    /// The size of a register. Without one, a register holds a value of any type.
    pub word_bits: Option<u32>,
    /// The most bits that one instruction can always load or store. Without this, a word.
    pub widest_access_bits: Option<u32>,
    /// The registers that a call takes its arguments in.
    pub arguments: RegisterLists,
    /// The registers that it gives its result in.
    pub results: RegisterLists,
    /// The registers that probes read. If there are none, they read those of the arguments.
    pub inputs: Vec<Symbol>,
    /// Other names by which IR may ask for a register, each with that register.
    pub aliases: Vec<(Symbol, Symbol)>,
    /// Families of registers with their sizes, of which each is the low part of the next. `*` stands for a number.
    pub overlaps: Vec<Vec<(Symbol, u32)>>,
    /// Whether the highest byte of a value has the lowest address.
    pub is_big_endian: bool,
    /// The stack pointer.
    pub stack_pointer: Option<Symbol>,
    /// What stands before the copies of a call's arguments.
    pub before_call: Option<MachineLine>,
    /// The call. Its symbol, such as `&routine`, stands for the routine's.
    pub call: Option<MachineLine>,
    /// What stands between a call and the copies of its result.
    pub after_call: Option<MachineLine>,
    /// The opcode that ends a function.
    pub exit: Option<Symbol>,
    /// The target's own library routines, the latest first.
    pub own_routines: Vec<Routine>,
    /// The triple for which llc translates LLVM IR, if llc lacks the target.
    pub stand_in: Option<Symbol>,
}

impl CallingConvention {
    /// The opcode that ends a function if `exit` names none.
    pub const PLAIN_EXIT: &str = "RET";

    /// The widest register that the register `name` is a part of, and the size of `name`, if it has a family.
    pub fn family(&self, name: &str) -> Option<(Symbol, u32)> {
        let number = |pattern: &str| match pattern.split_once('*') {
            Some((start, end)) => {
                name.strip_prefix(start)?.strip_suffix(end).filter(|it| it.parse::<u32>().is_ok())
            }
            None => (pattern == name).then_some(""),
        };
        self.overlaps.iter().rev().find_map(|family| {
            let (number, bits) =
                family.iter().find_map(|&(pattern, bits)| Some((number(pattern.as_str())?, bits)))?;
            Some((Symbol::new(&family.last()?.0.as_str().replace('*', number)), bits))
        })
    }

    /// The routines that can be called: the target's own, then those of LLVM that have other names.
    pub fn routines(&self) -> impl Iterator<Item = &Routine> {
        let is_free = |routine: &&Routine| self.own_routines.iter().all(|own| own.name != routine.name);
        self.own_routines.iter().chain(Routine::all().iter().filter(is_free))
    }
}

/// Physical registers in the order in which they are handed out, without their `$`.
#[derive(Clone, Debug, Default)]
pub struct RegisterLists {
    /// For integers, pointers, and floats of a size that has no list. None means `r0`, `r1` and so on.
    pub words: Vec<Symbol>,
    /// For the floats of each size. The lists name the same registers, so they are used up together.
    pub floats: Vec<(u32, Vec<Symbol>)>,
    /// For the integers and pointers of each size. These registers are parts of the words, or runs of them.
    pub integers: Vec<(u32, Vec<Symbol>)>,
}

impl RegisterLists {
    /// The register for word number `index`, if there are that many.
    pub fn word(&self, index: usize) -> Option<Symbol> {
        if self.words.is_empty() {
            Some(Symbol::new(&format!("r{index}")))
        } else {
            self.words.get(index).copied()
        }
    }

    /// The register for float number `index`, if there is one for that size.
    pub fn float(&self, bits: u32, index: usize) -> Option<Symbol> {
        self.floats.iter().rfind(|(size, _)| *size == bits)?.1.get(index).copied()
    }
}

/// A machine instruction that belongs to no function.
#[derive(Clone, Debug)]
pub struct MachineLine {
    opcode: Opcode,
    num_defs: usize,
    operands: Vec<(Piece, OperandAttrs)>,
}

#[derive(Clone, Copy, Debug)]
enum Piece {
    Physical(Symbol),
    Routine,
    Other(Operand),
}

impl MachineLine {
    /// Reads one line of MIR. The error is its cause in words.
    pub(crate) fn parse(text: &str, dialect: &Dialect) -> Result<MachineLine, String> {
        let document = format!("name: line\nbody: |\n  bb.0:\n    {text}\n");
        let functions =
            gisel_mir::parse_functions("", &document, dialect).map_err(|it| it.message().to_owned())?;
        let found = functions.first().and_then(|function| Some((function, function.insts().next()?)));
        let (function, inst) = found.ok_or("expected an instruction")?;
        let piece = |operand: Operand| match operand {
            Operand::Reg(reg) if function.is_physical(reg) => function.reg_name(reg).map(Piece::Physical),
            Operand::Verbatim(text) if text.as_str().starts_with('&') => Some(Piece::Routine),
            Operand::Imm(_) | Operand::Verbatim(_) => Some(Piece::Other(operand)),
            _ => None,
        };
        let operands = function.operands(inst).iter().enumerate();
        let operands = operands.map(|(index, &it)| Some((piece(it)?, function.operand_attrs(inst, index))));
        let operands = operands.collect::<Option<_>>();
        let operands =
            operands.ok_or("its operands must be physical registers, numbers, masks or `&routine`")?;
        Ok(MachineLine { opcode: function.opcode(inst), num_defs: function.num_defs(inst), operands })
    }

    pub(crate) fn names_routine(&self) -> bool {
        self.operands.iter().any(|(piece, _)| matches!(piece, Piece::Routine))
    }

    /// `CALL &routine`, for a target that names no call of its own.
    pub fn plain_call() -> MachineLine {
        let operands = vec![(Piece::Routine, OperandAttrs::default())];
        MachineLine { opcode: Opcode::machine("CALL"), num_defs: 0, operands }
    }

    /// This line for a call that passes `bytes` on the stack. They are added to its first number.
    #[must_use]
    pub fn reserving(&self, bytes: u32) -> MachineLine {
        let mut line = self.clone();
        let numbers = line.operands.iter_mut().filter_map(|(piece, _)| match piece {
            Piece::Other(Operand::Imm(number)) => Some(number),
            _ => None,
        });
        numbers.take(1).for_each(|number| *number = number.wrapping_add(bytes.into()));
        line
    }

    /// Makes the instruction in `function`, in no block yet. It also reads `uses` and writes `defs`.
    pub fn create(&self, function: &mut Function, routine: &str, uses: &[Reg], defs: &[Reg]) -> Inst {
        let own = self.operands.iter().map(|&(piece, attrs)| match piece {
            Piece::Physical(name) => (function.physical_reg(name).into(), attrs),
            Piece::Routine => (Operand::Verbatim(Symbol::new(&format!("&{routine}"))), attrs),
            Piece::Other(operand) => (operand, attrs),
        });
        let implicit =
            |flags| move |&reg: &Reg| (reg.into(), OperandAttrs::new(OperandFlags::IMPLICIT | flags, None));
        let operands: Vec<(Operand, OperandAttrs)> = own
            .chain(uses.iter().map(implicit(OperandFlags::empty())))
            .chain(defs.iter().map(implicit(OperandFlags::DEF)))
            .collect();
        let inst =
            function.create_inst(self.opcode, self.num_defs, operands.iter().map(|&(operand, _)| operand));
        for (index, &(_, attrs)) in operands.iter().enumerate() {
            function.set_operand_attrs(inst, index, attrs);
        }
        inst
    }
}
