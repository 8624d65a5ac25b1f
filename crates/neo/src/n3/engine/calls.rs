//! Loading and unloading scripts: contract calls, `Runtime.LoadScript`, and the calls that native
//! contracts make.
//!
//! A native method that calls a contract is split into *steps*. One step starts the call and
//! returns to the machine, and the next runs when the call has ended. So nested callbacks use no
//! host stack.

use std::{rc::Rc, sync::Arc};

use pila_neo_format::{
    Dialect, Hash160, hash160,
    manifest::{Method, ParameterType},
};
use pila_neovm::{Fault, Item, Script, n3::Call};

use super::{Done, InteropContext, MAX_DIAGNOSTICS, ensure, host_fault};
use crate::n3::rpc::views;
use crate::{
    Value,
    n3::{CallRecord, Contract, serialization::deserialize_item},
};

bitflags::bitflags! {
    /// Call flags: what a script is allowed to do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const READ = 1;
        const WRITE = 2;
        const CALL = 4;
        const NOTIFY = 8;
    }
}

impl Flags {
    pub(crate) const NONE: Self = Self::empty();
    pub(crate) const ALL: Self = Self::all();
    pub(crate) const READ_ONLY: Self = Self::READ.union(Self::CALL);
    pub(crate) const STATES: Self = Self::READ.union(Self::WRITE);
    pub(crate) const STATES_AND_NOTIFY: Self = Self::STATES.union(Self::NOTIFY);
}

/// A continuation of a native method. It is in an `Rc` so that a debugger can copy the run.
type Step = Rc<dyn Fn(&mut InteropContext<'_>) -> Done>;

/// A loaded script.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub hash: Hash160,
    /// The contract as it was when it was called, even if it has been updated since.
    pub contract: Option<Arc<Contract>>,
    pub flags: Flags,
    pub caller: Option<Hash160>,
    /// The number of calls between this script and the entry script.
    pub distance: usize,
    on_return: OnReturn,
    /// Whether the committee has set a fixed fee for the method, so that it runs unmetered.
    is_unmetered: bool,
    /// The lengths of the undo log, the notifications and the caller's stack when the script was
    /// loaded.
    storage_mark: usize,
    notification_mark: usize,
    caller_height: usize,
    /// A native method's remaining steps. The next one is last.
    steps: Vec<Step>,
    /// The length of `steps` when the running step began.
    earlier_steps: usize,
    /// What the native method will return.
    pub result: Value,
    /// Replaces `result`. See [`InteropContext::return_deserialized`].
    pub result_item: Option<Item>,
    /// Caches, for each signer checked since the script last made a call, whether its scopes cover
    /// this script.
    pub checked_signers: Vec<(Hash160, bool)>,
}

/// What the caller needs when a script returns.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum OnReturn {
    #[default]
    Nothing,
    /// Exactly one item. Null is pushed if the script left none.
    OneItem,
    /// The caller is a native method, whose next step must run.
    NativeCaller,
}

/// A call that a native method makes.
pub(crate) struct Callback<'a> {
    /// The account that the callee sees as its caller.
    pub caller: Hash160,
    pub contract: Hash160,
    pub method: &'a str,
    pub arguments: Vec<Item>,
    /// Whether the method returns a value. If so, the next step must pop it.
    pub has_result: bool,
}

impl InteropContext<'_> {
    pub(crate) fn frame(&mut self) -> &mut Frame {
        self.engine.frames.last_mut().expect("a syscall runs within a script")
    }

    #[inline]
    pub(crate) fn require_flags(&mut self, needed: Flags) -> Done {
        if self.frame().flags.contains(needed) { Ok(()) } else { Err(self.missing_flag(needed)) }
    }

    #[cold]
    fn missing_flag(&mut self, needed: Flags) -> Fault {
        let flags = self.frame().flags;
        let missing = needed - flags;
        let names = ["ReadStates", "WriteStates", "AllowCall", "AllowNotify"];
        let name = names[missing.bits().trailing_zeros() as usize];
        let is_native = self.frame().contract.as_ref().is_some_and(|it| it.id < 0);
        let callee = if is_native { "method" } else { "SYSCALL" };
        let flags = views::call_flags(flags.bits());
        self.engine.fault(
            format!("the call flag {name} is missing"),
            format!("Cannot call this {callee} with the flag {flags}."),
        )
    }

    /// Loads a script that no call has counted as started.
    fn enter_script(&mut self, script: &[u8], arguments: Vec<Item>, frame: Frame) -> Done {
        let hash = hash160(script);
        self.engine.starts.entry(hash).or_insert(1);
        self.enter(script.into(), Call { arguments, ..Call::default() }, Frame { hash, ..frame })
    }

    #[inline(always)]
    fn enter(&mut self, script: Script, call: Call, mut frame: Frame) -> Done {
        let engine = &mut *self.engine;
        if engine.calls.len() < MAX_DIAGNOSTICS {
            engine.calls.push(CallRecord { depth: engine.frames.len(), hash: frame.hash });
        }
        self.vm.set_metered(!frame.is_unmetered);
        frame.storage_mark = engine.storage.mark();
        frame.notification_mark = engine.notifications.len();
        frame.caller_height = self.vm.stack().len();
        engine.frames.push(frame);
        self.vm.call(script, Call { continuation: Some(0), ..call })
    }

    /// Loads an entry script.
    pub(crate) fn load(&mut self, script: &[u8], flags: Flags) -> Done {
        self.enter_script(script, Vec::new(), Frame { flags, ..Frame::default() })
    }

    /// Loads a contract's method as the entry script.
    pub(crate) fn load_method(
        &mut self,
        contract: &Arc<Contract>,
        method: &Method,
        flags: Flags,
    ) -> Done {
        self.engine.starts.entry(contract.hash).or_insert(1);
        self.enter_method(contract, method, Vec::new(), Frame { flags, ..Frame::default() })
    }

    #[inline(always)]
    fn enter_method(
        &mut self,
        contract: &Arc<Contract>,
        method: &Method,
        arguments: Vec<Item>,
        frame: Frame,
    ) -> Done {
        let result_count = Some(usize::from(method.return_type != ParameterType::Void));
        let call = Call { position: method.offset, arguments, result_count, continuation: None };
        self.enter(
            contract.script.clone(),
            call,
            Frame { hash: contract.hash, contract: Some(contract.clone()), ..frame },
        )?;
        contract.initializer.map_or(Ok(()), |offset| self.vm.call_within(offset))
    }

    fn callee_frame(&mut self, flags: Flags, on_return: OnReturn) -> Frame {
        let own = self.frame();
        Frame {
            flags: flags & own.flags,
            caller: Some(own.hash),
            distance: own.distance + 1,
            on_return,
            ..Frame::default()
        }
    }

    /// Calls a contract's method. If `has_result` is set, the call faults unless the method's
    /// return type agrees with it.
    fn call(
        &mut self,
        hash: Hash160,
        name: &str,
        arguments: Vec<Item>,
        has_result: Option<bool>,
        mut frame: Frame,
    ) -> Done {
        let (contract, is_blocked) = self.engine.callee(hash).ok_or_else(|| {
            // The C# node names the method only for `System.Contract.Call`.
            let method = if has_result.is_none() { format!(".{name}") } else { String::new() };
            self.engine.fault(
                format!("there is no contract {hash}"),
                format!("Called Contract Does Not Exist: {hash}{method}"),
            )
        })?;
        let own_name = &contract.manifest.name;
        let count = arguments.len();
        let method = contract.manifest.method(name, count);
        let method = method.ok_or_else(|| {
            self.engine.fault(
                format!("{own_name} has no method {name} with {count} parameters"),
                format!("Method \"{name}\" with {count} parameter(s) doesn't exist in the contract {hash}."),
            )
        })?;
        if is_blocked {
            let theirs = format!("The contract {hash} has been blocked.");
            return Err(self.engine.fault("the contract is blocked", theirs));
        }
        if method.safe {
            frame.flags &= Flags::READ_ONLY;
        } else if let Some(caller) =
            self.frame().contract.as_ref().filter(|caller| !caller.may_call(&contract, name))
        {
            let own = format!(
                "the manifest of {} does not permit it to call {name} of {own_name}",
                caller.manifest.name
            );
            let theirs = format!(
                "Cannot Call Method {name} Of Contract {hash} From Contract {}",
                caller.hash
            );
            return Err(self.engine.fault(own, theirs));
        }
        ensure(
            has_result.is_none_or(|it| it == (method.return_type != ParameterType::Void)),
            "the method's result is not the one expected",
        )?;
        *self.engine.starts.entry(hash).or_default() += 1;
        if let Some(fee) = self.engine.fixed_fee(hash, method) {
            self.vm.set_metered(true);
            self.vm.charge_datoshi(fee)?;
            frame.is_unmetered = true;
        }
        self.enter_method(&contract, method, arguments, frame)
    }

    fn pop_flags(&mut self) -> Done<Flags> {
        Flags::from_bits(self.pop()?).ok_or(Fault::OutOfRange("the call flags"))
    }

    fn pop_arguments(&mut self) -> Done<Vec<Item>> {
        let list = self.vm.pop()?;
        self.items(list)
    }

    pub(super) fn call_contract(&mut self) -> Done {
        let (hash, name): (_, String) = (self.pop()?, self.pop()?);
        let (flags, arguments) = (self.pop_flags()?, self.pop_arguments()?);
        if name.starts_with('_') {
            return Err(self.engine.fault(
                "a method whose name starts with _ cannot be called",
                format!("Method name '{name}' cannot start with underscore. (Parameter 'method')"),
            ));
        }
        let frame = self.callee_frame(flags, OnReturn::OneItem);
        self.call(hash, &name, arguments, None, frame)
    }

    pub(super) fn call_token(&mut self, index: u16) -> Done {
        self.require_flags(Flags::READ_ONLY)?;
        let contract = self.frame().contract.clone();
        let token =
            contract.as_ref().and_then(|contract| contract.nef.tokens.get(usize::from(index)));
        let token = token.ok_or_else(|| host_fault(format!("there is no method token {index}")))?;
        let mut arguments =
            Vec::with_capacity(self.vm.stack().len().min(token.parameter_count.into()));
        for _ in 0..token.parameter_count {
            arguments.push(self.vm.pop()?);
        }
        let frame =
            self.callee_frame(Flags::from_bits_truncate(token.call_flags), OnReturn::Nothing);
        self.call(token.hash, &token.method, arguments, Some(token.has_result), frame)
    }

    pub(super) fn load_script(&mut self) -> Done {
        let script: Vec<u8> = self.pop()?;
        let (flags, arguments) = (self.pop_flags()?, self.pop_arguments()?);
        ensure(Dialect::N3.is_well_formed(&script), "the script is malformed")?;
        let frame = self.callee_frame(flags & Flags::READ_ONLY, OnReturn::OneItem);
        self.enter_script(&script, arguments, frame)
    }

    /// Starts a call from a native method. The running step must return right after this; later
    /// steps run once the call has ended.
    pub(crate) fn call_back(&mut self, callback: Callback<'_>) -> Done {
        let frame = Frame {
            caller: Some(callback.caller),
            ..self.callee_frame(Flags::ALL, OnReturn::NativeCaller)
        };
        self.call(
            callback.contract,
            callback.method,
            callback.arguments,
            Some(callback.has_result),
            frame,
        )
    }

    /// Queues a step of the running native method. It runs after the steps that the current step
    /// has queued so far, and before those that were queued earlier.
    pub(crate) fn then(
        &mut self,
        step: impl FnOnce(&mut InteropContext<'_>) -> Done + Clone + 'static,
    ) {
        let frame = self.frame();
        frame.steps.insert(frame.earlier_steps, Rc::new(move |ic| step.clone()(ic)));
    }

    /// Runs a native method: `first`, the steps that it queues, and then `last`.
    pub(crate) fn run_native(
        &mut self,
        first: impl FnOnce(&mut InteropContext<'_>) -> Done<Value>,
        last: impl Fn(&mut InteropContext<'_>) -> Done + 'static,
    ) -> Done {
        let depth = self.engine.frames.len();
        let result = first(self)?;
        let has_called = self.engine.frames.len() > depth;
        let frame = &mut self.engine.frames[depth - 1];
        frame.result = result;
        if frame.steps.is_empty() && !has_called {
            return last(self);
        }
        frame.steps.insert(0, Rc::new(last));
        if has_called { Ok(()) } else { self.run_steps() }
    }

    /// Ends a native method with the item that has these serialized bytes, without making a
    /// [`Value`] of it. The method must queue no steps, as nothing keeps the item alive meanwhile.
    pub(crate) fn return_deserialized(&mut self, bytes: &[u8]) -> Done<Value> {
        self.frame().result_item = Some(deserialize_item(bytes, self.vm.heap_mut())?);
        Ok(Value::Null)
    }

    /// Runs the native method's steps until one starts a call.
    pub(crate) fn run_steps(&mut self) -> Done {
        let depth = self.engine.frames.len();
        while self.engine.frames.len() == depth
            && let Some(step) = self.frame().steps.pop()
        {
            self.frame().earlier_steps = self.frame().steps.len();
            step(self)?;
        }
        Ok(())
    }

    /// Unloads the script that has just ended, and rolls back its changes if it threw.
    pub(super) fn leave(&mut self) -> Done {
        let Some(&Frame { storage_mark, notification_mark, caller_height, on_return, .. }) =
            self.engine.frames.last()
        else {
            return Ok(());
        };
        self.engine.frames.truncate(self.engine.frames.len() - 1);
        // The call may have changed the groups of a contract.
        self.engine.frames.last_mut().into_iter().for_each(|caller| caller.checked_signers.clear());
        self.vm.set_metered(!self.engine.frames.last().is_some_and(|caller| caller.is_unmetered));
        // The reference node drops a call's changes even if it only ended in a `finally` block that
        // an exception is passing through.
        if self.vm.is_throwing() {
            self.engine.undo_since(storage_mark);
            self.engine.notifications.truncate(notification_mark);
            return ensure(
                on_return != OnReturn::NativeCaller,
                "a contract that a native contract called threw an exception",
            );
        }
        match (on_return, self.vm.stack().len().saturating_sub(caller_height)) {
            (OnReturn::NativeCaller, _) => self.run_steps(),
            (OnReturn::OneItem, 0) => self.push(()),
            (OnReturn::OneItem, count) => ensure(count == 1, "the script left more than one item"),
            (OnReturn::Nothing, _) => Ok(()),
        }
    }
}
