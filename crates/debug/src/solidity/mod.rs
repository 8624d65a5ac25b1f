//! What Solidity sources declare: contracts, types, state variables, and each function's variables.
//!
//! These are read from the source text and not from solc's AST, which Foundry's artifacts and solc's
//! combined JSON leave out by default. The text is known to compile, so the parser only follows its
//! outline, and passes over whatever it does not need.

mod bodies;
mod constants;
mod declarations;
pub(crate) mod lexer;
mod names;
mod syntax;
mod types;

pub(crate) use constants::Constant;
pub use constants::literal as solidity_literal;
pub(crate) use declarations::parse;
pub use lexer::tokens as solidity_tokens;
pub(crate) use names::Sources;
pub(crate) use syntax::{
    Container, Function, FunctionKind, Location, Mutability, StateVariable, Variable, Write,
};
pub(crate) use types::Type;
