//! NEP-6 wallets.

use pila_neo::wallet::{WalletError, WalletFile};

use super::*;

/// The keys are the SHA-256 hashes of `owner` and `partner`. scrypt's cost is low, to keep tests quick.
const WALLET: &str = include_str!("wallet.json");
const PASSWORD: &str = "caf\u{e9} au lait";

fn unlock(text: &str, label: &str, password: &str) -> Result<Account, WalletError> {
    let file = WalletFile::parse(Dialect::N3, text)?;
    Ok(file.unlock(file.labelled(label)[0], password)?.unwrap())
}

#[test]
fn single_and_shared_accounts_sign() {
    let mut chain = TestChain::new();
    assert_eq!(
        WalletFile::parse(Dialect::N3, WALLET).unwrap().default_account(),
        Some(account("partner").hash())
    );
    // A keyboard may give the accent as a character of its own.
    for (label, password) in
        [("owner", PASSWORD), ("owner", "caf\u{e9} au lait "), ("both", "cafe\u{301} au lait")]
    {
        let own = unlock(WALLET, label, password).unwrap();
        chain.sign_as("committee");
        chain.send(
            *n3::GAS,
            "transfer",
            arguments![Account::committee().hash(), own.hash(), ONE_GAS, NULL],
        );
        chain.user = own.clone();
        assert_eq!(
            chain.send(*n3::GAS, "transfer", arguments![own.hash(), bob(), 1, NULL]),
            true.into()
        );
    }
}

#[test]
fn each_failure_names_its_cause() {
    let owners_key = "6PYSzFoisECLqHnDwBUx7Pkn72B25GCALztNeYYXCcq3ig1fxSSuPE9pTW";
    let partners_key = "6PYSsaredEPsk3LVPz4SuUKzaVcGErczEiU7reQRQ517dHfhPgP4H2LsWr";
    let legacy = account("owner").hash().to_address(Dialect::Legacy);
    for (from, to, label, password, words) in [
        ("", "", "owner", "cafe au lait", "the password is wrong for NPLj"),
        ("", "", "watched", PASSWORD, "only watches"),
        ("PE9pTW", "PE9pTX", "owner", PASSWORD, "damaged: the key listed for NPLj"),
        (owners_key, partners_key, "owner", PASSWORD, "is another account's"),
        ("DCEDlgrw", "DCEDlgrx", "owner", PASSWORD, "damaged: the script"),
        ("ysXLF2g", "ysXLF2h", "partner", PASSWORD, "damaged: the address of its account 1"),
        ("\"accounts\"", "\"account\"", "owner", PASSWORD, "damaged: it is not NEP-6's JSON"),
        ("16,", "1073741824,", "owner", PASSWORD, "scrypt parameters are out of range"),
        (
            &format!("\"{partners_key}\""),
            "null",
            "both",
            PASSWORD,
            "needs 2 signatures, and the wallet has keys for 1",
        ),
        (
            "NPLjFdRA2UZY6YXMD7sdHkF4dH9ysXLF2g",
            &legacy,
            "owner",
            PASSWORD,
            "a wallet for Neo Legacy",
        ),
    ] {
        let error = unlock(&WALLET.replace(from, to), label, password).err().unwrap().to_string();
        assert!(error.contains(words) && !error.contains("6PYS"), "{error}");
    }
}
