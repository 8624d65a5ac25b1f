//! Checks for the cases in which NeoVM would fault and .NET would throw.
//!
//! A zero divisor, a null reference and a negative length fault, and a fault cannot be caught. So
//! wherever one of the contract's `catch` clauses could catch .NET's exception, the code tests
//! first and throws it.

use pila_neo_format::Dialect;

use super::{Writer, method::MethodTranslator};
use crate::{
    error::Result,
    ir::{Prim, Value},
};

impl Writer<'_, '_> {
    pub fn check_divisor(&mut self, divisor: Value) -> Result<()> {
        self.check_under_catch(Prim::NumNe, divisor, "DivideByZero")
    }

    pub fn check_length(&mut self, length: Value) -> Result<()> {
        self.check_under_catch(Prim::Ge, length, "Overflow")
    }

    /// Calls the runtime's `thrower` unless `value` compares with zero as `relation` says.
    fn check_under_catch(&mut self, relation: Prim, value: Value, thrower: &str) -> Result<()> {
        if !self.code.is_under_catch {
            return Ok(());
        }
        let is_sound = self.code.with(relation, value, 0);
        self.throw_unless(is_sound, thrower)
    }
}

impl MethodTranslator<'_, '_> {
    pub fn check_not_null(&mut self, reference: Value) -> Result<()> {
        if !self.out.code.is_under_catch || !self.method.is_users() {
            return Ok(());
        }
        let is_null = self.out.code.value(Prim::IsNull, &[reference]);
        let exists = self.out.code.value(Prim::Not, &[is_null]);
        self.out.throw_unless(exists, "NullReference")
    }

    /// Compares two numbers, either of which may be null because a caller or storage supplied it.
    /// .NET has no rule for that, so the user's code follows nccs: null equals only null, and is
    /// neither less nor greater than anything.
    pub fn compare_maybe_null(&mut self, prim: Prim, left: Value, right: Value) -> Value {
        let code = &mut self.out.code;
        if code.dialect == Dialect::Legacy || !self.method.is_users() {
            return code.value(prim, &[left, right]);
        }
        if let Some(tolerant) = prim.tolerating_null() {
            return code.value(tolerant, &[left, right]);
        }
        if !code.may_be_null(left) && !code.may_be_null(right) {
            return code.value(prim, &[left, right]);
        }
        let join = code.new_block();
        let wants_equal = prim == Prim::NumEq;
        for (one, other) in [(left, right), (right, left)] {
            if !code.may_be_null(one) {
                continue;
            }
            let is_null = code.value(Prim::IsNull, &[one]);
            code.when(is_null, true, |code| {
                // In the second round, `other` is known not to be null.
                let both = if one == left {
                    code.value(Prim::IsNull, &[other])
                } else {
                    code.constant(false)
                };
                let answer = if wants_equal { both } else { code.value(Prim::Not, &[both]) };
                code.jump(join, &[answer]);
            });
        }
        let answer = code.value(prim, &[left, right]);
        code.jump(join, &[answer]);
        code.block = join;
        code.add_param(join)
    }
}
