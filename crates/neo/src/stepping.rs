//! Watching a run, step by step.

use std::time::{Duration, Instant};

use pila_neo_format::{Hash160, manifest::Manifest};
use pila_neovm::{Inspect, Machine, State, legacy, n3};

use crate::{Error, StorageChange, storage::Storage};

/// Asked as a run begins, and then about once a millisecond, whether to give the run up.
pub type ShouldStop<'a> = &'a dyn Fn() -> bool;

/// For a run that must reach its end, such as one in a block.
pub(crate) const NEVER: ShouldStop<'static> = &|| false;

const POLLING_INTERVAL: Duration = Duration::from_millis(1);

/// A machine together with its host.
pub trait Steppable {
    /// The machine as it is now.
    fn machine(&self) -> &dyn Inspect;

    /// Runs one instruction.
    fn step(&mut self);
    /// Runs to the end at full speed, unless `should_stop` says otherwise first. The ledger's method
    /// that started the run then gives [`Error::Stopped`].
    fn run_until(&mut self, should_stop: ShouldStop<'_>);

    /// A copy that goes on by itself, and changes no ledger.
    fn fork(&self) -> Box<dyn Steppable>;

    /// Drops the rest of the run, for one who only wants a copy. Its result then means nothing.
    fn abandon(&mut self);

    /// About the bytes that such a copy takes.
    fn size(&self) -> usize;

    /// What the run has done to its ledger so far.
    fn host_view(&self) -> &dyn HostView;
}

/// Is given a run before its first step, and takes as many as it likes. The rest then run at once.
pub type StepHook<'a> = &'a mut dyn FnMut(&mut dyn Steppable);

/// The script that a context runs.
#[derive(Clone, Copy, Debug)]
pub struct LoadedScript<'a> {
    /// Its contract's, or that of its code.
    pub hash: Hash160,
    /// For a contract on N3.
    pub manifest: Option<&'a Manifest>,
    /// On N3, the call flags that it has.
    pub call_flags: Option<u8>,
}

/// What lies around a machine. The methods that take one want that of the same [`Steppable`].
pub trait HostView {
    /// The script of the context with this number.
    fn script(&self, vm: &dyn Inspect, context: usize) -> Option<LoadedScript<'_>>;

    /// The accounts that signed.
    fn signers(&self) -> Vec<Hash160>;

    /// How many writes to storage, and how many events, stand so far.
    fn counts(&self) -> (usize, usize);

    /// The keys of the writes from this one on. Keys start as those of a [`StorageChange`] do.
    fn written_since(&self, count: usize) -> Vec<Vec<u8>>;

    /// At most `limit` of the keys that the run has used, and of the others of the running
    /// contract, each under its contract's name and with the length of the part that names that.
    fn storage(&self, vm: &dyn Inspect, limit: usize) -> Vec<(String, usize, StorageChange)>;

    /// An event, as a line of text.
    fn event(&self, vm: &dyn Inspect, index: usize) -> String;
}

pub(crate) trait Host: HostView + Clone + 'static {
    fn store(&mut self) -> &mut Storage;

    fn size(&self) -> usize;
}

/// A machine that can be made with nothing to run.
trait Idle {
    fn idle() -> Self;
}

impl Idle for n3::Vm {
    fn idle() -> Self {
        Self::new(n3::Rules::default(), 0)
    }
}

impl Idle for legacy::Vm {
    fn idle() -> Self {
        Self::new(0)
    }
}

#[derive(Clone)]
pub(crate) struct Paired<M, H>(pub M, pub H);

impl<M: Machine<H> + Idle + Clone + 'static, H: Host> Steppable for Paired<M, H> {
    fn machine(&self) -> &dyn Inspect {
        &self.0
    }

    fn step(&mut self) {
        self.0.step_into(&mut self.1);
    }

    fn run_until(&mut self, should_stop: ShouldStop<'_>) {
        // After one run has been stopped, the later ones on the same storage are of no use either.
        while self.1.store().check().is_ok() && !should_stop() {
            let next_poll = Instant::now() + POLLING_INTERVAL;
            loop {
                if self.0.run_slice(&mut self.1) != State::Running {
                    return;
                } else if Instant::now() >= next_poll {
                    break;
                }
            }
        }
        self.1.store().fail(Error::Stopped);
        self.abandon();
    }

    fn fork(&self) -> Box<dyn Steppable> {
        let mut copy = Box::new(self.clone());
        copy.1.store().note_reads();
        copy
    }

    fn abandon(&mut self) {
        self.0 = M::idle();
    }

    fn size(&self) -> usize {
        const PER_CONTEXT: usize = 256;
        size_of::<Self>() + self.0.heap().size() + PER_CONTEXT * self.0.depth() + self.1.size()
    }

    fn host_view(&self) -> &dyn HostView {
        &self.1
    }
}
