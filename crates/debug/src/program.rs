//! The bytecode that a run executes, with its names, source map and disassembly.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use foldhash::HashMap;
use pila_evm::{asm, opcode};
use pila_neo_format::Dialect;

use crate::{
    Vm,
    source::{Jump, Site, SourceMap},
    text::{printable, shortened},
};

/// A contract's code or a script, with its debug information.
pub(crate) struct Program {
    /// The program's index in its [`ProgramTable`].
    pub id: usize,
    pub vm: Vm,
    pub name: String,
    pub code: Rc<[u8]>,
    pub map: Rc<SourceMap>,
    /// Function names, by selector on the EVM and by offset on Neo.
    pub entries: HashMap<u32, String>,
    /// On the EVM, the program's index in [`Contracts::all`](crate::evm::Contracts::all).
    pub contract: Option<usize>,
    pcs: OnceCell<Vec<usize>>,
}

/// The debug information for a new [`Program`].
#[derive(Default)]
pub(crate) struct Description {
    pub name: String,
    pub map: Rc<SourceMap>,
    pub entries: HashMap<u32, String>,
    pub contract: Option<usize>,
}

/// The program id for each contract that runs the same code.
type Owners = HashMap<Vec<u8>, usize>;

/// All programs seen so far. Every copy of a machine shares one table, so a program has the same id
/// in all of them.
#[derive(Default)]
pub(crate) struct ProgramTable {
    by_code: RefCell<HashMap<Rc<[u8]>, Owners>>,
    all: RefCell<Vec<Rc<Program>>>,
}

impl ProgramTable {
    /// Finds or adds the program for this code. `owner` distinguishes contracts that have the same
    /// code.
    pub(crate) fn program(
        &self,
        vm: Vm,
        code: &[u8],
        owner: &[u8],
        describe: impl FnOnce() -> Description,
    ) -> Rc<Program> {
        let (mut by_code, mut all) = (self.by_code.borrow_mut(), self.all.borrow_mut());
        let known = by_code.get_key_value(code);
        if let Some(&id) = known.and_then(|(_, owners)| owners.get(owner)) {
            return all[id].clone();
        }
        let code = known.map_or_else(|| code.into(), |it| it.0.clone());
        let Description { name, map, entries, contract } = describe();
        let id = all.len();
        by_code.entry(code.clone()).or_default().insert(owner.to_owned(), id);
        all.push(Rc::new(Program {
            id,
            vm,
            name: printable(&name),
            code,
            map,
            entries,
            contract,
            pcs: OnceCell::new(),
        }));
        all[id].clone()
    }

    pub(crate) fn codes(&self) -> Vec<Rc<[u8]>> {
        self.by_code.borrow().keys().cloned().collect()
    }

    pub(crate) fn get(&self, id: usize) -> Option<Rc<Program>> {
        self.all.borrow().get(id).cloned()
    }
}

impl Program {
    pub(crate) fn site(&self, index: Option<u32>) -> Option<&Site> {
        Some(&self.map.sites[index? as usize])
    }

    /// The opcode at `pc`. Past the end of the code it is the implicit `STOP` or `RET`.
    #[inline]
    pub(crate) fn opcode(&self, pc: usize) -> u8 {
        self.code.get(pc).copied().unwrap_or(match self.vm {
            Vm::Evm => opcode::STOP,
            Vm::N3 => pila_neo_format::n3::RET,
            Vm::Legacy => pila_neo_format::legacy::RET,
        })
    }

    /// The pc of each instruction, followed by the end of the code.
    pub(crate) fn pcs(&self) -> &[usize] {
        self.pcs.get_or_init(|| {
            let next = |&pc: &usize| (pc < self.code.len()).then(|| self.end_of(pc));
            std::iter::successors(Some(0), next).collect()
        })
    }

    /// The index in [`Self::pcs`] of the instruction that holds this byte.
    pub(crate) fn index_of(&self, pc: usize) -> usize {
        self.pcs().partition_point(|&start| start <= pc) - 1
    }

    /// Whether the EVM's code from here only tidies the stack and returns from a function.
    pub(crate) fn only_returns(&self, pc: usize) -> bool {
        let tidies = |&pc: &usize| {
            matches!(
                self.opcode(pc),
                opcode::JUMPDEST | opcode::POP | opcode::SWAP1..=opcode::SWAP16
            )
        };
        (pc..pc + 32).find(|pc| !tidies(pc)).is_some_and(|pc| self.map.jump_at(pc) == Jump::Returns)
    }

    fn end_of(&self, pc: usize) -> usize {
        match self.vm.dialect() {
            None => pc + opcode::instruction_size(&self.code, pc),
            Some(dialect) => dialect.decode(&self.code, pc).map_or(pc + 1, |it| it.end),
        }
    }

    pub(crate) fn bytes_at(&self, pc: usize) -> &[u8] {
        self.code.get(pc..self.end_of(pc).min(self.code.len())).unwrap_or_default()
    }

    /// The instruction at `pc` as assembly text, shortened to fit a line.
    pub(crate) fn instruction(&self, pc: usize) -> String {
        let text = match self.vm.dialect() {
            _ if pc >= self.code.len() => None,
            None if let Some(op) = opcode::DeepStackOp::at(&self.code, pc) => Some(op.to_string()),
            None => asm::instructions(&self.code[pc..])
                .next()
                .filter(|it| !it.immediate.is_empty())
                .map(|it| {
                    format!("{} 0x{}", self.vm.mnemonic(it.opcode), const_hex::encode(it.immediate))
                }),
            Some(dialect) => neo_instruction(dialect, &self.code, pc),
        };
        text.map_or_else(
            || self.vm.mnemonic(self.opcode(pc)),
            |text| shortened(&printable(&text), 80),
        )
    }
}

fn neo_instruction(dialect: Dialect, code: &[u8], pc: usize) -> Option<String> {
    let instruction = dialect.decode(code, pc).ok()?;
    Some(match instruction.operand.len() {
        size @ 257.. => format!("{} ({size} bytes)", instruction.row.name),
        _ => pila_neo_format::asm::show(dialect, &instruction).replace("@L", "@"),
    })
}
