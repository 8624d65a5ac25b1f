//! The C# node's words for faults.

use super::*;

#[test]
fn an_exception_has_the_c_sharp_nodes_text() {
    let mut chain = TestChain::new();
    let probe = chain.deploy(
        "Probe",
        &[
            ("safeWrite", 0, "PUSH1 PUSH1 SYS Storage.Local.Put"),
            ("readOnly", 0, "PUSH1 PUSH1 SYS Storage.GetReadOnlyContext SYS Storage.Put"),
            ("tell", 0, "NEWARRAY0 PUSH \"Other\" SYS Runtime.Notify"),
            ("longKey", 0, "PUSH1 PUSH 65 NEWBUFFER SYS Storage.Local.Put"),
        ],
    );
    let nobody = alice();
    for (script, expected) in [
        (code("ABORT"), "ABORT is executed.".to_owned()),
        (code("PUSH \"Jones\" ABORTMSG"), "ABORTMSG is executed. Reason: Jones".into()),
        (code("PUSHF ASSERT"), "ASSERT is executed with false result.".into()),
        (
            code("PUSHF PUSH \"no\" ASSERTMSG"),
            "ASSERTMSG is executed with false result. Reason: no".into(),
        ),
        (code("PUSH \"oops\" THROW"), "An unhandled exception was thrown. oops".into()),
        (code("PUSHNULL THROW"), "An unhandled exception was thrown.".into()),
        (code("PUSH1 PUSH0 DIV"), "Attempted to divide by zero.".into()),
        (code("PUSHNULL INC"), "Specified cast is not valid.".into()),
        (code("PUSH 1000000000000 SYS Runtime.BurnGas"), "Insufficient GAS.".into()),
        (call_script(nobody, "get", &[]), format!("Called Contract Does Not Exist: {nobody}.get")),
        (
            call_script(probe, "none", arguments![1]),
            format!("Method \"none\" with 1 parameter(s) doesn't exist in the contract {probe}."),
        ),
        (
            call_script(probe, "safeWrite", &[]),
            "Cannot call this SYSCALL with the flag ReadOnly.".into(),
        ),
        (
            call_script(probe, "readOnly", &[]),
            "StorageContext is read-only (Parameter 'context')".into(),
        ),
        (call_script(probe, "tell", &[]), "Event `Other` does not exist.".into()),
        (
            call_script(probe, "longKey", &[]),
            "Key length 65 exceeds maximum allowed size of 64 bytes. (Parameter 'key')".into(),
        ),
    ] {
        assert_eq!(chain.try_script(script).execution.exception, Some(expected));
    }
}
