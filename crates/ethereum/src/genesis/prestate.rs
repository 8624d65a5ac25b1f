//! The files that can give a single run its state.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, KECCAK256_EMPTY, U256};
use alloy_trie::EMPTY_ROOT_HASH;
use pila_evm::Account;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Deserializer, value::RawValue};

use super::{Alloc, GenesisFile};
use crate::parse::{self, Hex, Number, ParseError, UniqueKeys};

/// A JSON-RPC reply.
#[derive(Deserialize)]
struct Reply<T> {
    result: T,
}

/// What `prestateTracer` gives in `diffMode`.
#[derive(Deserialize)]
struct Diff {
    pre: Alloc,
}

/// What `geth dump`, `debug_dumpBlock` or `anvil --dump-state` gives.
#[derive(Deserialize)]
struct Dump {
    accounts: UniqueKeys<Hex<Address>, DumpedAccount>,
    /// anvil's last block.
    block: Option<DumpedBlock>,
    /// Where geth's dump would go on, if it was cut short.
    next: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct DumpedBlock {
    number: Option<Number<u64>>,
    timestamp: Option<Number<u64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an account")]
struct DumpedAccount {
    balance: Number<U256>,
    nonce: Number<u64>,
    code: Option<Hex<Vec<u8>>>,
    code_hash: Option<Hex<B256>>,
    /// The root of its storage.
    root: Option<Hex<B256>>,
    /// geth writes the values in hex, with no `0x`.
    storage: Option<UniqueKeys<Hex<B256>, String>>,
    address: Option<Hex<Address>>,
}

impl GenesisFile {
    /// Reads the state to start a run with: a genesis file, a bare `alloc`, the result of `prestateTracer`,
    /// or geth's or anvil's dump. Any of them may be within a node's reply.
    pub fn from_prestate(json: &str) -> Result<Self, ParseError> {
        type Fields<'a> = BTreeMap<String, &'a RawValue>;
        if json.trim_start().trim_start_matches('"').starts_with("0x1f8b") {
            return Err(ParseError("it is compressed; write the dump with --dump-state".into()));
        }
        let first = Deserializer::from_str(json).into_iter::<Fields<'_>>().next();
        let outer = first.ok_or_else(|| ParseError("it is empty".into()))??;
        if outer.keys().eq(["root"]) {
            return from_lines(json);
        }
        if let Some(error) = outer.get("error").filter(|it| it.get() != "null") {
            return Err(ParseError(format!("it holds no state, only the error {error}")));
        }
        let result = outer.get("result");
        let inner: Option<Fields<'_>> =
            result.map(|it| serde_json::from_str(it.get())).transpose()?;
        let fields = inner.as_ref().unwrap_or(&outer);
        let has = |key| fields.contains_key(key);
        let is_reply = result.is_some();
        if has("alloc") || has("config") {
            if !has("alloc") || fields.keys().any(|key| parse::unchecked_address(key).is_ok()) {
                return Err(ParseError(
                    "in a genesis file, the accounts go under \"alloc\"".into(),
                ));
            }
            read(json, is_reply)
        } else if has("pre") {
            Ok(Self::of_accounts(read::<Diff>(json, is_reply)?.pre))
        } else if has("accounts") {
            read::<Dump>(json, is_reply)?.into_file()
        } else {
            read(json, is_reply).map(Self::of_accounts)
        }
    }
}

/// Parses the whole text, so that an error has the right line.
fn read<T: DeserializeOwned>(json: &str, is_reply: bool) -> Result<T, ParseError> {
    Ok(if is_reply {
        serde_json::from_str::<Reply<T>>(json)?.result
    } else {
        serde_json::from_str(json)?
    })
}

/// By default `geth dump` writes the state root, and then each account, as objects of their own.
fn from_lines(json: &str) -> Result<GenesisFile, ParseError> {
    let mut lines = Deserializer::from_str(json);
    IgnoredAny::deserialize(&mut lines)?;
    let entry = |account: serde_json::Result<DumpedAccount>| {
        let mut account = account?;
        let missing =
            || ParseError("an account has no address; run geth with --cache.preimages".into());
        account.address.take().ok_or_else(missing).and_then(|address| account.at(address))
    };
    let accounts = lines.into_iter().map(entry).collect::<Result<_, _>>()?;
    Ok(GenesisFile::of_accounts(Alloc(accounts)))
}

impl Dump {
    fn into_file(self) -> Result<GenesisFile, ParseError> {
        if self.next.is_some() {
            return Err(ParseError(
                "the dump is only a part of the state, as it has a `next`".into(),
            ));
        }
        let accounts = self.accounts.0.into_iter().map(|(address, account)| account.at(address));
        let mut file = GenesisFile::of_accounts(Alloc(accounts.collect::<Result<_, _>>()?));
        let block = self.block.unwrap_or_default();
        file.number = block.number;
        file.timestamp = block.timestamp;
        Ok(file)
    }
}

impl DumpedAccount {
    fn at(self, Hex(address): Hex<Address>) -> Result<(Address, Account), ParseError> {
        let invalid = |cause: &str| ParseError::at(&address.to_string(), cause);
        let code = self.code.map(|Hex(code)| code).unwrap_or_default();
        if code.is_empty() && self.code_hash.is_some_and(|Hex(hash)| hash != KECCAK256_EMPTY) {
            return Err(invalid("the dump has left out its code"));
        }
        let has_slots = self.storage.as_ref().is_some_and(|UniqueKeys(slots)| !slots.is_empty());
        if !has_slots && self.root.is_some_and(|Hex(root)| root != EMPTY_ROOT_HASH) {
            return Err(invalid("the dump has left out its storage"));
        }
        let slot = |(Hex(key), value): (Hex<B256>, String)| {
            let word = U256::from_str_radix(value.strip_prefix("0x").unwrap_or(&value), 16);
            Ok((key.into(), word.map_err(|_| invalid(&format!("{value:?} is not a word in hex")))?))
        };
        let slots = self.storage.into_iter().flat_map(|UniqueKeys(slots)| slots);
        let storage = slots.map(slot).collect::<Result<_, ParseError>>()?;
        Ok((
            address,
            Account { nonce: self.nonce.0, balance: self.balance.0, code: code.into(), storage },
        ))
    }
}
