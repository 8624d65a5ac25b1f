//! NEF files: an N3 contract's script and the methods of other contracts that it names.

use crate::{
    Dialect, FormatError, Hash, Hash160, ScriptBuilder,
    binary::{Reader, write_bytes, write_length},
    hash160, hash256, n3,
};

const MAGIC: [u8; 4] = *b"NEF3";
const COMPILER_SIZE: usize = 64;
const MAX_SIZE: usize = 131_070;

/// The contents of a NEF file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nef {
    /// The compiler's name, in at most 64 bytes.
    pub compiler: String,
    /// The URL of the source, in at most 256 bytes.
    pub source: String,
    /// The method tokens that `CALLT` indexes. There are at most 128.
    pub tokens: Vec<MethodToken>,
    /// The script, which is never empty.
    pub script: Vec<u8>,
}

/// A method of another contract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodToken {
    /// The contract.
    pub hash: Hash160,
    /// The method's name, in at most 32 bytes.
    pub method: String,
    /// How many arguments the method takes.
    pub parameter_count: u16,
    /// Whether the method returns a value.
    pub has_result: bool,
    /// The call flags: 1 to read, 2 to write, 4 to call and 8 to notify.
    pub call_flags: u8,
}

fn require(holds: bool, field: &str, cause: &str) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::new(field, cause)) }
}

fn text(bytes: &[u8], field: &str) -> Result<String, FormatError> {
    String::from_utf8(bytes.to_vec()).map_err(|_| FormatError::new(field, "it is not UTF-8"))
}

fn checksum(body: &[u8]) -> [u8; 4] {
    let [a, b, c, d, ..] = hash256(body).0;
    [a, b, c, d]
}

impl Nef {
    /// Reads a file, checking all that a node checks.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FormatError> {
        let reader = &mut Reader(file);
        require(reader.array("magic")? == MAGIC, "magic", "a NEF file starts with \"NEF3\"")?;
        require(file.len() <= MAX_SIZE, "size", "a NEF file has at most 131,070 bytes")?;
        let compiler = text(reader.take(COMPILER_SIZE, "compiler")?, "compiler")?
            .trim_end_matches('\0')
            .to_owned();
        require(!compiler.contains('\0'), "compiler", "only zeros may follow its end")?;
        let source = text(reader.bytes(256, "source")?, "source")?;
        require(reader.array("reserved byte")? == [0], "reserved byte", "it must be zero")?;
        let tokens =
            (0..reader.length(128, "tokens")?).map(|index| MethodToken::read(reader, index));
        let tokens = tokens.collect::<Result<_, _>>()?;
        require(reader.array("reserved bytes")? == [0; 2], "reserved bytes", "they must be zero")?;
        let script = reader.bytes(MAX_SIZE, "script")?.to_vec();
        require(!script.is_empty(), "script", "it is empty")?;

        let nef = Self { compiler, source, tokens, script };
        require(
            reader.array("checksum")? == checksum(&nef.body()),
            "checksum",
            "it does not match, so the file is damaged",
        )?;
        require(reader.0.is_empty(), "checksum", "more bytes follow it")?;
        Ok(nef)
    }

    /// Encodes the file. Fails if [`Self::from_bytes`] would reject the result.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        require(self.compiler.len() <= COMPILER_SIZE, "compiler", "it is longer than 64 bytes")?;
        let mut file = self.body();
        file.extend(checksum(&file));
        Self::from_bytes(&file).map(|_| file)
    }

    /// The last four bytes of the file, as a number.
    pub fn checksum(&self) -> u32 {
        u32::from_le_bytes(checksum(&self.body()))
    }

    /// The contract's hash, once `sender` has deployed it with a manifest of this name.
    pub fn contract_hash(&self, sender: Hash160, name: &str) -> Hash160 {
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.op(n3::ABORT).push(sender).push(i64::from(self.checksum())).push(name);
        hash160(&script.finish())
    }

    fn body(&self) -> Vec<u8> {
        let mut out = [&MAGIC, self.compiler.as_bytes()].concat();
        out.resize(MAGIC.len() + COMPILER_SIZE, 0);
        write_bytes(&mut out, self.source.as_bytes());
        out.push(0);
        write_length(&mut out, self.tokens.len());
        for token in &self.tokens {
            out.extend(token.hash.0);
            write_bytes(&mut out, token.method.as_bytes());
            out.extend(token.parameter_count.to_le_bytes());
            out.extend([token.has_result.into(), token.call_flags]);
        }
        out.extend([0; 2]);
        write_bytes(&mut out, &self.script);
        out
    }
}

impl MethodToken {
    fn read(reader: &mut Reader<'_>, index: usize) -> Result<Self, FormatError> {
        let field = |name: &str| format!("tokens[{index}].{name}");
        let hash = Hash(reader.array(&field("hash"))?);
        let method = text(reader.bytes(32, &field("method"))?, &field("method"))?;
        require(!method.starts_with('_'), &field("method"), "it may not start with an underscore")?;
        let parameter_count = u16::from_le_bytes(reader.array(&field("paramcount"))?);
        let ([has_result], [call_flags]) =
            (reader.array(&field("hasreturnvalue"))?, reader.array(&field("callflags"))?);
        require(has_result <= 1, &field("hasreturnvalue"), "it is neither 0 nor 1")?;
        require(call_flags <= 15, &field("callflags"), "it has unknown flags")?;
        Ok(Self { hash, method, parameter_count, has_result: has_result == 1, call_flags })
    }
}
