//! Validates a class file before `cafebabe` parses it. This rejects only the damage on which
//! `cafebabe` would panic, recurse endlessly or allocate gigabytes, and leaves the rest for it to
//! find.

use crate::error::{Error, Result};

/// The nesting limit for attributes and annotation values. Real sources seldom nest them more than
/// four deep.
const MAX_DEPTH: usize = 32;

/// The JVM's limit on a method's code, and so on a jump.
const MAX_CODE: usize = 65_535;

pub(super) fn check(class: &[u8]) -> Result<()> {
    Layout::of(class).map(drop)
}

/// Where the parts of a class file are, for patching it.
pub(super) struct Layout<'a> {
    pool: Pool<'a>,
    /// The offset of each field and then each method. One starts with its flags and its name's index.
    pub members: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn of(class: &'a [u8]) -> Result<Self> {
        let mut data = Reader(class);
        data.take(8)?;
        let pool = Pool::read(&mut data)?;
        data.take(6)?;
        data.table(2)?;
        let mut members = Vec::new();
        for _fields_and_methods in 0..2 {
            data.each(2, |member| {
                members.push(class.len() - member.0.len());
                member.take(6).and_then(|_| pool.attributes(member, 0))
            })?;
        }
        pool.attributes(&mut data, 0)?;
        Ok(Self { pool, members })
    }

    /// The index of a text in the constant pool.
    pub fn index_of_text(&self, text: &str) -> Option<u16> {
        let is_it =
            |it: &Constant<'_>| matches!(it, Constant::Text(bytes) if *bytes == text.as_bytes());
        self.pool.0.iter().position(is_it)?.try_into().ok()
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| Error::damaged("something is cut short"))
    }

    fn number(&mut self, size: usize) -> Result<usize> {
        Ok(self.take(size)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn signed(&mut self) -> Result<i64> {
        self.number(4).map(|it| (it as i32).into())
    }

    /// Bytes after their length, which has `size` bytes.
    fn sized(&mut self, size: usize) -> Result<&'a [u8]> {
        self.number(size).and_then(|length| self.take(length))
    }

    /// Rows of one size, after their count.
    fn table(&mut self, row_size: usize) -> Result<&'a [u8]> {
        self.number(2).and_then(|count| self.take(count * row_size))
    }

    /// Items after their count, which has `size` bytes.
    fn each(&mut self, size: usize, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        (0..self.number(size)?).try_for_each(|_| item(self))
    }
}

/// The kinds of constant, ordered so that each may refer only to earlier kinds. That rules out
/// cycles.
#[derive(Clone, Copy)]
enum Constant<'a> {
    Other,
    Text(&'a [u8]),
    Named(usize),
    NameAndType(usize, usize),
    Dynamic(usize),
    Member(usize, usize),
    Handle(usize),
}

struct Pool<'a>(Vec<Constant<'a>>);

impl<'a> Pool<'a> {
    fn read(data: &mut Reader<'a>) -> Result<Self> {
        use Constant::*;
        let count = data.number(2)?;
        let mut all = vec![Other];
        while all.len() < count {
            let constant = match data.number(1)? {
                1 => Text(data.sized(2)?),
                3 | 4 => data.take(4).map(|_| Other)?,
                5 | 6 => {
                    all.push(Other);
                    data.take(8).map(|_| Other)?
                }
                7 | 8 | 16 | 19 | 20 => Named(data.number(2)?),
                9..=11 => Member(data.number(2)?, data.number(2)?),
                12 => NameAndType(data.number(2)?, data.number(2)?),
                15 => Handle(data.take(1).and_then(|_| data.number(2))?),
                17 | 18 => Dynamic(data.take(2).and_then(|_| data.number(2))?),
                tag => return Err(Error::damaged(format!("a constant has the unknown tag {tag}"))),
            };
            all.push(constant);
        }
        let pool = Self(all);
        let is_whole = |&constant: &Constant<'_>| match constant {
            Other | Text(_) => true,
            Named(name) => matches!(pool.at(name), Text(_)),
            NameAndType(name, descriptor) => {
                matches!([pool.at(name), pool.at(descriptor)], [Text(_), Text(it)] if is_unicode(it))
            }
            Dynamic(member) => matches!(pool.at(member), NameAndType(..)),
            Member(class, member) => {
                matches!([pool.at(class), pool.at(member)], [Named(_), NameAndType(..)])
            }
            Handle(member) => matches!(pool.at(member), Member(..)),
        };
        if !pool.0.iter().all(is_whole) {
            return Err(Error::damaged("a constant refers to one of the wrong kind"));
        }
        Ok(pool)
    }

    fn at(&self, index: usize) -> Constant<'a> {
        self.0.get(index).copied().unwrap_or(Constant::Other)
    }

    fn attributes(&self, data: &mut Reader<'_>, depth: usize) -> Result<()> {
        let depth = deeper(depth)?;
        data.each(2, |data| match (self.at(data.number(2)?), data.sized(4)?) {
            (Constant::Text(name), body) => self.attribute(name, &mut Reader(body), depth),
            _ => Err(Error::damaged("an attribute has no name")),
        })
    }

    fn attribute(&self, name: &[u8], body: &mut Reader<'_>, depth: usize) -> Result<()> {
        let annotations = |data: &mut Reader<'_>| data.each(2, |it| annotation(it, depth));
        match name {
            b"Code" => {
                body.take(4)?;
                instructions(body.sized(4)?)?;
                body.table(8)?;
                self.attributes(body, depth)
            }
            b"Record" => body.each(2, |it| it.take(4).and_then(|_| self.attributes(it, depth))),
            b"AnnotationDefault" => value(body, depth),
            b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" => annotations(body),
            b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations" => {
                body.each(1, annotations)
            }
            b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => {
                body.each(2, |it| annotated_type(it).and_then(|()| annotation(it, depth)))
            }
            _ => Ok(()),
        }
    }
}

/// Java writes a character of more than 16 bits as two surrogates, of three bytes each.
fn is_unicode(mut text: &[u8]) -> bool {
    while let Err(error) = str::from_utf8(text) {
        let (before, after) = text.split_at(error.valid_up_to());
        match after {
            [0xed, 0xa0..0xb0, 0x80..0xc0, 0xed, 0xb0..0xc0, 0x80..0xc0, rest @ ..]
                if is_modified_utf8(before) =>
            {
                text = rest
            }
            _ => return false,
        }
    }
    is_modified_utf8(text)
}

/// Whether the text avoids the bytes that Java's modified UTF-8 never contains.
fn is_modified_utf8(text: &[u8]) -> bool {
    !text.iter().any(|byte| matches!(byte, 0 | 0xf0..))
}

fn deeper(depth: usize) -> Result<usize> {
    let too_deep = || Error::damaged(format!("its attributes nest more than {MAX_DEPTH} deep"));
    (depth < MAX_DEPTH).then_some(depth + 1).ok_or_else(too_deep)
}

fn annotation(data: &mut Reader<'_>, depth: usize) -> Result<()> {
    data.take(2)?;
    data.each(2, |element| element.take(2).and_then(|_| value(element, depth)))
}

fn value(data: &mut Reader<'_>, depth: usize) -> Result<()> {
    let depth = deeper(depth)?;
    match data.take(1)? {
        b"@" => annotation(data, depth),
        b"[" => data.each(2, |item| value(item, depth)),
        b"e" => data.take(4).map(drop),
        _ => data.take(2).map(drop),
    }
}

/// Skips a type annotation's target and its type path.
fn annotated_type(data: &mut Reader<'_>) -> Result<()> {
    match data.number(1)? {
        0x13..=0x15 => data.take(0),
        0x00 | 0x01 | 0x16 => data.take(1),
        0x40 | 0x41 => data.table(6),
        0x47..=0x4b => data.take(3),
        _ => data.take(2),
    }?;
    data.each(1, |step| step.take(2).map(drop))
}

/// Checks that each switch has as many cases as it declares, and that no jump is longer than a
/// method can be.
fn instructions(code: &[u8]) -> Result<()> {
    const IINC: usize = 0x84;
    const TABLESWITCH: usize = 0xaa;
    const LOOKUPSWITCH: usize = 0xab;
    const WIDE: usize = 0xc4;
    const GOTO_W: usize = 0xc8;
    const JSR_W: usize = 0xc9;
    if code.len() > MAX_CODE {
        return Err(Error::damaged(format!("a method has more than {MAX_CODE} bytes")));
    }
    let jump = |data: &mut Reader<'_>| match data.signed()?.unsigned_abs() as usize {
        0..=MAX_CODE => Ok(()),
        _ => Err(Error::damaged("a jump leaves its method")),
    };
    let data = &mut Reader(code);
    while !data.0.is_empty() {
        let operand_size = match data.number(1)? {
            opcode @ (TABLESWITCH | LOOKUPSWITCH) => {
                let offset = code.len() - data.0.len();
                data.take(offset.next_multiple_of(4) - offset)?;
                jump(data)?;
                let (count, label_size) = match (opcode, data.signed()?) {
                    (TABLESWITCH, low) => (data.signed()? - low + 1, 0),
                    (_, count) => (count, 4),
                };
                (0..count).try_for_each(|_| data.take(label_size).and_then(|_| jump(data)))?;
                0
            }
            GOTO_W | JSR_W => jump(data).map(|()| 0)?,
            WIDE => 2 << usize::from(data.number(1)? == IINC),
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 1,
            0x11 | 0x13 | 0x14 | IINC | 0x99..=0xa8 | 0xb2..=0xb8 => 2,
            0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 2,
            0xc5 => 3,
            0xb9 | 0xba => 4,
            _ => 0,
        };
        data.take(operand_size)?;
    }
    Ok(())
}
