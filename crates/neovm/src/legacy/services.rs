//! A host with the services that need no chain.

use std::collections::HashMap;

use foldhash::HashSet;

use pila_neo_format::{Dialect, Hash160, hash160, syscall};

use super::{Host, Vm, serialization};
use crate::{Fault, Heap, Inspect, Item, Script};

/// The approximate limit on the bytes of notifications and logs that are kept. Their price does not
/// depend on their size.
const MAX_KEPT_SIZE: usize = 1 << 26;
const SIZE_OF_ANY: usize = 64;

/// What a contract gave to `Runtime.Notify`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notification {
    /// The contract that sent it.
    pub contract: Hash160,
    /// The item itself, not a copy. As on a real node, a later change to a compound shows here.
    pub state: Item,
}

/// A host with callable contracts, the three script-hash getters, `Platform`, `Serialize`,
/// `Deserialize`, `Notify` and `Log`. Any other syscall faults with its name.
#[derive(Clone, Debug, Default)]
pub struct BasicHost {
    contracts: HashMap<Hash160, Script>,
    /// The message that `CHECKSIG` verifies. If it is `None`, `CHECKSIG` faults.
    pub message: Option<Vec<u8>>,
    /// The notifications, oldest first.
    pub notifications: Vec<Notification>,
    /// The logged messages, each with its contract.
    pub logs: Vec<(Hash160, String)>,
    /// How many notifications and logs were dropped because they came after the first 64 MiB.
    pub dropped: usize,
    kept_size: usize,
}

impl BasicHost {
    /// Makes a script callable, and gives its hash.
    pub fn deploy(&mut self, script: Script) -> Hash160 {
        let hash = hash160(&script);
        self.contracts.insert(hash, script);
        hash
    }

    fn keeps(&mut self, size: impl FnOnce() -> usize) -> bool {
        if self.kept_size <= MAX_KEPT_SIZE {
            self.kept_size += SIZE_OF_ANY + size();
        }
        self.dropped += usize::from(self.kept_size > MAX_KEPT_SIZE);
        self.kept_size <= MAX_KEPT_SIZE
    }
}

/// The size of an item, including its contents.
fn size_of_item(heap: &Heap, item: Item) -> usize {
    let mut size = 0;
    let mut pending = vec![item];
    let mut seen = HashSet::default();
    while let Some(item) = pending.pop() {
        size += size_of::<Item>();
        match item {
            Item::Bytes(bytes) | Item::HugeInteger(bytes) if seen.insert(item) => {
                size += heap.bytes(bytes).len()
            }
            Item::Array(list) | Item::Struct(list) if seen.insert(item) => {
                pending.extend(heap.list(list))
            }
            Item::Map(map) if seen.insert(item) => {
                pending.extend(heap.map(map).iter().flat_map(<[Item; 2]>::from))
            }
            _ => {}
        }
    }
    size
}

impl Host for BasicHost {
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Result<(), Fault> {
        let name =
            syscall::find(Dialect::Legacy, id).and_then(|service| service.name.split_once('.'));
        let hash_of = |number: Option<usize>| number.and_then(|number| vm.script_hash(number));
        let running = hash_of(vm.depth().checked_sub(1)).unwrap_or_default();
        match name.unwrap_or_default().1 {
            "ExecutionEngine.GetExecutingScriptHash" => vm.push_bytes(&running.0),
            "ExecutionEngine.GetEntryScriptHash" => {
                vm.push_bytes(&hash_of(Some(0)).unwrap_or_default().0)
            }
            "ExecutionEngine.GetCallingScriptHash" => {
                let caller = hash_of(vm.depth().checked_sub(2));
                vm.push_bytes(caller.as_ref().map_or(&[], |hash| &hash.0));
            }
            "Runtime.Platform" => vm.push_bytes(b"NEO"),
            "Runtime.Serialize" => {
                let item = vm.pop()?;
                vm.push_bytes(&serialization::serialize(vm.heap(), item)?);
            }
            "Runtime.Deserialize" => {
                let data = vm.pop_bytes()?;
                let item = serialization::deserialize(vm.heap_mut(), &data)?;
                vm.push(item);
            }
            "Runtime.Notify" => {
                let state = vm.pop()?;
                if self.keeps(|| size_of_item(vm.heap(), state)) {
                    vm.heap_mut().keep(state);
                    self.notifications.push(Notification { contract: running, state });
                }
            }
            "Runtime.Log" => {
                let message = vm.pop_bytes()?;
                let mut text = String::new();
                let decode = || {
                    text = String::from_utf8_lossy(&message).into_owned();
                    text.len()
                };
                if self.keeps(decode) {
                    self.logs.push((running, text));
                }
            }
            _ => return Err(Fault::no_service(Dialect::Legacy, id)),
        }
        Ok(())
    }

    fn script(&mut self, hash: Hash160) -> Option<Script> {
        self.contracts.get(&hash).cloned()
    }

    fn message(&self) -> Option<&[u8]> {
        self.message.as_deref()
    }
}
