//! A workload of whole contracts, as `contracts/*.json` describes it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, bail, ensure};
use pila_neo::n3::{self, Account, Invocation, Ledger, Scopes, Settings, Signer};
use pila_neo_format::{Argument, Dialect, Hash160, Nef, ScriptBuilder, manifest::Manifest};
use pila_neovm::DATOSHI_PER_GAS;
use serde::Deserialize;
use serde_json::Value;

/// A contract's name or `GAS`, a method's name, and the arguments.
///
/// Among the arguments, `"@NAME"` is a contract's hash, `"@sender"` is the signer, and a string of
/// digits is an integer. `#` and `###` in a string are replaced by the number of the repetition.
pub(super) type Call = Vec<Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Workload {
    pub name: String,
    /// The compilers whose output is timed.
    pub builds: Vec<String>,
    /// For each name to deploy under, the contract's file without its extension.
    contracts: BTreeMap<String, PathBuf>,
    #[serde(default)]
    setup: Vec<Call>,
    pub calls: Vec<Call>,
    /// How often one script repeats the calls.
    pub times: usize,
}

/// A chain on which a workload has been set up.
pub(super) struct Deployment {
    pub ledger: Ledger,
    hashes: BTreeMap<String, Hash160>,
}

/// Signed by the committee, for all contracts.
pub(super) fn invocation(script: Vec<u8>) -> Invocation {
    Invocation {
        signers: vec![Signer::new(Account::committee().hash(), Scopes::Global)],
        gas_limit: 1_000 * DATOSHI_PER_GAS,
        lists_changes: false,
        ..Invocation::new(script)
    }
}

impl Deployment {
    pub(super) fn new(workload: &Workload, folder: &Path) -> Result<Self> {
        let sender = Account::committee().hash();
        let mut this = Self {
            ledger: Ledger::genesis(Default::default(), Settings::default(), &[])?,
            hashes: [("sender".to_owned(), sender), ("GAS".to_owned(), *n3::GAS)].into(),
        };
        for (name, file) in &workload.contracts {
            let path = folder.join(file).with_extension("nef");
            let nef = fs::read(&path).with_context(|| path.display().to_string())?;
            let manifest = fs::read_to_string(path.with_extension("manifest.json"))?;
            let manifest = Manifest { name: name.clone(), ..Manifest::from_json(&manifest)? };
            this.hashes.insert(name.clone(), Nef::from_bytes(&nef)?.contract_hash(sender, name));
            let mut script = ScriptBuilder::new(Dialect::N3);
            let arguments = [Argument::Bytes(nef), manifest.to_json()[..].into()];
            script.call(*n3::MANAGEMENT, "deploy", &arguments);
            this.send(script.finish()).with_context(|| format!("deploying {name}"))?;
        }
        for call in &workload.setup {
            let mut script = ScriptBuilder::new(Dialect::N3);
            let (contract, method, arguments) = this.resolve(call, 0)?;
            script.call(contract, method, &arguments);
            this.send(script.finish()).with_context(|| format!("calling {method}"))?;
        }
        Ok(this)
    }

    fn send(&mut self, script: Vec<u8>) -> Result<()> {
        let committee = Account::committee();
        let (tx, trial) = self.ledger.prepare(&committee, invocation(script))?;
        ensure!(trial.execution.fault.is_none(), "it faults: {:?}", trial.execution.fault);
        // pila's node runs an invocation at the present time, so the chain must not be long past.
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as u64;
        self.ledger = self.ledger.clone().append(&committee, vec![tx], now, 0)?.0;
        Ok(())
    }

    pub(super) fn resolve<'a>(
        &self,
        call: &'a Call,
        repetition: usize,
    ) -> Result<(Hash160, &'a str, Vec<Argument>)> {
        let [Value::String(contract), Value::String(method), arguments @ ..] = &call[..] else {
            bail!("a call begins with a contract and a method");
        };
        let arguments = arguments.iter().map(|argument| self.argument(argument, repetition));
        Ok((self.hash(contract)?, method, arguments.collect::<Result<_>>()?))
    }

    fn hash(&self, name: &str) -> Result<Hash160> {
        self.hashes.get(name).copied().with_context(|| format!("no contract is named {name}"))
    }

    fn argument(&self, json: &Value, repetition: usize) -> Result<Argument> {
        Ok(match json {
            Value::Null => Argument::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Number(number) => number.as_i64().context("a number is no integer")?.into(),
            Value::String(text) if text.starts_with('@') => self.hash(&text[1..])?.into(),
            Value::String(text) => {
                let text = text
                    .replace("###", &format!("{repetition:03}"))
                    .replace('#', &repetition.to_string());
                text.parse().map_or_else(|_| text[..].into(), Argument::Integer)
            }
            Value::Array(items) => {
                let items = items.iter().map(|item| self.argument(item, repetition));
                Argument::Array(items.collect::<Result<_>>()?)
            }
            Value::Object(_) => bail!("an argument cannot be an object"),
        })
    }
}
