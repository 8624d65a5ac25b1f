//! Fuzz tests and table tests: one function, called with many arguments, each time on the same state.

use std::ops::ControlFlow::{self, Break, Continue};

use alloy_dyn_abi::{DynSolValue, Specifier};
use alloy_primitives::Bytes;

use super::{
    Dictionary,
    failures::Case,
    generate::{Fuzzed, Generator},
    rng_of_run, runs,
    shrink::{self, Budget, manner_of_failure},
};
use crate::{
    Counterexample, GasStats, Kind, ShownCall, Status, TestResult,
    cheatcodes::CHEATS,
    debug::Replay,
    executor::{CallResult, Ending, Executor, World},
    suite::Test,
};

/// The arguments of one run, and the seed of its `vm.random*` cheatcodes.
#[derive(Clone)]
struct Input {
    call_data: Bytes,
    seed: u64,
}

struct Run {
    /// The inputs that `vm.assume` has rejected before this one.
    rejects: u64,
    gas: u64,
    /// The input and the result of the first run, and of one that has not passed.
    details: Option<Box<(Input, CallResult)>>,
}

impl Test<'_> {
    fn world_with_seed(&self, seed: u64) -> World {
        let mut world = self.world.clone();
        world.cheats.random.seed(seed);
        world
    }

    fn try_input(&self, executor: &mut Executor, input: &Input) -> CallResult {
        executor.set_world(self.world_with_seed(input.seed));
        let mut result = executor.run(&self.host.call(input.call_data.clone()));
        let is_others =
            result.observed.reverter.is_some_and(|it| it != self.host.address && it != CHEATS);
        if result.ending == Ending::Reverted && is_others && !self.host.settings.fuzz.fail_on_revert
        {
            result.ending = Ending::Passed;
        }
        result
    }

    fn result_of(&self, input: &Input, result: CallResult) -> TestResult {
        let call = self.host.call(input.call_data.clone());
        let shown = ShownCall::new(&call, self.host.contract().artifact.id(), self.function);
        let replay =
            Replay { host: self.host.clone(), world: self.world_with_seed(input.seed), call };
        let result = TestResult::of_call(result, replay);
        let counterexample =
            (result.status == Status::Failure).then(|| Counterexample::Single(shown.into()));
        // A value that one of many runs has measured says nothing about the test.
        TestResult { counterexample, gas_snapshots: Default::default(), ..result }
    }

    fn fuzz_once(
        &self,
        executor: &mut Executor,
        function: &Fuzzed,
        dictionary: &Dictionary,
        number: u64,
    ) -> ControlFlow<Run, Run> {
        let settings = &self.host.settings.fuzz;
        let rng = &mut rng_of_run(self.seed, number);
        let mut generator = Generator::new(rng, dictionary, settings.dictionary_weight, &[]);
        let mut rejects = 0;
        loop {
            // A deployed contract is an argument only in a long campaign, or if the test seems to assume one.
            generator.deployed_per_mille = match (rejects, number) {
                (32.., _) => 100,
                (_, 1000..) => 1,
                _ => 0,
            };
            let input =
                Input { call_data: generator.call_data(function), seed: generator.rng.u64(..) };
            let result = self.try_input(executor, &input);
            rejects += u64::from(result.ending == Ending::Rejected);
            let has_passed = result.ending == Ending::Passed;
            if result.ending == Ending::Rejected && !self.has_too_many(rejects) {
                continue;
            }
            let gas = result.gas;
            let run = Run {
                rejects,
                gas,
                details: (number == 0 || !has_passed).then(|| (input, result).into()),
            };
            return if has_passed { Continue(run) } else { Break(run) };
        }
    }

    /// A limit of zero is no limit in forge. Here it is one that only a test which rejects everything reaches.
    fn has_too_many(&self, rejects: u64) -> bool {
        rejects > Some(self.host.settings.fuzz.max_rejects).filter(|it| *it > 0).unwrap_or(1 << 28)
    }

    fn shrunk(&self, mut input: Input, first: CallResult) -> (Input, CallResult) {
        let executor = &mut self.executor();
        let manner = manner_of_failure(&first, self.host);
        let mut budget = Budget::new(self.host.settings.fuzz.shrink_run_limit);
        let seed = input.seed;
        let mut last = first;
        shrink::simplify_call(self.function, &mut input.call_data, &mut |call_data| {
            budget.start_attempt()?;
            let result = self.try_input(executor, &Input { call_data: call_data.clone(), seed });
            budget.spend(result.gas);
            let still_fails =
                result.ending == last.ending && manner_of_failure(&result, self.host) == manner;
            if still_fails {
                last = result;
            }
            Some(still_fails)
        });
        (input, last)
    }

    /// The last counterexample, if it still is one.
    fn kept_failure(&self) -> Option<(Input, CallResult)> {
        let Case { seed, mut calls } = Case::load(self, &self.host.settings.fuzz)?;
        let input = Input { call_data: calls.pop()?.input, seed };
        let result = self.try_input(&mut self.executor(), &input);
        matches!(result.ending, Ending::Reverted | Ending::Flagged).then_some((input, result))
    }
}

pub(crate) fn run_fuzz_test(test: &Test<'_>) -> TestResult {
    let settings = &test.host.settings.fuzz;
    let mut function = match Fuzzed::new(test.function, test) {
        Ok(function) => function,
        Err(error) => return TestResult::failed(String::new(), &format!("{error:#}")),
    };
    let mut gas = GasStats::default();
    let mut rejects = 0;
    let mut shown = test.kept_failure();
    if shown.is_none() {
        function.probe(test, test.host.call([]));
        let dictionary = test.dictionary();
        let run = |executor: &mut Executor, number| {
            test.fuzz_once(executor, &function, dictionary, number)
        };
        runs::in_order(
            settings,
            32,
            || test.executor().for_runs(settings.runs),
            run,
            |run| {
                rejects += run.rejects;
                let has_passed =
                    run.details.as_ref().is_none_or(|it| it.1.ending == Ending::Passed);
                shown = run.details.map(|it| *it).or(shown.take());
                if !has_passed || test.has_too_many(rejects) {
                    return Break(());
                }
                gas.add(run.gas);
                Continue(())
            },
        );
    }

    let kind = Kind::Fuzz { runs: gas.count(), mean_gas: gas.mean(), median_gas: gas.median() };
    let result = match shown {
        _ if test.has_too_many(rejects) => {
            let reason =
                format!("`vm.assume` rejected too many inputs ({} allowed)", settings.max_rejects);
            TestResult::failed(String::new(), &reason)
        }
        Some((input, result)) if matches!(result.ending, Ending::Reverted | Ending::Flagged) => {
            let (input, result) = test.shrunk(input, result);
            Case { seed: input.seed, calls: vec![test.host.call(input.call_data.clone())] }
                .keep(test, settings);
            test.result_of(&input, result)
        }
        Some((input, result)) => test.result_of(&input, result),
        None => TestResult::failed(String::new(), "the setting `fuzz.runs` is 0"),
    };
    TestResult { kind, ..result }
}

/// Each row has one fixture of each parameter.
pub(crate) fn run_table_test(test: &Test<'_>) -> TestResult {
    let column = |it: &alloy_json_abi::Param| {
        it.resolve().map(|ty| test.fixtures(&it.name, &ty)).unwrap_or_default()
    };
    let columns: Vec<_> = test.function.inputs.iter().map(column).collect();
    let rows = columns.first().map_or(0, Vec::len);
    if rows == 0 {
        return TestResult::failed(String::new(), "Table test should have fixtures defined");
    } else if columns.iter().any(|it| it.len() != rows) {
        return TestResult::failed(
            String::new(),
            "each parameter must have as many fixtures as the first",
        );
    }
    let executor = &mut test.executor();
    let mut gas = GasStats::default();
    let mut result = TestResult::default();
    for row in 0..rows {
        let arguments = DynSolValue::Tuple(columns.iter().map(|it| it[row].clone()).collect())
            .abi_encode_params();
        let input = Input {
            call_data: [&test.function.selector()[..], &arguments].concat().into(),
            seed: test.seed,
        };
        let ran = test.try_input(executor, &input);
        gas.add(ran.gas);
        result = test.result_of(&input, ran);
        if result.status != Status::Success {
            break;
        }
    }
    TestResult {
        kind: Kind::Table { runs: gas.count(), mean_gas: gas.mean(), median_gas: gas.median() },
        ..result
    }
}
