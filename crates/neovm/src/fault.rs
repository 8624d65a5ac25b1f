//! Why a run fails.

use pila_neo_format::DecodeError;

/// The cause of a FAULT. Only the fact of the fault is consensus; the messages are pila's own.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum Fault {
    #[error("out of GAS")]
    OutOfGas,
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("too few items on the stack")]
    StackUnderflow,
    #[error("more than 2,048 items")]
    TooManyItems,
    #[error("more than 1,024 nested calls")]
    TooDeep,
    #[error("the target is outside the script")]
    BadTarget,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("{0} is out of range")]
    OutOfRange(&'static str),
    #[error("{0} is too large")]
    TooLarge(&'static str),
    #[error("division by zero")]
    DivisionByZero,
    /// An instruction broke a rule that has no variant of its own.
    #[error("{0}")]
    Invalid(&'static str),
    /// The script aborted, or threw an exception that nothing caught. The text may come from the
    /// script.
    #[error("{0}")]
    Aborted(Box<str>),
    /// A syscall failed, or the host has no such syscall.
    #[error("{0}")]
    Host(Box<str>),
    /// See [`HEAP_LIMIT`](crate::HEAP_LIMIT).
    #[error("memory limit reached")]
    MemoryLimit,
}

/// `Ok` if `holds`.
#[inline(always)]
pub(crate) fn require(holds: bool, otherwise: impl FnOnce() -> Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl Fault {
    /// The fault of a host that lacks the service with this id.
    pub fn no_service(dialect: pila_neo_format::Dialect, id: u32) -> Self {
        Self::Host(match pila_neo_format::syscall::find(dialect, id) {
            Some(service) => {
                format!("the service {} needs a chain, and there is none", service.name).into()
            }
            None => format!("no service has the id {:#010x}", id.swap_bytes()).into(),
        })
    }
}
