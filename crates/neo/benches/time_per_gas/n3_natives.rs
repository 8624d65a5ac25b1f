//! The cases of N3's native methods.

use pila_neo::n3::Account;
use pila_neo_format::{Dialect, n3::RET};

use crate::{
    case::{Case, case, push},
    n3_chain::{N3, key, manifest, nef},
    n3_opcodes::{LONGEST_BUFFER, longest_text, map, packed, wide_array},
    n3_services::{call, native},
};

/// The generators of BLS12-381's groups G1 and G2.
const G1: &str = "97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb";
const G2: &str = "93e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e\
    024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8";

/// Assembly that leaves an array of these arguments, each of which is assembly too.
fn array_of(arguments: &[&str]) -> String {
    let reversed: Vec<_> = arguments.iter().rev().copied().collect();
    format!("{} PUSH {} PACK", reversed.join(" "), arguments.len())
}

/// Assembly that calls `Contract.method` and leaves its result.
fn result_of(name: &str, arguments: &[&str]) -> String {
    let (contract, method) = name.split_once('.').expect("a name has both parts");
    format!("{} {}", array_of(arguments), call(native(contract), method))
}

/// The arguments are made once, outside the loop.
fn method(name: &str, arguments: &[&str]) -> Case {
    let (contract, method) = name.split_once('.').expect("a name has both parts");
    let body = format!("DUP {} DROP", call(native(contract), method));
    case(&format!("{name}/{}", arguments.len()), "", &array_of(arguments), &body)
}

/// The large contract makes the call. If it `throws` afterwards, the call is undone and can be repeated.
fn relayed(chain: &N3, name: &str, arguments: &[&str], throws: bool) -> Case {
    let (contract, method_name) = name.split_once('.').expect("a name has both parts");
    let setup = array_of(&[
        &push(&native(contract).0),
        &format!("PUSH \"{method_name}\""),
        &array_of(arguments),
    ]);
    let body = if throws {
        format!(
            "TRY @caught$ 0 DUP {} caught$: DROP ENDTRY @next$ next$:",
            call(chain.large, "callAndThrow")
        )
    } else {
        format!("DUP {} DROP", call(chain.large, "call"))
    };
    Case { setup, body, ..method(name, arguments) }
}

impl Case {
    fn of(self, operands: &str) -> Self {
        Self { operands: operands.to_owned(), ..self }
    }

    /// With a call that comes before the loop.
    fn after(self, call: &str) -> Self {
        Self { setup: format!("{call} DROP {}", self.setup), ..self }
    }

    /// With a call in each round that makes the next one possible.
    fn then(self, call: &str) -> Self {
        Self { body: format!("{} {call} DROP", self.body), ..self }
    }
}

pub fn cases(chain: &N3) -> Vec<Case> {
    let without_parameters = "ContractManagement.getContractHashes ContractManagement.getMinimumDeploymentFee \
        LedgerContract.currentHash LedgerContract.currentIndex NeoToken.symbol NeoToken.decimals NeoToken.totalSupply \
        NeoToken.getCandidates NeoToken.getAllCandidates NeoToken.getCommittee NeoToken.getCommitteeAddress \
        NeoToken.getNextBlockValidators NeoToken.getGasPerBlock NeoToken.getRegisterPrice GasToken.symbol GasToken.decimals \
        GasToken.totalSupply PolicyContract.getFeePerByte PolicyContract.getExecFeeFactor PolicyContract.getExecPicoFeeFactor \
        PolicyContract.getStoragePrice PolicyContract.getMillisecondsPerBlock PolicyContract.getMaxValidUntilBlockIncrement \
        PolicyContract.getMaxTraceableBlocks PolicyContract.getBlockedAccounts PolicyContract.getWhitelistFeeContracts \
        OracleContract.getPrice OracleContract.verify Notary.getMaxNotValidBeforeDelta Treasury.verify";
    let setters = "ContractManagement.setMinimumDeploymentFee NeoToken.setGasPerBlock NeoToken.setRegisterPrice \
        PolicyContract.setFeePerByte PolicyContract.setExecFeeFactor PolicyContract.setStoragePrice \
        PolicyContract.setMillisecondsPerBlock PolicyContract.setMaxValidUntilBlockIncrement OracleContract.setPrice \
        Notary.setMaxNotValidBeforeDelta";
    let mut cases: Vec<_> = without_parameters.split(' ').map(|name| method(name, &[])).collect();
    cases.extend(setters.split(' ').map(|name| method(name, &["PUSH 1000"])));
    [
        cases,
        std_lib(),
        crypto_lib(),
        management(chain),
        ledger(chain),
        tokens(),
        policy(chain),
        duties(chain),
    ]
    .concat()
}

fn std_lib() -> Vec<Case> {
    let lib = |name: &str, arguments: &[&str]| method(&format!("StdLib.{name}"), arguments);
    let made_by = |name: &str, input: &str| result_of(&format!("StdLib.{name}"), &[input]);
    let text = |text: &str| push(text.as_bytes());
    let bytes = push(&[0xff; 1_024]);
    let lowest =
        "PUSH -57896044618658097711785492504343953926634992332820282019728792003956564819968";
    let repeated = |piece: &str, count: usize| {
        format!("{piece} {} PUSH {count} PACK", "DUP ".repeat(count - 1))
    };
    // One array, many times over in another, is written as often.
    let shared = |piece: &str, count: usize| repeated(&repeated(piece, 100), count);
    let letters = text(&"a".repeat(1_024));
    let near_match = text(&("a".repeat(511) + "b"));
    let numbers = text(&format!("[{}0]", "1.5e76,".repeat(2_000)));
    let too_many = format!("PUSH \"[\" {} DUP CAT CAT PUSH \"1]\" CAT", text(&"1,".repeat(32_000)));
    vec![
        lib("serialize", &[&wide_array()]),
        lib("serialize", &[&map(1_000, "NEWMAP")]).of("a map"),
        lib("deserialize", &[&made_by("serialize", &map(1_000, "NEWMAP"))]),
        lib("jsonSerialize", &[&shared("PUSH1", 640)]).of("the most numbers"),
        lib("jsonSerialize", &[&shared("PUSH 1000000000000000", 210)]).of("numbers with exponents"),
        lib("jsonSerialize", &[&shared("NEWMAP", 430)]).of("the most maps"),
        lib("jsonSerialize", &[&shared("PUSH 0x", 430)]).of("the most strings"),
        lib("jsonSerialize", &["PUSH 21800 NEWBUFFER"]).of("the most escapes"),
        lib("jsonSerialize", &[&format!("{} DUP CAT", text(&"a".repeat(65_000)))])
            .of("the longest text"),
        lib("jsonDeserialize", &[&numbers]).of("large numbers"),
        lib("jsonDeserialize", &[&made_by("jsonSerialize", &map(1_000, "NEWMAP"))]).of("a map"),
        lib("jsonDeserialize", &[&made_by("jsonSerialize", "PUSH 21800 NEWBUFFER")])
            .of("the most escapes"),
        lib("jsonDeserialize", &[&too_many]).of("too many items").faulting("too many items"),
        lib("itoa", &[lowest]),
        lib("itoa", &[lowest, "PUSH16"]),
        lib("atoi", &[&text(&("0".repeat(950) + &"9".repeat(74)))]),
        lib("atoi", &[&text(&"f".repeat(1_024)), "PUSH16"]),
        lib("base64Encode", &[&bytes]),
        lib("base64Decode", &[&letters]),
        lib("base64UrlEncode", &[&letters]),
        lib("base64UrlDecode", &[&text(&"-_".repeat(512))]),
        lib("base58Encode", &[&bytes]),
        lib("base58Decode", &[&text(&"z".repeat(1_024))]),
        lib("base58CheckEncode", &[&bytes]),
        lib("base58CheckDecode", &[&made_by("base58CheckEncode", &push(&[0xff; 740]))]),
        lib("hexEncode", &[&bytes]),
        lib("hexDecode", &[&letters]),
        lib("memoryCompare", &[&bytes, &bytes]),
        lib("memorySearch", &[&letters, &near_match]),
        lib("memorySearch", &[&letters, &near_match, "PUSH0"]),
        lib("memorySearch", &[&letters, &near_match, "PUSH 1024", "PUSHT"]),
        lib("stringSplit", &[&letters, &text("a")]),
        lib("stringSplit", &[&letters, &longest_text(), "PUSHT"]),
        lib("strLen", &[&text(&"🇩".repeat(256))]),
    ]
}

fn crypto_lib() -> Vec<Case> {
    let lib = |name: &str, arguments: &[&str]| method(&format!("CryptoLib.{name}"), arguments);
    let public = push(key().public().as_bytes());
    let signature = push(&key().sign(b"another message"));
    let koblitz = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798";
    let edwards = format!("58{}", "66".repeat(31));
    let [g1, g2] =
        [G1, G2].map(|hex| result_of("CryptoLib.bls12381Deserialize", &[&format!("PUSH 0x{hex}")]));
    let target = result_of("CryptoLib.bls12381Pairing", &[&g1, &g2]);
    let scalar = push(&[0x6f; 32]);
    let mut cases: Vec<_> =
        ["sha256", "ripemd160", "keccak256"].map(|name| lib(name, &[LONGEST_BUFFER])).into();
    cases.extend([
        lib("murmur32", &[LONGEST_BUFFER, "PUSH1"]),
        lib("recoverSecp256K1", &[&scalar, &format!("PUSH 0x{koblitz}{koblitz}1b")]),
        lib("verifyWithECDsa", &[LONGEST_BUFFER, &public, &signature, "PUSH 123"]).of("P-256"),
        lib(
            "verifyWithECDsa",
            &[LONGEST_BUFFER, &format!("PUSH 0x02{koblitz}"), &signature, "PUSH 122"],
        )
        .of("secp256k1"),
        lib(
            "verifyWithEd25519",
            &[
                LONGEST_BUFFER,
                &format!("PUSH 0x{edwards}"),
                &format!("PUSH 0x{edwards}{}", "07".repeat(32)),
            ],
        ),
        lib("bls12381Serialize", &[&target]),
        lib("bls12381Deserialize", &[&format!("PUSH 0x{G2}")]),
        lib("bls12381Equal", &[&target, &target]),
        lib("bls12381Add", &[&g2, &g2]),
        lib("bls12381Mul", &[&target, &scalar, "PUSHF"]),
        lib("bls12381Pairing", &[&g1, &g2]),
    ]);
    cases
}

fn management(chain: &N3) -> Vec<Case> {
    let name = |method: &str| format!("ContractManagement.{method}");
    let large = push(&chain.large.0);
    let small_nef = push(&nef(vec![RET; 64]).to_bytes().unwrap());
    // Deploying costs 10 GAS however small the contract is.
    let new_nef = push(&nef(vec![RET; 9_000]).to_bytes().unwrap());
    let new_manifest = push(manifest("New", &[("main", 0, 0)], &[]).as_bytes());
    vec![
        relayed(chain, &name("deploy"), &[&new_nef, &new_manifest], true),
        relayed(chain, &name("deploy"), &[&new_nef, &new_manifest, "PUSH1"], true),
        relayed(chain, &name("update"), &[&small_nef, "PUSHNULL"], true)
            .of("the code of a contract with many groups"),
        relayed(chain, &name("update"), &[&small_nef, "PUSHNULL", "PUSH1"], true),
        relayed(chain, &name("destroy"), &[], true),
        method(&name("getContract"), &[&large]),
        method(&name("getContractById"), &["PUSH1"]),
        method(&name("isContract"), &[&large]),
        method(&name("hasMethod"), &[&large, &longest_text(), "PUSH1"]),
    ]
}

fn ledger(chain: &N3) -> Vec<Case> {
    let hash = push(&chain.with_most_keys.0.0);
    let index = format!("PUSH {}", chain.with_most_keys.1);
    vec![
        method("LedgerContract.getBlock", &[&index]),
        method("LedgerContract.getTransaction", &[&hash]),
        method("LedgerContract.getTransactionHeight", &[&hash]),
        method("LedgerContract.getTransactionVMState", &[&hash]),
        method("LedgerContract.getTransactionFromBlock", &[&index, "PUSH0"]),
        method("LedgerContract.getTransactionSigners", &[&push(&chain.with_most_items.0.0)]),
    ]
}

fn committee() -> String {
    push(&Account::committee().hash().0)
}

fn tokens() -> Vec<Case> {
    let committee = committee();
    let candidate = push(key().public().as_bytes());
    let own = "SYSCALL System.Runtime.GetExecutingScriptHash";
    let register = result_of("NeoToken.registerCandidate", &[&candidate]);
    let vote = format!("{register} DROP {}", result_of("NeoToken.vote", &[&committee, &candidate]));
    let next_block = format!("{} INC", result_of("LedgerContract.currentIndex", &[]));
    let payment = [&committee[..], &push(&native("NeoToken").0), "PUSH 100000000000", &candidate];
    vec![
        method("GasToken.balanceOf", &[&committee]),
        method(
            "GasToken.transfer",
            &[&committee, own, "PUSH1", &packed("NEWARRAY0", 1_900, "PACK")],
        ),
        method("NeoToken.balanceOf", &[&committee]),
        method("NeoToken.transfer", &[&committee, own, "PUSH1", "PUSHNULL"]).after(&vote),
        method("NeoToken.getAccountState", &[&committee]).after(&vote),
        method("NeoToken.unclaimedGas", &[&committee, &next_block]).after(&vote),
        method("NeoToken.vote", &[&committee, &candidate]).after(&register),
        method("NeoToken.getCandidateVote", &[&candidate]).after(&vote),
        method("NeoToken.registerCandidate", &[&candidate]),
        method("NeoToken.unregisterCandidate", &[&candidate]).after(&vote),
        Case {
            subject: "NeoToken.onNEP17Payment/3".to_owned(),
            ..method("GasToken.transfer", &payment)
        },
        method("Treasury.onNEP17Payment", &[&committee, "PUSH1", &wide_array()]),
        method("Treasury.onNEP11Payment", &[&committee, "PUSH1", LONGEST_BUFFER, &wide_array()]),
    ]
}

fn policy(chain: &N3) -> Vec<Case> {
    let name = |method: &str| format!("PolicyContract.{method}");
    let account = push(&[7; 20]);
    let large = push(&chain.large.0);
    let with_fee = [&large[..], "PUSH \"check\"", "PUSH1", "PUSH0"];
    let set_fee = result_of(&name("setWhitelistFeeContract"), &with_fee);
    vec![
        method(&name("setMaxTraceableBlocks"), &["PUSH 100000"]),
        method(&name("getAttributeFee"), &["PUSH1"]),
        method(&name("setAttributeFee"), &["PUSH1", "PUSH1"]),
        method(&name("isBlocked"), &[&account]),
        method(&name("blockAccount"), &[&account])
            .then(&result_of(&name("unblockAccount"), &[&account])),
        method(&name("unblockAccount"), &[&account]),
        method(&name("recoverFund"), &[&push(&chain.blocked.0), &push(&native("GasToken").0)]),
        method(&name("setWhitelistFeeContract"), &with_fee),
        method(&name("removeWhitelistFeeContract"), &with_fee[..3]).after(&set_fee).then(&set_fee),
    ]
}

/// Roles, the oracle and notaries.
fn duties(chain: &N3) -> Vec<Case> {
    let committee = committee();
    let keys: Vec<_> = (0..32)
        .map(|at| push(pila_neo::Key::of_text(&at.to_string()).public().as_bytes()))
        .collect();
    let keys = array_of(&keys.iter().map(String::as_str).collect::<Vec<_>>());
    let next_block = format!("{} INC", result_of("LedgerContract.currentIndex", &[]));
    let payment = [
        &committee[..],
        &push(&native("Notary").0),
        "PUSH 100000000",
        &array_of(&["PUSHNULL", "PUSH 1000"]),
    ];
    let deposit = result_of("GasToken.transfer", &payment);
    let request = [
        "PUSH 256 NEWBUFFER",
        "PUSH 128 NEWBUFFER",
        "PUSH \"main\"",
        "PUSH 500 NEWARRAY",
        "PUSH 10000000",
    ];
    let account = push(&key().public().account(Dialect::N3).0);
    vec![
        relayed(chain, "RoleManagement.designateAsRole", &["PUSH8", &keys], true),
        method("RoleManagement.getDesignatedByRole", &["PUSH8", &next_block]),
        method("OracleContract.request", &request),
        method("OracleContract.finish", &[]).faulting("only an oracle's transaction"),
        Case {
            subject: "Notary.onNEP17Payment/3".to_owned(),
            ..method("GasToken.transfer", &payment)
        },
        method("Notary.balanceOf", &[&committee]).after(&deposit),
        method("Notary.expirationOf", &[&committee]).after(&deposit),
        method("Notary.lockDepositUntil", &[&committee, "PUSH 2000"]).after(&deposit),
        method("Notary.withdraw", &[&committee, &account]).after(&deposit),
        method("Notary.verify", &[LONGEST_BUFFER]),
    ]
}
