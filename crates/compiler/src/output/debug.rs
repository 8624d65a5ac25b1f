//! Debug information, as NEP-19 has it.

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    debug_info::{DebugInfo, Event, Method, Range, SequencePoint, Variable},
    hash160,
    manifest::ParameterType,
};

use crate::{
    back::Script,
    front::contract::Contract,
    ir::{Function, Program, Source},
};

fn variable((name, kind): &(String, ParameterType), slot: usize) -> Variable {
    Variable { name: name.replace(',', ";"), kind: kind.to_string(), slot: Some(slot) }
}

pub(super) fn describe(Contract { program, description }: &Contract, script: &Script) -> DebugInfo {
    let mut documents = Vec::new();
    let functions = script
        .parts
        .iter()
        .filter_map(|(id, range)| Some((&program.functions[(*id)?.0], range.clone())));
    let methods = functions
        .map(|(function, range)| method(program, script, function, range, &mut documents))
        .collect();
    let statics = program.statics.iter().enumerate().filter(|_| program.dialect == Dialect::N3);
    let event = |event: &pila_neo_format::manifest::Event| Event {
        id: event.name.clone(),
        name: format!("{},{}", description.owner, event.name),
        params: event
            .parameters
            .iter()
            .enumerate()
            .map(|(slot, it)| variable(&(it.name.clone(), it.kind), slot))
            .collect(),
    };
    DebugInfo {
        hash: hash160(&script.bytes),
        documents,
        document_root: None,
        static_variables: statics
            .filter_map(|(slot, it)| Some(variable(it.label.as_ref()?, slot)))
            .collect(),
        methods,
        events: description.events.iter().map(event).collect(),
    }
}

fn method(
    program: &Program,
    script: &Script,
    function: &Function,
    range: std::ops::Range<usize>,
    documents: &mut Vec<String>,
) -> Method {
    let origins = script.origins_in(&range);
    let spans = origins
        .iter()
        .map(|&(position, origin)| (position, program.sites[origin.0].span.as_ref()))
        .dedup_by(|a, b| a.1 == b.1)
        .filter_map(|(position, span)| Some((position, span.filter(|it| !it.is_hidden)?)));
    let point = |(position, span): (usize, &crate::ir::Span)| {
        let document =
            documents.iter().position(|it| **it == *span.document).unwrap_or(documents.len());
        documents.extend((document == documents.len()).then(|| span.document.to_string()));
        SequencePoint { position, document, start: span.start, end: span.end }
    };
    let (owner, name) = match &function.source {
        Some(Source { owner, method, .. }) => (owner.as_str(), method.as_str()),
        None => function.name.rsplit_once('.').unwrap_or(("", &function.name)),
    };
    // Only a function that kept its variables has them in slots, or on Legacy in a frame.
    let (params, locals): (Vec<_>, Vec<_>) =
        function.variables.iter().chain(&function.frame).partition(|it| it.parameter.is_some());
    let labelled = |all: Vec<&crate::ir::Variable>| {
        all.into_iter()
            .enumerate()
            .filter_map(|(slot, it)| Some(variable(it.label.as_ref()?, slot)))
            .collect()
    };
    Method {
        id: format!("{}@{}", function.name, range.start),
        name: format!("{},{name}", owner.replace(',', ";")),
        range: Range { first: range.start, last: origins.last().map_or(range.start, |it| it.0) },
        params: labelled(params),
        return_type: function.source.as_ref().map(|it| it.result.to_string()),
        variables: labelled(locals),
        sequence_points: spans.map(point).collect(),
    }
}
