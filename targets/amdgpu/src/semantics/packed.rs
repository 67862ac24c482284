//! Integer intrinsics on the bytes, nibbles or halves of a word.

use gisel_interp::{Bits, Element, Operation};

use super::integer::whole;

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name.trim_start_matches("llvm.amdgcn.") {
        "sad.u8" => of_words(|[a, b, c]| differences(&a, &b, 8, false).add(&c)),
        "sad.hi.u8" => of_words(|[a, b, c]| differences(&a, &b, 8, false).shl(&c.like(16)).add(&c)),
        "sad.u16" => of_words(|[a, b, c]| differences(&a, &b, 16, false).add(&c)),
        "msad.u8" => of_words(|[a, b, c]| differences(&a, &b, 8, true).add(&c)),
        "qsad.pk.u16.u8" => sliding_differences(false),
        "mqsad.pk.u16.u8" => sliding_differences(true),
        // The average of each pair of bytes. The third word says which of them round up.
        "lerp" => of_words(|[a, b, c]| {
            let bytes = fields(&a, 8).zip(fields(&b, 8)).zip(fields(&c, 8));
            bytes.map(|((a, b), c)| a.zext(9).add(&b.zext(9)).add(&c.bit(0).zext(9)).extract(1, 8)).collect()
        }),

        "udot2" => dot(16, false),
        "udot4" => dot(8, false),
        "udot8" => dot(4, false),
        "sdot2" => dot(16, true),
        "sdot4" => dot(8, true),
        "sdot8" => dot(4, true),
        "sudot4" => mixed_dot(8),
        "sudot8" => mixed_dot(4),

        "cvt.pk.i16" | "G_AMDGPU_CVT_PK_I16_I32" => {
            whole(|e| saturate(&e.arg(0), e.width(), true)).packed()?
        }
        "cvt.pk.u16" => whole(|e| saturate(&e.arg(0).zext(64), e.width(), false)).packed()?,
        "ashr.pk.i8.i32" => shift_and_pack(true),
        "ashr.pk.u8.i32" => shift_and_pack(false),

        // Each bit of the three words selects one of the eight bits of a table.
        "bitop3" => whole(|e| {
            let (words, table) = (e.sized([e.width(); 3]), e.number(3));
            let rows = (0..8).filter(|row| table >> row & 1 == 1).map(|row| {
                let literal =
                    |at: usize| if row >> (2 - at) & 1 == 1 { words[at].clone() } else { words[at].not() };
                literal(0).and(&literal(1)).and(&literal(2))
            });
            rows.fold(words[0].like(0), |any, row| any.or(&row))
        }),
        "s.bitreplicate" => whole(|e| fields(&e.arg(0), 1).map(|bit| bit.fill(2)).collect()),
        "s.quadmask" => whole(|e| Bits::from_iter(fields(&e.arg(0), 4).map(|it| it.any())).zext(e.width())),
        "s.wqm" => whole(|e| fields(&e.arg(0), 4).map(|quad| quad.any().fill(4)).collect()),
        _ => return None,
    })
}

fn of_words(f: fn([Bits; 3]) -> Bits) -> Operation {
    whole(move |e| f(e.sized([32; 3])))
}

/// The parts of `size` bits, lowest first.
fn fields(value: &Bits, size: u32) -> impl Iterator<Item = Bits> {
    (0..value.width() / size).map(move |index| value.extract(index * size, size))
}

/// The sum of the distances between the fields of two words. If it is masked, zeros of `reference` do not count.
fn differences(value: &Bits, reference: &Bits, size: u32, is_masked: bool) -> Bits {
    fields(value, size).zip(fields(reference, size)).fold(Bits::zero(32), |sum, (a, b)| {
        let distance = a.sub(&b).negate_if(&a.ult(&b));
        sum.add(&if is_masked { b.any().select(&distance, &b) } else { distance }.zext(32))
    })
}

/// Four such sums, each of which starts a byte further up, and is added to 16 bits of the third argument.
fn sliding_differences(is_masked: bool) -> Operation {
    whole(move |e| {
        let [bytes, reference, totals] = e.sized([64, 32, 64]);
        let sum = |start: u32| differences(&bytes.extract(8 * start, 32), &reference, 8, is_masked);
        (0..).zip(fields(&totals, 16)).map(|(start, total)| sum(start).zext(16).add(&total)).collect()
    })
}

fn dot(size: u32, is_signed: bool) -> Operation {
    whole(move |e| {
        let [a, b] = e.sized([32; 2]);
        accumulate(e, [(a, is_signed), (b, is_signed)], size, 2, is_signed)
    })
}

/// The argument before each word says whether its fields are signed.
fn mixed_dot(size: u32) -> Operation {
    whole(move |e| {
        let words = [0, 2].map(|index| (e.arg(index + 1).zext(32), e.number(index) != 0));
        accumulate(e, words, size, 4, true)
    })
}

/// Adds the products of the fields of two words to argument `addend`. The argument after it asks to saturate.
fn accumulate(e: &mut Element, words: [(Bits, bool); 2], size: u32, addend: usize, is_signed: bool) -> Bits {
    let widen = |value: Bits, is_signed: bool| if is_signed { value.sext(64) } else { value.zext(64) };
    let [a, b] = words.each_ref().map(|(word, is_signed)| fields(word, size).map(|it| widen(it, *is_signed)));
    let total = a.zip(b).fold(widen(e.arg(addend), is_signed), |sum, (a, b)| sum.add(&a.mul(&b)));
    if e.number(addend + 1) != 0 { saturate(&total, 32, is_signed) } else { total.zext(32) }
}

fn shift_and_pack(is_signed: bool) -> Operation {
    whole(move |e| {
        let [low, high, amount] = e.sized([32; 3]);
        Bits::from_iter([low, high].map(|it| saturate(&it.ashr(&amount.zext(5).zext(32)), 8, is_signed)))
    })
}

/// The number of `width` bits that is nearest to the signed number `exact`.
fn saturate(exact: &Bits, width: u32, is_signed: bool) -> Bits {
    let (low, least) = (exact.zext(width), if is_signed { Bits::sign_bit(width) } else { Bits::zero(width) });
    let restored = if is_signed { low.sext(exact.width()) } else { low.zext(exact.width()) };
    restored.equals(exact).select(&low, &exact.sign().select(&least, &least.not()))
}
