//! Where the legacy code generator keeps variables.
//!
//! A call pushes the return address and the arguments. The function pushes its return values, then each
//! modifier its arguments and the locals in scope at its `_`, and last the body its locals. A constructor has
//! no return address, and runs on top of the arguments of the constructors that derive from it.

use crate::solidity::{Function, FunctionKind, Sources, Variable};

/// The most ways in which one body can be reached through modifiers that are told apart.
const MAX_PATHS: usize = 64;

/// A function or a modifier, and the index of its container.
pub(super) type Declared<'a> = (usize, &'a Function);

pub(super) fn is_same(left: Declared<'_>, right: Declared<'_>) -> bool {
    std::ptr::eq(left.1, right.1)
}

pub(super) fn size_of<'a>(
    sources: &Sources,
    container: usize,
    variables: impl IntoIterator<Item = &'a Variable>,
) -> usize {
    variables
        .into_iter()
        .map(|it| sources.resolve(container, &it.kind).stack_size(it.location))
        .sum()
}

/// The slots of the locals that are in scope at an offset.
pub(super) fn locals_size(
    sources: &Sources,
    (container, function): Declared<'_>,
    offset: usize,
) -> usize {
    size_of(sources, container, function.body.locals_at(offset).map(|local| &local.variable))
}

/// The slot of a constructor's first argument, in the creation code of `compiled`.
pub(super) fn constructor_base(
    sources: &Sources,
    compiled: usize,
    container: usize,
) -> Option<usize> {
    let order = sources.linearization(compiled)?;
    let derived = &order[..order.iter().position(|&id| id == container)?];
    let size = |&id: &usize| {
        let functions = sources.container(id).functions.iter();
        size_of(
            sources,
            id,
            functions
                .filter(|it| it.kind == FunctionKind::Constructor)
                .flat_map(|it| &it.parameters),
        )
    };
    Some(derived.iter().map(size).sum())
}

/// Where the slots of `part` may start, counted from the first argument of `function`. `part` is one of that
/// function's modifiers, whose arguments come first, or the function itself, for its locals. There are several
/// answers if a modifier is applied twice, or has `_` in several scopes, and none if one is unknown.
pub(super) fn starts(
    sources: &Sources,
    compiled: Option<usize>,
    function: Declared<'_>,
    part: Declared<'_>,
) -> Vec<usize> {
    let (container, own) = function;
    let modifiers = match compiled {
        _ if own.modifiers.is_empty() => Some(Vec::new()),
        Some(compiled) => sources.modifiers(compiled, container, own),
        None => None,
    };
    let Some(modifiers) = modifiers else { return Vec::new() };
    let mut heights = vec![size_of(sources, container, own.parameters.iter().chain(&own.results))];
    let mut starts = Vec::new();
    for modifier @ (container, declaration) in modifiers {
        if is_same(modifier, part) {
            starts.extend(&heights);
        }
        let arguments = size_of(sources, container, &declaration.parameters);
        let added = declaration
            .body
            .placeholders
            .iter()
            .map(|&at| arguments + locals_size(sources, modifier, at));
        heights =
            added.flat_map(|added| heights.iter().map(move |height| height + added)).collect();
        heights.sort_unstable();
        heights.dedup();
        if heights.len() > MAX_PATHS {
            return Vec::new();
        }
    }
    if is_same(function, part) {
        return heights;
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}
