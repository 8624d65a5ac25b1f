//! The front end for JVM class files. As with neow3j, `int` and `long` are the machine's unbounded
//! integers, since tokens keep their balances in them.

mod annotations;
mod booleans;
mod calls;
mod classes;
mod contract;
mod dynamic;
mod faults;
mod flows;
mod handlers;
mod instructions;
mod library_calls;
mod method;
mod placeholders;
mod prevalidate;
mod program;
mod statics;

use classes::Classes;

use crate::{
    Input, Options, Placeholders,
    error::{Result, fail},
    front::contract::Translated,
    library,
};

pub(crate) fn is_java(input: &Input) -> bool {
    [classes::CLASS_MAGIC, classes::JAR_MAGIC].iter().any(|magic| input.bytes.starts_with(magic))
        || [".class", ".jar"].iter().any(|ending| input.name.ends_with(ending))
}

/// Every contract in the class files and jars. `unused` loses the placeholders that they have.
pub(crate) fn translate(
    inputs: &[&Input],
    options: Options,
    placeholders: &Placeholders,
    unused: &mut Vec<&String>,
) -> Result<Vec<Translated>> {
    let library = classes::unpack("the devpack", library::DEVPACK)?;
    let mut files = Vec::new();
    for input in inputs {
        files.extend(
            classes::unpack(&input.name, &input.bytes).map_err(|error| error.about(&input.name))?,
        );
    }
    let classes = Classes::parse(&library, &files, placeholders)?;
    let used = placeholders::names(&classes);
    unused.retain(|&name| !used.contains(name));
    let contracts = contract::classes(&classes);
    if contracts.is_empty() {
        fail!("there is no contract in it: a public class with a public static method");
    }
    let translate = |class| Translated {
        name: contract::name(class),
        input: None,
        contract: program::contract(&classes, class, options.target),
    };
    Ok(contracts.into_iter().map(translate).collect())
}
