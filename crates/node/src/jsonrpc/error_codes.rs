//! The code and the words that each of the node's errors has in JSON-RPC. Clients tell errors apart by
//! these, so Ethereum's are those of geth and anvil, and N3's those of NEP-23.

use pila_ethereum::{RequestError, messages, parse::ParseError, tracers::TraceError};
use pila_evm::{InvalidTransaction, TransactError};
use pila_store::StoreError;

use super::RpcError;
use crate::{Error, Interrupted, MempoolError, interrupt};

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        match error {
            Error::Ethereum(error) => of_ethereum(error),
            Error::Neo(error) => of_neo(error),
            Error::Mempool(error) => of_mempool(error),
            Error::MalformedNeoTransaction(_) => Self::invalid_params(error),
            Error::Interrupted(_) => Self::limit(error),
            Error::Unsupported(_) => Self::failed(error),
            Error::Store(_) | Error::Internal(_) => Self::internal(error),
        }
    }
}

/// Lets a method use `?` on the errors that an [`Error`] can hold.
macro_rules! convert_through_error {
    ($($source:ty),*) => {$(
        impl From<$source> for RpcError {
            fn from(error: $source) -> Self {
                Error::from(error).into()
            }
        }
    )*};
}

convert_through_error!(
    pila_ethereum::Error,
    pila_ethereum::Rejection,
    pila_neo::Error,
    InvalidTransaction,
    TransactError,
    Interrupted,
    StoreError
);

impl From<ParseError> for RpcError {
    fn from(error: ParseError) -> Self {
        Self::invalid_params(error)
    }
}

impl From<RequestError> for RpcError {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Input(cause) => Self::invalid_params(cause),
            RequestError::Rejected(rejection) => rejection.into(),
        }
    }
}

impl From<TraceError> for RpcError {
    fn from(error: TraceError) -> Self {
        match error {
            TraceError::Chain(error) => error.into(),
            TraceError::Io(error) => error.into(),
            TraceError::UnknownTracer | TraceError::InvalidConfig(_) => Self::invalid_params(error),
            TraceError::TooLarge => Self::limit(error),
        }
    }
}

fn of_ethereum(error: pila_ethereum::Error) -> RpcError {
    use InvalidTransaction::{GasLimitAboveBlock, GasLimitAboveCap, GasLimitTooLow};
    use pila_ethereum::{Error, Rejection};
    match error {
        Error::Rejected(rejection) => {
            let message = messages::rejection(&rejection);
            match rejection {
                Rejection::Encoding(_) => RpcError::invalid_params(message),
                Rejection::NoGasLeft { .. }
                | Rejection::Invalid(
                    GasLimitTooLow { .. } | GasLimitAboveCap { .. } | GasLimitAboveBlock { .. },
                ) => RpcError::failed(message),
                _ => RpcError::rejected(message),
            }
        }
        Error::Block(_) | Error::StateUnknown(_) | Error::HashUnknown(_) => RpcError::failed(error),
        Error::Interrupted(cause) => RpcError::limit(cause),
        Error::RemoteAnswered { code, message, data } => {
            RpcError { code, message, data: data.map(|data| *data) }
        }
        _ => RpcError::internal(error),
    }
}

fn of_mempool(error: MempoolError) -> RpcError {
    match error {
        MempoolError::AlreadyKnown
        | MempoolError::Underpriced { .. }
        | MempoolError::Oversized { .. } => RpcError::rejected(error),
        MempoolError::Full => RpcError::limit(error),
        MempoolError::NeoFull => RpcError::new(-502, error),
        MempoolError::NeoAlreadyKnown => RpcError::new(-503, error),
        MempoolError::NeoTooSlow { .. } => RpcError::new(-505, error),
    }
}

fn of_neo(error: pila_neo::Error) -> RpcError {
    use pila_neo::{Error, n3::Rejection};
    let (code, phrase) = match &error {
        Error::Rejected(Rejection::Known) => (-501, "Inventory already exists"),
        Error::Rejected(Rejection::Blocked(_) | Rejection::SystemFee(_)) => {
            (-505, "Policy check failed")
        }
        Error::Rejected(Rejection::Script) => (-506, "Invalid transaction script"),
        Error::Rejected(Rejection::Attribute(_)) => (-507, "Invalid transaction attribute"),
        Error::Rejected(Rejection::Signature(_)) => (-508, "Invalid signature"),
        Error::Rejected(Rejection::TooLarge(_)) => (-509, "Invalid inventory size"),
        Error::Rejected(Rejection::Expired { .. }) => (-510, "Expired transaction"),
        // NEP-23 has -504 for the network fee, but the C# node does not use it.
        Error::Rejected(Rejection::Funds { .. } | Rejection::NetworkFee { .. }) => {
            (-511, "Insufficient funds for fee")
        }
        Error::Rejected(_) | Error::Block(_) => (-500, "Inventory verification failed"),
        Error::Edit(_) => return RpcError::invalid_params(error),
        Error::Stopped if let Err(cause) = interrupt::check() => return cause.into(),
        _ => return RpcError::internal(error),
    };
    RpcError {
        data: Some(error.to_string().into()),
        ..RpcError::new(code, format_args!("{phrase} - {error}"))
    }
}
