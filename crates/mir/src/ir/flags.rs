//! Instruction flags.

macro_rules! flags {
    ($($flag:ident $bit:literal $name:literal,)+) => {
        bitflags::bitflags! {
            /// The flags written before an opcode, such as `nsw` or `afn`.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Flags: u32 {
                $(#[doc = concat!("`", $name, "`")] const $flag = 1 << $bit;)+
            }
        }

        /// In the order in which llc prints them.
        const KEYWORDS: &[(Flags, &str)] = &[$((Flags::$flag, $name),)+];
    };
}

flags! {
    FRAME_SETUP 0 "frame-setup", FRAME_DESTROY 1 "frame-destroy",
    NNAN 2 "nnan", NINF 3 "ninf", NSZ 4 "nsz", ARCP 5 "arcp", CONTRACT 6 "contract", AFN 7 "afn",
    REASSOC 8 "reassoc", NUW 9 "nuw", NSW 10 "nsw", EXACT 11 "exact", NOFPEXCEPT 12 "nofpexcept",
    NOMERGE 13 "nomerge", UNPREDICTABLE 14 "unpredictable", NOCONVERGENT 15 "noconvergent",
    NNEG 16 "nneg", DISJOINT 17 "disjoint", NUSW 18 "nusw", SAMESIGN 19 "samesign", INBOUNDS 20 "inbounds",
}

impl Flags {
    /// The flag that is spelled `keyword` in MIR.
    pub fn from_keyword(keyword: &str) -> Option<Flags> {
        KEYWORDS.iter().find(|(_, name)| *name == keyword).map(|&(flag, _)| flag)
    }

    /// The spellings of the flags that are set, in printing order.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        KEYWORDS.iter().filter(move |(flag, _)| self.contains(*flag)).map(|&(_, name)| name)
    }
}
