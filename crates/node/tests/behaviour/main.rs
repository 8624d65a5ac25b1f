//! The node's methods, called in this process.

mod anvil_answers;
mod blobs;
mod calls;
mod dumps;
mod explorer;
mod helpers;
mod history;
mod options;
mod pool;
mod replicas;
mod simulations;
mod space;
mod tracing;

use alloy_primitives::{Address, B256, Bytes, U256};
use pila_node::{Mining, Node, Options, RpcError};
use pila_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

const ALICE: &str = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
const BOB: &str = "0x70997970c51812dc3a010c7d01b50e0d17dc79c8";
const STRANGER: &str = "0x00000000000000000000000000000000000000aa";

/// Adds one to slot 0, logs the sum and returns it.
const COUNTER: &str = "PUSH0 SLOAD PUSH1 1 ADD DUP1 PUSH0 SSTORE PUSH0 MSTORE
    PUSH1 32 PUSH0 LOG0  PUSH1 32 PUSH0 RETURN";

/// A node on a folder of its own.
struct TestNode {
    node: Node,
    folder: TempDir,
}

fn word(number: u64) -> Value {
    json!(B256::from(U256::from(number)))
}

fn number(value: &Value) -> u64 {
    value.as_str().unwrap().parse::<U256>().unwrap().to()
}

fn code(assembly: &str) -> Bytes {
    pila_evm::asm::assemble(assembly).unwrap().into()
}

impl TestNode {
    fn new() -> Self {
        Self::with(Options::default())
    }

    fn manual() -> Self {
        Self::with(Options { mining: Mining::Manual, ..Options::default() })
    }

    fn with(options: Options) -> Self {
        let folder = TempDir::new().unwrap();
        Self { node: Node::open(Store::open(folder.path()).unwrap(), options).unwrap(), folder }
    }

    fn restart(self, mining: Mining) -> Self {
        let Self { node, folder } = self;
        drop(node);
        let options = Options { mining, ..Options::default() };
        Self { node: Node::open(Store::open(folder.path()).unwrap(), options).unwrap(), folder }
    }

    #[track_caller]
    fn ask(&self, method: &str, params: Value) -> Value {
        self.node.request(method, params).unwrap()
    }

    #[track_caller]
    fn refusal(&self, method: &str, params: Value) -> RpcError {
        self.node.request(method, params).unwrap_err()
    }

    fn place(&self, last_byte: u8, assembly: &str) -> Address {
        let address = Address::left_padding_from(&[0xc0, last_byte]);
        self.ask("anvil_setCode", json!([address, code(assembly)]));
        address
    }

    /// Gives the receipt, or null if it waits in the pool.
    #[track_caller]
    fn send(&self, tx: Value) -> Value {
        self.ask("eth_getTransactionReceipt", json!([self.ask("eth_sendTransaction", json!([tx]))]))
    }

    fn head(&self) -> Value {
        self.ask("eth_getBlockByNumber", json!(["latest", false]))
    }

    fn height(&self) -> u64 {
        number(&self.head()["number"])
    }

    /// Mines a block, and gives its time.
    fn tick(&self) -> u64 {
        self.ask("evm_mine", json!([]));
        number(&self.head()["timestamp"])
    }

    fn slot_0(&self, address: Address, block: &str) -> u64 {
        number(&self.ask("eth_getStorageAt", json!([address, "0x0", block])))
    }
}
