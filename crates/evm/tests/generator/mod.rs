//! Random transactions over random contracts. The benchmarks' workspace uses this too.

mod program;

use fastrand::Rng;
use pila_evm::{
    AccessList, AccessListItem, Account, Authorization, Blobs, Block, Code, Fork, InMemoryDatabase,
    SignedAuthorization, Transaction,
    primitives::{Address, B256, U256},
};
use program::{init_code, program, word};

pub struct Scenario {
    pub fork: Fork,
    pub block: Block,
    pub state: InMemoryDatabase,
    pub tx: Transaction,
}

const CONTRACTS: usize = 3;

/// Without a `fork`, it is most often one of the last two.
pub fn scenario(fork: Option<Fork>, seed: u64) -> Scenario {
    let rng = &mut Rng::with_seed(seed);
    let any = match rng.u8(..3) {
        0 => Fork::Osaka,
        1 => Fork::Amsterdam,
        _ => rng.choice(Fork::ALL).unwrap(),
    };
    let fork = fork.unwrap_or(any);
    let rules = fork.rules();
    // The contracts, then an empty account, a delegated one, one that is absent, and the sender.
    let others: Vec<_> =
        (0..CONTRACTS as u8 + 4).map(|index| Address::repeat_byte(0xa0 + index)).collect();
    let sender = others[CONTRACTS + 3];

    let mut state = InMemoryDatabase::new();
    for &address in &others[..CONTRACTS] {
        let code = program(rng, &rules, &others, 1);
        let storage = (0..rng.u8(..4)).map(|key| (U256::from(key), word(rng))).collect();
        state.insert(
            address,
            Account { balance: U256::from(rng.u16(..3_000)), storage, ..Account::with_code(code) },
        );
    }
    state.insert(others[CONTRACTS], Account::default());
    if rules.delegation {
        state.insert(
            others[CONTRACTS + 1],
            Account::with_code(Code::delegation(rng.choice(&others).copied().unwrap())),
        );
    }
    state.insert(sender, Account::with_balance(U256::from(u64::MAX)));

    let block = Block {
        number: rng.u64(1..300),
        timestamp: rng.u64(..1 << 32),
        coinbase: if rng.bool() {
            Address::repeat_byte(0xcb)
        } else {
            rng.choice(&others).copied().unwrap()
        },
        gas_limit: 30_000_000,
        base_fee: rng.u64(..10),
        difficulty: word(rng),
        prevrandao: word(rng).into(),
        blob_base_fee: U256::from(rng.u8(1..5)),
        slot_number: rng.u64(..),
    };

    let input: Vec<u8> = (0..rng.usize(..6)).flat_map(|_| word(rng).to_be_bytes::<32>()).collect();
    let mut tx = match rng.u8(..20) {
        0 => Transaction::create(sender, init_code(rng, &rules, &others, 1)),
        1 | 2 => Transaction::call(sender, rng.choice(&others).copied().unwrap(), input),
        _ => Transaction::call(sender, others[0], input),
    };
    tx.value = U256::from(rng.u8(..4) / 2);
    tx.gas_price = rng.u128(9..20);
    tx.gas_limit = 24_000
        + if rng.u8(..4) == 0 { rng.u64(..60_000) >> rng.u32(..6) } else { rng.u64(..600_000) };
    if rules.gas.state.is_some() {
        tx.gas_limit += [0, rng.u64(..250_000), rng.u64(..2_000_000)][rng.usize(..3)];
    }
    // A reservoir, often too small for all the state gas. An endless loop then runs for long, so this is rare.
    if let Some(cap) = rules.max_execution_gas.filter(|_| rng.u8(..6) == 0) {
        tx.gas_limit = cap + (rng.u64(..2_000_000) >> rng.u32(..6));
    }
    add_typed_parts(rng, &mut tx, &rules, &others);
    Scenario { fork, block, state, tx }
}

fn add_typed_parts(
    rng: &mut Rng,
    tx: &mut Transaction,
    rules: &pila_evm::Rules,
    others: &[Address],
) {
    if rules.access_lists && rng.u8(..4) == 0 {
        let item = |_| AccessListItem {
            address: rng.choice(others).copied().unwrap(),
            storage_keys: (0..rng.u8(..3)).map(B256::with_last_byte).collect(),
        };
        tx.access_list = Some(AccessList((0..2).map(item).collect()));
    }
    if !rules.base_fee || rng.bool() {
        return;
    }
    tx.max_priority_fee = Some(rng.u128(..10));
    match rng.u8(..8) {
        _ if tx.to.is_create() => {}
        0 if rules.blobs.is_some() => {
            let hashes =
                (0..rng.u8(1..4)).map(|index| B256::right_padding_from(&[1, index])).collect();
            tx.blobs = Some(Blobs { hashes, max_fee: U256::from(rng.u8(3..9)) });
        }
        1 if rules.delegation => {
            // About half of all signatures recover to some address.
            let (chain_id, address) =
                (U256::from(rng.u8(..3)), rng.choice(others).copied().unwrap());
            let unsigned = Authorization { chain_id, address, nonce: rng.u64(..4) / 3 };
            tx.authorizations = Some(vec![SignedAuthorization::new_unchecked(
                unsigned,
                rng.u8(..2),
                word(rng),
                word(rng),
            )]);
        }
        _ => {}
    }
}
