//! Iterators that a test invocation left, kept for a client to traverse.

use std::{collections::HashMap, sync::Arc, time::Instant};

use alloy_primitives::{B128, hex};
use parking_lot::Mutex;
use pila_neo::n3::StorageIterator;
use serde_json::value::RawValue;

use super::Unknown;
use crate::{
    RpcError,
    jsonrpc::{Reply, reply},
    limits,
    neo::{NeoNode, rpc::Request},
};

type Iterators = HashMap<String, Mutex<StorageIterator>>;

struct Session {
    last_use: Instant,
    iterators: Arc<Iterators>,
    /// In bytes.
    size: usize,
}

/// By id.
#[derive(Default)]
pub(crate) struct Sessions(HashMap<String, Session>);

impl Sessions {
    pub(crate) fn expire(&mut self) {
        self.0.retain(|_, session| session.last_use.elapsed() < limits::SESSION_LIFE);
    }

    /// Evicts the least recently used sessions, until there is room for one more of this size.
    fn make_room(&mut self, size: usize) {
        self.expire();
        let mut total = size + self.0.values().map(|session| session.size).sum::<usize>();
        while (self.0.len() >= limits::SESSIONS || total > limits::SESSIONS_SIZE)
            && let Some((id, oldest)) = self.0.iter().min_by_key(|(_, session)| session.last_use)
        {
            total -= oldest.size;
            self.0.remove(&id.clone());
        }
    }
}

/// In the form of a UUID, which clients insist on.
fn new_id() -> String {
    let digits = hex::encode(B128::random());
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}

/// Returns the session's id, and each iterator's by its number.
pub(super) fn open(
    node: &NeoNode,
    iterators: HashMap<u64, StorageIterator>,
) -> Option<(String, HashMap<u64, String>)> {
    if iterators.is_empty() {
        return None;
    }
    let ids: HashMap<_, _> = iterators.keys().map(|&number| (number, new_id())).collect();
    let size = iterators.values().map(StorageIterator::size).sum();
    let iterators =
        iterators.into_iter().map(|(number, it)| (ids[&number].clone(), Mutex::new(it))).collect();
    let id = new_id();
    let mut sessions = node.sessions.lock();
    sessions.make_room(size);
    sessions.0.insert(
        id.clone(),
        Session { last_use: Instant::now(), iterators: Arc::new(iterators), size },
    );
    Some((id, ids))
}

pub(super) fn traverse(request: &Request<'_>) -> Reply {
    let (session, id, count): (String, String, usize) =
        (request.required(0)?, request.required(1)?, request.number(2)?);
    if count > limits::ITERATOR_ITEMS {
        return Err(RpcError::invalid_params(format_args!(
            "one request may take {} items",
            limits::ITERATOR_ITEMS
        )));
    }
    let iterators = {
        let mut sessions = request.node.sessions.lock();
        sessions.expire();
        let session = sessions.0.get_mut(&session).ok_or(Unknown::Session)?;
        session.last_use = Instant::now();
        session.iterators.clone()
    };
    let mut iterator = iterators.get(&id).ok_or(Unknown::Iterator)?.lock();
    let mut json = "[".to_owned();
    for index in 0..count {
        let Some(value) = iterator.next_value()? else { break };
        json += if index == 0 { "" } else { "," };
        value.write_json(&mut json, &|_| String::new());
    }
    Ok(RawValue::from_string(json + "]")?)
}

pub(super) fn terminate(request: &Request<'_>) -> Reply {
    let id: String = request.required(0)?;
    let mut sessions = request.node.sessions.lock();
    sessions.expire();
    reply(sessions.0.remove(&id).is_some())
}
