//! Opening a test's run in the debugger.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::Result;
use pila_artifacts::evm::Symbols;
use pila_debug::{Direction, Session, StepKind, Stop, evm::SessionHook};
use pila_ethereum::console::CONSOLE;
use pila_evm::{Call as EvmCall, CallHook, DatabaseError, Evm, HookState, Outcome, PendingCall};

use crate::{
    cheatcodes::{CHEATS, Hook},
    executor::{Call, Ending, Executor, Host, World},
    state::State,
};

/// A call, and the world just before it.
#[derive(Clone)]
pub(crate) struct Replay {
    pub host: Arc<Host>,
    pub world: World,
    pub call: Call,
}

/// The cheatcodes as one checkpoint of the debugger has them.
#[derive(Clone)]
struct CheckpointHook {
    hook: Hook,
    /// The database as the transaction found it.
    first_state: State,
}

impl SessionHook for CheckpointHook {
    fn fork(&self) -> Box<dyn SessionHook> {
        Box::new(self.clone())
    }

    fn activate(&self) {
        self.hook
            .database
            .set(self.hook.observed.new_database.as_ref().unwrap_or(&self.first_state).clone());
    }
}

impl CallHook for CheckpointHook {
    fn before_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        self.hook.before_call(call, state)
    }

    fn before_undo(&mut self, state: &mut HookState<'_, '_>) {
        self.hook.before_undo(state);
    }

    fn after_call(
        &mut self,
        call: &EvmCall<'_>,
        outcome: &Outcome,
        gas_used: u64,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        self.hook.after_call(call, outcome, gas_used, state)
    }
}

impl Replay {
    /// A session before the call's first step.
    pub(crate) fn session(&self) -> Result<Session> {
        self.session_and_ending().map(|(session, _)| session)
    }

    fn session_and_ending(&self) -> Result<(Session, Ending)> {
        // A first run finds the code that is reached. It also records what files and programs answer, so that
        // stepping back and forth neither repeats a write nor sees another answer.
        let mut executor = Executor::new(&self.host, &self.world);
        executor.hook.start_replay();
        let first = executor.run(&self.call);
        let labels = executor.hook.cheats.labels.clone();
        executor.set_world(self.world.clone());
        let tx = executor.prepare(&self.call);

        let project = &self.host.project;
        let contracts = &project.contracts;
        let own = self.host.contract();
        let reached =
            first.observed.codes.values().filter_map(|code| contracts.with_code(code.bytes()));
        let paths: BTreeSet<&Path> = reached.chain([own]).map(|it| &*it.artifact.path).collect();
        let mut symbols = Symbols::of_foundry(&project.config.folder("out", "out"), paths);
        let cheatcodes = contracts.cheatcode_interfaces().flat_map(|it| it.abi().items());
        let errors = contracts.errors_and_events().errors().map(Into::into);
        let own_error = alloy_json_abi::Error::parse("CheatcodeError(string)").map(Into::into);
        symbols.set_abi(CHEATS, Some(&cheatcodes.chain(errors).chain(own_error).collect()), None);

        let (mut contracts, warnings) = symbols.into_contracts();
        contracts.labels.extend([(CHEATS, "vm".to_owned()), (CONSOLE, "console".to_owned())]);
        contracts.labels.extend(labels.iter().map(|(address, label)| (*address, label.clone())));
        let hook =
            CheckpointHook { hook: executor.hook.clone(), first_state: self.world.state.clone() };
        let evm = Evm::new(executor.evm.database.clone())
            .with_rules(self.host.settings.rules)
            .with_block(executor.evm.block.clone());
        let mut session = Session::of_hooked_evm(evm, Some(Box::new(hook)), tx, contracts)?;
        session.warnings = warnings;
        Ok((session, first.ending))
    }

    /// A session at the project's own line that led to the failure, or else at the first step.
    pub(crate) fn session_at_failure(&self) -> Result<Session> {
        let (mut session, ending) = self.session_and_ending()?;
        if ending == Ending::Passed {
            return Ok(session);
        }
        session.explore_to(u64::MAX);
        // ds-test's assertions do not revert, but set a flag through a cheatcode.
        let sets_flag = |label: &str| label.starts_with("vm") && label.contains("6661696c6564");
        let flag = session
            .calls()
            .iter()
            .find(|it| sets_flag(&it.label))
            .map(|it| it.start.saturating_sub(1));
        let Some(step) = session.failing_step().or(flag) else { return Ok(session) };
        session.go_to(step);

        let folders = self.host.project.config.source_folders();
        let is_own = |frame: &pila_debug::Frame| {
            let path = frame.location.as_ref().map(|it| Path::new(&it.file.path));
            path.is_some_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
        };
        // An assertion fails deep inside forge-std, and its caller's line is what the user wants to see.
        while let Some(1..) = session.snapshot(0).frames.iter().position(is_own) {
            let before = session.step();
            if session.step_by(StepKind::Out, Direction::Back) == Stop::Start
                || session.step() == before
            {
                session.go_to(step);
                break;
            }
        }
        Ok(session)
    }
}
