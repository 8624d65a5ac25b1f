//! `vm.expectRevert`, which turns a call's revert into a success, and `vm.assumeNoRevert`.

use alloy_primitives::{Address, Bytes, Selector};
use anyhow::{Result, ensure};
use pila_evm::{Call, Outcome};

use super::{
    ASSUME,
    table::{Context, Table},
};
use crate::{
    executor::Host,
    reasons::{self, cheatcode_error, message_of},
};

/// What a call whose revert was expected returns. The caller decodes it, and zeros decode as any type.
static DUMMY_OUTPUT: [u8; 8192] = [0; 8192];

#[derive(Clone, Default)]
struct Expected {
    /// The depth of the call that is to revert.
    depth: usize,
    data: Option<Bytes>,
    /// Only the selector must match.
    is_partial: bool,
    reverter: Option<Address>,
    /// How many calls in a row must revert. Zero means that the next must not.
    count: u64,
    /// The innermost account that has reverted.
    reverted_by: Option<Address>,
    /// A call has been made since, so the revert need not be the test's own.
    has_seen_call: bool,
    /// The revert is a cheatcode's, and its message need only contain `data`.
    is_of_cheatcode: bool,
    /// The call that set this expectation has ended.
    is_armed: bool,
}

/// The reverter or else zero, whether only the selector counts, and the data.
type PotentialRevert = (Address, bool, Bytes);

#[derive(Clone)]
struct Assumed {
    depth: usize,
    /// Empty for any revert.
    reverts: Vec<PotentialRevert>,
    reverted_by: Option<Address>,
}

#[derive(Clone, Default)]
pub(super) struct ExpectedReverts {
    expected: Option<Expected>,
    assumed: Option<Assumed>,
}

fn matches(actual: &[u8], expected: &[u8], is_partial: bool) -> bool {
    actual == expected
        || (is_partial && actual.get(..4).is_some_and(|selector| expected.starts_with(selector)))
        || message_of(actual).is_some_and(|text| text[..] == *expected)
}

impl Expected {
    fn check(&self, outcome: &Outcome, host: &Host) -> Result<(), String> {
        let describe = |data: &[u8]| reasons::of_revert(data, &host.project.contracts);
        let actual = outcome.output();
        if !self.is_of_cheatcode
            && !self.has_seen_call
            && !host.settings.allow_internal_expect_revert
        {
            return Err("call didn't revert at a lower depth than cheatcode call depth".into());
        }
        match (outcome.is_success(), self.count, &self.data) {
            (true, 0, _) => return Ok(()),
            (true, ..) => return Err("next call did not revert as expected".into()),
            (false, 0, None) => {
                return Err("call reverted when it was expected not to revert".into());
            }
            (false, 0, Some(_)) => {
                return Err(format!(
                    "call reverted with '{}' when it was expected not to revert",
                    describe(actual)
                ));
            }
            (false, ..) => {}
        }
        if let Some((expected, actual)) =
            self.reverter.zip(self.reverted_by).filter(|(a, b)| a != b)
        {
            return Err(format!("Reverter != expected reverter: {actual} != {expected}"));
        }
        let Some(expected) = &self.data else { return Ok(()) };
        let contains = |text: Bytes| {
            expected.is_empty() || text.windows(expected.len()).any(|it| *it == expected[..])
        };
        if matches(actual, expected, self.is_partial)
            || (self.is_of_cheatcode && message_of(actual).is_some_and(contains))
            || (!actual.is_empty() && describe(actual) == describe(expected))
        {
            Ok(())
        } else if actual.is_empty() {
            Err("call reverted as expected, but without data".into())
        } else {
            Err(format!("Error != expected error: {} != {}", describe(actual), describe(expected)))
        }
    }
}

impl ExpectedReverts {
    pub(super) fn see_call(&mut self, depth: usize) {
        if let Some(expected) = &mut self.expected {
            expected.has_seen_call |= depth >= expected.depth;
        }
    }

    /// Returns `Some` if an expectation has ended with the call, with the outcome that replaces the call's, if any.
    pub(super) fn end_call(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        host: &Host,
    ) -> Option<Option<Outcome>> {
        if let Some(assumed) = &mut self.assumed {
            if !outcome.is_success() {
                assumed.reverted_by.get_or_insert(call.address);
            }
            if let Some(assumed) =
                self.assumed.take_if(|it| call.depth <= it.depth).filter(|_| !outcome.is_success())
            {
                let is_listed = |(reverter, is_partial, data): &PotentialRevert| {
                    (reverter.is_zero() || assumed.reverted_by == Some(*reverter))
                        && matches(outcome.output(), data, *is_partial)
                };
                let is_rejected =
                    assumed.reverts.is_empty() || assumed.reverts.iter().any(is_listed);
                return Some(is_rejected.then_some(Outcome::Reverted(Bytes::from_static(ASSUME))));
            }
        }
        let expected = self.expected.as_mut()?;
        if !outcome.is_success() && (expected.reverted_by.is_none() || expected.count > 1) {
            expected.reverted_by = Some(call.address);
        }
        let is_due = call.depth <= expected.depth && (!expected.is_of_cheatcode || call.depth == 0);
        is_due.then(|| self.judge(call, outcome, host))
    }

    /// The outcome that replaces that of a call to a cheatcode, if any.
    pub(super) fn end_cheatcode(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        host: &Host,
    ) -> Option<Outcome> {
        let expected = self.expected.as_mut().filter(|it| it.is_of_cheatcode)?;
        let is_due =
            std::mem::replace(&mut expected.is_armed, true) && call.depth <= expected.depth;
        if is_due { self.judge(call, outcome, host) } else { None }
    }

    fn judge(&mut self, call: &Call<'_>, outcome: &Outcome, host: &Host) -> Option<Outcome> {
        let mut expected = self.expected.take()?;
        if let Err(message) = expected.check(outcome, host) {
            return Some(Outcome::Reverted(cheatcode_error(message)));
        }
        if expected.count > 1 {
            expected.count -= 1;
            self.expected = Some(expected);
        }
        let output: &[u8] = if call.kind.is_create() { &[] } else { &DUMMY_OUTPUT };
        Some(Outcome::Returned(Bytes::from_static(output)))
    }
}

impl Context<'_, '_, '_> {
    fn set_expected(&mut self, expected: Expected) -> Result<()> {
        let reverts = &mut self.hook.cheats.reverts;
        ensure!(
            reverts.expected.is_none(),
            "you must call another function prior to expecting a second revert"
        );
        reverts.expected = Some(Expected { depth: self.depth, ..expected });
        Ok(())
    }

    fn expect_revert(
        &mut self,
        data: Option<Bytes>,
        reverter: Option<Address>,
        count: u64,
    ) -> Result<()> {
        self.set_expected(Expected { data, reverter, count, ..Expected::default() })
    }

    fn expect_partial_revert(
        &mut self,
        selector: Selector,
        reverter: Option<Address>,
    ) -> Result<()> {
        let data = Some(selector.into());
        self.set_expected(Expected {
            data,
            reverter,
            count: 1,
            is_partial: true,
            ..Expected::default()
        })
    }

    fn expect_cheatcode_revert(&mut self, data: Option<Bytes>) -> Result<()> {
        self.set_expected(Expected { data, count: 1, is_of_cheatcode: true, ..Expected::default() })
    }

    fn assume_no_revert(&mut self, reverts: Vec<PotentialRevert>) -> Result<()> {
        let assumed = &mut self.hook.cheats.reverts.assumed;
        ensure!(
            assumed.is_none(),
            "you must make another external call prior to calling assumeNoRevert again"
        );
        *assumed = Some(Assumed { depth: self.depth, reverts, reverted_by: None });
        Ok(())
    }
}

/// Adds the overloads that have the revert's data, as bytes or as a selector.
fn register_with_data<D: Into<Bytes>>(table: &mut Table)
where
    (D,): super::table::Parameters,
    (D, Address): super::table::Parameters,
    (D, u64): super::table::Parameters,
    (D, Address, u64): super::table::Parameters,
{
    let name = "expectRevert";
    table.add(name, |cx, (data,): (D,)| cx.expect_revert(Some(data.into()), None, 1));
    table
        .add(name, |cx, (data, by): (D, Address)| cx.expect_revert(Some(data.into()), Some(by), 1));
    table.add(name, |cx, (data, count): (D, u64)| cx.expect_revert(Some(data.into()), None, count));
    table.add(name, |cx, (data, by, count): (D, Address, u64)| {
        cx.expect_revert(Some(data.into()), Some(by), count)
    });
    table.add("_expectCheatcodeRevert", |cx, (data,): (D,)| {
        cx.expect_cheatcode_revert(Some(data.into()))
    });
}

pub(super) fn register(table: &mut Table) {
    let name = "expectRevert";
    table.add(name, |cx, (): ()| cx.expect_revert(None, None, 1));
    table.add(name, |cx, (by,): (Address,)| cx.expect_revert(None, Some(by), 1));
    table.add(name, |cx, (count,): (u64,)| cx.expect_revert(None, None, count));
    table.add(name, |cx, (by, count): (Address, u64)| cx.expect_revert(None, Some(by), count));
    register_with_data::<Bytes>(table);
    register_with_data::<Selector>(table);
    table.add("_expectCheatcodeRevert", |cx, (): ()| cx.expect_cheatcode_revert(None));
    table.add("expectPartialRevert", |cx, (selector,): (Selector,)| {
        cx.expect_partial_revert(selector, None)
    });
    table.add("expectPartialRevert", |cx, (selector, by): (Selector, Address)| {
        cx.expect_partial_revert(selector, Some(by))
    });

    table.add("assumeNoRevert", |cx, (): ()| cx.assume_no_revert(Vec::new()));
    table.add("assumeNoRevert", |cx, (revert,): (PotentialRevert,)| {
        cx.assume_no_revert(vec![revert])
    });
    table.add("assumeNoRevert", |cx, (reverts,): (Vec<PotentialRevert>,)| {
        cx.assume_no_revert(reverts)
    });
}
