//! Accounts that sign token transfers on both chains.

use alloy_consensus::TxEip1559;
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, TxKind, U256, hex, keccak256};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding, n3,
    n3::{Scopes, Signer},
};
use pila_neo_format::{Argument, Dialect, Hash160, Hash256, ScriptBuilder};
use serde_json::{Value, json};

use super::net::{Node, number, until};

const TOKEN_CODE: &str = include_str!("../../../../examples/Token.bin");

/// The ids of a node's chains, which signatures cover.
#[derive(Clone, Copy)]
pub struct Chains {
    id: u64,
    network: u32,
}

impl Chains {
    pub fn of(node: &Node) -> Self {
        let network = node.ask_neo("getversion", json!([]))["protocol"]["network"].as_u64();
        Self { id: number(&node.ask("eth_chainId", json!([]))), network: network.unwrap() as u32 }
    }
}

pub struct Wallet {
    key: pila_ethereum::Key,
    neo: n3::Account,
    pub nonce: u64,
    neo_nonce: u32,
}

fn call(signature: &str, words: &[B256]) -> Vec<u8> {
    [&keccak256(signature)[..4], &words.concat()].concat()
}

impl Wallet {
    pub fn new(index: usize) -> Self {
        let secret = keccak256(index.to_be_bytes());
        let neo = n3::Account::new(pila_neo::Key::new(&secret[..]).unwrap());
        Self { key: pila_ethereum::Key::new(secret).unwrap(), neo, nonce: 0, neo_nonce: 0 }
    }

    /// The value of `--fund` for the first so many.
    pub fn addresses(count: usize) -> String {
        let both = |it: Self| format!("{},{}", it.address(), it.neo.hash().to_address(Dialect::N3));
        (0..count).map(Self::new).map(both).collect::<Vec<_>>().join(",")
    }

    pub fn address(&self) -> Address {
        self.key.address()
    }

    fn sign(&mut self, chains: Chains, to: TxKind, gas_limit: u64, input: Vec<u8>) -> Bytes {
        let tx = TxEip1559 {
            chain_id: chains.id,
            nonce: self.nonce,
            gas_limit,
            max_fee_per_gas: 10_000_000_000,
            to,
            input: input.into(),
            ..Default::default()
        };
        self.nonce += 1;
        self.key.sign_transaction(tx.into()).encoded_2718().into()
    }

    /// Gives the address of a token that it has all of.
    pub fn deploy_token(&mut self, node: &Node) -> Address {
        let token = self.address().create(self.nonce);
        let code =
            [hex::decode(TOKEN_CODE.trim()).unwrap(), B256::from(U256::MAX).to_vec()].concat();
        node.transact(&self.sign(Chains::of(node), TxKind::Create, 500_000, code));
        token
    }

    pub fn transfer(&mut self, chains: Chains, token: Address, to: Address, amount: u64) -> Bytes {
        let input = call("transfer(address,uint256)", &[to.into_word(), U256::from(amount).into()]);
        self.sign(chains, token.into(), 60_000, input)
    }

    /// Of one datoshi of GAS.
    pub fn transfer_neo(&mut self, chains: Chains, to: Hash160) -> n3::Transaction {
        let (from, mut script) = (self.neo.hash(), ScriptBuilder::new(Dialect::N3));
        script.call(*n3::GAS, "transfer", &[from.into(), to.into(), 1.into(), Argument::Null]);
        self.neo_nonce += 1;
        let mut tx = n3::Transaction {
            nonce: self.neo_nonce,
            system_fee: 10_000_000,
            network_fee: 2_000_000,
            valid_until_block: 80_000,
            signers: vec![Signer::new(from, Scopes::CalledByEntry)],
            script: script.finish(),
            ..Default::default()
        };
        tx.witnesses = vec![self.neo.witness(&tx.signed_data(chains.network))];
        tx
    }
}

pub fn raw_neo(tx: &n3::Transaction) -> Value {
    json!([BASE64_STANDARD.encode(tx.to_bytes())])
}

impl Node {
    /// Gives the receipt.
    #[track_caller]
    pub fn transact(&self, raw: &Bytes) -> Value {
        let receipt = self.ask("eth_sendRawTransactionSync", json!([raw]));
        assert_eq!(receipt["status"], "0x1");
        receipt
    }

    /// Gives the log, once there is one.
    #[track_caller]
    pub fn wait_for_neo(&self, hash: Hash256) -> Value {
        let log = until("an N3 log", || self.neo.request("getapplicationlog", json!([hash])).ok());
        assert_eq!(log["executions"][0]["stack"][0]["value"], true, "{log}");
        log
    }

    pub fn tokens_of(&self, token: Address, owner: Address) -> u64 {
        let input = Bytes::from(call("balanceOf(address)", &[owner.into_word()]));
        number(&self.ask("eth_call", json!([{ "to": token, "input": input }])))
    }

    pub fn gas_of(&self, owner: Hash160) -> u64 {
        let params = json!([*n3::GAS, "balanceOf", [{ "type": "Hash160", "value": owner }]]);
        let result = self.ask_neo("invokefunction", params);
        result["stack"][0]["value"].as_str().unwrap().parse().unwrap()
    }
}
