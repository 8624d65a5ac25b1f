//! Vyper's source maps: objects that give lines and columns, jumps and modules by pc.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use pila_evm::{
    asm::instructions,
    opcode::{JUMP, JUMPDEST, POP},
};
use serde::Deserialize;
use serde_json::Value;

use super::{Jump, Mismatch, SourceFile, SourceMap, functions::Outline};

#[derive(Deserialize)]
struct Tables {
    pc_pos_map: BTreeMap<usize, [Option<usize>; 4]>,
    #[serde(default)]
    pc_jump_map: BTreeMap<usize, String>,
    /// The module id and the AST node id, by pc. Vyper has neither this table nor modules before
    /// 0.4.
    #[serde(default)]
    pc_ast_map: BTreeMap<usize, (i64, i64)>,
}

impl SourceMap {
    /// Parses a source map. `files` is keyed by Vyper's source ids.
    pub fn from_vyper(
        code: &[u8],
        tables: &Value,
        files: &BTreeMap<i64, Rc<SourceFile>>,
    ) -> Result<Self, Mismatch> {
        let tables = Tables::deserialize(tables).map_err(|error| Mismatch(error.to_string()))?;
        let mut map = Self::for_code(code);
        let starts: HashSet<_> = instructions(code).map(|it| it.pc).collect();
        let mut outlines = HashMap::new();
        for (&pc, position) in tables.pc_pos_map.iter().filter(|(pc, _)| **pc < code.len()) {
            let id = tables.pc_ast_map.get(&pc).map_or(0, |it| it.0);
            let (Some(file), &[Some(line), Some(column), Some(end_line), Some(end_column)]) =
                (files.get(&id), position)
            else {
                continue;
            };
            let offset = |line: usize, column: usize| {
                let start = file.line_starts.get(line.wrapping_sub(1));
                start.map_or(usize::MAX, |start| start.saturating_add(column))
            };
            let bytes = offset(line, column)..offset(end_line, end_column);
            let site =
                outlines.entry(id).or_insert_with(|| Outline::of_vyper(file)).site(&bytes)?;
            // These instructions end an `if` or a loop. Mapping them would make stepping return to
            // its first line.
            let is_closing = line != end_line && matches!(code[pc], JUMP | JUMPDEST | POP);
            let is_call = tables.pc_jump_map.get(&pc).is_some_and(|kind| kind == "i");
            let is_misplaced =
                (is_closing && !is_call) || file.text().get(bytes).is_some_and(is_variable);
            if starts.contains(&pc) && !is_misplaced {
                let index = site.map(|site| map.add(site));
                (map.by_pc[pc].site, map.by_pc[pc].origin) = (index, index);
            }
        }
        for (&pc, _) in tables.pc_jump_map.iter().filter(|(_, kind)| *kind == "i") {
            if code.get(pc) != Some(&JUMP) {
                return Err(Mismatch(format!("it has a jump at pc {pc}, and the code has none")));
            }
            map.by_pc[pc].jump = Jump::Calls;
        }
        map.fill_gaps(code);
        Ok(map)
    }

    /// Vyper maps only some of a statement's instructions. An unmapped one between two of the same
    /// line, in the same basic block, is attributed to that line too.
    fn fill_gaps(&mut self, code: &[u8]) {
        let mut last_marked: Option<(usize, u32)> = None;
        for instruction in instructions(code) {
            let pc = instruction.pc;
            last_marked = last_marked.filter(|_| instruction.opcode != JUMPDEST);
            let Some(site) = self.by_pc[pc].site else { continue };
            if let Some((start, earlier)) = last_marked
                && self
                    .span_at(start)
                    .zip(self.span_at(pc))
                    .is_some_and(|(a, b)| a.shares_line_with(b))
            {
                self.by_pc[start..pc].iter_mut().for_each(|info| info.origin = Some(earlier));
            }
            last_marked = Some((pc, site));
        }
    }
}

/// Whether the text is a variable's name. Vyper attributes every use of a variable to its first
/// use, so such positions are ignored.
fn is_variable(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_word
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && !["True", "False", "return", "break", "continue"].contains(&text)
}
