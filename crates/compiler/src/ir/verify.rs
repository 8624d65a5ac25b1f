//! The IR's verifier. The front ends rely on it to reject malformed IL and bytecode.

use super::{BlockId, Dominators, Exit, Function, Inst, Op, Program};

impl Program {
    /// Reports the first rule that a reachable function breaks.
    pub fn verify(&self) -> Result<(), String> {
        self.reachable().into_iter().try_for_each(|id| {
            let function = &self.functions[id.0];
            self.verify_function(function).map_err(|fault| format!("in {}, {fault}", function.name))
        })
    }

    fn verify_function(&self, function: &Function) -> Result<(), String> {
        let dominators = Dominators::new(function);
        if !dominators.predecessors[0].is_empty() {
            return Err("something jumps to the entry".into());
        }
        let mut homes = vec![None; function.value_count()];
        for (id, block) in function.blocks.iter().enumerate() {
            for value in block.definitions() {
                if homes[value.0].replace(BlockId(id)).is_some()
                    || function.constant(value).is_some()
                {
                    return Err(format!("{value} is defined twice"));
                }
            }
        }
        let mut is_defined = vec![false; function.value_count()];
        for (id, block) in function.blocks.iter().enumerate() {
            let check = |is_defined: &[bool], value: super::Value| {
                let is_visible =
                    homes[value.0].is_some_and(|home| dominators.dominates(home, BlockId(id)));
                (function.constant(value).is_some() || (is_visible && is_defined[value.0]))
                    .then_some(())
                    .ok_or_else(|| {
                        format!("{value} is used in {} before it is defined", BlockId(id))
                    })
            };
            block.params.iter().for_each(|param| is_defined[param.0] = true);
            for (index, inst) in block.insts.iter().enumerate() {
                inst.args.iter().try_for_each(|&arg| check(&is_defined, arg))?;
                self.verify_signature(inst)?;
                let may_be_guarded =
                    index + 1 == block.insts.len() && matches!(block.exit, Exit::Guard(..));
                if inst.is_guarded && !may_be_guarded {
                    return Err(format!("{} is guarded, but no guard follows it", inst.op));
                }
                inst.result.inspect(|result| is_defined[result.0] = true);
            }
            block.definitions().for_each(|value| is_defined[value.0] = true);
            block.exit.uses().try_for_each(|value| check(&is_defined, value))?;
            for target in block.exit.targets() {
                if target.args.len() != function.blocks[target.block.0].params.len() {
                    return Err(format!("{} gets the wrong number of values", target.block));
                }
            }
            if matches!(block.exit, Exit::Return(result) if result.is_some() != function.has_result)
            {
                return Err(format!("{} returns the wrong number of values", BlockId(id)));
            }
        }
        Ok(())
    }

    fn verify_signature(&self, inst: &Inst) -> Result<(), String> {
        let expected = match inst.op {
            Op::Call(id) => {
                Some((self.functions[id.0].params().len(), self.functions[id.0].has_result))
            }
            _ => inst.op.signature(),
        };
        match expected {
            Some(expected) if expected != (inst.args.len(), inst.result.is_some()) => {
                Err(format!("{} has the wrong number of values", inst.op))
            }
            _ => Ok(()),
        }
    }
}
