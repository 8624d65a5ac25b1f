//! Opening a run in the debugger.

use alloy_primitives::hex;
use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::{Code, Notices};
use pila_debug::{Session, Vm, printable, profile::Comparison};
use pila_ethereum::Upgrade;

use crate::{
    Client, ClientOptions, PreparedRun, Report, RunOptions, RunRequest,
    client::parse_hash,
    neo,
    sandbox::{GAS_LIMIT_WITH_STATE_GAS, Purpose},
};

/// A run to debug or profile: one in a sandbox, a call on a chain's state, or a mined transaction.
#[derive(Clone, Default)]
pub struct DebugRequest {
    /// The code and the call. With `tx`, the code only gives sources and names. With only `chain`, it
    /// names the deployed contract.
    pub run: RunRequest,
    /// Debug the deployment and its constructor, in place of a call.
    pub deployment: bool,
    /// The hash of a mined transaction: on any Ethereum node, or on pila's Neo chains.
    pub tx: Option<String>,
    /// The chain that has the transaction or the contract. With `tx` it is by default the folder `.pila`.
    pub chain: Option<ClientOptions>,
    /// Optimise C# and Java, as a run does. Most variables then have no names.
    pub optimize: bool,
}

impl DebugRequest {
    /// A session before the run's first step.
    pub fn session(&self, notices: &Notices) -> Result<Session> {
        self.session_under(None, None, notices)
    }

    /// Runs it and reports it, as `pila run` does. A mined transaction must be Ethereum's.
    pub fn report(&self, options: RunOptions<'_>, notices: &Notices) -> Result<Report> {
        self.check_combination()?;
        match (self.client(notices)?, &self.tx) {
            (Some(client), Some(hash)) => client.run_transaction(hash, &self.run, options),
            (Some(client), None) => client.run_call(&self.run, options),
            (None, _) => PreparedRun::new(&self.run, notices)?.run_with(options),
        }
    }

    /// The chain that has the transaction or the contract; `None` for a run in a sandbox.
    fn client(&self, notices: &Notices) -> Result<Option<Client>> {
        let options = match (&self.tx, self.chain.clone()) {
            (None, None) => return Ok(None),
            (Some(hash), options) => {
                // A mistyped hash is refused before any folder is opened.
                parse_hash(hash)?;
                options.unwrap_or_else(ClientOptions::from_env)
            }
            (None, Some(options)) => {
                ensure!(
                    !self.run.code.source.is_empty(),
                    "give the contract as CODE, or --tx and a transaction's hash"
                );
                let neo_max_gas = self.run.gas.as_deref().and_then(|gas| neo::parse_gas(gas).ok());
                ClientOptions { neo_max_gas, ..options }
            }
        };
        Client::open(&ClientOptions { read_only: true, ..options }, notices).map(Some)
    }

    /// Profiles the run under each of two forks. On a chain, which must then be Ethereum's, both start from
    /// the same state.
    ///
    /// Unless the request sets a gas limit, a fork with state gas gets no reservoir, like a transaction whose
    /// gas was estimated. If only one run fails, it is tried again with ample gas, to show what it would cost.
    pub fn compare(&self, forks: [&str; 2], notices: &Notices) -> Result<Comparison> {
        ensure!(self.run.fork.is_none(), "--compare cannot be used with --fork");
        let profile = |fork: &str| {
            let rules = fork.parse::<Upgrade>().ok().map(|upgrade| upgrade.rules().evm);
            let has_own_limit = self.run.gas.is_some() || self.tx.is_some();
            let gas_limit = rules.and_then(|it| it.max_execution_gas).filter(|_| !has_own_limit);
            let session = self
                .session_under(Some(fork), gas_limit, notices)
                .with_context(|| format!("under {}", printable(fork)))?;
            session.warnings.iter().for_each(|warning| notices.warn(warning));
            anyhow::Ok(session.profile())
        };
        let profiles = [profile(forks[0])?, profile(forks[1])?];
        let mut with_ample_gas = [None, None];
        for (side, other) in [(0, 1), (1, 0)] {
            if profiles[side].vm == Vm::Evm
                && profiles[side].has_failed
                && !profiles[other].has_failed
            {
                let gas_limit = Some(GAS_LIMIT_WITH_STATE_GAS);
                let session =
                    self.session_under(Some(forks[side]), gas_limit, &Notices::default())?;
                with_ample_gas[side] = Some(session.profile()).filter(|it| !it.has_failed);
            }
        }
        Ok(Comparison::new(forks, profiles, with_ample_gas))
    }

    /// `fork` and `gas_limit` replace those that the run would have.
    fn session_under(
        &self,
        fork: Option<&str>,
        gas_limit: Option<u64>,
        notices: &Notices,
    ) -> Result<Session> {
        self.check_combination()?;
        if let Some(client) = self.client(notices)? {
            let client = client.replaying_under(fork.map(str::parse).transpose()?, gas_limit);
            return match &self.tx {
                Some(hash) => {
                    client.debug_transaction(hash, &self.run.code, self.run.abi.as_deref())
                }
                None => client.debug_call(&self.run),
            };
        }
        ensure!(!self.run.code.source.is_empty(), "give CODE, or --tx and a transaction's hash");
        let purpose = if self.deployment { Purpose::DebugDeployment } else { Purpose::Debug };
        let fork = fork.map(str::to_owned).or_else(|| self.run.fork.clone());
        let gas = gas_limit.map(|gas| gas.to_string()).or_else(|| self.run.gas.clone());
        PreparedRun::prepare(
            &RunRequest { fork, gas, ..self.run.clone() },
            purpose,
            self.optimize,
            notices,
        )?
        .into_session()
    }

    /// Refuses `optimize` for code that pila does not compile. A front end calls this if its user set
    /// that field.
    pub fn check_optimize(&self) -> Result<()> {
        ensure!(
            !self.optimize || self.run.code.is_compiled_by_pila(),
            "--optimize is for C# and Java; for other code, build it as you want and give the result"
        );
        Ok(())
    }

    /// Refuses fields that this kind of run would ignore.
    fn check_combination(&self) -> Result<()> {
        let run = &self.run;
        let of_a_sandbox: Vec<_> =
            run.sandbox_flags().into_iter().chain([("--deployment", self.deployment)]).collect();
        let of_a_call = [
            ("--call", run.call.is_some()),
            ("--input", run.input.is_some()),
            ("--value", run.value.is_some()),
        ];
        let of_a_new_transaction = [
            ("arguments", !run.args.is_empty()),
            ("--gas", run.gas.is_some()),
            ("--signer", !run.signer.is_empty()),
            ("--scope", !run.scope.is_empty()),
            ("--gas-price", run.gas_price.is_some()),
            ("--sender", run.sender.is_some()),
            ("--address", run.address.is_some()),
        ];
        let (subject, ignored) = if self.tx.is_some() {
            ("--tx", [&of_a_sandbox[..], &of_a_call, &of_a_new_transaction].concat())
        } else if self.chain.is_some() {
            ("--data or --rpc", of_a_sandbox)
        } else if self.deployment {
            ("--deployment", of_a_call.to_vec())
        } else {
            return Ok(());
        };
        match ignored.into_iter().find(|(_, is_set)| *is_set) {
            Some((flag, _)) => bail!("{subject} cannot be used with {flag}"),
            None => Ok(()),
        }
    }
}

/// A session for assembly text, in a sandbox with default settings. The text is only ever assembled,
/// never taken as a path, so it may come from a web page.
pub fn debug_assembly(vm: Vm, text: &str) -> Result<Session> {
    let code = match vm.dialect() {
        None => pila_evm::asm::assemble(text)?,
        Some(dialect) => pila_neo_format::asm::assemble(dialect, text)?,
    };
    let run = RunRequest::new(Code { vm: Some(vm), ..Code::new(hex::encode_prefixed(code)) });
    DebugRequest { run, ..DebugRequest::default() }.session(&Notices::default())
}
