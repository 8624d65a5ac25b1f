//! The front end for .NET assemblies.

mod contract;
mod model;
mod read;
mod translate;

use std::collections::HashMap;

use model::TypeSystem;
use pila_neo_format::Dialect;
use read::{Assembly, Pdb, table};

use crate::{
    Input,
    error::{Error, Result, fail},
    front::contract::Contract,
    library,
};

/// Translates every contract in the assemblies. An unusable PDB is ignored, with a warning.
pub(crate) fn translate(
    inputs: &[&Input],
    dialect: Dialect,
    warnings: &mut Vec<String>,
) -> Result<Vec<Contract>> {
    let mut assemblies =
        vec![Assembly::parse(library::CORE)?, Assembly::parse(library::framework(dialect))?];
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
    let type_system = TypeSystem::new(assemblies);
    contracts(&type_system, dialect)
        .map_err(|error| wrong_target(&type_system, dialect).unwrap_or(error))
}

fn contracts(type_system: &TypeSystem<'_>, dialect: Dialect) -> Result<Vec<Contract>> {
    let classes = contract::classes(type_system, dialect);
    if classes.is_empty() {
        fail!(
            "there is no contract in it: a public class that derives from Neo.SmartContract.Framework.SmartContract"
        );
    }
    classes.iter().map(|class| translate::contract(type_system, class, dialect)).collect()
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
