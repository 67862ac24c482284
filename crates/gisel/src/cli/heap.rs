//! Asks for huge pages.
//!
//! A run lasts milliseconds and touches each page for the first time. With pages of
//! 4 KiB, a quarter of its time goes to page faults.

/// Has the next megabytes that this thread allocates lie in huge pages, if the system grants them.
/// It changes the allocator's settings for the rest of the process.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe interface gives advice about the heap")]
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// The most memory that huge pages can waste on one thread.
    const ROOM: usize = 8 * HUGE_PAGE;

    // Otherwise glibc would map the room apart from the heap, and give it back when it is freed.
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: both only choose where memory comes from, and glibc locks around the change.
        unsafe { libc::mallopt(setting, 2 * ROOM as i32) };
    }
    let mut room = Vec::<u8>::with_capacity(ROOM);
    let unaligned = room.as_ptr().align_offset(HUGE_PAGE);
    let aligned = &mut room.spare_capacity_mut()[unaligned..];
    // SAFETY: the memory is ours, and this advice leaves its contents as they are.
    unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    // The part in small pages stays taken, and the rest is what the allocator hands out next.
    room.shrink_to(unaligned);
    room.leak();
}

/// Other allocators have no such settings.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
