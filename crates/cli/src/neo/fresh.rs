//! `pila run` on NeoVM: one invocation, on a chain that is made for it and then forgotten.

use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_debug::Session;
use pila_neo::{
    Steppable, legacy,
    n3::{self, Account, Ledger, Run, Settings},
};
use pila_neo_format::{
    Dialect, Hash160,
    manifest::{Manifest, ParameterType},
};
use pila_neovm::{Item, n3::Hardfork};
use pila_store::View;

use super::{
    DEFAULT_GAS, accounts,
    effects::{Directory, Effects, ITERATED},
    faults::Diagnosis,
    invocation::{Invocation, Package, legacy_contract},
    parse_gas,
    report::Report,
    trace,
};
use crate::{
    Status,
    cli::RunArgs,
    debug::outline,
    input::{self, script::Program, symbols},
    output::Stream,
};

const STRAY_ARGUMENTS: &str = "there are arguments, but no --call; put assembly text in quotes";

/// Beyond `--gas`, which is for the call. The largest contract's storage costs less.
const DEPLOYMENT_GAS: u64 = 2 * DEFAULT_GAS;

struct Task<'a> {
    args: &'a RunArgs,
    program: Program,
    gas_limit: u64,
    /// In seconds.
    time: u64,
}

/// A chain with the contract on it, and the call that is to be made.
struct N3Stage {
    ledger: Ledger,
    call: n3::Invocation,
    return_type: Option<ParameterType>,
    deployed: Option<Hash160>,
    /// The deployment fails, and is the call.
    refusal: Option<Report>,
}

struct LegacyStage {
    ledger: legacy::Ledger,
    trial: legacy::Invocation,
    return_type: Option<ParameterType>,
    deployed: Option<Hash160>,
}

pub(crate) fn run(dialect: Dialect, args: &RunArgs, out: &mut Stream) -> Result<Status> {
    let task = Task::new(dialect, args, true)?;
    if dialect == Dialect::N3 { task.on_n3(out) } else { task.on_legacy(out) }
}

/// At the start of what `run` would run, or of the deployment before it.
pub(crate) fn session(
    dialect: Dialect,
    args: &RunArgs,
    optimize: bool,
    is_deployment: bool,
) -> Result<Session> {
    let (task, mut start) = (Task::new(dialect, args, optimize)?, None);
    let hook = &mut |running: &mut dyn Steppable| {
        start = Some(running.fork());
        running.abandon();
    };
    if dialect == Dialect::N3 {
        let N3Stage { ledger, call, .. } = task.n3_stage(is_deployment)?;
        ledger.invoke_with(&call, hook)?;
    } else {
        ensure!(!is_deployment, "a deployment on Legacy runs none of the contract's code");
        let LegacyStage { ledger, trial, .. } = task.legacy_stage()?;
        ledger.invoke(&trial, hook)?;
    }
    Ok(symbols::neo_session(&*start.context("the script cannot be loaded")?, Some(&task.program)))
}

impl Directory for Ledger {
    fn by_hash(&self, hash: Hash160) -> Option<Manifest> {
        Some(self.contract(hash).ok()??.manifest.clone())
    }

    fn by_id(&self, id: i32) -> Option<Manifest> {
        Some(self.contract_by_id(id).ok()??.manifest.clone())
    }
}

fn hash_of(ledger: &Ledger, name: &str) -> Result<Hash160> {
    accounts::check_letter_case(name)?;
    let named = ledger.contract_named(name)?.map(|contract| contract.hash);
    named.or(name.parse().ok()).with_context(|| format!("there is no contract {name}"))
}

/// The deployer signs, unless others are named.
fn signing(dialect: Dialect, named: &[String]) -> Result<Vec<Hash160>> {
    let first = accounts::parse(dialect, named.first().map_or(accounts::COMMITTEE, String::as_str));
    accounts::signing(dialect, first.context("--signer")?, named)
}

impl<'a> Task<'a> {
    fn new(dialect: Dialect, args: &'a RunArgs, optimize: bool) -> Result<Self> {
        if let Some(flag) = args.evm_flag() {
            bail!("{flag} is for the EVM, and means nothing to NeoVM");
        }
        Ok(Self {
            args,
            gas_limit: args.gas.as_deref().map_or(Ok(DEFAULT_GAS), parse_gas).context("--gas")?,
            program: input::script::prepare(&args.code, dialect, optimize)?,
            time: args
                .timestamp
                .map_or_else(|| SystemTime::UNIX_EPOCH.elapsed().map(|it| it.as_secs()), Ok)?,
        })
    }

    /// Runs something that takes a driver, with the trace as that if one is wanted.
    fn traced<T>(
        &self,
        out: &mut Stream,
        run: impl FnOnce(pila_neo::StepHook<'_>) -> Result<T, pila_neo::Error>,
    ) -> Result<T> {
        let mut traced = Ok(());
        let result = run(&mut |running: &mut dyn Steppable| {
            if self.args.trace {
                traced = trace::run(running, self.args.json, out);
            }
        });
        traced.and(Ok(result?))
    }

    /// A block's time is after the last one's, and the deployment has a block before the call's.
    fn check_time(&self, genesis: u64) -> Result<()> {
        let earliest = genesis + 2;
        ensure!(
            self.time >= earliest,
            "--timestamp must be at least {earliest}, which is just after Neo's genesis block"
        );
        Ok(())
    }

    /// It takes a second, slower run.
    fn wants_trace(&self, vm: &dyn pila_neovm::Inspect) -> bool {
        !self.args.json && vm.fault().is_some() && matches!(self.program.debug_info(), Ok(Some(_)))
    }

    fn diagnose(&self, report: &mut Report, vm: &dyn pila_neovm::Inspect) {
        let diagnosis = Diagnosis { args: self.args, program: &self.program };
        (report.call_stack, report.hint) = (diagnosis.call_stack(vm), diagnosis.hint(vm));
    }

    fn n3_stage(&self, is_deployment: bool) -> Result<N3Stage> {
        let Self { args, program, .. } = self;
        ensure!(
            args.message.is_none(),
            "--message is for Legacy; N3 checks signatures through a service"
        );
        let fork = args
            .fork
            .as_deref()
            .map_or(Ok(Hardfork::default()), str::parse)
            .map_err(|error| anyhow!("{error}"))?;
        ensure!(
            !is_deployment
                || (args.signer.is_empty() && args.scope.is_empty() && args.args.is_empty()),
            "the committee deploys, with the scope Global; --signer, --scope and arguments are for a call"
        );
        let settings = Settings { hardfork: fork, ..Settings::default() };
        let mut ledger = Ledger::genesis(View::default(), settings, &[])?;
        self.check_time(ledger.head().timestamp / 1_000)?;
        let (manifest, timestamp) =
            (program.manifest(args.abi.as_deref())?, self.time.saturating_mul(1_000));
        let (mut invocation, mut deployed) = (Invocation::bare(&program.script), None);
        if let Some(manifest) = manifest {
            let (committee, name) = (Account::committee(), manifest.name.clone());
            let package = Package::new(program, manifest, &args.constructor_args, &|name| {
                hash_of(&ledger, name)
            })?;
            let hash = package.nef.contract_hash(committee.hash(), &name);
            let contracts =
                |other: &str| if other == name { Ok(hash) } else { hash_of(&ledger, other) };
            if !is_deployment {
                invocation = Invocation::on_n3(
                    hash,
                    &package.manifest,
                    args.call.as_deref(),
                    &args.args,
                    &contracts,
                )?;
            }

            let deployment = n3::Invocation {
                timestamp: timestamp.saturating_sub(1_000),
                gas_limit: if is_deployment && args.gas.is_some() {
                    self.gas_limit
                } else {
                    DEPLOYMENT_GAS
                },
                rules: fork.rules(),
                ..n3::Invocation::new(package.deployment()?)
            };
            let (tx, trial) = ledger.prepare(&committee, deployment.clone())?;
            if is_deployment || trial.execution.fault.is_some() {
                let hint =
                    Some("its _deploy may want an argument: see --constructor-args".to_owned())
                        .filter(|_| args.constructor_args.is_empty() && trial.calls.len() > 2);
                let refusal = trial.execution.fault.map(|fault| Report {
                    fault: Some(format!("it cannot be deployed: {fault}")),
                    gas_consumed: trial.execution.gas_consumed,
                    hint,
                    ..Report::default()
                });
                let call = n3::Invocation { signers: tx.signers, ..deployment };
                return Ok(N3Stage { ledger, call, return_type: None, deployed: None, refusal });
            }
            // What depends on chance or on the transaction may cost more than in the trial.
            let tx =
                ledger.sign(&committee, n3::Transaction { system_fee: DEPLOYMENT_GAS, ..tx })?;
            (ledger, deployed) =
                (ledger.append(&committee, vec![tx], deployment.timestamp, 0)?.0, Some(hash));
        } else {
            ensure!(
                args.call.is_none() && args.constructor_args.is_empty() && !is_deployment,
                "--call needs the manifest: NAME.manifest.json beside NAME.nef, or --manifest FILE"
            );
            ensure!(args.args.is_empty(), STRAY_ARGUMENTS);
        }

        let accounts = if deployed.is_some() || !args.signer.is_empty() || !args.scope.is_empty() {
            signing(Dialect::N3, &args.signer)?
        } else {
            Vec::new()
        };
        let signers = accounts::signers(&accounts, &args.scope, &|name| hash_of(&ledger, name))?;
        let call = n3::Invocation {
            signers,
            timestamp,
            gas_limit: self.gas_limit,
            rules: fork.rules(),
            ..n3::Invocation::new(invocation.script)
        };
        Ok(N3Stage { ledger, call, return_type: invocation.return_type, deployed, refusal: None })
    }

    fn on_n3(&self, out: &mut Stream) -> Result<Status> {
        let (args, N3Stage { ledger, call, return_type, deployed, refusal }) =
            (self.args, self.n3_stage(false)?);
        if let Some(report) = refusal {
            return report.print(&super::empty_n3_machine(), args.json, out);
        }
        let (run, mut vm) = self.traced(out, |hook| ledger.invoke_with(&call, hook))?;
        let (mut calls, mut trace) = (Vec::new(), Vec::new());
        let calls_out = !args.json && run.calls.len() > 1 + usize::from(deployed.is_some());
        if calls_out || self.wants_trace(&vm) {
            ledger.invoke_with(&call, &mut |running| {
                let mut session = symbols::neo_session(running, Some(&self.program));
                if calls_out {
                    calls = outline::call_tree(&mut session);
                }
                trace = outline::neo_trace(&mut session);
                running.abandon();
            })?;
        }
        let Run { execution, storage_fee, logs, missing_witnesses, changes, mut iterators, .. } =
            run;
        let mut report = Report {
            return_type,
            calls,
            trace,
            logs,
            storage_fee,
            deployed,
            ..Report::of_machine(&vm)
        };
        self.diagnose(&mut report, &vm);
        let iterator = if let Some(Item::Interop(number)) = report.results.last() {
            iterators.get_mut(number)
        } else {
            None
        };
        let iterated = iterator
            .map(|it| std::iter::from_fn(|| it.next_value().transpose()).take(ITERATED).collect())
            .transpose()?;
        report.add_n3(
            Effects {
                notifications: execution.notifications,
                changes,
                missing_witnesses,
                iterated,
            },
            &ledger,
            vm.heap_mut(),
        )?;
        report.print(&vm, args.json, out)
    }

    fn legacy_stage(&self) -> Result<LegacyStage> {
        let Self { args, program, .. } = self;
        ensure!(args.fork.is_none(), "Legacy has no forks to choose from");
        ensure!(
            args.scope.is_empty() && args.constructor_args.is_empty(),
            "Legacy has neither scopes nor constructors"
        );
        let abi = program.legacy_abi(args.abi.as_deref())?;
        let (contract, mut ledger) =
            (legacy_contract(program, abi.as_ref()), legacy::Ledger::open(View::default())?);
        self.check_time(ledger.head().timestamp.into())?;
        let is_bare = args.call.is_none() && args.args.is_empty();
        let invocation = if is_bare {
            Invocation::bare(&program.script)
        } else {
            ensure!(args.call.is_some() || program.path.is_some(), STRAY_ARGUMENTS);
            Invocation::on_legacy(
                contract.hash(),
                abi.as_ref(),
                args.call.as_deref(),
                &args.args,
                &|name| bail!("there is no account {name}"),
            )?
        };
        // A script may be longer than any contract, and then runs as none.
        if !is_bare || contract.script.len() <= legacy::Contract::MAX_SCRIPT {
            ledger = ledger.with_contract(&contract)?;
        }
        let trial = legacy::Invocation {
            tx: legacy::Transaction::invocation(
                invocation.script,
                0,
                &signing(Dialect::Legacy, &args.signer)?,
                &[],
            ),
            gas_limit: self.gas_limit,
            timestamp: self.time.try_into().context("--timestamp is beyond Legacy's 32 bits")?,
            message: args
                .message
                .as_deref()
                .map(input::hex::decode)
                .transpose()
                .context("--message")?,
        };
        let (return_type, deployed) = (invocation.return_type, (!is_bare).then(|| contract.hash()));
        Ok(LegacyStage { ledger, trial, return_type, deployed })
    }

    fn on_legacy(&self, out: &mut Stream) -> Result<Status> {
        let (args, LegacyStage { ledger, trial, return_type, deployed }) =
            (self.args, self.legacy_stage()?);
        let (mut report, vm) =
            Report::of_legacy(self.traced(out, |hook| ledger.invoke(&trial, hook))?, &ledger)?;
        self.diagnose(&mut report, &vm);
        if self.wants_trace(&vm) {
            ledger.invoke(&trial, &mut |running| {
                let mut session = symbols::neo_session(running, Some(&self.program));
                report.trace = outline::neo_trace(&mut session);
                running.abandon();
            })?;
        }
        (report.return_type, report.deployed) = (return_type, deployed);
        report.print(&vm, args.json, out)
    }
}
