//! The front end for .NET assemblies.

mod contract;
mod model;
mod read;
mod translate;

use model::World;
use pila_neo_format::Dialect;
use read::{Assembly, Pdb};

use crate::{
    Input,
    error::{Result, fail},
    front::contract::Contract,
    library,
};

/// Every contract in the assemblies. A PDB that cannot be used is set aside, with a warning.
pub(crate) fn translate(
    inputs: &[&Input],
    dialect: Dialect,
    warnings: &mut Vec<String>,
) -> Result<Vec<Contract>> {
    let mut assemblies =
        vec![Assembly::parse(library::CORE)?, Assembly::parse(library::framework(dialect))?];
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
        // Build folders hold a copy of the framework, for which ours stands.
        if assemblies.iter().all(|other| other.name != assembly.name) {
            assemblies.push(assembly);
        }
    }
    let world = World::new(assemblies);
    let classes = contract::classes(&world, dialect);
    if classes.is_empty() {
        fail!(
            "there is no contract in it: a public class that derives from Neo.SmartContract.Framework.SmartContract"
        );
    }
    if std::env::var("PILA_SKIP").is_ok() {
        return Ok(classes
            .iter()
            .filter_map(|class| {
                translate::contract(&world, class, dialect)
                    .map_err(|e| eprintln!("{}: {e}", world.show(class)))
                    .ok()
            })
            .collect());
    } // SCRATCH
    classes.iter().map(|class| translate::contract(&world, class, dialect)).collect()
}
