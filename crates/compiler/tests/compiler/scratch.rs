use pila_compiler::*;
use pila_neo::n3;
use pila_neo_format::{n3::*, *};
use std::fs;
#[test]
fn devpack() {
    let Ok(_) = std::env::var("PILA_SKIP") else { return };
    let ledger = n3::Ledger::genesis(Default::default(), Default::default(), &[]).unwrap();
    let mut out = String::new();
    for (dll, dir) in [("A", "csharp-compiler"), ("B", "csharp-framework")] {
        let input = Input {
            name: dll.into(),
            bytes: fs::read(format!("/tmp/dp/{dll}.dll")).unwrap(),
            symbols: fs::read(format!("/tmp/dp/{dll}.pdb")).ok(),
        };
        let all = compile(&[input], Options::default()).unwrap().contracts;
        fs::create_dir_all(format!("/tmp/dp/{dir}")).unwrap();
        for c in &all {
            for (e, b) in c.files() {
                fs::write(format!("/tmp/dp/{dir}/{}.{e}", c.name), b).unwrap();
            }
        }
        for line in
            fs::read_to_string("/work/shared/conformance/neo/n3/generated/contract-calls.jsonl")
                .unwrap()
                .lines()
        {
            let v: serde_json::Value = serde_json::from_str(line).unwrap();
            let name = v["name"].as_str().unwrap();
            let Some(c) = all.iter().find(|c| name.starts_with(&format!("{dir}/{}/", c.name)))
            else {
                continue;
            };
            let Interface::N3(nef, m) = &c.interface else { panic!() };
            let mut s = const_hex::decode(v["script"].as_str().unwrap()).unwrap();
            s.truncate(s.len() - 27);
            let mut b = ScriptBuilder::new(Dialect::N3);
            b.call(
                *n3::MANAGEMENT,
                "deploy",
                &[Argument::Bytes(nef.to_bytes().unwrap()), m.to_json()[..].into()],
            )
            .push(2)
            .op(PICKITEM)
            .syscall("System.Contract.Call");
            s.extend(b.finish());
            let r = ledger.invoke(&n3::Invocation::new(s)).unwrap();
            out +=
                &format!("{{\"want\":{line},{}}}\n", r.execution.json_fields(&|_| String::new()));
        }
    }
    fs::write("/tmp/dp/out.jsonl", out).unwrap();
}
#[test]
fn timing() {
    let Ok(files) = std::env::var("PILA_TIME") else { return };
    for f in files.split(' ') {
        let input = Input {
            name: f.into(),
            bytes: fs::read(f).unwrap(),
            symbols: fs::read(f.replace(".dll", ".pdb")).ok(),
        };
        print!("{f}");
        for o in crate::both_ways(Dialect::N3) {
            let cpu = || {
                fs::read_to_string("/proc/thread-self/schedstat")
                    .unwrap()
                    .split(' ')
                    .next()
                    .unwrap()
                    .parse::<u64>()
                    .unwrap()
                    / 1000000
            };
            std::thread::yield_now();
            let t = cpu();
            let r = compile(std::slice::from_ref(&input), o);
            std::thread::yield_now();
            print!(
                "  {} ms {:?}",
                cpu() - t,
                r.map(|r| r.contracts[0].script.len()).map_err(|e| e.message)
            );
        }
        println!();
    }
}
