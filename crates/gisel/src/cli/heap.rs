//! Prepares the heap for a run that lasts milliseconds.

/// Lets this thread allocate its next megabytes without a system call. Each call that maps memory
/// stops the other threads at their next page fault.
///
/// Once glibc has seen a large block freed, it serves blocks up to that size from the heap, and keeps
/// twice as much there. So the second block grows the heap in one step. Neither is ever touched.
pub fn make_room() {
    for bytes in [16 << 20, 15 << 20] {
        std::hint::black_box(Vec::<u8>::with_capacity(bytes));
    }
}
