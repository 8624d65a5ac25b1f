//! `call`, `callvirt` and `newobj`.

use pila_neo_format::manifest::Event;

use super::{
    Discovery, Task,
    entry::{Entry, mismatch},
    equality,
    flows::Watch,
    memory::Place,
    method::MethodTranslator,
    virtuals::DelegateKind,
};
use crate::{
    dotnet::{
        model::{Method, Shape, Signature, Ty, TypeSystem},
        read::{Token, flags, table},
    },
    error::{Result, fail},
    front::{literal::Literal, machine_code::notify},
    ir::{Const, Op, Prim, Value},
};

/// Whether [`MethodTranslator::call`] can translate a member that the base library does not declare.
pub(super) fn is_translated_by_name(type_system: &TypeSystem<'_>, owner: &Ty, name: &str) -> bool {
    matches!(owner, Ty::Grid(..))
        || [INITIALIZE_ARRAY, TYPE_FROM_HANDLE, NEW_SPAN, NUMERIC_VALUE]
            .contains(&(type_system.name(owner), name))
}

const INITIALIZE_ARRAY: (&str, &str) =
    ("System.Runtime.CompilerServices.RuntimeHelpers", "InitializeArray");
const TYPE_FROM_HANDLE: (&str, &str) = ("System.Type", "GetTypeFromHandle");
const NUMERIC_VALUE: (&str, &str) = ("System.Char", "GetNumericValue");
const NEW_SPAN: (&str, &str) = ("System.ReadOnlySpan`1", ".ctor");

impl MethodTranslator<'_, '_> {
    pub fn call(&mut self, family: &str, token: Token) -> Result<()> {
        let type_system = self.type_system;
        let context = self.method.context();
        let mut given = None;
        if token.0 == table::MEMBER_REF {
            let (owner, name) = type_system.member_reference(context, token)?;
            match (type_system.name(&owner), name) {
                _ if matches!(owner, Ty::Grid(..)) => return self.access_grid(&owner, name),
                INITIALIZE_ARRAY => return self.initialize_array(),
                TYPE_FROM_HANDLE => return self.push_type(),
                NUMERIC_VALUE => given = Some(self.numeric_value(&owner, token)?),
                NEW_SPAN => given = self.data_constructor(&owner)?,
                _ => {}
            }
        }
        self.test_wide_labels()?;
        let method = given.map_or_else(|| type_system.resolve_method(context, token), Ok)?;
        if self.call_span_helper(&method)? {
            return Ok(());
        }
        let replacement = self.review_library_call(&method, &type_system.signature(&method)?)?;
        let method = replacement.unwrap_or(method);
        let signature = type_system.signature(&method)?;
        let constraint = self.constraint.take();
        let is_delegate = type_system.derives_from(&method.owner, "System.MulticastDelegate");
        if is_delegate && family == "newobj" {
            return self.new_delegate(&method.owner);
        }
        let args = self.pop_arguments(&signature)?;
        let result = match (family, type_system.member_name(context.assembly, token)?) {
            ("newobj", _) => {
                let object = self.out.construct(&method, &args)?;
                self.new_objects.insert(object);
                return self.push(object, &method.owner);
            }
            (_, ".ctor") if type_system.shape(&method.owner)?.is_scalar() => {
                let value = self.out.construct(&method, &args)?;
                let (place, ty) = self.pop_place()?;
                return self.store(place, &ty, value);
            }
            _ if !signature.has_this => self.call_static(method, constraint, &args)?,
            (_, "Invoke") if is_delegate => self.invoke(&signature, args)?,
            _ => self.call_instance(method, family == "callvirt", constraint, args)?,
        };
        result.map_or(Ok(()), |value| self.push(value, &signature.result))
    }

    /// `char.GetNumericValue` gives a `double`, so it can be translated only with a cast to an integer.
    fn numeric_value(&self, char: &Ty, token: Token) -> Result<Method> {
        let is_cast = ["conv.i1", "conv.i2", "conv.i4", "conv.i8", "conv.ovf.i4", "conv.ovf.i8"]
            .iter()
            .any(|name| self.is_next(name));
        let mut signature =
            self.type_system.assemblies[self.method.assembly].metadata.blob(token, 2)?;
        // A signature starts with its calling convention and the count of its parameters.
        let takes_char = signature.take(2)?[1] == 1;
        let method =
            self.type_system.method_with(char, NUMERIC_VALUE.1, std::slice::from_ref(char));
        match method {
            Some(method) if is_cast && takes_char => Ok(method),
            _ => fail!("NeoVM has no floating point; write (int)char.GetNumericValue(c)"),
        }
    }

    fn pop_arguments(&mut self, signature: &Signature) -> Result<Vec<Value>> {
        let first = self.stack.len().checked_sub(signature.params.len()).ok_or_else(mismatch)?;
        self.stack
            .split_off(first)
            .iter()
            .zip(&signature.params)
            .map(|(entry, ty)| self.value_as(entry, ty))
            .collect()
    }

    fn call_static(
        &mut self,
        method: Method,
        constraint: Option<Ty>,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let string = self.type_system.core("System.String");
        let method = constraint
            .map_or(Ok(None), |ty| type_system.implementation(&ty, &method))?
            .unwrap_or(method);
        if let Some(answer) = self.big_integer_comparison(&method, args) {
            return Ok(Some(answer));
        }
        // The C# compiler puts five or more operands of `+` in an array, which need not be built.
        if (&method.owner, type_system.method_name(&method)) == (&string, "Concat")
            && type_system.signature(&method)?.params == [string.array()]
            && let Some(&[count @ 2..=64]) = self.lengths.get(&args[0]).map(Vec::as_slice)
            && let Some(pairwise) =
                type_system.method_with(&string, "Concat", &[string.clone(), string.clone()])
        {
            let mut text = self.out.code.peek(args[0], 0);
            for index in 1..count {
                let next = self.out.code.peek(args[0], index);
                text = self.out.call_for_value(&pairwise, &[text, next])?;
            }
            return Ok(Some(text));
        }
        self.out.call(&method, args)
    }

    fn call_instance(
        &mut self,
        method: Method,
        is_virtual: bool,
        constraint: Option<Ty>,
        mut args: Vec<Value>,
    ) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let receiver = self.pop()?;
        let (value, ty) = match receiver {
            Entry::Place(Place::Cell { cell, is_own }, ty) => {
                if type_system.method_name(&method) == ".ctor" && !is_own {
                    self.out.program.discoveries.add(Discovery::Mutable(ty.clone()));
                }
                (cell, ty)
            }
            Entry::Place(place, ty) => (self.load(place, &ty)?, constraint.unwrap_or(ty)),
            Entry::Item(value, ty) | Entry::Boxed(value, ty) => (value, ty),
            Entry::Event(value, _) => (value, method.owner.clone()),
            _ => return Err(mismatch()),
        };
        args.insert(0, value);
        let name = type_system.method_name(&method);
        // Under nccs these are opcodes that accept null, and contracts use them to validate their
        // input.
        let takes_null =
            !method.is_users() && (name.starts_with("get_IsValid") || name == "Equals");
        if is_virtual && !takes_null && type_system.shape(&ty)? == Shape::Reference {
            self.check_not_null(value)?;
        }
        if name.starts_with("set_") {
            self.note_change_of_object(value, &method.owner);
        }
        if let Ty::Grid(_, rank) = ty {
            match name {
                "get_Length" => args.push(self.out.code.constant(rank)),
                "GetLength" | "GetUpperBound" | "GetLowerBound" => {
                    let is_first =
                        args.get(1).and_then(|&it| self.out.code.function.small_constant(it))
                            == Some(0);
                    // `foreach` asks for the bounds too, but uses them only if there are rows.
                    let is_foreach = name == "GetUpperBound" && self.is_next_a_store_to_temporary();
                    if !is_first && !is_foreach && name != "GetLowerBound" {
                        self.out.watch(value, Watch::LaterLength);
                    }
                    return self.out.call(&method, &args);
                }
                name => fail!(
                    "{name} is not available on an array of several dimensions; use an array of arrays"
                ),
            }
            return self.out.runtime_value("GridLength", &[], &args).map(Some);
        }
        if name == "<Clone>$" {
            let copy = self.out.clone_record(&method, &ty, value)?;
            self.new_objects.insert(copy);
            return Ok(Some(copy));
        }
        if !is_virtual {
            return self.out.call(&equality::for_receiver(type_system, method, &ty)?, &args);
        }
        // .NET does not call a method on null, even one that never looks at `this`.
        if method.is_users() && type_system.shape(&ty)? == Shape::Reference {
            self.out.code.effect(Prim::Assert, &[value]);
        }
        self.out.call_virtual(&method, &ty, &args)
    }

    fn push_type(&mut self) -> Result<()> {
        let Entry::TypeHandle(ty) = self.pop()? else { return Err(mismatch()) };
        let value = self.out.runtime_value("TypeOf", &[ty], &[])?;
        self.push(value, &self.type_system.core("System.Type"))
    }

    fn delegate_kind(&self, delegate: &Ty) -> Result<DelegateKind> {
        let invoke =
            self.type_system.methods_named(delegate, "Invoke").pop().ok_or_else(mismatch)?;
        DelegateKind::of(self.type_system, &self.type_system.signature(&invoke)?)
    }

    fn new_delegate(&mut self, delegate: &Ty) -> Result<()> {
        let (Entry::Function(method, is_virtual), target) = (self.pop()?, self.pop()?) else {
            return Err(mismatch());
        };
        let kind = self.delegate_kind(delegate)?;
        let arity = self.type_system.signature(&method)?.arity();
        let task = match &target {
            Entry::Item(_, ty) | Entry::Boxed(_, ty) if is_virtual => {
                self.out.program.virtual_task(&method, ty)?
            }
            _ => Task::Method(method),
        };
        let takes_target = arity > kind.params.len();
        let value = self.out.delegate(kind, task, takes_target, self.item(&target)?)?;
        self.push(value, delegate)
    }

    pub fn push_event(&mut self, event: Event, delegate: &Ty) -> Result<()> {
        let name = event.name.clone();
        let task = Task::Raise(event.name.clone(), event.parameters.len());
        self.out.program.description.add_event(event)?;
        let kind = self.delegate_kind(delegate)?;
        let null = self.out.code.constant(Const::Null);
        self.stack.push(Entry::Event(self.out.delegate(kind, task, false, null)?, name));
        Ok(())
    }

    fn invoke(&mut self, signature: &Signature, args: Vec<Value>) -> Result<Option<Value>> {
        let delegate = self.pop()?;
        if let (Entry::Event(_, name), false) = (&delegate, signature.has_result()) {
            notify(&mut self.out.code, name, &args);
            return Ok(None);
        }
        let delegate = self.item(&delegate)?;
        let function = self
            .out
            .program
            .require(Task::Invoke(DelegateKind::of(self.type_system, signature)?))?;
        self.check_not_null(delegate)?;
        // Passing the delegate's parts separately lets the optimiser remove a delegate that is
        // created nearby.
        let parts = [self.out.code.field(delegate, 0), self.out.code.peek(delegate, 1)];
        Ok(self.out.code.emit(
            Op::Call(function),
            &[&parts[..], &args].concat(),
            signature.has_result(),
        ))
    }
}

impl super::Writer<'_, '_> {
    pub fn call(&mut self, method: &Method, args: &[Value]) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let signature = self.type_system.signature(method)?;
        match (type_system.name(&method.owner), type_system.method_name(method)) {
            ("System.Object", ".ctor") => return Ok(None),
            ("System.Exception", "get_InnerException") => {
                self.program.discoveries.add(Discovery::RichExceptions)
            }
            // C# has no literal for a large number, so contracts write them this way.
            ("System.Numerics.BigInteger", "Parse") => {
                if let [text] = args
                    && let Some(Const::Bytes(text)) = self.code.function.constant(*text)
                    && text.strip_prefix(b"-").unwrap_or(text).iter().all(u8::is_ascii_digit)
                    && let Ok(number) =
                        Literal::Integer.parse(&String::from_utf8_lossy(text), self.code.dialect)
                {
                    return Ok(Some(self.code.constant(number)));
                }
            }
            _ => {}
        }
        if type_system.assemblies[method.assembly].body(method.row)?.is_none() {
            return self.call_extern(method, args, signature.has_result());
        }
        let function = self.program.require(Task::Method(method.clone()))?;
        Ok(self.code.emit(Op::Call(function), args, signature.has_result()))
    }

    /// `receiver` is what is known of the type of the first argument.
    pub fn call_virtual(
        &mut self,
        method: &Method,
        receiver: &Ty,
        args: &[Value],
    ) -> Result<Option<Value>> {
        match self.program.virtual_task(method, receiver)? {
            Task::Method(method) => self.call(&method, args),
            task => {
                let function = self.program.require(task)?;
                Ok(self.code.emit(
                    Op::Call(function),
                    args,
                    self.type_system.signature(method)?.has_result(),
                ))
            }
        }
    }

    pub fn construct(&mut self, constructor: &Method, args: &[Value]) -> Result<Value> {
        let type_system = self.type_system;
        let ty = &constructor.owner;
        if type_system.assemblies[constructor.assembly].body(constructor.row)?.is_none() {
            return self.call_extern(constructor, args, true)?.ok_or_else(mismatch);
        }
        if type_system.method_flags(constructor) & flags::STATIC != 0 {
            return self.call_for_value(constructor, args);
        }
        let object = if type_system.shape(ty)? == Shape::Struct {
            self.default(ty)?
        } else {
            self.allocate(ty, None)?
        };
        self.call(constructor, &[&[object], args].concat())?;
        Ok(object)
    }
}
