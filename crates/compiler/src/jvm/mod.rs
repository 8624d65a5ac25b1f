//! The front end for JVM class files. As with neow3j, `int` and `long` are the machine's unbounded
//! integers, since tokens keep their balances in them.

mod annotations;
mod booleans;
mod calls;
mod classes;
pub(crate) mod contract;
mod dynamic;
mod faults;
mod flows;
mod handlers;
mod instructions;
pub(crate) mod jars;
mod library_calls;
mod method;
mod other_contracts;
mod placeholders;
mod prevalidate;
mod program;
pub(crate) mod releases;
mod statics;
mod survey;

use classes::Classes;

use crate::{
    Input, Options, Placeholders,
    error::{Result, fail},
    front::contract::Translated,
    library,
};

pub(crate) fn is_java(input: &Input) -> bool {
    [jars::CLASS_MAGIC, jars::JAR_MAGIC].iter().any(|magic| input.bytes.starts_with(magic))
        || [".class", ".jar"].iter().any(|ending| input.name.ends_with(ending))
}

/// Every contract in the class files and jars. `unused` loses the placeholders that they have.
pub(crate) fn translate(
    inputs: &[&Input],
    options: Options,
    placeholders: &Placeholders,
    unused: &mut Vec<&String>,
) -> Result<Vec<Translated>> {
    let release = releases::known(options.devpack)?;
    let library = jars::unpack(library::DEVPACK)?.classes;
    let mut files = Vec::new();
    let mut named = Vec::new();
    for Input { name, bytes, .. } in inputs {
        let contents = jars::unpack(bytes).map_err(|error| error.about(name))?;
        let label =
            |path: String| if path.is_empty() { name.clone() } else { format!("{name}: {path}") };
        files.extend(contents.classes.into_iter().map(|(path, bytes)| (label(path), bytes)));
        named.extend(contents.contracts);
    }
    let classes = Classes::parse(&library, &files, release, placeholders)?;
    let used = placeholders::names(&classes);
    unused.retain(|&name| !used.contains(name));
    let contracts = contract::classes(&classes, &named)?;
    if contracts.is_empty() {
        fail!("there is no contract in it: a public class with a public static method");
    }
    let translate = |class| Translated {
        name: contract::name(class),
        class: class.show(),
        input: None,
        contract: program::contract(&classes, class, options.target),
    };
    Ok(contracts.into_iter().map(translate).collect())
}
