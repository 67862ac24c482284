//! The conditions of `G_ICMP` and `G_FCMP`.

use std::cmp::Ordering;
use std::fmt;

macro_rules! predicates {
    ($($variant:ident $kind:literal $name:literal $holds:literal,)+) => {
        /// A comparison. The floating-point ones start with `F`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Predicate {
            $(#[doc = concat!("`", $kind, "(", $name, ")`")] $variant,)+
        }

        #[doc(hidden)]
        impl Predicate {
            /// Every predicate, the integer ones first.
            pub const ALL: &[Predicate] = &[$(Predicate::$variant,)+];

            /// The predicate written `kind(name)`, where `kind` is `intpred` or `floatpred`.
            pub fn from_name(kind: &str, name: &str) -> Option<Predicate> {
                match (name, kind) {
                    $(($name, $kind) => Some(Predicate::$variant),)+
                    _ => None,
                }
            }

            fn row(self) -> (&'static str, &'static str, &'static str) {
                match self { $(Predicate::$variant => ($kind, $name, $holds),)+ }
            }
        }
    };
}

// The last column lists the outcomes for which the predicate holds; `?` is "unordered".
predicates! {
    Eq "intpred" "eq" "=", Ne "intpred" "ne" "<>",
    Ugt "intpred" "ugt" ">", Uge "intpred" "uge" ">=", Ult "intpred" "ult" "<", Ule "intpred" "ule" "<=",
    Sgt "intpred" "sgt" ">", Sge "intpred" "sge" ">=", Slt "intpred" "slt" "<", Sle "intpred" "sle" "<=",
    FFalse "floatpred" "false" "", FTrue "floatpred" "true" "<=>?",
    FOeq "floatpred" "oeq" "=", FOne "floatpred" "one" "<>", FOrd "floatpred" "ord" "<=>",
    FOgt "floatpred" "ogt" ">", FOge "floatpred" "oge" ">=", FOlt "floatpred" "olt" "<", FOle "floatpred" "ole" "<=",
    FUeq "floatpred" "ueq" "=?", FUne "floatpred" "une" "<>?", FUno "floatpred" "uno" "?",
    FUgt "floatpred" "ugt" ">?", FUge "floatpred" "uge" ">=?", FUlt "floatpred" "ult" "<?", FUle "floatpred" "ule" "<=?",
}

#[doc(hidden)]
impl Predicate {
    /// `intpred` or `floatpred`.
    pub fn kind(self) -> &'static str {
        self.row().0
    }

    /// The short name, such as `ult`.
    pub fn name(self) -> &'static str {
        self.row().1
    }

    /// Whether this belongs to `G_FCMP`.
    pub fn is_float(self) -> bool {
        self as u8 >= Predicate::FFalse as u8
    }

    /// Whether this reads integers as signed.
    pub fn is_signed(self) -> bool {
        matches!(self, Predicate::Sgt | Predicate::Sge | Predicate::Slt | Predicate::Sle)
    }

    /// Whether this is `eq` or `ne` on integers.
    pub fn is_equality(self) -> bool {
        matches!(self, Predicate::Eq | Predicate::Ne)
    }

    /// The same comparison on unsigned integers.
    pub fn unsigned(self) -> Predicate {
        match self {
            Predicate::Sgt => Predicate::Ugt,
            Predicate::Sge => Predicate::Uge,
            Predicate::Slt => Predicate::Ult,
            Predicate::Sle => Predicate::Ule,
            other => other,
        }
    }

    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> Predicate {
        let orders = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
        let orders = &orders[..if self.is_float() { 4 } else { 3 }];
        let is_inverse = |other: &Predicate| {
            (other.kind(), other.is_signed()) == (self.kind(), self.is_signed())
                && orders.iter().all(|&order| other.holds(order) != self.holds(order))
        };
        Predicate::ALL.iter().copied().find(is_inverse).expect("every predicate has one")
    }

    /// Whether the predicate holds for operands that compare as `order`; `None` is unordered.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self.row().2.contains(match order {
            Some(Ordering::Less) => '<',
            Some(Ordering::Equal) => '=',
            Some(Ordering::Greater) => '>',
            None => '?',
        })
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.kind(), self.name())
    }
}
