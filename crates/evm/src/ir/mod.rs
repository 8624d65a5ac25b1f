//! The register tier's intermediate representation (IR): the form that hot bytecode is
//! [translated](crate::translate) to, and that [`interpret`](crate::interpret) runs.
//!
//! The IR is three-address code. An [`op`] is 16 bytes, and names its inputs and its result as
//! registers of the frame or as constants, so there is no operand stack. Ops come in blocks with
//! one entry. A block ends by ending the frame, or with *links* to its successors. A link starts
//! out *unlinked*, and is patched when its successor has been translated.
//!
//! - [`op`] has the encoding and the kinds of op.
//! - [`handlers`] numbers the handlers, including the superinstructions that run two ops.
//! - [`window`] has the register windows, which recursive functions use.
//! - [`arena`] stores a contract's ops. It verifies each block, so that they run without bounds
//!   checks, and lets threads run them while one thread appends more.
//! - [`text`] prints the ops.

pub(crate) mod arena;
pub(crate) mod handlers;
pub(crate) mod op;
pub(crate) mod text;
pub(crate) mod window;
