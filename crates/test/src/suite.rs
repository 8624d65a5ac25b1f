//! One test contract: finding its tests, setting it up, and running each test from that state.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Function;
use alloy_primitives::{Address, Bytes, Log, U256, keccak256};
use alloy_sol_types::SolValue;
use anyhow::{Context, Result};
use pila_ethereum::{
    genesis::{CREATE2_DEPLOYER, CREATE2_DEPLOYER_CODE},
    parse,
};
use pila_evm::{Account, Code, opcode::STOP};
use rayon::prelude::*;

use crate::{
    Kind, Status, SuiteResult, TestResult,
    cheatcodes::{CHEATS, Cheatcodes},
    contracts::{Contract, LIBRARY_DEPLOYER},
    debug::Replay,
    executor::{Call, CallResult, Ending, Executor, Host, World},
    filter::Matcher,
    fuzz::{self, Dictionary, seed_of},
    project::Resources,
    settings::{self, DEFAULT_SENDER, Settings},
    sources::{self, InlineSetting},
    state::State,
};

const REMOVED_PREFIX: &str = "`testFail*` has been removed. Consider changing to test_Revert[If|When]_Condition and expecting a revert";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestKind {
    Unit,
    Fuzz,
    Table,
    Invariant,
}

impl TestKind {
    pub(crate) fn of(function: &Function) -> Option<Self> {
        let starts = |prefix| function.name.starts_with(prefix);
        match function.inputs.is_empty() {
            true if starts("test") => Some(Self::Unit),
            false if starts("test") => Some(Self::Fuzz),
            _ if starts("invariant") || starts("statefulFuzz") => Some(Self::Invariant),
            _ => starts("table").then_some(Self::Table),
        }
    }
}

/// A test contract, and those of its tests that are to run.
pub(crate) struct Suite {
    /// With the settings for the whole contract.
    host: Arc<Host>,
    /// By their signatures. A test that has inline settings has a host of its own.
    tests: Vec<(Function, Arc<Host>)>,
}

/// A test, and the state that it starts from.
pub(crate) struct Test<'a> {
    pub function: &'a Function,
    pub host: &'a Arc<Host>,
    pub world: World,
    /// The seed of the project's run, mixed with the test's name.
    pub seed: u64,
    ready: &'a Ready<'a>,
    /// Why a getter of the test contract could not be run. The test then fails, as its answer is unknown.
    broken_getter: OnceLock<String>,
}

/// A suite that is set up.
struct Ready<'a> {
    host: &'a Host,
    world: World,
    /// For fuzz tests, and for invariants. Whichever test needs one first makes it, and so it must not depend on
    /// that test.
    dictionaries: [OnceLock<Dictionary>; 2],
}

impl Suite {
    /// `None` if the contract has no test that the matcher allows.
    pub(crate) fn new(
        project: &Arc<Resources>,
        index: usize,
        matcher: &Matcher,
    ) -> Result<Option<Self>> {
        let contract @ Contract { artifact, .. } = &project.contracts.all[index];
        let abi = contract.checked_abi()?;
        let is_wanted = |it: &&Function| {
            TestKind::of(it).is_some() && matcher.allows_test(artifact, &it.signature())
        };
        let mut functions: Vec<_> = abi.functions().filter(is_wanted).collect();
        if functions.is_empty() || abi.constructor().is_some_and(|it| !it.inputs.is_empty()) {
            return Ok(None);
        }
        functions.sort_by_cached_key(|it| it.signature());

        let mut inline = sources::inline_settings(&project.source(&artifact.source));
        inline.retain(|it| it.contract == artifact.name);
        let host_with = |function: Option<&str>, deployed: Option<Address>| {
            let applies =
                |it: &&InlineSetting| it.function.is_none() || it.function.as_deref() == function;
            // A line for the profile in use overrides one for the default profile, wherever it stands.
            let mut lines: Vec<_> = inline.iter().filter(applies).collect();
            lines.sort_by_key(|it| (it.function.is_some(), !it.toml.starts_with("default.")));
            let mut config = std::borrow::Cow::Borrowed(&project.config);
            for line in lines {
                let place = || format!("the inline setting at {}:{}", artifact.source, line.line);
                config.to_mut().apply_inline(&line.toml).with_context(place)?;
            }
            let settings = Settings::read(&config, artifact.evm_version.as_deref())
                .with_context(|| artifact.id())?;
            // A test may have a sender of its own, but its contract is where the suite's sender has deployed it.
            let address = deployed.unwrap_or_else(|| settings.sender.create(1));
            anyhow::Ok(Arc::new(Host {
                project: project.clone(),
                settings,
                contract: index,
                address,
            }))
        };
        let host = host_with(None, None)?;
        let with_host = |function: &Function| {
            let has_own = inline.iter().any(|it| it.function.as_ref() == Some(&function.name));
            Ok((
                function.clone(),
                if has_own {
                    host_with(Some(&function.name), Some(host.address))?
                } else {
                    host.clone()
                },
            ))
        };
        let tests = functions.into_iter().map(with_host).collect::<Result<_>>()?;
        Ok(Some(Self { host, tests }))
    }

    pub(crate) fn id(&self) -> String {
        self.host.contract().artifact.id()
    }

    pub(crate) fn signatures(&self) -> impl Iterator<Item = String> {
        self.tests.iter().map(|(function, _)| function.signature())
    }

    pub(crate) fn run(&self) -> SuiteResult {
        let start = Instant::now();
        let abi = self.host.contract().abi();
        let hooks = ["setUp", "afterInvariant"];
        let misspelt = abi.functions().filter_map(|it| {
            let meant = hooks
                .iter()
                .find(|hook| hook.eq_ignore_ascii_case(&it.name) && **hook != it.name)?;
            Some(format!(
                "The function {} is never called. Did you mean {meant}()?",
                it.signature()
            ))
        });
        let warnings = misspelt.collect();
        SuiteResult { id: self.id(), tests: self.run_tests(), warnings, duration: start.elapsed() }
    }

    fn run_tests(&self) -> Vec<TestResult> {
        let removed =
            self.tests.iter().filter(|(function, _)| function.name.starts_with("testFail"));
        let refused: Vec<_> =
            removed.map(|(it, _)| TestResult::failed(it.signature(), REMOVED_PREFIX)).collect();
        if !refused.is_empty() {
            return refused;
        }
        let (world, logs) = match self.set_up() {
            Ok(ready) => ready,
            Err(result) => return vec![*result],
        };
        let ready = &Ready { host: &self.host, world, dictionaries: Default::default() };
        let run = |(function, host): &(Function, Arc<Host>)| {
            let start = Instant::now();
            let seed =
                seed_of(host.project.seed, &format!("{}.{}", self.id(), function.signature()));
            let mut world = ready.world.clone();
            world.cheats.random.seed(seed);
            let mut test =
                Test { function, host, world, seed, ready, broken_getter: OnceLock::new() };
            let mut result = test.run();
            if let Some(reason) = test.broken_getter.take() {
                result = TestResult::failed(String::new(), &reason);
            }
            result.logs.splice(..0, logs.iter().cloned());
            TestResult { signature: function.signature(), duration: start.elapsed(), ..result }
        };
        self.tests.par_iter().with_max_len(1).map(run).collect()
    }

    /// The world before any contract is deployed.
    fn genesis(&self) -> Result<World> {
        let Host { project, settings, address, .. } = &*self.host;
        let mut state = project.first_fork.clone().map(State::of_fork).unwrap_or_default();
        // Solidity calls only accounts that have code. Tests can see the hash, which in forge is that of the address.
        let code = Code::with_hash([STOP], keccak256(CHEATS));
        state.insert(CHEATS, Account { code, ..Account::default() });
        if !state.account(CREATE2_DEPLOYER)?.is_some_and(|it| it.has_code()) {
            state.insert(CREATE2_DEPLOYER, Account::with_code(CREATE2_DEPLOYER_CODE));
        }
        for account in [DEFAULT_SENDER, LIBRARY_DEPLOYER, settings.sender, *address] {
            state.insert(account, Account::with_balance(settings.initial_balance));
        }
        state.edit(settings.sender, |it| it.nonce = 1)?;
        let libraries = project.contracts.links.iter().map(|link| link.1);
        let persistent = [CHEATS, CREATE2_DEPLOYER, DEFAULT_SENDER, settings.sender, *address]
            .into_iter()
            .chain(libraries);
        let seed = seed_of(project.seed, &self.id());
        let mut cheats = Cheatcodes::new(
            settings.environment.clone(),
            project.first_fork.clone(),
            persistent,
            seed,
        );
        cheats.environment.chain_id =
            settings::chain_id(&project.config)?.unwrap_or(cheats.environment.chain_id);
        let labels = project.config.get("labels").as_object().into_iter().flatten();
        let label = |(account, name): (&String, &serde_json::Value)| {
            parse::unchecked_address(account).ok().zip(name.as_str().map(String::from))
        };
        cheats.labels = Arc::new(labels.filter_map(label).collect());
        Ok(World { state, cheats })
    }

    /// Deploys the libraries and the contract, and calls `setUp`. Returns the world and the logs after that, or
    /// the result that stands for the whole suite.
    fn set_up(&self) -> Result<(World, Vec<Log>), Box<TestResult>> {
        let host = &self.host;
        let contracts = &host.project.contracts;
        let failed = |error: anyhow::Error| {
            Box::new(TestResult::failed("constructor()".into(), &format!("{error:#}")))
        };
        let code = host.contract().artifact.creation_code(&contracts.links).map_err(failed)?;
        let creation = |sender: Address, input: Bytes| {
            ("constructor()", Call { sender, input, ..Call::default() })
        };
        let mut steps: Vec<_> =
            contracts.libraries.iter().map(|it| creation(LIBRARY_DEPLOYER, it.clone())).collect();
        steps.push(creation(host.settings.sender, code));
        match host.contract().abi().function("setUp").map_or(0, Vec::len) {
            0 => {}
            1 => steps.push(("setUp()", host.call_to("setUp()"))),
            _ => {
                return Err(TestResult::failed("setUp()".into(), "multiple setUp functions").into());
            }
        }

        let mut executor = Executor::new(host, &self.genesis().map_err(failed)?);
        let mut logs = Vec::new();
        for (signature, call) in steps {
            let replay = Replay { host: host.clone(), world: executor.world(), call };
            let mut result = executor.commit(&replay.call);
            logs.append(&mut result.observed.logs);
            if result.ending != Ending::Passed {
                let mut result = TestResult::of_call(result, replay);
                result.reason = match result.status {
                    Status::Skipped => {
                        Some(format!("skipped: {}", result.reason.unwrap_or_default()))
                    }
                    _ => result.reason.or(Some("execution error".into())),
                };
                return Err(Box::new(TestResult {
                    signature: signature.into(),
                    logs,
                    kind: Kind::default(),
                    ..result
                }));
            }
        }
        let mut world = executor.world();
        drop(executor);
        world.state.freeze();
        Ok((world, logs))
    }
}

impl Test<'_> {
    fn run(&mut self) -> TestResult {
        if let Some(failure) = self.run_own_set_up() {
            return failure;
        }
        match TestKind::of(self.function) {
            Some(TestKind::Fuzz) => fuzz::run_fuzz_test(self),
            Some(TestKind::Table) => fuzz::run_table_test(self),
            Some(TestKind::Invariant) => fuzz::run_invariant_test(self),
            Some(TestKind::Unit) | None => {
                let call = self.host.call(self.function.selector().to_vec());
                let result = self.executor().run(&call);
                TestResult::of_call(
                    result,
                    Replay { host: self.host.clone(), world: self.world.clone(), call },
                )
            }
        }
    }

    pub(crate) fn dictionary(&self) -> &Dictionary {
        let Ready { host, world, dictionaries } = self.ready;
        let is_invariant = TestKind::of(self.function) == Some(TestKind::Invariant);
        dictionaries[usize::from(is_invariant)]
            .get_or_init(|| Dictionary::new(host, world, is_invariant))
    }

    pub(crate) fn executor(&self) -> Executor {
        Executor::new(self.host, &self.world)
    }

    /// Makes the calls that `beforeTestSetup` lists for this test. Returns the result if one fails.
    fn run_own_set_up(&mut self) -> Option<TestResult> {
        let calls = self.ask("beforeTestSetup(bytes4)", &self.function.selector().abi_encode())?;
        let mut executor = self.executor();
        for input in Vec::<Bytes>::abi_decode(&calls).unwrap_or_default() {
            let replay = Replay {
                host: self.host.clone(),
                world: executor.world(),
                call: self.host.call(input),
            };
            let result = executor.commit(&replay.call);
            if result.ending != Ending::Passed {
                return Some(TestResult::of_call(result, replay));
            }
        }
        self.world = executor.world();
        None
    }

    /// What a function of the test contract returns; `None` if there is none, or if it fails.
    pub(crate) fn ask(&self, signature: &str, arguments: &[u8]) -> Option<Bytes> {
        let mut call =
            self.host.contract().has_function(signature).then(|| self.host.call_to(signature))?;
        call.input = [&call.input[..], arguments].concat().into();
        let result = self.executor().run(&call);
        if let Ending::Broken(reason) = &result.ending {
            self.broken_getter.get_or_init(|| format!("{signature}: {reason}"));
        }
        (result.ending == Ending::Passed).then(|| result.output().to_vec().into())
    }

    /// The values that `fixtureName`, a function or a public array, gives for a parameter.
    pub(crate) fn fixtures(&self, parameter: &str, ty: &DynSolType) -> Vec<DynSolValue> {
        const MAX_FIXTURES: u64 = 10_000;
        let bare = |name: &str| name.trim_matches('_').to_lowercase();
        let is_it = |it: &&Function| {
            it.name.strip_prefix("fixture").is_some_and(|name| bare(name) == bare(parameter))
        };
        let Some(function) = self.host.contract().abi().functions().find(is_it) else {
            return Vec::new();
        };
        let decode =
            |output: Bytes| pila_artifacts::evm::abi::decode_values(&function.outputs, &output);
        let mut values = Vec::new();
        if function.inputs.is_empty() {
            let list =
                self.ask(&function.signature(), &[]).and_then(decode).and_then(|mut it| it.pop());
            values.extend(
                list.iter()
                    .filter_map(|it| it.as_array().or(it.as_fixed_array()))
                    .flatten()
                    .cloned(),
            );
        } else {
            let item = |index| {
                self.ask(&function.signature(), &U256::from(index).abi_encode()).and_then(decode)
            };
            // The getter of an array of structs returns an item's fields one by one.
            let whole = |mut it: Vec<_>| {
                if matches!(ty, DynSolType::Tuple(_) | DynSolType::CustomStruct { .. }) {
                    Some(DynSolValue::Tuple(it))
                } else {
                    it.pop()
                }
            };
            values.extend((0..MAX_FIXTURES).map_while(item).filter_map(whole));
        }
        values.retain(|value| ty.matches(value));
        values
    }
}

impl TestResult {
    pub(crate) fn failed(signature: String, reason: &str) -> Self {
        Self { signature, reason: Some(reason.to_owned()), ..Self::default() }
    }

    /// The result of a test that is one call.
    pub(crate) fn of_call(result: CallResult, replay: Replay) -> Self {
        let mut test = Self {
            status: match result.ending {
                Ending::Passed => Status::Success,
                Ending::Skipped(_) => Status::Skipped,
                _ => Status::Failure,
            },
            reason: result.reason(&replay.host),
            kind: Kind::Unit {
                gas: if matches!(result.ending, Ending::Skipped(_)) { 0 } else { result.gas },
            },
            logs: result.observed.logs,
            replay: Some(replay),
            ..Self::default()
        };
        for (group, name, value) in result.observed.gas_snapshots {
            test.gas_snapshots.entry(group).or_default().insert(name, value);
        }
        test
    }
}
