//! The command line.

pub(crate) mod chain;
#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod compile;
pub(crate) mod debug;

use std::path::{Path, PathBuf};

use alloy_primitives::{Address, U256};
use clap::{Args, Parser, Subcommand, ValueEnum};
use pila_evm::{Fork, Tier};

use pila_neo_format::Dialect;

use crate::input::{self, values};

#[cfg(not(feature = "cluster"))]
pub(crate) const NO_CLUSTER: &str = "this pila was built without clusters; to get them, run \
    `cargo install --locked --path crates/cli --features cluster` in pila's repository";

/// A smart-contract engine: run, trace, test and time code for the EVM and NeoVM, and keep a chain.
#[derive(Parser)]
#[command(
    name = "pila",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  pila run 'PUSH1 3 PUSH1 4 ADD' --trace
  pila run out/Token.sol/Token.json --call balanceOf 0x1000000000000000000000000000000000000001
  pila run --vm n3 'PUSH3 PUSH4 ADD' --trace
  pila disasm 0x6003600401
  pila node
  pila deploy out/Token.sol/Token.json

Exit status: 0 success; 1 the contract or a test failed; 2 the input or usage was wrong."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run some code: one transaction on the EVM, or one invocation on NeoVM
    #[command(after_help = "\
Examples:
  pila run 0x602a5f5260205ff3
  pila run 'PUSH1 3 PUSH1 4 ADD' --trace
  pila run Token.json --constructor-args 1000 --call transfer $TO 5
  pila run Token.bin --call 'totalSupply() returns (uint256)' --json
  cast code $ADDRESS | pila run - --input 0x18160ddd --prestate state.json --fork cancun
  pila run Token.nef --call symbol
  pila run Add.cs --call add 3 4
  pila run --vm legacy 535493 --json")]
    Run(Box<RunArgs>),

    /// Step through a run or a mined transaction, forwards and backwards
    #[command(after_help = "\
Examples:
  pila debug 'PUSH1 3 PUSH1 4 ADD'
  pila debug Token.sol --constructor-args 1000 --call transfer $TO 5 --break Token.sol:24
  pila debug Token.cs --call symbol --web
  pila debug --tx $HASH --rpc http://127.0.0.1:8545 out/Token.sol/Token.json")]
    Debug(Box<debug::DebugArgs>),

    /// Show where gas goes: by function, source line and opcode
    #[command(after_help = "\
Examples:
  pila profile Token.sol --constructor-args 1000 --call transfer $TO 5
  pila profile --tx $HASH Token.nef --svg gas.svg")]
    Profile(Box<debug::ProfileArgs>),

    /// Speak the Debug Adapter Protocol on standard input and output, for an editor
    #[command(after_help = "\
Examples:
  pila dap

The arguments of `launch` are program, vm, call, args, tx and stopOnEntry, and any other flag of
`pila debug` by its name, such as constructorArgs or rpc.")]
    Dap,

    /// Compile C# or Java to NeoVM
    #[command(after_help = "\
Examples:
  pila compile Token.cs
  pila compile Token.csproj --out build
  pila compile Token.java --explain
  pila compile Nep5.dll --target legacy")]
    Compile(compile::CompileArgs),

    /// Run a development node for Ethereum and Neo N3, with chains that are kept on the disk; or a
    /// cluster's node, in its folder
    #[command(after_help = "\
Examples:
  pila node
  pila node --temp --port 0 --block-time 2
  pila node --data mainnet-fork --fork-url $URL --fork-block-number 23000000")]
    Node(Box<chain::NodeArgs>),

    /// Make, run and watch a network of validators that agree on both chains
    #[cfg(feature = "cluster")]
    #[command(
        subcommand,
        after_help = "\
Examples:
  pila cluster init --validators 4 net
  pila cluster up net
  pila cluster status net"
    )]
    Cluster(cluster::ClusterCommand),

    /// Make, run and watch a network of validators; needs a build with the Cargo feature `cluster`
    #[cfg(not(feature = "cluster"))]
    #[command(after_help = NO_CLUSTER)]
    Cluster {
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<std::ffi::OsString>,
    },

    /// Deploy a contract to its chain, and remember its ABI
    #[command(after_help = "\
Examples:
  pila deploy out/Token.sol/Token.json 1000
  pila deploy Token.nef --from alice
  pila deploy Token.bin --rpc http://127.0.0.1:8545")]
    Deploy(Box<chain::DeployArgs>),

    /// Call a contract on the chain, changing nothing
    #[command(after_help = "\
Examples:
  pila call $TOKEN balanceOf $OWNER
  pila call GAS balanceOf committee
  pila call $TOKEN 'totalSupply() returns (uint256)' --block 3 --json")]
    Call(Box<chain::CallArgs>),

    /// Send a transaction to the chain, and wait for its block
    #[command(after_help = "\
Examples:
  pila send $TOKEN transfer $TO 5
  pila send NEO transfer committee alice 10 null
  pila send $TO --value 1ether --from 1")]
    Send(Box<chain::SendArgs>),

    /// Check and store blocks, given one after another in RLP
    #[command(after_help = "\
Examples:
  pila import chain.rlp --genesis genesis.json --data imported
  pila import more.rlp --data imported")]
    Import(chain::ImportArgs),

    /// Print code as assembly text
    #[command(after_help = "\
Examples:
  pila disasm 0x6003600401
  pila disasm Token.json --creation
  pila disasm Token.hex | pila asm -")]
    Disasm(DisasmArgs),

    /// Turn assembly text into hex
    #[command(after_help = "\
Examples:
  pila asm loop.asm
  pila asm 'again: JUMPDEST PUSH @again JUMP'")]
    Asm(AsmArgs),

    /// Run Ethereum state tests, on all cores
    #[command(after_help = "\
Examples:
  pila statetest fixtures/state
  pila statetest --tier register --fork osaka --json add11.json")]
    Statetest(StatetestArgs),

    /// Run Ethereum blockchain tests, on all cores
    #[command(after_help = "\
Examples:
  pila blocktest fixtures/blockchain
  pila blocktest --fork osaka --json withdrawals.json")]
    Blocktest(chain::BlocktestArgs),

    /// Apply transactions to a state, with the flags and files of geth's `evm t8n`
    #[command(
        visible_alias = "transition",
        after_help = "\
Examples:
  pila t8n --state.fork Cancun --input.alloc alloc.json --input.env env.json --input.txs txs.json
  pila t8n --state.fork Osaka --output.result stdout --output.alloc stdout --trace

Exit status, as geth's: 2 the block failed; 3 the fork and the environment do not fit; 4 a block
hash is missing; 10 bad JSON; 11 a file could not be read or written; 12 bad RLP."
    )]
    T8n(Box<chain::TransitionArgs>),

    /// Check state tests and time their transactions, or time NeoVM scripts
    #[command(after_help = "\
Examples:
  pila bench workloads/erc20_transfers.json
  pila bench --ms 200 --tsv workloads/*.json
  pila bench --vm n3 loop.hex")]
    Bench(BenchArgs),

    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  pila completions bash > ~/.local/share/bash-completion/completions/pila
  pila completions fish > ~/.config/fish/completions/pila.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Clone)]
pub(crate) struct VmArg {
    /// The machine [default: n3 for a .nef file, C# or Java, legacy for an .avm file, that of a deployed contract, else evm]
    #[arg(long, value_enum, ignore_case = true)]
    vm: Option<Vm>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Vm {
    Evm,
    N3,
    Legacy,
}

impl VmArg {
    pub(crate) fn is_given(&self) -> bool {
        self.vm.is_some()
    }

    /// `None` for the EVM.
    pub(crate) fn neo_dialect(&self, code: impl AsRef<Path>) -> Option<Dialect> {
        match self.vm {
            Some(Vm::Evm) => None,
            Some(Vm::N3) => Some(Dialect::N3),
            Some(Vm::Legacy) => Some(Dialect::Legacy),
            None if crate::compile::is_compilable(code.as_ref()) => Some(Dialect::N3),
            None => input::dialect_of_file(code.as_ref()),
        }
    }
}

#[derive(Args, Clone)]
pub(crate) struct CodeArgs {
    /// Hex, assembly text, a compiler's output, or a .sol, .vy, .cs or .java file: as it is, in a file, or `-` for standard input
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
    pub placeholders: compile::PlaceholderArgs,

    /// A library's address; repeat for each library
    #[arg(long, value_name = "NAME=ADDRESS", value_parser = values::link)]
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
    #[arg(long, value_name = "WEI", value_parser = values::number::<U256>, help_heading = "The call")]
    pub value: Option<U256>,

    /// The limit: on the EVM with intrinsic gas [default: 16777216], on NeoVM in GAS [default: 100]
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
    #[arg(long, value_name = "WEI", value_parser = values::number::<u128>, help_heading = "The call")]
    pub gas_price: Option<u128>,

    /// Who sends it; funded, unless the prestate has the account [default: 0x1000000000000000000000000000000000000001]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address, help_heading = "The call")]
    pub sender: Option<Address>,

    /// Where to put code that is not deployed [default: 0x2000000000000000000000000000000000000002]
    #[arg(long, value_parser = values::address, help_heading = "The contract")]
    pub address: Option<Address>,

    /// CODE is creation code: deploy it first
    #[arg(long, help_heading = "The contract")]
    pub create: bool,

    /// The constructor's arguments. Without an ABI, give their types first, '(uint256,string)', or
    /// all of them encoded as hex. On N3, the one argument of `_deploy`
    #[arg(long, value_name = "ARG", num_args = 1.., help_heading = "The contract")]
    pub constructor_args: Vec<String>,

    /// Wei to send to the constructor
    #[arg(long, value_name = "WEI", value_parser = values::number::<U256>, help_heading = "The contract")]
    pub constructor_value: Option<U256>,

    /// The ABI or the manifest, as JSON, for code that comes without one
    #[arg(long, visible_alias = "manifest", value_name = "FILE", help_heading = "The contract")]
    pub abi: Option<PathBuf>,

    /// The rules: frontier to osaka on the EVM, genesis to gorgon on N3 [default: the last]
    #[arg(long, visible_alias = "hardfork", help_heading = "The chain")]
    pub fork: Option<String>,

    /// Accounts to start with, in geth's genesis or alloc form
    #[arg(long, value_name = "FILE", help_heading = "The chain")]
    pub prestate: Option<PathBuf>,

    /// The block's number [default: 1]
    #[arg(long, visible_alias = "number", value_name = "N", value_parser = values::number::<u64>, help_heading = "The chain")]
    pub block_number: Option<u64>,

    /// The block's time, in seconds since 1970 [default: 1; on Neo, now]
    #[arg(long, visible_alias = "time", alias = "block-timestamp", value_name = "SECONDS", value_parser = values::number::<u64>, help_heading = "The chain")]
    pub timestamp: Option<u64>,

    /// Who gets the priority fee [default: the zero address]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address, help_heading = "The chain")]
    pub coinbase: Option<Address>,

    /// Wei burned for a unit of gas [default: 0]
    #[arg(long, value_name = "WEI", value_parser = values::number::<u64>, help_heading = "The chain")]
    pub base_fee: Option<u64>,

    /// What CHAINID gives [default: 1]
    #[arg(long, value_name = "N", value_parser = values::number::<u64>, help_heading = "The chain")]
    pub chain_id: Option<u64>,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,

    /// Show every step; with --json, as lines of JSON on standard error
    #[arg(long, help_heading = "Output")]
    pub trace: bool,
}

impl RunArgs {
    /// The first flag given that means nothing to NeoVM.
    pub(crate) fn evm_flag(&self) -> Option<&'static str> {
        let flags = [
            (
                "--contract",
                self.code.contract.is_some()
                    && !crate::compile::is_compilable(Path::new(&self.code.code)),
            ),
            ("--link", !self.code.link.is_empty()),
            ("--input", self.input.is_some()),
            ("--value", self.value.is_some()),
            ("--gas-price", self.gas_price.is_some()),
            ("--sender", self.sender.is_some()),
            ("--address", self.address.is_some()),
            ("--create", self.create),
            ("--constructor-value", self.constructor_value.is_some()),
            ("--prestate", self.prestate.is_some()),
            ("--block-number", self.block_number.is_some()),
            ("--coinbase", self.coinbase.is_some()),
            ("--base-fee", self.base_fee.is_some()),
            ("--chain-id", self.chain_id.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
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

#[derive(Args)]
pub(crate) struct StatetestArgs {
    /// Files, and folders to search for .json files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// How to run the code
    #[arg(long, value_enum, default_value_t = TierArg::Auto)]
    pub tier: TierArg,

    /// Run only this fork's cases, and count the others as skipped
    #[arg(long)]
    pub fork: Option<Fork>,

    /// Print geth's list of results, and the summary on standard error
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum TierArg {
    /// Translate code once it has used enough gas
    Auto,
    /// Never translate
    Plain,
    /// Translate all code on its first run
    Register,
}

impl From<TierArg> for Tier {
    fn from(tier: TierArg) -> Self {
        match tier {
            TierArg::Auto => Self::Auto,
            TierArg::Plain => Self::Plain,
            TierArg::Register => Self::Register,
        }
    }
}

#[derive(Args)]
pub(crate) struct BenchArgs {
    /// State tests or folders of them, or NeoVM scripts
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub vm: VmArg,

    /// NeoVM: the limit, in GAS
    #[arg(long, default_value = "100000", value_parser = crate::neo::parse_gas)]
    pub gas: u64,

    /// Milliseconds to spend on each case; a long one takes more, as it runs at least 14 times
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    pub ms: u32,

    /// Print name, nanoseconds and gas with tabs between, and nothing else
    #[arg(long)]
    pub tsv: bool,
}
