//! Removes the parameters that a function ignores, or that are the same constant in every call.

use crate::ir::{Aliases, Const, Op, Program};

#[derive(Clone, PartialEq)]
enum Given {
    Never,
    Always(Const),
    Various,
}

/// Whether it removed any.
pub(super) fn run(program: &mut Program) -> bool {
    let reachable = program.reachable();
    let mut given: Vec<Vec<Given>> = vec![Vec::new(); program.functions.len()];
    for id in &reachable {
        given[id.0] = vec![Given::Never; program.functions[id.0].params().len()];
    }
    for caller in reachable.iter().map(|id| &program.functions[id.0]) {
        for call in caller.insts() {
            let Op::Call(callee) = call.op else { continue };
            for (seen, &arg) in given[callee.0].iter_mut().zip(&call.args) {
                let now = caller.constant(arg).cloned().map_or(Given::Various, Given::Always);
                *seen = if *seen == Given::Never || *seen == now { now } else { Given::Various };
            }
        }
    }
    let mut kept: Vec<Vec<bool>> = vec![Vec::new(); program.functions.len()];
    for id in reachable.iter().filter(|id| !program.entries.contains(id)) {
        let function = &mut program.functions[id.0];
        let counts = function.use_counts();
        let mut aliases = Aliases::default();
        for (param, given) in
            std::mem::take(&mut function.blocks[0].params).into_iter().zip(&given[id.0])
        {
            let is_kept = counts[param.0] > 0 && !matches!(given, Given::Always(_));
            kept[id.0].push(is_kept);
            function.blocks[0].params.extend(is_kept.then_some(param));
            if let Given::Always(constant) = given {
                aliases.add(param, function.intern(constant.clone()));
            }
        }
        function.substitute(&aliases);
    }
    for id in reachable {
        for call in program.functions[id.0].blocks.iter_mut().flat_map(|block| &mut block.insts) {
            let Op::Call(callee) = call.op else { continue };
            let mut kept = kept[callee.0].iter();
            call.args.retain(|_| kept.next() != Some(&false));
        }
    }
    kept.iter().flatten().any(|is_kept| !is_kept)
}
