//! Malachite's configuration: peers, protocol names and size limits.

use std::time::Duration;

use alloy_primitives::B256;
use bytesize::ByteSize;
use malachite_app::config::{
    ChannelNames, ConsensusConfig, DiscoveryConfig, NodeConfig, P2pConfig, ProtocolNames,
    ValuePayload, ValueSyncConfig,
};

use crate::{Endpoint, Settings};

/// The size limit of a gossip message. A value's two blocks take at most 2 MiB each.
pub(crate) const MESSAGE_SIZE: u64 = 5 << 20;

/// The size limit of one value sync response. Any single value fits.
pub(crate) const SYNC_RESPONSE_SIZE: u64 = 8 << 20;

#[derive(Clone)]
pub(crate) struct Config {
    name: String,
    pub consensus: ConsensusConfig,
    pub sync: ValueSyncConfig,
}

impl Config {
    pub(crate) fn new(settings: &Settings, digest: B256) -> Self {
        // Protocol and channel names include the message format's version and the genesis digest,
        // so nodes that differ in either cannot exchange messages.
        let named = |name: &str| format!("/pila/1/{}/{name}", const_hex::encode(&digest[..16]));
        let others = settings.peers.iter().filter(|(name, _)| **name != settings.name);
        let p2p = P2pConfig {
            listen_addr: Endpoint::from(settings.listen).multiaddr(),
            persistent_peers: others.map(|(_, peer)| peer.multiaddr()).collect(),
            discovery: DiscoveryConfig {
                // Several nodes may share an IP address, and must be able to reconnect right after
                // a restart.
                max_connections_per_ip: 64,
                ip_throttle_duration: Duration::from_millis(100),
                // Retries back off. With none, an unreachable peer is simply dialled every second.
                dial_max_retries: 0,
                ..DiscoveryConfig::default()
            },
            pubsub_max_size: ByteSize(MESSAGE_SIZE),
            rpc_max_size: ByteSize(SYNC_RESPONSE_SIZE + (1 << 20)),
            protocol_names: ProtocolNames {
                consensus: named("consensus"),
                sync: named("sync"),
                ..ProtocolNames::default()
            },
            channel_names: ChannelNames {
                consensus: named("consensus"),
                proposal_parts: named("parts"),
                sync: named("sync"),
                liveness: named("liveness"),
            },
            ..P2pConfig::default()
        };
        // In proposal-only mode, Malachite would treat a value as valid without asking this node to
        // execute it.
        let value_payload = ValuePayload::ProposalAndParts;
        let sync = ValueSyncConfig {
            status_update_interval: Duration::from_millis(500),
            request_timeout: Duration::from_secs(5),
            max_request_size: ByteSize::kib(1),
            max_response_size: ByteSize(SYNC_RESPONSE_SIZE),
            parallel_requests: 3,
            batch_size: 32,
            ..ValueSyncConfig::default()
        };
        let consensus = ConsensusConfig { p2p, value_payload, ..ConsensusConfig::default() };
        Self { name: settings.name.clone(), consensus, sync }
    }
}

impl NodeConfig for Config {
    fn moniker(&self) -> &str {
        &self.name
    }

    fn consensus(&self) -> &ConsensusConfig {
        &self.consensus
    }

    fn consensus_mut(&mut self) -> &mut ConsensusConfig {
        &mut self.consensus
    }

    fn value_sync(&self) -> &ValueSyncConfig {
        &self.sync
    }

    fn value_sync_mut(&mut self) -> &mut ValueSyncConfig {
        &mut self.sync
    }
}
