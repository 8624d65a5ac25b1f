//! A transaction, and the block that it runs in.

use alloy_eip2930::AccessList;
use alloy_eip7702::SignedAuthorization;
use alloy_primitives::{Address, B256, Bytes, TxKind, U256};

/// What a transaction can see of its block. The default is block 1, without fees or a gas limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its height.
    pub number: u64,
    /// Seconds since 1970.
    pub timestamp: u64,
    /// Who gets the priority fees.
    pub coinbase: Address,
    /// No transaction may ask for more.
    pub gas_limit: u64,
    /// Wei burned for each unit of gas, from London.
    pub base_fee: u64,
    /// Seen before Paris.
    pub difficulty: U256,
    /// Seen from Paris.
    pub prevrandao: B256,
    /// Wei for each unit of blob gas, from Cancun: see [`BlobRules::base_fee`](crate::BlobRules).
    pub blob_base_fee: U256,
    /// The beacon chain's slot, seen from Amsterdam.
    pub slot_number: u64,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            number: 1,
            timestamp: 1,
            coinbase: Address::ZERO,
            gas_limit: u64::MAX,
            base_fee: 0,
            difficulty: U256::ZERO,
            prevrandao: B256::ZERO,
            blob_base_fee: U256::ONE,
            slot_number: 0,
        }
    }
}

/// A transaction whose sender is known. Its type follows from the optional parts that it has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction {
    /// Who signed it.
    pub sender: Address,
    /// The account to call, or a creation.
    pub to: TxKind,
    /// Wei to send.
    pub value: U256,
    /// Call data, or init code.
    pub input: Bytes,
    /// By default 16,777,216, the most that Osaka allows. Under Amsterdam, deploying more than about 10 kB
    /// of code takes more.
    pub gas_limit: u64,
    /// The price of gas in wei; with a priority fee, the most that the sender will pay.
    pub gas_price: u128,
    /// `None` stands for the sender's next nonce.
    pub nonce: Option<u64>,
    /// `None` is valid on any chain.
    pub chain_id: Option<u64>,
    /// Type 1 and later (EIP-2930).
    pub access_list: Option<AccessList>,
    /// Type 2 and later (EIP-1559).
    pub max_priority_fee: Option<u128>,
    /// Type 3 (EIP-4844).
    pub blobs: Option<Blobs>,
    /// Type 4 (EIP-7702).
    pub authorizations: Option<Vec<SignedAuthorization>>,
}

/// The blob part of a transaction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blobs {
    /// The versioned hash of each blob.
    pub hashes: Vec<B256>,
    /// The most that the sender will pay for a unit of blob gas.
    pub max_fee: U256,
}

impl Transaction {
    /// A call with free gas and no value.
    pub fn call(sender: Address, to: Address, input: impl Into<Bytes>) -> Self {
        Self { sender, to: TxKind::Call(to), input: input.into(), ..Self::default() }
    }

    /// A creation with free gas and no value.
    pub fn create(sender: Address, init_code: impl Into<Bytes>) -> Self {
        Self { sender, to: TxKind::Create, input: init_code.into(), ..Self::default() }
    }
}

impl Default for Transaction {
    fn default() -> Self {
        Self {
            sender: Address::ZERO,
            to: TxKind::Call(Address::ZERO),
            value: U256::ZERO,
            input: Bytes::new(),
            gas_limit: 1 << 24,
            gas_price: 0,
            nonce: None,
            chain_id: None,
            access_list: None,
            max_priority_fee: None,
            blobs: None,
            authorizations: None,
        }
    }
}
