//! A method's instructions and exception clauses.

use std::{ops::Range, sync::LazyLock};

use super::{Cursor, Token};
use crate::error::{Error, Result};

/// The opcodes in order, with `-` for a gap. After a colon comes the operand: its size in bytes,
/// `u` before that if it is unsigned, or `j` if it is a jump; `t` is a token.
const ONE_BYTE: &str = "nop break ldarg.0 ldarg.1 ldarg.2 ldarg.3 ldloc.0 ldloc.1 ldloc.2 ldloc.3 stloc.0 stloc.1 \
    stloc.2 stloc.3 ldarg:u1 ldarga:u1 starg:u1 ldloc:u1 ldloca:u1 stloc:u1 ldnull ldc.i4.-1 ldc.i4.0 ldc.i4.1 \
    ldc.i4.2 ldc.i4.3 ldc.i4.4 ldc.i4.5 ldc.i4.6 ldc.i4.7 ldc.i4.8 ldc.i4:1 ldc.i4:4 ldc.i8:8 ldc.r4:4 ldc.r8:8 - \
    dup pop jmp:t call:t calli:t ret br:j1 brfalse:j1 brtrue:j1 beq:j1 bge:j1 bgt:j1 ble:j1 blt:j1 bne.un:j1 \
    bge.un:j1 bgt.un:j1 ble.un:j1 blt.un:j1 br:j4 brfalse:j4 brtrue:j4 beq:j4 bge:j4 bgt:j4 ble:j4 blt:j4 bne.un:j4 \
    bge.un:j4 bgt.un:j4 ble.un:j4 blt.un:j4 switch:s ldind.i1 ldind.u1 ldind.i2 ldind.u2 ldind.i4 ldind.u4 ldind.i8 \
    ldind.i ldind.r4 ldind.r8 ldind.ref stind.ref stind.i1 stind.i2 stind.i4 stind.i8 stind.r4 stind.r8 add sub mul \
    div div.un rem rem.un and or xor shl shr shr.un neg not conv.i1 conv.i2 conv.i4 conv.i8 conv.r4 conv.r8 conv.u4 \
    conv.u8 callvirt:t cpobj:t ldobj:t ldstr:t newobj:t castclass:t isinst:t conv.r.un - - unbox:t throw ldfld:t \
    ldflda:t stfld:t ldsfld:t ldsflda:t stsfld:t stobj:t conv.ovf.i1.un conv.ovf.i2.un conv.ovf.i4.un \
    conv.ovf.i8.un conv.ovf.u1.un conv.ovf.u2.un conv.ovf.u4.un conv.ovf.u8.un conv.ovf.i.un conv.ovf.u.un box:t \
    newarr:t ldlen ldelema:t ldelem.i1 ldelem.u1 ldelem.i2 ldelem.u2 ldelem.i4 ldelem.u4 ldelem.i8 ldelem.i \
    ldelem.r4 ldelem.r8 ldelem.ref stelem.i stelem.i1 stelem.i2 stelem.i4 stelem.i8 stelem.r4 stelem.r8 stelem.ref \
    ldelem:t stelem:t unbox.any:t - - - - - - - - - - - - - conv.ovf.i1 conv.ovf.u1 conv.ovf.i2 conv.ovf.u2 \
    conv.ovf.i4 conv.ovf.u4 conv.ovf.i8 conv.ovf.u8 - - - - - - - refanyval:t ckfinite - - mkrefany:t - - - - - - - \
    - - ldtoken:t conv.u2 conv.u1 conv.i conv.ovf.i conv.ovf.u add.ovf add.ovf.un mul.ovf mul.ovf.un sub.ovf \
    sub.ovf.un endfinally leave:j4 leave:j1 stind.i conv.u";

/// The opcodes that follow the prefix byte `FE`.
const TWO_BYTE: &str = "arglist ceq cgt cgt.un clt clt.un ldftn:t ldvirtftn:t - ldarg:u2 ldarga:u2 starg:u2 ldloc:u2 \
    ldloca:u2 stloc:u2 localloc - endfilter unaligned:u1 volatile tail initobj:t constrained:t cpblk initblk no:u1 \
    rethrow - sizeof:t refanytype readonly";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    None,
    Number(i64),
    Token(Token),
    /// Offsets in the method.
    Targets(Vec<usize>),
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub offset: usize,
    pub end: usize,
    /// Short forms have the name of the long one, and its operand.
    pub name: &'static str,
    pub operand: Operand,
}

impl Instruction {
    /// The name before its first dot.
    pub fn family(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |parts| parts.0)
    }

    pub fn uses_floats(&self) -> bool {
        self.has_suffix("r4") || self.has_suffix("r8") || self.name == "ckfinite"
    }

    pub fn has_suffix(&self, suffix: &str) -> bool {
        self.name.split('.').skip(1).any(|it| it == suffix)
    }

    pub fn number(&self) -> i64 {
        if let Operand::Number(number) = self.operand { number } else { 0 }
    }

    pub fn token(&self) -> Option<Token> {
        if let Operand::Token(token) = self.operand { Some(token) } else { None }
    }

    pub fn targets(&self) -> &[usize] {
        if let Operand::Targets(targets) = &self.operand { targets } else { &[] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handling {
    Catch(Token),
    /// Where the filter's code starts. It ends where the handler starts.
    Filter(usize),
    Finally,
    /// A `finally` that runs only for exceptions.
    Fault,
}

#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub handling: Handling,
    pub protected: Range<usize>,
    pub handler: Range<usize>,
}

pub(crate) struct Body {
    pub instructions: Vec<Instruction>,
    /// Inner ones first.
    pub clauses: Vec<Clause>,
    pub locals: Option<Token>,
}

/// Every clause is checked for every instruction, so their number is limited. No script has room
/// for this many.
const MAX_CLAUSES: usize = 2_000;

impl Body {
    pub fn parse(mut data: Cursor<'_>) -> Result<Self> {
        let first = usize::from(data.byte()?);
        if first & 3 == 2 {
            return Ok(Self {
                instructions: decode(data.take(first >> 2)?)?,
                clauses: Vec::new(),
                locals: None,
            });
        }
        data.take(3)?;
        let size = data.u32()?;
        let locals = Some(Token::from_il(data.u32()?)).filter(|it| it.1 != 0);
        let instructions = decode(data.take(size)?)?;
        let mut clauses = Vec::new();
        if first & 8 != 0 {
            data.take(size.next_multiple_of(4) - size)?;
            let is_fat = data.byte()? & 0x40 != 0;
            let section_size = data.unsigned(3)? as usize;
            let (count, [wide, narrow]) = if is_fat {
                (section_size / 24, [4, 4])
            } else {
                ((section_size & 0xff) / 12, [2, 1])
            };
            if count > MAX_CLAUSES {
                return Err(Error::new(format!(
                    "a method has more than {MAX_CLAUSES} catch and finally clauses"
                )));
            }
            for _ in 0..count {
                let kind = data.unsigned(wide)?;
                let mut range = || -> Result<_> {
                    let start = data.unsigned(wide)? as usize;
                    Ok(start..start + data.unsigned(narrow)? as usize)
                };
                let protected = range()?;
                let handler = range()?;
                let extra = data.u32()?;
                let handling = match kind {
                    0 => Handling::Catch(Token::from_il(extra)),
                    1 => Handling::Filter(extra),
                    2 => Handling::Finally,
                    _ => Handling::Fault,
                };
                clauses.push(Clause { handling, protected, handler });
            }
        }
        Ok(Self { instructions, clauses, locals })
    }
}

fn decode(code: &[u8]) -> Result<Vec<Instruction>> {
    static OPCODES: LazyLock<[Vec<&str>; 2]> =
        LazyLock::new(|| [ONE_BYTE, TWO_BYTE].map(|it| it.split(' ').collect()));
    let mut data = Cursor(code);
    let mut instructions = Vec::new();
    while !data.0.is_empty() {
        let offset = code.len() - data.0.len();
        let row = match data.byte()? {
            0xfe => OPCODES[1].get(usize::from(data.byte()?)),
            byte => OPCODES[0].get(usize::from(byte)),
        };
        let row = row
            .filter(|&&row| row != "-")
            .ok_or_else(|| Error::damaged("a method has an unknown opcode"))?;
        let (mut name, form) = row.split_once(':').unwrap_or((row, ""));
        let size = form.bytes().last().map_or(0, |digit| usize::from(digit & 15));
        let mut jumps = Vec::new();
        let mut operand = match form.as_bytes() {
            [] => match name
                .rsplit_once('.')
                .and_then(|(long, number)| Some((long, number.parse().ok()?)))
            {
                Some((long, number)) => (name = long, Operand::Number(number)).1,
                None => Operand::None,
            },
            [b't'] => Operand::Token(Token::from_il(data.u32()?)),
            [b'u', _] => Operand::Number(data.unsigned(size)? as i64),
            [b's'] | [b'j', _] => {
                let (count, size) = if form == "s" { (data.u32()?, 4) } else { (1, size) };
                jumps = (0..count).map(|_| data.signed(size)).collect::<Result<_>>()?;
                Operand::None
            }
            _ => Operand::Number(data.signed(size)?),
        };
        let end = code.len() - data.0.len();
        if !jumps.is_empty() {
            operand = Operand::Targets(
                jumps.into_iter().map(|jump| end.wrapping_add_signed(jump as isize)).collect(),
            );
        }
        instructions.push(Instruction { offset, end, name, operand });
    }
    Ok(instructions)
}
