//! One contract's translation, as all threads share it and as one transaction uses it.
//!
//! Running translated code takes no lock: a transaction holds its own reference to the arena. Only
//! a frame that reaches an unlinked branch, or halts, locks the translator.

use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock,
    atomic::{AtomicBool, Ordering},
};

use super::Translator;
use crate::{Code, OpcodeRules, ir::arena::Arena};

/// The translated code of one bytecode, under one set of rules. It is empty until a frame opens it.
#[derive(Default)]
pub(crate) struct Translation {
    translated: OnceLock<Box<Translated>>,
}

struct Translated {
    translator: Mutex<Translator>,
    /// The translator's current arena, kept apart so that starting a frame never waits for another
    /// thread's translation.
    arena: RwLock<Arc<Arena>>,
    /// A copy of [`Translator::has_failed`], for the same reason.
    has_failed: AtomicBool,
}

impl Translated {
    /// A translator catches its own panics. Any other under this lock came from code that only
    /// reads it.
    fn lock(&self) -> MutexGuard<'_, Translator> {
        self.translator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Translation {
    /// Whether the translator panicked on this code, which then stays in the plain tier.
    pub(crate) fn has_failed(&self) -> bool {
        self.translated.get().is_some_and(|it| it.has_failed.load(Ordering::Relaxed))
    }

    pub(super) fn listing(&self) -> Option<String> {
        Some(self.translated.get()?.lock().listing())
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + self.translated.get().map_or(0, |it| it.lock().size_in_bytes())
    }
}

/// The charge for the memory that a new translator allocates, in units of work.
const SET_UP_WORK: usize = 512;

/// The translation work that one transaction may still do, over all contracts. Each contract has a
/// limit of its own too, but a transaction that called many contracts could reach all those limits
/// before the cache had a chance to evict anything.
#[derive(Clone, Copy, Default)]
pub(crate) struct TranslationBudget(usize);

impl TranslationBudget {
    /// Enough for about 64 MiB of translations.
    pub(crate) const MAX: Self = Self(1 << 21);

    #[inline]
    pub(crate) fn for_gas(limit: u64) -> Self {
        Self((32_768 + limit / 4).min(Self::MAX.0 as u64) as usize)
    }

    fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }
}

/// One transaction's access to a [`Translation`] whose first block has been translated.
pub(crate) struct TranslationHandle {
    translation: Arc<Translation>,
    /// May be older than the translator's arena. [`Self::with_translator`] brings it up to date.
    arena: Arc<Arena>,
    has_grown: bool,
}

impl TranslationHandle {
    /// Translates the first block, unless some thread has done so. Returns `None` if it is still to
    /// be done and the budget is spent, or if translating this code has failed.
    pub(crate) fn open(
        translation: &Arc<Translation>,
        code: &Code,
        rules: &OpcodeRules,
        budget: &mut TranslationBudget,
    ) -> Option<Self> {
        if budget.0 == 0 && translation.translated.get().is_none() {
            return None;
        }
        let mut has_grown = false;
        let translated = translation.translated.get_or_init(|| {
            has_grown = true;
            let translator = Translator::new(code, rules);
            budget.spend(SET_UP_WORK + translator.work());
            Box::new(Translated {
                arena: RwLock::new(translator.arena().clone()),
                has_failed: AtomicBool::new(translator.has_failed()),
                translator: Mutex::new(translator),
            })
        });
        if translated.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let arena = translated.arena.read().unwrap_or_else(PoisonError::into_inner).clone();
        Some(Self { translation: translation.clone(), arena, has_grown })
    }

    #[inline(always)]
    pub(crate) fn arena(&self) -> &Arena {
        &self.arena
    }

    /// Whether this transaction made the translation larger, so that the cache must measure it
    /// again.
    pub(crate) fn has_grown(&self) -> bool {
        self.has_grown
    }

    /// [`Self::with_translator`] for a task that may translate, and is charged to `budget`.
    pub(crate) fn translate<T>(
        &mut self,
        budget: &mut TranslationBudget,
        task: impl FnOnce(&mut Translator) -> T,
    ) -> T {
        self.with_translator(|translator| {
            translator.may_translate = budget.0 > 0;
            let before = translator.work();
            let result = task(translator);
            budget.spend(translator.work() - before);
            result
        })
    }

    /// Runs `task` under the translator's lock. Any op that the task finds is in [`Self::arena`]
    /// afterwards.
    #[cold]
    #[inline(never)]
    pub(crate) fn with_translator<T>(&mut self, task: impl FnOnce(&mut Translator) -> T) -> T {
        let shared = self.translation.translated.get().expect("opening translates");
        let mut translator = shared.lock();
        let work = translator.work();
        let result = task(&mut translator);
        self.has_grown |= translator.work() != work;
        if translator.has_failed() {
            shared.has_failed.store(true, Ordering::Relaxed);
        }
        if !Arc::ptr_eq(&self.arena, translator.arena()) {
            self.arena = translator.arena().clone();
            *shared.arena.write().unwrap_or_else(PoisonError::into_inner) = self.arena.clone();
        }
        result
    }
}
