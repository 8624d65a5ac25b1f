//! Virtual and delegate calls. The whole program is known, so each becomes a choice among the
//! classes, or the delegates, that the program creates.

use std::collections::HashMap;

use super::{
    Discovery, Task, Translator, Writer, equality,
    flows::{Watch, no_text},
};
use crate::{
    dotnet::{
        model::{Method, Shape, Signature, Ty, TypeSystem},
        read::flags,
    },
    error::{Result, fail},
    front::dispatch::{self, Dispatch},
    ir::{Builder, Exit, External, FunctionId, Prim, Value},
};

/// A set of delegate types that are interchangeable. Variance lets reference types differ, so those
/// are not part of the key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct DelegateKind {
    pub params: Vec<Option<Ty>>,
    pub result: Option<Ty>,
}

impl DelegateKind {
    pub fn of(type_system: &TypeSystem<'_>, invoke: &Signature) -> Result<Self> {
        let unless_class = |ty: &Ty| {
            Ok((*ty == Ty::Void || type_system.shape(ty)? != Shape::Reference).then(|| ty.clone()))
        };
        Ok(Self {
            params: invoke.params.iter().map(unless_class).collect::<Result<_>>()?,
            result: unless_class(&invoke.result)?,
        })
    }
}

/// A dispatcher that is generated last, with the targets found for it in the classes examined so
/// far.
struct Pending {
    id: FunctionId,
    task: Task,
    seen: Option<usize>,
    default: Option<FunctionId>,
    targets: Vec<(FunctionId, Ty)>,
}

#[derive(Default)]
pub(super) struct Hierarchy {
    classes: Vec<Ty>,
    known: std::collections::HashSet<Ty>,
    pending: Vec<Pending>,
    /// Each kind's functions, and whether they take the delegate's target. Numbers start at 1.
    delegates: HashMap<DelegateKind, Vec<(FunctionId, bool)>>,
}

impl Hierarchy {
    pub fn instantiate(&mut self, ty: &Ty) {
        if self.known.insert(ty.clone()) {
            self.classes.push(ty.clone());
        }
    }

    pub fn defer(&mut self, id: FunctionId, task: Task) {
        self.pending.push(Pending { id, task, seen: None, default: None, targets: Vec::new() });
    }
}

impl Writer<'_, '_> {
    /// A delegate is an array of its function's number and its target.
    pub fn delegate(
        &mut self,
        kind: DelegateKind,
        task: Task,
        takes_target: bool,
        target: Value,
    ) -> Result<Value> {
        let function = (self.program.require(task)?, takes_target);
        let all = self.program.hierarchy.delegates.entry(kind).or_default();
        let index = all.iter().position(|&it| it == function).unwrap_or(all.len());
        all.extend((index == all.len()).then_some(function));
        let number = self.code.constant(index + 1);
        Ok(self.code.array(&[number, target]))
    }
}

impl Translator<'_> {
    /// The method that a call reaches on an object of exactly this class.
    fn target(&self, method: &Method, class: &Ty) -> Result<Option<Method>> {
        let type_system = self.type_system;
        let is_items = !matches!(class, Ty::Named(..))
            || type_system.is_interface(class)
            || type_system.name(class) == "System.Array";
        match (type_system.name(&method.owner), type_system.method_name(method)) {
            ("System.Collections.Generic.IEnumerable`1", _) if is_items => {
                type_system.runtime("Enumerate", method.owner.args()).map(Some)
            }
            ("System.Collections.IEnumerable", _) if is_items => {
                type_system.runtime("EnumerateObjects", &[]).map(Some)
            }
            ("System.Object", "ToString") if type_system.is_enum(class) => {
                type_system.runtime("EnumToString", std::slice::from_ref(class)).map(Some)
            }
            _ => {
                let found = type_system.implementation(class, method)?;
                found.map(|it| equality::for_receiver(type_system, it, class)).transpose()
            }
        }
    }

    /// Refuses the `ToString` that a class inherits from `object`, which works only for numbers and
    /// strings.
    fn check_target(&self, target: &Method, class: &Ty) -> Result<()> {
        let type_system = self.type_system;
        let is_inherited = type_system.method_name(target) == "ToString"
            && matches!(type_system.name(&target.owner), "System.Object" | "System.Exception");
        let may_be_primitive = type_system.is_interface(class)
            || matches!(
                type_system.name(class),
                "System.Object" | "System.ValueType" | "System.Enum"
            );
        if is_inherited && !may_be_primitive {
            fail!("{}", no_text(&type_system.show(class)));
        }
        Ok(())
    }

    /// The function that a call reaches on an object of exactly this class.
    fn require_target(&mut self, method: &Method, class: &Ty) -> Result<Option<FunctionId>> {
        let Some(target) = self.target(method, class)? else { return Ok(None) };
        self.check_target(&target, class)?;
        self.require(Task::Method(target)).map(Some)
    }

    /// The task for a virtual call. It is the method itself if a receiver of this type can reach no
    /// other.
    pub(super) fn virtual_task(&self, method: &Method, receiver: &Ty) -> Result<Task> {
        let type_system = self.type_system;
        if type_system.method_flags(method) & flags::METHOD_VIRTUAL == 0 {
            return Ok(Task::Method(method.clone()));
        }
        let is_array = matches!(receiver, Ty::Array(_));
        let receiver = if is_array
            || type_system.is_subtype(receiver, &method.owner)? && *receiver != Ty::Null
        {
            receiver
        } else {
            &method.owner
        };
        let is_sealed = is_array || type_system.flags(receiver) & flags::TYPE_SEALED != 0;
        // A derived class of the user's may implement an interface anew.
        let is_final = |it: &Method| {
            type_system.method_flags(it) & flags::METHOD_FINAL != 0
                && !(type_system.is_interface(&method.owner) && it.is_users())
        };
        Ok(match self.target(method, receiver)? {
            Some(target) if is_sealed || is_final(&target) => {
                self.check_target(&target, receiver)?;
                Task::Method(target)
            }
            _ => Task::Virtual(method.clone(), receiver.clone()),
        })
    }

    /// Queues the overrides in classes that have not been examined yet. Returns whether there were
    /// such classes.
    pub(super) fn find_overrides(&mut self) -> Result<bool> {
        let mut pending = std::mem::take(&mut self.hierarchy.pending);
        let count = self.hierarchy.classes.len();
        let mut is_new = false;
        for it in pending.iter_mut().filter(|it| it.seen != Some(count)) {
            let Task::Virtual(method, receiver) = &it.task else { continue };
            self.work.position = Some((it.id, Default::default()));
            // An object of the receiver's own class may come from storage or from the caller.
            if it.seen.is_none()
                && (self.type_system.flags(receiver) & flags::TYPE_ABSTRACT == 0
                    || self.is_open(receiver))
            {
                it.default = self.require_target(method, receiver)?;
            }
            for index in it.seen.replace(count).unwrap_or(0)..count {
                let class = self.hierarchy.classes[index].clone();
                // The base library's own methods of `object` go by the item's type.
                let is_covered = self.type_system.shape(&class)?.is_scalar()
                    && !self.type_system.is_interface(&method.owner);
                if !is_covered
                    && self.type_system.is_subtype(&class, receiver)?
                    // Every class is an `object`, so for that receiver type a class counts only if
                    // its objects can reach this call.
                    && (!self.is_open(receiver) || self.discoveries.has(Discovery::Receives(it.task.clone(), class.clone())))
                    && let Some(target) = self.require_target(method, &class)?
                {
                    it.targets.push((target, class));
                }
            }
            is_new = true;
        }
        self.hierarchy.pending = pending;
        Ok(is_new)
    }

    /// Whether an item of this type may be something other than an object that the program made.
    fn is_open(&self, ty: &Ty) -> bool {
        let name = self.type_system.name(ty);
        ["System.Object", "System.ValueType", "System.Enum", "System.Array", "System.Exception"]
            .contains(&name)
            || name.contains("System.Collections.") && name.contains("IEnumerable")
    }

    pub(super) fn write_dispatchers(&mut self) -> Result<()> {
        for Pending { id, task, default, targets, .. } in
            std::mem::take(&mut self.hierarchy.pending)
        {
            self.work.position = Some((id, Default::default()));
            let code = match task {
                Task::Virtual(method, receiver) => {
                    let dispatch = Dispatch::new(default, self.is_open(&receiver), targets);
                    self.write_virtual(&method, receiver, dispatch)?
                }
                Task::Test(ty) => self.write_test(&ty)?,
                Task::Invoke(kind) => self.write_invoke(&kind),
                _ => unreachable!("nothing else is put off"),
            };
            self.work.define(id, code)?;
        }
        Ok(())
    }

    fn give_tag(&mut self, class: &Ty) -> Result<dispatch::Tag> {
        if self.type_system.shape(class)?.is_scalar() {
            fail!(
                "a boxed {} carries no class, so this call cannot find its method; use a generic method",
                self.type_system.show(class)
            );
        }
        self.discoveries.add(Discovery::Tagged(class.clone()));
        self.tag(class)
    }

    fn write_virtual(
        &mut self,
        method: &Method,
        receiver: Ty,
        dispatch: Dispatch<Ty>,
    ) -> Result<Builder> {
        let tags = dispatch
            .tagged()
            .map(|class| Ok((class, self.give_tag(class)?)))
            .collect::<Result<HashMap<_, _>>>()?;
        let signature = self.type_system.signature(method)?;
        let mut code = self.work.builder(signature.params.len() + 1, signature.has_result());
        let this = code.params()[0];
        if dispatch.is_open {
            let call = Task::Virtual(method.clone(), receiver);
            self.notes.watch(&mut code, this, Watch::OpenReceiver(call));
        } else if !tags.is_empty() {
            self.notes.watch(&mut code, this, Watch::Tag);
        }
        dispatch.write(&mut code, |class| tags[class]);
        Ok(code)
    }

    fn write_test(&mut self, ty: &Ty) -> Result<Builder> {
        let mut tags = Vec::new();
        for class in self.hierarchy.classes.clone() {
            if self.type_system.is_subtype(&class, ty)? {
                tags.push(self.give_tag(&class)?);
            }
        }
        let mut code = self.work.builder(1, true);
        let item = code.params()[0];
        self.notes.watch(&mut code, item, Watch::Tag);
        dispatch::write_test(&mut code, &tags);
        Ok(code)
    }

    fn write_invoke(&mut self, kind: &DelegateKind) -> Builder {
        let mut code = self.work.builder(kind.params.len() + 2, kind.result != Some(Ty::Void));
        let params = code.params();
        let functions = self.hierarchy.delegates.remove(kind).unwrap_or_default();
        if self.discoveries.has(Discovery::CallsByHash) {
            let is_hash = code.with(Prim::NumEq, params[0], 0);
            code.when(is_hash, true, |code| {
                let result =
                    code.emit(External::AppCall(None), &params[1..], code.function.has_result);
                code.exit(Exit::Return(result));
            });
        }
        for (index, &(function, takes_target)) in functions.iter().enumerate() {
            let is_last = index + 1 == functions.len();
            let is_chosen = if is_last {
                code.constant(true)
            } else {
                code.with(Prim::NumEq, params[0], index + 1)
            };
            code.when(is_chosen, true, |code| {
                dispatch::forward(code, function, &params[2 - usize::from(takes_target)..])
            });
        }
        dispatch::abort(&mut code, "the delegate has no method");
        code
    }
}
