//! What a fork has fetched, and the fetches that are under way.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use alloy_primitives::{B256, keccak256};
use parking_lot::Mutex;
use pila_ethereum::Error;
use pila_store::{Bytes, Store};
use serde::{Serialize, de::DeserializeOwned};

use super::answers::{Result, failed};

/// The prefix of cached answers. It is followed by a [`Question`].
const ANSWERS: &[u8] = b"ua";
/// The prefix of cached code. It is followed by the code's hash.
const CODES: &[u8] = b"uc";

/// A hash of the forked block's hash and of what was asked about its chain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Question(B256);

/// The JSON of an answer, once its fetch has ended.
type Fetch = Arc<OnceLock<Result<Option<Bytes>>>>;

pub(super) struct Cache {
    answers: Arc<Store>,
    /// Always the node's store, because an account that the fork has changed refers to its code by the hash.
    codes: Arc<Store>,
    fetches: Mutex<HashMap<Question, Fetch>>,
}

impl Question {
    pub(super) fn new(forked_block: B256, text: &str) -> Self {
        Self(keccak256([forked_block.as_slice(), text.as_bytes()].concat()))
    }

    fn key(self) -> Vec<u8> {
        [ANSWERS, self.0.as_slice()].concat()
    }
}

pub(super) fn put(store: &Store, key: Vec<u8>, value: Option<Bytes>) -> Result<()> {
    let mut view = store.latest();
    view.put(key, value);
    Ok(store.commit(view)?)
}

fn encode(answer: &impl Serialize) -> Result<Bytes> {
    Ok(serde_json::to_vec(answer).map_err(failed)?.into())
}

fn decode<T: DeserializeOwned>(bytes: Bytes) -> Result<T> {
    serde_json::from_slice(&bytes).map_err(|_| failed("its cache is unreadable"))
}

impl Cache {
    /// Answers go into `store` only if `is_stored`.
    pub(super) fn new(store: Arc<Store>, is_stored: bool) -> Self {
        let answers = if is_stored { store.clone() } else { Arc::new(Store::temporary()) };
        Self { answers, codes: store, fetches: Mutex::default() }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, question: Question) -> Result<Option<T>> {
        self.answers.latest().get(&question.key())?.map(decode).transpose()
    }

    pub(super) fn set(&self, question: Question, answer: &impl Serialize) -> Result<()> {
        put(&self.answers, question.key(), Some(encode(answer)?))
    }

    /// The cached answer, or else the one from `fetch`. An answer is kept, and taken from the cache, only if it
    /// `is_final`. Threads that ask the same question at once share one fetch.
    pub(super) fn get_or_fetch<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        fetch: impl Fn() -> Result<Option<T>>,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let cached = || Ok::<_, Error>(self.get(question)?.filter(&is_final));
        let fetch_and_keep = || {
            // Another fetch may have ended since the first look.
            if let Some(answer) = cached()? {
                return encode(&answer).map(Some);
            }
            let Some(answer) = fetch()? else { return Ok(None) };
            let bytes = encode(&answer)?;
            if is_final(&answer) {
                put(&self.answers, question.key(), Some(bytes.clone()))?;
            }
            Ok(Some(bytes))
        };
        loop {
            if let Some(answer) = cached()? {
                return Ok(Some(answer));
            }
            let shared = self.fetches.lock().entry(question).or_default().clone();
            let mut is_own = false;
            let outcome = crate::interrupt::untimed(|| {
                shared.get_or_init(|| {
                    is_own = true;
                    let outcome = fetch_and_keep();
                    self.fetches.lock().remove(&question);
                    outcome
                })
            });
            // A fetch stops if its own request does, which is no reason for the others to fail.
            if is_own || !matches!(outcome, Err(Error::Interrupted(_))) {
                return outcome.clone()?.map(decode).transpose();
            }
        }
    }

    pub(super) fn code(&self, hash: B256) -> Result<Option<Bytes>> {
        Ok(self.codes.latest().get(&[CODES, hash.as_slice()].concat())?)
    }

    /// Returns the code's hash.
    pub(super) fn add_code(&self, code: Bytes) -> Result<B256> {
        let hash = keccak256(&code);
        if !code.is_empty() && self.code(hash)?.is_none() {
            put(&self.codes, [CODES, hash.as_slice()].concat(), Some(code))?;
        }
        Ok(hash)
    }
}
