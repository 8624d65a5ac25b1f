//! Private keys, signatures, and the addresses that follow from them.

use std::cell::RefCell;

use alloy_primitives::{
    Address, B256, U256, keccak256,
    map::{Entry, HashMap},
};
use anyhow::{Context as _, Result, anyhow, ensure};
use p256::ecdsa::{SigningKey, signature::hazmat::PrehashSigner};
use pila_ethereum::{
    Key,
    genesis::CREATE2_DEPLOYER,
    wallet::{self, DEFAULT_PATH},
};
use pila_evm::{Authorization, Code, SignedAuthorization};

use super::table::{Context, Table};

/// An address, the coordinates of its public key, and its private key.
pub(super) type Wallet = (Address, U256, U256, U256);

/// The parity, `r`, `s`, the authority's nonce, and the account whose code it runs.
type Delegation = (u16, B256, B256, u64, Address);
const DELEGATION: &str = "(uint8,bytes32,bytes32,uint64,address)";

const INVALID_KEY: &str = "private key must be above 0, and less than the secp256k1 curve order";

pub(super) fn key(secret: U256) -> Result<Key> {
    Key::new(secret.into()).context(INVALID_KEY)
}

/// Tests derive the same few addresses in every run, and each takes longer than most runs do.
fn address(secret: U256) -> Result<Address> {
    const CAPACITY: usize = 256;
    thread_local! {
        static KNOWN: RefCell<HashMap<U256, Address>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() >= CAPACITY {
            known.clear();
        }
        Ok(match known.entry(secret) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(key(secret)?.address()),
        })
    })
}

/// `v`, `r` and `s`.
fn sign(secret: U256, hash: B256) -> Result<(u16, U256, U256)> {
    let signature = wallet::sign(secret.into(), hash).context(INVALID_KEY)?;
    Ok((27 + u16::from(signature.v()), signature.r(), signature.s()))
}

/// EIP-2098's form, with the parity in the top bit of `s`.
fn sign_compact(secret: U256, hash: B256) -> Result<(U256, U256)> {
    sign(secret, hash).map(|(v, r, s)| (r, s | (U256::from(v - 27) << 255)))
}

fn p256_key(secret: U256) -> Result<SigningKey> {
    let key = SigningKey::from_slice(&secret.to_be_bytes::<32>());
    key.ok().context("private key must be above 0, and less than the NistP256 curve order")
}

fn derive(phrase: &str, path: &str, index: u32) -> Result<B256> {
    Ok(wallet::derive_at(path, phrase, [index])?
        .first()
        .context("the mnemonic gives no key")?
        .secret())
}

impl Context<'_, '_, '_> {
    fn create_wallet(&mut self, secret: U256, label: Option<String>) -> Result<Wallet> {
        let key = key(secret)?;
        label.into_iter().for_each(|label| self.label(key.address(), label));
        let [x, y] = key.public_key();
        Ok((key.address(), x, y, secret))
    }

    /// The nonce that the authority's next delegation must have.
    fn delegation_nonce(&mut self, authority: Address) -> Result<u64> {
        let attached =
            self.hook.cheats.pranks.delegations.iter().filter(|it| **it == authority).count();
        Ok(self.account(authority)?.nonce.saturating_add(attached as u64))
    }

    fn authorization(&self, address: Address, nonce: u64, is_for_any_chain: bool) -> Authorization {
        let chain_id =
            U256::from(if is_for_any_chain { 0 } else { self.hook.cheats.environment.chain_id });
        Authorization { chain_id, address, nonce }
    }

    fn sign_delegation(
        &mut self,
        to: Address,
        secret: U256,
        nonce: Option<u64>,
        is_for_any_chain: bool,
    ) -> Result<Delegation> {
        let key = key(secret)?;
        let nonce = nonce.map_or_else(|| self.delegation_nonce(key.address()), Ok)?;
        let signature = key.sign(self.authorization(to, nonce, is_for_any_chain).signature_hash());
        Ok((signature.v().into(), signature.r().into(), signature.s().into(), nonce, to))
    }

    fn attach_delegation(
        &mut self,
        (parity, r, s, nonce, to): Delegation,
        is_for_any_chain: bool,
    ) -> Result<()> {
        let signed = self.authorization(to, nonce, is_for_any_chain);
        let signed =
            SignedAuthorization::new_unchecked(signed, (parity % 27) as u8, r.into(), s.into());
        let authority =
            pila_evm::authority_of(&signed).context("the delegation's signature is invalid")?;
        let expected = self.delegation_nonce(authority)?;
        ensure!(
            nonce == expected,
            "invalid nonce for {authority:#x}: expected {expected}, got {nonce}"
        );
        self.hook.cheats.pranks.delegations.push(authority);
        Ok(self.state.set_code(
            authority,
            if to.is_zero() { Code::default() } else { Code::delegation(to) },
        )?)
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("addr", |_, (secret,): (U256,)| address(secret));
    table.add("rememberKey", |_, (secret,): (U256,)| address(secret));
    table.add("createWallet", |cx, (secret,): (U256,)| cx.create_wallet(secret, None));
    table.add("createWallet", |cx, (secret, label): (U256, String)| {
        cx.create_wallet(secret, Some(label))
    });
    table.add("createWallet", |cx, (label,): (String,)| {
        cx.create_wallet(keccak256(&label).into(), Some(label))
    });
    table
        .add("deriveKey", |_, (phrase, index): (String, u32)| derive(&phrase, DEFAULT_PATH, index));
    table.add("deriveKey", |_, (phrase, path, index): (String, String, u32)| {
        derive(&phrase, &path, index)
    });

    table.add("sign", |_, (secret, hash): (U256, B256)| sign(secret, hash));
    table.add("sign", |_, (wallet, hash): (Wallet, B256)| sign(wallet.3, hash));
    table.add("signCompact", |_, (secret, hash): (U256, B256)| sign_compact(secret, hash));
    table.add("signCompact", |_, (wallet, hash): (Wallet, B256)| sign_compact(wallet.3, hash));
    table.add("publicKeyP256", |_, (secret,): (U256,)| {
        let point = p256_key(secret)?.verifying_key().to_sec1_point(false);
        let (x, y) = point.as_bytes()[1..].split_at(32);
        Ok((U256::from_be_slice(x), U256::from_be_slice(y)))
    });
    table.add("signP256", |_, (secret, hash): (U256, B256)| {
        let signature: p256::ecdsa::Signature =
            p256_key(secret)?.sign_prehash(&hash[..]).map_err(|error| anyhow!("{error}"))?;
        let (r, s) = signature.normalize_s().split_bytes();
        Ok((U256::from_be_slice(&r), U256::from_be_slice(&s)))
    });

    for (name, attaches) in [("signDelegation", false), ("signAndAttachDelegation", true)] {
        let sign = move |cx: &mut Context<'_, '_, '_>, to, secret, nonce, is_for_any_chain| {
            let delegation = cx.sign_delegation(to, secret, nonce, is_for_any_chain)?;
            if attaches {
                cx.attach_delegation(delegation, is_for_any_chain)?;
            }
            Ok(delegation)
        };
        table.add(name, move |cx, (to, secret): (Address, U256)| sign(cx, to, secret, None, false));
        table.add(name, move |cx, (to, secret, nonce): (Address, U256, u64)| {
            sign(cx, to, secret, Some(nonce), false)
        });
        table.add(name, move |cx, (to, secret, any): (Address, U256, bool)| {
            sign(cx, to, secret, None, any)
        });
    }
    table.add(&format!("attachDelegation({DELEGATION})"), |cx, (it,): (Delegation,)| {
        cx.attach_delegation(it, false)
    });
    table.add(
        &format!("attachDelegation({DELEGATION},bool)"),
        |cx, (it, any): (Delegation, bool)| cx.attach_delegation(it, any),
    );

    table.add("computeCreateAddress", |_, (creator, nonce): (Address, U256)| {
        Ok(creator.create(nonce.try_into().ok().context("nonce must be less than 2^64")?))
    });
    table.add("computeCreate2Address", |_, (salt, hash): (B256, B256)| {
        Ok(CREATE2_DEPLOYER.create2(salt, hash))
    });
    table.add("computeCreate2Address", |_, (salt, hash, creator): (B256, B256, Address)| {
        Ok(creator.create2(salt, hash))
    });
    table.add("ensNamehash", |_, (name,): (String,)| {
        let labels = name.rsplit('.').filter(|_| !name.is_empty());
        Ok(labels
            .fold(B256::ZERO, |node, label| keccak256([node.0, keccak256(label).0].as_flattened())))
    });
}
