//! Interned names.

use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A string interned for the life of the process, so that it copies and compares as one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(std::num::NonZeroU32);

/// Symbols by their text.
struct Index(HashTable<Symbol>);

static TEXTS: boxcar::Vec<&'static str> = boxcar::Vec::new();
static INDEX: LazyLock<Mutex<Index>> = LazyLock::new(|| Mutex::new(Index::new()));

thread_local! {
    /// Spares parallel parsers the lock for names that they have met before.
    static SEEN: RefCell<Index> = RefCell::new(Index::new());
}

impl Index {
    /// With room for the names in a target's rule files.
    fn new() -> Index {
        Index(HashTable::with_capacity(1500))
    }

    #[inline]
    fn get_or_add(&mut self, text: &str, hash: u64, make: impl FnOnce() -> Symbol) -> Symbol {
        self.0.find(hash, |symbol| symbol.as_str() == text).copied().unwrap_or_else(|| {
            *self.0.insert_unique(hash, make(), |symbol| FxBuildHasher.hash_one(symbol.as_str())).get()
        })
    }
}

impl Symbol {
    /// The symbol that stands for `text`.
    pub fn new(text: &str) -> Symbol {
        Symbol::intern(text, || text.to_owned().leak())
    }

    /// The same, without a copy of the text.
    #[doc(hidden)]
    pub fn of_static(text: &'static str) -> Symbol {
        Symbol::intern(text, || text)
    }

    /// The text of this symbol.
    #[inline]
    pub fn as_str(self) -> &'static str {
        TEXTS[self.0.get() as usize - 1]
    }

    fn intern(text: &str, lasting: impl FnOnce() -> &'static str) -> Symbol {
        let hash = FxBuildHasher.hash_one(text);
        let new = || Symbol(std::num::NonZeroU32::MIN.saturating_add(TEXTS.push(lasting()) as u32));
        let shared = || INDEX.lock().unwrap_or_else(PoisonError::into_inner).get_or_add(text, hash, new);
        SEEN.with_borrow_mut(|seen| seen.get_or_add(text, hash, shared))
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
