//! Failures in geth's words. Clients and test tools match these texts, so they must not change.

use alloy_primitives::hex;
use alloy_sol_types::{Panic, SolError};
use pila_evm::{Halt, InvalidTransaction, Outcome};

use crate::{Rejection, RevertReason, revert::panic_texts};

/// How a call failed, without the reason for a revert. `None` for a success.
pub fn failure(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Returned(_) => None,
        Outcome::Reverted(_) => Some("execution reverted".to_owned()),
        Outcome::Halted { halt, .. } => Some(self::halt(halt)),
    }
}

/// [`failure`], followed by the reason for a revert if it has one.
pub fn failure_with_reason(outcome: &Outcome) -> Option<String> {
    let mut text = failure(outcome)?;
    if let Outcome::Reverted(data) = outcome {
        text.extend(revert_reason(data).map(|reason| format!(": {reason}")));
    }
    Some(text)
}

/// Why a frame halted.
pub fn halt(halt: &Halt) -> String {
    match halt {
        Halt::BadJump(_) => "invalid jump destination".to_owned(),
        Halt::WriteInStaticCall => "write protection".to_owned(),
        Halt::ReturnDataOutOfBounds => "return data out of bounds".to_owned(),
        Halt::CreateCollision => "contract address collision".to_owned(),
        Halt::CodeTooLarge => "max code size exceeded".to_owned(),
        other => other.to_string(),
    }
}

/// anvil's name for a halt.
pub fn anvil_halt(halt: &Halt) -> &'static str {
    match halt {
        Halt::OutOfGas => "OutOfGas",
        Halt::InvalidOpcode(pila_evm::opcode::INVALID) => "InvalidFEOpcode",
        Halt::InvalidOpcode(_) | Halt::InvalidOperand(_) => "OpcodeNotFound",
        Halt::StackUnderflow => "StackUnderflow",
        Halt::StackOverflow => "StackOverflow",
        Halt::BadJump(_) => "InvalidJump",
        Halt::WriteInStaticCall => "StateChangeDuringStaticCall",
        Halt::ReturnDataOutOfBounds => "OutOfOffset",
        Halt::CreateCollision => "CreateCollision",
        Halt::InitCodeTooLarge => "CreateInitCodeSizeLimit",
        Halt::CodeTooLarge => "CreateContractSizeLimit",
        Halt::ReservedCodePrefix => "CreateContractStartingWithEF",
        Halt::Precompile(_) => "PrecompileError",
        _ => "MemoryLimitOOG",
    }
}

/// The text of Solidity's `Error(string)` or `Panic(uint256)`.
pub fn revert_reason(data: &[u8]) -> Option<String> {
    Some(match RevertReason::decode(data)? {
        RevertReason::Message(text) => text,
        RevertReason::Panic(code) => {
            panic_texts(code).1.map_or_else(|| format!("panic {code:#x}"), str::to_owned)
        }
    })
}

/// What anvil says of the data of a revert. `None` if there is no data.
pub fn anvil_revert_reason(data: &[u8]) -> Option<String> {
    if let Ok(panic) = Panic::abi_decode(data) {
        return Some(panic.to_string());
    }
    let is_printable = |byte: &u8| byte.is_ascii_graphic() || *byte == b' ';
    Some(match (revert_reason(data), data.split_first_chunk::<4>()) {
        _ if data.is_empty() => return None,
        (Some(message), _) => message,
        _ if data.iter().all(is_printable) => String::from_utf8_lossy(data).into_owned(),
        (None, None) => format!("custom error bytes 0x{}", hex::encode(data)),
        (None, Some((selector, []))) => format!("custom error 0x{}", hex::encode(selector)),
        (None, Some((selector, arguments))) => {
            let arguments =
                str::from_utf8(arguments).map_or_else(|_| hex::encode(arguments), str::to_owned);
            format!("custom error 0x{}: {arguments}", hex::encode(selector))
        }
    })
}

/// Why a transaction may not enter a block: geth's phrase, and then the details.
pub fn rejection(rejection: &Rejection) -> String {
    use InvalidTransaction::*;
    let phrase = match rejection {
        Rejection::Encoding(_) => "failed to decode signed transaction",
        Rejection::Signature => "invalid sender",
        Rejection::NoGasLeft { .. } | Rejection::NoStateGasLeft { .. } => "intrinsic gas too high",
        Rejection::Invalid(cause) => match cause {
            NonceTooLow { .. } => "nonce too low",
            NonceTooHigh { .. } => "nonce too high",
            NonceExhausted => "nonce has max value",
            InsufficientFunds { .. } | CostOverflow => "insufficient funds for gas * price + value",
            GasLimitTooLow { .. } => "intrinsic gas too low",
            GasLimitAboveCap { .. } | IntrinsicGasAboveCap { .. } | GasLimitAboveBlock { .. } => {
                "intrinsic gas too high"
            }
            PriceBelowBaseFee { .. } => "max fee per gas less than block base fee",
            PriorityFeeAbovePrice => "max priority fee per gas higher than max fee per gas",
            WrongChain { .. } => "invalid chain id",
            UnsupportedType(_) => "transaction type not supported",
            InitCodeTooLarge { .. } => "max initcode size exceeded",
            _ => "invalid transaction",
        },
        _ => "invalid transaction",
    };
    format!("{phrase}: {rejection}")
}
