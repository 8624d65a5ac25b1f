//! The node's notes and warnings, and a subscriber that reads Malachite's log.
//!
//! Malachite reports rejected messages and some fatal errors only as log events. [`EngineLog`]
//! recognises them by their text, and turns them into warnings or stops the node. The texts are
//! those of the exact Malachite version in `Cargo.toml`.

use std::{
    collections::HashMap,
    fmt::{Debug, Display, Write},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use pila_node::{Event, Replica};
use tracing::{Level, Metadata, Subscriber, field::Field, span};

/// At most this many warnings about one kind of refused message are logged in this period.
const BURST: (u32, Duration) = (10, Duration::from_secs(60));

/// Text in Malachite's log, and what it shows to have been refused.
const REFUSALS: [(&str, &str); 12] = [
    ("Failed to read from inbound stream", "an oversized or unreadable message"),
    ("too large", "an oversized message"),
    ("Failed to decode", "a malformed message"),
    ("Invalid certificate received", "a forged certificate"),
    ("Invalid polka certificate", "a forged certificate"),
    ("Invalid round certificate", "a forged certificate"),
    ("Synced value id does not match", "blocks that are not their certificate's"),
    ("Host flagged synced value", "blocks that are not their certificate's"),
    ("Received invalid signature", "a forged vote or proposal"),
    ("Received vote with invalid signature", "a forged vote or proposal"),
    ("from unknown validator", "a forged vote or proposal"),
    ("Received proposal from a non-proposer", "a proposal out of turn"),
];

const OTHER_GENESIS: &str = "Incompatible protocol version";

/// Log messages after which Malachite makes no more progress, although its task may not exit.
const FAILURES: [&str; 3] = ["Safety-critical failure", "Actor failed", "Error listening on"];

const DIVERGENCE: &str = "Commit certificate for invalid value from Sync";

pub(crate) struct Log {
    replica: Replica,
    /// For each kind of refusal: when its current period began, and the count since then.
    bursts: Mutex<HashMap<&'static str, (Instant, u32)>>,
}

impl Log {
    pub(crate) fn new(replica: Replica) -> Self {
        Self { replica, bursts: Mutex::default() }
    }

    pub(crate) fn note(&self, text: impl Display) {
        self.replica.emit(Event::Note(text.to_string()));
    }

    pub(crate) fn warn(&self, text: impl Display) {
        self.replica.emit(Event::Warning(text.to_string()));
    }

    /// Warns that a peer's message was refused. Peers control how often that happens, so the
    /// warnings are rate-limited.
    pub(crate) fn refuse(&self, what: &'static str, cause: impl Display) {
        let mut bursts = self.bursts.lock();
        let (start, count) = bursts.entry(what).or_insert((Instant::now(), 0));
        if start.elapsed() > BURST.1 {
            *start = Instant::now();
            *count = 0;
        }
        *count = count.saturating_add(1);
        if *count <= BURST.0 {
            let last =
                if *count == BURST.0 { "; no more of these are told this minute" } else { "" };
            self.warn(format_args!("refused {what}: {cause}{last}"));
        }
    }
}

/// A `tracing` subscriber for the events of Malachite and libp2p.
pub(crate) struct EngineLog {
    pub log: Arc<Log>,
    /// Events down to this level are also passed on unchanged, as notes.
    pub shown: Option<Level>,
}

/// Longer log lines are truncated.
const LONGEST_LINE: usize = 400;

fn line_of(event: &tracing::Event<'_>) -> String {
    let mut message = String::new();
    let mut fields = String::new();
    event.record(&mut |field: &Field, value: &dyn Debug| {
        _ = match field.name() {
            "message" => write!(message, "{value:?}"),
            name => write!(fields, " {name}={value:?}"),
        };
    });
    (message + &fields).chars().take(LONGEST_LINE).collect()
}

impl Subscriber for EngineLog {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        // An oversized message is logged only at debug level.
        let may_be_of_size = *metadata.level() == Level::DEBUG
            && match metadata.target() {
                "libp2p_gossipsub::handler" => true,
                "arc_malachitebft_network" => metadata.fields().field("error").is_some(),
                _ => false,
            };
        let lowest = self.shown.unwrap_or(Level::WARN).max(Level::WARN);
        metadata.is_event() && (*metadata.level() <= lowest || may_be_of_size)
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let line = line_of(event);
        let metadata = event.metadata();
        let log = &self.log;
        if self.shown.is_some_and(|lowest| *metadata.level() <= lowest) {
            log.note(format_args!("{} {}: {line}", metadata.level(), metadata.target()));
        }
        if *metadata.level() > Level::WARN && !line.contains("fail") && !line.contains("Fail") {
            return;
        }
        if FAILURES.iter().any(|words| line.starts_with(words)) {
            log.replica.stop(Some(format!("consensus has stopped: {line}")));
        } else if line.starts_with(DIVERGENCE) {
            log.replica.stop(Some(
                "the validators agreed on blocks that are invalid here, so this node's state or \
                 release is not theirs; with the same release, remove its chain.db to catch up afresh"
                    .to_owned(),
            ));
        } else if line.starts_with(OTHER_GENESIS) {
            let details = line.split_once(" peer_id=").map_or("", |(_, details)| details);
            log.refuse("a peer", format_args!("it has another genesis ({details})"));
        } else if let Some((_, what)) = REFUSALS.iter().find(|(words, _)| line.contains(words)) {
            log.refuse(what, line);
        }
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
