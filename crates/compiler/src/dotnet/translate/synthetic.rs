//! Functions that have no IL of their own: entries, and what attributes put around a method.

use pila_neo_format::{Dialect, ItemType, manifest::ParameterType};

use super::{Task, Translator, Writer, method};
use crate::{
    dotnet::model::{Argument, Attribute, Method, Ty},
    error::{Error, Result, fail},
    front::machine_code::notify,
    ir::{Builder, Const, Exit, Op, Prim, Value},
};

const MODIFIER: &str = "Neo.SmartContract.Framework.Attributes.ModifierAttribute";

impl Translator<'_> {
    pub(super) fn write_entry(&mut self, method: &Method) -> Result<Builder> {
        let type_system = self.type_system;
        let contract = self.contract;
        let signature = self.type_system.signature(method)?;
        let mut out = self.writer(signature.params.len(), signature.has_result());
        let mut args = out.code.params();
        if signature.has_this {
            let Some(constructor) = type_system.method_with(contract, ".ctor", &[]) else {
                fail!(
                    "it runs on a new instance, so {} needs a constructor without parameters",
                    type_system.show(contract)
                )
            };
            args.insert(0, out.construct(&constructor, &[])?);
        }
        let result = out.call(method, &args)?.map(|it| out.flatten_tuple(&signature.result, it));
        out.code.exit(Exit::Return(result));
        Ok(out.code)
    }

    pub(super) fn write_raise(&mut self, name: &str, count: usize) -> Builder {
        let mut code = self.work.builder(count, false);
        let args = code.params();
        notify(&mut code, name, &args);
        code.exit(Exit::Return(None));
        code
    }

    pub(super) fn write_method(&mut self, method: &Method) -> Result<Builder> {
        let type_system = self.type_system;
        let signature = self.type_system.signature(method)?;
        let attributes = type_system.method_attributes(method)?;
        let inherited =
            if method.is_users() { type_system.inherited_attributes(method)? } else { Vec::new() };
        let modifiers: Vec<_> = attributes
            .iter()
            .chain(&inherited)
            .filter(|it| type_system.derives_from(&it.ty, MODIFIER))
            .collect();
        let stored =
            type_system.attribute(&attributes, "Stored")?.filter(|_| self.dialect == Dialect::N3);
        let has_body = type_system.assemblies[method.assembly].body(method.row)?.is_some();
        if has_body && modifiers.is_empty() && stored.is_none() {
            return method::translate(self, method);
        }
        let mut out = self.writer(signature.arity(), signature.has_result());
        let args = out.code.params();
        let mut instances = Vec::new();
        for modifier in modifiers {
            instances.push((out.instance_of(modifier)?, &modifier.ty));
            out.call_modifier(instances[instances.len() - 1], "Enter")?;
        }
        let result = match stored {
            _ if !has_body => out.call_extern(method, &args, signature.has_result())?,
            Some(key) => out.access_stored(method, key.first(), &args)?,
            None => {
                let body = out.program.require(Task::Body(method.clone()))?;
                out.code.emit(Op::Call(body), &args, signature.has_result())
            }
        };
        instances.into_iter().try_for_each(|instance| out.call_modifier(instance, "Exit"))?;
        out.code.exit(Exit::Return(result));
        Ok(out.code)
    }
}

impl Writer<'_, '_> {
    fn instance_of(&mut self, attribute: &Attribute<'_>) -> Result<Value> {
        let constructor = self.type_system.attribute_constructor(attribute)?;
        let arguments = self.type_system.arguments(attribute)?;
        let types = self.type_system.signature(&constructor)?.params;
        let args: Vec<_> = arguments
            .iter()
            .zip(&types)
            .map(|(argument, ty)| self.argument(argument, ty))
            .collect();
        self.construct(&constructor, &args)
    }

    fn argument(&mut self, argument: &Argument, ty: &Ty) -> Value {
        match argument {
            Argument::Null => self.code.constant(Const::Null),
            Argument::Bool(value) => self.code.constant(*value),
            Argument::Int(value) => self.code.constant(*value),
            Argument::Text(text) => self.string_literal(text),
            Argument::Array(items) if self.type_system.is_buffer(ty) => {
                let bytes = items
                    .iter()
                    .map(|it| if let Argument::Int(byte) = it { *byte as u8 } else { 0 });
                self.code.buffer(bytes.collect::<Vec<_>>())
            }
            Argument::Array(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| self.argument(item, &Ty::Null)).collect();
                self.code.array(&items)
            }
        }
    }

    fn call_modifier(&mut self, (instance, class): (Value, &Ty), name: &str) -> Result<()> {
        let declared = self.type_system.method_with(
            &self.type_system.framework("Attributes.ModifierAttribute"),
            name,
            &[],
        );
        let method =
            declared.map(|it| self.type_system.implementation(class, &it)).transpose()?.flatten();
        self.call(&method.ok_or_else(|| Error::damaged("a modifier lacks a method"))?, &[instance])
            .map(drop)
    }

    /// The getter or setter of a `[Stored]` property. What is not stored yet reads as its initial value.
    fn access_stored(
        &mut self,
        accessor: &Method,
        key: Option<&Argument>,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let signature = self.type_system.signature(accessor)?;
        let key = self.code.constant(match key {
            Some(Argument::Int(byte)) => vec![*byte as u8],
            Some(text) => text.text().into(),
            None => type_system.method_name(accessor).get(4..).unwrap_or_default().into(),
        });
        let ty = signature.params.first().unwrap_or(&signature.result);
        let kind = type_system.abi_type(ty)?;
        // nccs goes by the type's name, so it serialises these although they are Integers.
        let is_other_number = type_system.is_enum(ty)
            || matches!(type_system.name(ty), "System.Char" | "System.Nullable`1");
        let is_raw = !type_system.is_buffer(ty)
            && !is_other_number
            && !matches!(
                kind,
                ParameterType::Boolean
                    | ParameterType::Array
                    | ParameterType::Map
                    | ParameterType::Any
            );
        let through_std_lib = |this: &mut Self, name: &str, value: Value| match type_system
            .methods_named(&type_system.framework("Native.StdLib"), name)
            .pop()
        {
            Some(method) if !is_raw => this.call_for_value(&method, &[value]),
            _ => Ok(value),
        };
        let storage = |name: &str, count: usize| {
            let params = vec![type_system.framework("ByteString"); count];
            let method =
                type_system.method_with(&type_system.framework("Services.Storage"), name, &params);
            method.ok_or_else(|| Error::new(format!("the framework lacks Storage.{name}")))
        };
        if let (false, Some(&value)) = (signature.has_result(), args.last()) {
            let bytes = through_std_lib(self, "Serialize", value)?;
            return self.call(&storage("Put", 2)?, &[key, bytes]);
        }
        let bytes = self.call_for_value(&storage("Get", 1)?, &[key])?;
        let initial = self.program.require(Task::Body(accessor.clone()))?;
        let is_missing = self.code.value(Prim::IsNull, &[bytes]);
        let join = self.code.new_block();
        self.code.when(is_missing, true, |code| {
            let value = code.value(Op::Call(initial), args);
            code.jump(join, &[value]);
        });
        let value = match kind {
            ParameterType::Integer if is_raw => {
                self.code.value(Op::Convert(ItemType::Integer), &[bytes])
            }
            _ => through_std_lib(self, "Deserialize", bytes)?,
        };
        self.code.jump(join, &[value]);
        self.code.block = join;
        Ok(Some(self.code.add_param(join)))
    }
}
