//! The script to run: the code itself, or the one that a wallet would send to call it.

use anyhow::{Context, Result, bail, ensure};
use pila_neo_format::{
    Dialect, Hash160, ScriptBuilder, legacy,
    manifest::{Parameter, ParameterType},
};
use pila_neovm::Script;

use super::{arguments, contract::OneContract};
use crate::{cli::RunArgs, input::script::Program};

pub(super) struct Invocation {
    pub script: Script,
    /// What the called method declares.
    pub return_type: Option<ParameterType>,
}

impl Invocation {
    fn bare(program: &Program) -> Self {
        Self { script: program.script.clone(), return_type: None }
    }
}

/// A method's name, parameters and return type.
type Signature<'a> = (&'a str, &'a [Parameter], ParameterType);

fn describe(methods: &[Signature<'_>]) -> String {
    let one = |(name, parameters, _): &Signature<'_>| {
        let parameters: Vec<_> =
            parameters.iter().map(|it| format!("{} {}", it.kind, it.name)).collect();
        format!("{name}({})", parameters.join(", "))
    };
    methods.iter().map(one).collect::<Vec<_>>().join(", ")
}

fn choose<'a>(methods: &[Signature<'a>], name: &str, count: usize) -> Result<Signature<'a>> {
    let named: Vec<_> = methods.iter().copied().filter(|method| method.0 == name).collect();
    ensure!(!named.is_empty(), "the contract has no method {name}; it has: {}", describe(methods));
    let fitting = named.iter().copied().find(|method| method.1.len() == count);
    fitting.with_context(|| format!("{name} does not take {count} arguments: {}", describe(&named)))
}

pub(super) fn on_n3(program: &Program, args: &RunArgs) -> Result<(Invocation, OneContract)> {
    let manifest = program.manifest(args.abi.as_deref())?;
    let callable = manifest
        .iter()
        .flat_map(|manifest| &manifest.abi.methods)
        .filter(|method| !method.name.starts_with('_'));
    let methods: Vec<_> =
        callable.map(|method| (&*method.name, &*method.parameters, method.return_type)).collect();
    let (invocation, hash) = match (&args.call, &manifest) {
        (None, None) => {
            ensure!(
                args.args.is_empty(),
                "there are arguments, but no --call; put assembly text in quotes"
            );
            (Invocation::bare(program), Hash160::default())
        }
        (None, Some(_)) => bail!("name a method with --call: {}", describe(&methods)),
        (Some(_), None) => bail!(
            "--call needs the manifest: NAME.manifest.json beside NAME.nef, or --manifest FILE"
        ),
        (Some(name), Some(manifest)) => {
            let (_, parameters, return_type) = choose(&methods, name, args.args.len())?;
            let values = arguments::parse_all(Dialect::N3, Some(parameters), &args.args)?;
            let hash = program
                .nef
                .clone()
                .unwrap_or_default()
                .contract_hash(Hash160::default(), &manifest.name);
            let mut script = ScriptBuilder::new(Dialect::N3);
            script.call(hash, name, &values);
            (Invocation { script: script.finish().into(), return_type: Some(return_type) }, hash)
        }
    };
    let tokens = program.nef.as_ref().map(|nef| nef.tokens.clone()).unwrap_or_default();
    Ok((
        invocation,
        OneContract {
            hash,
            script: program.script.clone(),
            manifest: manifest.unwrap_or_default(),
            tokens,
        },
    ))
}

/// The entry point takes its arguments on the stack. Any other function is its business to call,
/// given the name and an array.
pub(super) fn on_legacy(program: &Program, hash: Hash160, args: &RunArgs) -> Result<Invocation> {
    let abi = program.legacy_abi(args.abi.as_deref())?;
    if args.call.is_none() && args.args.is_empty() {
        return Ok(Invocation::bare(program));
    }
    ensure!(
        args.call.is_some() || program.path.is_some(),
        "there are arguments, but no --call; put assembly text in quotes"
    );
    let entry_point = abi.as_ref().map_or("Main", |abi| &abi.entrypoint);
    let name = args.call.as_deref().unwrap_or(entry_point);
    let functions: Vec<_> = abi
        .iter()
        .flat_map(|abi| &abi.functions)
        .map(|it| (&*it.name, &*it.parameters, it.return_type))
        .collect();
    // Some compilers list the entry point alone.
    let is_described =
        functions.iter().any(|function| name == entry_point || function.0 != entry_point);
    let signature = is_described.then(|| choose(&functions, name, args.args.len())).transpose()?;
    let values =
        arguments::parse_all(Dialect::Legacy, signature.map(|signature| signature.1), &args.args)?;

    let mut script = ScriptBuilder::new(Dialect::Legacy);
    if name == entry_point {
        script.push_all(&values).op_with(legacy::APPCALL, &hash.0);
    } else {
        script.call(hash, name, &values);
    }
    Ok(Invocation {
        script: script.finish().into(),
        return_type: signature.map(|signature| signature.2),
    })
}
