//! The register tier: runs code that has been translated, path by path, to three-address form.
//!
//! Every opcode's effect on the stack's height is fixed, so along one path the height is known
//! when translating. Stack slots therefore become registers of the frame, and stack checks vanish.
//!
//! - [`block`] follows a path with a symbolic stack, through constant jumps, up to a branch.
//! - [`simplify`] folds and rewrites the values that it meets.
//! - [`emit`] gives registers to the values that are needed and writes [`op`]s.
//! - [`translator`] does this for a branch when it is first taken, and [`merges`] tells it where
//!   paths meet. In a recursion, the registers are a [`window`] that slides.
//! - [`execute`] runs the ops, [`step`] by step, from an [`arena`] that threads share.
//!
//! Static gas is charged late. Each op that could show gas or touch the state carries the sum owed
//! since paths last met, and checks it first. If that fails, [`trail`] finds the instruction at
//! which the plain tier would have run out.

mod arena;
mod block;
mod cache;
mod emit;
mod execute;
mod handlers;
mod merges;
mod op;
mod path;
mod program;
mod simplify;
mod step;
mod trail;
mod translator;
mod values;
mod window;

pub use cache::TranslationCache;
pub(crate) use program::{Allowance, Program, Progress, Translation};
pub(crate) use window::FRAME_REGISTERS;
