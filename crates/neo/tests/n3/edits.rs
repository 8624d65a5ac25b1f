//! Setting state, and impersonating accounts.

use pila_neo::{
    Witness,
    n3::{Impersonated, Rejection},
};

use super::*;

fn set_balance(
    chain: &mut TestChain,
    token: Hash160,
    account: Hash160,
    amount: i64,
) -> Result<(), Error> {
    chain.ledger = chain.ledger.clone().with_balance(token, account, &amount.into(), &|| false)?;
    assert_eq!(chain.get(token, "balanceOf", arguments![account]).integer(), Some(amount.into()));
    Ok(())
}

#[test]
fn native_balances_are_set_with_their_supply_and_votes() {
    let mut chain = TestChain::new();
    let supply = |chain: &TestChain| chain.get(*n3::GAS, "totalSupply", &[]).integer().unwrap();
    let before = supply(&chain);
    set_balance(&mut chain, *n3::GAS, alice(), 10_001 * ONE_GAS).unwrap();
    set_balance(&mut chain, *n3::GAS, bob(), 0).unwrap();
    assert_eq!(supply(&chain), before - 9_999 * ONE_GAS);

    chain.sign_as("alice").send(*n3::NEO, "registerCandidate", arguments![key("alice").as_bytes()]);
    chain.send(*n3::NEO, "vote", arguments![alice(), key("alice").as_bytes()]);
    set_balance(&mut chain, *n3::NEO, alice(), 7).unwrap();
    assert_eq!(chain.ledger.candidates().unwrap(), [(key("alice"), 7)]);
    for (token, amount) in [(*n3::NEO, 100_000_001), (*n3::GAS, -1)] {
        assert!(matches!(set_balance(&mut chain, token, alice(), amount), Err(Error::Edit(_))));
    }
}

#[test]
fn a_tokens_balance_is_found_however_it_is_stored() {
    let mut chain = TestChain::new();
    let or_zero = "DUP ISNULL JMPIFNOT @known DROP PUSH0 known: CONVERT Integer";
    let deserialize = calling(native("StdLib"), "deserialize", 1);
    let sha256 = calling(native("CryptoLib"), "sha256", 1);
    let plain = format!("PUSH 0x01 SWAP CAT SYS Storage.Local.Get {or_zero}");
    let hashed = format!("{sha256} SYS Storage.Local.Get {or_zero}");
    let in_struct = format!("SYS Storage.Local.Get {deserialize} PUSH1 PICKITEM");
    for (name, text) in [("Plain", &plain), ("Hashed", &hashed), ("Struct", &in_struct)] {
        let token = chain.deploy(name, &[("balanceOf", 1, text)]);
        if name == "Struct" {
            // The struct [9, 3].
            let record = vec![0x41, 2, 0x21, 1, 9, 0x21, 1, 3];
            chain.ledger = chain.ledger.with_stored(token, &alice().0, Some(record)).unwrap();
        }
        set_balance(&mut chain, token, alice(), 1_000).unwrap();
    }
}

#[test]
fn a_key_that_all_balances_depend_on_is_left_alone() {
    let mut chain = TestChain::new();
    let token = chain.deploy(
        "Flat",
        &[("balanceOf", 1, "DROP PUSH 0x01 SYS Storage.Local.Get CONVERT Integer")],
    );
    chain.ledger = chain.ledger.with_stored(token, &[1], Some(vec![5])).unwrap();
    let error = set_balance(&mut chain, token, alice(), 6).unwrap_err();
    assert!(error.to_string().contains("set its storage instead"), "{error}");
}

#[test]
fn code_is_replaced_or_placed_without_running_deploy() {
    let mut chain = TestChain::new();
    let map = chain.deploy_map("Map");
    chain.send(map, "put", arguments!["key", 1]);
    let (nef, manifest) = contract(
        "Other",
        &[("read", 0, "PUSH \"key\" SYS Storage.Local.Get"), ("_deploy", 2, "ABORT")],
    );
    let (nef, manifest) = (nef.to_bytes().unwrap(), manifest.to_json());
    for (hash, stored) in [(map, Value::Bytes(vec![1])), (alice(), Value::Null)] {
        chain.ledger = chain.ledger.with_code(hash, &nef, Some(manifest.as_bytes())).unwrap();
        assert_eq!(chain.get(hash, "read", &[]), stored);
    }
    for (hash, nef, words) in
        [(bob(), &nef[..], "needs a manifest"), (*n3::GAS, &nef, "native"), (map, b"NEF3", "NEF")]
    {
        let error = chain.ledger.clone().with_code(hash, nef, None).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn only_impersonated_accounts_need_no_signature() {
    let mut chain = TestChain::new();
    let script = call_script(*n3::GAS, "transfer", arguments![alice(), bob(), 1, NULL]);
    let tx = chain.ledger.prepare_unsigned(&[alice()], script.clone()).unwrap();
    assert_eq!(tx.network_fee, chain.sign_as("alice").prepare(script).network_fee);
    let only = |account| Impersonated { accounts: [account].into(), ..Impersonated::default() };
    let refused = chain.ledger.clone().impersonating(only(bob())).verify(&tx, 0);
    assert!(matches!(refused, Err(Error::Rejected(Rejection::Witness(..)))));

    chain.ledger = chain.ledger.impersonating(only(alice()));
    assert_eq!(result(&chain.append(vec![tx.clone()]).unwrap()[0].execution), Ok(true.into()));
    let next = Transaction { valid_until_block: 9, ..tx };
    assert!(chain.ledger.verify(&next, 0).is_err());
}

#[test]
fn a_witness_is_priced_by_its_shape() {
    let mut chain = TestChain::new();
    let signed = chain.sign_as("alice").prepare(code("PUSH1"));
    let anothers_key = Transaction { witnesses: vec![account("bob").unsigned()], ..signed.clone() };
    assert_eq!(chain.ledger.network_fee(&anothers_key), Ok(signed.network_fee));

    let vault = chain.deploy("Vault", &[("verify", 2, "DROP DROP PUSHT")]);
    let signers = vec![Signer::new(vault, Scopes::empty())];
    let fee = |invocation| {
        let witnesses = vec![Witness { invocation, verification: Vec::new() }];
        chain
            .ledger
            .network_fee(&Transaction { signers: signers.clone(), witnesses, ..signed.clone() })
            .unwrap()
    };
    assert_eq!(fee(Vec::new()), fee(code(&format!("PUSH 0x{0} PUSH 0x{0}", "ab".repeat(64)))));
}
