//! The register tier's interpreter, which runs the [IR](crate::ir).
//!
//! It has three layers. [`step`] runs one op. [`dispatch`] chains ops through a table of handlers,
//! until one needs something that a handler cannot do. [`program`] deals with those cases: it has
//! a missing block translated, slides the register window, or returns to the frame loop.

mod dispatch;
mod program;
mod step;

pub(crate) use program::{IrPosition, run};
