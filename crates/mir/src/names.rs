//! Enums and flags whose members have a name in text. Each member is listed once, with that name.

/// Declares an enum that displays as the name of its variant. A row is a variant, its name, and perhaps what
/// it means.
#[macro_export]
macro_rules! named_enum {
    ($(#[$about:meta])* $visibility:vis enum $enum:ident {
        $($(#[$attribute:meta])* $variant:ident $name:literal $($meaning:literal)?,)+
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        $visibility enum $enum {
            $(#[doc = concat!("`", $name, "`" $(, ": ", $meaning)?)] $(#[$attribute])* $variant,)+
        }

        #[doc(hidden)]
        impl $enum {
            /// Every variant, in order.
            pub const ALL: &[$enum] = &[$($enum::$variant),+];

            /// The name in text.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self { $($enum::$variant => $name,)+ }
            }

            /// The variant called `name`.
            #[inline]
            pub fn from_name(name: &str) -> Option<$enum> {
                match name { $($name => Some($enum::$variant),)+ _ => None }
            }

            /// What it means, in a sentence; empty if its row does not say.
            pub fn meaning(self) -> &'static str {
                match self { $($enum::$variant => concat!($($meaning)?),)+ }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

/// Declares a set of flags. A row is a flag, its bit and its keyword, in the order in which llc prints them.
macro_rules! keyword_flags {
    ($(#[$about:meta])* pub struct $flags:ident: $bits:ty {
        $($(#[doc = $more:literal])* $flag:ident $bit:literal $keyword:literal,)+
    }) => {
        bitflags::bitflags! {
            $(#[$about])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $flags: $bits {
                $(#[doc = concat!("`", $keyword, "`." $(, $more)*)] const $flag = 1 << $bit;)+
            }
        }

        #[doc(hidden)]
        impl $flags {
            /// The flag that is spelled `keyword` in MIR.
            pub fn from_keyword(keyword: &str) -> Option<$flags> {
                match keyword { $($keyword => Some($flags::$flag),)+ _ => None }
            }

            /// The spellings of the flags that are set, in printing order.
            pub fn keywords(self) -> impl Iterator<Item = &'static str> {
                const KEYWORDS: &[($flags, &str)] = &[$(($flags::$flag, $keyword),)+];
                KEYWORDS.iter().filter(move |(flag, _)| self.contains(*flag)).map(|&(_, keyword)| keyword)
            }
        }
    };
}
pub(crate) use keyword_flags;
