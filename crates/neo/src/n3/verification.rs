//! Whether a transaction may enter the next block, and the network fee that it needs.

use std::{collections::BTreeSet, sync::Arc};

use pila_neo_format::{
    Dialect, Hash160, ScriptBuilder, hash160,
    manifest::{Method, ParameterType},
    n3::{NEWARRAY0, PUSHINT256},
};
use pila_neovm::{Fault, n3::Rules};

use super::{
    Attribute, Contract, Execution, Ledger, NOTARY, ORACLE, Role, Settings, Transaction, Trigger,
    engine::{self, Container, ExecutionEnv, Flags, InteropContext, ensure},
    natives::{self, oracle, policy},
    records,
    standard_script::StandardScript,
};
use crate::{
    Encoding, PublicKey, Result, ShouldStop, Value, Witness, stepping::NEVER, storage::Storage,
};

/// What all of a transaction's witnesses may spend, in datoshi.
pub(super) const MAX_VERIFICATION_GAS: u64 = 150_000_000;

/// Why a transaction may not enter a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum Rejection {
    #[error("it is in the chain already")]
    Known,
    #[error("one of its signers has ruled it out with a Conflicts attribute")]
    Conflict,
    #[error("it has {0} bytes, and the most allowed is 102,400")]
    TooLarge(usize),
    #[error("its script is malformed")]
    Script,
    #[error("it is valid until block {given}, which must be from {first} to {last}")]
    Expired { given: u32, first: u64, last: u64 },
    #[error("the account {0} is blocked")]
    Blocked(Hash160),
    #[error("its system fee is {0} datoshi, and the most allowed is 1,500 GAS")]
    SystemFee(u64),
    #[error("its sender has {balance} datoshi of GAS, and its fees are {needed}")]
    Funds { balance: num_bigint::BigInt, needed: u64 },
    #[error("its attribute {0} does not hold")]
    Attribute(&'static str),
    #[error("its network fee is {given} datoshi, and must be at least {needed}")]
    NetworkFee { given: u64, needed: u64 },
    #[error("the signature for {0} is wrong")]
    Signature(Hash160),
    #[error("the witness for {0} fails: {1}")]
    Witness(Hash160, String),
}

/// The accounts whose witnesses a development chain does not check.
#[derive(Clone, Debug, Default)]
pub struct Impersonated {
    /// All accounts are impersonated.
    pub is_everyone: bool,
    /// These are in any case.
    pub accounts: BTreeSet<Hash160>,
}

impl Impersonated {
    /// All accounts.
    pub const EVERYONE: Self = Self { is_everyone: true, accounts: BTreeSet::new() };

    /// Whether this account is impersonated.
    pub fn contains(&self, account: Hash160) -> bool {
        self.is_everyone || self.accounts.contains(&account)
    }
}

/// The script of every oracle's response.
pub(super) fn oracle_script() -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(*ORACLE, "finish", &[]);
    script.finish()
}

fn start_witness(
    ic: &mut InteropContext<'_>,
    account: Hash160,
    witness: &Witness,
) -> Result<(), Fault> {
    let is_sound = |script| Dialect::N3.is_well_formed(script);
    ensure(
        is_sound(&witness.invocation) && is_sound(&witness.verification),
        "one of its scripts is malformed",
    )?;
    if witness.verification.is_empty() {
        let contract = Contract::load(ic.storage(), account)
            .ok_or(Fault::Invalid("it has no script, and there is no such contract"))?;
        let verify = contract.manifest.abi.methods.iter().find(|method| method.name == "verify");
        let verify = verify.filter(|method| method.return_type == ParameterType::Boolean);
        ic.load_method(
            &contract,
            verify.ok_or(Fault::Invalid(
                "the contract has no method verify that gives a truth value",
            ))?,
            Flags::READ_ONLY,
        )?;
    } else {
        ensure(
            hash160(&witness.verification) == account && natives::find(account).is_none(),
            "its script is another account's",
        )?;
        ic.load(&witness.verification, Flags::READ_ONLY)?;
    }
    ic.load(&witness.invocation, Flags::NONE)
}

/// Whether a witness left exactly one item, and that item is true.
fn returned_true(execution: &Execution) -> bool {
    match &execution.stack[..] {
        [Ok(Value::Null)] => false,
        [Ok(value @ (Value::Boolean(_) | Value::Integer(_) | Value::Bytes(_)))] => {
            value.integer().is_some_and(|it| it.bits() > 0)
        }
        stack => stack.len() == 1,
    }
}

/// An invocation script with the largest usual argument for each of a method's parameters.
fn placeholder_arguments(method: &Method) -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    for parameter in &method.parameters {
        use ParameterType as Type;
        match parameter.kind {
            Type::Any | Type::Signature | Type::String | Type::ByteArray => {
                script.push(&[0; 64][..])
            }
            Type::Boolean => script.push(true),
            Type::Integer => script.op_with(PUSHINT256, &[0; 32]),
            Type::Hash160 => script.push(&[0; 20][..]),
            Type::Hash256 => script.push(&[0; 32][..]),
            Type::PublicKey => script.push(&[0; 33][..]),
            Type::Array => script.op(NEWARRAY0),
            Type::Map | Type::InteropInterface | Type::Void => &mut script,
        };
    }
    script.finish()
}

impl Ledger {
    /// The same ledger, which takes these accounts' witnesses as valid, in [`Self::verify`] and in
    /// its next block.
    pub fn impersonating(self, impersonated: Impersonated) -> Self {
        Self { impersonated, ..self }
    }

    /// Runs an account's witness for a transaction.
    pub fn run_witness(
        &self,
        tx: &Transaction,
        account: Hash160,
        witness: &Witness,
    ) -> Result<Execution> {
        self.run_witness_until(tx, account, witness, NEVER)
    }

    /// [`Self::run_witness`], which gives [`Error::Stopped`](crate::Error::Stopped) once
    /// `should_stop` is true.
    pub fn run_witness_until(
        &self,
        tx: &Transaction,
        account: Hash160,
        witness: &Witness,
        should_stop: ShouldStop<'_>,
    ) -> Result<Execution> {
        let container = Container::Transaction(Arc::new(tx.clone()));
        self.run_witness_in(container, account, witness, MAX_VERIFICATION_GAS, should_stop)
    }

    fn run_witness_in(
        &self,
        container: Container,
        account: Hash160,
        witness: &Witness,
        gas: u64,
        should_stop: ShouldStop<'_>,
    ) -> Result<Execution> {
        let env = ExecutionEnv {
            settings: self.settings.clone(),
            trigger: Trigger::Verification,
            block: None,
            container,
        };
        let (storage, run, _) = engine::invoke_with(
            self.storage(),
            env,
            (gas, Rules::default()),
            |ic| start_witness(ic, account, witness),
            &mut |run| run.run_until(should_stop),
        );
        storage.check().map(|()| run.execution)
    }

    /// Verifies a witness, and returns the GAS that it consumed.
    pub(super) fn check_witness(
        &self,
        container: Container,
        account: Hash160,
        witness: &Witness,
        gas: u64,
        should_stop: ShouldStop<'_>,
    ) -> Result<u64> {
        let execution = self.run_witness_in(container, account, witness, gas, should_stop)?;
        if returned_true(&execution) {
            return Ok(execution.gas_consumed);
        }
        Err(match StandardScript::parse(&witness.verification)
            .filter(|_| hash160(&witness.verification) == account)
        {
            Some(_) => Rejection::Signature(account),
            None => Rejection::Witness(
                account,
                execution.fault.unwrap_or_else(|| "it does not give true".to_owned()),
            ),
        }
        .into())
    }

    /// The network fee: for the transaction's size and attributes, plus what `witness_gas` returns
    /// for each witness.
    fn fee_with(
        &self,
        tx: &Transaction,
        mut witness_gas: impl FnMut(Container, Hash160, &Witness, u64) -> Result<u64>,
    ) -> Result<u64> {
        let fixed = self.read(|storage| {
            let attribute_fee = |attribute: &Attribute| {
                policy::attribute_fee(storage, attribute.code())
                    * match attribute {
                        Attribute::Conflicts(_) => tx.signers.len() as u64,
                        Attribute::NotaryAssisted(keys) => u64::from(*keys) + 1,
                        _ => 1,
                    }
            };
            tx.to_bytes().len() as u64 * policy::fee_per_byte(storage)
                + tx.attributes.iter().map(attribute_fee).sum::<u64>()
        })?;
        let container = Container::Transaction(Arc::new(tx.clone()));
        let mut spent = 0;
        let whole_factor = self.read(policy::whole_fee_factor)?;
        for (signer, witness) in tx.signers.iter().zip(&tx.witnesses) {
            let consumed = witness_gas(
                container.clone(),
                signer.account,
                witness,
                MAX_VERIFICATION_GAS.saturating_sub(spent),
            )?;
            // The reference node prices a standard witness without running it, and drops the
            // factor's fraction there.
            spent += StandardScript::parse(&witness.verification)
                .filter(|script| script.is_met_by(&witness.invocation))
                .map_or(consumed, |script| script.price * whole_factor);
        }
        Ok(fixed + spent)
    }

    /// The network fee that a transaction will need once it is signed. Its witnesses need only
    /// their verification scripts, and a contract's witness can be empty. A standard script is
    /// priced by its shape alone, so its keys may be placeholders.
    pub fn network_fee(&self, tx: &Transaction) -> Result<u64> {
        self.network_fee_until(tx, NEVER)
    }

    /// [`Self::network_fee`], which gives [`Error::Stopped`](crate::Error::Stopped) once
    /// `should_stop` is true.
    pub fn network_fee_until(&self, tx: &Transaction, should_stop: ShouldStop<'_>) -> Result<u64> {
        let mut tx = tx.clone();
        tx.witnesses.resize(tx.signers.len(), Witness::default());
        for (signer, witness) in tx.signers.iter().zip(&mut tx.witnesses) {
            let is_bare = *witness == Witness::default();
            if is_bare && self.impersonated.contains(signer.account) {
                *witness = Witness::placeholder();
            } else if is_bare && let Some(contract) = self.contract(signer.account)? {
                let verify = contract.manifest.abi.methods.iter().find(|it| it.name == "verify");
                witness.invocation = verify.map(placeholder_arguments).unwrap_or_default();
            } else if let Some(standard) = StandardScript::parse(&witness.verification) {
                witness.invocation = standard.placeholder_signatures();
            }
        }
        self.fee_with(&tx, |container, account, witness, gas| {
            if StandardScript::parse(&witness.verification).is_some() {
                return Ok(0);
            }
            let execution = self.run_witness_in(container, account, witness, gas, should_stop)?;
            execution.fault.map_or(Ok(execution.gas_consumed), |fault| {
                Err(Rejection::Witness(account, fault).into())
            })
        })
    }

    /// Verifies a transaction for the next block. `owed` is the total fee, in datoshi, of its
    /// sender's earlier transactions in that block.
    pub fn verify(&self, tx: &Transaction, owed: u64) -> Result<()> {
        self.verify_until(tx, owed, NEVER)
    }

    /// [`Self::verify`], which gives [`Error::Stopped`](crate::Error::Stopped) once `should_stop` is
    /// true.
    pub fn verify_until(
        &self,
        tx: &Transaction,
        owed: u64,
        should_stop: ShouldStop<'_>,
    ) -> Result<()> {
        self.verify_with(tx, owed, false, should_stop)
    }

    /// [`Self::verify`] for a transaction that has passed it at another height. Standard signatures
    /// cannot have become invalid, so they are not checked again.
    pub fn reverify(&self, tx: &Transaction, owed: u64) -> Result<()> {
        self.verify_with(tx, owed, true, NEVER)
    }

    pub(super) fn verify_with(
        &self,
        tx: &Transaction,
        owed: u64,
        has_passed: bool,
        should_stop: ShouldStop<'_>,
    ) -> Result<()> {
        self.read(|storage| check_without_witnesses(storage, tx, owed))??;
        let factor_bound = self.read(policy::whole_fee_factor)? + 1;
        let needed = self.fee_with(tx, |container, account, witness, gas| {
            // At a higher fee factor, the same signatures may run out of GAS.
            let holds = |script: StandardScript| {
                script.is_met_by(&witness.invocation) && script.price * factor_bound <= gas
            };
            let is_known_good =
                has_passed && StandardScript::parse(&witness.verification).is_some_and(holds);
            if is_known_good || self.impersonated.contains(account) {
                return Ok(0);
            }
            self.check_witness(container, account, witness, gas, should_stop)
        })?;
        if tx.network_fee < needed {
            return Err(Rejection::NetworkFee { given: tx.network_fee, needed }.into());
        }
        Ok(())
    }
}

/// The checks that run no witness.
fn check_without_witnesses(
    storage: &Storage,
    tx: &Transaction,
    owed: u64,
) -> Result<(), Rejection> {
    let hash = tx.hash();
    let bytes = tx.to_bytes();
    let height = records::height(storage);
    let first = u64::from(height) + 1;
    let last = u64::from(height) + policy::validity(storage);
    let balance = natives::gas_balance(storage, tx.sender());
    let needed = tx.system_fee.saturating_add(tx.network_fee);
    let mut accounts = tx.signers.iter().map(|signer| signer.account);
    let has_ruled_out = |account| {
        records::conflict(storage, hash, account)
            .is_some_and(|index| policy::is_traceable(storage, index))
    };
    let faults =
        [
            records::is_mined(storage, hash).then_some(Rejection::Known),
            accounts.clone().any(has_ruled_out).then_some(Rejection::Conflict),
            (bytes.len() > Transaction::MAX_SIZE).then_some(Rejection::TooLarge(bytes.len())),
            // A transaction that was built in memory must obey the encoding's limits too.
            (Transaction::from_bytes(&bytes).is_err() || !Dialect::N3.is_well_formed(&tx.script))
                .then_some(Rejection::Script),
            (!(first..=last).contains(&tx.valid_until_block.into()))
                .then_some(Rejection::Expired { given: tx.valid_until_block, first, last }),
            accounts.find(|&account| policy::is_blocked(storage, account)).map(Rejection::Blocked),
            (balance < needed.saturating_add(owed).into())
                .then_some(Rejection::Funds { balance, needed }),
            (tx.system_fee > Settings::MAX_SYSTEM_FEE)
                .then_some(Rejection::SystemFee(tx.system_fee)),
            tx.attributes
                .iter()
                .find_map(|attribute| broken_attribute(storage, tx, attribute))
                .map(Rejection::Attribute),
        ];
    faults.into_iter().flatten().next().map_or(Ok(()), Err)
}

fn broken_attribute(
    storage: &Storage,
    tx: &Transaction,
    attribute: &Attribute,
) -> Option<&'static str> {
    let has_signed = |account| tx.signers.iter().any(|signer| signer.account == account);
    let height = records::height(storage);
    let (name, holds) = match attribute {
        Attribute::HighPriority => {
            ("HighPriority", has_signed(natives::committee_account(storage)))
        }
        Attribute::NotValidBefore(first) => ("NotValidBefore", height >= *first),
        Attribute::Conflicts(hash) => ("Conflicts", !records::is_mined(storage, *hash)),
        Attribute::NotaryAssisted(_) => (
            "NotaryAssisted",
            has_signed(*NOTARY) && (tx.sender() != *NOTARY || tx.signers.len() == 2),
        ),
        Attribute::OracleResponse { id, .. } => {
            let oracles = natives::designated(storage, Role::Oracle, height + 1);
            let is_paid = oracle::request(storage, *id).is_some_and(|it| {
                it.gas_for_response == tx.system_fee.saturating_add(tx.network_fee)
            });
            let is_bare = tx.script == oracle_script()
                && tx.signers.iter().all(|signer| signer.scopes.is_empty());
            (
                "OracleResponse",
                is_paid && is_bare && has_signed(hash160(&PublicKey::quorum_script(&oracles))),
            )
        }
    };
    (!holds).then_some(name)
}
