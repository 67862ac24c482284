//! How the types of an instruction's operands must relate.

use super::{Check, Subject};
use crate::op::*;
use crate::{Operand, Type};

impl Subject<'_> {
    pub(super) fn check_types(&self) -> Check {
        match self.opcode {
            COPY => self.check_copy(),
            G_CONSTANT | G_FCONSTANT => self.check_constant(),
            G_PHI => {
                let mut types = self.function.source_regs(self.inst).map(|reg| self.function.ty(reg));
                self.require(types.all(|ty| ty.matches(self.ty(0))), "values of its result's type")
            }
            G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT | G_FPTRUNC | G_TRUNC_SSAT_S | G_TRUNC_SSAT_U
            | G_TRUNC_USAT_U => self.check_resize(),
            G_BITCAST | G_PTRTOINT | G_INTTOPTR | G_ADDRSPACE_CAST => self.check_cast(),
            G_PTR_ADD | G_PTRMASK => self.check_address(),
            G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => {
                self.check_pieces()
            }
            G_EXTRACT => self.check_field(self.ty(0), self.ty(1), 2),
            G_INSERT => self.check_field(self.ty(2), self.ty(0), 3),
            G_SEXT_INREG | G_ASSERT_SEXT | G_ASSERT_ZEXT => {
                let bits = self.ty(1).element_bits().into();
                let fits = bits == 0 || (1..bits).contains(&self.function.imm(self.inst, 2));
                self.require(fits, "a width of at least 1, and less than its operand's")
            }
            G_ASSERT_ALIGN => {
                self.require(self.function.imm(self.inst, 2) >= 1, "an alignment of at least 1")
            }
            G_ICMP | G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS | G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => {
                self.same_lanes(0, 2)
            }
            G_SMIN | G_SMAX | G_UMIN | G_UMAX => self.no_pointers(),
            G_LROUND | G_LLROUND => self.no_pointers().and_then(|()| self.same_lanes(0, 1)),
            G_BSWAP => self.require(self.ty(0).element_bits().is_multiple_of(16), "a multiple of 16 bits"),
            G_SCMP | G_UCMP => {
                self.no_pointers()?;
                self.require(self.ty(0).element_bits() >= 2, "a result of at least 2 bits")?;
                self.same_lanes(0, 1)
            }
            G_SELECT if self.ty(1).is_vector() => self.same_lanes(0, 1),
            G_IS_FPCLASS => {
                self.no_pointers()?;
                let mask = self.function.imm(self.inst, 2);
                self.require((0..1 << 10).contains(&mask), "a mask of 10 bits")?;
                self.same_lanes(0, 1)
            }
            G_SBFX | G_UBFX => self.require(!self.ty(0).is_vector(), "a scalar"),
            G_EXTRACT_VECTOR_ELT => {
                self.require(
                    self.ty(1).is_vector() && !self.ty(0).is_vector(),
                    "a vector, and a lane as its result",
                )?;
                self.require(!self.ty(2).is_vector(), "a scalar index")
            }
            G_INSERT_VECTOR_ELT => {
                self.require(self.ty(0).is_vector() && !self.ty(2).is_vector(), "a vector and a lane")?;
                self.require(!self.ty(3).is_vector(), "a scalar index")
            }
            G_EXTRACT_SUBVECTOR => self.check_subvector(self.ty(0), self.ty(1), 2),
            G_INSERT_SUBVECTOR => self.check_subvector(self.ty(2), self.ty(0), 3),
            G_SHUFFLE_VECTOR => self.check_shuffle(),
            G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL => self.require(
                self.ty(0).is_scalar() && self.ty(1).is_scalar() && self.ty(2).is_vector(),
                "a scalar and a vector, and a scalar result",
            ),
            reduction if reduction.reduction_step().is_some() => {
                self.require(self.ty(0).is_scalar(), "a scalar result")
            }
            G_DYN_STACKALLOC => self
                .require(self.ty(0).is_pointer() && self.ty(1).is_scalar(), "a size, and a pointer result"),
            G_PREFETCH => self.require(self.ty(0).is_pointer(), "a pointer"),
            _ => self.check_lanewise(),
        }
    }

    /// llc lets these pass with unequal lane counts, and then has no way to split them.
    fn check_lanewise(&self) -> Check {
        match self.opcode {
            G_UADDO | G_USUBO | G_SADDO | G_SSUBO | G_UMULO | G_SMULO | G_UADDE | G_USUBE | G_SADDE
            | G_SSUBE | G_FFREXP => self.same_lanes(0, 1),
            G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_CTLS => {
                self.same_lanes(0, 1)
            }
            G_FPTOSI | G_FPTOUI | G_SITOFP | G_UITOFP | G_FPTOSI_SAT | G_FPTOUI_SAT => self.same_lanes(0, 1),
            G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT | G_INTRINSIC_FPTRUNC_ROUND => self.same_lanes(0, 1),
            G_USHLSAT | G_SSHLSAT | G_FCOPYSIGN | G_FLDEXP | G_STRICT_FLDEXP => self.same_lanes(0, 2),
            G_FSHL | G_FSHR => self.same_lanes(0, 3),
            _ => Ok(()),
        }
    }

    fn no_pointers(&self) -> Check {
        self.require(
            !self.ty(0).has_pointers() && !self.ty(1).has_pointers(),
            "operands that are not pointers",
        )
    }

    fn check_address(&self) -> Check {
        let (pointer, integer) = (self.ty(0), self.ty(2));
        self.require(pointer.has_pointers() && !integer.has_pointers(), "a pointer and an integer")?;
        // The offset of a pointer that is not integral can be narrower than the pointer.
        if self.opcode == G_PTR_ADD && self.dialect.is_integral(pointer.address_space()) {
            self.require(
                integer.element_bits() == pointer.element_bits(),
                "an offset of its pointer's size",
            )?;
        }
        self.same_lanes(0, 2)
    }

    fn same_lanes(&self, a: usize, b: usize) -> Check {
        let (a, b) = (self.ty(a), self.ty(b));
        self.require(a.lanes() == b.lanes(), format_args!("as many lanes in {a} as in {b}"))
    }

    fn check_copy(&self) -> Check {
        let (to, from) = (self.ty(0), self.ty(1));
        let agree = to.matches(from) || !to.is_valid() || !from.is_valid();
        self.require(agree, format_args!("one type, not {to} and {from}"))
    }

    fn check_constant(&self) -> Check {
        let bits = match self.operands[1] {
            Operand::Int(constant) | Operand::WideFloat(_, constant) => constant.width(),
            Operand::Float(constant) => constant.format().bits(),
            _ => 0,
        };
        self.require(
            !self.ty(0).is_vector() && self.ty(0).bits() == bits,
            "a scalar result of its constant's size",
        )
    }

    fn check_resize(&self) -> Check {
        let (to, from) = (self.ty(0), self.ty(1));
        self.no_pointers()?;
        self.same_lanes(0, 1)?;
        match self.opcode {
            G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => self.require(to.bits() > from.bits(), "a wider result"),
            _ => self.require(to.bits() < from.bits(), "a narrower result"),
        }
    }

    fn check_cast(&self) -> Check {
        let (to, from) = (self.ty(0), self.ty(1));
        let pointers = (to.has_pointers(), from.has_pointers());
        match self.opcode {
            G_PTRTOINT => self.require(pointers == (false, true), "a pointer, and an integer result")?,
            G_INTTOPTR => self.require(pointers == (true, false), "an integer, and a pointer result")?,
            G_ADDRSPACE_CAST => self.require(
                pointers == (true, true) && to.address_space() != from.address_space(),
                "pointers into two address spaces",
            )?,
            _ => {
                self.require(to.is_pointer() == from.is_pointer(), "a pointer on both sides or on neither")?;
                return self.require(to.bits() == from.bits() && to != from, "two types of one size");
            }
        }
        self.same_lanes(0, 1)
    }

    fn check_pieces(&self) -> Check {
        let last = self.operands.len() - 1;
        let (whole, mut pieces) =
            if self.opcode == G_UNMERGE_VALUES { (last, 0..last) } else { (0, 1..last + 1) };
        let (whole, piece, count) = (self.ty(whole), self.ty(pieces.start), last as u64);
        self.require(pieces.all(|index| self.ty(index).matches(piece)), "pieces of one type")?;
        let adds_up = count * u64::from(piece.bits()) == u64::from(whole.bits());
        let (holds, what) = match self.opcode {
            G_MERGE_VALUES => (
                !whole.is_vector() && !piece.is_vector() && count >= 2,
                "at least 2 scalars, and a scalar result",
            ),
            G_CONCAT_VECTORS => (
                piece.is_vector()
                    && count >= 2
                    && u64::from(whole.lanes()) == count * u64::from(piece.lanes()),
                "at least 2 vectors, with as many lanes together as its result",
            ),
            G_BUILD_VECTOR => (
                whole.is_vector() && whole.element().matches(piece),
                "a vector result, and values of its lane type",
            ),
            G_BUILD_VECTOR_TRUNC => {
                let holds = u64::from(whole.lanes()) == count
                    && !piece.is_vector()
                    && piece.bits() > whole.element_bits();
                return self
                    .require(holds && whole.is_vector(), "a wider scalar for each lane of its result");
            }
            _ => (
                !piece.is_vector() || (whole.is_vector() && (whole.has_pointers() || !piece.has_pointers())),
                "a like vector, if its results are vectors",
            ),
        };
        self.require(holds, what)?;
        self.require(adds_up, format_args!("pieces that add up to {whole}, not {count} of {piece}"))
    }

    fn check_field(&self, field: Type, whole: Type, offset: usize) -> Check {
        let last = i64::from(whole.bits()) - i64::from(field.bits());
        let fits = last > 0 && (0..=last).contains(&self.function.imm(self.inst, offset));
        self.require(fits, format_args!("{field} to be smaller than {whole}, and to lie within it"))
    }

    fn check_subvector(&self, part: Type, whole: Type, index: usize) -> Check {
        self.require(
            part.is_vector() && whole.is_vector() && part.element().matches(whole.element()),
            "vectors of one lane type",
        )?;
        let (lane, lanes) = (self.function.imm(self.inst, index), i64::from(part.lanes()));
        let fits = (0..=i64::from(whole.lanes()) - lanes).contains(&lane) && lane % lanes == 0;
        self.require(fits, "an index in range that is a multiple of the subvector's length")
    }

    fn check_shuffle(&self) -> Check {
        let Operand::ShuffleMask(mask) = self.operands[3] else { return Ok(()) };
        let (mask, to, from) = (self.function.shuffle_mask(mask), self.ty(0), self.ty(1));
        self.require(
            to.is_vector() && from.is_vector() && to.element().matches(from.element()),
            "vectors of one lane type",
        )?;
        self.require(mask.len() == to.lanes() as usize, "a mask with an entry for each lane of its result")?;
        self.require(
            mask.iter().flatten().all(|&lane| lane < 2 * from.lanes()),
            "a mask that names lanes of its sources",
        )
    }
}
