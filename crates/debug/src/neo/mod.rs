//! Debugging an invocation on either NeoVM.
//!
//! After each instruction, the machine's contexts are compared with those from before it to find
//! calls and returns.

mod scopes;

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use pila_neo::{Steppable, display};
use pila_neo_format::{
    Dialect, legacy,
    manifest::{Method, ParameterType},
    n3,
};
use pila_neovm::{ContextView, Item, Script, State};

use crate::{
    Scope, Session, Vm,
    machine::{Machine, Observer, RunResult},
    program::{Description, ProgramTable},
    source::SourceMap,
    state::{CallEvent, ExecutionState, Failure, StackFrame},
};

const ARGUMENT_WIDTH: usize = 80;

struct Shared {
    vm: Vm,
    /// Each known script, with a name to use if it has no manifest, and its source map.
    contracts: Vec<(Script, String, Rc<SourceMap>)>,
    programs: Rc<ProgramTable>,
}

struct Run {
    steppable: Box<dyn Steppable>,
    shared: Rc<Shared>,
    state: ExecutionState,
    /// One for each frame in `state.stack`.
    contexts: Vec<Context>,
    /// The numbers of storage writes and of events after the last step.
    counts: (usize, usize),
    /// The last item thrown, not counting rethrows, and the pc that threw it.
    thrown: Option<(Item, usize)>,
}

#[derive(Clone)]
struct Context {
    script: Script,
    instance: usize,
    /// The return type, if this context is the start of a call to a contract.
    returns: Option<ParameterType>,
}

impl Context {
    fn is(&self, view: &ContextView<'_>) -> bool {
        self.instance == view.instance && Arc::ptr_eq(&self.script, view.script)
    }
}

impl Session {
    /// Starts a session at the first instruction of an invocation. `contracts` lists known scripts,
    /// each with its name and source map.
    pub fn of_neo(
        steppable: &dyn Steppable,
        contracts: Vec<(Script, String, Rc<SourceMap>)>,
    ) -> Self {
        let vm = steppable.machine().dialect().into();
        let programs = Rc::<ProgramTable>::default();
        let maps = contracts.iter().map(|it| it.2.clone()).collect();
        let shared = Rc::new(Shared { vm, contracts, programs: programs.clone() });
        let mut run = Run {
            steppable: steppable.fork(),
            shared,
            state: ExecutionState::default(),
            contexts: Vec::new(),
            counts: steppable.host_view().counts(),
            thrown: None,
        };
        run.sync_state();
        Self::new(vm, Box::new(run), programs, maps)
    }
}

impl Run {
    /// Whether the `THROW` that is about to run rethrows the last exception. pila's compiler ends a
    /// `finally` with such a `THROW`, and emits one for C#'s bare `throw`.
    fn is_rethrow(&mut self) -> bool {
        let vm = self.steppable.machine();
        let view = vm.context(vm.depth().wrapping_sub(1)).filter(|_| vm.dialect() == Dialect::N3);
        let now = view.and_then(|it| Some((*it.stack.last()?, it.position)));
        let is_again =
            now.zip(self.thrown).is_some_and(|(now, old)| now.0 == old.0 && now.1 != old.1);
        self.thrown = if is_again { self.thrown } else { now };
        is_again
    }

    /// Updates `state` to match the machine.
    #[inline]
    fn sync_state(&mut self) {
        let vm = self.steppable.machine();
        self.state.set_gas_used(vm.gas_consumed());
        let depth = if vm.state() == State::Running { vm.depth() } else { 0 };
        match (vm.context(depth.wrapping_sub(1)), self.contexts.last(), self.state.stack.last_mut())
        {
            (Some(view), Some(context), Some(top))
                if depth == top.depth + 1 && context.is(&view) =>
            {
                self.state.starts_line = top.go_to(view.position);
            }
            _ => self.sync_calls(depth),
        }
    }

    fn sync_calls(&mut self, depth: usize) {
        let vm = self.steppable.machine();
        let stays =
            |&index: &usize| vm.context(index).is_some_and(|view| self.contexts[index].is(&view));
        let kept =
            (0..depth.min(self.contexts.len())).rev().find(stays).map_or(0, |index| index + 1);
        self.state.last.fault = vm.fault().map(ToString::to_string);
        let has_failed = self.state.last.has_reverted || self.state.last.fault.is_some();
        for returns in self.contexts.drain(kept..).rev().filter_map(|it| it.returns) {
            let stack = vm.context(kept.wrapping_sub(1)).map_or(vm.results(), |it| it.stack);
            let result = match (&self.state.last.fault, stack.last()) {
                (Some(fault), _) => format!("FAULT: {fault}"),
                _ if has_failed => "throws".to_owned(),
                (_, Some(&item)) if returns != ParameterType::Void => {
                    display::typed(vm.heap(), vm.dialect(), item, returns, ARGUMENT_WIDTH)
                }
                _ => String::new(),
            };
            let failure =
                if self.state.last.has_rethrown { Failure::Rethrown } else { Failure::Own };
            let result = Rc::new(move || result.clone());
            let failure = has_failed.then_some(failure);
            self.state.last.call_events.push(CallEvent::Exit { result, failure, gas: None });
        }
        self.state.truncate(kept);
        self.state.starts_line = false;
        for index in kept..depth {
            self.enter(index);
        }
        if let (true, Some(top), Some(view)) = (
            kept == depth,
            self.state.stack.last_mut(),
            self.steppable.machine().context(kept.wrapping_sub(1)),
        ) {
            self.state.starts_line = top.go_to(view.position);
        }
    }

    fn enter(&mut self, index: usize) {
        let vm = self.steppable.machine();
        let Some(view) = vm.context(index) else { return };
        let caller = self
            .contexts
            .last()
            .zip(self.state.stack.last())
            .filter(|(context, _)| context.is(&view));
        let (program, returns) = if let Some((_, caller)) = caller {
            (caller.program.clone(), None)
        } else {
            let loaded = self.steppable.host_view().script(vm, index);
            let manifest = loaded.and_then(|it| it.manifest);
            let methods = manifest.map_or(&[][..], |it| &it.abi.methods);
            let program = self.shared.programs.program(
                self.shared.vm,
                view.script,
                manifest.map_or(&[], |it| it.name.as_bytes()),
                || {
                    let known = self.shared.contracts.iter().find(|it| it.0 == *view.script);
                    let unnamed = || {
                        loaded
                            .filter(|_| index > 0)
                            .map_or("script".to_owned(), |it| it.hash.to_string())
                    };
                    let name = manifest
                        .map(|it| &it.name)
                        .or(known.map(|it| &it.1))
                        .filter(|it| !it.is_empty());
                    Description {
                        contract: None,
                        name: name.cloned().unwrap_or_else(unnamed),
                        map: known.map(|it| it.2.clone()).unwrap_or_default(),
                        entries: methods
                            .iter()
                            .map(|it| (it.offset as u32, it.name.clone()))
                            .collect(),
                    }
                },
            );
            let method = methods.iter().find(|it| it.offset == view.position);
            let label = program.name.clone() + &self.call_text(&view, method, index);
            self.state.last.call_events.push(CallEvent::Enter(Rc::new(move || label.clone())));
            (program, Some(method.map_or(ParameterType::Any, |it| it.return_type)))
        };
        let mut frame = StackFrame::new(program, index, Some(view.position as u32));
        self.state.starts_line = frame.go_to(view.position);
        self.state.stack.push(frame);
        self.contexts.push(Context {
            script: view.script.clone(),
            instance: view.instance,
            returns,
        });
    }

    /// The method and arguments for a call's label. On Legacy they are by convention the top two
    /// stack items.
    fn call_text(&self, view: &ContextView<'_>, method: Option<&Method>, index: usize) -> String {
        let vm = self.steppable.machine();
        let items = view.stack.iter().rev();
        match method {
            Some(method) => {
                let show = |(it, &item): (&pila_neo_format::manifest::Parameter, _)| {
                    format!("{}: {}", it.name, scopes::brief(vm, item, it.kind, ARGUMENT_WIDTH))
                };
                format!(
                    ".{}({})",
                    method.name,
                    method.parameters.iter().zip(items).map(show).join(", ")
                )
            }
            None if index == 0 => String::new(),
            None => format!(
                "({})",
                items
                    .take(2)
                    .map(|&item| display::item(vm.heap(), item, ARGUMENT_WIDTH))
                    .join(", ")
            ),
        }
    }
}

impl Machine for Run {
    fn fork(&self) -> Box<dyn Machine> {
        let (shared, state, contexts) =
            (self.shared.clone(), self.state.clone(), self.contexts.clone());
        Box::new(Self {
            steppable: self.steppable.fork(),
            shared,
            state,
            contexts,
            counts: self.counts,
            thrown: self.thrown,
        })
    }

    fn size(&self) -> usize {
        self.steppable.size() + self.state.size()
    }

    fn state(&self) -> &ExecutionState {
        &self.state
    }

    fn run(&mut self, observer: Observer<'_>) {
        let throw =
            if self.shared.vm.dialect() == Some(Dialect::N3) { n3::THROW } else { legacy::THROW };
        while let Some(opcode) = self.state.stack.last().map(StackFrame::opcode) {
            self.state.begin_step();
            self.state.last.has_rethrown = opcode == throw && self.is_rethrow();
            self.steppable.step();
            let host_view = self.steppable.host_view();
            let last = &mut self.state.last;
            let counts = host_view.counts();
            if counts.0 > self.counts.0 {
                last.written = host_view.written_since(self.counts.0);
            }
            last.has_event = counts.1 > self.counts.1;
            last.has_reverted = opcode == throw;
            self.counts = counts;
            self.sync_state();
            if !observer(&self.state) {
                return;
            }
        }
    }

    fn gas_left(&self) -> u64 {
        self.steppable.machine().gas_left()
    }

    fn scopes(&self, depth: usize) -> Vec<Scope> {
        scopes::all(self, depth)
    }

    fn result(&self) -> Option<RunResult> {
        let vm = self.steppable.machine();
        let result =
            vm.results().last().map(|&item| format!(": {}", display::item(vm.heap(), item, 400)));
        self.state.has_ended().then(|| RunResult {
            text: vm.fault().map_or_else(
                || format!("HALT{}", result.unwrap_or_default()),
                |fault| format!("FAULT: {fault}"),
            ),
            is_failure: vm.fault().is_some(),
            gas_used: vm.gas_consumed(),
            other_gas: Vec::new(),
        })
    }
}
