//! Debugging an invocation on either NeoVM.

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
    machine::{Ending, Machine, Observer},
    program::{Catalogue, Description},
    source::SourceMap,
    trail::{Activation, Crossing, Failure, Trail},
};

const ARGUMENT_WIDTH: usize = 80;

struct Known {
    vm: Vm,
    /// A script, its name where no manifest gives one, and its sources.
    contracts: Vec<(Script, String, Rc<SourceMap>)>,
    catalogue: Rc<Catalogue>,
}

struct Run {
    running: Box<dyn Steppable>,
    known: Rc<Known>,
    trail: Trail,
    /// One for each of the trail's activations.
    contexts: Vec<Context>,
    /// Of writes and of events.
    counts: (usize, usize),
    /// The last item to be thrown anew, and the pc that did.
    thrown: Option<(Item, usize)>,
}

#[derive(Clone)]
struct Context {
    script: Script,
    instance: usize,
    /// If it starts a call to a contract, what that returns.
    returns: Option<ParameterType>,
}

impl Context {
    fn is(&self, view: &ContextView<'_>) -> bool {
        self.instance == view.instance && Arc::ptr_eq(&self.script, view.script)
    }
}

impl Session {
    /// At the start of an invocation. `contracts` are scripts, each with its name and its sources.
    pub fn of_neo(
        running: &dyn Steppable,
        contracts: Vec<(Script, String, Rc<SourceMap>)>,
    ) -> Self {
        let (vm, catalogue) = (running.machine().dialect().into(), Rc::<Catalogue>::default());
        let maps = contracts.iter().map(|it| it.2.clone()).collect();
        let known = Rc::new(Known { vm, contracts, catalogue: catalogue.clone() });
        let mut run = Run {
            running: running.fork(),
            known,
            trail: Trail::default(),
            contexts: Vec::new(),
            counts: running.host_view().counts(),
            thrown: None,
        };
        run.follow();
        Self::new(vm, Box::new(run), catalogue, maps)
    }
}

impl Run {
    /// Of a `THROW` that is about to run. pila's `finally` ends in one, as does C#'s bare `throw`.
    fn is_rethrow(&mut self) -> bool {
        let vm = self.running.machine();
        let view = vm.context(vm.depth().wrapping_sub(1)).filter(|_| vm.dialect() == Dialect::N3);
        let now = view.and_then(|it| Some((*it.stack.last()?, it.position)));
        let is_again =
            now.zip(self.thrown).is_some_and(|(now, old)| now.0 == old.0 && now.1 != old.1);
        self.thrown = if is_again { self.thrown } else { now };
        is_again
    }

    /// Brings the trail to where the machine is.
    #[inline]
    fn follow(&mut self) {
        let vm = self.running.machine();
        self.trail.set_gas_used(vm.gas_consumed());
        let depth = if vm.state() == State::Running { vm.depth() } else { 0 };
        match (vm.context(depth.wrapping_sub(1)), self.contexts.last(), self.trail.stack.last_mut())
        {
            (Some(view), Some(context), Some(top))
                if depth == top.depth + 1 && context.is(&view) =>
            {
                self.trail.starts_line = top.go_to(view.position);
            }
            _ => self.follow_calls(depth),
        }
    }

    fn follow_calls(&mut self, depth: usize) {
        let vm = self.running.machine();
        let stays =
            |&index: &usize| vm.context(index).is_some_and(|view| self.contexts[index].is(&view));
        let kept =
            (0..depth.min(self.contexts.len())).rev().find(stays).map_or(0, |index| index + 1);
        self.trail.last.fault = vm.fault().map(ToString::to_string);
        let has_failed = self.trail.last.has_reverted || self.trail.last.fault.is_some();
        for returns in self.contexts.drain(kept..).rev().filter_map(|it| it.returns) {
            let stack = vm.context(kept.wrapping_sub(1)).map_or(vm.results(), |it| it.stack);
            let result = match (&self.trail.last.fault, stack.last()) {
                (Some(fault), _) => format!("FAULT: {fault}"),
                _ if has_failed => "throws".to_owned(),
                (_, Some(&item)) if returns != ParameterType::Void => {
                    display::typed(vm.heap(), vm.dialect(), item, returns, ARGUMENT_WIDTH)
                }
                _ => String::new(),
            };
            let failure =
                if self.trail.last.has_rethrown { Failure::Rethrown } else { Failure::Own };
            let (result, failure) =
                (Rc::new(move || result.clone()), has_failed.then_some(failure));
            self.trail.last.crossings.push(Crossing::Exit { result, failure, gas: None });
        }
        self.trail.truncate(kept);
        self.trail.starts_line = false;
        for index in kept..depth {
            self.enter(index);
        }
        if let (true, Some(top), Some(view)) = (
            kept == depth,
            self.trail.stack.last_mut(),
            self.running.machine().context(kept.wrapping_sub(1)),
        ) {
            self.trail.starts_line = top.go_to(view.position);
        }
    }

    fn enter(&mut self, index: usize) {
        let vm = self.running.machine();
        let Some(view) = vm.context(index) else { return };
        let caller = self
            .contexts
            .last()
            .zip(self.trail.stack.last())
            .filter(|(context, _)| context.is(&view));
        let (program, returns) = if let Some((_, caller)) = caller {
            (caller.program.clone(), None)
        } else {
            let loaded = self.running.host_view().script(vm, index);
            let manifest = loaded.and_then(|it| it.manifest);
            let methods = manifest.map_or(&[][..], |it| &it.abi.methods);
            let program = self.known.catalogue.program(
                self.known.vm,
                view.script,
                manifest.map_or(&[], |it| it.name.as_bytes()),
                || {
                    let known = self.known.contracts.iter().find(|it| it.0 == *view.script);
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
            self.trail.last.crossings.push(Crossing::Enter(Rc::new(move || label.clone())));
            (program, Some(method.map_or(ParameterType::Any, |it| it.return_type)))
        };
        let mut activation = Activation::new(program, index, Some(view.position as u32));
        self.trail.starts_line = activation.go_to(view.position);
        self.trail.stack.push(activation);
        self.contexts.push(Context {
            script: view.script.clone(),
            instance: view.instance,
            returns,
        });
    }

    /// What follows the contract's name. On Legacy the arguments are by custom the top two items.
    fn call_text(&self, view: &ContextView<'_>, method: Option<&Method>, index: usize) -> String {
        let (vm, items) = (self.running.machine(), view.stack.iter().rev());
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
        let (known, trail, contexts) =
            (self.known.clone(), self.trail.clone(), self.contexts.clone());
        Box::new(Self {
            running: self.running.fork(),
            known,
            trail,
            contexts,
            counts: self.counts,
            thrown: self.thrown,
        })
    }

    fn size(&self) -> usize {
        self.running.size() + self.trail.size()
    }

    fn trail(&self) -> &Trail {
        &self.trail
    }

    fn run(&mut self, observer: Observer<'_>) {
        let throw =
            if self.known.vm.dialect() == Some(Dialect::N3) { n3::THROW } else { legacy::THROW };
        while let Some(opcode) = self.trail.stack.last().map(Activation::opcode) {
            self.trail.begin_step();
            self.trail.last.has_rethrown = opcode == throw && self.is_rethrow();
            self.running.step();
            let (host_view, last) = (self.running.host_view(), &mut self.trail.last);
            let counts = host_view.counts();
            if counts.0 > self.counts.0 {
                last.written = host_view.written_since(self.counts.0);
            }
            (last.has_event, last.has_reverted, self.counts) =
                (counts.1 > self.counts.1, opcode == throw, counts);
            self.follow();
            if !observer(&self.trail) {
                return;
            }
        }
    }

    fn gas_left(&self) -> u64 {
        self.running.machine().gas_left()
    }

    fn scopes(&self, depth: usize) -> Vec<Scope> {
        scopes::all(self, depth)
    }

    fn ending(&self) -> Option<Ending> {
        let vm = self.running.machine();
        let result =
            vm.results().last().map(|&item| format!(": {}", display::item(vm.heap(), item, 400)));
        self.trail.has_ended().then(|| Ending {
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
