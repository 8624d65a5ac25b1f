//! The arguments of `deploy`, `call`, `send` and `import`.

use std::{env, path::PathBuf};

use alloy_primitives::U256;
use anyhow::{Result, ensure};
use clap::Args;
use pila_ethereum::parse;
use pila_sdk::{CallRequest, ClientOptions, KeySource, TransactionOptions, folder, neo};

use super::run::{CodeArgs, VmArg};

#[derive(Args)]
pub(crate) struct DataArg {
    /// The folder that holds the chain
    #[arg(long, value_name = "DIR", default_value = folder::DEFAULT, value_hint = clap::ValueHint::DirPath)]
    pub data: PathBuf,
}

/// Whether a flag was given on the command line. Its environment variable may be set for other commands.
fn is_typed(value: &Option<String>, variable: &str) -> bool {
    value.is_some() && *value != env::var(variable).ok()
}

/// Which chain a command uses.
#[derive(Args)]
pub(crate) struct ChainArgs {
    #[command(flatten)]
    pub folder: DataArg,

    /// A running node, in place of the folder
    #[arg(long, visible_alias = "rpc-url", value_name = "URL")]
    pub rpc: Option<String>,

    /// The phrase of a folder's accounts, if it is not the default
    #[arg(long, value_name = "WORDS", env = "PILA_MNEMONIC", hide_env_values = true)]
    pub mnemonic: Option<String>,

    /// Where a folder's fork reads what it has not cached
    #[arg(long, value_name = "URL", env = "PILA_FORK_URL", hide_env_values = true)]
    pub fork_url: Option<String>,

    /// The same for a fork of an N3 chain
    #[arg(long, value_name = "URL", env = "PILA_NEO_FORK_URL", hide_env_values = true)]
    pub neo_fork_url: Option<String>,
}

impl ChainArgs {
    pub(crate) fn client_options(&self) -> Result<ClientOptions> {
        // A running node has its own accounts and its own forks.
        if self.rpc.is_some() {
            ensure!(
                !is_typed(&self.mnemonic, "PILA_MNEMONIC"),
                "--mnemonic is for a data folder; with --rpc, sign with --key-file"
            );
            ensure!(
                !is_typed(&self.fork_url, "PILA_FORK_URL"),
                "--fork-url is for a data folder, not for --rpc"
            );
            ensure!(
                !is_typed(&self.neo_fork_url, "PILA_NEO_FORK_URL"),
                "--neo-fork-url is for a data folder, not for --rpc"
            );
        }
        Ok(ClientOptions {
            folder: self.folder.data.clone(),
            rpc: self.rpc.clone(),
            mnemonic: self.mnemonic.clone(),
            fork_url: self.fork_url.clone(),
            neo_fork_url: self.neo_fork_url.clone(),
            ..ClientOptions::default()
        })
    }
}

/// What `deploy`, `call` and `send` share.
#[derive(Args)]
pub(crate) struct TargetArgs {
    #[command(flatten)]
    pub chain: ChainArgs,

    /// The sender: an address, or alice, bob, carol, dave or erin; on Ethereum also an account's index, and on Neo committee [default: 0, or committee]
    #[arg(long, visible_alias = "sender", value_name = "ACCOUNT")]
    pub from: Option<String>,

    /// Wei to send, or an amount such as 1.5ether [default: 0]
    #[arg(long, value_name = "WEI", value_parser = parse::number::<U256>)]
    pub value: Option<U256>,

    /// The gas limit; on Neo, in GAS [default: an estimate]
    #[arg(long)]
    pub gas: Option<String>,

    /// Neo: another account that signs; repeatable. On N3, ACCOUNT:SCOPE,… gives it or the sender scopes of its own
    #[arg(long, value_name = "ACCOUNT")]
    pub signer: Vec<String>,

    /// N3: where the signatures count: None, CalledByEntry, Global, contracts or groups' keys [default: CalledByEntry]
    #[arg(long, value_delimiter = ',')]
    pub scope: Vec<String>,

    /// The ABI or the manifest, as JSON, for a contract that has none with it or remembered
    #[arg(long, visible_alias = "manifest", value_name = "FILE")]
    pub abi: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl TargetArgs {
    pub(crate) fn client_options(&self, read_only: bool) -> Result<ClientOptions> {
        let neo_max_gas = self.gas.as_deref().and_then(|gas| neo::parse_gas(gas).ok());
        Ok(ClientOptions { neo_max_gas, read_only, ..self.chain.client_options()? })
    }

    pub(crate) fn transaction_options(&self, key: Option<KeySource>) -> TransactionOptions {
        TransactionOptions {
            from: self.from.clone(),
            key,
            value: self.value,
            gas: self.gas.clone(),
            signer: self.signer.clone(),
            scope: self.scope.clone(),
            abi: self.abi.clone(),
        }
    }
}

#[derive(Args)]
pub(crate) struct KeyArg {
    /// Sign with the key in this file: hex or PRIVATE_KEY=…, or on Neo also WIF or a NEP-6 wallet. On N3, several keys sign as their shared account
    #[arg(long, value_name = "FILE", group = "secret_file")]
    pub key_file: Option<PathBuf>,

    /// The key itself, which other users of this machine can see in the list of processes
    #[arg(long, value_name = "HEX", env = "PILA_PRIVATE_KEY", hide_env_values = true)]
    pub private_key: Option<String>,

    /// Neo: sign with this NEP-6 wallet. --from and --signer may name its accounts by their labels
    #[arg(long, value_name = "FILE", group = "secret_file")]
    pub wallet: Option<PathBuf>,

    /// The file whose first line is the wallet's password [default: $PILA_PASSWORD, or else it is asked for]
    #[arg(long, value_name = "FILE", requires = "secret_file")]
    pub password_file: Option<PathBuf>,
}

impl KeyArg {
    /// A file takes precedence, because the other key may come from the environment.
    pub(crate) fn source(self) -> Result<Option<KeySource>> {
        Ok(match (&self.wallet, &self.key_file) {
            (Some(path), _) => {
                let text = KeySource::read_secret(path, "--wallet")?;
                let password = Some(self.password()?);
                Some(KeySource::Loaded { name: path.display().to_string(), text, password })
            }
            (None, Some(path)) => Some(KeySource::load(path, || self.password())?),
            (None, None) => self.private_key.map(KeySource::Text),
        })
    }

    fn password(&self) -> Result<String> {
        if let Some(path) = &self.password_file {
            let text = KeySource::read_secret(path, "--password-file")?;
            return Ok(text.split(['\r', '\n']).next().unwrap_or_default().to_owned());
        } else if let Ok(password) = env::var("PILA_PASSWORD") {
            return Ok(password);
        }
        let terminal = console::Term::stderr();
        ensure!(
            terminal.is_term(),
            "the wallet needs its password; give --password-file, or set PILA_PASSWORD"
        );
        terminal.write_str("Password: ")?;
        Ok(terminal.read_secure_line()?)
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct DeployArgs {
    #[command(flatten)]
    pub code: CodeArgs,

    /// The constructor's arguments. Without an ABI, give their types first, '(uint256,string)', or
    /// all of them encoded as hex. On N3, the one argument of `_deploy`
    pub args: Vec<String>,

    /// The same, as `run` takes them
    #[arg(long, value_name = "ARG", num_args = 1.., conflicts_with = "args")]
    pub constructor_args: Vec<String>,

    /// N3: replace the deployed contract of the same name, through its method `update`
    #[arg(long)]
    pub update: bool,

    /// The hash of the contract to update, if the chain does not know it by name
    #[arg(long, value_name = "HASH", requires = "update")]
    pub address: Option<String>,

    /// Only rehearse the update: list the results and the storage that it would change, and send nothing
    #[arg(long, requires = "update")]
    pub dry_run: bool,

    #[command(flatten)]
    pub target: TargetArgs,

    #[command(flatten)]
    pub key: KeyArg,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct InvocationArgs {
    /// The contract's address; on Neo also its hash or its name
    #[arg(value_name = "ADDRESS")]
    pub contract: String,

    /// The function: its name if the ABI is known, or else 'balanceOf(address) returns (uint256)'
    #[arg(value_name = "NAME")]
    pub function: Option<String>,

    /// Its arguments, such as 42, 1.5ether, -1, 0xab…, true, text, `[1,2]` or `(1,true)`
    pub args: Vec<String>,

    /// Call data, in place of a function
    #[arg(long, value_name = "HEX", conflicts_with = "function")]
    pub input: Option<String>,

    #[command(flatten)]
    pub vm: VmArg,

    #[command(flatten)]
    pub target: TargetArgs,
}

impl InvocationArgs {
    pub(crate) fn request(&self, key: Option<KeySource>, block: Option<u64>) -> CallRequest {
        CallRequest {
            contract: self.contract.clone(),
            function: self.function.clone(),
            args: self.args.clone(),
            values: Vec::new(),
            input: self.input.clone(),
            vm: self.vm.vm(),
            block,
            options: self.target.transaction_options(key),
        }
    }
}

#[derive(Args)]
pub(crate) struct CallArgs {
    #[command(flatten)]
    pub invocation: InvocationArgs,

    /// Call on the state at this block [default: the latest]
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>)]
    pub block: Option<u64>,
}

#[derive(Args)]
pub(crate) struct SendArgs {
    #[command(flatten)]
    pub invocation: InvocationArgs,

    #[command(flatten)]
    pub key: KeyArg,
}

#[derive(Args)]
pub(crate) struct ImportArgs {
    /// Blocks in RLP, as `geth export` writes them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// geth's genesis file; needed unless the folder has the chain already
    #[arg(long, value_name = "FILE")]
    pub genesis: Option<PathBuf>,

    #[command(flatten)]
    pub folder: DataArg,
}
