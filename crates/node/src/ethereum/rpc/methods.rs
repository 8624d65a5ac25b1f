//! Every method, by name.

use alloy_primitives::U64;

use super::{
    Request, debug,
    dev::{abis, clock, dump, edits, history, load, modes, reset, tokens},
    eth::{
        accounts, blobs, block_access_lists, blocks, call_many, calls, fee_history, fees, filters,
        info, sending, signing, simulate, txpool,
    },
    traces::{otterscan, parity, search},
};
use crate::{
    ethereum::EthereumNode,
    jsonrpc,
    jsonrpc::{Reply, Result, RpcAccess, development_name, missing_method, reply},
};

type Handler = jsonrpc::Handler<EthereumNode>;
type Buffered = fn(&Request<'_>) -> Reply;

pub(super) fn find(method: &str, access: RpcAccess) -> Result<Handler> {
    if let Some(handler) = open(method).map(Handler::Buffered).or_else(|| traces(method)) {
        return Ok(handler);
    }
    let guarded = match development_name(method) {
        Some("mine_detailed") => Some(Handler::Streamed(clock::mine_detailed)),
        _ => signing(method).or_else(|| development(method)).map(Handler::Buffered),
    };
    match guarded {
        Some(handler) if access == RpcAccess::Developer => Ok(handler),
        hidden => Err(missing_method(method, hidden.map(|_| access))),
    }
}

/// What anyone may call.
fn open(method: &str) -> Option<Buffered> {
    Some(match method {
        "web3_clientVersion" => |_| reply(info::CLIENT_VERSION),
        "web3_sha3" => info::sha3,
        "net_version" | "eth_networkId" => info::network,
        "net_listening" => |_| reply(true),
        "net_peerCount" => |request| reply(U64::from(request.node.shared.peer_count())),
        "eth_protocolVersion" => |_| reply(1),
        "eth_syncing" => info::syncing,
        "eth_hashrate" => |_| reply(U64::ZERO),
        "eth_mining" => |_| reply(false),
        "eth_chainId" => info::chain_id,
        "eth_coinbase" => info::coinbase,
        "eth_config" => info::config,
        "eth_capabilities" => info::capabilities,
        "eth_accounts" | "eth_requestAccounts" => signing::accounts,

        "eth_blockNumber" => blocks::number,
        "eth_getBlockByNumber" | "eth_getBlockByHash" => blocks::block,
        "eth_getBlockReceipts" => blocks::receipts,
        "eth_getBlockTransactionCountByNumber" | "eth_getBlockTransactionCountByHash" => {
            blocks::transaction_count
        }
        "eth_getUncleCountByBlockNumber" | "eth_getUncleCountByBlockHash" => blocks::uncle_count,
        "eth_getUncleByBlockNumberAndIndex" | "eth_getUncleByBlockHashAndIndex" => blocks::uncle,
        "eth_getTransactionByBlockNumberAndIndex" | "eth_getTransactionByBlockHashAndIndex" => {
            blocks::transaction_at
        }
        "eth_getRawTransactionByBlockNumberAndIndex"
        | "eth_getRawTransactionByBlockHashAndIndex" => blocks::raw_transaction_at,
        "eth_getTransactionBySenderAndNonce" => search::transaction_by_nonce,
        "erigon_getHeaderByNumber" => blocks::header,
        "eth_getTransactionByHash" => blocks::transaction,
        "eth_getTransactionReceipt" => blocks::receipt,
        "eth_getRawTransactionByHash" | "debug_getRawTransaction" => blocks::raw_transaction,
        "debug_getRawHeader" => blocks::raw_header,
        "debug_getRawBlock" => blocks::raw_block,
        "debug_getRawReceipts" => blocks::raw_receipts,
        "eth_getBlockAccessList" => block_access_lists::get,
        "debug_getRawBlockAccessList" => block_access_lists::get_raw,
        // A block that is refused is not kept.
        "debug_getBadBlocks" => |_| reply([(); 0]),

        "eth_getBalance" => accounts::balance,
        "eth_getTransactionCount" => accounts::nonce,
        "eth_getCode" => accounts::code,
        "debug_codeByHash" => accounts::code_by_hash,
        "debug_dbGet" => accounts::database_entry,
        "eth_getAccount" => accounts::account,
        "eth_getAccountInfo" => accounts::info,
        "eth_getStorageAt" => accounts::slot,
        "eth_getStorageValues" => accounts::slots,
        "eth_getProof" => accounts::proof,

        "eth_call" => calls::call,
        "eth_callMany" => call_many::call_many,
        "eth_estimateGas" => calls::estimate_gas,
        "eth_createAccessList" => calls::access_list,
        "eth_simulateV1" => simulate::simulate,

        "eth_gasPrice" => fees::gas_price,
        "eth_maxPriorityFeePerGas" => fees::priority_fee,
        "eth_baseFee" => fees::base_fee,
        "eth_blobBaseFee" => fees::blob_base_fee,
        "eth_feeHistory" => fee_history::history,

        "eth_fillTransaction" => sending::fill_transaction,
        "eth_sendRawTransaction" => sending::send_raw,
        "eth_sendRawTransactionSync" => sending::send_raw_and_wait,

        "eth_getLogs" => filters::logs,
        "eth_newFilter" => filters::new_log_filter,
        "eth_newBlockFilter" => filters::new_block_filter,
        "eth_newPendingTransactionFilter" => filters::new_transaction_filter,
        "eth_getFilterChanges" => filters::changes,
        "eth_getFilterLogs" => filters::filter_logs,
        "eth_subscribe" => filters::subscribe,
        "eth_uninstallFilter" | "eth_unsubscribe" => filters::remove,

        "txpool_status" => txpool::status,
        "txpool_content" => txpool::content,
        "txpool_contentFrom" => txpool::content_from,
        "txpool_inspect" => txpool::inspect,

        "trace_transaction" => parity::transaction,
        "trace_get" => parity::get,
        "trace_block" => parity::block,

        "ots_getApiLevel" => |_| reply(otterscan::API_LEVEL),
        "ots_hasCode" => otterscan::has_code,
        "ots_traceTransaction" => otterscan::trace_transaction,
        "ots_getInternalOperations" => otterscan::internal_operations,
        "ots_getTransactionError" => otterscan::transaction_error,
        "ots_getBlockDetails" | "ots_getBlockDetailsByHash" => otterscan::block_details,
        "ots_getBlockTransactions" => otterscan::block_transactions,
        "ots_searchTransactionsBefore" => search::before,
        "ots_searchTransactionsAfter" => search::after,
        "ots_getTransactionBySenderAndNonce" => search::hash_by_nonce,
        "ots_getContractCreator" => search::contract_creator,

        "pila_getAbi" => abis::get,
        "pila_clusterStatus" => |request| reply(request.node.shared.cluster()?.status()),
        "pila_getCertificate" => {
            |request| reply(request.node.shared.certificate(request.number(0)?)?)
        }
        _ => return None,
    })
}

fn traces(method: &str) -> Option<Handler> {
    Some(Handler::Streamed(match method {
        "debug_traceTransaction" => debug::trace_transaction,
        "pila_getReplay" => debug::record_replay,
        "pila_getCallReplay" => debug::record_call_replay,
        "debug_traceCall" => debug::trace_call,
        "debug_traceBlockByNumber" | "debug_traceBlockByHash" => debug::trace_block,
        "trace_filter" => parity::filter,
        "trace_replayBlockTransactions" => parity::replay_block,
        "trace_replayTransaction" => parity::replay_transaction,
        "trace_call" => parity::call,
        "trace_callMany" => parity::call_many,
        "trace_rawTransaction" => parity::raw_transaction,
        _ => return None,
    }))
}

fn signing(method: &str) -> Option<Buffered> {
    Some(match method {
        "eth_sendTransaction" => sending::send,
        "eth_sendTransactionSync" => sending::send_and_wait,
        "eth_sendUnsignedTransaction" => sending::send_unsigned,
        "eth_signTransaction" => sending::sign_transaction,
        "eth_sign" => signing::sign,
        "personal_sign" => signing::personal_sign,
        "eth_signTypedData" | "eth_signTypedData_v3" | "eth_signTypedData_v4" => {
            signing::sign_typed_data
        }
        _ => return None,
    })
}

fn development(method: &str) -> Option<Buffered> {
    match method {
        "pila_setAbi" => return Some(abis::set),
        "pila_addLineTables" => {
            return Some(|request| request.node.shared.add_line_tables(request));
        }
        "pila_setDebugInfo" => return Some(|request| request.node.shared.set_debug_info(request)),
        "pila_getDebugInfo" => return Some(|request| request.node.shared.debug_info(request)),
        "evm_mine" => return Some(clock::mine_at),
        "tenderly_setBalance" => return Some(edits::set_balance),
        "tenderly_addBalance" => return Some(edits::add_balance),
        _ => {}
    }
    Some(match development_name(method)? {
        "mine" => clock::mine,
        "increaseTime" => clock::increase_time,
        "setTime" => clock::set_time,
        "setNextBlockTimestamp" => clock::set_next_timestamp,
        "setBlockTimestampInterval" => clock::set_interval,
        "removeBlockTimestampInterval" => clock::remove_interval,
        "getGenesisTime" => clock::genesis_time,

        "setBalance" | "setAccountBalance" => edits::set_balance,
        "addBalance" => edits::add_balance,
        "setNonce" | "setAccountNonce" => edits::set_nonce,
        "setCode" | "setAccountCode" => edits::set_code,
        "setStorageAt" | "setAccountStorageAt" => edits::set_slot,
        "dealERC20" | "setERC20Balance" => tokens::set_balance,
        "setERC20Allowance" => tokens::set_allowance,
        "impersonateSignature" => edits::impersonate_signature,
        "setChainId" => edits::set_chain_id,
        "setCoinbase" => edits::set_coinbase,
        "setBlockGasLimit" => edits::set_gas_limit,
        "setNextBlockBaseFeePerGas" => edits::set_base_fee,
        "setPrevRandao" | "setNextBlockPrevRandao" => edits::set_prevrandao,
        "dropTransaction" => edits::drop_transaction,
        "dropAllTransactions" => edits::drop_all,
        "removePoolTransactions" => edits::drop_from,

        "snapshot" => history::snapshot,
        "revert" => history::revert,
        "rollback" => history::roll_back,
        "reorg" => history::reorganise,
        "reset" => reset::reset,
        "setRpcUrl" => reset::set_url,
        "dumpState" => dump::dump,
        "loadState" => load::load,

        "getBlobByHash" => blobs::by_hash,
        "getBlobsByTransactionHash" => blobs::by_transaction,

        "getAutomine" => |request| reply(request.node.mines_automatically()),
        "setAutomine" => modes::set_automine,
        "getIntervalMining" => modes::interval,
        "setIntervalMining" => modes::set_interval,
        "impersonateAccount" => modes::impersonate,
        "stopImpersonatingAccount" => modes::stop_impersonating,
        "autoImpersonateAccount" => modes::auto_impersonate,
        "setMinGasPrice" => modes::set_gas_price,
        "setLoggingEnabled" => modes::set_logging,
        "nodeInfo" => modes::node_info,
        "metadata" => modes::metadata,
        _ => return None,
    })
}
