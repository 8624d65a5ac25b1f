//! What a fork of either chain has fetched, and the fetches that are under way.

use std::{
    collections::HashMap,
    fmt::Display,
    sync::{Arc, OnceLock},
};

use alloy_primitives::{B256, keccak256};
use parking_lot::Mutex;
use pila_store::{Bytes, Store, StoreError};
use serde::{Serialize, de::DeserializeOwned};

/// The prefix of cached answers. It is followed by a [`Question`].
const ANSWERS: &[u8] = b"ua";

/// A chain's error for a read from its forked chain.
pub(crate) trait FetchError: Clone + From<StoreError> {
    fn unreadable(cause: impl Display) -> Self;

    /// Whether the request that needed the fetch was stopped.
    fn is_interruption(&self) -> bool;
}

/// A hash of the forked block's hash and of what was asked about its chain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Question(B256);

/// The JSON of an answer, once its fetch has ended.
type Fetch<E> = Arc<OnceLock<Result<Option<Bytes>, E>>>;

pub(crate) struct Cache<E> {
    answers: Arc<Store>,
    fetches: Mutex<HashMap<Question, Fetch<E>>>,
}

impl Question {
    pub(crate) fn new(forked_block: B256, text: &str) -> Self {
        Self(keccak256([forked_block.as_slice(), text.as_bytes()].concat()))
    }

    fn key(self) -> Vec<u8> {
        [ANSWERS, self.0.as_slice()].concat()
    }
}

pub(crate) fn put(store: &Store, key: Vec<u8>, value: Option<Bytes>) -> Result<(), StoreError> {
    let mut view = store.latest();
    view.put(key, value);
    store.commit(view)
}

fn encode<E: FetchError>(answer: &impl Serialize) -> Result<Bytes, E> {
    Ok(serde_json::to_vec(answer).map_err(E::unreadable)?.into())
}

fn decode<T: DeserializeOwned, E: FetchError>(bytes: Bytes) -> Result<T, E> {
    serde_json::from_slice(&bytes).map_err(|_| E::unreadable("its cache is unreadable"))
}

impl<E: FetchError> Cache<E> {
    /// Answers go into `store` only if `is_stored`.
    pub(crate) fn new(store: Arc<Store>, is_stored: bool) -> Self {
        let answers = if is_stored { store } else { Arc::new(Store::temporary()) };
        Self { answers, fetches: Mutex::default() }
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, question: Question) -> Result<Option<T>, E> {
        self.answers.latest().get(&question.key())?.map(decode).transpose()
    }

    pub(crate) fn set(&self, question: Question, answer: &impl Serialize) -> Result<(), E> {
        Ok(put(&self.answers, question.key(), Some(encode::<E>(answer)?))?)
    }

    /// The cached answer, or else the one from `fetch`. An answer is kept, and taken from the cache, only if it
    /// `is_final`. Threads that ask the same question at once share one fetch.
    pub(crate) fn get_or_fetch<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        fetch: impl Fn() -> Result<Option<T>, E>,
        is_final: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, E> {
        let cached = || Ok::<_, E>(self.get(question)?.filter(&is_final));
        let fetch_and_keep = || {
            // Another fetch may have ended since the first look.
            if let Some(answer) = cached()? {
                return encode(&answer).map(Some);
            }
            let Some(answer) = fetch()? else { return Ok(None) };
            let bytes = encode::<E>(&answer)?;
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
            if is_own || !outcome.as_ref().is_err_and(E::is_interruption) {
                return outcome.clone()?.map(decode).transpose();
            }
        }
    }
}
