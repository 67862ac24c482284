//! Integer pseudo-instructions and intrinsics.

use gisel_interp::{Bits, Element, Operation, Spread};

type Extend = fn(&Bits, u32) -> Bits;

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "G_AMDGPU_FFBH_U32" => find_first(|x| (x.clone(), x.leading_zeros())),
        "G_AMDGPU_FFBL_B32" => find_first(|x| (x.clone(), x.trailing_zeros())),
        "llvm.amdgcn.sffbh" => find_first(|x| {
            let unlike_sign = x.xor(&x.sign().fill(x.width()));
            (unlike_sign.clone(), unlike_sign.leading_zeros())
        }),
        "G_AMDGPU_MAD_U64_U32" => multiply_add(Bits::zext),
        "G_AMDGPU_MAD_I64_I32" => multiply_add(Bits::sext),
        "llvm.amdgcn.mul.u24" => multiply_24(Bits::zext, 0),
        "llvm.amdgcn.mul.i24" => multiply_24(Bits::sext, 0),
        "llvm.amdgcn.mulhi.u24" => multiply_24(Bits::zext, 32),
        "llvm.amdgcn.mulhi.i24" => multiply_24(Bits::sext, 32),
        "llvm.amdgcn.ubfe" => bit_field(Bits::lshr),
        "llvm.amdgcn.sbfe" => bit_field(Bits::ashr),
        "llvm.amdgcn.alignbyte" => whole(|e| {
            let [high, low, bytes] = e.sized([32; 3]);
            low.concat(&high).lshr(&Bits::zero(3).concat(&bytes.zext(2)).zext(64)).zext(32)
        }),
        "llvm.amdgcn.perm" => whole(|e| {
            let [high, low, selectors] = e.sized([32; 3]);
            let byte = |index: u32| permuted_byte(&low.concat(&high), &selectors.extract(8 * index, 8));
            (0..4).map(byte).collect()
        }),
        "G_AMDGPU_SMED3" => median(Bits::slt),
        "G_AMDGPU_UMED3" => median(Bits::ult),
        _ => return None,
    })
}

pub(super) fn whole(f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
    Operation::integer(Spread::All, f)
}

/// `search` gives the bits to search, and the position of the first set one. With none set, the result is -1.
fn find_first(search: fn(&Bits) -> (Bits, Bits)) -> Operation {
    whole(move |e| {
        let (searched, place) = search(&e.arg(0));
        searched.any().select(&place.zext(e.width()), &Bits::ones(e.width()))
    })
}

/// The second result is bit 64 of the exact sum.
fn multiply_add(extend: Extend) -> Operation {
    Operation::integer(Spread::Upward, move |e| {
        let [a, b, c] = e.sized([32, 32, 64]);
        let sum = extend(&extend(&a, 64).mul(&extend(&b, 64)), 65).add(&extend(&c, 65));
        e.set_second(sum.bit(64));
        sum.zext(64)
    })
}

fn multiply_24(extend: Extend, offset: u32) -> Operation {
    whole(move |e| {
        let [a, b] = e.args().map(|factor| extend(&factor.zext(24), 64));
        a.mul(&b).extract(offset, 64 - offset).zext(e.width())
    })
}

/// The offset and the size wrap at the width, and a field ends where the value does.
fn bit_field(shift_down: fn(&Bits, &Bits) -> Bits) -> Operation {
    whole(move |e| {
        let value = e.arg(0);
        let width = value.like(value.width().into());
        let [offset, size] =
            [1, 2].map(|index| e.arg(index).zext(value.width()).and(&width.sub(&width.like(1))));
        let above = width.sub(&size);
        size.any().select(&shift_down(&shift_down(&value, &offset).shl(&above), &above), &value.like(0))
    })
}

/// Selectors 0 to 7 pick a byte, 8 to 11 the sign of a 16-bit part, 12 zero, and the rest all ones.
fn permuted_byte(source: &Bits, selector: &Bits) -> Bits {
    let part = |size: u64, count: u32| source.lshr(&selector.zext(count).zext(64).mul(&source.like(size)));
    let constant = selector.is_below(13).not().fill(8);
    let sign = part(16, 2).bit(15).fill(8);
    selector.is_below(8).select(&part(8, 3).zext(8), &selector.is_below(12).select(&sign, &constant))
}

fn median(is_less: fn(&Bits, &Bits) -> Bits) -> Operation {
    whole(move |e| {
        let [a, b, c] = e.sized([e.width(); 3]);
        let (low, high) = (is_less(&a, &b).select(&a, &b), is_less(&a, &b).select(&b, &a));
        is_less(&c, &low).select(&low, &is_less(&high, &c).select(&high, &c))
    })
}
