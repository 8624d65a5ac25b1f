//! A contract's translation as threads share it, and as one transaction holds it.

use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock,
    atomic::{AtomicU64, Ordering},
};

use super::{
    arena::Arena,
    execute::{self, Pause},
    merges::Meeting,
    op::OpIndex,
    translator::Translator,
    window::{FRAME_REGISTERS, Window},
};
use crate::{Code, OpcodeRules, frames::Exit, machine::Machine, plain::Place, word::Word};

/// What is known of one code under one set of rules.
#[derive(Default)]
pub(crate) struct Translation {
    /// Gas that it has spent on computing in the plain tier.
    heat: AtomicU64,
    translated: OnceLock<Box<Translated>>,
}

struct Translated {
    translator: Mutex<Translator>,
    /// The translator's, so that starting a frame never waits for translation.
    arena: RwLock<Arc<Arena>>,
}

impl Translation {
    pub(crate) fn heat(&self) -> u64 {
        self.heat.load(Ordering::Relaxed)
    }

    pub(crate) fn add_heat(&self, gas: u64) {
        self.heat.fetch_add(gas, Ordering::Relaxed);
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + self.translator().map_or(0, |translator| translator.size_in_bytes())
    }

    fn translator(&self) -> Option<MutexGuard<'_, Translator>> {
        Some(self.translated.get()?.translator.lock().expect("translation does not panic"))
    }
}

/// What an empty translation's memory comes to, in units of work.
const SET_UP_WORK: usize = 512;

/// The translation work that a transaction may still do. Without it, one that touched many contracts
/// could spend all their budgets at once, before the cache could evict any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance(usize);

impl Allowance {
    /// About 64 MiB.
    pub(crate) const MOST: Self = Self(1 << 21);

    #[inline]
    pub(crate) fn for_gas(limit: u64) -> Self {
        Self((32_768 + limit / 4).min(Self::MOST.0 as u64) as usize)
    }

    fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }
}

/// Where a frame is in a translation. The default is its start.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    next: OpIndex,
    window: Window,
}

/// A translation that is in use.
pub(crate) struct Program {
    translation: Arc<Translation>,
    /// Possibly an older copy than the translator's.
    arena: Arc<Arena>,
    has_grown: bool,
}

impl Program {
    /// `None` if that would take work, and the allowance is spent.
    pub(crate) fn open(
        translation: &Arc<Translation>,
        code: &Code,
        rules: &OpcodeRules,
        allowance: &mut Allowance,
    ) -> Option<Self> {
        if allowance.0 == 0 && translation.translated.get().is_none() {
            return None;
        }
        let mut has_grown = false;
        let translated = translation.translated.get_or_init(|| {
            has_grown = true;
            let translator = Translator::new(code, rules);
            allowance.spend(SET_UP_WORK + translator.work());
            Box::new(Translated {
                arena: RwLock::new(translator.arena().clone()),
                translator: Mutex::new(translator),
            })
        });
        let arena = translated.arena.read().unwrap_or_else(PoisonError::into_inner).clone();
        Some(Self { translation: translation.clone(), arena, has_grown })
    }

    pub(crate) fn has_grown(&self) -> bool {
        self.has_grown
    }

    /// Where a frame of the plain tier can go on, from a `JUMPDEST`.
    pub(crate) fn entry_at(
        &mut self,
        code: &Code,
        Place { pc, height }: Place,
        allowance: &mut Allowance,
    ) -> Option<Progress> {
        let meeting = Meeting { pc, height, ..Meeting::default() };
        let next = self.translate(allowance, |translator| translator.meeting(code, &meeting))?;
        Some(Progress { next, window: Window::default() })
    }

    /// Runs until the frame ends, calls, or leaves this tier.
    #[inline]
    pub(crate) fn run(
        &mut self,
        machine: &mut Machine<'_>,
        code: &Code,
        registers: &mut [Word; FRAME_REGISTERS],
        progress: &mut Progress,
        allowance: &mut Allowance,
    ) -> Exit {
        let Progress { next, window } = progress;
        let Place { pc, height } = loop {
            let view = window.view(registers);
            let pause = execute::run(machine, code.bytes(), &self.arena, view, *next);
            let gas = &mut machine.gas;
            *next = match pause.expect("the translator's answers come with its arena") {
                Pause::Calls { next: after, result, in_use } => {
                    *next = after;
                    return Exit::Calls {
                        result: window.base() + result,
                        in_use: window.base() + in_use,
                    };
                }
                Pause::Stopped(stop, op) => {
                    return Exit::stopped(stop, || {
                        Some(self.with_translator(|translator| translator.site(op)).pc as usize)
                    });
                }
                Pause::Unpaid(op) => {
                    return self.with_translator(|translator| {
                        translator.out_of_gas(translator.site(op), code, *gas)
                    });
                }
                Pause::Slides { up: None, next } => {
                    window.slide_down(registers);
                    next
                }
                Pause::Slides { up: Some(slide), next } if window.slide_up(slide) => next,
                Pause::Slides { up: Some(slide), .. } => {
                    gas.charge(slide.owed.into()).expect("the slide checked it");
                    break slide.place;
                }
                Pause::Unlinked(link) => match self
                    .translate(allowance, |translator| translator.follow(link, code, view, gas))
                {
                    Ok(start) => start,
                    Err(Exit::Untranslated(place)) => break place,
                    Err(halt) => return halt,
                },
            };
        };
        Exit::Untranslated(Place { pc, height: window.base() + height })
    }

    fn translate<T>(
        &mut self,
        allowance: &mut Allowance,
        task: impl FnOnce(&mut Translator) -> T,
    ) -> T {
        self.with_translator(|translator| {
            translator.is_paused = allowance.0 == 0;
            let before = translator.work();
            let result = task(translator);
            allowance.spend(translator.work() - before);
            result
        })
    }

    #[cold]
    #[inline(never)]
    fn with_translator<T>(&mut self, task: impl FnOnce(&mut Translator) -> T) -> T {
        let shared = self.translation.translated.get().expect("opening translates");
        let mut translator = shared.translator.lock().expect("translation does not panic");
        let size = translator.size_in_bytes();
        let result = task(&mut translator);
        self.has_grown |= translator.size_in_bytes() != size;
        if !Arc::ptr_eq(&self.arena, translator.arena()) {
            self.arena = translator.arena().clone();
            *shared.arena.write().unwrap_or_else(PoisonError::into_inner) = self.arena.clone();
        }
        result
    }
}
