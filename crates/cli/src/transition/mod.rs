//! `pila t8n`: one block on a given state, with the files of geth's `evm t8n`.

mod environment;
mod results;
mod transactions;

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File},
    io::Write,
    path::Path,
    sync::Arc,
};

use alloy_primitives::hex;
use anyhow::{Context, Result};
use environment::Environment;
use pila_ethereum::{
    Builder, Chain, Error, SignedTransaction, Spec, evm_transaction, recover_sender,
};
use pila_evm::Execution;
use pila_node::{Genesis, RpcError, TraceOptions};
use pila_store::Store;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    Status,
    cli::chain::TransitionArgs,
    input::{Source, prestate::Alloc, read_text},
    output::{self, Stream},
    run::trace::Eip3155,
};

/// A kind of failure, as its exit status.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Block = 2,
    Setting = 3,
    MissingHash = 4,
    Json = 10,
    File = 11,
    Rlp = 12,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Block => "the block failed",
            Self::Setting => "bad settings",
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
    fn new(args: &TransitionArgs) -> Result<Self> {
        if ![&args.alloc, &args.env, &args.txs].iter().any(|name| *name == STANDARD_INPUT) {
            return Ok(Self(BTreeMap::new()));
        }
        let text = Source::read("-").context(Fault::File)?.text;
        Ok(Self(serde_json::from_str(&text).context("standard input").context(Fault::Json)?))
    }

    /// `None` if standard input lacks the key.
    fn read<T: serde::de::DeserializeOwned>(&self, name: &str, key: &str) -> Result<Option<T>> {
        let (text, label) = match name {
            STANDARD_INPUT => (self.0.get(key).map_or("null", |value| value.get()).to_owned(), key),
            _ => (read_text(Path::new(name)).context(Fault::File)?, name),
        };
        serde_json::from_str(&text).context(label.to_owned()).context(Fault::Json)
    }
}

fn of_block(error: Error) -> anyhow::Error {
    let fault =
        if matches!(error, Error::HashUnknown(_)) { Fault::MissingHash } else { Fault::Block };
    anyhow::Error::from(error).context(fault)
}

pub(crate) fn run(args: &TransitionArgs, out: &mut Stream) -> Result<Status> {
    let inputs = Inputs::new(args)?;
    let accounts = inputs.read::<Alloc>(&args.alloc, "alloc")?.unwrap_or_default().0;
    let environment: Environment =
        inputs.read(&args.env, "env")?.context("there is no env").context(Fault::Json)?;
    let spec = Spec { chain_id: args.chain_id, ..Spec::named(&args.fork).context(Fault::Setting)? };
    let (header, mut rules) = environment.header(&spec).context(Fault::Setting)?;
    rules.reward = args.reward.try_into().ok();
    let transactions = transactions::read(&inputs, &args.txs, args.chain_id)?;
    let folder = args.folder.as_deref().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)
        .with_context(|| folder.display().to_string())
        .context(Fault::File)?;

    let chain = Chain::new(Arc::new(Store::temporary()), None);
    let ledger = Genesis { spec, header: Default::default(), accounts }.ledger(&chain)?;
    let state = ledger.into_state().with_block_hashes(environment.block_hashes()?);
    let mut builder = Builder::with_rules(state, header, rules).map_err(of_block)?;
    let mut rejected = Vec::new();
    for (index, tx) in transactions.into_iter().enumerate() {
        let outcome = match tx {
            Ok(tx) => apply(&mut builder, tx, args, folder)?,
            Err(rejection) => Err(rejection.into()),
        };
        match outcome {
            Ok(()) => {}
            Err(Error::Rejected(cause)) => {
                rejected.push(json!({ "index": index, "error": RpcError::from(cause).message }))
            }
            Err(error) => return Err(of_block(error)),
        }
    }
    let built =
        builder.finish(environment.uncles(), environment.withdrawals()).map_err(of_block)?;

    let outputs = [
        ("alloc", &args.alloc_output, results::accounts(&built.ledger)?),
        ("result", &args.result_output, results::summary(&built, &environment, &rules, rejected)),
        (
            "body",
            &args.body_output,
            json!(hex::encode_prefixed(alloy_rlp::encode(&built.block.body.transactions))),
        ),
    ];
    write_outputs(outputs, folder, out).context(Fault::File)?;
    Ok(Status::Success)
}

/// The inner result is the transaction's; the outer, that of writing its trace.
fn apply(
    builder: &mut Builder,
    tx: SignedTransaction,
    args: &TransitionArgs,
    folder: &Path,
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
        let path =
            folder.join(format!("trace-{}-{}.{ending}", builder.transaction_count(), tx.hash()));
        File::create(&path).with_context(|| path.display().to_string()).context(Fault::File)
    };
    let runnable = evm_transaction(&tx, sender);
    if let Some(tracer) = &args.tracer {
        let config: Value = serde_json::from_str(&args.tracer_config).context(Fault::Setting)?;
        let options =
            TraceOptions::deserialize(json!({ "tracer": tracer, "tracerConfig": config }));
        let mut file = create("json")?;
        options
            .context(Fault::Setting)?
            .trace(&mut builder.evm, &runnable, &mut file)
            .context(Fault::Setting)?;
    } else if args.trace {
        let mut stream = Stream::new(create("jsonl")?);
        let format = Eip3155 {
            memory: args.traces_memory,
            stack: !args.hides_stack,
            return_data: args.traces_return_data,
        };
        format.trace(&mut builder.evm, &runnable, &mut stream).context(Fault::File)?;
        writeln!(stream, "{}", results::trace_end(&execution))
            .and_then(|()| stream.flush())
            .context(Fault::File)?;
    }
    Ok(builder.include(tx, sender, &execution))
}

/// Those that go to one standard stream share one object.
fn write_outputs(
    outputs: [(&str, &String, Value); 3],
    folder: &Path,
    out: &mut Stream,
) -> Result<()> {
    let (mut for_stdout, mut for_stderr) = (BTreeMap::new(), BTreeMap::new());
    for (key, name, value) in outputs {
        match name.as_str() {
            "" => {}
            "stdout" => drop(for_stdout.insert(key, value)),
            "stderr" => drop(for_stderr.insert(key, value)),
            name => {
                fs::write(folder.join(name), format!("{value:#}\n")).context(name.to_owned())?
            }
        }
    }
    for (values, stream) in [(for_stdout, out), (for_stderr, &mut output::stderr())] {
        if !values.is_empty() {
            writeln!(stream, "{:#}", json!(values))?;
            stream.flush()?;
        }
    }
    Ok(())
}
