//! What may enter a block, and what contracts see of the chain.

use n3::{Attribute, Block, Rejection};
use pila_neo::Witness;

use super::*;

fn rejection(world: &mut TestChain, tx: Transaction) -> Rejection {
    let head = world.ledger.head().clone();
    let Err(Error::Rejected(rejection)) = world.append(vec![tx]) else {
        panic!("it was not rejected")
    };
    assert_eq!(*world.ledger.head(), head);
    rejection
}

#[test]
fn a_faulty_transaction_is_rejected_with_its_fault() {
    let mut world = TestChain::new();
    let sound = world.sign_as("alice").prepare(code("PUSH1"));
    let (ledger, user) = (world.ledger.clone(), world.user.clone());
    let signed = |edit: &dyn Fn(&mut Transaction)| {
        let mut tx = sound.clone();
        edit(&mut tx);
        ledger.sign(&user, tx).unwrap()
    };
    let mut underpaid = Transaction { network_fee: sound.network_fee - 1, ..sound.clone() };
    underpaid.witnesses = vec![user.witness(&underpaid.signed_data(1_234_567))];
    let with_witness = |witness| Transaction { witnesses: vec![witness], ..sound.clone() };
    for (tx, expected) in [
        (signed(&|tx| tx.valid_until_block = 0), "Expired"),
        (signed(&|tx| tx.valid_until_block = 86_401), "Expired"),
        (signed(&|tx| tx.system_fee = 10_000 * ONE_GAS as u64), "Funds"),
        (signed(&|tx| tx.system_fee = Settings::MAX_SYSTEM_FEE + 1), "SystemFee"),
        (signed(&|tx| tx.script = vec![0x22, 0x7f]), "Script"),
        (signed(&|tx| tx.attributes.push(Attribute::HighPriority)), "Attribute"),
        (signed(&|tx| tx.attributes.push(Attribute::NotValidBefore(1))), "Attribute"),
        (signed(&|tx| tx.attributes.push(Attribute::NotaryAssisted(0))), "Attribute"),
        (underpaid, "NetworkFee"),
        (with_witness(user.witness(&sound.signed_data(1))), "Signature"),
        (with_witness(account("bob").witness(&sound.signed_data(1_234_567))), "Witness"),
        (with_witness(Witness::default()), "Witness"),
    ] {
        let rejection = format!("{:?}", rejection(&mut world, tx));
        assert!(rejection.starts_with(expected), "{rejection} is not {expected}");
    }
    world.append(vec![sound.clone()]).unwrap();
    assert_eq!(rejection(&mut world, sound), Rejection::Known);
}

#[test]
fn a_signer_can_rule_a_transaction_out() {
    let mut world = TestChain::new();
    let doomed = world
        .ledger
        .sign(&world.user, Transaction { valid_until_block: 9, ..world.prepare(code("PUSH1")) })
        .unwrap();
    let attributes = vec![Attribute::Conflicts(doomed.hash()), Attribute::HighPriority];
    let ruling = world
        .ledger
        .sign(&world.user, Transaction { attributes, ..world.prepare(code("PUSH2")) })
        .unwrap();
    assert!(matches!(world.append(vec![ruling.clone(), doomed.clone()]), Err(Error::Block(_))));
    world.append(vec![ruling]).unwrap();
    assert_eq!(rejection(&mut world, doomed), Rejection::Conflict);
}

#[test]
fn several_keys_or_a_contract_can_be_a_witness() {
    let mut world = TestChain::new();
    let guard = world.deploy("Guard", &[("verify", 1, "PUSH7 EQUAL")]);
    let mut keys = ["a", "b", "c"].map(Key::of_text);
    keys.sort_by_key(Key::public);
    let verification = PublicKey::multisig_script(2, &keys.each_ref().map(Key::public));
    let mut tx = world.prepare(code("PUSH1"));
    tx.signers.extend(
        [pila_neo_format::hash160(&verification), guard].map(|it| Signer::new(it, Scopes::Global)),
    );
    tx.network_fee = ONE_GAS as u64;
    let data = tx.signed_data(1_234_567);
    let payer = world.user.clone();
    let with = |order: [usize; 2], password| {
        let invocation = order
            .iter()
            .flat_map(|&at| keys[at].witness(Dialect::N3, &data, Vec::new()).invocation)
            .collect();
        let witnesses = vec![
            payer.witness(&data),
            Witness { invocation, verification: verification.clone() },
            Witness { invocation: code(password), verification: Vec::new() },
        ];
        Transaction { witnesses, ..tx.clone() }
    };
    assert!(matches!(rejection(&mut world, with([2, 0], "PUSH7")), Rejection::Signature(_)));
    assert!(matches!(rejection(&mut world, with([0, 2], "PUSH6")), Rejection::Witness(..)));
    world.append(vec![with([0, 2], "PUSH7")]).unwrap();
}

#[test]
fn a_block_must_follow_the_last_and_be_sealed_by_its_validator() {
    let world = TestChain::new();
    let mut block = world.ledger.build(vec![world.prepare(code("PUSH1"))], 0, 0).unwrap();
    let data = block.header.signed_data(1_234_567);
    block.header.witness = account("alice").witness(&data);
    assert!(world.ledger.verify_seal(&block.header).is_err());
    block.header.witness = Account::committee().witness(&data);
    world.ledger.verify_seal(&block.header).unwrap();
    let (next, _) = world.ledger.clone().execute(&block).unwrap();
    assert_eq!(next.block(1).unwrap().as_ref(), Some(&block));
    assert!(matches!(next.clone().execute(&block), Err(Error::Block(_))));
    assert_eq!(next.rewind(1).unwrap().head(), world.ledger.head());
}

#[test]
fn damaged_bytes_are_refused_or_are_a_transactions_own_encoding() {
    let mut world = TestChain::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut tx = world.prepare(code("PUSH1"));
    tx.signers[0].scopes = Scopes::WitnessRules;
    tx.signers[0].rules = vec![n3::Rule {
        allows: true,
        condition: n3::Condition::And(vec![n3::Condition::CalledByEntry; 2]),
    }];
    tx.attributes.push(Attribute::NotValidBefore(0));
    let block = world.ledger.build(vec![tx.clone()], 0, 0).unwrap().to_bytes();
    for _ in 0..2_000 {
        let [mut of_tx, mut of_block] = [tx.to_bytes(), block.clone()];
        for bytes in [&mut of_tx, &mut of_block] {
            let at = random.usize(..bytes.len());
            bytes[at] ^= random.u8(1..);
        }
        assert!(Block::from_bytes(&of_block).map_or(true, |block| block.to_bytes() == of_block));
        if let Ok(tx) = Transaction::from_bytes(&of_tx) {
            assert_eq!(tx.to_bytes(), of_tx);
            assert!(world.append(vec![tx]).is_err());
        }
    }
}

#[test]
fn contracts_read_blocks_and_transactions_while_they_are_traceable() {
    let mut world = TestChain::new();
    let ledger = native("Ledger");
    let tx = world.prepare(code("PUSH1"));
    world.append(vec![tx.clone()]).unwrap();
    let head = world.ledger.head().clone();
    assert_eq!(
        [world.get(ledger, "currentIndex", &[]), world.get(ledger, "currentHash", &[])],
        [1.into(), head.hash().into()]
    );
    let block = array![
        head.hash(),
        0,
        head.previous,
        tx.hash(),
        head.timestamp,
        7,
        1,
        0,
        head.next_consensus,
        1
    ];
    assert_eq!(
        [
            world.get(ledger, "getBlock", arguments![1]),
            world.get(ledger, "getBlock", arguments![head.hash()])
        ],
        [block.clone(), block]
    );
    let found = world.get(ledger, "getTransaction", arguments![tx.hash()]);
    assert_eq!(found.items().unwrap()[7], tx.script.clone().into());
    assert_eq!(world.get(ledger, "getTransactionFromBlock", arguments![1, 0]), found);
    assert_faults(world.call(ledger, "getTransactionFromBlock", arguments![1, 1]), "out of range");
    assert_eq!(
        world.get(ledger, "getTransactionSigners", arguments![tx.hash()]),
        array![array![tx.sender(), 0x80, array![], array![], array![]]]
    );
    assert_eq!(world.get(ledger, "getTransactionHeight", arguments![tx.hash()]), 1.into());

    world.send(*n3::POLICY, "setMaxValidUntilBlockIncrement", arguments![1]);
    world.send(*n3::POLICY, "setMaxTraceableBlocks", arguments![2]);
    assert_eq!(world.get(ledger, "getTransactionHeight", arguments![tx.hash()]), (-1).into());
    assert_eq!(world.get(ledger, "getBlock", arguments![1]), Value::Null);
}

#[test]
fn a_trial_sees_the_time_of_the_block_that_follows() {
    let mut world = TestChain::new();
    world.time = world.ledger.head().timestamp + 5;
    let tried = world.try_script(code("SYS Runtime.GetTime"));
    assert_eq!(tried.execution.stack, world.execute(code("SYS Runtime.GetTime")).stack);
    assert_eq!([tried.is_variable, world.try_script(code("PUSH1")).is_variable], [true, false]);
}

#[test]
fn changing_the_script_container_leaves_the_next_one_whole() {
    let twice = "SYS Runtime.GetScriptContainer CLEARITEMS SYS Runtime.GetScriptContainer SIZE";
    assert_eq!(TestChain::new().run(twice), Ok(8.into()));
}
