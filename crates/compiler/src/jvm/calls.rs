//! Calls of methods: those with code, those that annotations define, and those of other contracts.

use cafebabe::{ClassAccessFlags, MethodAccessFlags, bytecode::Opcode, constant_pool::MemberRef};
use pila_neo_format::{
    Dialect,
    manifest::{ParameterType, Party},
};

use super::{
    annotations::{self, Annotated},
    booleans::box_to_boolean,
    classes::{MAX_ANCESTORS, Method, OBJECT, plain, split_descriptor, unavailable},
    handlers::Indexed,
    method::{Entry, MethodTranslator},
    other_contracts::native_hash,
    program::{Selector, Task, Translator},
    releases::UNCHECKED_HASHES,
};
use crate::{
    error::{Error, Result, fail},
    front::{
        literal::Literal,
        machine_code::{self, ArgumentOrder, notify},
    },
    ir::{Builder, FunctionId, Op, Prim, Value},
};

/// Whether a class is one of the JDK's interfaces that a lambda may implement. The library need not
/// have those.
pub(super) fn may_be_lambda(class: &str) -> bool {
    class.starts_with("java/util/function/")
        || ["java/lang/Runnable", "java/util/Comparator", "java/lang/Comparable"].contains(&class)
}

impl<'a> Translator<'a, '_> {
    /// A method of `pila.Runtime`, which holds what translated code calls.
    pub fn runtime(&mut self, name: &str) -> Result<FunctionId> {
        let method = self.classes.get("pila/Runtime")?.methods().find(|it| it.info.name == name);
        self.require(Task::Method(method.ok_or_else(|| unavailable(name))?))
    }

    /// Whether annotations define the method, so that its bytecode is ignored.
    pub fn is_defined_by_annotations(&self, method: Method<'_>) -> bool {
        ["Instruction", "Literal"]
            .iter()
            .any(|name| !method.info.attributes.annotations(name).is_empty())
    }

    /// How a method converts a literal argument: as its annotation says, or as the constructor does
    /// that it only forwards the argument to. Users declare other contracts with such constructors.
    fn literal_of(&self, method: Method<'a>) -> Option<Literal> {
        let handed_to = |method: &Method<'a>| {
            let opcodes = &method.code()?.bytecode.as_ref()?.opcodes[..];
            let [
                (_, Opcode::Aload(0)),
                (_, Opcode::Aload(1)),
                (_, Opcode::Invokespecial(next)),
                (_, Opcode::Return),
            ] = opcodes
            else {
                return None;
            };
            let class = plain(&next.class_name);
            let member = &next.name_and_type;
            let next =
                self.classes.find_method(&class, &member.name, &plain(&member.descriptor))?;
            (method.is_constructor() && next.is_constructor()).then_some(next)
        };
        let mut chain = std::iter::successors(Some(method), handed_to).take(MAX_ANCESTORS);
        chain.find_map(|it| annotations::literal(&it.info.attributes))
    }

    /// Emits a call. The constructor of a class that is a single item takes no `this`, and returns
    /// the item.
    pub fn call(
        &mut self,
        code: &mut Builder,
        method: Method<'a>,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let attributes = &method.info.attributes;
        let has_result = split_descriptor(method.descriptor).1 != "V"
            || (method.is_constructor() && self.classes.is_item(&method.class.name));
        if let (Some(literal), &[text]) = (self.literal_of(method), args) {
            return literal.convert(code, text).map(Some);
        }
        if let ("java/lang/String", "charAt", &[text, index]) =
            (&*method.class.name, &*method.info.name, args)
        {
            self.check_index(code, Indexed::Text, text, index)?;
        }
        if let ("java/lang/String", "charAt") | ("io/neow3j/devpack/ByteString", "get") =
            (&*method.class.name, &*method.info.name)
            && code.dialect == Dialect::Legacy
        {
            return Ok(code.emit(Op::ByteAt, args, has_result));
        }
        if self.is_defined_by_annotations(method) {
            if let (Some(expected), &[bytes]) = (self.asserted_size(method), args) {
                let size = code.value(Prim::Size, &[bytes]);
                let fits = code.with(Prim::NumEq, size, expected);
                code.effect(Prim::Assert, &[fits]);
            }
            let pieces = annotations::pieces(attributes)?;
            return machine_code::write(code, &pieces, ArgumentOrder::LastOnTop, args, has_result);
        }
        if method.code().is_some() {
            return Ok(code.emit(Op::Call(self.require(Task::Method(method))?), args, has_result));
        }
        if !self.is_of_other_contract(method) || method.is(MethodAccessFlags::STATIC) {
            fail!(
                "{} has no code; a native method needs @Instruction, or a class that extends ContractInterface",
                method.show()
            );
        }
        Ok(self.call_contract(code, method, args))
    }

    /// The size that a constructor asserts, in the releases that check hashes and keys.
    fn asserted_size(&self, method: Method<'_>) -> Option<usize> {
        let size = match method.class.name.strip_prefix("io/neow3j/devpack/")? {
            "Hash160" => 20,
            "Hash256" => 32,
            "ECPoint" => 33,
            _ => return None,
        };
        (method.is_constructor() && self.classes.release < UNCHECKED_HASHES).then_some(size)
    }

    pub fn call_virtual(
        &mut self,
        code: &mut Builder,
        selector: Selector,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let Selector { class, name, descriptor } = &selector;
        let classes = self.classes;
        let has_result = split_descriptor(descriptor).1 != "V";
        let method = classes.find_method(class, name, descriptor);
        if method.is_none() && !may_be_lambda(class) {
            return Err(unavailable(&format!("{class}.{name}")));
        }
        if classes.get(class).is_ok_and(|it| it.is_users) && !classes.is_item(class) {
            code.effect(Prim::Assert, &args[..1]);
        }
        let is_last =
            MethodAccessFlags::FINAL | MethodAccessFlags::PRIVATE | MethodAccessFlags::NATIVE;
        let has_no_subclass = classes.is_item(class)
            || classes.get(class).is_ok_and(|it| it.is(ClassAccessFlags::FINAL));
        match method {
            Some(method) if has_no_subclass || method.is(is_last) => {
                self.check_target(method, class)?;
                self.call(code, method, args)
            }
            _ => Ok(code.emit(Op::Call(self.require(Task::Virtual(selector))?), args, has_result)),
        }
    }
}

impl<'a> MethodTranslator<'_, 'a, '_> {
    pub fn pop_arguments(&mut self, params: &[&str]) -> Result<Vec<Value>> {
        let mut args = params
            .iter()
            .rev()
            .map(|descriptor| self.pop_as(descriptor))
            .collect::<Result<Vec<_>>>()?;
        args.reverse();
        Ok(args)
    }

    pub fn invoke(
        &mut self,
        opcode: &Opcode<'_>,
        member: &MemberRef<'_>,
        offset: usize,
    ) -> Result<()> {
        let class = plain(&member.class_name);
        let name = &*member.name_and_type.name;
        let descriptor = plain(&member.name_and_type.descriptor);
        let (params, result) = split_descriptor(&descriptor);
        let classes = self.program.classes;
        let mut args = self.pop_arguments(&params)?;
        let receiver =
            (!matches!(opcode, Opcode::Invokestatic(_))).then(|| self.pop_entry()).transpose()?;
        // The replacements for JDK classes call native contracts. The user cannot see those calls,
        // so their permissions are added automatically.
        if class.ends_with("/StdLib") && name != "<init>" && !self.method.class.is_users {
            self.program
                .description
                .permissions
                .push((Party::Contract(native_hash(classes, "StdLib")?), vec![name.into()]));
        }
        if name == "getCause" {
            self.program.discoveries.add(super::program::Discovery::RichExceptions);
        }
        if let Some(value) =
            self.review_library_call(&class, name, &descriptor, receiver.as_ref(), &args, offset)?
        {
            return self.push(value, result);
        }
        let value = match (receiver, name) {
            (Some(Entry::Event(event)), "fire") => {
                self.fire(&event, args);
                return Ok(());
            }
            (Some(unmade @ Entry::Unmade(_)), "<init>") => {
                return self.make_item(classes.method(&class, name, &descriptor)?, &args, &unmade);
            }
            (Some(_), "<init>") if class == OBJECT => None,
            (Some(array), "clone") if class.starts_with('[') => {
                let array = self.value_as(&array, "")?;
                Some(if class == "[B" {
                    self.code.with(Prim::Cat, array, "")
                } else {
                    self.code.value(Prim::Values, &[array])
                })
            }
            (receiver, _) => {
                args.splice(..0, receiver.map(|it| self.value_as(&it, "")).transpose()?);
                if matches!(opcode, Opcode::Invokestatic(_) | Opcode::Invokespecial(_)) {
                    let method = classes.method(&class, name, &descriptor)?;
                    if method.is_constructor() && method.class.name != class {
                        return Err(unavailable(&format!("{class}{descriptor}")));
                    }
                    self.program.check_target(method, &self.method.class.name)?;
                    if method.is(MethodAccessFlags::STATIC) {
                        self.use_class(&method.class.name)?;
                    }
                    if matches!(opcode, Opcode::Invokestatic(_)) {
                        self.program.call_static(&mut self.code, &class, method, &args)?
                    } else {
                        self.program.call(&mut self.code, method, &args)?
                    }
                } else {
                    let class = if class.starts_with('[') { OBJECT.into() } else { class };
                    self.program.call_virtual(
                        &mut self.code,
                        Selector { class, name: name.into(), descriptor: descriptor.clone() },
                        &args,
                    )?
                }
            }
        };
        let Some(value) = value else { return Ok(()) };
        let value = self.note_type(value, result);
        self.push(value, result)
    }

    fn fire(&mut self, event: &str, mut args: Vec<Value>) {
        let declared = self.program.description.events.iter().find(|it| it.name == event);
        for (arg, parameter) in
            args.iter_mut().zip(declared.into_iter().flat_map(|it| &it.parameters))
        {
            if parameter.kind == ParameterType::Boolean {
                *arg = box_to_boolean(&mut self.code, *arg);
            }
        }
        notify(&mut self.code, event, &args);
    }

    fn make_item(&mut self, constructor: Method<'a>, args: &[Value], unmade: &Entry) -> Result<()> {
        let item = self.program.call(&mut self.code, constructor, args)?.ok_or_else(|| {
            Error::new(format!(
                "{} must call a constructor that gives its value",
                self.method.show()
            ))
        })?;
        let descriptor: std::rc::Rc<str> = format!("L{};", constructor.class.name).into();
        self.stack
            .iter_mut()
            .filter(|it| *it == unmade)
            .for_each(|it| *it = Entry::Item(item, descriptor.clone()));
        if *unmade == Entry::Unmade(usize::MAX) {
            let local = self.local(0);
            local.1 = descriptor;
            let variable = local.0;
            self.code.store(variable, item);
        }
        Ok(())
    }
}
