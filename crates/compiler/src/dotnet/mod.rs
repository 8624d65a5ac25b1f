//! The front end for .NET assemblies.

mod contract;
mod model;
mod nccs;
mod read;
mod translate;

use std::collections::HashMap;

use model::{FRAMEWORK_NAMESPACE, Ty, TypeSystem};
use pila_neo_format::Dialect;
use read::{Assembly, Pdb, table};

use crate::{
    Input, Options, Placeholders, Version,
    error::{Error, Result, fail},
    front::contract::Translated,
    library::{self, Framework},
};

/// Whether one of the assemblies has this text, in its code or in an attribute.
pub(crate) fn has_text(inputs: &[&Input], text: &str) -> bool {
    let in_code: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let has = |input: &Input, bytes: &[u8]| input.bytes.windows(bytes.len()).any(|it| it == bytes);
    inputs.iter().any(|input| has(input, &in_code) || has(input, text.as_bytes()))
}

/// The newest release of the framework for `target` that one of the assemblies refers to.
fn referenced_release(inputs: &[&Input], target: Dialect) -> Option<Version> {
    let assemblies = inputs.iter().filter_map(|input| Assembly::parse(&input.bytes).ok());
    let versions = assemblies.filter_map(|it| it.referenced_version(FRAMEWORK_NAMESPACE));
    versions.filter(|it| it.major > 0 && Framework::dialect_of(*it) == target).max()
}

/// Translates every contract in the assemblies. An unusable PDB is ignored, with a warning.
pub(crate) fn translate(
    inputs: &[&Input],
    options: Options,
    placeholders: &Placeholders,
    warnings: &mut Vec<String>,
) -> Result<Vec<Translated>> {
    let dialect = options.target;
    let release = options.framework.or_else(|| referenced_release(inputs, dialect));
    let build = Framework::of(dialect, release)?;
    let mut framework = Assembly::parse(build.assembly)?;
    framework.pdb = build.symbols.map(|pdb| Pdb::parse(pdb, build.assembly)).transpose()?;
    let mut assemblies = vec![Assembly::parse(library::CORE)?, framework];
    let own_count = assemblies.len();
    let mut named = HashMap::new();
    for input in inputs {
        let mut assembly =
            Assembly::parse(&input.bytes).map_err(|error| error.about(&input.name))?;
        match input.symbols.as_deref().map(|pdb| Pdb::parse(pdb, &input.bytes)).transpose() {
            Ok(pdb) => assembly.pdb = pdb,
            Err(error) => warnings.push(format!(
                "{}: its PDB is not used, so there are no source lines: {error}",
                input.name
            )),
        }
        // Build folders contain a copy of Neo's framework, which ours replaces.
        if assemblies[..own_count].iter().any(|other| other.name == assembly.name) {
            continue;
        }
        match named.insert(assembly.name.to_owned(), input) {
            Some(other) if other.bytes == input.bytes => continue,
            Some(other) => {
                fail!("{} and {} are two builds of one assembly; give one", other.name, input.name)
            }
            None => {}
        }
        assemblies.push(assembly);
    }
    let type_system = TypeSystem::new(assemblies, nccs::Rules::of(build.version), placeholders);
    let explain = |error| wrong_target(&type_system, dialect).unwrap_or(error);
    let classes = contract::classes(&type_system, dialect);
    if classes.is_empty() {
        return Err(explain(Error::new(
            "there is no contract in it: a public class that derives from Neo.SmartContract.Framework.SmartContract",
        )));
    }
    let translate = |class: &Ty| {
        let assembly = class.id().map(|id| type_system.assemblies[id.assembly].name);
        let name = contract::name(&type_system, class, &classes)?;
        Ok(Translated {
            class: type_system.show(class),
            input: assembly.and_then(|it| named.get(it)).map(|input| input.name.clone()),
            contract: translate::contract(&type_system, class, &name, dialect).map_err(explain),
            name,
        })
    };
    classes.iter().map(translate).collect()
}

/// The two frameworks have one name, so only the types that an assembly asks for tell them apart.
fn wrong_target(type_system: &TypeSystem<'_>, dialect: Dialect) -> Option<Error> {
    let (other, written_for, target) = match dialect {
        Dialect::N3 => (Dialect::Legacy, "Legacy, not for N3", "legacy"),
        Dialect::Legacy => (Dialect::N3, "N3, not for Legacy", "n3"),
    };
    let [this, other] = [dialect, other].map(|it| Assembly::parse(library::framework(it)).ok());
    let (this, other) = (this?, other?);
    let known_to = |framework: &Assembly<'_>, user: &Assembly<'_>| {
        let references =
            user.metadata.rows(table::TYPE_REF).filter_map(|it| user.reference(it).ok());
        references
            .filter(|it| it.1 == framework.name && framework.types_by_name.contains_key(&it.0))
            .count()
    };
    let user = type_system
        .user_assemblies()
        .iter()
        .find(|it| known_to(&other, it) > known_to(&this, it))?;
    Some(Error::new(format!(
        "{} is written for {written_for}; compile it with --target {target}",
        user.name
    )))
}
