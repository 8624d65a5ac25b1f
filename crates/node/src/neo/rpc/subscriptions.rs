//! Subscriptions over WebSocket, with neo-go's streams, filters and order.
//!
//! Subscribers learn of blocks by a comparison of the ledger that they last saw with the synced one, so they
//! hear only of what is on the disk.

use std::{collections::BTreeMap, sync::Arc};

use pila_neo::{
    Value as Item,
    n3::{Block, Header, Ledger, Transaction, rpc::views},
};
use pila_neo_format::{Argument, Hash160, Hash256};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use tokio::sync::mpsc::{self, UnboundedSender};

use super::parameters::{self, Parameters, invalid};
use crate::{
    Error, Result, RpcError,
    jsonrpc::{Backlog, METHOD_NOT_FOUND, Reply, Subscriber, reply},
    limits,
    neo::{NeoNode, rpc::Request},
};

const BLOCKS: &str = "block_added";
const HEADERS: &str = "header_of_added_block";
const TRANSACTIONS: &str = "transaction_added";
const EXECUTIONS: &str = "transaction_executed";
const NOTIFICATIONS: &str = "notification_from_execution";

/// The most parameters in a filter of notifications.
const MAX_PARAMETERS: usize = 16;

enum Subscription {
    Blocks(BlockFilter),
    Headers(BlockFilter),
    Transactions(TransactionFilter),
    Executions(ExecutionFilter),
    /// With the values of the first parameters. `None` matches any.
    Notifications(NotificationFilter, Vec<Option<Item>>),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct BlockFilter {
    primary: Option<u8>,
    since: Option<u32>,
    till: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct TransactionFilter {
    sender: Option<Hash160>,
    signer: Option<Hash160>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExecutionFilter {
    state: Option<VmState>,
    container: Option<Hash256>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct NotificationFilter {
    contract: Option<Hash160>,
    name: Option<String>,
    parameters: Option<Vec<Value>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum VmState {
    Halt,
    Fault,
}

/// What filters look at in a stored execution. Its items may nest too deeply to be parsed.
#[derive(Deserialize)]
struct Execution<'a> {
    vmstate: VmState,
    #[serde(borrow)]
    notifications: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Notification<'a> {
    contract: Hash160,
    eventname: String,
    #[serde(borrow)]
    state: &'a RawValue,
}

fn allows<T: PartialEq>(wanted: &Option<T>, own: &T) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted == own)
}

impl BlockFilter {
    fn matches(&self, header: &Header) -> bool {
        allows(&self.primary, &header.primary)
            && (self.since.unwrap_or(0)..=self.till.unwrap_or(u32::MAX)).contains(&header.index)
    }
}

impl TransactionFilter {
    fn matches(&self, tx: &Transaction) -> bool {
        allows(&self.sender, &tx.sender())
            && tx.signers.iter().any(|signer| allows(&self.signer, &signer.account))
    }
}

impl Notification<'_> {
    fn matches(&self, filter: &NotificationFilter, values: &[Option<Item>]) -> bool {
        let has_values = || {
            let state = Item::from_json(self.state).unwrap_or_default();
            let items = state.items().unwrap_or_default();
            values.len() <= items.len()
                && values.iter().zip(items).all(|(wanted, own)| allows(wanted, own))
        };
        allows(&filter.contract, &self.contract)
            && allows(&filter.name, &self.eventname)
            && (values.is_empty() || has_values())
    }
}

impl Subscription {
    fn parse(request: &Request<'_>) -> Result<Self, RpcError> {
        fn filter<T: DeserializeOwned + Default>(request: &Request<'_>) -> Result<T, RpcError> {
            Ok(request.optional(1)?.unwrap_or_default())
        }
        let value = |parameter| match parameters::argument(parameter)? {
            Argument::Null => Ok(None),
            Argument::Boolean(truth) => Ok(Some(Item::Boolean(truth))),
            Argument::Integer(number) => Ok(Some(Item::Integer(number))),
            Argument::Bytes(bytes) => Ok(Some(Item::Bytes(bytes))),
            Argument::Array(_) | Argument::Map(_) => {
                Err(invalid("a filter cannot have an array or a map"))
            }
        };
        Ok(match &request.required::<String>(0)?[..] {
            BLOCKS => Self::Blocks(filter(request)?),
            HEADERS => Self::Headers(filter(request)?),
            TRANSACTIONS => Self::Transactions(filter(request)?),
            EXECUTIONS => Self::Executions(filter(request)?),
            NOTIFICATIONS => {
                let mut filter: NotificationFilter = filter(request)?;
                let parameters = filter.parameters.take().unwrap_or_default();
                if parameters.len() > MAX_PARAMETERS {
                    return Err(invalid(format_args!(
                        "a filter may have {MAX_PARAMETERS} parameters"
                    )));
                }
                Self::Notifications(filter, parameters.iter().map(value).collect::<Result<_, _>>()?)
            }
            _ => {
                return Err(invalid(format_args!(
                    "the streams are {BLOCKS}, {HEADERS}, {TRANSACTIONS}, {EXECUTIONS} and {NOTIFICATIONS}"
                )));
            }
        })
    }
}

/// A WebSocket client. All its events go through one channel, which keeps them in the chain's order.
struct Client {
    backlog: Arc<Backlog>,
    sender: UnboundedSender<String>,
    subscriptions: BTreeMap<u64, Subscription>,
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    clients: Vec<Client>,
    last_id: u64,
    /// `None` while nobody subscribes.
    seen: Option<Ledger>,
}

/// An object's JSON with the hash of its transaction or block as one more field.
fn with_container(container: Hash256, object: &RawValue) -> String {
    format!(r#"{{"container":"{container}",{}"#, &object.get()[1..])
}

fn header_json(header: &Header) -> Value {
    let mut json = views::header(header, 0);
    json.as_object_mut().map(|fields| fields.remove("size"));
    json
}

impl Subscriptions {
    fn all(&self) -> impl Iterator<Item = &Subscription> {
        self.clients.iter().flat_map(|client| client.subscriptions.values())
    }

    fn client(&mut self, subscriber: &Subscriber) -> &mut Client {
        let known =
            self.clients.iter().position(|it| Arc::ptr_eq(&it.backlog, &subscriber.backlog));
        let at = known.unwrap_or_else(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            subscriber.opened.lock().push(receiver);
            let backlog = subscriber.backlog.clone();
            self.clients.push(Client { backlog, sender, subscriptions: BTreeMap::new() });
            self.clients.len() - 1
        });
        &mut self.clients[at]
    }

    /// Announces the blocks that were added since the last call. Those that a revert has removed are not
    /// announced, as Neo's blocks are final and no stream has a way to.
    pub(crate) fn catch_up(&mut self, node: &NeoNode) -> Result<()> {
        self.clients.retain(|client| !client.sender.is_closed());
        let Some(old) = self.seen.take().filter(|_| self.all().next().is_some()) else {
            return Ok(());
        };
        let new = self.seen.insert(node.ledger()?).clone();
        let mut shared = old.head().index.min(new.head().index);
        while old.header(shared)? != new.header(shared)? {
            shared -= 1;
        }
        for index in shared + 1..=new.head().index {
            let block = new.block(index)?.ok_or_else(|| Error::internal("a block is missing"))?;
            self.announce_block(&new, &block)?;
        }
        Ok(())
    }

    fn announce_block(
        &self,
        ledger: &Ledger,
        Block { header, transactions }: &Block,
    ) -> Result<()> {
        let hash = header.hash();
        let own = ledger.executions(hash)?.unwrap_or_default();
        let [on_persist, post_persist] = serde_json::from_slice(&own)?;
        self.announce_execution(hash, on_persist)?;
        for tx in transactions {
            let stored = ledger.executions(tx.hash())?.unwrap_or_default();
            let [execution] = serde_json::from_slice(&stored)?;
            self.announce_execution(tx.hash(), execution)?;
            self.announce(
                TRANSACTIONS,
                |it| matches!(it, Subscription::Transactions(filter) if filter.matches(tx)),
                || views::transaction(tx).to_string(),
            );
        }
        self.announce_execution(hash, post_persist)?;
        self.announce(
            HEADERS,
            |it| matches!(it, Subscription::Headers(filter) if filter.matches(header)),
            || header_json(header).to_string(),
        );
        self.announce(
            BLOCKS,
            |it| matches!(it, Subscription::Blocks(filter) if filter.matches(header)),
            || {
                let mut json = header_json(header);
                json["tx"] = transactions.iter().map(views::transaction).collect();
                json.to_string()
            },
        );
        Ok(())
    }

    fn announce_execution(&self, container: Hash256, json: &RawValue) -> Result<()> {
        let Execution { vmstate, notifications } = serde_json::from_str(json.get())?;
        let wants = |it: &Subscription| {
            matches!(it, Subscription::Executions(filter)
                if allows(&filter.state, &vmstate) && allows(&filter.container, &container))
        };
        self.announce(EXECUTIONS, wants, || with_container(container, json));
        for json in notifications {
            let event: Notification<'_> = serde_json::from_str(json.get())?;
            let wants = |it: &Subscription| matches!(it, Subscription::Notifications(filter, values) if event.matches(filter, values));
            self.announce(NOTIFICATIONS, wants, || with_container(container, json));
        }
        Ok(())
    }

    /// Sends an event once to each client that has a subscription which `wants` it.
    fn announce(
        &self,
        stream: &str,
        wants: impl Fn(&Subscription) -> bool,
        json: impl FnOnce() -> String,
    ) {
        let mut clients =
            self.clients.iter().filter(|it| it.subscriptions.values().any(&wants)).peekable();
        if clients.peek().is_some() {
            let message =
                format!(r#"{{"jsonrpc":"2.0","method":"{stream}","params":[{}]}}"#, json());
            clients.for_each(|client| client.backlog.send(&client.sender, message.clone()));
        }
    }
}

fn subscriber<'a>(request: &Request<'a>) -> Result<&'a Subscriber, RpcError> {
    request.subscriber.ok_or_else(|| {
        RpcError::new(METHOD_NOT_FOUND, "subscriptions are not supported over HTTP; use WebSocket")
    })
}

pub(super) fn subscribe(request: &Request<'_>) -> Reply {
    let node = request.node;
    let subscriber = subscriber(request)?;
    let subscription = Subscription::parse(request)?;
    let mut all = node.subscriptions.lock();
    all.catch_up(node)?;
    if all.all().count() >= limits::WATCHERS {
        return Err(RpcError::limit(format_args!(
            "the node has {} subscriptions already",
            limits::WATCHERS
        )));
    }
    if all.seen.is_none() {
        all.seen = Some(node.ledger()?);
    }
    all.last_id += 1;
    let id = all.last_id;
    all.client(subscriber).subscriptions.insert(id, subscription);
    reply(id.to_string())
}

pub(super) fn unsubscribe(request: &Request<'_>) -> Reply {
    let id = u64::try_from(request.integer(0)?).unwrap_or_default();
    let removed =
        request.node.subscriptions.lock().client(subscriber(request)?).subscriptions.remove(&id);
    reply(removed.map(|_| true).ok_or_else(|| invalid("this client has no such subscription"))?)
}
