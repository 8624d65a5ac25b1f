//! The arguments of `set`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use pila_sdk::Edit;

use super::{
    chain::ChainArgs,
    run::{CodeArgs, VmArg},
};

#[derive(Subcommand)]
pub(crate) enum SetCommand {
    /// Set a slot or a key of a contract's storage
    Storage(StorageArgs),
    /// Set an account's balance of ether, GAS or a token
    Balance(BalanceArgs),
    /// Replace a contract's code and keep its storage. No constructor runs
    Code(SetCodeArgs),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct StorageArgs {
    /// The contract's address; on N3 also its hash or its name
    contract: String,

    /// The slot's number. On N3, the key: 0x and hex, a number, an address, @ and a name, or text; an array of
    /// those is joined
    key: String,

    /// The value, in the same forms. On N3, null removes the key
    value: String,

    #[command(flatten)]
    vm: VmArg,

    #[command(flatten)]
    chain: ChainArgs,
}

#[derive(Args)]
pub(crate) struct BalanceArgs {
    /// An address, or a development account's name
    account: String,

    /// In the smallest unit, such as wei or datoshi; on Ethereum also an amount such as 1.5ether
    amount: String,

    /// An ERC-20 or NEP-17 token, such as NEO [default: ether, or GAS]
    #[arg(long, value_name = "CONTRACT")]
    token: Option<String>,

    #[command(flatten)]
    vm: VmArg,

    #[command(flatten)]
    chain: ChainArgs,
}

#[derive(Args)]
pub(crate) struct SetCodeArgs {
    /// The contract's address; on N3 also its hash or its name. There need be no contract there yet
    #[arg(value_name = "ADDRESS")]
    target: String,

    #[command(flatten)]
    code: CodeArgs,

    /// N3: the manifest, if there is none with the code [default: the deployed one]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,

    #[command(flatten)]
    chain: ChainArgs,
}

impl SetCommand {
    pub(crate) fn split(self) -> (Edit, ChainArgs) {
        match self {
            Self::Storage(StorageArgs { contract, key, value, vm, chain }) => {
                (Edit::Storage { contract, key, value, vm: vm.vm() }, chain)
            }
            Self::Balance(BalanceArgs { account, amount, token, vm, chain }) => {
                (Edit::Balance { account, amount, token, vm: vm.vm() }, chain)
            }
            Self::Code(SetCodeArgs { target, code, manifest, chain }) => {
                (Edit::Code { contract: target, code: code.into(), manifest }, chain)
            }
        }
    }
}
