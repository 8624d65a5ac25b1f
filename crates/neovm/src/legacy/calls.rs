//! Calls and returns.
//!
//! The original call opcodes pass the whole stack to the callee, and get all of it back. The
//! isolated calls of NEP-8 state how many items go each way.

use pila_neo_format::{Hash, Hash160, binary::signed, legacy::*};

use super::{Host, Vm, count::Tally};
use crate::{DEPTH_LIMIT, Fault, fault::require};

impl Vm {
    /// `operand` is padded with zeros.
    #[inline]
    pub(super) fn transfer(
        &mut self,
        host: &mut dyn Host,
        opcode: u8,
        position: usize,
        operand: &[u8; 22],
    ) -> Result<(), Fault> {
        let program = self.current().program;
        let results = Some(usize::from(operand[0]));
        let arguments = usize::from(operand[1]);
        let hash_at = |start: usize| Hash(std::array::from_fn(|index| operand[start + index]));
        match opcode {
            RET => self.ret(host),
            CALL => {
                let target =
                    self.checked_position(program, position as i64 + signed(&operand[..2]))?;
                self.enter(program, target, self.stack.len(), None)
            }
            CALL_I => {
                let target =
                    self.checked_position(program, position as i64 + 2 + signed(&operand[2..4]))?;
                self.enter(program, target, arguments, results)
            }
            APPCALL | TAILCALL => {
                require(opcode == TAILCALL || self.contexts.len() < DEPTH_LIMIT, || {
                    Fault::TooDeep
                })?;
                let hash = if hash_at(0) == Hash160::default() {
                    self.pop_hash(host)?
                } else {
                    hash_at(0)
                };
                self.call_contract(host, hash, opcode == TAILCALL, self.stack.len(), None)
            }
            _ => {
                let is_tail = matches!(opcode, CALL_ET | CALL_EDT);
                self.stack.top(arguments)?;
                require(!is_tail || self.current().result_count == results, || {
                    Fault::Invalid("a tail call must return as many items as its caller")
                })?;
                let hash = if matches!(opcode, CALL_E | CALL_ET) {
                    hash_at(2)
                } else {
                    self.pop_hash(host)
                        .and_then(|hash| self.tally(Tally::Exact(-1)).map(|()| hash))?
                };
                self.call_contract(host, hash, is_tail, arguments, results)
            }
        }
    }

    fn pop_hash(&mut self, host: &mut dyn Host) -> Result<Hash160, Fault> {
        let caller = self.script_hash(self.contexts.len() - 1).unwrap_or_default();
        require(host.allows_dynamic_calls(caller), || {
            Fault::Invalid("this contract may not make dynamic calls")
        })?;
        self.pop_bytes()?.try_into().map(Hash).map_err(|_| Fault::Expected("a hash of 20 bytes"))
    }

    fn call_contract(
        &mut self,
        host: &mut dyn Host,
        hash: Hash160,
        is_tail: bool,
        arguments: usize,
        results: Option<usize>,
    ) -> Result<(), Fault> {
        let script = host
            .script(hash)
            .ok_or_else(|| Fault::Host(format!("there is no contract {hash}").into()))?;
        let program = self.program(script)?;
        // A dynamic call checks its count before it pops the hash, and so may be one item short.
        let handed_over = arguments.min(self.stack.len());
        if !is_tail {
            return self.enter(program, 0, arguments, results);
        }
        self.stack.keep_top(handed_over)?;
        self.alt_stack.keep_top(0)?;
        let context = self.current();
        context.program = program;
        context.position = 0;
        context.result_count = results;
        Ok(())
    }

    #[inline]
    fn ret(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        let context = *self.current();
        if let Some(count) = context.result_count {
            self.stack.keep_top(count)?;
            self.alt_stack.keep_top(0)?;
        }
        self.contexts.pop();
        (self.stack.floor, self.alt_stack.floor) =
            self.contexts.last().map_or((0, 0), |caller| (caller.floor, caller.alt_floor));
        context.continuation.map_or(Ok(()), |continuation| host.resume(self, continuation))
    }
}
