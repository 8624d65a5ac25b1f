//! The NEF and manifest of N3, and Legacy's ABI.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use pila_neo_format::{
    Nef, hash160,
    manifest::{
        Abi, LegacyAbi, LegacyFunction, Manifest, ParameterType, Party, Permission, Wildcard,
    },
};

use super::Interface;
use crate::{
    back::Script,
    error::Result,
    front::contract::{Contract, Description},
    ir::Op,
};

pub(super) fn for_n3(
    Contract { program, description }: &Contract,
    script: &Script,
) -> Result<Interface> {
    let mut methods = description.methods.clone();
    methods
        .iter_mut()
        .zip(&program.entries)
        .for_each(|(method, &entry)| method.offset = script.starts[&entry]);
    let trusts = description.trusts.iter().unique().cloned().collect_vec();
    let manifest = Manifest {
        name: description.name.clone(),
        groups: Vec::new(),
        features: Default::default(),
        supported_standards: description.standards.clone(),
        abi: Abi { methods, events: description.events.clone() },
        permissions: permissions(description, script),
        trusts: if trusts.contains(&Party::Anyone) {
            Wildcard::All
        } else {
            Wildcard::Only(trusts)
        },
        extra: Some(description.extra.clone()),
    };
    let compiler = concat!("pila ", env!("CARGO_PKG_VERSION")).into();
    let nef = Nef {
        compiler,
        source: description.source_url.clone(),
        tokens: script.tokens.clone(),
        script: script.bytes.clone(),
    };
    // Encoding and decoding them again enforces the network's limits.
    Ok(Interface::N3(
        Nef::from_bytes(&nef.to_bytes()?)?,
        Manifest::from_json(&manifest.to_json())?.into(),
    ))
}

/// The permissions, grouped by contract, with `*` last. Those that a wildcard covers are left out.
fn permissions(description: &Description, script: &Script) -> Vec<Permission> {
    let tokens = script.tokens.iter().filter(|_| description.permits_tokens);
    let declared = description.permissions.iter().cloned();
    let wanted = declared
        .chain(tokens.map(|token| (Party::Contract(token.hash), vec![token.method.clone()])));
    let mut by_party = HashMap::<Party, BTreeSet<String>>::new();
    for (party, methods) in wanted {
        by_party.entry(party).or_default().extend(if methods.is_empty() {
            vec!["*".into()]
        } else {
            methods
        });
    }
    let for_anyone = by_party.get(&Party::Anyone).cloned().unwrap_or_default();
    let permission = |(contract, methods): (Party, BTreeSet<String>)| {
        let is_covered = |method: &String| {
            contract != Party::Anyone && (for_anyone.contains("*") || for_anyone.contains(method))
        };
        let methods: Vec<_> = methods.into_iter().filter(|method| !is_covered(method)).collect();
        let is_all = methods.iter().any(|method| method == "*");
        (!methods.is_empty()).then_some(Permission {
            contract,
            methods: if is_all { Wildcard::All } else { Wildcard::Only(methods) },
        })
    };
    let sorted = by_party
        .into_iter()
        .sorted_by_key(|(party, _)| (*party == Party::Anyone, party.to_string()));
    sorted.filter_map(permission).collect()
}

pub(super) fn for_legacy(
    Contract { program, description }: &Contract,
    script: &Script,
) -> Interface {
    let mut metadata = serde_json::Map::new();
    metadata.insert("title".into(), description.name.as_str().into());
    metadata
        .extend(["description", "version", "author", "email"].map(|key| (key.into(), "".into())));
    metadata.extend(
        ["has-storage", "has-dynamic-invoke", "is-payable"].map(|key| (key.into(), false.into())),
    );
    metadata.extend(description.extra.clone());
    let mut insts = program.reachable().into_iter().flat_map(|id| program.functions[id.0].insts());
    if insts.any(|inst| matches!(&inst.op, Op::External(it) if it.service().is_some_and(|it| it.starts_with("Storage.")))) {
        metadata.insert("has-storage".into(), true.into());
    }
    // Legacy has no type for "anything".
    let concrete = |kind: ParameterType| {
        if kind == ParameterType::Any { ParameterType::ByteArray } else { kind }
    };
    let function = |method: &pila_neo_format::manifest::Method| {
        let mut parameters = method.parameters.clone();
        parameters.iter_mut().for_each(|it| it.kind = concrete(it.kind));
        LegacyFunction {
            name: method.name.clone(),
            parameters,
            return_type: concrete(method.return_type),
        }
    };
    Interface::Legacy(LegacyAbi {
        hash: Some(hash160(&script.bytes)),
        entrypoint: "Main".into(),
        functions: description.methods.iter().map(function).collect(),
        events: description.events.clone(),
        metadata,
    })
}
