//! The code that a transaction runs, and when each piece of it tiers up.
//!
//! Code starts in the plain tier. The gas that it spends there on computation is its *heat*. Once
//! the heat reaches a threshold that grows with the code's size, the code is translated. The heat
//! and the translation of code that was deployed before the transaction are kept in the
//! [`TranslationCache`]. Those of init code, and of code that the transaction deploys, end with the
//! transaction.

use std::sync::Arc;

use alloy_primitives::B256;

use crate::{
    Code, OpcodeRules, Tier, TierStats, TranslationCache,
    machine::Machine,
    state::AccountId,
    table::Table,
    translate::{Translation, TranslationBudget, TranslationHandle},
};

/// One bytecode, with its state of tiering in this transaction.
pub(crate) struct Executable {
    pub code: Code,
    /// The heat that the code still lacks. At zero it runs translated.
    pub gas_until_tier_up: u64,
    /// The same when the transaction first ran it. The difference goes to the cache as heat.
    initial_gas_until_tier_up: u64,
    /// The cache's entry. Code that this transaction created has a private one, once it is hot.
    translation: Option<Arc<Translation>>,
    handle: Option<TranslationHandle>,
}

impl Executable {
    fn new(code: Code, tier: Tier, shared: Option<Arc<Translation>>) -> Self {
        // The threshold estimates what translating will cost. Only the paths that run are
        // translated, and larger contracts tend to have longer paths.
        let threshold = 20_000 + 16 * code.bytes().len() as u64;
        let gas_until_tier_up = match tier {
            Tier::Auto => threshold.saturating_sub(shared.as_ref().map_or(0, |t| t.heat())),
            Tier::Plain => u64::MAX,
            Tier::Register => 0,
        };
        Self {
            code,
            gas_until_tier_up,
            initial_gas_until_tier_up: gas_until_tier_up,
            translation: shared,
            handle: None,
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
        rules: &OpcodeRules,
        budget: &mut TranslationBudget,
    ) -> Option<(&mut TranslationHandle, &Code)> {
        if self.handle.is_none() {
            self.handle = TranslationHandle::open(
                self.translation.get_or_insert_default(),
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
    /// Keyed by the code's hash, and by whether the code was deployed before this transaction.
    deployed: Table<((B256, bool), Executable)>,
    init_codes: Vec<Executable>,
}

impl Executables {
    /// A copy without heat or translations, for a transaction that runs in the plain tier.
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
        cache: &TranslationCache,
    ) -> Option<ExecutableId> {
        let account = &machine.buffers.journal[id];
        let code = account.code.as_ref()?;
        let hash = account.info.code_hash;
        let key = (hash, account.original.as_ref().is_some_and(|old| old.code_hash == hash));
        let lanes = [0, 1].map(|i| u64::from_le_bytes(hash.as_chunks().0[i]));
        let found = self.deployed.find(self.deployed.hash(0, &lanes), |(other, _)| *other == key);
        Some(ExecutableId::Deployed(found.unwrap_or_else(|vacancy| {
            let is_shared = key.1 && tier != Tier::Plain;
            let shared = is_shared.then(|| cache.entry(hash, &machine.env.rules.opcodes));
            self.deployed.insert(vacancy, (key, Executable::new(code.clone(), tier, shared)))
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

    /// Ends the transaction. Adds the new heat to the cache, and has it measure translations that
    /// grew.
    #[inline]
    pub(crate) fn clear(&mut self, cache: &TranslationCache, rules: &OpcodeRules) {
        for ((hash, is_preexisting), executable) in self.deployed.entries() {
            let heat = executable.initial_gas_until_tier_up - executable.gas_until_tier_up;
            if let Some(translation) = executable.translation.as_ref().filter(|_| heat > 0) {
                translation.add_heat(heat);
            }
            if *is_preexisting
                && executable.handle.as_ref().is_some_and(TranslationHandle::has_grown)
            {
                cache.measure(*hash, rules);
            }
        }
        self.deployed.clear();
        self.init_codes.clear();
    }
}
