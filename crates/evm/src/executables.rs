//! The code that a transaction runs, and when each piece of it tiers up.
//!
//! Code starts in the plain tier. Translating a path costs as much as interpreting it many times, so
//! paths are translated only by a frame that is *eager*, which has every path that it takes
//! translated. A frame becomes eager:
//!
//! - when its transaction is the [`HOT_VISITS`]th to make that kind of call, or when it is the
//!   [`HOT_VISITS`]th frame to reach an untranslated branch. The frames before it run in the plain
//!   tier, from the start or from that branch. These counts are kept in the [`TranslationCache`].
//! - when its code is in a loop: this one transaction has called it [`HOT_FRAMES`] times, or has spent
//!   much gas on computation in it. That gas is the code's *heat*.
//!
//! The translations of init code, and of code that the transaction deploys, end with the
//! transaction. An EVM that [expects repeats](crate::Evm::expect_repeats) keeps the latter, and starts
//! all older code eager.

use std::{mem, sync::Arc};

use alloy_primitives::B256;

use crate::{
    Code, OpcodeRules, Tier, TierStats, TranslationCache,
    frames::Position,
    interpret::IrPosition,
    machine::Machine,
    plain::ResumePoint,
    prefetch::prefetch,
    state::AccountId,
    table::Table,
    translate::{CallKey, HOT_VISITS, Translation, TranslationBudget, TranslationHandle},
};

/// Code that one transaction calls this often is taken to be in a loop. Fewer calls do not repay
/// translating, as the processor has learned to predict the plain tier's way through them.
const HOT_FRAMES: u8 = 128;

/// One bytecode, with its state of tiering in this transaction.
pub(crate) struct Executable {
    pub code: Code,
    /// The heat that the code still lacks. At zero all its frames are eager.
    pub gas_until_tier_up: u64,
    /// The code's hash, if the cache keeps its translation.
    cache_key: Option<B256>,
    /// The kinds of call that this transaction has made, as [`CallKey::bit`]s.
    calls_made: u64,
    /// How many frames this transaction has started, saturating.
    frames: u8,
    is_prefetched: bool,
    /// The cache's entry or a private one, once a frame has needed it.
    translation: Option<Arc<Translation>>,
    handle: Option<TranslationHandle>,
}

impl Executable {
    fn new(code: Code, tier: Tier, cache_key: Option<B256>) -> Self {
        // The threshold estimates what translating will cost. Only the paths that run are
        // translated, and larger contracts tend to have longer paths.
        let gas_until_tier_up = match tier {
            Tier::Auto => 40_000 + 32 * code.bytes().len() as u64,
            Tier::Plain => u64::MAX,
            Tier::Register => 0,
        };
        Self {
            code,
            gas_until_tier_up,
            cache_key,
            calls_made: 0,
            frames: 0,
            is_prefetched: false,
            translation: None,
            handle: None,
        }
    }

    /// Counts a new frame of this code with this call data, and returns where it starts.
    #[inline]
    pub(crate) fn start_frame(
        &mut self,
        input: &[u8],
        tier: Tier,
        cache: &TranslationCache,
    ) -> Position {
        let mut visits = 0;
        if tier == Tier::Auto {
            self.frames = self.frames.saturating_add(1);
            if self.frames == HOT_FRAMES {
                self.gas_until_tier_up = 0;
            }
            if let Some(hash) = &self.cache_key {
                let key = CallKey::new(hash, input);
                visits = cache.count_visit(key, self.calls_made & key.bit() == 0);
                self.calls_made |= key.bit();
            }
        }
        let is_eager = self.gas_until_tier_up == 0 || visits == HOT_VISITS;
        if is_eager || visits > HOT_VISITS {
            Position::Translated(IrPosition::at_start(is_eager))
        } else {
            if !mem::replace(&mut self.is_prefetched, true) {
                prefetch(self.code.bytes());
            }
            Position::Plain(ResumePoint::default())
        }
    }

    /// Counts a frame of this code that falls back to the plain tier.
    #[cold]
    pub(crate) fn count_deoptimization(&self, stats: &mut TierStats) {
        stats.deoptimizations += 1;
        stats.translator_failures +=
            u64::from(self.translation.as_ref().is_some_and(|it| it.has_failed()));
    }

    /// The code's translation, which is started if need be. `None` if the code is to run in the
    /// plain tier after all. Once there is a handle, there is one for the rest of the transaction.
    #[inline]
    pub(crate) fn handle(
        &mut self,
        cache: &TranslationCache,
        rules: &OpcodeRules,
        budget: &mut TranslationBudget,
    ) -> Option<(&mut TranslationHandle, &Code)> {
        if self.handle.is_none() {
            let find = || self.cache_key.map_or_else(Arc::default, |hash| cache.entry(hash, rules));
            self.handle = TranslationHandle::open(
                self.translation.get_or_insert_with(find),
                &self.code,
                rules,
                budget,
            );
        }
        Some((self.handle.as_mut()?, &self.code))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ExecutableId {
    Deployed(u32),
    /// The init code of the innermost creation that is running.
    InitCode,
}

/// All the code that a transaction has run.
#[derive(Default)]
pub(crate) struct Executables {
    /// Keyed by the code's hash, and by whether the cache keeps its translation.
    deployed: Table<((B256, bool), Executable)>,
    init_codes: Vec<Executable>,
}

impl Executables {
    /// A copy without counts or translations, for a transaction that runs in the plain tier.
    pub(crate) fn plain_copy(&self) -> Self {
        let plain = |it: &Executable| Executable::new(it.code.clone(), Tier::Plain, None);
        let deployed = self.deployed.map(|(key, executable)| (*key, plain(executable)));
        Self { deployed, init_codes: self.init_codes.iter().map(plain).collect() }
    }

    /// A frame's code. `creation` is the number of creations among the frame's callers.
    pub(crate) fn code(&self, id: ExecutableId, creation: usize) -> &Code {
        match id {
            ExecutableId::Deployed(at) => &self.deployed.entries()[at as usize].1.code,
            ExecutableId::InitCode => &self.init_codes[creation].code,
        }
    }

    /// The executable for an account's code, which must be loaded, or `None` if it has no code.
    #[inline]
    pub(crate) fn of_account(
        &mut self,
        machine: &Machine<'_>,
        id: AccountId,
        tier: Tier,
    ) -> Option<ExecutableId> {
        let account = &machine.buffers.journal[id];
        let code = account.code.as_ref()?;
        let hash = account.info.code_hash;
        let is_preexisting = account.original.as_ref().is_some_and(|old| old.code_hash == hash);
        let repeats = machine.env.expects_repeats && tier == Tier::Auto;
        let tier = if repeats && is_preexisting { Tier::Register } else { tier };
        let key = (hash, is_preexisting || repeats);
        let lanes = [0, 1].map(|i| u64::from_le_bytes(hash.as_chunks().0[i]));
        let found = self.deployed.find(self.deployed.hash(0, &lanes), |(other, _)| *other == key);
        Some(ExecutableId::Deployed(found.unwrap_or_else(|vacancy| {
            self.deployed
                .insert(vacancy, (key, Executable::new(code.clone(), tier, key.1.then_some(hash))))
        })))
    }

    pub(crate) fn push_init_code(&mut self, code: Code, tier: Tier) -> ExecutableId {
        self.init_codes.push(Executable::new(code, tier, None));
        ExecutableId::InitCode
    }

    pub(crate) fn pop_init_code(&mut self) {
        self.init_codes.pop();
    }

    #[inline]
    pub(crate) fn get(&mut self, id: ExecutableId) -> &mut Executable {
        match id {
            ExecutableId::Deployed(at) => &mut self.deployed.entries_mut()[at as usize].1,
            ExecutableId::InitCode => self.init_codes.last_mut().expect("a creation is running"),
        }
    }

    /// Ends the transaction. Has the cache measure the translations that grew.
    #[inline]
    pub(crate) fn clear(&mut self, cache: &TranslationCache, rules: &OpcodeRules) {
        for ((hash, is_cached), executable) in self.deployed.entries() {
            if *is_cached && executable.handle.as_ref().is_some_and(TranslationHandle::has_grown) {
                cache.measure(*hash, rules);
            }
        }
        self.deployed.clear();
        self.init_codes.clear();
    }
}
