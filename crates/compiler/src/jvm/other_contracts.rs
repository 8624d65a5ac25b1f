//! Calls of other contracts, which are the native methods of a `ContractInterface`.

use cafebabe::{MethodAccessFlags, attributes::AttributeData};
use pila_neo_format::{Dialect, Hash160};

use super::{
    annotations::{self, Annotated},
    classes::{Classes, Method, split_descriptor},
    program::{Translator, constant},
    releases::READ_ONLY_CALLS,
};
use crate::{
    error::{Result, fail},
    front::literal::hash160,
    ir::{Builder, Const, External, Value},
};

const CONTRACT_INTERFACE: &str = "io/neow3j/devpack/contracts/ContractInterface";
const ALL_CALL_FLAGS: u8 = 15;

/// The hash of the native contract with this name in the devpack.
pub(super) fn native_hash<'a>(classes: &'a Classes<'a>, name: &str) -> Result<Hash160> {
    let constants = "io/neow3j/devpack/constants/NativeContract";
    let (_, field) = classes.field(constants, &format!("{name}ScriptHash"))?;
    for attribute in &field.attributes {
        if let AttributeData::ConstantValue(value) = &attribute.data
            && let Const::Bytes(text) = constant(value)?
        {
            return hash160(&String::from_utf8_lossy(&text), Dialect::N3);
        }
    }
    fail!("{name} is no native contract")
}

impl<'a> Translator<'a, '_> {
    /// Whether a method stands for one of another contract.
    pub fn is_of_other_contract(&self, method: Method<'_>) -> bool {
        method.is(MethodAccessFlags::NATIVE)
            && !self.is_defined_by_annotations(method)
            && self.classes.is_subtype(&method.class.name, CONTRACT_INTERFACE)
    }

    /// The first of `args` is the contract's hash.
    pub fn call_contract(
        &self,
        code: &mut Builder,
        method: Method<'_>,
        args: &[Value],
    ) -> Option<Value> {
        let declared = method.info.attributes.annotations("CallFlags");
        let call_flags = declared
            .first()
            .filter(|_| method.class.is_users || self.classes.release >= READ_ONLY_CALLS)
            .and_then(|it| annotations::bytes(it, "value").pop());
        let external = External::Method {
            name: method.info.name.to_string(),
            call_flags: call_flags.unwrap_or(ALL_CALL_FLAGS) & ALL_CALL_FLAGS,
        };
        code.emit(external, args, split_descriptor(method.descriptor).1 != "V")
    }

    /// Emits an `invokestatic` that names `class`. Before 3.18 the methods of other contracts were
    /// static, and that class told which contract was meant.
    pub fn call_static(
        &mut self,
        code: &mut Builder,
        class: &str,
        method: Method<'a>,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let is_get_hash = method.class.name == CONTRACT_INTERFACE;
        if !is_get_hash && !self.is_of_other_contract(method) {
            return self.call(code, method, args);
        }
        let hash = code.constant(&self.hash_of(class)?.0[..]);
        Ok(if is_get_hash {
            Some(hash)
        } else {
            self.call_contract(code, method, &[&[hash], args].concat())
        })
    }

    fn hash_of(&self, class: &str) -> Result<Hash160> {
        for ancestor in self.classes.ancestors(class)? {
            if let Some(text) = ancestor.file.attributes.annotation_text("ContractHash") {
                return hash160(&text, Dialect::N3);
            }
            if let Some(name) = ancestor.name.strip_prefix("io/neow3j/devpack/contracts/")
                && let Ok(hash) = native_hash(self.classes, name)
            {
                return Ok(hash);
            }
        }
        fail!(
            "a static method of {} calls no particular contract; from devpack 3.18 on, make the method an instance method, and before that, call it on a class with @ContractHash",
            self.classes.get(class)?.show()
        )
    }
}
