//! One loop: assembling it, checking that it does what it says, and timing it.

use std::{fmt, time::Duration};

use cpu_time::ThreadTime;
use pila_neo::{StepHook, Steppable};
use pila_neo_format::{
    Dialect,
    asm::assemble,
    manifest::{Manifest, Method},
    syscall,
};
use pila_neovm::{DATOSHI_PER_GAS, Fault, State};

/// Enough for any setup and one round.
const AMPLE_GAS: u64 = 100_000 * DATOSHI_PER_GAS;

/// A body of up to this many bytes is repeated within the loop, so that the jump back counts for little.
const SHORT_BODY: usize = 300;
const REPETITIONS: usize = 8;

pub trait Chain {
    fn dialect(&self) -> Dialect;

    /// Starts a script as a contract that may do anything.
    fn run(&self, script: &[u8], has_large_signers: bool, gas_limit: u64, hook: StepHook<'_>);
}

#[derive(Clone, Default)]
pub struct Case {
    /// The opcode, the service or the native method.
    pub subject: String,
    /// What is special about the operands.
    pub operands: String,
    /// Assembly that runs once, and is not timed.
    pub setup: String,
    /// Assembly that leaves the stack as it found it. A `$` makes a label its own in each repetition.
    pub body: String,
    /// For a subject that can only end the run: words of its fault.
    pub faults: Option<&'static str>,
    pub has_large_signers: bool,
    /// For a mix of instructions that is known to pass the usual limit: the limit that it has instead.
    pub own_limit: Option<Duration>,
}

pub fn case(subject: &str, operands: &str, setup: &str, body: &str) -> Case {
    let [subject, operands, setup, body] = [subject, operands, setup, body].map(str::to_owned);
    Case { subject, operands, setup, body, ..Case::default() }
}

/// Assembly that pushes these bytes.
pub fn push(bytes: &[u8]) -> String {
    format!("PUSH 0x{}", const_hex::encode(bytes))
}

pub fn method_name(manifest: &Manifest, method: &Method) -> String {
    format!("{}.{}/{}", manifest.name, method.name, method.parameters.len())
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.operands.is_empty() { "" } else { ", " };
        write!(f, "{}{separator}{}", self.subject, self.operands)
    }
}

/// A case that has been checked.
pub struct Plan<'a> {
    case: &'a Case,
    script: Vec<u8>,
    setup_steps: u64,
    setup_gas: u64,
    gas_of_a_round: u64,
}

impl Case {
    pub fn faulting(self, words: &'static str) -> Self {
        Self { faults: Some(words), ..self }
    }

    pub fn with_large_signers(self) -> Self {
        Self { has_large_signers: true, ..self }
    }

    /// Gives the script, and the position of its loop.
    fn assemble(&self, dialect: Dialect) -> Result<(Vec<u8>, usize), String> {
        let assemble = |text: &str| assemble(dialect, text).map_err(|error| error.to_string());
        let count = if self.body.len() <= 4 * SHORT_BODY { REPETITIONS } else { 1 };
        let bodies: String =
            (0..count).map(|at| self.body.replace('$', &at.to_string()) + "\n").collect();
        let jump = if dialect == Dialect::N3 { "JMP_L" } else { "JMP" };
        let script = assemble(&format!("{}\nagain: {bodies} {jump} @again", self.setup))?;
        let last =
            dialect.decode(&script, script.len() - if dialect == Dialect::N3 { 5 } else { 3 });
        let start = last
            .ok()
            .and_then(|jump| jump.fields().find_map(|(field, bytes)| jump.target(field, bytes)));
        Ok((script, start.ok_or("its loop has no start")? as usize))
    }

    /// Steps through the setup and one round, which must use the subject.
    pub fn check(&self, chain: &dyn Chain) -> Result<Plan<'_>, String> {
        let (script, start) = self.assemble(chain.dialect())?;
        let mut arrivals = Vec::new();
        let mut uses_subject = false;
        let mut fault = None;
        chain.run(&script, self.has_large_signers, AMPLE_GAS, &mut |running| {
            while running.machine().state() == State::Running && arrivals.len() < 2 {
                let vm = running.machine();
                let context = vm.context(vm.depth() - 1).expect("a running machine has a context");
                if context.position == start && context.script.starts_with(&script) {
                    arrivals.push((vm.steps(), vm.gas_consumed()));
                }
                uses_subject =
                    uses_subject || (arrivals.len() == 1 && is_next(running, &self.subject));
                running.step();
            }
            fault = running.machine().fault().map(ToString::to_string);
            running.abandon();
        });
        let gas_of_a_round = match (&arrivals[..], self.faults, &fault) {
            ([first, second], None, _) => second.1 - first.1,
            ([_], Some(words), Some(fault)) if fault.contains(words) => 0,
            _ => {
                return Err(format!(
                    "it reached its loop {} times, with the fault {fault:?}",
                    arrivals.len()
                ));
            }
        };
        let (setup_steps, setup_gas) = arrivals[0];
        let plan = Plan { case: self, script, setup_steps, setup_gas, gas_of_a_round };
        uses_subject.then_some(plan).ok_or_else(|| "its loop does not use its subject".to_owned())
    }
}

/// Whether the next instruction is this opcode, calls this service, or is part of this native method.
fn is_next(running: &dyn Steppable, subject: &str) -> bool {
    let vm = running.machine();
    let Some(context) = vm.context(vm.depth() - 1) else { return false };
    let Ok(instruction) = vm.dialect().decode(context.script, context.position) else {
        return false;
    };
    if instruction.row.name == subject {
        return true;
    } else if instruction.row.name != "SYSCALL" {
        return false;
    }
    let is_native = || {
        let manifest = running.host_view().script(vm, vm.depth() - 1)?.manifest?;
        // A native method pushes its version, and then makes the system call.
        let method =
            manifest.abi.methods.iter().find(|method| method.offset + 1 == context.position)?;
        Some(method_name(manifest, method) == subject)
    };
    syscall::id_of_operand(instruction.operand) == syscall::id(subject)
        || (vm.dialect() == Dialect::N3 && is_native() == Some(true))
}

impl Plan<'_> {
    /// Runs the loop at full speed until it has burned one GAS, or one round if that costs more. A case
    /// that faults runs once, and its whole time counts as that of one GAS.
    pub fn time_per_gas(&self, chain: &dyn Chain) -> Result<Duration, String> {
        let gas = self.gas_of_a_round.max(DATOSHI_PER_GAS);
        let mut result = Err("it did not start".to_owned());
        chain.run(
            &self.script,
            self.case.has_large_signers,
            self.setup_gas + gas,
            &mut |running| {
                (0..self.setup_steps).for_each(|_| running.step());
                let start = ThreadTime::now();
                running.run_until(&|| false);
                let time = start.elapsed();
                result = match running.machine().fault() {
                    Some(Fault::OutOfGas) => Ok(time.mul_f64(DATOSHI_PER_GAS as f64 / gas as f64)),
                    Some(_) if self.case.faults.is_some() => Ok(time),
                    fault => Err(format!("it ended before its GAS did, with the fault {fault:?}")),
                };
            },
        );
        result
    }
}
