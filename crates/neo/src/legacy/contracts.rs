//! Deploying, migrating and destroying contracts, and their storage.

use pila_neo_format::Hash160;
use pila_neovm::Fault;

use super::{
    Contract,
    engine::{Done, InteropContext, Object, ensure},
    iterators::Enumerator,
    records::{self, item_key},
};
use crate::Encoding;

const MAX_KEY: usize = 1_024;
const MAX_PARAMETERS: usize = 252;

const PRICE_A_KIBIBYTE: u64 = 1_000;
const CONTRACT_PRICE: u64 = 100_000;
const PROPERTY_PRICES: [(u8, u64); 2] =
    [(Contract::STORAGE, 400_000), (Contract::DYNAMIC_CALLS, 500_000)];

impl Contract {
    /// The price of creating a contract with these properties, in units of 0.001 GAS.
    pub fn price(properties: u8) -> u64 {
        let extras = PROPERTY_PRICES.iter().filter(|(property, _)| properties & property != 0);
        CONTRACT_PRICE + extras.map(|(_, price)| price).sum::<u64>()
    }
}

/// The first byte of a stored value that can be neither changed nor deleted.
const CONSTANT: u8 = 1;

impl InteropContext<'_> {
    pub(super) fn contract(&mut self, name: &str) -> Done {
        match name {
            "Create" | "Migrate" => return self.create(name == "Migrate"),
            "Destroy" => return self.destroy(),
            _ => {}
        }
        let Some(Object::Contract(hash)) = self.pop_object()? else {
            return Err(Fault::Expected("a contract"));
        };
        let contract = self.engine.contracts[&hash].0.clone();
        match name {
            "GetScript" => self.push(&contract.script[..]),
            "IsPayable" => self.push(contract.has(Contract::PAYABLE)),
            _ => {
                let is_creator = self.engine.creators.get(&hash) == Some(&self.running());
                ensure(
                    is_creator,
                    "only the script that has just deployed a contract gets its storage",
                )?;
                self.push_object(Object::Context { contract: hash, is_read_only: false })
            }
        }
    }

    /// A contract that exists already is left as it is.
    fn create(&mut self, migrates: bool) -> Done {
        let (script, parameters) = (self.vm.pop_bytes()?, self.vm.pop_bytes()?);
        let (return_type, properties) = (self.pop_number()?, self.pop_number()?);
        let mut contract =
            Contract { script, parameters, return_type, properties, ..Contract::default() };
        self.charge_storage(Contract::price(properties))?;
        self.require_writable()?;
        ensure(
            contract.script.len() <= Contract::MAX_SCRIPT
                && contract.parameters.len() <= MAX_PARAMETERS,
            "the contract is too large",
        )?;
        for (text, limit) in contract.texts.iter_mut().zip(Contract::MAX_TEXTS) {
            *text = self.pop_limited(limit)?;
        }
        let hash = contract.hash();
        let running = self.running();
        if self.engine.contract(hash).is_none() {
            let engine = &mut *self.engine;
            ensure(
                engine.creators.insert(hash, running).is_none(),
                "a contract is deployed once in a run",
            )?;
            engine.storage.set(records::key(records::CONTRACT, &hash.0), contract.to_bytes());
            engine.destroyed.remove(&hash);
            if migrates && contract.has(Contract::STORAGE) {
                let prefix = item_key(running, &[]);
                for (key, value) in engine.storage.scan(&prefix, false).collect::<Vec<_>>() {
                    engine
                        .storage
                        .set(item_key(hash, &key[prefix.len()..]), [&[0], &value[1..]].concat());
                }
            }
            let script = contract.script[..].into();
            engine.contracts.insert(hash, (contract.into(), script));
        }
        self.push_object(Object::Contract(hash))?;
        if migrates { self.destroy() } else { Ok(()) }
    }

    fn destroy(&mut self) -> Done {
        self.require_writable()?;
        let hash = self.running();
        let engine = &mut *self.engine;
        if engine.contract(hash).is_some() {
            engine.destroyed.insert(hash);
            engine.storage.remove(records::key(records::CONTRACT, &hash.0));
            for (key, _) in engine.storage.scan(&item_key(hash, &[]), false).collect::<Vec<_>>() {
                engine.storage.remove(key);
            }
        }
        Ok(())
    }

    pub(super) fn storage(&mut self, name: &str) -> Done {
        if let "GetContext" | "GetReadOnlyContext" = name {
            return self.push_object(Object::Context {
                contract: self.running(),
                is_read_only: name != "GetContext",
            });
        }
        let Some(Object::Context { contract, is_read_only }) = self.pop_object()? else {
            return Err(Fault::Expected("a storage context"));
        };
        if name == "AsReadOnly" {
            return self.push_object(Object::Context { contract, is_read_only: true });
        }
        let key = self.vm.pop_bytes()?;
        let value = name.starts_with("Put").then(|| self.vm.pop_bytes()).transpose()?;
        if let Some(value) = &value {
            self.charge_storage(
                (key.len() + value.len()).div_ceil(1_024).max(1) as u64 * PRICE_A_KIBIBYTE,
            )?;
        }
        self.require_storage(contract)?;
        // A key over the length limit matches nothing, and still does not when truncated to one
        // byte over.
        let whole_key = item_key(contract, &key[..key.len().min(MAX_KEY + 1)]);
        if name == "Find" {
            return self.push_enumerator(Enumerator::Stored(
                self.engine.storage.cursor(&whole_key, false).into(),
                None,
            ));
        }
        let stored = self.engine.storage.get(&whole_key);
        if name == "Get" {
            return self.push(stored.map(|value| value.slice(1..)).unwrap_or_default());
        }

        self.require_writable()?;
        ensure(!is_read_only, "the storage context is read-only")?;
        ensure(
            stored.as_ref().is_none_or(|value| value[0] != CONSTANT),
            "the stored value is constant",
        )?;
        if let Some(value) = value {
            ensure(key.len() <= MAX_KEY, "a storage key has at most 1,024 bytes")?;
            let flags: u8 = if name == "PutEx" { self.pop_number()? } else { 0 };
            self.engine.storage.set(whole_key, [&[flags & CONSTANT], &value[..]].concat());
        } else if stored.is_some() {
            self.engine.storage.remove(whole_key);
        }
        Ok(())
    }

    fn require_storage(&mut self, hash: Hash160) -> Done {
        let contract = self
            .engine
            .contract(hash)
            .ok_or(Fault::Invalid("only a deployed contract has storage"))?;
        ensure(contract.has(Contract::STORAGE), "the contract was deployed without storage")
    }
}
