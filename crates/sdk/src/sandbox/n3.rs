//! The sandbox of N3: a new chain, on which the committee deploys the contract.

use anyhow::{Context, Result, anyhow, ensure};
use pila_debug::Session;
use pila_neo::n3::{Account, Invocation, Ledger, Run, Settings, Transaction};
use pila_neo_format::{
    Dialect, Hash160,
    manifest::{Manifest, ParameterType},
};
use pila_neovm::{Item, n3::Hardfork};
use pila_store::View;

use super::{
    RunOptions,
    neo::{NeoInputs, STRAY_ARGUMENTS, traced},
    outline,
};
use crate::{
    neo::{
        DEFAULT_GAS, accounts,
        scripts::{CallScript, ContractFiles},
        values::Arguments,
    },
    report::{
        NeoReport,
        neo_effects::{ContractLookup, Effects, ITERATED},
    },
};

/// The deployment's own limit, as the request's is for the call. The largest contract costs less.
const DEPLOYMENT_GAS: u64 = 2 * DEFAULT_GAS;

pub(super) struct N3Run<'a> {
    inputs: NeoInputs<'a>,
    ledger: Ledger,
    /// The call. It is the deployment instead, if that faults or is the one to debug.
    invocation: Invocation,
    return_type: Option<ParameterType>,
    deployed: Option<Hash160>,
    failed_deployment: Option<NeoReport>,
}

impl ContractLookup for Ledger {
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

impl<'a> N3Run<'a> {
    pub(super) fn new(inputs: NeoInputs<'a>, is_deployment: bool) -> Result<Self> {
        let NeoInputs { request, program, .. } = &inputs;
        ensure!(
            request.message.is_none(),
            "--message is for Legacy; N3 checks signatures through a service"
        );
        let fork = request.fork.as_deref().map_or(Ok(Hardfork::default()), str::parse);
        let fork = fork.map_err(|error| anyhow!("{error}"))?;
        let names_signers = !request.signer.is_empty() || !request.scope.is_empty();
        ensure!(
            !is_deployment || (!names_signers && request.args.is_empty()),
            "the committee deploys, with the scope Global; --signer, --scope and arguments are for a call"
        );
        let settings = Settings { hardfork: fork, ..Settings::default() };
        let mut ledger = Ledger::genesis(View::default(), settings, &[])?;
        inputs.check_time(ledger.head().timestamp / 1_000)?;
        let timestamp = inputs.time.saturating_mul(1_000);
        let mut call = CallScript::bare(&program.script);
        let mut deployed = None;
        if let Some(manifest) = program.manifest(request.abi.as_deref())? {
            let committee = Account::committee();
            let name = manifest.name.clone();
            let files = ContractFiles::new(
                program,
                manifest,
                Arguments::Texts(&request.constructor_args),
                &|name| hash_of(&ledger, name),
            )?;
            let hash = files.nef.contract_hash(committee.hash(), &name);
            let contracts =
                |other: &str| if other == name { Ok(hash) } else { hash_of(&ledger, other) };
            if !is_deployment {
                let method = request.call.as_deref();
                call = CallScript::on_n3(
                    hash,
                    &files.manifest,
                    method,
                    Arguments::Texts(&request.args),
                    &contracts,
                )?;
            }

            let has_own_limit = is_deployment && request.gas.is_some();
            let deployment = Invocation {
                timestamp: timestamp.saturating_sub(1_000),
                gas_limit: if has_own_limit { inputs.gas_limit } else { DEPLOYMENT_GAS },
                rules: fork.rules(),
                ..Invocation::new(files.deployment()?)
            };
            let (tx, test_run) = ledger.prepare(&committee, deployment.clone())?;
            if is_deployment || test_run.execution.fault.is_some() {
                let failed_deployment =
                    failure_report(test_run, !request.constructor_args.is_empty());
                let invocation = Invocation { signers: tx.signers, ..deployment };
                return Ok(Self {
                    inputs,
                    ledger,
                    invocation,
                    return_type: None,
                    deployed: None,
                    failed_deployment,
                });
            }
            // Code that reads a random number or its transaction may cost more than in the test run.
            let tx = ledger.sign(&committee, Transaction { system_fee: DEPLOYMENT_GAS, ..tx })?;
            ledger = ledger.append(&committee, vec![tx], deployment.timestamp, 0)?.0;
            deployed = Some(hash);
        } else {
            ensure!(
                request.call.is_none() && request.constructor_args.is_empty() && !is_deployment,
                "--call needs the manifest: NAME.manifest.json beside NAME.nef, or --manifest FILE"
            );
            ensure!(request.args.is_empty(), STRAY_ARGUMENTS);
        }

        let is_signed = deployed.is_some() || names_signers;
        let signers =
            is_signed.then(|| inputs.signers(Dialect::N3)).transpose()?.unwrap_or_default();
        let invocation = Invocation {
            signers: signers.with_scopes(&request.scope, &|name| hash_of(&ledger, name))?,
            timestamp,
            gas_limit: inputs.gas_limit,
            rules: fork.rules(),
            ..Invocation::new(call.script)
        };
        let return_type = call.return_type;
        Ok(Self { inputs, ledger, invocation, return_type, deployed, failed_deployment: None })
    }

    pub(super) fn run(self, options: RunOptions<'_>) -> Result<NeoReport> {
        if let Some(report) = self.failed_deployment {
            return Ok(report);
        }
        let Self { inputs, ledger, invocation, return_type, deployed, .. } = &self;
        let (run, mut vm) = traced(options.tracer, |hook| ledger.invoke_with(invocation, hook))?;
        let Run {
            execution,
            calls,
            storage_fee,
            logs,
            missing_witnesses,
            changes,
            mut iterators,
            ..
        } = run;
        let mut report = NeoReport {
            return_type: *return_type,
            logs,
            storage_fee,
            deployed: *deployed,
            call_stack: inputs.call_stack(&vm),
            hint: inputs.hint(&vm),
            ..NeoReport::of_machine(&vm)
        };
        let calls_out = calls.len() > 1 + usize::from(deployed.is_some());
        if !options.skip_outline && (calls_out || inputs.has_stack_trace(&vm)) {
            let mut session = self.session()?;
            if calls_out {
                report.call_tree = outline::call_tree(&mut session);
            }
            report.stack_trace = outline::source_stack_trace(&mut session);
        }
        report.heap = std::mem::take(vm.heap_mut());
        let iterator = match report.results.last() {
            Some(Item::Interop(number)) => iterators.get_mut(number),
            _ => None,
        };
        let iterated = iterator
            .map(|it| std::iter::from_fn(|| it.next_value().transpose()).take(ITERATED).collect())
            .transpose()?;
        let notifications = execution.notifications;
        report.add_n3(Effects { notifications, changes, missing_witnesses, iterated }, ledger)?;
        Ok(report)
    }

    pub(super) fn session(&self) -> Result<Session> {
        self.inputs.session(|hook| Ok(self.ledger.invoke_with(&self.invocation, hook).map(drop)?))
    }
}

/// The report of a deployment's test run, if that faulted.
fn failure_report(run: Run, has_argument: bool) -> Option<NeoReport> {
    // The first two calls are the script and ContractManagement.
    let reached_contract = run.calls.len() > 2;
    let hint = "its _deploy may want an argument: see --constructor-args";
    Some(NeoReport {
        fault: Some(format!("it cannot be deployed: {}", run.execution.fault?)),
        gas_consumed: run.execution.gas_consumed,
        hint: (reached_contract && !has_argument).then(|| hint.to_owned()),
        ..NeoReport::new(Dialect::N3)
    })
}
