//! The libraries that contracts are written against, as built from the sources in `library/`.

mod csharp;
mod java;

pub use csharp::*;
pub use java::*;
