//! The cases of N3's system calls.

use pila_neo::{Key, n3::native_contracts};
use pila_neo_format::{Dialect, Hash160, asm::assemble};

use crate::{
    case::{Case, case, push},
    n3_chain::{N3, account_with_rules, key},
    n3_opcodes::{LONGEST_BUFFER, map, packed, wide_array},
};

/// Assembly that calls a method with the array of arguments on top of the stack.
pub fn call(contract: Hash160, method: &str) -> String {
    format!("PUSH15 PUSH \"{method}\" {} SYSCALL System.Contract.Call", push(&contract.0))
}

pub fn native(name: &str) -> Hash160 {
    native_contracts().find(|contract| contract.manifest.name == name).expect("it is native").hash
}

/// In `body`, a `!` stands for the system call.
fn service(name: &str, operands: &str, setup: &str, body: &str) -> Case {
    let name = format!("System.{name}");
    case(&name, operands, setup, &body.replace('!', &format!("SYSCALL {name}")))
}

pub fn cases(chain: &N3) -> Vec<Case> {
    [runtime(chain), calls(chain), signatures(), storage(), iterators()].concat()
}

fn runtime(chain: &N3) -> Vec<Case> {
    let getters = "Runtime.Platform Runtime.GetNetwork Runtime.GetAddressVersion Runtime.GetTrigger Runtime.GetTime \
        Runtime.GetScriptContainer Runtime.GetExecutingScriptHash Runtime.GetCallingScriptHash Runtime.GetEntryScriptHash \
        Runtime.GetInvocationCounter Runtime.GetRandom Runtime.GasLeft Runtime.CurrentSigners Contract.GetCallFlags \
        Storage.GetContext Storage.GetReadOnlyContext";
    let mut cases: Vec<_> = getters
        .split(' ')
        .map(|name| service(name, "", &packed("NEWARRAY0", 1_900, "PACK"), "! DROP"))
        .collect();

    let notify =
        |state: &str, name: &str| format!("{state} PUSH \"{name}\" SYSCALL System.Runtime.Notify ");
    let arrays = format!("{} PUSH1 PACK", packed("NEWARRAY0", 500, "PACK"));
    let bytes = "PUSH 1000 NEWBUFFER PUSH1 PACK";
    let with_rules = push(&account_with_rules(0).0);
    cases.extend([
        service("Runtime.CurrentSigners", "the most rules", "", "! DROP").with_large_signers(),
        service(
            "Runtime.CurrentSigners",
            "picking from the most rules",
            "",
            "! PUSH2 PICKITEM PUSH4 PICKITEM DROP",
        )
        .with_large_signers(),
        service("Runtime.BurnGas", "", "", "PUSH1 !"),
        service("Runtime.Log", "the longest", "PUSH 1024 NEWBUFFER", "DUP !"),
        service("Runtime.Notify", "the most items", &arrays, "DUP PUSH \"Told\" !"),
        service(
            "Runtime.GetNotifications",
            "the most events",
            &notify("NEWARRAY0", "Rang").repeat(505),
            "PUSHNULL ! DROP",
        ),
        service(
            "Runtime.GetNotifications",
            "the most bytes",
            &notify(bytes, "Told").repeat(400),
            "PUSHNULL ! DROP",
        ),
        service(
            "Runtime.GetNotifications",
            "the most arrays",
            &notify(&arrays, "Told").repeat(4),
            "PUSHNULL ! DROP",
        ),
        service(
            "Runtime.CheckWitness",
            "a key",
            &push(Key::of_text("other").public().as_bytes()),
            "DUP ! DROP",
        ),
        service("Runtime.CheckWitness", "many rules", &with_rules, "DUP ! DROP")
            .with_large_signers(),
        service(
            "Runtime.CheckWitness",
            "many rules and many groups",
            "",
            &format!("{with_rules} PUSH1 PACK {} DROP", call(chain.large, "check")),
        )
        .with_large_signers(),
    ]);
    cases
}

fn calls(chain: &N3) -> Vec<Case> {
    let symbol = format!("NEWARRAY0 {} DROP", call(native("GasToken"), "symbol"));
    let load = "NEWARRAY0 PUSH0 PUSH2 PICK ! DROP";
    // A script of the greatest length, made of a piece.
    let filled = |piece: &str| {
        let piece = assemble(Dialect::N3, piece).unwrap();
        format!("{} DUP CAT", push(&piece.repeat(65_535 / piece.len())))
    };
    let relayed = format!(
        "NEWARRAY0 PUSH \"symbol\" {} PUSH3 PACK {} DROP",
        push(&native("GasToken").0),
        call(chain.large, "call")
    );
    vec![
        case("SYSCALL", "", "", "SYSCALL System.Runtime.Platform DROP"),
        case("CALLT", "", "", "CALLT 0 DROP"),
        service("Contract.Call", "a contract with many groups", "", &relayed),
        service("Contract.CallNative", "", "", &symbol),
        service("Runtime.LoadScript", "the most instructions", &filled("RET"), load),
        service("Runtime.LoadScript", "the most targets", &filled("RET TRY 3 3"), load),
        // Each loaded script is new to the fast path, which decodes all that runs and a little more.
        service("Runtime.LoadScript", "code that runs once", &filled("NOP"), load),
        service("Runtime.LoadScript", "pushes that run once", &filled("PUSHT ASSERT"), load),
        service("Runtime.LoadScript", "data that is pushed once", &filled("PUSH 0x DROP"), load),
        service("Runtime.LoadScript", "jumps that run once", &filled("JMP @a a: NOP"), load),
        service(
            "Runtime.LoadScript",
            "code that is jumped over",
            &filled(&format!("PUSHT JMPIF @a {} a: NOP", "DUP ISNULL ".repeat(30))),
            load,
        ),
        service("Contract.NativeOnPersist", "", "", "!").faulting("only the storing of a block"),
        service("Contract.NativePostPersist", "", "", "!").faulting("only the storing of a block"),
    ]
}

fn signatures() -> Vec<Case> {
    let public = push(key().public().as_bytes());
    let signature = push(&key().sign(b"another message"));
    let keys = packed(&public, 16, "PACK");
    vec![
        service("Crypto.CheckSig", "", "", &format!("{signature} {public} ! DROP")),
        service(
            "Crypto.CheckMultisig",
            "16 keys",
            &format!("{signature} PUSH1 PACK {keys}"),
            "OVER OVER ! DROP",
        ),
        service("Contract.CreateStandardAccount", "", &public, "DUP ! DROP"),
        service("Contract.CreateMultisigAccount", "16 keys", &keys, "DUP PUSH1 ! DROP"),
    ]
}

fn storage() -> Vec<Case> {
    let stored = "PUSH 65535 NEWBUFFER PUSH 64 NEWBUFFER SYSCALL System.Storage.Local.Put";
    let mut cases =
        vec![service("Storage.AsReadOnly", "", "SYSCALL System.Storage.GetContext", "DUP ! DROP")];
    for (group, context) in
        [("Storage", "SYSCALL System.Storage.GetContext"), ("Storage.Local", "")]
    {
        let name = |verb: &str| format!("{group}.{verb}");
        cases.extend([
            service(
                &name("Get"),
                "the longest value",
                stored,
                &format!("PUSH 64 NEWBUFFER {context} ! DROP"),
            ),
            service(&name("Put"), "no bytes", stored, &format!("PUSH 0x PUSH 0x {context} !")),
            service(&name("Delete"), "", stored, &format!("PUSH 64 NEWBUFFER {context} !")),
            service(
                &name("Find"),
                "the longest prefix",
                LONGEST_BUFFER,
                &format!("PUSH0 OVER {context} ! DROP"),
            ),
        ]);
    }
    cases
}

fn iterators() -> Vec<Case> {
    // Leaves an iterator that is at the item, with these options of `Find`.
    let iterator_at = |item: &str, options: u8| {
        format!(
            "{item} PUSH1 PACK {} PUSH \"key\" SYSCALL System.Storage.Local.Put \
             PUSH {options} PUSH \"k\" SYSCALL System.Storage.Local.Find DUP SYSCALL System.Iterator.Next ASSERT",
            call(native("StdLib"), "serialize")
        )
    };
    let (values_only, deserialized) = (4, 12);
    let first_key = format!("PUSH \"{:064}\"", 0);
    let items = [
        ("2,000 arrays", wide_array(), "PUSH 1999", true),
        ("2,000 integers", "PUSH 2000 NEWARRAY_T Integer".to_owned(), "PUSH 1999", true),
        ("2,000 buffers", packed("PUSH 28 NEWBUFFER", 2_000, "PACK"), "PUSH 1999", true),
        ("a deep array", format!("NEWARRAY0 {}", "PUSH1 PACK ".repeat(500)), "PUSH0", true),
        ("a map", map(900, "NEWMAP"), &first_key, true),
        ("a long buffer", "PUSH 65000 NEWBUFFER".to_owned(), "PUSH0", false),
    ];
    let mut cases = Vec::new();
    for (what, item, key, is_compound) in &items {
        let mut uses =
            vec!["DROP".to_owned(), "SIZE DROP".to_owned(), format!("{key} PICKITEM DROP")];
        if *is_compound {
            uses.extend(["CLEARITEMS".to_owned(), format!("{key} REMOVE")]);
        }
        let setup = iterator_at(item, deserialized);
        cases.extend(uses.iter().map(|then| {
            let verb = then.split(' ').rfind(|&word| word != "DROP").unwrap_or("DROP");
            service(
                "Iterator.Value",
                &format!("{what}, then {verb}"),
                &setup,
                &format!("DUP ! {then}"),
            )
        }));
    }
    let structs = iterator_at(&packed("NEWSTRUCT0", 1_000, "PACKSTRUCT"), deserialized);
    let deletions = "PUSH 1000 more: DUP SYSCALL System.Storage.Local.Delete DEC DUP JMPIF @more";
    cases.extend([
        service(
            "Iterator.Value",
            "2,000 arrays, then POPITEM",
            &iterator_at(&wide_array(), deserialized),
            "DUP ! POPITEM DROP",
        ),
        service(
            "Iterator.Value",
            "2,000 arrays, then UNPACK",
            &iterator_at(&wide_array(), deserialized),
            "DUP ! UNPACK PACK DROP",
        ),
        service("Iterator.Value", "1,000 structs, then EQUAL", &structs, "DUP ! OVER ! EQUAL DROP"),
        service(
            "Iterator.Value",
            "the longest bytes",
            &iterator_at("PUSH 65000 NEWBUFFER", values_only),
            "DUP ! DROP",
        ),
        service("Iterator.Value", "with its key", &iterator_at(&wide_array(), 8), "DUP ! DROP"),
        service(
            "Iterator.Next",
            "past 1,000 deleted keys",
            deletions,
            "PUSH0 PUSH 0x SYSCALL System.Storage.Local.Find ! DROP",
        ),
    ]);
    cases
}
