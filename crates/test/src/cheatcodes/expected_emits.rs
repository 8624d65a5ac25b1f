//! `vm.expectEmit`: the next log describes one that the next call must emit.

use alloy_primitives::{Address, Log};
use anyhow::Result;
use pila_artifacts::evm::abi;

use super::table::{Context, Table};
use crate::contracts::Contracts;

/// Whether each of the four topics counts, and whether the data does.
type Checks = [bool; 5];

#[derive(Clone)]
struct Expected {
    /// The depth of the call that is to emit it.
    depth: usize,
    checks: Checks,
    is_anonymous: bool,
    emitter: Option<Address>,
    /// How often it must be emitted at least. Zero means never.
    count: u64,
    /// `None` until the test has emitted it.
    template: Option<Log>,
    seen: u64,
    /// The last log of the same event that did not match.
    near_miss: Option<Log>,
}

impl Expected {
    fn matches(&self, log: &Log) -> bool {
        let Some(template) = &self.template else { return false };
        let mut topics = template.topics().iter().zip(log.topics()).zip(self.checks);
        template.topics().len() == log.topics().len()
            && topics.all(|((expected, actual), is_checked)| !is_checked || expected == actual)
            && self.emitter.is_none_or(|emitter| emitter == log.address)
            && (!self.checks[4] || template.data.data == log.data.data)
    }

    fn is_met(&self) -> bool {
        self.seen >= self.count
    }

    /// The parameters in which the nearest log differs, or else its emitter.
    fn describe_mismatch(&self, contracts: &Contracts) -> Option<String> {
        let (expected, actual) = self.template.as_ref().zip(self.near_miss.as_ref())?;
        let abi = contracts.errors_and_events();
        let differences = || {
            let (event, expected) = abi::event_values(abi, expected)?;
            let values = expected.into_iter().zip(abi::event_values(abi, actual)?.1);
            let mut topics = self.checks[1..4].iter();
            let checked = event.inputs.iter().zip(values).filter(|(parameter, _)| {
                if parameter.indexed { topics.next() == Some(&true) } else { self.checks[4] }
            });
            let differing = checked.filter(|(_, (a, b))| a != b).map(|(parameter, (a, b))| {
                format!("{}: expected={}, got={}", parameter.name, abi::show(&a), abi::show(&b))
            });
            let list = differing.collect::<Vec<_>>().join(", ");
            (!list.is_empty()).then(|| format!("{} param mismatch at {list}", event.name))
        };
        let emitter = self.emitter.filter(|it| *it != actual.address);
        let of_emitter =
            |it| format!("log emitter mismatch: expected={it:#x}, got={:#x}", actual.address);
        differences().or(emitter.map(of_emitter))
    }
}

#[derive(Clone, Default)]
pub(super) struct ExpectedEmits {
    /// In the order in which they must be emitted.
    all: Vec<Expected>,
    /// Why the running call must fail.
    violation: Option<&'static str>,
}

impl ExpectedEmits {
    pub(super) fn see_log(&mut self, log: &Log) {
        // As in forge, of several expectations without a template the last takes one first.
        if let Some(blank) = self.all.iter_mut().rfind(|it| it.template.is_none()) {
            if log.topics().is_empty() && !blank.is_anonymous {
                self.violation = Some("use vm.expectEmitAnonymous to match anonymous events");
            }
            blank.template = Some(log.clone());
            return;
        }
        if self.all.iter().any(|it| it.count == 0 && it.matches(log)) {
            self.violation = Some("log emitted but expected 0 times");
        }
        let Some(next) = self.all.iter_mut().find(|it| !it.is_met()) else { return };
        if next.matches(log) {
            next.seen += 1;
        } else if next
            .template
            .as_ref()
            .is_some_and(|it| it.topics().first() == log.topics().first())
        {
            next.near_miss = Some(log.clone());
        }
    }

    pub(super) fn take_violation(&mut self) -> Option<String> {
        self.violation.take().map(str::to_owned)
    }

    /// A call that may emit logs has succeeded.
    pub(super) fn end_call(&mut self, depth: usize, contracts: &Contracts) -> Result<(), String> {
        if self.all.iter().any(|it| it.depth == depth) {
            if let Some(unmet) = self.all.iter().find(|it| !it.is_met()) {
                return Err(unmet
                    .describe_mismatch(contracts)
                    .unwrap_or("log != expected log".into()));
            }
            self.all.clear();
        }
        Ok(())
    }

    pub(super) fn end_transaction(&mut self) -> Result<(), String> {
        if self.all.drain(..).all(|it| it.is_met()) {
            return Ok(());
        }
        Err("expected an emit, but no logs were emitted afterwards. \
            you might have mismatched events or not enough events were emitted"
            .into())
    }
}

impl Context<'_, '_, '_> {
    fn expect_emit(&mut self, checks: Checks, emitter: Option<Address>, count: u64) -> Result<()> {
        let (depth, is_anonymous) = (self.depth, false);
        let expected = Expected {
            depth,
            checks,
            is_anonymous,
            emitter,
            count,
            template: None,
            seen: 0,
            near_miss: None,
        };
        self.hook.cheats.emits.all.push(expected);
        Ok(())
    }

    fn expect_anonymous(&mut self, checks: Checks, emitter: Option<Address>) -> Result<()> {
        self.expect_emit(checks, emitter, 1)?;
        self.hook.cheats.emits.all.last_mut().into_iter().for_each(|it| it.is_anonymous = true);
        Ok(())
    }
}

pub(super) fn register(table: &mut Table) {
    const ALL: Checks = [true; 5];
    let name = "expectEmit";
    table.add(name, |cx, (): ()| cx.expect_emit(ALL, None, 1));
    table.add(name, |cx, (from,): (Address,)| cx.expect_emit(ALL, Some(from), 1));
    table.add(name, |cx, (count,): (u64,)| cx.expect_emit(ALL, None, count));
    table.add(name, |cx, (from, count): (Address, u64)| cx.expect_emit(ALL, Some(from), count));
    table.add(name, |cx, (a, b, c, data): (bool, bool, bool, bool)| {
        cx.expect_emit([true, a, b, c, data], None, 1)
    });
    table.add(name, |cx, (a, b, c, data, from): (bool, bool, bool, bool, Address)| {
        cx.expect_emit([true, a, b, c, data], Some(from), 1)
    });
    table.add(name, |cx, (a, b, c, data, count): (bool, bool, bool, bool, u64)| {
        cx.expect_emit([true, a, b, c, data], None, count)
    });
    table.add(name, |cx, (a, b, c, data, from, count): (bool, bool, bool, bool, Address, u64)| {
        cx.expect_emit([true, a, b, c, data], Some(from), count)
    });

    let name = "expectEmitAnonymous";
    table.add(name, |cx, (): ()| cx.expect_anonymous(ALL, None));
    table.add(name, |cx, (from,): (Address,)| cx.expect_anonymous(ALL, Some(from)));
    table.add(name, |cx, checks: (bool, bool, bool, bool, bool)| {
        cx.expect_anonymous(checks.into(), None)
    });
    table.add(name, |cx, (a, b, c, d, data, from): (bool, bool, bool, bool, bool, Address)| {
        cx.expect_anonymous([a, b, c, d, data], Some(from))
    });
}
