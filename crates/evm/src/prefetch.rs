//! Starts loading code into the processor's cache before it runs.
//!
//! A block runs hundreds of contracts that no recent block ran, and each jump in them would wait for
//! memory. Asking for all of a contract at once overlaps those waits. That takes 5% off the time of
//! mainnet blocks, although most of what it loads never runs.

const CACHE_LINE: usize = 64;

/// The size limit of mainnet's contracts. It bounds the work for longer code.
const MAX_BYTES: usize = 24 << 10;

#[inline]
pub(crate) fn prefetch(code: &[u8]) {
    code[..code.len().min(MAX_BYTES)].iter().step_by(CACHE_LINE).for_each(prefetch_line);
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_line(byte: &u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 processor has this instruction, and it has no effect but on timing.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) }
}

/// Stable Rust has no prefetch for other processors.
#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_byte: &u8) {}
