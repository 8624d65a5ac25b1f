//! Invariant tests: sequences of random calls, with a check after each.

use std::{
    collections::BTreeMap,
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
};

use alloy_primitives::{Address, I256};
use alloy_sol_types::{Panic, PanicKind, SolError, SolValue};
use pila_evm::{Halt, Outcome, opcode::INVALID};

use super::{
    Dictionary,
    dictionary::RecentWords,
    failures::Case,
    generate::Generator,
    rng_of_run, runs,
    shrink::{self, Budget, manner_of_failure},
    targets::{Callable, Target, Targets},
};
use crate::{
    CallMetrics, Counterexample, Kind, ShownCall, Status, TestResult,
    debug::Replay,
    executor::{Call, CallResult, Ending, Executor},
    reasons,
    settings::DEFAULT_SENDER,
    suite::Test,
};

/// Which call of a run has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Culprit {
    /// The last of its sequence.
    Target,
    Invariant,
    AfterInvariant,
}

struct Failure {
    culprit: Culprit,
    result: CallResult,
}

#[derive(Default)]
struct Run {
    /// Those of a failed run, and of the first.
    case: Option<Case>,
    failure: Option<Box<Failure>>,
    has_too_many_rejects: bool,
    metrics: Vec<(Arc<Callable>, CallMetrics)>,
    best_value: Option<I256>,
}

/// One invariant's runs.
struct Campaign<'a> {
    test: &'a Test<'a>,
    targets: Targets,
    dictionary: &'a Dictionary,
    invariant: Call,
    after_invariant: Option<Call>,
    /// The invariant returns a number to maximise.
    is_optimizing: bool,
}

/// A target's failed assertion is a bug, even where its other reverts are allowed. forge knows one by its
/// message, and so misses those that have a message of their own.
fn is_failed_assertion(result: &CallResult) -> bool {
    match result.execution.as_ref().map(|it| &it.outcome) {
        Some(Outcome::Halted { halt, .. }) => *halt == Halt::InvalidOpcode(INVALID),
        Some(Outcome::Reverted(data)) => {
            reasons::message_of(data).is_some_and(|it| it.starts_with(b"assertion failed"))
                || Panic::abi_decode(data).is_ok_and(|it| it.kind() == Some(PanicKind::Assert))
        }
        _ => false,
    }
}

impl Campaign<'_> {
    fn start(&self, executor: &mut Executor, seed: u64) {
        executor.set_world(self.test.world.clone());
        executor.hook.cheats.random.seed(seed);
    }

    /// Makes a call of a sequence. One that `vm.assume` rejects leaves nothing behind.
    fn step(&self, executor: &mut Executor, call: &Call) -> Result<CallResult, Box<Failure>> {
        let cheats = executor.hook.cheats.clone();
        let result = executor.commit(call);
        let has_failed = match result.ending {
            Ending::Passed => false,
            Ending::Rejected => {
                // The generator of random values goes on, or the next call would be rejected for the same ones.
                let rejected = std::mem::replace(&mut executor.hook.cheats, cheats);
                executor.hook.cheats.random = rejected.random;
                false
            }
            Ending::Reverted | Ending::Skipped(_) => {
                self.test.host.settings.invariant.fail_on_revert || is_failed_assertion(&result)
            }
            Ending::Flagged | Ending::Broken(_) => true,
        };
        if has_failed {
            Err(Failure { culprit: Culprit::Target, result }.into())
        } else {
            Ok(result)
        }
    }

    fn call_of(&self, culprit: Culprit) -> Option<&Call> {
        match culprit {
            Culprit::Target => None,
            Culprit::Invariant => Some(&self.invariant),
            Culprit::AfterInvariant => self.after_invariant.as_ref(),
        }
    }

    /// Calls the invariant or `afterInvariant`. Returns the invariant's value, if it is one to maximise.
    fn check(
        &self,
        executor: &mut Executor,
        culprit: Culprit,
    ) -> Result<Option<I256>, Box<Failure>> {
        let Some(call) = self.call_of(culprit) else { return Ok(None) };
        let result = executor.peek(call);
        match result.ending {
            Ending::Passed if self.is_optimizing => Ok(I256::abi_decode(result.output()).ok()),
            Ending::Passed => Ok(None),
            _ => Err(Failure { culprit, result }.into()),
        }
    }

    fn sender(&self, generator: &mut Generator<'_>, earlier: &[Call]) -> Address {
        if let Some(sender) = generator.rng.choice(&self.targets.senders) {
            return *sender;
        }
        // What one account has started, such as a deposit, often only that account can go on with.
        if let Some(call) = generator.rng.choice(earlier).filter(|_| generator.rng.u8(..4) == 0) {
            return call.sender;
        }
        let known = Some(generator.address()).filter(|it| self.targets.allows_sender(*it));
        known.unwrap_or_else(|| Address::from_word(super::random_word(generator.rng).into()))
    }

    fn generate<'g>(
        &self,
        generator: &mut Generator<'g>,
        (address, callable): &'g Target,
        earlier: &[Call],
    ) -> Call {
        let sequences = &self.test.host.settings.sequences;
        Call {
            sender: self.sender(generator, earlier),
            target: Some(*address),
            input: generator.call_data(&callable.fuzzed),
            warp: generator.rng.u64(..sequences.max_time_delay.max(1)),
            roll: generator.rng.u64(..sequences.max_block_delay.max(1)),
        }
    }

    /// Makes a run's calls, and notes them in `case` and `run`.
    fn fill_run(
        &self,
        (executor, recent): &mut (Executor, RecentWords),
        number: u64,
        case: &mut Case,
        run: &mut Run,
    ) -> Result<(), Box<Failure>> {
        let settings = &self.test.host.settings;
        let rng = &mut rng_of_run(self.test.seed, number);
        case.seed = rng.u64(..);
        self.start(executor, case.seed);
        recent.clear();
        let mut targets = self.targets.first.clone();
        run.metrics = targets.iter().map(|it| (it.1.clone(), CallMetrics::default())).collect();
        let mut rejects = 0;
        let mut depth = 0;
        let mut is_unchecked = false;
        while depth < settings.sequences.depth {
            let index = rng.usize(..targets.len());
            let weight = settings.invariant.dictionary_weight;
            let mut generator = Generator::new(rng, self.dictionary, weight, &recent.words);
            let call = self.generate(&mut generator, &targets[index], &case.calls);
            let stepped = self.step(executor, &call);
            case.calls.push(call);
            let metrics = &mut run.metrics[index].1;
            metrics.calls += 1;
            let ending = &stepped.as_ref().unwrap_or_else(|failure| &failure.result).ending;
            metrics.reverts += u64::from(*ending == Ending::Reverted);
            let result = stepped?;
            if result.ending == Ending::Rejected {
                metrics.discards += 1;
                rejects += 1;
                run.has_too_many_rejects = rejects > settings.invariant.max_rejects;
                if run.has_too_many_rejects {
                    return Ok(());
                }
                continue;
            }
            depth += 1;
            if let Some(execution) = result.execution.filter(|it| it.is_success()) {
                is_unchecked = true;
                recent.add(&execution, &settings.invariant);
                for target in self.targets.created(self.test, &execution.changes) {
                    run.metrics.push((target.1.clone(), CallMetrics::default()));
                    targets.push(target);
                }
            }
            // A call that has reverted has changed no account, but time may have passed before it.
            is_unchecked |=
                settings.sequences.max_time_delay + settings.sequences.max_block_delay > 0;
            let is_due = depth == settings.sequences.depth
                || depth.checked_rem(settings.sequences.check_interval) == Some(0);
            if is_due && std::mem::take(&mut is_unchecked) {
                run.best_value = run.best_value.max(self.check(executor, Culprit::Invariant)?);
            }
        }
        self.check(executor, Culprit::AfterInvariant).map(drop)
    }

    fn run(&self, worker: &mut (Executor, RecentWords), number: u64) -> ControlFlow<Run, Run> {
        let mut case = Case::default();
        let mut run = Run::default();
        run.failure = self.fill_run(worker, number, &mut case, &mut run).err();
        let has_failed = run.failure.is_some() || run.has_too_many_rejects;
        run.case = (has_failed || number == 0).then_some(case);
        if has_failed { Break(run) } else { Continue(run) }
    }

    /// Repeats some calls, and checks the invariant after the last. Returns a failure with the number of calls up to it.
    fn repeat(
        &self,
        executor: &mut Executor,
        seed: u64,
        calls: &[Call],
        budget: &mut Budget,
    ) -> Option<(usize, Box<Failure>)> {
        self.start(executor, seed);
        for (index, call) in calls.iter().enumerate() {
            match self.step(executor, call) {
                Ok(result) => budget.spend(result.gas),
                Err(failure) => return Some((index + 1, failure)),
            }
        }
        let checked = self
            .check(executor, Culprit::Invariant)
            .and_then(|_| self.check(executor, Culprit::AfterInvariant));
        checked.err().map(|failure| (calls.len(), failure))
    }

    /// The function that a call of a sequence is to.
    fn callable(&self, call: &Call) -> Option<Arc<Callable>> {
        self.targets.find(call.target?, call.input.first_chunk::<4>()?.into())
    }

    fn shrink(&self, case: &mut Case, failure: &mut Box<Failure>) -> Option<()> {
        let host = self.test.host;
        let executor = &mut self.test.executor();
        let manner = manner_of_failure(&failure.result, host);
        let mut budget = Budget::new(host.settings.invariant.shrink_run_limit);
        let seed = case.seed;
        let mut fails = |calls: &[Call]| {
            budget.start_attempt()?;
            let repeated = self.repeat(executor, seed, calls, &mut budget).filter(|(count, it)| {
                *count == calls.len()
                    && it.culprit == failure.culprit
                    && manner_of_failure(&it.result, host) == manner
            });
            Some(repeated.map(|(_, repeated)| *failure = repeated).is_some())
        };
        shrink::shorten(&mut case.calls, &mut fails)?;
        for index in 0..case.calls.len() {
            let Some(callable) = self.callable(&case.calls[index]) else { continue };
            let mut calls = case.calls.clone();
            shrink::simplify_call(
                &callable.function,
                &mut case.calls[index].input,
                &mut |input| {
                    calls[index].input = input.clone();
                    fails(&calls)
                },
            )?;
        }
        // Smaller arguments may have made more of the calls needless.
        shrink::shorten(&mut case.calls, &mut fails)
    }

    /// The result of a case whose last call is the culprit, with the logs of all its calls.
    fn result_of(&self, case: &Case, culprit: Culprit, known: Option<CallResult>) -> TestResult {
        let mut calls: Vec<_> = case.calls.iter().chain(self.call_of(culprit)).collect();
        let Some(last) = calls.pop() else { return TestResult::default() };
        let executor = &mut self.test.executor();
        self.start(executor, case.seed);
        let steps = calls.into_iter().filter_map(|call| self.step(executor, call).ok());
        let mut logs: Vec<_> = steps.flat_map(|it| it.observed.logs).collect();
        let replay =
            Replay { host: self.test.host.clone(), world: executor.world(), call: last.clone() };
        let mut result = TestResult::of_call(known.unwrap_or_else(|| executor.run(last)), replay);
        if result.status == Status::Failure {
            logs.append(&mut result.logs);
            result.logs = logs;
        }
        TestResult { gas_snapshots: BTreeMap::new(), ..result }
    }

    fn failed(&self, mut case: Case, mut failure: Box<Failure>) -> TestResult {
        let original = case.calls.len();
        if !matches!(failure.result.ending, Ending::Broken(_) | Ending::Skipped(_)) {
            self.shrink(&mut case, &mut failure);
            case.keep(self.test, &self.test.host.settings.invariant);
        }
        let show = |call| {
            self.callable(call).map(|it| ShownCall::new(call, it.contract.clone(), &it.function))
        };
        let counterexample =
            Some(Counterexample::Sequence(original, case.calls.iter().filter_map(show).collect()));
        let is_skipped = failure.culprit != Culprit::Target
            && matches!(failure.result.ending, Ending::Skipped(_));
        let result = self.result_of(&case, failure.culprit, Some(failure.result));
        if is_skipped {
            result
        } else {
            TestResult { counterexample, status: Status::Failure, ..result }
        }
    }

    /// The last counterexample, if it still is one.
    fn kept_failure(&self) -> Option<(Case, Box<Failure>)> {
        let mut case = Case::load(self.test, &self.test.host.settings.invariant)?;
        // The test may have changed its targets or its senders since. Such a sequence proves nothing.
        let executor = &mut self.test.executor();
        self.start(executor, case.seed);
        let mut targets = self.targets.first.clone();
        for call in &case.calls {
            let is_target = |(address, it): &Target| {
                call.target == Some(*address) && call.input.starts_with(&it.fuzzed.selector[..])
            };
            if !targets.iter().any(is_target) || !self.targets.allows_sender(call.sender) {
                return None;
            }
            let execution = self.step(executor, call).ok().and_then(|it| it.execution);
            targets.extend(
                execution.into_iter().flat_map(|it| self.targets.created(self.test, &it.changes)),
            );
        }
        let (count, failure) =
            self.repeat(executor, case.seed, &case.calls, &mut Budget::new(0))?;
        case.calls.truncate(count);
        Some((case, failure))
    }

    fn run_all(&self) -> TestResult {
        let settings = &self.test.host.settings.invariant;
        let mut metrics = BTreeMap::<_, CallMetrics>::new();
        let mut runs = 0;
        let mut optimization_best_value = None;
        let mut shown = Run::default();
        if let Some((case, failure)) = self.kept_failure() {
            shown = Run { case: Some(case), failure: Some(failure), ..Run::default() };
        } else {
            let calls = settings.runs * u64::from(self.test.host.settings.sequences.depth);
            let new_worker = || (self.test.executor().for_runs(calls), RecentWords::default());
            runs::in_order(
                settings,
                2,
                new_worker,
                |worker, number| self.run(worker, number),
                |run| {
                    for (callable, counts) in run.metrics.iter().filter(|it| it.1.calls > 0) {
                        let total = metrics
                            .entry(format!("{}.{}", callable.contract, callable.function.name))
                            .or_default();
                        total.calls += counts.calls;
                        total.reverts += counts.reverts;
                        total.discards += counts.discards;
                    }
                    optimization_best_value = run.best_value.max(optimization_best_value);
                    let has_failed = run.failure.is_some() || run.has_too_many_rejects;
                    runs += u64::from(!has_failed);
                    if run.case.is_some() {
                        shown = run;
                    }
                    if has_failed { Break(()) } else { Continue(()) }
                },
            );
        }

        let result = match (shown.case.unwrap_or_default(), shown.failure) {
            _ if shown.has_too_many_rejects => {
                let reason = format!(
                    "`vm.assume` rejected too many inputs ({} allowed)",
                    settings.max_rejects
                );
                TestResult::failed(String::new(), &reason)
            }
            (case, Some(failure)) => self.failed(case, failure),
            (case, None) => TestResult {
                status: Status::Success,
                reason: None,
                ..self.result_of(&case, Culprit::Invariant, None)
            },
        };
        let calls = metrics.values().map(|it| it.calls - it.discards).sum();
        let reverts = metrics.values().map(|it| it.reverts).sum();
        TestResult {
            kind: Kind::Invariant { runs, calls, reverts, metrics, optimization_best_value },
            ..result
        }
    }
}

pub(crate) fn run_invariant_test(test: &Test<'_>) -> TestResult {
    let host = test.host;
    let call = |signature: &str| Call { sender: DEFAULT_SENDER, ..host.call_to(signature) };
    let invariant = call(&test.function.signature());
    let replay = Replay { host: host.clone(), world: test.world.clone(), call: invariant.clone() };
    let mut first = TestResult::of_call(test.executor().run(&invariant), replay);
    let targets = match Targets::new(test) {
        _ if first.status != Status::Success => Err(first.reason.clone().unwrap_or_default()),
        _ if host.settings.sequences.call_override => {
            Err("pila does not have the setting `call_override`".to_owned())
        }
        targets => targets.map_err(|error| format!("{error:#}")),
    };
    match targets {
        Ok(targets) => {
            let campaign = Campaign {
                test,
                targets,
                dictionary: test.dictionary(),
                invariant,
                after_invariant: host
                    .contract()
                    .has_function("afterInvariant()")
                    .then(|| call("afterInvariant()")),
                is_optimizing: matches!(&test.function.outputs[..], [only] if only.ty == "int256"),
            };
            campaign.run_all()
        }
        Err(reason) => {
            if first.status != Status::Skipped {
                first.status = Status::Failure;
                first.reason =
                    Some(format!("failed to set up invariant testing environment: {reason}"));
            }
            let metrics = BTreeMap::new();
            TestResult {
                kind: Kind::Invariant {
                    runs: 0,
                    calls: 0,
                    reverts: 0,
                    metrics,
                    optimization_best_value: None,
                },
                ..first
            }
        }
    }
}
