//! Changing a development chain's state without a transaction. An edit adds a version and no block.

use num_bigint::{BigInt, Sign};
use pila_neo_format::{Dialect, Hash, Hash160, ScriptBuilder};
use pila_neovm::n3::Rules;

use super::{
    GAS, Invocation, Ledger, NEO, Standard, Trigger,
    engine::{self, Container, Done, ExecutionEnv, InteropContext},
    keys::{self, MAX_KEY, MAX_VALUE},
    natives::{self, gas, management, neo},
    serialization::{deserialize, serialize},
    transfers,
};
use crate::{Error, Result, ShouldStop, Value, storage::Storage, value::integer_bytes};

/// NeoVM's integers have at most 32 bytes, with the sign.
const MAX_AMOUNT_BITS: u64 = 255;

/// A token's balance is looked for in at most this many of the keys that `balanceOf` reads.
const MAX_TRIED_KEYS: usize = 64;

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Edit(cause.to_owned())) }
}

/// The values that could stand for a balance of `amount` at a key that now has `stored`: the integer
/// itself, or a serialized item in which the `old` balance is replaced.
fn encodings(stored: Option<&[u8]>, old: &BigInt, amount: &BigInt) -> Vec<Vec<u8>> {
    let new = Value::from(amount.clone());
    let with_field = |fields: &[Value], at: usize| {
        let mut fields = fields.to_vec();
        (std::mem::replace(&mut fields[at], new.clone()).integer()? == *old).then_some(fields)
    };
    let items = match stored.map(deserialize) {
        Some(Ok(Value::Array(fields))) => {
            (0..fields.len()).filter_map(|at| with_field(&fields, at)).map(Value::Array).collect()
        }
        Some(Ok(Value::Struct(fields))) => {
            (0..fields.len()).filter_map(|at| with_field(&fields, at)).map(Value::Struct).collect()
        }
        _ => vec![new.clone()],
    };
    let serialized = items.iter().filter_map(|item| serialize(item, MAX_VALUE).ok());
    [integer_bytes(amount)].into_iter().chain(serialized).collect()
}

impl Ledger {
    /// Sets a key of a deployed contract's storage, or with no value removes it.
    pub fn with_stored(
        self,
        contract: Hash160,
        key: &[u8],
        value: Option<Vec<u8>>,
    ) -> Result<Self> {
        let id = self.contract(contract)?.map(|contract| contract.id);
        let id = id.ok_or_else(|| Error::Edit(format!("there is no contract {contract}")))?;
        require(
            id >= 0,
            "a native contract's storage cannot be set; set a balance, or send as the committee",
        )?;
        require(key.len() <= MAX_KEY, "a storage key has at most 64 bytes")?;
        require(
            value.as_ref().is_none_or(|value| value.len() <= MAX_VALUE),
            "a stored value has at most 65,535 bytes",
        )?;
        let mut storage = self.storage();
        storage.put(keys::of_contract(id, key), value.map(Into::into));
        self.with_changes(storage)
    }

    /// Puts a NEF file's code at a hash, without calling `_deploy`. A contract that is there keeps
    /// its storage, and its manifest unless another is given.
    pub fn with_code(self, contract: Hash160, nef: &[u8], manifest: Option<&[u8]>) -> Result<Self> {
        let storage = self
            .run_natives(self.storage(), |ic| management::set_code(ic, contract, nef, manifest))?;
        self.with_changes(storage)
    }

    /// Sets an account's balance of a NEP-17 token, in the token's smallest unit. Only GAS's total
    /// supply changes with it.
    ///
    /// A deployed token's balance is found by trying the amount in each key that `balanceOf` reads,
    /// until that returns it.
    pub fn with_balance(
        self,
        token: Hash160,
        account: Hash160,
        amount: &BigInt,
        should_stop: ShouldStop<'_>,
    ) -> Result<Self> {
        require(amount.sign() != Sign::Minus, "a balance cannot be negative")?;
        require(amount.bits() <= MAX_AMOUNT_BITS, "the amount does not fit NeoVM's integers")?;
        let mut storage = if token == *GAS {
            self.run_natives(self.storage(), |ic| gas::set_balance(ic, account, amount))?
        } else if token == *NEO {
            self.run_natives(self.storage(), |ic| neo::set_balance(ic, account, amount))?
        } else {
            self.set_token_balance(token, account, amount, should_stop)?
        };
        transfers::note_holding(
            &mut storage,
            Standard::Nep17,
            account,
            token,
            &[],
            self.head.index,
        );
        self.with_changes(storage)
    }

    fn with_changes(self, storage: Storage) -> Result<Self> {
        Ok(Self { snapshot: storage.into_snapshot()?, ..self })
    }

    /// Runs native code as if at the start of the next block.
    pub(super) fn run_natives(
        &self,
        storage: Storage,
        work: impl FnOnce(&mut InteropContext<'_>) -> Done,
    ) -> Result<Storage> {
        let env = ExecutionEnv {
            settings: self.settings.clone(),
            trigger: Trigger::OnPersist,
            block: Some(self.next_header(&storage, 0)),
            container: Container::None,
        };
        let limits = (0, Rules::default());
        let (storage, run) = engine::run(storage, env, limits, |ic| natives::as_system(ic, work));
        storage.check()?;
        run.execution.fault.map_or(Ok(storage), |fault| Err(Error::Edit(fault)))
    }

    fn set_token_balance(
        &self,
        token: Hash160,
        account: Hash160,
        amount: &BigInt,
        should_stop: ShouldStop<'_>,
    ) -> Result<Storage> {
        let balance_in = |storage: Storage, account: Hash160| {
            let mut script = ScriptBuilder::new(Dialect::N3);
            script.call(token, "balanceOf", &[account.into()]);
            let invocation = Invocation::new(script.finish());
            let (storage, run, _) =
                self.invoke_on(storage, &invocation, &mut |run| run.run_until(should_stop));
            storage.check()?;
            let top = run.execution.stack.last().and_then(|item| item.as_ref().ok()?.integer());
            Ok::<_, Error>((top.filter(|_| run.execution.fault.is_none()), storage.reads()))
        };

        let mut tracking = self.storage();
        tracking.note_reads();
        let (old, mut keys) = balance_in(tracking.clone(), account)?;
        let old =
            old.ok_or_else(|| Error::Edit(format!("{token} gives no balance from balanceOf")))?;
        if old == *amount {
            return Ok(self.storage());
        }
        // A key that is read for any account, such as a rate that scales all balances, could give
        // the right result too, but would change the others'.
        let (_, shared) = balance_in(tracking, Hash(account.0.map(|byte| !byte)))?;
        keys.retain(|key| {
            shared.binary_search(key).is_err()
                && keys::split(key).is_some_and(|(id, own)| id >= 0 && own.len() <= MAX_KEY)
        });
        for key in keys.iter().take(MAX_TRIED_KEYS) {
            let stored = self.read(|storage| storage.get(key))?;
            for value in encodings(stored.as_deref(), &old, amount) {
                let mut storage = self.storage();
                storage.set(key.clone(), value);
                if balance_in(storage.clone(), account)?.0.as_ref() == Some(amount) {
                    return Ok(storage);
                }
            }
        }
        Err(Error::Edit(format!(
            "{token} does not keep a balance as one stored integer; set its storage instead"
        )))
    }
}
