//! Debug information, as NEP-19 has it.

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    debug_info::{DebugInfo, Event, LocalScope, Method, Range, SequencePoint, Variable},
    hash160,
    manifest::ParameterType,
};

use crate::{
    back::Script,
    front::contract::Contract,
    ir::{self, FunctionId, Origin, Program, Source},
};

fn variable((name, kind): &(String, ParameterType), slot: usize) -> Variable {
    Variable { name: name.replace(',', ";"), kind: kind.to_string(), slot: Some(slot) }
}

pub(super) fn describe(Contract { program, description }: &Contract, script: &Script) -> DebugInfo {
    let mut documents = Vec::new();
    let functions = script.parts.iter().filter_map(|(id, range)| Some(((*id)?, range.clone())));
    let methods =
        functions.map(|(id, range)| method(program, script, id, range, &mut documents)).collect();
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
    id: FunctionId,
    range: std::ops::Range<usize>,
    documents: &mut Vec<String>,
) -> Method {
    let function = &program.functions[id.0];
    let origins = script.origins_in(&range);
    let spans = origins
        .iter()
        .map(|&(position, origin)| (position, program.sites[origin.0].span.as_ref()))
        .dedup_by(|a, b| a.1 == b.1)
        .filter_map(|(position, span)| Some((position, span.filter(|it| !it.is_hidden)?)));
    let point = |(position, span): (usize, &ir::Span)| {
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
    let labelled = |all: Vec<&ir::Variable>| {
        all.into_iter()
            .enumerate()
            .filter_map(|(slot, it)| Some(variable(it.label.as_ref()?, slot)))
            .collect()
    };
    let scopes = (!locals.is_empty()).then(|| local_scopes(program, id, &locals, origins));
    Method {
        id: format!("{}@{}", function.name, range.start),
        name: format!("{},{name}", owner.replace(',', ";")),
        range: Range { first: range.start, last: origins.last().map_or(range.start, |it| it.0) },
        params: labelled(params),
        return_type: function.source.as_ref().map(|it| it.result.to_string()),
        variables: labelled(locals),
        scopes,
        sequence_points: spans.map(point).collect(),
    }
}

/// Translates the scopes of a function's locals from offsets in its IL or bytecode to positions in the script.
fn local_scopes(
    program: &Program,
    function: FunctionId,
    locals: &[&ir::Variable],
    origins: &[(usize, Origin)],
) -> Vec<LocalScope> {
    // Generated code has no offset, and sees what the code before it sees.
    let mut last_offset = None;
    let locate = |&(position, origin): &(usize, Origin)| {
        let site = &program.sites[origin.0];
        last_offset = site.offset.filter(|_| site.function == function).or(last_offset);
        Some((position, last_offset?))
    };
    let instructions: Vec<_> = origins.iter().filter_map(locate).collect();
    let mut scopes = Vec::new();
    for (slot, local) in locals.iter().enumerate() {
        for scope in &local.scopes {
            let runs = instructions.split(|(_, offset)| !scope.offsets.contains(offset));
            let ranges =
                runs.filter_map(|run| Some(Range { first: run.first()?.0, last: run.last()?.0 }));
            scopes.push(LocalScope {
                variable: variable(&scope.label, slot),
                ranges: ranges.collect(),
            });
        }
    }
    scopes
}
