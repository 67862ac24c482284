//! Integers of any width, against Rust's own.

use gisel_mir::ApInt;

const EDGES: [i128; 9] =
    [0, 1, -1, 7, -8, i64::MAX as i128, i64::MIN as i128, 0x1234_5678_9abc, -0x0fed_cba9_8765];

#[test]
fn arithmetic_is_the_same_on_both_sides_of_128_bits() {
    for width in [127, 128, 129, 200, 1025] {
        let int = |value| ApInt::from_signed(width, value);
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let (x, y) = (int(a), int(b));
            assert_eq!([&x + &y, &x - &y, &x * &y], [int(a + b), int(a - b), int(a * b)]);
            assert_eq!([&x & &y, &x | &y, &x ^ &y, !&x], [int(a & b), int(a | b), int(a ^ b), int(!a)]);
            assert_eq!(x.sdivrem(&y), (b != 0).then(|| (int(a / b), int(a % b))));
            assert_eq!((x.scmp(&y), x.ucmp(&y)), (a.cmp(&b), (a as u128).cmp(&(b as u128))));
            assert_eq!([x.shl(40), x.ashr(40)], [int(a << 40), int(a >> 40)]);
            assert_eq!((x.to_string(), x.to_i64()), (a.to_string(), Some(a as i64)));
        }
    }
}

#[test]
fn wide_values_print_and_parse_back() {
    let least = ApInt::high_ones(200, 1);
    assert_eq!(least.to_string(), "-803469022129495137770981046170581301261101496891396417650688");
    assert_eq!(ApInt::parse(200, &least.to_string(), 10), Some(least.clone()));
    assert_eq!((least.trailing_zeros(), least.leading_zeros(), least.to_i64()), (199, 0, None));
}
