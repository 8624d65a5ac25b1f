//! The command line: its commands, and the arguments of each.

pub(crate) mod chain;
#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod compile;
pub(crate) mod conformance;
pub(crate) mod debug;
pub(crate) mod fork;
mod negative;
pub(crate) mod node;
pub(crate) mod run;
pub(crate) mod set;
pub(crate) mod test;

use std::{ffi::OsString, path::Path};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, parser::ValueSource};

#[cfg(not(feature = "cluster"))]
pub(crate) const NO_CLUSTER: &str = "this pila was built without clusters; to get them, run \
    `cargo install --locked --path crates/cli --features cluster` in pila's repository";

/// The command that a command line names. Under the name `anvil`, that is always `pila anvil`.
pub(crate) fn parse(mut words: Vec<OsString>) -> Result<Command, clap::Error> {
    if words
        .first()
        .and_then(|program| Path::new(program).file_stem())
        .is_some_and(|it| it == "anvil")
    {
        words.splice(..1, ["pila".into(), "anvil".into()]);
    }
    let mut definition = Cli::command();
    let matches = definition.try_get_matches_from_mut(&words);
    let matches =
        matches.or_else(|error| negative::parse_again(Cli::command(), &words).ok_or(error));
    let matches = matches.map_err(|error| {
        let is_node = words.get(1).is_some_and(|name| name == "node" || name == "anvil");
        if is_node { node::without_secrets(error, &words) } else { error }
    })?;
    let mut command = Cli::from_arg_matches(&matches)?.command;
    let node = match &mut command {
        Command::Node(args) => &mut **args,
        Command::Anvil(args) => &mut args.node,
        _ => return Ok(command),
    };
    if let Some((name, matches)) = matches.subcommand()
        && let Some(definition) = definition.find_subcommand(name)
    {
        let typed = matches
            .ids()
            .filter(|id| matches.value_source(id.as_str()) == Some(ValueSource::CommandLine));
        let long_name = |id| definition.get_arguments().find(|arg| arg.get_id() == id)?.get_long();
        node.typed_flags = typed.filter_map(long_name).map(str::to_owned).collect();
    }
    Ok(command)
}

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
    Run(Box<debug::RunCommandArgs>),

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

    /// Run a Foundry project's unit, fuzz and invariant tests
    #[command(after_help = "\
Examples:
  pila test
  pila test --match-contract Vault --fuzz-runs 10000 -vvv
  pila test --debug testWithdraw --web
  pila test --profile VaultTest.testDeposit
  pila test --coverage")]
    Test(Box<test::TestArgs>),

    /// Speak the Debug Adapter Protocol on standard input and output, for an editor
    #[command(after_help = "\
Examples:
  pila dap

The arguments of `launch` are program, vm, call, args, tx, test and stopOnEntry, and any other flag
of `pila debug` by its name, such as constructorArgs or rpc.")]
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
  pila node --data mainnet-fork --fork-url $URL --fork-block-number 23000000
  pila node --data neo-fork --neo-fork-url $NEO_URL")]
    Node(Box<node::NodeArgs>),

    /// Run a throwaway Ethereum node in anvil's place, with its flags, its banner and its answers
    #[command(after_help = "\
Examples:
  pila anvil
  pila anvil --fork-url $URL --state state.json
  ln -s \"$(which pila)\" ~/.local/bin/anvil")]
    Anvil(Box<node::AnvilArgs>),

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

    /// Set storage, a balance or a contract's code on a development chain, without a transaction
    #[command(
        subcommand,
        after_help = "\
Examples:
  pila set balance $ACCOUNT 100ether
  pila set balance alice 500 --token NEO
  pila set storage Counter total 42
  pila set code Counter Counter.nef"
    )]
    Set(Box<set::SetCommand>),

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
    Disasm(run::DisasmArgs),

    /// Turn assembly text into hex
    #[command(after_help = "\
Examples:
  pila asm loop.asm
  pila asm 'again: JUMPDEST PUSH @again JUMP'")]
    Asm(run::AsmArgs),

    /// Run Ethereum state tests, on all cores
    #[command(after_help = "\
Examples:
  pila statetest fixtures/state
  pila statetest --tier register --fork osaka --json add11.json")]
    Statetest(conformance::StatetestArgs),

    /// Run Ethereum blockchain tests, on all cores
    #[command(after_help = "\
Examples:
  pila blocktest fixtures/blockchain
  pila blocktest --fork osaka --json withdrawals.json")]
    Blocktest(conformance::BlocktestArgs),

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
    T8n(Box<conformance::TransitionArgs>),

    /// Check and time state tests and recorded blocks, or time NeoVM scripts
    #[command(after_help = "\
Examples:
  pila bench workloads/erc20_transfers.json
  pila bench --ms 200 --tsv workloads/*.json
  pila bench --vm n3 loop.hex")]
    Bench(conformance::BenchArgs),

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
