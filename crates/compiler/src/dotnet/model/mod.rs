//! The type system: the types and members of all assemblies, with generics instantiated.

mod attributes;
mod hierarchy;
mod members;
mod types;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

pub(super) use attributes::{Argument, Attribute};
pub(super) use members::{Field, Method, Signature};
pub(super) use types::{Context, Shape, Ty, TypeId};

use super::{
    nccs::Rules,
    read::{Assembly, Token, TypeDef},
};
use crate::{
    Placeholders,
    error::{Error, Result},
    front::placeholders,
};

/// The assemblies come in this order, and then the user's.
const CORE: usize = 0;
const FRAMEWORK: usize = 1;

pub(super) const FRAMEWORK_NAMESPACE: &str = "Neo.SmartContract.Framework";

/// The framework's namespace, and those in which releases before 3.7 had hashes, keys and ABI types.
const FRAMEWORK_NAMESPACES: [&str; 4] =
    [FRAMEWORK_NAMESPACE, "Neo.SmartContract", "Neo.Cryptography.ECC", "Neo"];

pub(super) struct TypeSystem<'a> {
    pub assemblies: Vec<Assembly<'a>>,
    pub nccs: Rules,
    placeholders: &'a Placeholders,
    shapes: RefCell<HashMap<TypeId, Shape>>,
    references: RefCell<HashMap<(usize, Token), Ty>>,
    layouts: RefCell<HashMap<Ty, Rc<[Field]>>>,
}

impl<'a> TypeSystem<'a> {
    pub fn new(assemblies: Vec<Assembly<'a>>, nccs: Rules, placeholders: &'a Placeholders) -> Self {
        Self {
            assemblies,
            nccs,
            placeholders,
            shapes: Default::default(),
            references: Default::default(),
            layouts: Default::default(),
        }
    }

    pub fn definition(&self, id: TypeId) -> &TypeDef {
        &self.assemblies[id.assembly].types[id.row]
    }

    pub fn user_assemblies(&self) -> &[Assembly<'a>] {
        &self.assemblies[FRAMEWORK + 1..]
    }

    /// The types that the user's assemblies define, those with type parameters aside.
    pub fn user_types(&self) -> impl Iterator<Item = Ty> {
        let ids = self.assemblies.iter().enumerate().skip(FRAMEWORK + 1);
        let ids = ids.flat_map(|(assembly, it)| {
            (1..it.types.len()).map(move |row| TypeId { assembly, row })
        });
        ids.filter(|&id| self.definition(id).generic_count == 0).map(Ty::from)
    }

    fn find(&self, assembly: usize, name: &str) -> Option<TypeId> {
        self.assemblies[assembly].types_by_name.get(name).map(|&row| TypeId { assembly, row })
    }

    /// A type of the base library, by its full name.
    pub fn core(&self, name: &str) -> Ty {
        self.find(CORE, name).map_or_else(|| Ty::Missing(name.into()), Ty::from)
    }

    /// A type of the framework, by its name within that namespace.
    pub fn framework(&self, name: &str) -> Ty {
        let found = FRAMEWORK_NAMESPACES
            .iter()
            .find_map(|it| self.find(FRAMEWORK, &format!("{it}.{name}")));
        found.map_or_else(|| Ty::Missing(format!("{FRAMEWORK_NAMESPACE}.{name}").into()), Ty::from)
    }

    /// The text that a string literal stands for, which is its own unless it is a placeholder.
    pub fn fill(&self, literal: &str) -> Result<String> {
        placeholders::fill(literal, self.placeholders).map(Into::into)
    }

    /// A static method of `Pila.Runtime`, which holds what translated code calls.
    pub fn runtime(&self, name: &str, type_args: &[Ty]) -> Result<Method> {
        let method =
            self.methods(&self.core("Pila.Runtime")).find(|it| self.method_name(it) == name);
        let method = method
            .ok_or_else(|| Error::new(format!("the base library lacks Pila.Runtime.{name}")))?;
        Ok(Method { args: type_args.into(), ..method })
    }
}

impl TypeId {
    pub fn is_users(self) -> bool {
        self.assembly > FRAMEWORK
    }
}
