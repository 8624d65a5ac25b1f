//! A state transition: one block on a given state, with the files of geth's `evm t8n`.

mod environment;
mod results;
mod transactions;

use std::{
    collections::BTreeMap,
    fmt, fs,
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use alloy_primitives::hex;
use anyhow::{Context, Result};
use environment::Environment;
use pila_artifacts::files::{Source, read_text};
use pila_ethereum::{
    Builder, Chain, Error, Genesis, SignedTransaction, Spec, evm_transaction,
    genesis::Alloc,
    messages, recover_sender,
    tracers::{Eip3155, LineFormat, TraceOptions},
};
use pila_evm::Execution;
use pila_store::Store;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

/// The inputs of a transition. Each file's name may be `stdin`, for a key of one JSON object there.
pub struct Request {
    /// The file of the accounts before.
    pub alloc: String,
    /// The file that describes the block.
    pub env: String,
    /// The file of the transactions, as JSON or as RLP.
    pub txs: String,
    /// The rules, such as `Osaka` or `ShanghaiToCancunAtTime15k`.
    pub fork: String,
    /// The chain id that transactions must name.
    pub chain_id: u64,
    /// The miner's reward in wei. `None` leaves the miner's account untouched.
    pub reward: Option<u128>,
    /// The folder for traces. It is made if it does not exist.
    pub folder: PathBuf,
    /// The trace to write for each transaction.
    pub trace: Option<Trace>,
}

/// A kind of trace.
pub enum Trace {
    /// A line of JSON for each step.
    Steps(Eip3155),
    /// One of geth's named tracers.
    Named {
        /// `callTracer` or `prestateTracer`.
        tracer: String,
        /// Its settings, as JSON.
        config: String,
    },
}

/// The results of a transition, in geth's JSON.
pub struct Outputs {
    /// The accounts afterwards.
    pub alloc: Value,
    /// The roots, the receipts and the rejected transactions.
    pub result: Value,
    /// The included transactions, in RLP.
    pub body: Value,
}

/// The kind of an error of [`run`], as geth's exit status. Find it in the error with `downcast_ref`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Failure {
    Block = 2,
    Settings = 3,
    MissingHash = 4,
    Json = 10,
    File = 11,
    Rlp = 12,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Block => "the block failed",
            Self::Settings => "bad settings",
            Self::MissingHash => "blockHashes is incomplete",
            Self::Json => "bad JSON",
            Self::File => "a file cannot be used",
            Self::Rlp => "bad RLP",
        })
    }
}

const STANDARD_INPUT: &str = "stdin";

/// The inputs, each from its file or from its key in one object on standard input.
struct Inputs(BTreeMap<String, Box<RawValue>>);

impl Inputs {
    fn new(request: &Request) -> Result<Self> {
        if ![&request.alloc, &request.env, &request.txs].iter().any(|name| *name == STANDARD_INPUT)
        {
            return Ok(Self(BTreeMap::new()));
        }
        let text = Source::read("-").context(Failure::File)?.text;
        Ok(Self(serde_json::from_str(&text).context("standard input").context(Failure::Json)?))
    }

    /// `None` if standard input lacks the key.
    fn read<T: serde::de::DeserializeOwned>(&self, name: &str, key: &str) -> Result<Option<T>> {
        let (text, label) = match name {
            STANDARD_INPUT => (self.0.get(key).map_or("null", |value| value.get()).to_owned(), key),
            _ => (read_text(Path::new(name)).context(Failure::File)?, name),
        };
        serde_json::from_str(&text).context(label.to_owned()).context(Failure::Json)
    }
}

fn of_block(error: Error) -> anyhow::Error {
    let fault =
        if matches!(error, Error::HashUnknown(_)) { Failure::MissingHash } else { Failure::Block };
    anyhow::Error::from(error).context(fault)
}

/// Applies the transactions to the state.
pub fn run(request: &Request) -> Result<Outputs> {
    let inputs = Inputs::new(request)?;
    let accounts = inputs.read::<Alloc>(&request.alloc, "alloc")?.unwrap_or_default().0;
    let environment: Environment =
        inputs.read(&request.env, "env")?.context("there is no env").context(Failure::Json)?;
    let spec = Spec {
        chain_id: request.chain_id,
        ..Spec::named(&request.fork).context(Failure::Settings)?
    };
    let (header, mut rules) = environment.header(&spec).context(Failure::Settings)?;
    rules.reward = request.reward;
    let transactions = transactions::read(&inputs, &request.txs, request.chain_id)?;
    let folder = &request.folder;
    fs::create_dir_all(folder)
        .with_context(|| folder.display().to_string())
        .context(Failure::File)?;

    let chain = Chain::new(Arc::new(Store::temporary()), None);
    let ledger = Genesis { spec, header: Default::default(), accounts }.ledger(&chain)?;
    let state = ledger.into_state().with_block_hashes(environment.block_hashes()?);
    let mut builder = Builder::with_rules(state, header, rules).map_err(of_block)?;
    let mut rejected = Vec::new();
    for (index, tx) in transactions.into_iter().enumerate() {
        let outcome = match tx {
            Ok(tx) => apply(&mut builder, tx, request)?,
            Err(rejection) => Err(rejection.into()),
        };
        match outcome {
            Ok(()) => {}
            Err(Error::Rejected(cause)) => {
                rejected.push(json!({ "index": index, "error": messages::rejection(&cause) }))
            }
            Err(error) => return Err(of_block(error)),
        }
    }
    let built =
        builder.finish(environment.uncles(), environment.withdrawals()).map_err(of_block)?;

    Ok(Outputs {
        alloc: results::accounts(&built.ledger)?,
        result: results::summary(&built, &environment, &rules, rejected),
        body: json!(hex::encode_prefixed(alloy_rlp::encode(&built.block.body.transactions))),
    })
}

/// The inner result is the transaction's; the outer, that of writing its trace.
fn apply(
    builder: &mut Builder,
    tx: SignedTransaction,
    request: &Request,
) -> Result<Result<(), Error>> {
    let mut run = || {
        let sender = recover_sender(&tx, &builder.rules)?;
        builder.check_room(&tx)?;
        Ok((sender, builder.evm.transact(&evm_transaction(&tx, sender))?))
    };
    let (sender, execution): (_, Execution) = match run() {
        Ok(ran) => ran,
        Err(error) => return Ok(Err(error)),
    };
    let create = |ending: &str| {
        let path = request.folder.join(format!(
            "trace-{}-{}.{ending}",
            builder.transaction_count(),
            tx.hash()
        ));
        File::create(&path).with_context(|| path.display().to_string()).context(Failure::File)
    };
    let runnable = evm_transaction(&tx, sender);
    match &request.trace {
        None => {}
        Some(Trace::Named { tracer, config }) => {
            let config: Value = serde_json::from_str(config).context(Failure::Settings)?;
            let options =
                TraceOptions::deserialize(json!({ "tracer": tracer, "tracerConfig": config }));
            let mut file = create("json")?;
            options
                .context(Failure::Settings)?
                .trace(&mut builder.evm, &runnable, &mut file)
                .context(Failure::Settings)?;
        }
        Some(Trace::Steps(format)) => {
            let mut file = BufWriter::new(create("jsonl")?);
            let traced = format.trace(&mut builder.evm, &runnable, &mut file);
            traced
                .context(Failure::File)?
                .and_then(|_| writeln!(file, "{}", results::trace_end(&execution)))
                .and_then(|()| file.flush())
                .context(Failure::File)?;
        }
    }
    Ok(builder.include(tx, sender, &execution))
}
