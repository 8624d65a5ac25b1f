//! Why something cannot be compiled.

use std::fmt;

use crate::ir::Span;

/// A file that is damaged, or a program that NeoVM cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong, and what to do instead.
    pub message: String,
    /// The method that has the error, then its caller, and so on up to an entry point.
    pub calls: Vec<Call>,
}

/// One link in a chain of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The method's name, qualified by its type.
    pub method: String,
    /// The source file and line, if they are known.
    pub place: Option<(String, usize)>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), calls: Vec::new() }
    }

    pub(crate) fn damaged(what: impl fmt::Display) -> Self {
        Self::new(format!("it is damaged: {what}"))
    }

    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn within(mut self, method: &str, span: Option<&Span>) -> Self {
        let place = span.map(|span| (span.document.to_string(), span.start.0));
        self.calls.push(Call { method: method.into(), place });
        self
    }
}

impl From<pila_neo_format::FormatError> for Error {
    fn from(error: pila_neo_format::FormatError) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.calls.iter().find_map(|call| call.place.as_ref()) {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)?;
        for (index, Call { method, place }) in self.calls.iter().enumerate() {
            write!(f, "\n  {} {method}", if index == 0 { "in" } else { "called from" })?;
            place.iter().try_for_each(|(file, line)| write!(f, " ({file}:{line})"))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Returns an error with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format!($($message)*)))
    };
}
pub(crate) use fail;
