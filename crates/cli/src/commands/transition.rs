//! `pila t8n`.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use anyhow::{Context, Result};
use pila_conformance::transition::{self, Failure, Request, Trace};
use pila_ethereum::tracers::Eip3155;
use serde_json::{Value, json};

use crate::{
    Status,
    args::conformance::TransitionArgs,
    print::{self, Stream},
};

pub(super) fn run(args: TransitionArgs, out: &mut Stream) -> Result<Status> {
    let steps = Eip3155 {
        memory: args.traces_memory,
        stack: !args.hides_stack,
        return_data: args.traces_return_data,
    };
    let named = args.tracer.map(|tracer| Trace::Named { tracer, config: args.tracer_config });
    let request = Request {
        alloc: args.alloc,
        env: args.env,
        txs: args.txs,
        fork: args.fork,
        chain_id: args.chain_id,
        reward: args.reward.try_into().ok(),
        folder: args.folder.unwrap_or_default(),
        trace: named.or(args.trace.then_some(Trace::Steps(steps))),
    };
    let outputs = transition::run(&request)?;
    let outputs = [
        ("alloc", &args.alloc_output, outputs.alloc),
        ("result", &args.result_output, outputs.result),
        ("body", &args.body_output, outputs.body),
    ];
    write_outputs(outputs, &request.folder, out).context(Failure::File)?;
    Ok(Status::Success)
}

/// Writes each output, given as its key, its destination and its JSON. Outputs that go to the same standard
/// stream are printed as one object.
fn write_outputs(
    outputs: [(&str, &String, Value); 3],
    folder: &Path,
    out: &mut Stream,
) -> Result<()> {
    let mut for_stdout = BTreeMap::new();
    let mut for_stderr = BTreeMap::new();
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
    for (values, stream) in [(for_stdout, out), (for_stderr, &mut print::stderr())] {
        if !values.is_empty() {
            writeln!(stream, "{:#}", json!(values))?;
            stream.flush()?;
        }
    }
    Ok(())
}
