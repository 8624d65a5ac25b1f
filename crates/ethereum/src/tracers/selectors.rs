//! `4byteTracer`: how often each selector was called, with each length of arguments.

use std::{collections::BTreeMap, io::Write};

use alloy_primitives::Selector;
use pila_evm::{Call, Evm, Execution, Tracer, Transaction};
use serde::Serializer;

use super::Result;
use crate::State;

#[derive(Default)]
struct Selectors(BTreeMap<(Selector, usize), u64>);

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    out: &mut impl Write,
) -> Result<Execution> {
    let mut selectors = Selectors::default();
    let execution = evm.trace(tx, &mut selectors)?;
    let counts = selectors.0.iter();
    serde_json::Serializer::new(out).collect_map(
        counts.map(|((selector, size), count)| (format!("{selector}-{size}"), count)),
    )?;
    Ok(execution)
}

impl Tracer for Selectors {
    fn enter(&mut self, call: &Call<'_>) {
        if let Some((selector, arguments)) = call.input.split_first_chunk::<4>()
            && !call.kind.is_create()
        {
            *self.0.entry((selector.into(), arguments.len())).or_default() += 1;
        }
    }
}
