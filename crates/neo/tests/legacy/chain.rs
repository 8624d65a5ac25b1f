//! Blocks, transactions, accounts and assets.

use pila_neo::legacy::Kind;

use super::*;

const NEO: &str = "0x9b7cffdaa674beae0f930ebe6085af9093e5fe56b34a5c220ccdcf6efc336fc5";
const GAS: &str = "0xe72d286979ee6cb1b7e65dfddfb2e384100b8d148e7758de42e4168b71792c60";

/// Assembly that leaves what each service gives for the object that `object` pushes.
fn read(object: &str, group: &str, names: &[&str]) -> String {
    names.iter().map(|name| format!("{object} SYS {group}.{name} ")).collect()
}

#[test]
fn a_script_reads_its_own_block_and_transaction() {
    let mut world = TestChain::new();
    let own = "SYSCALL System.ExecutionEngine.GetScriptContainer";
    let block = "SYS Blockchain.GetHeight INC SYS Blockchain.GetBlock";
    let script = code(&[
        read(block, "Header", &["GetHash", "GetVersion", "GetPrevHash", "GetMerkleRoot", "GetTimestamp", "GetIndex", "GetConsensusData", "GetNextConsensus"]),
        read(block, "Block", &["GetTransactionCount", "GetTransactions"]),
        read(&format!("PUSH1 {block} SYS Block.GetTransaction"), "Transaction", &["GetHash", "GetType", "GetInputs", "GetOutputs", "GetReferences"]),
        read(&format!("{own} SYS Transaction.GetAttributes PUSH0 PICKITEM"), "Attribute", &["GetUsage", "GetData"]),
        read(&format!("{own} SYS Transaction.GetWitnesses PUSH0 PICKITEM"), "Witness", &["GetVerificationScript"]),
        format!("{own} SYS Transaction.GetHash DUP SYS Blockchain.GetTransactionHeight SWAP SYS Blockchain.GetTransaction SYS InvocationTransaction.GetScript SIZE"),
        " SYS Runtime.GetTime SYS Runtime.GetTrigger".to_owned(),
    ].concat());
    let tx = world.transaction(script.clone());
    let results = outcome(&world.append(tx.clone()).unwrap());
    let head = world.0.head();
    let [hash, previous, root, next] =
        [&head.hash().0[..], &head.previous.0, &head.merkle_root.0, &head.next_consensus.0]
            .map(hex);
    let [id, signer, witness] =
        [&tx.hash().0[..], &alice().0, &tx.witnesses[0].verification].map(hex);
    assert_eq!(
        results,
        format!(
            "{hash} 0 {previous} {root} {TIME} 1 5 {next} 2 [object object] {id} 209 [] [] [] 32 {signer} {witness} 1 {} {TIME} 16",
            script.len()
        )
    );
}

#[test]
fn what_is_not_there_counts_as_false() {
    let mut world = TestChain::new();
    let missing = format!(
        "PUSH9 SYS Blockchain.GetBlock NOT PUSH {GAS} SYS Blockchain.GetHeader NOT PUSH 0x{} DUP SYS Blockchain.GetTransaction NOT SWAP SYS Blockchain.GetTransactionHeight",
        "00".repeat(32)
    );
    assert_eq!(world.run(&missing), "true true true -1");
    assert!(
        world
            .run("PUSH0 SYS Blockchain.GetHeader SYS Block.GetTransactionCount")
            .contains("not a header")
    );
    for name in ["Input.GetHash", "Input.GetIndex"] {
        assert!(
            world.run(&format!("PUSH0 SYS Blockchain.GetHeader SYS {name}")).starts_with("fault")
        );
    }
}

#[test]
fn all_neo_is_where_genesis_put_it() {
    let mut world = TestChain::new();
    let holder = hex(&world.0.head().next_consensus.0);
    let supply = 10_i64.pow(16);
    let output = "PUSH3 PUSH0 SYS Blockchain.GetBlock SYS Block.GetTransaction SYS Transaction.GetUnspentCoins PUSH0 PICKITEM";
    assert_eq!(
        world.run(&read(output, "Output", &["GetAssetId", "GetValue", "GetScriptHash"])),
        format!("{NEO} {supply} {holder}")
    );
    let account = format!("PUSH {holder} SYS Blockchain.GetAccount");
    let balances = format!(
        "PUSH {NEO} {account} SYS Account.GetBalance PUSH {GAS} {account} SYS Account.GetBalance PUSH {holder} SYS Account.IsStandard"
    );
    assert_eq!(
        world.run(&(read(&account, "Account", &["GetScriptHash", "GetVotes"]) + &balances)),
        format!("{holder} [] {supply} 0 true")
    );
    let fields =
        ["GetAssetId", "GetAssetType", "GetAmount", "GetAvailable", "GetPrecision", "GetOwner"];
    assert_eq!(
        world.run(&read(&format!("PUSH {GAS} SYS Blockchain.GetAsset"), "Asset", &fields)),
        format!("{GAS} 1 {supply} 0 8 0x00")
    );
    assert_eq!(world.run("SYS Blockchain.GetValidators ARRAYSIZE"), "1");
}

#[test]
fn an_asset_is_made_by_its_owner_and_renewed() {
    let mut world = TestChain::new();
    let [admin, issuer] = [[1; 20], [2; 20]].map(|it| hex(&it));
    let create = |owner: Key| {
        format!(
            "PUSH {issuer} PUSH {admin} PUSH 0x{} PUSH8 PUSH 500 PUSH \"A\" PUSH 96 SYS Asset.Create",
            owner.public()
        )
    };
    let run = world.execute(&format!(
        "PUSH2 {} DUP SYS Asset.GetAdmin ROT ROT DUP SYS Asset.GetIssuer ROT ROT SYS Asset.Renew",
        create(key())
    ));
    assert_eq!(
        (outcome(&run), run.storage_fee),
        (format!("{admin} {issuer} 6000001"), 15_000 * 100_000_000)
    );
    assert!(world.run(&create(Key::of_text("bob"))).contains("has not signed"));
}

#[test]
fn a_witness_must_be_the_signers_and_is_then_seen() {
    let mut world = TestChain::new();
    let tx = world.transaction(code(&format!(
        "PUSH 0x{} SYS Runtime.CheckWitness PUSH {} SYSCALL AntShares.Runtime.CheckWitness",
        key().public(),
        hex(&[1; 20])
    )));
    let forged = Key::of_text("bob").witness(
        Dialect::Legacy,
        &tx.signed_data(),
        tx.witnesses[0].verification.clone(),
    );
    for refused in [
        Transaction { witnesses: vec![forged], ..tx.clone() },
        Transaction { witnesses: Vec::new(), ..tx.clone() },
        Transaction::new(Kind::Contract),
    ] {
        assert!(world.append(refused).is_err());
    }
    let run = world.append(tx.clone()).unwrap();
    assert_eq!(
        (outcome(&run), run.missing_witnesses),
        ("true false".to_owned(), vec![pila_neo_format::Hash([1; 20])])
    );
    assert!(world.append(tx).is_err());
}

#[test]
fn a_key_is_recovered_from_its_signature() {
    use sha2::Digest;
    let mut world = TestChain::new();
    let hash = sha2::Sha256::digest("abc");
    let secret = secp256k1::SecretKey::from_secret_bytes([1; 32]).unwrap();
    let on_koblitz =
        secret.sign_ecdsa(secp256k1::Message::from_digest(hash.into())).serialize_compact();
    let koblitz_key = secp256k1::PublicKey::from_secret_key(&secret).serialize();
    for (curve, signature, key) in [
        ("r1", key().sign(b"abc"), key().public().as_bytes()),
        ("k1", on_koblitz, &koblitz_key[..]),
    ] {
        let recover = |is_even| {
            format!(
                "PUSH {} PUSH {is_even} PUSH {} PUSH {} SYS Cryptography.Secp256{curve}Recover ",
                hex(&hash),
                hex(&signature[32..]),
                hex(&signature[..32])
            )
        };
        assert_eq!(world.run(&(recover(0) + &recover(1))).matches(&hex(&key[1..])).count(), 1);
    }
    assert_eq!(world.run("PUSH1 PUSH1 PUSH0 PUSH0 SYS Cryptography.Secp256k1Recover"), "0x");
}

#[test]
fn an_endless_trial_is_stopped_with_an_error() {
    let world = TestChain::new();
    let tx = world.transaction(code("again: JMP @again"));
    let invocation =
        pila_neo::legacy::Invocation { tx, gas_limit: u64::MAX, timestamp: TIME, message: None };
    let has_been_asked = std::cell::Cell::new(false);
    let result = world.0.invoke_until(&invocation, &|| has_been_asked.replace(true));
    assert_eq!(result.err(), Some(pila_neo::Error::Stopped));
}
