//! Requests, their answers, and their filters.

use n3::OracleCode;

use super::*;

#[test]
fn an_answer_calls_the_contract_back_once_and_pays_the_oracle() {
    let mut world = TestChain::new();
    let oracle = Account::multisig(1, &[account("oracle").key().clone()]).unwrap();
    world.send(
        *n3::ROLES,
        "designateAsRole",
        arguments![8, Argument::Array(vec![key("oracle").as_bytes().into()])],
    );
    let on_answer =
        format!("{} SYS Runtime.CheckWitness ASSERT DROP NIP SYS Storage.Local.Put", push(alice()));
    let asker = world.deploy(
        "Asker",
        &[("ask", 5, &calling(*n3::ORACLE, "request", 5)), ("onAnswer", 4, &on_answer)],
    );
    assert_faults(
        world.call(asker, "ask", arguments!["url", NULL, "onAnswer", NULL, 1]),
        "0.1 GAS",
    );
    assert_faults(
        world.call(*n3::ORACLE, "request", arguments!["url", NULL, "onAnswer", NULL, ONE_GAS]),
        "deployed",
    );
    assert_faults(world.call(*n3::ORACLE, "finish", &[]), "no oracle's response");
    assert_eq!(world.get(*n3::ORACLE, "verify", &[]), false.into());
    world.sign_as("alice").send(asker, "ask", arguments!["url", "$.a", "onAnswer", "key", ONE_GAS]);

    let (id, request) = world.ledger.oracle_requests(9).unwrap().remove(0);
    assert_eq!(
        (&request.url[..], request.filter.as_deref(), request.contract),
        ("url", Some("$.a"), asker)
    );
    let mut tx =
        world.ledger.oracle_response(id, &request, OracleCode::Success, "answer".into()).unwrap();
    let unsigned = tx.clone();
    tx.witnesses[1] = oracle.witness(&tx.signed_data(1_234_567));
    assert!(world.append(vec![unsigned]).is_err());
    assert_eq!(world.append(vec![tx]).unwrap()[0].execution.fault, None);
    assert_eq!(
        (world.stored(asker, "key"), world.gas(account("oracle").hash())),
        (Some("answer".into()), ONE_GAS / 2)
    );
    assert_eq!(world.ledger.oracle_requests(9).unwrap(), []);
}

#[test]
fn a_filter_selects_as_neos_oracles_do() {
    let json = br#"{"a": [{"b": 1}, {"b": "<", "c": {"b": 3}}, 4], "d e": null}"#;
    for (path, expected) in [
        ("$.a[0].b", Some("[1]")),
        ("$.a[*].b", Some(r#"[1,"\u003C"]"#)),
        ("$..b", Some(r#"[1,"\u003C",3]"#)),
        ("$['d e','x']", Some("[null]")),
        ("$.a[-1,0,9]", Some(r#"[4,{"b":1}]"#)),
        ("$.a[2:]", Some("[4]")),
        ("$.a[:-2].*", Some("[1]")),
        ("$.x", Some("[]")),
        ("$.a.a.a.a.a.a.a", None),
        ("$.a[?(@.b)]", None),
        ("a", None),
    ] {
        assert_eq!(n3::filter_json(json, path).as_deref(), expected, "{path}");
    }
    assert_eq!(n3::filter_json(b"{", "$"), None);
}

#[test]
fn a_filter_reads_and_writes_json_as_dotnet_does() {
    let numbers = b"[1.0,1e3,0.0001,0.00001,1e15,1e20,9007199254740993,-0,-1.5e-300] // c";
    assert_eq!(
        n3::filter_json(numbers, "$[*]").as_deref(),
        Some("[1,1000,0.0001,1E-05,1E+15,1E+20,9007199254740992,-0,-1.5E-300]")
    );
    assert_eq!(n3::filter_json(br#"{"a":1,"a":2}"#, "$"), None);
}
