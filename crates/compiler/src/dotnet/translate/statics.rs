//! Static fields and their initializers.

use pila_neo_format::manifest::ParameterType;

use super::{Discovery, Task, Translator, Writer, values::item_type};
use crate::{
    dotnet::{
        model::{Argument, Field, Method, Shape, Ty},
        read::flags,
    },
    error::{Result, fail},
    front::{class_setup, literal::Literal},
    ir::{Builder, Const, Exit, Op, Static, StaticId},
};

impl Translator<'_> {
    fn type_constructor(&self, ty: &Ty) -> Option<Method> {
        self.type_system.methods_named(ty, ".cctor").pop()
    }

    /// A constructor that the user wrote runs exactly when its type is first used. The contract's
    /// own type is used by every call.
    fn is_constructed_late(&self, ty: &Ty) -> bool {
        self.type_system.flags(ty) & flags::TYPE_BEFORE_FIELD_INIT == 0
            && ty != self.contract
            && self.type_constructor(ty).is_some()
    }

    /// The index of the group of initializers for `ty`'s statics.
    pub(super) fn group(&mut self, ty: &Ty) -> Result<usize> {
        if let Some(&group) = self.groups.get(ty) {
            return Ok(group);
        }
        let constructor = self.type_constructor(ty).filter(|_| !self.is_constructed_late(ty));
        let constructor = constructor.map(|it| self.require(Task::Method(it))).transpose()?;
        self.work.program.initializers.push(Vec::from_iter(constructor));
        Ok(*self.groups.entry(ty.clone()).or_insert(self.work.program.initializers.len() - 1))
    }

    fn add_static(
        &mut self,
        owner: &Ty,
        label: Option<(String, ParameterType)>,
        default: Const,
    ) -> Result<StaticId> {
        let group = self.group(owner)?;
        self.work.program.statics.push(Static { label, default, group });
        Ok(StaticId(self.work.program.statics.len() - 1))
    }

    pub(super) fn static_of(&mut self, field: &Field) -> Result<StaticId> {
        if let Some(&id) = self.statics.get(field) {
            return Ok(id);
        }
        let shape = self.type_system.shape(&field.ty)?;
        let initial = self.initial_value(field)?;
        let needs_allocation =
            shape == Shape::Struct || self.discoveries.has(Discovery::BoxedStatic(field.clone()));
        let default = if needs_allocation {
            Const::Null
        } else {
            initial.unwrap_or(Const::default_of(item_type(shape)))
        };
        let label =
            (self.type_system.field_name(field).into(), self.type_system.abi_type(&field.ty)?);
        let id = self.add_static(&field.owner, Some(label), default)?;
        self.statics.insert(field.clone(), id);
        if needs_allocation {
            let allocation = self.require(Task::Allocate(field.clone()))?;
            let group = self.group(&field.owner)?;
            self.work.program.initializers[group].insert(0, allocation);
        }
        Ok(id)
    }

    /// The initial value that an attribute such as `[Hash160]` gives a field. As under nccs, bytes
    /// are a ByteString even in a `byte[]` field.
    pub(super) fn initial_value(&self, field: &Field) -> Result<Option<Const>> {
        let type_system = self.type_system;
        for attribute in type_system.attributes(field.assembly, field.token())? {
            let kind = match type_system.attribute_name(&attribute) {
                "InitialValue" => match type_system.arguments(&attribute)?[..] {
                    [_, Argument::Int(code)] => {
                        let kinds = type_system
                            .enum_members(&type_system.framework("ContractParameterType"))?;
                        kinds.iter().find(|it| it.1 == code).map_or("", |it| it.0).into()
                    }
                    _ => type_system.abi_type(&field.ty)?.to_string(),
                },
                name @ ("Hash160" | "PublicKey" | "ByteArray" | "Integer" | "String") => {
                    name.into()
                }
                _ => continue,
            };
            let literal = match &kind[..] {
                "Hash160" => Literal::Hash160,
                "Hash256" => Literal::Sized(32),
                "PublicKey" => Literal::PublicKey,
                "ByteArray" | "Signature" => Literal::Hex,
                "Integer" => Literal::Integer,
                "Boolean" => Literal::Boolean,
                "String" => Literal::Text,
                _ => fail!(
                    "{} cannot be given an initial value of the type {kind}",
                    type_system.field_name(field)
                ),
            };
            let text =
                type_system.arguments(&attribute)?.first().map_or("", Argument::text).to_owned();
            return literal
                .parse(&text, self.dialect)
                .map(Some)
                .map_err(|error| error.about(type_system.field_name(field)));
        }
        Ok(None)
    }

    pub(super) fn write_allocation(&mut self, field: &Field) -> Result<Builder> {
        let (id, initial) = (self.static_of(field)?, self.initial_value(field)?);
        let is_boxed = self.discoveries.has(Discovery::BoxedStatic(field.clone()));
        let mut out = self.writer(0, false);
        let value = match initial {
            Some(constant) => out.code.constant(constant),
            None => out.default(&field.ty)?,
        };
        let value = if is_boxed { out.code.array(&[value]) } else { value };
        out.code.effect(Op::StoreStatic(id), &[value]);
        out.code.exit(Exit::Return(None));
        Ok(out.code)
    }

    pub(super) fn write_construction(&mut self, ty: &Ty) -> Result<Builder> {
        let state = self.add_static(ty, None, Const::Null)?;
        let constructor =
            self.type_constructor(ty).map(|it| self.require(Task::Method(it))).transpose()?;
        let fail =
            self.require(Task::Method(self.type_system.runtime("FailInitialization", &[])?))?;
        let mut code = self.writer(0, false).code;
        class_setup::write(&mut code, state, &self.type_system.show(ty), constructor, fail);
        Ok(code)
    }
}

impl Writer<'_, '_> {
    /// Runs `ty`'s static constructor, if it is one that waits for its type's first use.
    pub fn construct_type(&mut self, ty: &Ty) -> Result<()> {
        if self.program.is_constructed_late(ty) {
            let function = self.program.require(Task::Construct(ty.clone()))?;
            self.code.effect(Op::Call(function), &[]);
        }
        Ok(())
    }
}
