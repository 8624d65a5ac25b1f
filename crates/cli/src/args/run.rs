//! The arguments of the commands that take code: `run`, `disasm` and `asm`.

use std::path::PathBuf;

use alloy_primitives::{Address, U256};
use clap::{Args, ValueEnum};
use pila_ethereum::parse;
use pila_sdk::{Code, RunRequest, Vm};

use super::compile::CompilerArgs;

#[derive(Args, Clone)]
pub(crate) struct VmArg {
    /// The machine [default: n3 for a .nef file, C# or Java, legacy for an .avm file, that of a deployed contract, else evm]
    #[arg(long, value_enum, ignore_case = true)]
    vm: Option<VmName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum VmName {
    Evm,
    N3,
    Legacy,
}

impl VmArg {
    pub(crate) fn vm(&self) -> Option<Vm> {
        self.vm.map(|name| match name {
            VmName::Evm => Vm::Evm,
            VmName::N3 => Vm::N3,
            VmName::Legacy => Vm::Legacy,
        })
    }

    /// The code in a file or an argument, for this machine.
    pub(crate) fn code(&self, source: impl Into<String>) -> Code {
        Code { vm: self.vm(), ..Code::new(source) }
    }
}

#[derive(Args, Clone)]
pub(crate) struct CodeArgs {
    /// Hex, assembly text, a compiler's output, or a .sol, .vy, .cs or .java file: as it is, in a file, or `-` for standard input. Or a Foundry or Hardhat project, or a contract's name in it
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub code: String,

    #[command(flatten)]
    pub vm: VmArg,

    /// NeoVM: CODE is base64, even if it could be hex
    #[arg(long)]
    pub base64: bool,

    /// The contract to take, where CODE holds several
    #[arg(long, value_name = "NAME")]
    pub contract: Option<String>,

    #[command(flatten)]
    pub compiler: CompilerArgs,

    /// A library's address; repeat for each library
    #[arg(long, value_name = "NAME=ADDRESS", value_parser = Code::parse_link)]
    pub link: Vec<(String, Address)>,
}

#[derive(Args, Clone)]
#[command(allow_negative_numbers = true)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub code: CodeArgs,

    /// The arguments of --call, such as 42, 1.5ether, -1, 0xab…, true, text, `[1,2]` or `(1,true)`
    ///
    /// For an .avm file without --call, those of its entry point.
    pub args: Vec<String>,

    /// A function to call: 'transfer(address,uint256)', or its name alone if there is an ABI
    #[arg(long, value_name = "FUNCTION", help_heading = "The call")]
    pub call: Option<String>,

    /// Call data
    #[arg(long, value_name = "HEX", conflicts_with = "call", help_heading = "The call")]
    pub input: Option<String>,

    /// Wei to send, or an amount such as 1.5ether [default: 0]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<U256>, help_heading = "The call")]
    pub value: Option<U256>,

    /// The limit: on the EVM with intrinsic gas [default: 16777216; under Amsterdam, 200000000], on NeoVM in GAS [default: 100]
    #[arg(long, help_heading = "The call")]
    pub gas: Option<String>,

    /// Legacy: what CHECKSIG verifies
    #[arg(long, value_name = "HEX", help_heading = "The call")]
    pub message: Option<String>,

    /// Neo: who signs, by name or address; repeatable [default: committee, who deployed it]
    #[arg(long, value_name = "ACCOUNT", help_heading = "The call")]
    pub signer: Vec<String>,

    /// N3: where the signatures count: None, CalledByEntry, Global, or contracts [default: CalledByEntry]
    #[arg(long, value_delimiter = ',', help_heading = "The call")]
    pub scope: Vec<String>,

    /// Wei for a unit of gas [default: the base fee]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<u128>, help_heading = "The call")]
    pub gas_price: Option<u128>,

    /// Who sends it; funded, unless the prestate has the account [default: 0x1000000000000000000000000000000000000001]
    #[arg(long, value_name = "ADDRESS", value_parser = pila_sdk::development_account, help_heading = "The call")]
    pub sender: Option<Address>,

    /// Where to put code that is not deployed [default: 0x2000000000000000000000000000000000000002]
    #[arg(long, value_parser = parse::address, help_heading = "The contract")]
    pub address: Option<Address>,

    /// CODE is creation code: deploy it first
    #[arg(long, help_heading = "The contract")]
    pub create: bool,

    /// The constructor's arguments. Without an ABI, give their types first, '(uint256,string)', or
    /// all of them encoded as hex. On N3, the one argument of `_deploy`
    #[arg(long, value_name = "ARG", num_args = 1.., help_heading = "The contract")]
    pub constructor_args: Vec<String>,

    /// Wei to send to the constructor
    #[arg(long, value_name = "WEI", value_parser = parse::number::<U256>, help_heading = "The contract")]
    pub constructor_value: Option<U256>,

    /// The ABI or the manifest, as JSON, for code that comes without one
    #[arg(long, visible_alias = "manifest", value_name = "FILE", help_heading = "The contract")]
    pub abi: Option<PathBuf>,

    /// The rules: frontier to amsterdam on the EVM [default: osaka], genesis to gorgon on N3 [default: gorgon]
    #[arg(long, visible_alias = "hardfork", help_heading = "The chain")]
    pub fork: Option<String>,

    /// Accounts to start with: a genesis file or its alloc, a prestateTracer reply, or geth's or anvil's dump
    #[arg(long, value_name = "FILE", help_heading = "The chain")]
    pub prestate: Option<PathBuf>,

    /// The block's number [default: 1]
    #[arg(long, visible_alias = "number", value_name = "N", value_parser = parse::number::<u64>, help_heading = "The chain")]
    pub block_number: Option<u64>,

    /// The block's time, in seconds since 1970 [default: 1; on Neo, now]
    #[arg(long, visible_alias = "time", alias = "block-timestamp", value_name = "SECONDS", value_parser = parse::number::<u64>, help_heading = "The chain")]
    pub timestamp: Option<u64>,

    /// Who gets the priority fee [default: the zero address]
    #[arg(long, value_name = "ADDRESS", value_parser = parse::address, help_heading = "The chain")]
    pub coinbase: Option<Address>,

    /// Wei burned for a unit of gas [default: 0]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<u64>, help_heading = "The chain")]
    pub base_fee: Option<u64>,

    /// What CHAINID gives [default: 1]
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>, help_heading = "The chain")]
    pub chain_id: Option<u64>,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,

    /// Show every step; with --json, as lines of JSON on standard error
    #[arg(long, help_heading = "Output")]
    pub trace: bool,
}

#[derive(Args)]
pub(crate) struct DisasmArgs {
    #[command(flatten)]
    pub code: CodeArgs,

    /// Show an artifact's creation code, not its deployed code
    #[arg(long, alias = "create")]
    pub creation: bool,
}

#[derive(Args)]
pub(crate) struct AsmArgs {
    /// Assembly text: in a file, as it is, or `-` for standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub file: String,

    #[command(flatten)]
    pub vm: VmArg,
}

impl From<CodeArgs> for Code {
    fn from(args: CodeArgs) -> Self {
        Self {
            source: args.code,
            vm: args.vm.vm(),
            base64: args.base64,
            contract: args.contract,
            placeholders: args.compiler.placeholder,
            framework: args.compiler.framework,
            link: args.link,
        }
    }
}

impl From<RunArgs> for RunRequest {
    fn from(args: RunArgs) -> Self {
        Self {
            code: args.code.into(),
            args: args.args,
            call: args.call,
            input: args.input,
            value: args.value,
            gas: args.gas,
            message: args.message,
            signer: args.signer,
            scope: args.scope,
            gas_price: args.gas_price,
            sender: args.sender,
            address: args.address,
            create: args.create,
            constructor_args: args.constructor_args,
            constructor_value: args.constructor_value,
            abi: args.abi,
            fork: args.fork,
            prestate: args.prestate,
            block_number: args.block_number,
            timestamp: args.timestamp,
            coinbase: args.coinbase,
            base_fee: args.base_fee,
            chain_id: args.chain_id,
        }
    }
}
