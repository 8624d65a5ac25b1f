//! A contract's description, as a front end produces it: everything besides its code.

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    manifest::{Event, Method, Parameter, ParameterType, Party},
};
use serde_json::{Map, Value as Json};

use super::dispatch::abort;
use crate::{
    error::{Error, Result, fail},
    ir::{Builder, Const, Exit, FunctionId, Op, Prim, Program},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub name: String,
    /// The name of the contract's class, with its namespace.
    pub owner: String,
    /// On N3 these are the program's entries. Their offsets are not known yet.
    pub methods: Vec<Method>,
    pub events: Vec<Event>,
    pub standards: Vec<String>,
    /// The permissions. An empty list of methods permits all methods.
    pub permissions: Vec<(Party, Vec<String>)>,
    /// Whether to also permit the contracts that are called through method tokens.
    pub permits_tokens: bool,
    pub trusts: Vec<Party>,
    /// The manifest's `extra`, or Legacy's `metadata`.
    pub extra: Map<String, Json>,
    pub source_url: String,
}

pub(crate) struct Contract {
    pub program: Program,
    pub description: Description,
}

/// What a front end made of one contract's class.
pub(crate) struct Translated {
    pub name: String,
    /// The name of the class, with its namespace.
    pub class: String,
    /// The name of the assembly's input.
    pub input: Option<String>,
    pub contract: Result<Contract>,
}

pub(crate) fn party(text: &str) -> Result<Party> {
    let hash = || super::literal::hash160(text, Dialect::N3).map(Party::Contract);
    match text.parse().or_else(|error: String| hash().map_err(|_| Error::new(error)))? {
        Party::Group(key) if !super::literal::is_public_key(&key) => {
            fail!(
                "the group {text} is not a point of secp256r1, so the chain would refuse the manifest"
            )
        }
        party => Ok(party),
    }
}

pub(crate) fn parameters(list: &[(String, ParameterType)]) -> Vec<Parameter> {
    list.iter().map(|(name, kind)| Parameter { name: name.clone(), kind: *kind }).collect()
}

impl Description {
    pub fn check_methods(&self) -> Result<()> {
        let signatures = self.methods.iter().map(|method| (&method.name, method.parameters.len()));
        if let Some((name, count)) = signatures.duplicates().next() {
            fail!(
                "two public methods are both {name} with {count} parameters, which callers cannot tell apart; rename one"
            );
        }
        let is_reserved = |it: &&Method| {
            it.name.starts_with('_') && (it.name != "_deploy" || it.parameters.len() != 2)
        };
        if let Some(method) = self.methods.iter().find(is_reserved) {
            fail!(
                "no public method but _deploy(data, update) may begin with _, and {} does",
                method.name
            );
        }
        if self
            .methods
            .iter()
            .any(|it| it.name == "_deploy" && it.return_type != ParameterType::Void)
        {
            fail!("_deploy must return nothing, or no deployment of the contract can succeed");
        }
        if self.methods.is_empty() {
            fail!("the contract has no public method");
        }
        Ok(())
    }

    /// Adds an event, unless it is already declared.
    pub fn add_event(&mut self, event: Event) -> Result<()> {
        let kinds = |event: &Event| event.parameters.iter().map(|it| it.kind).collect::<Vec<_>>();
        match self.events.iter().find(|it| it.name == event.name) {
            Some(other) if kinds(other) != kinds(&event) => {
                fail!("two events with different parameters are both named {}", event.name)
            }
            Some(_) => {}
            None => self.events.push(event),
        }
        Ok(())
    }
}

impl Contract {
    /// Gives a Legacy contract that has no `Main` the usual one, which calls a method by its name.
    pub fn add_main(&mut self) {
        let mut builder = Builder::new(Dialect::Legacy, "Main".into(), 2, true);
        let params = builder.params();
        let entries: Vec<FunctionId> = std::mem::take(&mut self.program.entries);
        for (method, entry) in self.description.methods.iter().zip(entries) {
            let is_named = builder.with(Prim::Equal, params[0], method.name.as_str());
            builder.when(is_named, true, |builder| {
                let count = builder.value(Prim::Size, &params[1..]);
                let has_count = builder.with(Prim::NumEq, count, method.parameters.len());
                builder.when(has_count, true, |builder| {
                    let args: Vec<_> = (0..method.parameters.len())
                        .map(|index| builder.peek(params[1], index))
                        .collect();
                    let result = builder.emit(
                        Op::Call(entry),
                        &args,
                        method.return_type != ParameterType::Void,
                    );
                    let result = result.unwrap_or_else(|| builder.constant(Const::Null));
                    builder.exit(Exit::Return(Some(result)));
                });
            });
        }
        abort(&mut builder, "no such method");
        let parameters = parameters(&[
            ("operation".into(), ParameterType::String),
            ("arguments".into(), ParameterType::Array),
        ]);
        let main = Method {
            name: "Main".into(),
            parameters,
            return_type: ParameterType::ByteArray,
            offset: 0,
            safe: false,
        };
        self.description.methods.insert(0, main);
        self.program.entries = vec![self.program.add(builder.finish())];
    }
}
