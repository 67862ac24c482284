//! Random expressions, `let`s and templates. The numbers crowd around the ends of C++'s types.

use fastrand::Rng;

#[rustfmt::skip]
pub const TYPES: &[&str] = &[
    "s1", "s8", "s16", "s24", "s32", "s63", "s64", "s64", "s64", "s65", "s96", "s127", "s128", "s129", "s256",
    "<2 x s16>", "<3 x s64>", "<2 x s128>",
];

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "7", "31", "32", "63", "64", "100", "-1", "-5", "0x7fffffff", "0x80000000", "0xffffffff",
    "-2147483648", "4294967296", "0x7fffffffffffffff", "0x8000000000000000", "0xffffffffffffffff",
    "-9223372036854775808", "0x123456789abcdef0123456789", "0x7fffffffffffffffffffffffffffffff",
];

pub struct Draw {
    rng: Rng,
    /// What stands for a type, and for an integer, where the expression is.
    types: Vec<String>,
    integers: Vec<String>,
    /// How many `let`s there are of each kind.
    definitions: usize,
}

impl Draw {
    pub fn new(rng: Rng) -> Draw {
        let mut draw = Draw { rng, types: Vec::new(), integers: Vec::new(), definitions: 0 };
        draw.enter(&["0"], &[]);
        draw
    }

    fn enter(&mut self, types: &[&str], integers: &[&str]) {
        [self.types, self.integers] =
            [types, integers].map(|names| names.iter().map(|&it| it.to_owned()).collect());
    }

    fn one<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// One of `patterns`, with an expression for each mark: `$i`nteger, `$c`ondition, `$t`ype, `$p`attern, `$f`loat,
    /// `$a`mount of a shift, `$n`umber that is small and positive, and `$d`efinition.
    fn fill(&mut self, patterns: &[&str], depth: u32) -> String {
        let mut pieces = self.one(patterns).split('$');
        let first = pieces.next().unwrap_or_default().to_owned();
        let depth = depth.saturating_sub(1);
        let filled = pieces.fold(first, |text, piece| {
            let part = match &piece[..1] {
                "i" => self.integer(depth),
                "c" => self.condition(depth),
                "t" => self.ty(depth),
                "p" => self.pattern(depth),
                "f" => self.float(depth),
                "a" => self.fill(
                    &["($i & 31)", "($i & 63)", "($i & 255)", "elementSize($t)", "1", "33", "64", "127"],
                    depth,
                ),
                "n" => self.fill(&["(($i & 15) + 1)", "lanes($t)", "8", "32"], depth),
                _ => self.rng.usize(..self.definitions).to_string(),
            };
            text + &part + &piece[1..]
        });
        format!("({filled})")
    }

    /// An integer from 0 to `most`, which is one less than a power of two.
    pub fn bounded(&mut self, most: u32) -> String {
        format!("({} & {most})", self.integer(2))
    }

    fn integer(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 12 }) {
            0 => format!("({})", self.one(NUMBERS)),
            1 | 2 if !self.integers.is_empty() => {
                self.integers[self.rng.usize(..self.integers.len())].clone()
            }
            1..4 => self.fill(&["size($t)", "elementSize($t)", "lanes($t)"], depth),
            4 if self.definitions > 0 => self.fill(&["number$d($t, $i)"], depth),
            4..9 => self.fill(
                &[
                    "$i + $i",
                    "$i - $i",
                    "$i * $i",
                    "$i / ($i | 1)",
                    "$i % ($i | 1)",
                    "$i / $n",
                    "$i & $i",
                    "$i | $i",
                    "$i ^ $i",
                    "$i << $a",
                    "$i >> $a",
                    "-$i",
                    "~$i",
                ],
                depth,
            ),
            _ => self.fill(
                &[
                    "if $c then $i else $i",
                    "min($i, $i)",
                    "max($i, $i, $i)",
                    "log2(max($i, 1))",
                    "prevPow2(max($i, 1))",
                    "nextPow2($i & 0xffffffff)",
                    "divCeil($i & 0xffffffff, $n)",
                    "alignTo(size($t), $n)",
                    "bit($a)",
                    "lowBits($a)",
                ],
                depth,
            ),
        }
    }

    /// An integer that may have no value until a constant gives it a width.
    fn pattern(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => self.integer(depth + 1),
            1 => self.fill(
                &[
                    "highBits($a)",
                    "splatByte($i)",
                    "splatByte(0x81)",
                    "lowBits($a)",
                    "bit(elementSize($t) - 1)",
                ],
                depth,
            ),
            _ => self.fill(
                &[
                    "$p + $p",
                    "$p - $p",
                    "$p * $p",
                    "$p & $p",
                    "$p | $p",
                    "$p ^ $p",
                    "$p << $a",
                    "$p >> $a",
                    "$p >> 1",
                    "-$p",
                    "~$p",
                    "if $c then $p else $p",
                ],
                depth,
            ),
        }
    }

    fn float(&mut self, depth: u32) -> String {
        match depth {
            0 => self.fill(&["0.1", "0x1.8p+3", "1e30", "-2.5"], depth),
            _ => self
                .fill(&["$f + $i", "$i * $f", "$f / $n", "-$f", "$f - $f", "if $c then $f else $f"], depth),
        }
    }

    fn ty(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 7 } else { 9 }) {
            0 => self.one(TYPES).to_owned(),
            1..7 => format!("type({})", self.types[self.rng.usize(..self.types.len())]),
            _ => self.fill(
                &[
                    "element($t)",
                    "scalar($n)",
                    "withLanes($t, $n)",
                    "withElementSize($t, $n)",
                    "withElement($t, $t)",
                    "if $c then $t else $t",
                ],
                depth,
            ),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 3 } else { 6 }) {
            0 | 1 => self.fill(
                &[
                    "$i < $i",
                    "$i <= $i",
                    "$i > $i",
                    "$i >= $i",
                    "$i == $i",
                    "$i != $i",
                    "isPow2($i)",
                    "known($i)",
                ],
                depth,
            ),
            2 => self.fill(
                &[
                    "isScalar($t)",
                    "isVector($t)",
                    "$t == $t",
                    "$t in [s64, s128, <2 x s16>]",
                    "sizeIs($t, $i)",
                    "sizeNotPow2($t)",
                    "scalarNarrowerThan($t, $i)",
                    "scalarOrEltWiderThan($t, $i)",
                    "sizeNotMultipleOf($t, $n)",
                    "smallerThan($t, $t)",
                    "elementTypeIs($t, $t)",
                    "numElementsNotPow2($t)",
                    "vectorElementCountIsGreaterThan($t, $i)",
                    "has(vop3p)",
                ],
                depth,
            ),
            3 if self.definitions > 0 => self.fill(&["holds$d($t, $i)"], depth),
            _ => self.fill(
                &[
                    "$c && $c",
                    "$c || $c",
                    "!$c",
                    "all($c, $c)",
                    "any($c, $c, $c)",
                    "$i in [$i, $i]",
                    "$f < $i",
                ],
                depth,
            ),
        }
    }

    /// The arguments of a rule such as `customFor`.
    pub fn listed(&mut self) -> String {
        let condition = self.one(&["", "has(vop3p), ", "has(gfx10-insts), ", "size(0) > 24, "]);
        format!("{condition}{}, [{}, {}]", self.one(TYPES), self.one(TYPES), self.one(TYPES))
    }

    /// Two more `let`s, which later expressions may use.
    pub fn definition(&mut self) -> String {
        self.enter(&["t"], &["n"]);
        let (number, integer, condition) = (self.definitions, self.integer(2), self.condition(2));
        self.definitions += 1;
        self.enter(&["0"], &[]);
        format!("let number{number}(t, n) = {integer}\nlet holds{number}(t, n) = {condition}\n")
    }

    /// The clauses of `pick` for this `number`, and the template that they call. That may call itself.
    pub fn template(&mut self, number: usize) -> String {
        self.enter(&["%x"], &["n", "constantValue(%x)", "steps"]);
        let (guard, next, first, second) =
            (self.condition(1), self.integer(1), self.pattern(2), self.pattern(1));
        let part = match self.rng.u8(..3) {
            0 => format!(
                "expand part{number}(%dst, %also, %x, n, p, steps) if steps > 0 {{\n  \
                 %dst, %also = call part{number}(%x, {next}, p >> 1, steps - 1)\n}}\n"
            ),
            1 => format!(
                "expand part{number}(%dst, %also, %x, n, p, steps) if {guard} {{\n  %dst = %x\n  %also = G_CONSTANT {second}\n}}\n"
            ),
            _ => String::new(),
        };
        let part = format!(
            "{part}expand part{number}(%dst, %also, %x, n, p, steps) {{\n  %k:type(%dst) = G_CONSTANT {first}\n  \
             %dst, %_:withElement(%x, s1) = G_UADDO %x, %k\n  %also = G_CONSTANT p\n}}\n"
        );
        self.enter(
            &["%a", "%dst"],
            &["constantValue(%a)", "constantValue(%b)", "knownLeadingZeros(%a)", "knownTrailingZeros(%b)"],
        );
        let (guard, local, other) = (self.condition(2), self.integer(2), self.pattern(3));
        self.integers.push("Local".to_owned());
        let (n, p, steps, float, opcode) =
            (self.integer(2), self.pattern(2), self.bounded(3), self.float(2), self.condition(1));
        let head = format!("expand pick(%dst, %a, %b, %pick) if constantValue(%pick) == {number}");
        let format = self.one(&["s16", "s32", "s64"]);
        format!(
            "{part}{head} && {guard} {{\n  %dst = G_CONSTANT {other}\n}}\n{head} {{\n  let Local = {local}\n  let T = type(%a)\n  \
             %one:T, %two:T = call part{number}(%b, {n}, {p}, {steps})\n  \
             %float:withElement(T, {format}) = G_FCONSTANT {float}\n  %whole:T = G_FPTOUI %float\n  \
             %sum:T = (if {opcode} then G_ADD else G_SUB) %one, %whole\n  %dst = G_XOR %sum, %two\n}}\n"
        )
    }
}
