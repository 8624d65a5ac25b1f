//! Whether an account has agreed to what the running contract does.

use pila_neo_format::{Dialect, Hash160};

use super::{Done, Flags, Turn};
use crate::{
    PublicKey,
    n3::{Condition, Contract, MissingWitness, Scopes, Signer, natives::oracle, records},
};

/// No more failed checks than these are recorded.
const RECORDED_FAILURES: usize = 32;

/// Takes an account or a public key.
pub(super) fn check(turn: &mut Turn<'_>) -> Done {
    let account = PublicKey::account_named_by(&turn.pop::<Vec<u8>>()?, Dialect::N3)?;
    let has_agreed = turn.has_witness(account)?;
    turn.push(has_agreed)
}

impl Turn<'_> {
    pub(crate) fn has_witness(&mut self, account: Hash160) -> Done<bool> {
        if self.frame().caller == Some(account) {
            return Ok(true);
        }
        let signer = self.signer(account);
        if signer.as_ref().map_or(Ok(false), |signer| self.is_in_scope(signer))? {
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

    /// An oracle's answer acts for those who signed its request.
    fn signer(&self, account: Hash160) -> Option<Signer> {
        let (tx, storage) = (self.engine.transaction().ok()?, &self.engine.storage);
        let find =
            |signers: &[Signer]| signers.iter().find(|signer| signer.account == account).cloned();
        match tx.oracle_response() {
            Some((id, ..)) => find(
                &records::transaction(storage, oracle::request(storage, id)?.original_transaction)?
                    .tx
                    .signers,
            ),
            None => find(&tx.signers),
        }
    }

    fn is_in_scope(&mut self, signer: &Signer) -> Done<bool> {
        let has = |scope| signer.scopes.contains(scope);
        let implied = (has(Scopes::Global).then_some(Condition::Boolean(true)).into_iter())
            .chain(has(Scopes::CalledByEntry).then_some(Condition::CalledByEntry))
            .chain(
                signer
                    .contracts
                    .iter()
                    .filter(|_| has(Scopes::CustomContracts))
                    .map(|hash| Condition::ScriptHash(*hash)),
            )
            .chain(
                signer
                    .groups
                    .iter()
                    .filter(|_| has(Scopes::CustomGroups))
                    .map(|key| Condition::Group(*key)),
            );
        let rules = signer
            .rules
            .iter()
            .filter(|_| has(Scopes::WitnessRules))
            .map(|rule| (rule.condition.clone(), rule.allows));
        for (condition, allows) in implied.map(|condition| (condition, true)).chain(rules) {
            if self.holds(&condition)? {
                return Ok(allows);
            }
        }
        Ok(false)
    }

    fn holds(&mut self, condition: &Condition) -> Done<bool> {
        let (own, caller) = (self.frame().hash, self.frame().caller);
        Ok(match condition {
            Condition::Boolean(truth) => *truth,
            Condition::Not(inner) => !self.holds(inner)?,
            Condition::And(all) => !self.any_is(false, all)?,
            Condition::Or(all) => self.any_is(true, all)?,
            Condition::ScriptHash(hash) => own == *hash,
            Condition::Group(key) => self.is_in_group(Some(own), key)?,
            Condition::CalledByEntry => self.frame().distance <= 1,
            Condition::CalledByContract(hash) => caller == Some(*hash),
            Condition::CalledByGroup(key) => self.is_in_group(caller, key)?,
        })
    }

    /// It stops at the first that is, since a later one might fault.
    fn any_is(&mut self, truth: bool, conditions: &[Condition]) -> Done<bool> {
        let mut results = conditions.iter().map(|condition| self.holds(condition));
        results.find(|result| *result != Ok(!truth)).transpose().map(|found| found.is_some())
    }

    fn is_in_group(&mut self, hash: Option<Hash160>, key: &PublicKey) -> Done<bool> {
        self.require_flags(Flags::READ)?;
        let contract = hash.and_then(|hash| Contract::load(self.storage(), hash));
        Ok(contract.is_some_and(|contract| contract.is_in_group(key.as_bytes())))
    }
}
