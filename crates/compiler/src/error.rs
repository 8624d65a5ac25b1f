//! Why something cannot be compiled.

use std::fmt;

use crate::{front::NO_FLOATS, ir::Span, library::framework_source};

/// A file that is damaged, or a program that NeoVM cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong, and what to do instead.
    pub message: String,
    /// The method that has the error, then its caller, and so on up to an entry point.
    pub calls: Vec<Call>,
    /// The other errors that were found in the same run. They have no others of their own.
    pub others: Vec<Error>,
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

/// Whether a span is in the user's own files, where an error can be mended.
pub(crate) fn is_users(span: &Span) -> bool {
    framework_source(&span.document).is_none()
}

impl Error {
    /// One error that stands for all of these, in the order of their places, each once.
    pub fn join(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut all: Vec<Self> = Vec::new();
        for error in errors.into_iter().flat_map(Self::split) {
            if !all.iter().any(|it| it.has_cause_of(&error)) {
                all.push(error);
            }
        }
        all.sort_by(|a, b| a.place().cmp(&b.place()));
        let mut all = all.into_iter();
        let first = all.next()?;
        Some(Self { others: all.collect(), ..first })
    }

    /// This error and the others, each by itself.
    pub fn split(mut self) -> impl Iterator<Item = Self> {
        let others = std::mem::take(&mut self.others);
        [self].into_iter().chain(others)
    }

    fn place(&self) -> Option<&(String, usize)> {
        self.calls.iter().find_map(|call| call.place.as_ref())
    }

    /// Whether the two report one thing. A line with floating point has it in several instructions.
    pub(crate) fn has_cause_of(&self, other: &Self) -> bool {
        let are_floats = [self, other].iter().all(|it| it.message.ends_with(NO_FLOATS));
        (self.message == other.message || are_floats)
            && (self.calls.first(), self.place()) == (other.calls.first(), other.place())
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), calls: Vec::new(), others: Vec::new() }
    }

    pub(crate) fn damaged(what: impl fmt::Display) -> Self {
        Self::new(format!("it is damaged: {what}"))
    }

    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn within(mut self, method: &str, span: Option<&Span>) -> Self {
        let place =
            span.filter(|it| is_users(it)).map(|span| (span.document.to_string(), span.start.0));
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
        if let Some((file, line)) = self.place() {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)?;
        for (index, Call { method, place }) in self.calls.iter().enumerate() {
            write!(f, "\n  {} {method}", if index == 0 { "in" } else { "called from" })?;
            place.iter().try_for_each(|(file, line)| write!(f, " ({file}:{line})"))?;
        }
        self.others.iter().try_for_each(|other| write!(f, "\n{other}"))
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
