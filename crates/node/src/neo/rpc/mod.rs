//! Neo's JSON-RPC: every method by name, and its error codes.

mod blocks;
mod contracts;
mod dev;
mod info;
mod invoke;
mod parameters;
mod sessions;
mod tokens;
mod views;

use pila_neo::{Error, n3::Rejection};
pub(super) use sessions::Sessions;

use crate::{
    Result, RpcError, interrupt,
    node::Audience,
    rpc::{Handler, Reply, Request, cluster, development_name, missing_method, reply},
};

type Whole = fn(&Request<'_>) -> Reply;

pub(crate) fn find(method: &str, audience: Audience) -> Result<Handler> {
    let streamed = match method {
        "invokefunction" => Some(Handler::Streamed(invoke::function)),
        "invokescript" => Some(Handler::Streamed(invoke::script)),
        _ => None,
    };
    match (streamed.or(open(method).map(Handler::Whole)), development(method)) {
        (Some(handler), _) => Ok(handler),
        (None, Some(handler)) if audience == Audience::Developer => Ok(Handler::Whole(handler)),
        (None, hidden) => Err(missing_method(method, hidden.map(|_| audience))),
    }
}

fn open(method: &str) -> Option<Whole> {
    Some(match method {
        "getversion" => info::version,
        "getpeers" => info::peers,
        "getconnectioncount" => |request| reply(cluster::peer_count(request)),
        "pila_clusterStatus" => cluster::status,
        "pila_getCertificate" => cluster::certificate,
        "listplugins" => info::plugins,
        "validateaddress" => info::validate_address,
        "getcommittee" => info::committee,
        "getnextblockvalidators" => info::validators,
        "getcandidates" => info::candidates,

        "getbestblockhash" => |request| reply(request.node.neo.ledger()?.head().hash()),
        "getblockcount" | "getblockheadercount" => {
            |request| reply(request.node.neo.ledger()?.head().index + 1)
        }
        "getblockhash" => blocks::hash,
        "getblock" => blocks::block,
        "getblockheader" => blocks::header,
        "getrawtransaction" => blocks::transaction,
        "gettransactionheight" => blocks::transaction_height,
        "getapplicationlog" => blocks::application_log,
        "pila_getReplay" => blocks::replay,
        "pila_getCallReplay" => invoke::replay,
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

        "getunclaimedgas" => tokens::unclaimed_gas,
        "getnep17balances" => tokens::nep17_balances,
        "getnep11balances" => tokens::nep11_balances,
        "getnep17transfers" => tokens::nep17_transfers,
        "getnep11transfers" => tokens::nep11_transfers,
        "getnep11properties" => tokens::nep11_properties,
        _ => return None,
    })
}

fn development(method: &str) -> Option<Whole> {
    // The validator's key is public, so a signed block is no proof of anything.
    if method == "submitblock" {
        return Some(blocks::submit);
    }
    Some(match method.strip_prefix("pila_").or(development_name(method))? {
        "mine" => dev::mine,
        "increaseTime" => dev::increase_time,
        "snapshot" => dev::snapshot,
        "revert" => dev::revert,
        _ => return None,
    })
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

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        let (code, phrase) = match &error {
            Error::Rejected(Rejection::Known) => (-501, "Inventory already exists"),
            Error::Rejected(Rejection::Blocked(_) | Rejection::SystemFee(_)) => {
                (-505, "Policy check failed")
            }
            Error::Rejected(Rejection::Script) => (-506, "Invalid transaction script"),
            Error::Rejected(Rejection::Attribute(_)) => (-507, "Invalid transaction attribute"),
            Error::Rejected(Rejection::Signature(_)) => (-508, "Invalid signature"),
            Error::Rejected(Rejection::TooLarge(_)) => (-509, "Invalid inventory size"),
            Error::Rejected(Rejection::Expired { .. }) => (-510, "Expired transaction"),
            // NEP-23 has -504 for the network fee, but the C# node does not use it.
            Error::Rejected(Rejection::Funds { .. } | Rejection::NetworkFee { .. }) => {
                (-511, "Insufficient funds for fee")
            }
            Error::Rejected(_) | Error::Block(_) => (-500, "Inventory verification failed"),
            Error::Stopped if let Err(cause) = interrupt::check() => return cause.into(),
            _ => return Self::internal(error),
        };
        Self {
            data: Some(error.to_string().into()),
            ..Self::new(code, format_args!("{phrase} - {error}"))
        }
    }
}
