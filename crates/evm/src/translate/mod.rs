//! The register tier's translator, from bytecode to the [IR](crate::ir).
//!
//! Translation is lazy. When a frame first takes a branch, one IR block is translated for it, from
//! that point to the next branch whose direction is not known. Such a block usually covers several
//! basic blocks of bytecode, because translation follows jumps to constant targets. Along one path
//! the stack's height is known at every instruction, so stack slots become registers and the
//! stack's limits are checked here, once.
//!
//! A block is made in three steps:
//!
//! 1. [`block`] interprets the bytecode abstractly, over a stack of SSA [`values`]. It starts from a
//!    [`path`], which is what the previous block knew at its end.
//! 2. [`simplify`] folds and rewrites each value as it is made.
//! 3. [`emit`] drops dead values, allocates registers and writes the ops.
//!
//! [`translator`] drives these steps for one contract, [`links`] keeps the paths that it may continue
//! later, and [`merges`] decides where paths join.
//! [`shared`] puts a translator behind a lock for all threads, and [`cache`] finds it by code hash.
//! [`visits`] counts calls, to find the code that is worth translating.
//!
//! # Deferred gas
//!
//! No op charges an instruction's static gas by itself. The translator adds it up along the path,
//! and the sum, the *deferred gas*, is charged at the next merge point. An op that can observe gas
//! or change state carries the sum so far, and first checks that the frame can pay it. If the frame
//! cannot, [`pc_map`] finds the instruction at which the plain tier would have run out.
//!
//! # Deoptimisation
//!
//! Whatever the translator does not handle, it leaves to the plain tier: an instruction that will
//! halt, or any new path once a limit on work is reached or the translator has panicked. It then
//! charges the deferred gas and writes the stack to the first registers, and the frame continues in
//! the plain tier until it ends.

mod block;
mod cache;
mod emit;
mod links;
mod merges;
mod path;
mod pc_map;
mod shared;
mod simplify;
#[cfg(test)]
mod tests;
mod translator;
mod values;
mod visits;

pub use cache::TranslationCache;
pub(crate) use shared::{Translation, TranslationBudget, TranslationHandle};
pub(crate) use translator::{HOT_VISITS, Translator};
pub(crate) use visits::CallKey;
