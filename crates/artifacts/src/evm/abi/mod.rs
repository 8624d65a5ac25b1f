//! Solidity's ABI as text: reading an ABI, encoding typed arguments, and describing results.

mod decode;
mod encode;
mod forms;
mod values;

pub use decode::{
    Reason, custom_error, decode_values, describe_log, describe_output, event_values,
    revert_reason, show,
};
pub(crate) use decode::{declared_event, describe_call, standard_event};
pub use encode::{call_data, encode_constructor};
pub use forms::{from_json, read};
pub use values::Accounts;
