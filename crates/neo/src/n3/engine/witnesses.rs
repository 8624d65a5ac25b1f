//! `Runtime.CheckWitness`: whether an account has authorised the running contract.

use std::sync::Arc;

use pila_neo_format::{Dialect, Hash160};
use pila_neovm::{Inspect, n3::borrow_bytes};

use super::{Done, Engine, Flags, InteropContext};
use crate::{
    PublicKey,
    n3::{
        Condition, Contract, MissingWitness, Scopes, Signer, Transaction, natives::oracle, records,
    },
};

/// The most failed checks that are recorded.
const RECORDED_FAILURES: usize = 32;

/// The argument is an account or a public key.
pub(super) fn check(ic: &mut InteropContext<'_>) -> Done {
    let name = ic.vm.pop()?;
    let account = PublicKey::account_named_by(&borrow_bytes(ic.vm.heap(), name)?, Dialect::N3)?;
    let has_agreed = ic.has_witness(account)?;
    ic.push(has_agreed)
}

impl InteropContext<'_> {
    pub(crate) fn has_witness(&mut self, account: Hash160) -> Done<bool> {
        if self.frame().caller == Some(account) {
            return Ok(true);
        }
        let tx = self.witnessed_transaction();
        let signer = tx.iter().flat_map(|tx| &tx.signers).find(|signer| signer.account == account);
        if signer.map_or(Ok(false), |signer| self.is_in_scope(signer))? {
            return Ok(true);
        }
        let failure = MissingWitness {
            account,
            contract: self.frame().hash,
            scopes: signer.map(|signer| signer.scopes),
        };
        let failures = &mut self.engine.missing_witnesses;
        if failures.len() < RECORDED_FAILURES && !failures.contains(&failure) {
            failures.push(failure);
        }
        Ok(false)
    }

    /// The transaction whose signers count. For an oracle response, that is the transaction that
    /// made the request.
    fn witnessed_transaction(&mut self) -> Option<Arc<Transaction>> {
        let look_up = |engine: &Engine| {
            let tx = engine.transaction().ok()?;
            let storage = &engine.storage;
            let Some((id, ..)) = tx.oracle_response() else { return Some(tx.clone()) };
            let original = oracle::request(storage, id)?.original_transaction;
            Some(Arc::new(records::transaction(storage, original)?.tx))
        };
        if self.engine.witnessed.is_none() {
            self.engine.witnessed = Some(look_up(self.engine));
        }
        self.engine.witnessed.clone().flatten()
    }

    /// A signer can have thousands of conditions, so the result is cached until the script makes
    /// its next call.
    fn is_in_scope(&mut self, signer: &Signer) -> Done<bool> {
        let checked = &self.frame().checked_signers;
        if let Some(&(_, counts)) = checked.iter().find(|(account, _)| *account == signer.account) {
            return Ok(counts);
        }
        let counts = ScopeCheck { ic: self, own: None, caller: None }.covers(signer)?;
        self.frame().checked_signers.push((signer.account, counts));
        Ok(counts)
    }
}

/// The evaluation of one signer's scopes.
struct ScopeCheck<'a, 'b> {
    ic: &'a mut InteropContext<'b>,
    /// The running contract and its caller, once a condition has asked for their groups.
    own: Option<Option<Arc<Contract>>>,
    caller: Option<Option<Arc<Contract>>>,
}

impl ScopeCheck<'_, '_> {
    fn covers(&mut self, signer: &Signer) -> Done<bool> {
        let has = |scope| signer.scopes.contains(scope);
        let frame = self.ic.frame();
        if has(Scopes::Global)
            || (has(Scopes::CalledByEntry) && frame.distance <= 1)
            || (has(Scopes::CustomContracts) && signer.contracts.contains(&frame.hash))
        {
            return Ok(true);
        }
        for &key in signer.groups.iter().filter(|_| has(Scopes::CustomGroups)) {
            if self.holds(&Condition::Group(key))? {
                return Ok(true);
            }
        }
        for rule in signer.rules.iter().filter(|_| has(Scopes::WitnessRules)) {
            if self.holds(&rule.condition)? {
                return Ok(rule.allows);
            }
        }
        Ok(false)
    }

    fn holds(&mut self, condition: &Condition) -> Done<bool> {
        let frame = self.ic.frame();
        let (own, caller) = (frame.hash, frame.caller);
        Ok(match condition {
            Condition::Boolean(truth) => *truth,
            Condition::Not(inner) => !self.holds(inner)?,
            Condition::And(all) => !self.any_is(false, all)?,
            Condition::Or(all) => self.any_is(true, all)?,
            Condition::ScriptHash(hash) => own == *hash,
            Condition::Group(key) => is_in_group(self.ic, &mut self.own, Some(own), key)?,
            Condition::CalledByEntry => frame.distance <= 1,
            Condition::CalledByContract(hash) => caller == Some(*hash),
            Condition::CalledByGroup(key) => is_in_group(self.ic, &mut self.caller, caller, key)?,
        })
    }

    /// Whether any condition evaluates to `truth`. Stops at the first that does, since a later one
    /// might fault.
    fn any_is(&mut self, truth: bool, conditions: &[Condition]) -> Done<bool> {
        for condition in conditions {
            if self.holds(condition)? == truth {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_in_group(
    ic: &mut InteropContext<'_>,
    loaded: &mut Option<Option<Arc<Contract>>>,
    hash: Option<Hash160>,
    key: &PublicKey,
) -> Done<bool> {
    ic.require_flags(Flags::READ)?;
    let contract = loaded.get_or_insert_with(|| Contract::load(ic.storage(), hash?));
    Ok(contract.as_ref().is_some_and(|contract| contract.is_in_group(key.as_bytes())))
}
