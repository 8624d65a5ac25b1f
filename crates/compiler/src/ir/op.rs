//! The IR's operations and their side effects.

use std::rc::Rc;

use pila_neo_format::{Hash160, ItemType, MethodToken, legacy, n3};

use super::{FunctionId, StaticId, Var, Width};

/// An instruction's side effects, which limit how it can be moved or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    pub reads: bool,
    pub writes: bool,
    /// Can throw an exception that a `catch` can catch.
    pub throws: bool,
    /// Faults for some operands.
    pub faults: bool,
    /// Logs, emits an event or writes to storage. A trace shows those even if the run then faults.
    pub shows: bool,
}

const TOTAL: Effects =
    Effects { reads: false, writes: false, throws: false, faults: false, shows: false };
const PARTIAL: Effects = Effects { faults: true, ..TOTAL };
const READS: Effects = Effects { reads: true, ..PARTIAL };
const LOOKS_UP: Effects = Effects { throws: true, ..READS };
const WRITES: Effects = Effects { writes: true, ..READS };
const SHOWS: Effects = Effects { shows: true, ..WRITES };
const ANYTHING: Effects = Effects { throws: true, ..WRITES };

impl Effects {
    /// Whether swapping two instructions with these effects could be observed. Two faults may be
    /// swapped. So may a fault and a change to an item, since nothing can see the item after the
    /// fault.
    pub fn conflicts_with(self, other: Self) -> bool {
        let one_way = |a: Self, b: Self| {
            (a.writes && (b.reads || b.writes || b.throws)) || ((a.throws || a.shows) && b.faults)
        };
        one_way(self, other) || one_way(other, self)
    }
}

macro_rules! prims {
    ($($name:ident $n3:ident $($legacy:ident)?: $arity:literal -> $results:literal, $effects:ident;)*) => {
        /// An N3 opcode, with its arguments in the order pushed. Comparisons fault on null, as N3's
        /// conditional jumps do. The exceptions are those named `…OrFalse`, which are N3's own
        /// `LT`, `LE`, `GT` and `GE`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Prim { $($name),* }

        impl Prim {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn n3(self) -> u8 {
                match self { $(Self::$name => n3::$n3),* }
            }

            /// The equivalent Legacy opcode, if there is one.
            pub fn legacy(self) -> Option<u8> {
                match self { $(Self::$name => None$(.or(Some(legacy::$legacy)))?),* }
            }

            pub fn arity(self) -> usize {
                match self { $(Self::$name => $arity),* }
            }

            pub fn has_result(self) -> bool {
                match self { $(Self::$name => $results == 1),* }
            }

            fn effects(self) -> Effects {
                match self { $(Self::$name => $effects),* }
            }
        }
    };
}

prims! {
    Add ADD ADD: 2 -> 1, PARTIAL;
    Sub SUB SUB: 2 -> 1, PARTIAL;
    Mul MUL MUL: 2 -> 1, PARTIAL;
    Div DIV DIV: 2 -> 1, PARTIAL;
    Mod MOD MOD: 2 -> 1, PARTIAL;
    Negate NEGATE NEGATE: 1 -> 1, PARTIAL;
    Abs ABS ABS: 1 -> 1, PARTIAL;
    Sign SIGN SIGN: 1 -> 1, PARTIAL;
    Min MIN MIN: 2 -> 1, PARTIAL;
    Max MAX MAX: 2 -> 1, PARTIAL;
    Pow POW: 2 -> 1, PARTIAL;
    Sqrt SQRT: 1 -> 1, PARTIAL;
    ModMul MODMUL: 3 -> 1, PARTIAL;
    ModPow MODPOW: 3 -> 1, PARTIAL;
    Shl SHL SHL: 2 -> 1, PARTIAL;
    Shr SHR SHR: 2 -> 1, PARTIAL;
    And AND AND: 2 -> 1, PARTIAL;
    Or OR OR: 2 -> 1, PARTIAL;
    Xor XOR XOR: 2 -> 1, PARTIAL;
    Invert INVERT INVERT: 1 -> 1, PARTIAL;
    Not NOT NOT: 1 -> 1, PARTIAL;
    BoolAnd BOOLAND BOOLAND: 2 -> 1, PARTIAL;
    BoolOr BOOLOR BOOLOR: 2 -> 1, PARTIAL;
    NumEq NUMEQUAL NUMEQUAL: 2 -> 1, PARTIAL;
    NumNe NUMNOTEQUAL NUMNOTEQUAL: 2 -> 1, PARTIAL;
    Lt LT LT: 2 -> 1, PARTIAL;
    Le LE LTE: 2 -> 1, PARTIAL;
    Gt GT GT: 2 -> 1, PARTIAL;
    Ge GE GTE: 2 -> 1, PARTIAL;
    LtOrFalse LT LT: 2 -> 1, PARTIAL;
    LeOrFalse LE LTE: 2 -> 1, PARTIAL;
    GtOrFalse GT GT: 2 -> 1, PARTIAL;
    GeOrFalse GE GTE: 2 -> 1, PARTIAL;
    Within WITHIN WITHIN: 3 -> 1, PARTIAL;
    Equal EQUAL EQUAL: 2 -> 1, READS;
    IsNull ISNULL: 1 -> 1, TOTAL;
    Size SIZE ARRAYSIZE: 1 -> 1, READS;
    PickItem PICKITEM PICKITEM: 2 -> 1, LOOKS_UP;
    SetItem SETITEM SETITEM: 3 -> 0, ANYTHING;
    // A `SETITEM` that relies on the machine cloning a Struct, so no pass may optimise through it.
    CopyItem SETITEM SETITEM: 3 -> 0, ANYTHING;
    Append APPEND APPEND: 2 -> 0, WRITES;
    Remove REMOVE REMOVE: 2 -> 0, WRITES;
    HasKey HASKEY HASKEY: 2 -> 1, READS;
    Keys KEYS KEYS: 1 -> 1, READS;
    Values VALUES VALUES: 1 -> 1, READS;
    Reverse REVERSEITEMS REVERSE: 1 -> 0, WRITES;
    Clear CLEARITEMS: 1 -> 0, WRITES;
    PopItem POPITEM: 1 -> 1, WRITES;
    NewMap NEWMAP NEWMAP: 0 -> 1, TOTAL;
    NewBuffer NEWBUFFER: 1 -> 1, PARTIAL;
    MemCopy MEMCPY: 5 -> 0, WRITES;
    Cat CAT CAT: 2 -> 1, READS;
    Substr SUBSTR SUBSTR: 3 -> 1, READS;
    Left LEFT LEFT: 2 -> 1, READS;
    Right RIGHT RIGHT: 2 -> 1, READS;
    Assert ASSERT THROWIFNOT: 1 -> 0, PARTIAL;
    AssertMessage ASSERTMSG: 2 -> 0, READS;
}

impl Prim {
    /// The comparison that is true when this one is false.
    pub fn negated(self) -> Option<Self> {
        Some(match self {
            Self::NumEq => Self::NumNe,
            Self::NumNe => Self::NumEq,
            Self::Lt => Self::Ge,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
            Self::Le => Self::Gt,
            _ => return None,
        })
    }

    pub fn is_comparison(self) -> bool {
        self.negated().is_some()
    }

    /// Each ordering comparison, paired with the variant that returns false for null instead of
    /// faulting.
    const NULL_TOLERANT: [(Self, Self); 4] = [
        (Self::Lt, Self::LtOrFalse),
        (Self::Le, Self::LeOrFalse),
        (Self::Gt, Self::GtOrFalse),
        (Self::Ge, Self::GeOrFalse),
    ];

    pub fn tolerating_null(self) -> Option<Self> {
        Self::NULL_TOLERANT.iter().find(|pair| pair.0 == self).map(|pair| pair.1)
    }

    pub fn faulting_on_null(self) -> Option<Self> {
        Self::NULL_TOLERANT.iter().find(|pair| pair.1 == self).map(|pair| pair.0)
    }

    /// The operation that gives the same with the two arguments exchanged.
    pub fn mirrored(self) -> Option<Self> {
        use Prim::*;
        Some(match self {
            Lt => Gt,
            Gt => Lt,
            Le => Ge,
            Ge => Le,
            Add | Mul | Min | Max | And | Or | Xor | BoolAnd | BoolOr | NumEq | NumNe | Equal => {
                self
            }
            _ => return None,
        })
    }
}

/// A call of code that is opaque to the passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum External {
    Syscall(String),
    /// A method of another N3 contract.
    Token(MethodToken),
    /// A method of the N3 contract that the first argument names.
    Method {
        name: String,
        call_flags: u8,
    },
    /// Another Legacy contract; with no hash, the one that the first argument names.
    AppCall(Option<Hash160>),
    Raw {
        code: Vec<u8>,
        is_first_on_top: bool,
    },
}

impl std::hash::Hash for External {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl External {
    pub fn name(&self) -> &str {
        match self {
            Self::Syscall(name) | Self::Method { name, .. } => name,
            Self::Token(token) => &token.method,
            Self::AppCall(_) => "appcall",
            Self::Raw { .. } => "code",
        }
    }

    /// A syscall's name without its first word, which differs between the machines.
    pub fn service(&self) -> Option<&str> {
        let Self::Syscall(name) = self else { return None };
        Some(name.split_once('.')?.1)
    }

    /// The index of the argument that is a storage key or a key prefix, if there is one.
    pub fn storage_key_position(&self) -> Option<usize> {
        match self.service()?.strip_prefix("Storage.")? {
            "Get" | "Put" | "PutEx" | "Delete" | "Find" => Some(1),
            local => local.starts_with("Local.").then_some(0),
        }
    }

    /// The method's name, if it is one of StdLib's or CryptoLib's, which have no side effects.
    pub fn computation(&self) -> Option<&str> {
        const LIBRARIES: [[u8; 20]; 2] = [
            const_hex_hash(b"c0ef39cee0e4e925c6c2a06a79e1440dd86fceac"),
            const_hex_hash(b"1bf575ab1189688413610a35a12886cde0b66c72"),
        ];
        match self {
            Self::Token(token) if LIBRARIES.contains(&token.hash.0) => Some(&token.method),
            _ => None,
        }
    }

    fn effects(&self) -> Effects {
        match self.service() {
            Some("Contract.Call" | "Runtime.LoadScript") => ANYTHING,
            Some("Runtime.GetExecutingScriptHash" | "Runtime.GetCallingScriptHash") => TOTAL,
            Some("Runtime.GetEntryScriptHash") => TOTAL,
            Some("Storage.GetContext" | "Storage.GetReadOnlyContext") => PARTIAL,
            Some("Runtime.GetTime" | "Runtime.GetScriptContainer") => PARTIAL,
            Some("Storage.Get" | "Storage.Local.Get" | "Runtime.CheckWitness") => READS,
            Some("Storage.Find" | "Storage.Local.Find" | "Iterator.Next" | "Iterator.Value") => {
                WRITES
            }
            Some(_) => SHOWS,
            None if self.computation().is_some() => READS,
            None => ANYTHING,
        }
    }
}

const fn const_hex_hash(digits: &[u8; 40]) -> [u8; 20] {
    match const_hex::const_decode_to_array(digits) {
        Ok(bytes) => bytes,
        Err(_) => panic!("a hash is written in hex"),
    }
}

/// An annotation from a front end to the analysis in `front::value_flow`, which removes it from the
/// code afterwards. Every note except a watch returns its one argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    ItemMark(usize),
    BytesMark(usize),
    /// The value is a number or text here, so only the marks on its bytes still apply.
    Primitive,
    /// The value is an object that has one of these tags or, if the flag is false, has none of them.
    HasTag(Rc<[i32]>, bool),
    Watch(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Note(Note),
    Prim(Prim),
    /// The integer of this width that has the same low bits.
    Wrap(Width),
    /// Tests whether the integer already fits this width.
    Fits(Width),
    Convert(ItemType),
    /// Converts an item to an Integer, and null to zero. Only for N3.
    IntegerOrZero,
    /// Returns its argument, a constant, as a value that the back end keeps instead of pushing it
    /// again.
    Keep,
    IsType(ItemType),
    /// A new Array or Struct of the arguments.
    Pack(ItemType),
    /// A new Struct with all the items of an Array or a Struct.
    CopyStruct,
    /// A new Array of a given length, filled with a type's default. That is null for `Any`.
    NewArray(ItemType),
    /// A byte of a string, from 0 to 255. Legacy's `PICKITEM` cannot do it.
    ByteAt,
    Load(Var),
    Store(Var),
    LoadStatic(StaticId),
    StoreStatic(StaticId),
    /// Allocates this many static slots, at the start of an entry point.
    ReserveStatics(usize),
    Call(FunctionId),
    External(Rc<External>),
}

impl From<Prim> for Op {
    fn from(prim: Prim) -> Self {
        Self::Prim(prim)
    }
}

impl From<External> for Op {
    fn from(external: External) -> Self {
        Self::External(Rc::new(external))
    }
}

impl Op {
    pub fn effects(&self) -> Effects {
        match self {
            Self::Prim(prim) => prim.effects(),
            Self::Wrap(_) | Self::Fits(_) | Self::NewArray(_) => PARTIAL,
            Self::Convert(_) | Self::IntegerOrZero | Self::ByteAt | Self::CopyStruct => READS,
            Self::IsType(_) | Self::Pack(_) | Self::Note(_) | Self::Keep => TOTAL,
            Self::Load(_) | Self::LoadStatic(_) => Effects { reads: true, ..TOTAL },
            Self::Store(_) | Self::StoreStatic(_) | Self::ReserveStatics(_) => {
                Effects { writes: true, ..TOTAL }
            }
            Self::Call(_) => ANYTHING,
            Self::External(external) => external.effects(),
        }
    }

    /// Whether each execution creates a new mutable item.
    pub fn allocates(&self) -> bool {
        use Prim::*;
        matches!(
            self,
            Self::Prim(NewMap | NewBuffer | Keys | Values | Cat | Substr | Left | Right)
                | Self::Pack(_)
                | Self::CopyStruct
                | Self::NewArray(_)
                | Self::Convert(ItemType::Buffer | ItemType::Array | ItemType::Struct)
        )
    }

    /// The number of arguments and whether there is a result, if the operation alone determines
    /// them.
    pub fn signature(&self) -> Option<(usize, bool)> {
        Some(match self {
            Self::Prim(prim) => (prim.arity(), prim.has_result()),
            Self::Note(Note::Watch(_)) => (1, false),
            Self::Note(_)
            | Self::CopyStruct
            | Self::Wrap(_)
            | Self::Fits(_)
            | Self::Convert(_)
            | Self::IntegerOrZero
            | Self::Keep
            | Self::IsType(_)
            | Self::NewArray(_) => (1, true),
            Self::ByteAt => (2, true),
            Self::Load(_) | Self::LoadStatic(_) => (0, true),
            Self::Store(_) | Self::StoreStatic(_) => (1, false),
            Self::ReserveStatics(_) => (0, false),
            Self::Pack(_) | Self::Call(_) | Self::External(_) => return None,
        })
    }

    /// Calls and `PACK` take their first argument on top of the stack, and other opcodes their
    /// last.
    pub fn has_first_on_top(&self) -> bool {
        match self {
            Self::External(external) => {
                !matches!(**external, External::Raw { is_first_on_top: false, .. })
            }
            _ => matches!(self, Self::Pack(_) | Self::Call(_)),
        }
    }

    pub fn exists_on_legacy(&self) -> bool {
        match self {
            Self::Prim(Prim::IsNull | Prim::AssertMessage) => true,
            Self::Prim(prim) => prim.legacy().is_some(),
            Self::External(external) => {
                !matches!(**external, External::Token(_) | External::Method { .. })
            }
            _ => !matches!(self, Self::IsType(_) | Self::CopyStruct | Self::IntegerOrZero),
        }
    }
}
