//! Checks for the cases in which NeoVM would fault and the JVM would throw.
//!
//! A zero divisor, a null reference and a negative length fault, and a fault cannot be caught. So
//! wherever one of the contract's `catch` clauses could catch Java's exception, the code tests
//! first and throws it.

use super::method::MethodTranslator;
use crate::{
    error::Result,
    ir::{Exit, Op, Prim, Value},
};

impl MethodTranslator<'_, '_, '_> {
    pub fn check_divisor(&mut self, divisor: Value) -> Result<()> {
        self.throw_under_catch(Prim::NumEq, divisor, "divideByZero")
    }

    pub fn check_length(&mut self, length: Value) -> Result<()> {
        self.throw_under_catch(Prim::Lt, length, "negativeLength")
    }

    pub fn check_not_null(&mut self, reference: Value) -> Result<()> {
        if !self.method.class.is_users {
            return Ok(());
        }
        self.throw_under_catch(Prim::IsNull, reference, "nullPointer")
    }

    /// Calls the runtime's `thrower` if `test` holds for `value`, with zero as any second operand.
    fn throw_under_catch(&mut self, test: Prim, value: Value, thrower: &str) -> Result<()> {
        if !self.code.is_under_catch {
            return Ok(());
        }
        let operands = [value, self.code.constant(0)];
        let is_bad = self.code.value(test, &operands[..test.arity()]);
        if self.code.function.constant(is_bad) != Some(&false.into()) {
            let thrower = self.program.runtime(thrower)?;
            self.code.when(is_bad, true, |code| {
                code.effect(Op::Call(thrower), &[]);
                code.exit(Exit::Abort(None));
            });
        }
        Ok(())
    }
}
