//! Neo's JSON-RPC: every method by name, and its error codes.

mod blocks;
mod contracts;
mod dev;
mod edits;
mod info;
mod invoke;
mod parameters;
mod rehearsal;
mod sessions;
mod subscriptions;
mod tokens;

pub(super) use contracts::PageEnds;
use pila_neo::n3::Ledger;
use serde_json::value::RawValue;
pub(super) use sessions::Sessions;
pub(super) use subscriptions::Subscriptions;

use super::NeoNode;
use crate::{
    Event, RpcError, jsonrpc,
    jsonrpc::{
        Output, Reply, Result, RpcAccess, Service, Subscriber, development_name, missing_method,
        reply,
    },
};

type Request<'a> = jsonrpc::Request<'a, NeoNode>;
type Handler = jsonrpc::Handler<NeoNode>;
type Buffered = fn(&Request<'_>) -> Reply;

impl Service for NeoNode {
    fn call(
        &self,
        method: &str,
        params: Option<&RawValue>,
        subscriber: Option<&Subscriber>,
        out: &mut Output,
    ) -> Result<()> {
        find(method, self.shared.access)?.run(&Request::new(self, params, subscriber)?, out)
    }
}

impl Request<'_> {
    /// [`NeoNode::write`], for a change that fails with an RPC error.
    fn write_neo<T>(
        &self,
        change: impl FnOnce(Ledger, &mut Vec<Event>) -> Result<(Ledger, T)>,
    ) -> Result<T> {
        self.node.write(change)
    }
}

fn find(method: &str, access: RpcAccess) -> Result<Handler> {
    let streamed = match method {
        "invokefunction" => Some(Handler::Streamed(invoke::function)),
        "invokescript" => Some(Handler::Streamed(invoke::script)),
        "invokefunctionhistoric" => Some(Handler::Streamed(invoke::historic_function)),
        "invokescripthistoric" => Some(Handler::Streamed(invoke::historic_script)),
        _ => None,
    };
    match (streamed.or(open(method).map(Handler::Buffered)), development(method)) {
        (Some(handler), _) => Ok(handler),
        (None, Some(handler)) if access == RpcAccess::Developer => Ok(Handler::Buffered(handler)),
        (None, hidden) => Err(missing_method(method, hidden.map(|_| access))),
    }
}

fn open(method: &str) -> Option<Buffered> {
    Some(match method {
        "getversion" => info::version,
        "getpeers" => info::peers,
        "getconnectioncount" => |request| reply(request.node.shared.peer_count()),
        "pila_clusterStatus" => |request| reply(request.node.shared.cluster()?.status()),
        "pila_getCertificate" => {
            |request| reply(request.node.shared.certificate(request.number(0)?)?)
        }
        "listplugins" => info::plugins,
        "validateaddress" => info::validate_address,
        "getcommittee" => info::committee,
        "getnextblockvalidators" => info::validators,
        "getcandidates" => info::candidates,

        "getbestblockhash" => |request| reply(request.node.ledger()?.head().hash()),
        "getblockcount" | "getblockheadercount" => {
            |request| reply(request.node.ledger()?.head().index + 1)
        }
        "getblockhash" => blocks::hash,
        "getblock" => blocks::block,
        "getblockheader" => blocks::header,
        "getrawtransaction" => blocks::transaction,
        "gettransactionheight" => blocks::transaction_height,
        "getapplicationlog" => blocks::application_log,
        "pila_getReplay" => blocks::replay,
        "pila_getCallReplay" => invoke::replay,
        "pila_rehearseUpdate" => rehearsal::rehearse,
        "getrawmempool" => blocks::pool,
        "calculatenetworkfee" => blocks::network_fee,
        "sendrawtransaction" => blocks::send,

        "getcontractstate" => contracts::state,
        "getnativecontracts" => contracts::natives,
        "getstorage" => contracts::stored,
        "findstorage" => contracts::find,

        "invokecontractverify" => invoke::verify,
        "traverseiterator" => sessions::traverse,
        "terminatesession" => sessions::terminate,

        "subscribe" => subscriptions::subscribe,
        "unsubscribe" => subscriptions::unsubscribe,

        "getunclaimedgas" => tokens::unclaimed_gas,
        "getnep17balances" => tokens::nep17_balances,
        "getnep11balances" => tokens::nep11_balances,
        "getnep17transfers" => tokens::nep17_transfers,
        "getnep11transfers" => tokens::nep11_transfers,
        "getnep11properties" => tokens::nep11_properties,
        _ => return None,
    })
}

fn development(method: &str) -> Option<Buffered> {
    // The validator's key is public, so a signed block is no proof of anything.
    if method == "submitblock" {
        return Some(blocks::submit);
    }
    Some(match method.strip_prefix("pila_").or(development_name(method))? {
        "mine" => dev::mine,
        "increaseTime" => dev::increase_time,
        "snapshot" => dev::snapshot,
        "revert" => dev::revert,
        "addLineTables" => |request| request.node.shared.add_line_tables(request),
        "setDebugInfo" => |request| request.node.shared.set_debug_info(request),
        "getDebugInfo" => |request| request.node.shared.debug_info(request),
        "setStorage" => edits::set_storage,
        "setBalance" => edits::set_balance,
        "setCode" => edits::set_code,
        "impersonateAccount" => edits::impersonate,
        "stopImpersonatingAccount" => edits::stop_impersonating,
        "autoImpersonateAccount" => edits::auto_impersonate,
        "sendUnsignedTransaction" => edits::send_unsigned,
        _ => return None,
    })
}

/// Whether a method changes a chain or the node, and so must not run for a GET: any page can make a browser
/// send one.
pub(crate) fn is_change(method: &str) -> bool {
    method == "sendrawtransaction" || development(method).is_some()
}

/// The codes of NEP-23.
#[derive(Clone, Copy)]
enum Unknown {
    Block = -101,
    Contract = -102,
    Transaction = -103,
    StorageItem = -104,
    ScriptContainer = -105,
    Session = -107,
    Iterator = -108,
    Height = -109,
}

impl From<Unknown> for RpcError {
    fn from(unknown: Unknown) -> Self {
        let what = match unknown {
            Unknown::Block => "block",
            Unknown::Contract => "contract",
            Unknown::Transaction => "transaction",
            Unknown::StorageItem => "storage item",
            Unknown::ScriptContainer => "script container",
            Unknown::Session => "session",
            Unknown::Iterator => "iterator",
            Unknown::Height => "height",
        };
        Self::new(unknown as i64, format_args!("Unknown {what}"))
    }
}
