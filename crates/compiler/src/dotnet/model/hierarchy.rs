//! Base classes, interfaces, and which method a virtual call reaches.

use super::{Context, Method, Shape, Ty, TypeSystem};
use crate::{
    dotnet::read::flags,
    error::{Result, fail},
};

const MAX_ANCESTORS: usize = 64;
const MAX_INTERFACES: usize = 256;

impl TypeSystem<'_> {
    pub fn base(&self, ty: &Ty) -> Result<Option<Ty>> {
        match ty {
            Ty::Array(_) | Ty::Grid(..) => Ok(Some(self.core("System.Array"))),
            Ty::Named(id, args) => self
                .definition(*id)
                .base
                .map(|base| self.resolve_type(Context::new(id.assembly, args), base))
                .transpose(),
            _ => Ok(None),
        }
    }

    /// A type and its base classes, nearest first.
    pub fn ancestors(&self, ty: &Ty) -> Result<Vec<Ty>> {
        let mut all = vec![ty.clone()];
        while let Some(base) = self.base(&all[all.len() - 1])? {
            if all.len() == MAX_ANCESTORS {
                fail!("{} has more than {MAX_ANCESTORS} base classes", self.show(ty));
            }
            all.push(base);
        }
        Ok(all)
    }

    pub fn derives_from(&self, ty: &Ty, name: &str) -> bool {
        self.ancestors(ty).is_ok_and(|all| all.iter().any(|it| self.name(it) == name))
    }

    fn own_interfaces(&self, ty: &Ty) -> Result<Vec<Ty>> {
        let Some(id) = ty.id() else { return Ok(Vec::new()) };
        self.definition(id)
            .interfaces
            .iter()
            .map(|&it| self.resolve_type(Context::new(id.assembly, ty.args()), it))
            .collect()
    }

    /// All interfaces that a type implements, directly or through its bases and other interfaces.
    pub fn interfaces(&self, ty: &Ty) -> Result<Vec<Ty>> {
        let mut all = Vec::new();
        let mut pending = self.ancestors(ty)?;
        while let Some(next) = pending.pop() {
            for interface in self.own_interfaces(&next)? {
                if !all.contains(&interface) {
                    all.push(interface.clone());
                    pending.push(interface);
                }
            }
            if all.len() > MAX_INTERFACES {
                fail!("{} has more than {MAX_INTERFACES} interfaces", self.show(ty));
            }
        }
        Ok(all)
    }

    /// Whether two types are the same, or are variants of one generic type that differ only in
    /// reference types.
    fn stands_for(&self, ty: &Ty, wanted: &Ty) -> bool {
        let is_class = |it: &Ty| self.shape(it).is_ok_and(|shape| shape == Shape::Reference);
        let are_related = |a: &Ty, b: &Ty| {
            let descends = |a: &Ty, b: &Ty| {
                self.ancestors(a).is_ok_and(|all| all.contains(b)) || self.is_interface(b)
            };
            is_class(a) && is_class(b) && (descends(a, b) || descends(b, a))
        };
        ty == wanted
            || (ty.id().is_some_and(|id| Some(id) == wanted.id() && self.definition(id).is_variant)
                && ty.args().iter().zip(wanted.args()).all(|(a, b)| a == b || are_related(a, b)))
    }

    pub fn is_subtype(&self, ty: &Ty, of: &Ty) -> Result<bool> {
        let all = if self.is_interface(of) { self.interfaces(ty)? } else { self.ancestors(ty)? };
        Ok(self.name(of) == "System.Object"
            || all.iter().chain([ty]).any(|it| self.stands_for(it, of)))
    }

    /// The method that `ty` declares as an explicit override of `declared`.
    fn explicit_override(&self, ty: &Ty, declared: &Method) -> Result<Option<Method>> {
        let Some(id) = ty.id() else { return Ok(None) };
        let context = Context::new(id.assembly, ty.args());
        for &(body, overridden) in &self.definition(id).overrides {
            // It may override a method of an interface that the base library lacks.
            let Ok(it) = self.resolve_method(context, overridden) else { continue };
            if (it.assembly, it.row) == (declared.assembly, declared.row)
                && self.stands_for(&it.owner, &declared.owner)
            {
                let body = self.resolve_method(context, body)?;
                return Ok(Some(Method { owner: ty.clone(), args: declared.args.clone(), ..body }));
            }
        }
        Ok(None)
    }

    /// The method of `ty`'s own with the name and signature of `declared`.
    fn method_matching(&self, ty: &Ty, declared: &Method) -> Result<Option<Method>> {
        let wanted = self.signature(declared)?;
        let candidates = self.methods_named(ty, self.method_name(declared)).into_iter();
        let mut candidates = candidates.map(|it| Method { args: declared.args.clone(), ..it });
        let takes_part =
            |it: &Method| self.method_flags(it) & (flags::METHOD_VIRTUAL | flags::STATIC) != 0;
        Ok(candidates.find(|it| takes_part(it) && self.signature(it).is_ok_and(|it| it == wanted)))
    }

    /// The method that a call of `declared` reaches on an object of class `receiver`, unless that
    /// method is abstract.
    pub fn implementation(&self, receiver: &Ty, declared: &Method) -> Result<Option<Method>> {
        let ancestors = self.ancestors(receiver)?;
        let mut found = match self.is_interface(&declared.owner) {
            true => self.interface_method(receiver, &ancestors, declared)?,
            false => declared.clone(),
        };
        let below = ancestors.iter().position(|it| *it == found.owner).unwrap_or(0);
        let mut is_hidden = false;
        for class in ancestors[..below].iter().rev() {
            if let Some(method) = self.explicit_override(class, &found)? {
                found = method;
                is_hidden = false;
            } else if let Some(method) = self.method_matching(class, &found)? {
                is_hidden |= self.method_flags(&method) & flags::METHOD_NEW_SLOT != 0;
                found = if is_hidden { found } else { method };
            }
        }
        Ok(Some(found).filter(|it| self.method_flags(it) & flags::METHOD_ABSTRACT == 0))
    }

    fn interface_method(
        &self,
        receiver: &Ty,
        ancestors: &[Ty],
        declared: &Method,
    ) -> Result<Method> {
        for (index, class) in ancestors.iter().enumerate() {
            let Some(owner) = self
                .own_interfaces(class)?
                .into_iter()
                .find(|it| self.stands_for(it, &declared.owner))
            else {
                continue;
            };
            let declared = Method { owner, ..declared.clone() };
            for class in &ancestors[index..] {
                if let Some(method) = self
                    .explicit_override(class, &declared)?
                    .or(self.method_matching(class, &declared)?)
                {
                    return Ok(method);
                }
            }
        }
        // Otherwise, the default implementation in the most derived interface that has one.
        let mut best = declared.clone();
        for interface in self.interfaces(receiver)? {
            if let Some(method) = self.explicit_override(&interface, declared)?
                && self.is_subtype(&interface, &best.owner)?
            {
                best = method;
            }
        }
        Ok(best)
    }
}
