//! Random scripts that link a few compounds to each other and drop them again. Their cycles make
//! N3's reference counts drift, and Legacy's total differ from a recount.

use fastrand::Rng;
use pila_neovm::{
    Script,
    format::{Dialect, asm::assemble},
};

use crate::generator::halts;

/// `%` is replaced by an operand, `!` by a store to a local, and `#` by an index.
const STATEMENTS: &str = "% # % SETITEM|% # % SETITEM|% # % SETITEM|% # PUSH1 SETITEM|% !|% DUP ! !|\
    % DUP # OVER SETITEM # PUSH1 SETITEM|% DUP PUSH0 OVER SETITEM PUSH0 PUSH1 SETITEM|% % APPEND|\
    % # REMOVE|% % DROP DROP|% % NIP !|% % EQUAL DROP|% UNPACK PACK !|% VALUES !|% KEYS !|% DROP";
const N3_STATEMENTS: &str = "% POPITEM !|% CLEARITEMS|% REVERSEITEMS|% SIZE DROP|% ISNULL DROP|\
    % DUP ISNULL JMPIF @a$ a$: !|% % CALL_L @method !|% CONVERT Struct !|\
    TRY @a$ 0 % THROW a$: ! ENDTRY @b$ b$:";
const LEGACY_STATEMENTS: &str = "% REVERSE|% ARRAYSIZE DROP|% NEWSTRUCT !|% % CALL_I 1 2 @method !";

/// `?` is replaced by a load of a local. `? … !` takes a local's item, which may leave the only
/// reference to it on the stack.
const OPERANDS: &str = "?|?|?|? # PICKITEM|? PUSH3 NEWARRAY !|? PUSH3 NEWARRAY !|? ? ? PUSH3 PACK|\
    PUSH3 NEWARRAY|PUSH3 NEWSTRUCT|NEWMAP";

fn choose<'a>(rng: &mut Rng, lists: &[&'a str]) -> &'a str {
    rng.choice(lists.iter().flat_map(|list| list.split('|')).collect::<Vec<_>>()).unwrap()
}

fn expand(rng: &mut Rng, dialect: Dialect, text: &str) -> String {
    let is_n3 = dialect == Dialect::N3;
    let mut local = 0;
    let mut is_loaded = false;
    let mut word = |word: &str| {
        // A store that follows a load is to the same local.
        if !(word == "!" && is_loaded) && matches!(word, "?" | "!") {
            (local, is_loaded) = (rng.u8(..3), word == "?");
        }
        match word {
            "%" => {
                let operand = choose(rng, &[OPERANDS]);
                expand(rng, dialect, operand)
            }
            "#" => format!("PUSH {}", rng.u8(..3)),
            "?" if is_n3 => format!("LDLOC {local}"),
            "!" if is_n3 => format!("STLOC {local}"),
            "?" => format!("DUPFROMALTSTACK PUSH {local} PICKITEM"),
            "!" => format!("DUPFROMALTSTACK PUSH {local} ROT SETITEM"),
            _ => word.to_owned(),
        }
    };
    text.split(' ').map(&mut word).collect::<Vec<_>>().join(" ")
}

/// A script that halts.
pub fn script(seed: u64, dialect: Dialect) -> Script {
    let rng = &mut Rng::with_seed(seed);
    let (start, own, end) = match dialect {
        Dialect::N3 => ("INITSLOT 3 0\n", N3_STATEMENTS, "RET method: INITSLOT 1 2 LDARG1 RET"),
        Dialect::Legacy => {
            ("PUSH3 NEWARRAY TOALTSTACK\n", LEGACY_STATEMENTS, "RET method: NIP RET")
        }
    };
    let whole = |text: &str| Script::from(assemble(dialect, &[text, end].concat()).unwrap());
    let mut text = start.to_owned();
    for number in 0..60 {
        let statement = choose(rng, &[STATEMENTS, own]).replace('$', &number.to_string());
        let longer = format!("{text}{}\n", expand(rng, dialect, &statement));
        if halts(dialect, whole(&longer)) {
            text = longer;
        }
    }
    whole(&text)
}
