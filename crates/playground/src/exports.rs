//! What `web/src/worker.js` calls. Requests and answers pass through one buffer in the module's memory.

#![allow(unsafe_code, reason = "the functions need their names in the module")]

use std::cell::RefCell;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

/// Gives the buffer `length` bytes, for a request or as it has them after an answer, and tells where they are.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request in the buffer by its answer, and gives the length of that.
#[unsafe(no_mangle)]
extern "C" fn answer() -> usize {
    BUFFER.set(crate::answer(&BUFFER.take()).into_bytes());
    BUFFER.with_borrow(Vec::len)
}
