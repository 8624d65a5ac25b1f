//! Deploying and calling on the Legacy chain, which only a data folder has.

use std::time::SystemTime;

use alloy_primitives::B64;
use anyhow::{Context, Result, ensure};
use pila_artifacts::{files::read_text, neo::Program};
use pila_neo::{
    Encoding, StepHook, legacy,
    legacy::{FREE_GAS, Ledger, Run, Transaction},
};
use pila_neo_format::{Dialect, Hash160, manifest::LegacyAbi};
use pila_neovm::{DATOSHI_PER_GAS, Inspect, legacy::truth_of};
use pila_store::Store;

use super::{connection::Connection, keys::NeoKeys, signers::Signers};
use crate::{
    CallRequest, TransactionOptions,
    neo::{DEFAULT_GAS, accounts, scripts::CallScript, values::Arguments},
    report::{Mined, NeoReport},
};

/// The most expensive contract costs 1,000 GAS to deploy.
const DEPLOYMENT_GAS: u64 = 1_001 * DATOSHI_PER_GAS;

pub(super) struct Legacy<'a> {
    store: &'a Store,
    pub ledger: Ledger,
    options: &'a TransactionOptions,
    pub signers: Signers,
}

/// The note in the chain that has the seconds by which its clock is ahead.
const CLOCK_NOTE: &[u8] = b"clock";

/// Notes in the chain: the last contract deployed under a name, and a contract's ABI.
fn name_note(name: &[u8]) -> Vec<u8> {
    [b"name ", name].concat()
}

fn abi_note(hash: Hash160) -> Vec<u8> {
    [b"abi ", &hash.0[..]].concat()
}

fn find(ledger: &Ledger, name: &str) -> Result<Option<Hash160>> {
    let noted =
        ledger.note(&name_note(name.as_bytes()))?.and_then(|hash| Hash160::from_bytes(&hash).ok());
    let Some(hash) = noted.or_else(|| accounts::parse(Dialect::Legacy, name).ok()) else {
        return Ok(None);
    };
    Ok(ledger.contract(hash)?.map(|_| hash))
}

fn gives_false(run: &Run) -> bool {
    run.vm.results().last().is_some_and(|&result| !truth_of(run.vm.heap(), result))
}

impl<'a> Legacy<'a> {
    pub(super) fn has(connection: &Connection, name: &str) -> Result<bool> {
        connection
            .store()
            .map_or(Ok(false), |store| Ok(find(&Ledger::open(store.latest())?, name)?.is_some()))
    }

    pub(super) fn new(
        connection: &'a Connection,
        options: &'a TransactionOptions,
        keys: NeoKeys,
    ) -> Result<Self> {
        let store = connection
            .store()
            .context("Legacy has no RPC; stop the node, and use its folder with --data")?;
        ensure!(options.scope.is_empty(), "Legacy has no scopes");
        Ok(Self {
            store,
            ledger: Ledger::open(store.latest())?,
            options,
            signers: Signers::new(Dialect::Legacy, options, keys)?,
        })
    }

    pub(super) fn deploy(&self, program: &Program, abi: Option<&LegacyAbi>) -> Result<NeoReport> {
        let contract = program.legacy_contract(abi);
        let hash = contract.hash();
        ensure!(self.ledger.contract(hash)?.is_none(), "the contract {hash} is deployed already");
        let remember = |ledger: Ledger| {
            let ledger = ledger.with_note(&name_note(&contract.texts[0]), hash.to_bytes())?;
            Ok(ledger.with_note(&abi_note(hash), serde_json::to_vec(&abi)?)?)
        };
        let (run, mined) =
            self.send(&CallScript::bare(&contract.deployment()), DEPLOYMENT_GAS, remember)?;
        let report = NeoReport::of_legacy(run, &self.ledger)?;
        let deployed = report.fault.is_none().then_some(hash);
        Ok(NeoReport { deployed, mined, results: Vec::new(), ..report })
    }

    pub(super) fn invoke(&self, request: &CallRequest, is_sent: bool) -> Result<NeoReport> {
        let invocation = self.invocation(request)?;
        let (run, mined) = if is_sent {
            self.send(&invocation, DEFAULT_GAS, Ok)?
        } else {
            (self.test_invoke(invocation.script.clone(), DEFAULT_GAS)?.1, None)
        };
        let refusal = invocation.refusal(is_sent && gives_false(&run), mined.is_some());
        let report = NeoReport::of_legacy(run, &self.ledger)?;
        Ok(NeoReport { return_type: invocation.return_type, refusal, mined, ..report })
    }

    /// Makes a test invocation with a step hook. Copies of the run stay usable after the store is closed.
    pub(super) fn invoke_with(&self, request: &CallRequest, hook: StepHook<'_>) -> Result<()> {
        let invocation = self.test_invocation(self.invocation(request)?.script, DEFAULT_GAS)?;
        Ok(self.ledger.invoke_detached(&invocation, hook).map(drop)?)
    }

    fn invocation(&self, request: &CallRequest) -> Result<CallScript> {
        let contract = |name: &str| self.hash_of(name);
        accounts::check_letter_case(&request.contract)?;
        let hash = contract(&request.contract)?;
        let abi: Option<LegacyAbi> = match &self.options.abi {
            Some(path) => Some(
                LegacyAbi::from_json(&read_text(path)?)
                    .with_context(|| path.display().to_string())?,
            ),
            None => self.abi_of(hash)?,
        };
        CallScript::on_legacy(
            hash,
            abi.as_ref(),
            request.function.as_deref(),
            Arguments::of(&request.args, &request.values),
            &contract,
        )
    }

    pub(super) fn hash_of(&self, name: &str) -> Result<Hash160> {
        find(&self.ledger, name)?.with_context(|| format!("there is no Legacy contract {name}"))
    }

    pub(super) fn abi_of(&self, hash: Hash160) -> Result<Option<LegacyAbi>> {
        Ok(self
            .ledger
            .note(&abi_note(hash))?
            .map_or(Ok(None), |json| serde_json::from_slice(&json))?)
    }

    fn clock_offset(&self) -> Result<u32> {
        Ok(self.ledger.note(CLOCK_NOTE)?.map_or(Ok(0), |json| serde_json::from_slice(&json))?)
    }

    fn now(&self) -> Result<u32> {
        let seconds = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() + u64::from(self.clock_offset()?);
        Ok(seconds.try_into()?)
    }

    /// Moves the clock ahead, from the last block's time if that is later, and mines empty blocks.
    pub(super) fn mine(self, count: u32, seconds_ahead: u64) -> Result<()> {
        let now = self.now()?;
        let later = u64::from(now.max(self.ledger.head().timestamp)).saturating_add(seconds_ahead);
        // A year is left, so that the clock can still run.
        let later = u32::try_from(later)
            .ok()
            .filter(|it| *it < u32::MAX - (1 << 25))
            .context("the clock does not go that far")?;
        let offset = self.clock_offset()? + (later - now);
        let mut ledger = self.ledger.with_note(CLOCK_NOTE, offset.to_string().into())?;
        for _ in 0..count {
            ensure!(!pila_node::is_told_to_stop(), "it was stopped");
            let block = ledger.build(Vec::new(), later, B64::random().into());
            ledger = ledger.execute(&block)?.0;
        }
        Ok(self.store.commit(ledger.into_view())?)
    }

    fn test_invocation(&self, script: Vec<u8>, usual_gas: u64) -> Result<legacy::Invocation> {
        Ok(legacy::Invocation {
            tx: Transaction::invocation(
                script,
                0,
                &self.signers.named.accounts,
                B64::random().as_slice(),
            ),
            gas_limit: self.options.neo_gas()?.unwrap_or(usual_gas),
            timestamp: self.now()?,
            message: None,
        })
    }

    fn test_invoke(&self, script: Vec<u8>, usual_gas: u64) -> Result<(legacy::Invocation, Run)> {
        let invocation = self.test_invocation(script, usual_gas)?;
        let run = self.ledger.invoke_until(&invocation, &pila_node::is_told_to_stop)?;
        Ok((invocation, run))
    }

    /// Sends a transaction in a block of its own, unless its test invocation fails. If it halts, what
    /// `amend` writes is committed with it.
    fn send(
        &self,
        invocation: &CallScript,
        usual_gas: u64,
        amend: impl FnOnce(Ledger) -> Result<Ledger>,
    ) -> Result<(Run, Option<Mined>)> {
        let script = invocation.script.clone();
        let (tested, run) = self.test_invoke(script.clone(), usual_gas)?;
        if run.vm.fault().is_some() || invocation.refusal(gives_false(&run), false).is_some() {
            return Ok((run, None));
        }
        let needed = self.options.neo_gas()?.unwrap_or(run.vm.gas_consumed());
        let system_fee = needed
            .saturating_sub(FREE_GAS)
            .div_ceil(DATOSHI_PER_GAS)
            .saturating_mul(DATOSHI_PER_GAS);
        let mut tx =
            Transaction { kind: legacy::Kind::Invocation { script, gas: system_fee }, ..tested.tx };
        for signer in tx.signers() {
            tx.witnesses.push(self.signers.account(signer)?.witness(&tx.signed_data()));
        }
        let hash = tx.hash();
        let block = self.ledger.build(vec![tx], tested.timestamp, B64::random().into());
        let (mut ledger, mut runs) = self.ledger.clone().execute(&block)?;
        let run = runs.pop().context("the block ran nothing")?;
        if run.vm.fault().is_none() {
            ledger = amend(ledger)?;
        }
        self.store.commit(ledger.into_view())?;
        self.store.sync()?;
        Ok((run, Some(Mined { hash, block: block.header.index, system_fee, network_fee: 0 })))
    }
}
