//! Forks of another chain, and earlier states.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use pila_neo::n3::{Block, Page, Remote};
use pila_neo_format::Hash256;
use pila_store::Bytes;

use super::*;

const BACKWARDS: i64 = 128;

/// A chain as a fork reads it, in pages of three keys.
struct Original {
    ledger: Ledger,
    is_down: AtomicBool,
}

impl Original {
    fn ledger(&self) -> Result<&Ledger, Error> {
        if self.is_down.load(Ordering::Relaxed) {
            Err(Error::Remote("it is down".into()))
        } else {
            Ok(&self.ledger)
        }
    }

    fn id(&self, contract: Hash160) -> Result<i32, Error> {
        Ok(self.ledger()?.contract(contract)?.unwrap().id)
    }
}

impl Remote for Original {
    fn stored(&self, contract: Hash160, key: &[u8]) -> Result<Option<Bytes>, Error> {
        self.ledger.stored(self.id(contract)?, key)
    }

    fn find(&self, contract: Hash160, prefix: &[u8], after: Option<&[u8]>) -> Result<Page, Error> {
        let mut entries = self.ledger.find_after(self.id(contract)?, prefix, after, 0, 4)?;
        let is_truncated = entries.len() > 3;
        entries.truncate(3);
        Ok(Page { entries, is_truncated })
    }

    fn block(&self, index: u32) -> Result<Block, Error> {
        Ok(self.ledger()?.block(index)?.unwrap())
    }

    fn block_index(&self, hash: Hash256) -> Result<Option<u32>, Error> {
        self.ledger()?.index_of(hash)
    }

    fn transaction_height(&self, hash: Hash256) -> Result<Option<u32>, Error> {
        Ok(self.ledger()?.transaction(hash)?.map(|(_, height)| height))
    }

    fn executions(&self, hash: Hash256) -> Result<Bytes, Error> {
        Ok(self.ledger()?.executions(hash)?.unwrap())
    }
}

fn fork(chain: &TestChain) -> (TestChain, Arc<Original>) {
    let original = Arc::new(Original { ledger: chain.ledger.clone(), is_down: false.into() });
    let (settings, index) = (chain.ledger.settings().clone(), chain.ledger.head().index);
    let ledger = Ledger::fork_of(View::default(), settings, index, original.clone()).unwrap();
    (TestChain { ledger, ..TestChain::new() }, original)
}

/// A script of a few writes, reads and searches among short keys, which therefore collide.
fn random_script(random: &mut fastrand::Rng, map: Hash160) -> Vec<u8> {
    let step = |_| {
        let key = Argument::Bytes((0..random.usize(0..3)).map(|_| random.u8(0..3)).collect());
        match random.u8(0..8) {
            0..3 => call_script(map, "put", &[key, random.i64(0..100).into()]),
            3 | 4 => call_script(map, "delete", &[key]),
            5 => call_script(map, "get", &[key]),
            6 => call_script(map, "list", &[key, [0, BACKWARDS][random.usize(0..2)].into()]),
            _ => call_script(
                *n3::NEO,
                "transfer",
                arguments![Account::committee().hash(), alice(), random.i64(0..9), NULL],
            ),
        }
    };
    (0..6).flat_map(step).collect()
}

#[test]
fn a_fork_goes_on_as_its_chain_would_and_both_keep_their_earlier_states() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut chain = TestChain::new();
        let map = chain.deploy_map("Map");
        (0..8).for_each(|_| drop(chain.execute(random_script(&mut random, map))));
        let (mut forked, _) = fork(&chain);
        let first = chain.ledger.head().index;
        let listing = |ledger: &Ledger, options: i64| {
            let script = call_script(map, "list", arguments!["", options]);
            result(&ledger.invoke(&Invocation::new(script)).unwrap().execution).unwrap()
        };
        let mut listings = vec![[0, BACKWARDS].map(|options| listing(&chain.ledger, options))];
        for _ in 0..12 {
            let script = random_script(&mut random, map);
            assert_eq!(forked.execute(script.clone()), chain.execute(script), "seed {seed}");
            assert_eq!(forked.ledger.head(), chain.ledger.head());
            listings.push([0, BACKWARDS].map(|options| listing(&chain.ledger, options)));
        }
        for (expected, index) in listings.iter().zip(first..) {
            for ledger in [&chain.ledger, &forked.ledger] {
                let earlier = ledger.at_block(index).unwrap().unwrap();
                assert_eq!(earlier.head().index, index);
                assert_eq!([0, BACKWARDS].map(|options| listing(&earlier, options)), *expected);
            }
        }
        assert!(forked.ledger.at_block(first - 1).unwrap().is_none());
    }
}

#[test]
fn contracts_are_deployed_and_destroyed_beside_the_forked_ones() {
    let mut chain = TestChain::new();
    let old = chain.deploy_map("Old");
    chain.send(old, "put", arguments!["key", 1]);
    let (mut forked, _) = fork(&chain);
    for chain in [&mut chain, &mut forked] {
        assert_eq!(chain.ledger.contract(old).unwrap().unwrap().id, 1);
        let new = chain.deploy_map("New");
        assert_eq!(
            chain.iterate(*n3::MANAGEMENT, "getContractHashes", &[]).items().unwrap().len(),
            2
        );
        assert_eq!(chain.get(new, "get", arguments!["key"]), Value::Null);
        chain.send(old, "destroy", &[]);
        assert_faults(chain.call(old, "get", arguments!["key"]), "there is no contract");
        assert_eq!(chain.ledger.find(1, b"", 0, 9).unwrap(), []);
        assert_eq!(
            chain.iterate(*n3::MANAGEMENT, "getContractHashes", &[]).items().unwrap().len(),
            1
        );
    }
}

#[test]
fn a_fork_sees_the_blocks_and_transactions_before_it() {
    let mut chain = TestChain::new();
    let faulting = chain.prepare(code("ABORT"));
    chain.append(vec![faulting.clone()]).unwrap();
    chain.mine(2);
    let (forked, _) = fork(&chain);
    let ledger = native("Ledger");
    let hash = chain.ledger.header(1).unwrap().unwrap().hash();
    for (method, argument) in [
        ("getBlock", Argument::from(1)),
        ("getBlock", hash.into()),
        ("getBlock", 9.into()),
        ("getTransaction", faulting.hash().into()),
        ("getTransactionVMState", faulting.hash().into()),
        ("getTransactionHeight", hash.into()),
    ] {
        let arguments = &[argument];
        assert_eq!(
            forked.get(ledger, method, arguments),
            chain.get(ledger, method, arguments),
            "{method}"
        );
    }
}

#[test]
fn a_read_that_fails_is_an_error_and_no_missing_key() {
    let mut chain = TestChain::new();
    let map = chain.deploy_map("Map");
    let (mut forked, original) = fork(&chain);
    forked.send(map, "put", arguments!["own", 1]);
    original.is_down.store(true, Ordering::Relaxed);
    assert_eq!(forked.get(map, "get", arguments!["own"]), Value::Bytes(vec![1]));
    for script in [
        call_script(map, "get", arguments!["other"]),
        call_script(map, "list", arguments!["", 0]),
        call_script(*n3::GAS, "balanceOf", arguments![alice()]),
        call_script(alice(), "get", &[]),
    ] {
        assert!(matches!(forked.ledger.invoke(&Invocation::new(script)), Err(Error::Remote(_))));
    }
    let reopened = Ledger::open(forked.ledger.into_view()).unwrap().unwrap();
    assert!(matches!(reopened.gas_balance(alice()), Err(Error::Remote(_))));
}

#[test]
fn a_transaction_on_a_fork_is_replayed_without_its_chain() {
    let mut chain = TestChain::new();
    let map = chain.deploy_map("Map");
    chain.send(map, "put", arguments!["key", 1]);
    let (mut forked, original) = fork(&chain);
    let tx = forked.prepare(call_script(map, "list", arguments!["", 0]));
    let mined = forked.append(vec![tx.clone()]).unwrap().remove(0).execution;
    let replay = forked.ledger.replay(tx.hash()).unwrap().unwrap();
    original.is_down.store(true, Ordering::Relaxed);
    assert_eq!(replay.run_with(&mut |_| {}).unwrap().execution, mined);
}
