//! The scripts that a wallet would send, to deploy a contract or to call it.

use anyhow::{Context, Result, ensure};
use pila_artifacts::neo::Program;
use pila_neo::n3::{MANAGEMENT, native_contracts};
use pila_neo_format::{
    Argument, Dialect, Hash160, Nef, ScriptBuilder, legacy,
    manifest::{LegacyAbi, Manifest, Parameter, ParameterType},
};

use super::{BadArgument, arguments::ContractNames, values::Arguments};

/// A script that calls a contract, with what is known of its result.
pub(crate) struct CallScript {
    pub script: Vec<u8>,
    /// What the called method declares.
    pub return_type: Option<ParameterType>,
    /// The called method's name, if it tells of a failure by returning false.
    fails_by_false: Option<String>,
}

/// The methods of NEP-17, NEP-11 and NEP-5 that return false when they move nothing.
const TRANSFERS: [&str; 2] = ["transfer", "transferFrom"];

fn is_transfer(method: &str) -> bool {
    TRANSFERS.iter().any(|name| name.eq_ignore_ascii_case(method))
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
    let message = || format!("{name} does not take {count} arguments: {}", describe(&named));
    Ok(fitting.ok_or_else(|| BadArgument::wrong_type(message()))?)
}

impl CallScript {
    pub(crate) fn bare(script: &[u8]) -> Self {
        Self { script: script.to_vec(), return_type: None, fails_by_false: None }
    }

    /// Why a sent call has failed although it halted, if it has. `is_false` is about its result.
    pub(crate) fn refusal(&self, is_false: bool, is_mined: bool) -> Option<String> {
        let method = self.fails_by_false.as_ref().filter(|_| is_false)?;
        let outcome = if is_mined {
            "in its block, though not in the trial"
        } else {
            "in the trial, so it was not sent"
        };
        Some(format!("{method} returned false {outcome}"))
    }

    pub(crate) fn on_n3(
        hash: Hash160,
        manifest: &Manifest,
        name: Option<&str>,
        arguments: Arguments<'_>,
        contracts: ContractNames<'_>,
    ) -> Result<Self> {
        let callable = manifest.abi.methods.iter().filter(|method| !method.name.starts_with('_'));
        let methods: Vec<_> = callable
            .map(|method| (&*method.name, &*method.parameters, method.return_type))
            .collect();
        let name = name.with_context(|| {
            format!("name a method, in `run` with --call: {}", describe(&methods))
        })?;
        let (_, parameters, return_type) = choose(&methods, name, arguments.len())?;
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(hash, name, &arguments.read(Dialect::N3, Some(parameters), contracts)?);
        // Each native method that changes something and gives a Boolean, such as `vote`, does the same.
        let is_native_change = native_contracts().any(|native| native.hash == hash)
            && manifest.method(name, arguments.len()).is_some_and(|method| !method.safe);
        let fails_by_false = (return_type == ParameterType::Boolean
            && (is_transfer(name) || is_native_change))
            .then(|| name.to_owned());
        Ok(Self { script: script.finish(), return_type: Some(return_type), fails_by_false })
    }

    /// The entry point takes its arguments on the stack. Any other function is called through the
    /// entry point, with its name and an array of its arguments.
    pub(crate) fn on_legacy(
        hash: Hash160,
        abi: Option<&LegacyAbi>,
        name: Option<&str>,
        arguments: Arguments<'_>,
        contracts: ContractNames<'_>,
    ) -> Result<Self> {
        let entry_point = abi.map_or("Main", |abi| &abi.entrypoint);
        let name = name.unwrap_or(entry_point);
        let functions: Vec<_> = abi
            .iter()
            .flat_map(|abi| &abi.functions)
            .map(|it| (&*it.name, &*it.parameters, it.return_type))
            .collect();
        // Some compilers list the entry point alone.
        let is_described =
            functions.iter().any(|function| name == entry_point || function.0 != entry_point);
        let signature =
            is_described.then(|| choose(&functions, name, arguments.len())).transpose()?;
        let values = arguments.read(Dialect::Legacy, signature.map(|it| it.1), contracts)?;

        let mut script = ScriptBuilder::new(Dialect::Legacy);
        if name == entry_point {
            script.push_all(&values).op_with(legacy::APPCALL, &hash.0);
        } else {
            script.call(hash, name, &values);
        }
        let return_type = signature.map(|signature| signature.2);
        let operation =
            if name == entry_point { arguments.first_text().unwrap_or(name) } else { name };
        let fails_by_false = (is_transfer(operation) && return_type != Some(ParameterType::Void))
            .then(|| operation.to_owned());
        Ok(Self { script: script.finish(), return_type, fails_by_false })
    }
}

/// A program's NEF file, or one with only its script.
pub(crate) fn nef_of(program: &Program) -> Nef {
    program.nef.clone().unwrap_or_else(|| Nef { script: program.script.to_vec(), ..Nef::default() })
}

/// An N3 contract that is to be deployed.
pub(crate) struct ContractFiles {
    pub nef: Nef,
    pub manifest: Manifest,
    /// What its `_deploy` is given.
    data: Option<Argument>,
}

impl ContractFiles {
    pub(crate) fn new(
        program: &Program,
        manifest: Manifest,
        data: Arguments<'_>,
        contracts: ContractNames<'_>,
    ) -> Result<Self> {
        ensure!(data.len() <= 1, "_deploy takes one argument; give several as a JSON array");
        Ok(Self {
            nef: nef_of(program),
            manifest,
            data: data.read(Dialect::N3, None, contracts)?.pop(),
        })
    }

    fn call(&self, contract: Hash160, method: &str, data: Option<Argument>) -> Result<Vec<u8>> {
        let arguments = [Argument::Bytes(self.nef.to_bytes()?), self.manifest.to_json()[..].into()];
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(contract, method, &arguments.into_iter().chain(data).collect::<Vec<_>>());
        Ok(script.finish())
    }

    pub(crate) fn deployment(&self) -> Result<Vec<u8>> {
        self.call(*MANAGEMENT, "deploy", self.data.clone())
    }

    /// Asks a deployed contract to replace itself with this.
    pub(crate) fn update_of(&self, contract: Hash160, deployed: &Manifest) -> Result<Vec<u8>> {
        let takes_data = deployed.method("update", 3).is_some();
        ensure!(
            takes_data || (self.data.is_none() && deployed.method("update", 2).is_some()),
            "the deployed contract has no method update that takes these arguments"
        );
        self.call(
            contract,
            "update",
            takes_data.then(|| self.data.clone().unwrap_or(Argument::Null)),
        )
    }
}
