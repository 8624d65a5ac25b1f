//! solc's source maps: `offset:length:file:jump` for each instruction, where an empty field repeats
//! the previous entry's.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use pila_evm::{
    asm::instructions,
    opcode::{INVALID, JUMP, JUMPI, STOP},
};

use super::{Jump, Mismatch, PcInfo, SourceFile, SourceMap, functions::Outline};

impl SourceMap {
    /// Parses a source map. `files` is keyed by solc's source ids. Code from any other file, such
    /// as solc's generated Yul, gets no lines.
    pub fn from_solc(
        code: &[u8],
        text: &str,
        files: &BTreeMap<i64, Rc<SourceFile>>,
    ) -> Result<Self, Mismatch> {
        let mut map = Self::for_code(code);
        let mut instructions = instructions(code);
        let mut outlines = HashMap::new();
        let mut sites = HashMap::new();
        let mut numbers = [-1_i64; 3];
        let mut jump = Jump::Within;
        for (entry, number) in text.trim().split(';').zip(1..) {
            let malformed = || Mismatch(format!("its entry {number} is malformed"));
            let mut fields = entry.split(':');
            for (number, field) in numbers.iter_mut().zip(&mut fields).filter(|it| !it.1.is_empty())
            {
                *number = field.parse().map_err(|_| malformed())?;
            }
            jump = match fields.next().unwrap_or_default() {
                "" => jump,
                "i" => Jump::Calls,
                "o" => Jump::Returns,
                "-" => Jump::Within,
                _ => return Err(malformed()),
            };
            let instruction = instructions
                .next()
                .ok_or(Mismatch("it has more entries than the code has instructions".into()))?;
            if jump != Jump::Within && !matches!(instruction.opcode, JUMP | JUMPI) {
                return Err(Mismatch(format!(
                    "it has a jump at pc {}, and the code has none",
                    instruction.pc
                )));
            }
            let [offset, length, id] = numbers;
            let site = match (
                sites.get(&numbers),
                files.get(&id),
                usize::try_from(offset),
                usize::try_from(length),
            ) {
                (Some(&known), ..) => known,
                (None, Some(file), Ok(offset), Ok(length)) => {
                    let outline = outlines.entry(id).or_insert_with(|| Outline::of_solidity(file));
                    outline
                        .site(&(offset..offset.saturating_add(length)))?
                        .map(|site| map.add(site))
                }
                _ => None,
            };
            sites.insert(numbers, site);
            let stepped = site.filter(|&index| !map.sites[index as usize].is_compound);
            map.by_pc[instruction.pc] =
                PcInfo { site: stepped, origin: site, jump, is_continuation: false };
        }
        // `INVALID` or `STOP` separates the code from the data after it.
        if instructions.next().is_some_and(|it| !matches!(it.opcode, INVALID | STOP)) {
            return Err(Mismatch("it ends before the code does".into()));
        }
        Ok(map)
    }
}
