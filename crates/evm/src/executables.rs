//! The code that a transaction runs, each with its heat and its translation.

use std::sync::Arc;

use alloy_primitives::B256;

use crate::{
    Code, OpcodeRules, Tier, TierStats, TranslationCache,
    machine::Machine,
    state::AccountId,
    table::Table,
    translate::{Translation, TranslationBudget, TranslationHandle},
};

pub(crate) struct Executable {
    pub code: Code,
    /// Gas still to be spent on computing before translation is worth its cost.
    pub gas_until_tier_up: u64,
    initial_gas_until_tier_up: u64,
    /// The cache's entry, or for code that this transaction made one of its own, once it is hot.
    translation: Option<Arc<Translation>>,
    handle: Option<TranslationHandle>,
}

impl Executable {
    fn new(code: Code, tier: Tier, shared: Option<Arc<Translation>>) -> Self {
        // Only the paths taken are translated, and larger contracts tend to have longer ones.
        let repays_translation = 20_000 + 16 * code.bytes().len() as u64;
        let gas_until_tier_up = match tier {
            Tier::Auto => {
                repays_translation.saturating_sub(shared.as_ref().map_or(0, |t| t.heat()))
            }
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

    /// The code's translation, which is started if need be. `None` if the code is to run in the plain
    /// tier after all. Once there is a handle, there is one for the rest of the transaction.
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
    /// That of the innermost creation.
    InitCode,
}

#[derive(Default)]
pub(crate) struct Executables {
    /// By code hash, and whether the code is older than the transaction.
    deployed: Table<((B256, bool), Executable)>,
    init_codes: Vec<Executable>,
}

impl Executables {
    /// A copy for the plain tier.
    pub(crate) fn plain_copy(&self) -> Self {
        let plain = |it: &Executable| Executable::new(it.code.clone(), Tier::Plain, None);
        let deployed = self.deployed.map(|(key, executable)| (*key, plain(executable)));
        Self { deployed, init_codes: self.init_codes.iter().map(plain).collect() }
    }

    /// `creation` is how many creations were running when the frame started.
    pub(crate) fn code(&self, id: ExecutableId, creation: usize) -> &Code {
        match id {
            ExecutableId::Deployed(at) => &self.deployed.entries()[at as usize].1.code,
            ExecutableId::InitCode => &self.init_codes[creation].code,
        }
    }

    /// `None` if the account has no code. Any that it has must be loaded.
    #[inline]
    pub(crate) fn of_account(
        &mut self,
        machine: &Machine<'_>,
        id: AccountId,
        tier: Tier,
        cache: &TranslationCache,
    ) -> Option<ExecutableId> {
        let account = &machine.buffers.journal[id];
        let (code, hash) = (account.code.as_ref()?, account.info.code_hash);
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

    /// Ends the transaction, and tells the cache what it added to heat and to translations.
    #[inline]
    pub(crate) fn clear(&mut self, cache: &TranslationCache, rules: &OpcodeRules) {
        for ((hash, is_old), executable) in self.deployed.entries() {
            let heat = executable.initial_gas_until_tier_up - executable.gas_until_tier_up;
            if let Some(translation) = executable.translation.as_ref().filter(|_| heat > 0) {
                translation.add_heat(heat);
            }
            if *is_old && executable.handle.as_ref().is_some_and(TranslationHandle::has_grown) {
                cache.measure(*hash, rules);
            }
        }
        self.deployed.clear();
        self.init_codes.clear();
    }
}
