//! Stepping through a run, for debuggers and tracers, and cancelling one.

use std::time::{Duration, Instant};

use pila_neo_format::{Hash160, manifest::Manifest};
use pila_neovm::{Inspect, Machine, State, legacy, n3};

use crate::{Error, StorageChange, storage::Storage};

/// Polled when a run begins, and then about once a millisecond. Returning true cancels the run.
pub type ShouldStop<'a> = &'a dyn Fn() -> bool;

/// For a run that must reach its end, such as one in a block.
pub(crate) const NEVER: ShouldStop<'static> = &|| false;

const POLLING_INTERVAL: Duration = Duration::from_millis(1);

/// A run in progress: a machine together with its host.
pub trait Steppable {
    /// The machine's current state.
    fn machine(&self) -> &dyn Inspect;

    /// Runs one instruction.
    fn step(&mut self);
    /// Runs to the end at full speed, or until `should_stop` returns true. In that case the
    /// ledger's method that started the run returns [`Error::Stopped`].
    fn run_until(&mut self, should_stop: ShouldStop<'_>);

    /// An independent copy of the run. Running it changes no ledger.
    fn fork(&self) -> Box<dyn Steppable>;

    /// Discards the rest of the run, for a caller that only wanted to fork it. The run's result is
    /// then meaningless.
    fn abandon(&mut self);

    /// The approximate size of a fork, in bytes.
    fn size(&self) -> usize;

    /// The host's side of the run: its contracts, storage and events.
    fn host_view(&self) -> &dyn HostView;
}

/// Called with a run before its first step. The hook may take any number of steps; when it returns,
/// the rest runs at full speed.
pub type StepHook<'a> = &'a mut dyn FnMut(&mut dyn Steppable);

/// The script that a context runs.
#[derive(Clone, Copy, Debug)]
pub struct LoadedScript<'a> {
    /// The contract's hash, or the hash of the code if the script is not a contract.
    pub hash: Hash160,
    /// The manifest, if the script is a contract on N3.
    pub manifest: Option<&'a Manifest>,
    /// On N3, the context's call flags.
    pub call_flags: Option<u8>,
}

/// Read-only access to a run's host. Methods that take a machine need the one from the same
/// [`Steppable`].
pub trait HostView {
    /// The script of the context with this number.
    fn script(&self, vm: &dyn Inspect, context: usize) -> Option<LoadedScript<'_>>;

    /// The accounts that signed.
    fn signers(&self) -> Vec<Hash160>;

    /// The numbers of storage writes and of events so far, excluding those that were rolled back.
    fn counts(&self) -> (usize, usize);

    /// The keys of the writes after the first `count`. Keys have the same prefix as in a
    /// [`StorageChange`].
    fn written_since(&self, count: usize) -> Vec<Vec<u8>>;

    /// Up to `limit` storage entries: those that the run has used, then the running contract's
    /// others. Each comes with its contract's name and the length of the key's contract prefix.
    fn storage(&self, vm: &dyn Inspect, limit: usize) -> Vec<(String, usize, StorageChange)>;

    /// An event, as a line of text.
    fn event(&self, vm: &dyn Inspect, index: usize) -> String;
}

pub(crate) trait Host: HostView + Clone + 'static {
    fn store(&mut self) -> &mut Storage;

    fn size(&self) -> usize;
}

/// A machine that can be created empty, to replace an abandoned one.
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
pub(crate) struct HostedMachine<M, H>(pub M, pub H);

impl<M: Machine<H> + Idle + Clone + 'static, H: Host> Steppable for HostedMachine<M, H> {
    fn machine(&self) -> &dyn Inspect {
        &self.0
    }

    fn step(&mut self) {
        self.0.step_into(&mut self.1);
    }

    fn run_until(&mut self, should_stop: ShouldStop<'_>) {
        // Once one run has been cancelled, later runs on the same storage are cancelled too.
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
