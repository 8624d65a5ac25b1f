//! Static fields, and when a class's initialiser runs.

use cafebabe::{
    ClassAccessFlags, FieldInfo, MethodAccessFlags, attributes::AttributeData, bytecode::Opcode,
};

use super::{
    classes::{Class, Method, plain},
    contract::abi_type,
    method::MethodTranslator,
    program::{Task, Translator, constant, item_type},
};
use crate::{
    error::Result,
    front::class_setup,
    ir::{Builder, Const, FunctionId, Op, Static, StaticId},
};

fn initializer<'a>(class: &'a Class<'a>) -> Option<Method<'a>> {
    class.method("<clinit>", "()V")
}

fn opcodes<'a>(method: Method<'a>) -> impl Iterator<Item = &'a Opcode<'a>> {
    let bytecode = method.code().and_then(|it| it.bytecode.as_ref());
    bytecode.into_iter().flat_map(|it| &it.opcodes).map(|it| &it.1)
}

/// Whether an initialiser only sets its own class's fields, so that running it early, or never, is
/// unobservable.
fn is_self_contained(initializer: Method<'_>) -> bool {
    use Opcode::*;
    let class = initializer.class;
    let is_enum = class.is(ClassAccessFlags::ENUM);
    let is_private = |opcode: &Opcode<'_>| match opcode {
        Getstatic(field) | Putstatic(field) => {
            plain(&field.class_name) == class.name
                && class.file.fields.iter().any(|it| it.name == field.name_and_type.name)
        }
        Invokespecial(_) => is_enum,
        Invokestatic(method) => is_enum && method.name_and_type.name == "$values",
        Invokevirtual(method) => method.name_and_type.name == "desiredAssertionStatus",
        Invokeinterface(..) | Invokedynamic(_) | Athrow => false,
        _ => true,
    };
    opcodes(initializer).all(is_private)
}

impl<'a> Translator<'a, '_> {
    /// Whether a class is initialised exactly at its first use, as on the JVM. Other classes are
    /// initialised when a call starts, which is cheaper. The contract's own class is used by every
    /// call.
    fn is_late(&self, class: &'a Class<'a>) -> bool {
        let reaches_out = |class: &'a Class<'a>| {
            class.is_users
                && class.name != self.contract.name
                && initializer(class).is_some_and(|it| !is_self_contained(it))
        };
        if !class.is(ClassAccessFlags::SYNTHETIC) {
            return reaches_out(class);
        }
        // `javac` generates such classes for the tables of switches, and they only read enums.
        initializer(class).into_iter().flat_map(opcodes).any(|opcode| {
            matches!(opcode, Opcode::Invokestatic(values)
                if self.classes.get(&plain(&values.class_name)).is_ok_and(reaches_out))
        })
    }

    /// The index of the group of initializers that sets up `class`'s statics when a call starts.
    pub fn group(&mut self, class: &'a Class<'a>) -> Result<usize> {
        if !self.groups.contains_key(&class.name[..]) {
            let mut steps = Vec::new();
            if class.name == self.contract.name {
                steps.extend(self.late_initializer(&class.name)?);
            }
            if let Some(method) = initializer(class).filter(|_| !self.is_late(class)) {
                steps.push(self.require(Task::Method(method))?);
            }
            self.groups.insert(&class.name, self.work.program.initializers.len());
            self.work.program.initializers.push(steps);
        }
        Ok(self.groups[&class.name[..]])
    }

    pub fn static_of(
        &mut self,
        class: &'a Class<'a>,
        field: &'a FieldInfo<'a>,
    ) -> Result<StaticId> {
        if let Some(&id) = self.statics.get(&(&class.name[..], &field.name[..])) {
            return Ok(id);
        }
        let descriptor = plain(&field.descriptor);
        let given = field.attributes.iter().find_map(|it| {
            if let AttributeData::ConstantValue(value) = &it.data { Some(value) } else { None }
        });
        let default = match given.map(constant).transpose()? {
            Some(number) if descriptor == "Z" => (number.as_truth() == Some(true)).into(),
            other => other.unwrap_or(Const::default_of(item_type(&descriptor))),
        };
        let label = Some((field.name.to_string(), abi_type(self.classes, &descriptor)?));
        let group = self.group(class)?;
        let id = self.add_static(Static { label, default, group });
        self.statics.insert((&class.name, &field.name), id);
        Ok(id)
    }

    fn add_static(&mut self, new: Static) -> StaticId {
        self.work.program.statics.push(new);
        StaticId(self.work.program.statics.len() - 1)
    }

    /// The initialiser of the nearest lazily initialised class among `class` and its superclasses.
    fn late_initializer(&mut self, class: &str) -> Result<Option<FunctionId>> {
        // A superclass that is missing is refused only where a member of it is needed.
        let ancestors = self.classes.ancestors(class).unwrap_or_default();
        let method = ancestors.into_iter().find(|it| self.is_late(it)).and_then(initializer);
        method.map(|it| self.require(Task::Initialize(it))).transpose()
    }

    /// Runs the late initialisers of `class` and its superclasses, unless they have started.
    pub fn initialize(&mut self, code: &mut Builder, class: &str) -> Result<()> {
        self.late_initializer(class)?.into_iter().for_each(|it| code.effect(Op::Call(it), &[]));
        Ok(())
    }

    pub fn write_initialization(&mut self, initializer: Method<'a>) -> Result<Builder> {
        let class = initializer.class;
        let group = self.group(class)?;
        let state = self.add_static(Static { label: None, default: Const::Null, group });
        let base = class.file.super_class.as_ref().map(|it| self.late_initializer(&plain(it)));
        let steps = [base.transpose()?.flatten(), Some(self.require(Task::Method(initializer))?)];
        let mut code = self.work.builder(0, false);
        let fail = self.runtime("failInitialization")?;
        class_setup::write(&mut code, state, &class.show(), steps.into_iter().flatten(), fail);
        Ok(code)
    }
}

impl MethodTranslator<'_, '_, '_> {
    /// Called for each instruction that makes the JVM initialise a class.
    pub fn use_class(&mut self, class: &str) -> Result<()> {
        // Other methods can run on an object that came from a caller or from storage.
        let has_started = self.method.is(MethodAccessFlags::STATIC) || self.method.is_constructor();
        if has_started && self.method.class.name == class {
            return Ok(());
        }
        self.program.initialize(&mut self.code, class)
    }
}
