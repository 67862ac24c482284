//! Interned names.

use std::cell::RefCell;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A string interned for the life of the process, so that it copies and compares as one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(std::num::NonZeroU32);

type Index = FxHashMap<&'static str, Symbol>;

static TEXTS: boxcar::Vec<&'static str> = boxcar::Vec::new();
static INDEX: LazyLock<Mutex<Index>> = LazyLock::new(|| Mutex::new(new_index()));

thread_local! {
    /// Spares parallel parsers the lock for names that they have met before.
    static SEEN: RefCell<Index> = RefCell::new(new_index());
}

/// With room for the names in a target's rule files.
fn new_index() -> Index {
    Index::with_capacity_and_hasher(1500, FxBuildHasher)
}

impl Symbol {
    /// The symbol that stands for `text`.
    pub fn new(text: &str) -> Symbol {
        SEEN.with_borrow_mut(|seen| {
            seen.get(text).copied().unwrap_or_else(|| {
                let symbol = Symbol::intern(text);
                seen.insert(symbol.as_str(), symbol);
                symbol
            })
        })
    }

    /// The text of this symbol.
    #[inline]
    pub fn as_str(self) -> &'static str {
        TEXTS[self.0.get() as usize - 1]
    }

    fn intern(text: &str) -> Symbol {
        let mut index = INDEX.lock().unwrap_or_else(PoisonError::into_inner);
        index.get(text).copied().unwrap_or_else(|| {
            let text: &'static str = String::leak(text.to_owned());
            let symbol = Symbol(std::num::NonZeroU32::MIN.saturating_add(TEXTS.push(text) as u32));
            index.insert(text, symbol);
            symbol
        })
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Symbol {
        Symbol::new(text)
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
