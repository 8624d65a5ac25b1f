//! The requests that are timed.

use anyhow::{Result, ensure};
use pila_evm::primitives::{Address, B256, Bytes, U64, keccak256};
use serde_json::{Value, json};
use tungstenite::Message;

use crate::node::{Node, recipient};

const PIPELINED: usize = 1_000;
const REVERTED_BLOCKS: usize = 160;

/// A node, and what the requests need to know of its chain.
pub(super) struct Chain {
    node: Node,
    pub head: u64,
    has_pending: bool,
    /// A block from the middle of the chain, with its transaction's hash.
    block: Value,
}

impl Chain {
    pub(super) fn new(node: Node, head: u64, has_pending: bool) -> Result<Self> {
        let block =
            node.client.request("eth_getBlockByNumber", json!([U64::from(head / 2), false]))?;
        Ok(Self { node, head, has_pending, block })
    }

    fn sender(&self) -> Address {
        self.node.key.address()
    }

    fn hash(&self) -> &Value {
        &self.block["transactions"][0]
    }

    fn transfer(&self) -> Value {
        let input = Bytes::from(Node::transfer_input(recipient(0)));
        json!({ "from": self.sender(), "to": self.node.token(), "input": input })
    }

    fn balance_of(&self) -> Value {
        let input =
            Bytes::from([&keccak256("balanceOf(address)")[..4], &recipient(10)[..]].concat());
        json!({ "to": self.node.token(), "input": input })
    }

    fn ask(&self, method: &str, params: Value) -> Result<Value> {
        Ok(self.node.client.request(method, params)?)
    }

    /// The microseconds of CPU that the node takes during `work`.
    fn cpu_of<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<f64> {
        let before = self.node.process.cpu_microseconds()?;
        work()?;
        Ok(self.node.process.cpu_microseconds()? - before)
    }

    /// Runs `work`, and takes back what it did to the chain.
    fn undoing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let snapshot = self.ask("evm_snapshot", json!([]))?;
        let result = work()?;
        self.revert(snapshot)?;
        Ok(result)
    }

    fn revert(&self, snapshot: Value) -> Result<()> {
        ensure!(self.ask("evm_revert", json!([snapshot]))? == true, "the snapshot is gone");
        Ok(())
    }

    fn send(&self) -> Result<Value> {
        if self.has_pending {
            return self.ask("eth_sendTransaction", json!([self.transfer()]));
        }
        self.node.transact("eth_sendTransaction", self.transfer())
    }

    fn pipeline(&self) -> Result<f64> {
        let (mut socket, _) = tungstenite::connect(format!("ws://{}", self.node.address))?;
        self.cpu_of(|| {
            for id in 0..PIPELINED {
                let request = json!({ "jsonrpc": "2.0", "id": id, "method": "eth_blockNumber", "params": [] });
                socket.write(Message::text(request.to_string()))?;
            }
            socket.flush()?;
            for _ in 0..PIPELINED {
                ensure!(socket.read()?.to_text()?.contains("result"), "a request failed");
            }
            Ok(())
        })
    }
}

/// Does something once, and returns the node's CPU for the part that counts.
type Run = Box<dyn Fn(&Chain) -> Result<f64>>;

pub(super) struct Case {
    pub name: &'static str,
    /// Whether the case is only for a full mempool, or only for an empty one.
    pub pool: Option<bool>,
    pub run: Run,
}

fn case(name: &'static str, run: impl Fn(&Chain) -> Result<f64> + 'static) -> Case {
    Case { name, pool: None, run: Box::new(run) }
}

/// One request, whose method is the first word of `name`.
fn request(name: &'static str, params: fn(&Chain) -> Value) -> Case {
    let method = name.split([' ', ',']).next().unwrap_or(name);
    case(name, move |chain| chain.cpu_of(|| chain.ask(method, params(chain))))
}

pub(super) fn all() -> Vec<Case> {
    let with_pool = |is_full, case| Case { pool: Some(is_full), ..case };
    vec![
        request("eth_chainId", |_| json!([])),
        request("eth_blockNumber", |_| json!([])),
        request("eth_accounts", |_| json!([])),
        request("eth_gasPrice", |_| json!([])),
        request("eth_maxPriorityFeePerGas", |_| json!([])),
        request("eth_feeHistory, 10 blocks", |_| json!(["0xa", "latest", [20, 50, 80]])),
        request("eth_feeHistory, 100 blocks", |_| json!(["0x64", "latest", [20, 50, 80]])),
        request("eth_getBalance", |it| json!([it.sender(), "latest"])),
        request("eth_getBalance, old block", |it| json!([it.sender(), it.block["number"]])),
        request("eth_getTransactionCount, pending", |it| json!([it.sender(), "pending"])),
        request("eth_getCode", |it| json!([it.node.token(), "latest"])),
        request("eth_getStorageAt", |it| json!([it.node.token(), "0x0", "latest"])),
        request("eth_getProof", |it| json!([it.node.token(), [B256::ZERO], "latest"])),
        request("eth_getProof, old block", |it| {
            json!([it.node.token(), [B256::ZERO], it.block["number"]])
        }),
        request("eth_getBlockByNumber", |_| json!(["latest", false])),
        request("eth_getBlockByHash, full", |it| json!([it.block["hash"], true])),
        request("eth_getBlockReceipts", |it| json!([it.block["number"]])),
        request("eth_getTransactionByHash", |it| json!([it.hash()])),
        request("eth_getTransactionReceipt", |it| json!([it.hash()])),
        request(
            "eth_getLogs, 100 blocks",
            |it| json!([{ "address": it.node.token(), "fromBlock": U64::from(it.head - 99) }]),
        ),
        request(
            "eth_getLogs, no match",
            |it| json!([{ "address": it.sender(), "fromBlock": "0x0" }]),
        ),
        request("eth_call", |it| json!([it.balance_of(), "latest"])),
        request("eth_call, old block", |it| json!([it.balance_of(), it.block["number"]])),
        request("eth_estimateGas", |it| json!([it.transfer()])),
        request("eth_createAccessList", |it| json!([it.transfer(), "latest"])),
        request(
            "eth_simulateV1",
            |it| json!([{ "blockStateCalls": [{ "calls": [it.transfer()] }] }, "latest"]),
        ),
        request("eth_sign", |it| json!([it.sender(), "0x1234"])),
        request(
            "debug_traceTransaction, callTracer",
            |it| json!([it.hash(), { "tracer": "callTracer" }]),
        ),
        request(
            "debug_traceCall",
            |it| json!([it.transfer(), "latest", { "tracer": "callTracer" }]),
        ),
        request("trace_transaction", |it| json!([it.hash()])),
        request("txpool_status", |_| json!([])),
        with_pool(true, request("txpool_content", |_| json!([]))),
        request("anvil_impersonateAccount", |_| json!([Address::ZERO])),
        request("anvil_setBalance", |_| json!([Address::ZERO, "0x1"])),
        request("anvil_setStorageAt", |_| json!([Address::ZERO, "0x1", B256::with_last_byte(1)])),
        request("evm_increaseTime", |_| json!([1])),
        case("evm_snapshot and evm_revert", |it| it.cpu_of(|| it.undoing(|| Ok(())))),
        case("eth_blockNumber, 1,000 over WebSocket", Chain::pipeline),
        case("eth_sendTransaction", |it| it.undoing(|| it.cpu_of(|| it.send()))),
        with_pool(
            false,
            case("evm_mine", |it| it.undoing(|| it.cpu_of(|| it.ask("evm_mine", json!([]))))),
        ),
        with_pool(
            false,
            case("evm_revert, 160 blocks", |it| {
                let snapshot = it.ask("evm_snapshot", json!([]))?;
                (0..REVERTED_BLOCKS).try_for_each(|_| it.send().map(drop))?;
                it.cpu_of(|| it.revert(snapshot))
            }),
        ),
    ]
}
