//! The services that read blocks and transactions.

use std::rc::Rc;

use num_bigint::BigInt;
use pila_neo_format::Hash;
use pila_neovm::Fault;

use super::{
    Block, Kind,
    engine::{Done, InteropContext, Object},
    ledger::validator,
    records::{self, StoredAsset},
};
use crate::{Encoding, Value, Witness};

impl InteropContext<'_> {
    /// Blocks are cached after decoding, since a script pays the same for a block of any size.
    fn stored_block(&mut self, index: u32) -> Done<Option<Rc<Block>>> {
        let engine = &mut *self.engine;
        if !engine.blocks.contains_key(&index)
            && let Some(block) = records::block(&engine.storage, index)
        {
            engine.footprint.add(size_of::<Block>() + block.to_bytes().len())?;
            engine.blocks.insert(index, Rc::new(block));
        }
        Ok(engine.blocks.get(&index).cloned())
    }

    /// A missing block is empty bytes if it was asked for by index, and an empty object if by hash.
    /// Both count as false.
    fn push_block(&mut self, is_whole: bool) -> Done {
        let name = self.vm.pop_bytes()?;
        let (index, missing) = match name[..].try_into() {
            Ok(hash) => (records::index_of(&self.engine.storage, Hash(hash)), Value::Null),
            Err(_) if name.len() <= 5 => {
                let index = BigInt::from_signed_bytes_le(&name).try_into();
                (
                    Some(index.map_err(|_| Fault::OutOfRange("the block's index"))?),
                    Vec::new().into(),
                )
            }
            Err(_) => return Err(Fault::Expected("a block's index or hash")),
        };
        match index.map_or(Ok(None), |index| self.stored_block(index))? {
            Some(block) => self.push_object(Object::Block { block, is_whole }),
            None => self.push(missing),
        }
    }

    pub(super) fn blockchain(&mut self, name: &str) -> Done {
        let object = match name {
            "GetHeight" => return self.push(self.height()),
            "GetHeader" | "GetBlock" => return self.push_block(name == "GetBlock"),
            "GetValidators" => return self.push(Value::array([validator().public()])),
            "GetTransactionHeight" => {
                let hash = self.pop_hash()?;
                return self
                    .push(records::height_of(&self.engine.storage, hash).map_or(-1, i64::from));
            }
            "GetTransaction" => match self
                .pop_hash()
                .map(|hash| records::transaction(&self.engine.storage, hash))?
            {
                Some(tx) => Object::Transaction(tx.into()),
                None => return self.push(()),
            },
            "GetContract" => match self.pop_hash()? {
                hash if self.engine.contract(hash).is_some() => Object::Contract(hash),
                _ => return self.push(Vec::new()),
            },
            "GetAsset" => {
                let id = self.pop_hash()?;
                let asset = StoredAsset::load(&self.engine.storage, id);
                Object::Asset(asset.ok_or(Fault::Invalid("there is no such asset"))?.into())
            }
            _ => Object::Account(self.pop_hash()?),
        };
        self.push_object(object)
    }

    pub(super) fn block(&mut self, name: &str) -> Done {
        let Some(Object::Block { block, is_whole }) = self.pop_object()? else {
            return Err(Fault::Expected("a block or a header"));
        };
        let header = &block.header;
        let object = |tx: &super::Transaction| Object::Transaction(tx.clone().into());
        match name {
            "GetHash" => self.push(header.hash()),
            "GetVersion" => self.push(header.version),
            "GetPrevHash" => self.push(header.previous),
            "GetMerkleRoot" => self.push(header.merkle_root),
            "GetTimestamp" => self.push(header.timestamp),
            "GetIndex" => self.push(header.index),
            "GetConsensusData" => self.push(header.consensus_data),
            "GetNextConsensus" => self.push(header.next_consensus),
            _ if !is_whole => Err(Fault::Expected("a block, not a header")),
            "GetTransactionCount" => self.push(block.transactions.len()),
            "GetTransactions" => self.push_objects(block.transactions.iter().map(object)),
            _ => {
                let tx = block.transactions.get(self.pop_number::<usize>()?);
                self.push_object(object(tx.ok_or(Fault::OutOfRange("the transaction's index"))?))
            }
        }
    }

    pub(super) fn transaction(&mut self, name: &str) -> Done {
        let Some(Object::Transaction(tx)) = self.pop_object()? else {
            return Err(Fault::Expected("a transaction"));
        };
        match (name, &tx.kind) {
            ("GetHash", _) => self.push(tx.hash()),
            ("GetType", kind) => self.push(kind.code()),
            ("GetScript", Kind::Invocation { script, .. }) => self.push(&script[..]),
            ("GetScript", _) => Err(Fault::Expected("an invocation transaction")),
            ("GetAttributes", _) => self
                .push_objects(tx.attributes.iter().map(|it| Object::Attribute(it.clone().into()))),
            // Nothing is ever spent.
            ("GetOutputs" | "GetUnspentCoins", _) => {
                self.push_objects(tx.outputs.iter().copied().map(Object::Output))
            }
            ("GetWitnesses", _) => {
                let signers = tx.signers();
                let script = |(at, witness): (usize, &Witness)| match signers.get(at) {
                    Some(&signer) if witness.verification.is_empty() => {
                        super::ledger::call_of(signer)
                    }
                    _ => witness.verification.clone(),
                };
                self.push_objects(
                    tx.witnesses
                        .iter()
                        .enumerate()
                        .map(script)
                        .map(|it| Object::Witness(it.into())),
                )
            }
            _ => self.push(Value::Array(Vec::new())),
        }
    }

    /// The getters of a transaction's parts. No transaction on this chain has inputs, so no item is
    /// ever an input.
    pub(super) fn part(&mut self, group: &str, name: &str) -> Done {
        match (group, name, self.pop_object()?) {
            ("Attribute", "GetUsage", Some(Object::Attribute(it))) => self.push(it.usage),
            ("Attribute", _, Some(Object::Attribute(it))) => self.push(&it.data[..]),
            ("Witness", _, Some(Object::Witness(script))) => self.push(&script[..]),
            ("Output", "GetAssetId", Some(Object::Output(it))) => self.push(it.asset),
            ("Output", "GetValue", Some(Object::Output(it))) => self.push(it.value),
            ("Output", _, Some(Object::Output(it))) => self.push(it.account),
            _ => Err(Fault::Expected("that part of a transaction")),
        }
    }
}
