//! Working out a transaction's fees, signing it, and waiting for its block.

use alloy_primitives::aliases::B32;
use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_artifacts::Notice;
use pila_neo::{
    Encoding, Witness,
    n3::{Account, GAS, Scopes, Settings, Signer, Transaction, rpc::replies::Execution},
    wallet::COMMITTEE,
};
use pila_neo_format::{Argument, Dialect, Hash160, ScriptBuilder};
use pila_node::RpcError;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::N3;
use crate::{client::connection::wait_for, neo::show_gas, report::Mined};

const INSUFFICIENT_FUNDS: i64 = -511;
const METHOD_NOT_FOUND: i64 = -32601;
const VALID_FOR_BLOCKS: u32 = 100;

/// In datoshi: the price of a hundred bytes of storage.
const LEAST_MARGIN: u64 = 10_000_000;

/// The system fee: the GAS that the test invocation consumed. If the script read the time or a random
/// number, the real run may cost more, so a quarter and [`LEAST_MARGIN`] are added.
fn sufficient_fee(test_run: &Execution) -> Result<u64> {
    let consumed = test_run.gas_consumed()?;
    let margin = if test_run.diagnostics.variable { consumed / 4 + LEAST_MARGIN } else { 0 };
    Ok(consumed.saturating_add(margin))
}

pub(super) fn lacks_method(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|error: &RpcError| error.code == METHOD_NOT_FOUND)
}

#[derive(Deserialize)]
struct Log {
    executions: [Execution; 1],
}

impl N3<'_> {
    /// A development account or an impersonated one that cannot pay is given its fees by the committee.
    pub(super) fn send(
        &self,
        script: Vec<u8>,
        signers: Vec<Signer>,
        test_run: &Execution,
    ) -> Result<(Mined, Execution)> {
        let system_fee = self.options.neo_gas()?.map_or_else(|| sufficient_fee(test_run), Ok)?;
        if system_fee > Settings::MAINNET_MAX_SYSTEM_FEE {
            let fee = show_gas(system_fee);
            let cap = show_gas(Settings::MAINNET_MAX_SYSTEM_FEE);
            let text = format!(
                "its system fee is {fee} GAS, and Neo's MainNet takes no transaction with more than {cap}"
            );
            self.connection.notices.warn(text);
        }
        let tx = self.sign(script, signers, system_fee)?;
        let error = match self.submit(&tx) {
            Err(error)
                if error
                    .downcast_ref()
                    .is_some_and(|it: &RpcError| it.code == INSUFFICIENT_FUNDS) =>
            {
                error
            }
            result => return result,
        };
        let name = match Account::find_development(Dialect::N3, tx.sender()) {
            Some((COMMITTEE, _)) => return Err(error),
            Some((name, _)) => name.to_owned(),
            None if self.signers.account(tx.sender()).is_ok() => return Err(error),
            None => tx.sender().to_address(Dialect::N3),
        };
        let fees = tx.system_fee + tx.network_fee;
        self.give(tx.sender(), fees).map_err(|_| error)?;
        let note = format!("the committee gave {name} {} GAS for the fees", show_gas(fees));
        self.connection.notices.push(Notice::Note(note));
        self.submit(&tx)
    }

    /// On a cluster, refuses a transaction that names a development account. Everyone knows those keys, so
    /// anyone could take what is paid to them, and `committee` is not the cluster's committee.
    pub(super) fn refuse_development_accounts_on_a_cluster(
        &self,
        script: &[u8],
        signers: &[Signer],
    ) -> Result<()> {
        let is_involved = |hash: Hash160| {
            signers.iter().any(|it| it.account == hash) || script.windows(20).any(|it| it == hash.0)
        };
        let involved =
            Account::all_development(Dialect::N3).find(|(_, account)| is_involved(account.hash()));
        let Some((name, _)) = involved else { return Ok(()) };
        let is_cluster =
            self.connection.neo_request::<Json>("pila_clusterStatus", json!([])).is_ok();
        ensure!(
            !is_cluster,
            "{name} is a development account whose key everyone knows, and the node is a cluster's; \
             sign with --key-file, and name accounts by address"
        );
        Ok(())
    }

    fn give(&self, receiver: Hash160, datoshi: u64) -> Result<()> {
        let committee = Account::committee().hash();
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(
            *GAS,
            "transfer",
            &[committee.into(), receiver.into(), Argument::Integer(datoshi.into()), Argument::Null],
        );
        let script = script.finish();
        let signers = vec![Signer::new(committee, Scopes::CalledByEntry)];
        let system_fee = self.test_invoke(&script, &signers, None)?.gas_consumed()?;
        self.submit(&self.sign(script, signers, system_fee)?).map(drop)
    }

    fn sign(&self, script: Vec<u8>, signers: Vec<Signer>, system_fee: u64) -> Result<Transaction> {
        let ask = |method, params| self.connection.neo_request::<Json>(method, params);
        let number = |json: &Json| u32::deserialize(json).context("the node's answer is malformed");
        let protocol = ask("getversion", json!([]))?["protocol"].take();
        let block_count = number(&ask("getblockcount", json!([]))?)?;
        let lifetime = number(&protocol["maxvaliduntilblockincrement"])?.min(VALID_FOR_BLOCKS);
        let mut tx = Transaction {
            nonce: B32::random().into(),
            system_fee,
            valid_until_block: block_count.saturating_add(lifetime).saturating_sub(1),
            signers,
            script,
            ..Transaction::default()
        };
        // An account with no key gets a witness that costs what a signature would.
        let accounts: Vec<_> =
            tx.signers.iter().map(|it| self.signers.account(it.account).ok()).collect();
        let witnesses = |witness: &dyn Fn(&Account) -> Witness| {
            accounts
                .iter()
                .map(|it| it.as_ref().map_or_else(Witness::placeholder, witness))
                .collect()
        };
        tx.witnesses = witnesses(&Account::unsigned);
        let reply = ask("calculatenetworkfee", json!([BASE64_STANDARD.encode(tx.to_bytes())]));
        // Other nodes refuse a placeholder, and the missing key is then the cause.
        let reply = reply.or_else(|error| self.require_keys(&tx).and(Err(error)))?;
        let fee = reply["networkfee"].as_str().and_then(|fee| fee.parse().ok());
        tx.network_fee = fee.context("the node gave no network fee")?;
        let data = tx.signed_data(number(&protocol["network"])?);
        tx.witnesses = witnesses(&|account| account.witness(&data));
        Ok(tx)
    }

    fn require_keys(&self, tx: &Transaction) -> Result<()> {
        tx.signers.iter().try_for_each(|signer| self.signers.account(signer.account).map(drop))
    }

    /// A transaction that lacks a signature is taken only by a development node.
    fn broadcast(&self, tx: &Transaction) -> Result<()> {
        let send = |method| {
            let params = json!([BASE64_STANDARD.encode(tx.to_bytes())]);
            self.connection.neo_request::<Json>(method, params).map(drop)
        };
        let Err(missing_key) = self.require_keys(tx) else { return send("sendrawtransaction") };
        match send("pila_sendUnsignedTransaction") {
            Err(error)
                if error
                    .downcast_ref()
                    .is_some_and(|it: &RpcError| it.code == METHOD_NOT_FOUND) =>
            {
                Err(missing_key)
            }
            sent => sent,
        }
    }

    fn submit(&self, tx: &Transaction) -> Result<(Mined, Execution)> {
        let connection = self.connection;
        let hash = tx.hash();
        self.broadcast(tx)?;
        let block = wait_for(hash, || {
            match connection.neo_request("gettransactionheight", json!([hash])) {
                Err(error) if error.is::<RpcError>() => Ok(None),
                height => height,
            }
        })?;
        let Log { executions: [execution] } = connection
            .neo_request("getapplicationlog", json!([hash]))
            .with_context(|| format!("{hash} is in block {block}"))?;
        Ok((
            Mined { hash, block, system_fee: tx.system_fee, network_fee: tx.network_fee },
            execution,
        ))
    }
}
