//! Java's folders and projects, and the release of the devpack that they are compiled with.

use super::*;

/// Before 3.18 the methods of other contracts were static.
const STATIC_CALLS: &str = r#"
import io.neow3j.devpack.annotations.*;
import io.neow3j.devpack.contracts.*;

@Permission(contract = "*")
public class Old {
    @ContractHash("0xd2a4cff31913016155e38e474a2c06d08be276cf")
    static class Gas extends FungibleToken {}

    public static String symbols() { return NeoToken.symbol() + Gas.symbol(); }
    public static boolean isGas() { return Gas.getHash() == GasToken.getHash(); }
}"#;

/// Two contracts, a class that they use, and off-chain code that needs the SDK.
fn project() -> WorkDir {
    let contract = |name: &str| {
        format!(
            "package app;
             import io.neow3j.devpack.annotations.DisplayName;
             import io.neow3j.utils.Numeric;
             import org.slf4j.*;
             @DisplayName(\"{name}\")
             public class {name} {{ public static Object flags() {{ return lib.Flags.all(); }} }}"
        )
    };
    let flags = "package lib; public class Flags { public static Object all() { return new Object[] {true}; } }";
    let deploy = "package app; import io.neow3j.devpack.Hash160; import io.neow3j.protocol.Neow3j;
                  public class Deploy { public static void main(String[] args) { Neow3j.build(); } }";
    WorkDir::new()
        .with("src/main/java/app/First.java", contract("First"))
        .with("src/main/java/app/Second.java", contract("Second"))
        .with("src/main/java/app/Deploy.java", deploy)
        .with("src/main/java/lib/Flags.java", flags)
        .with("src/test/java/app/FirstTest.java", "not Java")
}

/// The contracts that were written, and what was said beside them.
#[track_caller]
fn compile(dir: &WorkDir, args: &[&str]) -> (Vec<String>, String) {
    let ran = dir.pila(&[&["compile"], args].concat());
    assert_eq!(ran.status, 0, "{}", ran.err);
    let names = ran.out.lines().filter_map(|line| Some(line.split_once(".nef")?.0.into()));
    (names.collect(), ran.err)
}

/// The type of the item that `flags` returns in its array, which tells releases apart.
#[track_caller]
fn flag_type(dir: &WorkDir, args: &[&str]) -> String {
    let ran = dir.pila(&[&["run", "--json"], args, &["--call", "flags"]].concat());
    let result: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    result["stack"][0]["value"][0]["type"].as_str().unwrap().into()
}

#[test]
#[ignore = "needs a JDK"]
fn a_folder_gives_its_contracts_despite_off_chain_code() {
    let dir = project();
    for folder in [".", "src/main/java"] {
        assert_eq!(
            compile(&dir, &[folder]),
            (vec!["First".into(), "Second".into()], String::new())
        );
    }
    let plain = WorkDir::new()
        .with("Add.java", "public class Add { public static int add(int a) { return a + 1; } }")
        .with(
            "Tool.java",
            "import a.B; public class Tool { public static B make() { return null; } }",
        );
    assert_eq!(compile(&plain, &["."]).0, ["Add"]);
}

#[test]
#[ignore = "needs a JDK"]
fn contracts_with_one_name_are_called_after_their_classes() {
    let old = "package app; @io.neow3j.devpack.annotations.DisplayName(\"First\")
               public class FirstOld { public static int one() { return 1; } }";
    let dir = project().with("src/main/java/app/FirstOld.java", old);
    assert_eq!(compile(&dir, &["."]).0, ["First", "FirstOld", "Second"]);
    assert_has(&dir.prints(&["run", "FirstOld.nef", "--call", "one"]), &["Result    1"]);
    assert_has(
        &dir.prints(&["run", ".", "--contract", "FirstOld", "--call", "one"]),
        &["Result    1"],
    );
    assert_has(&dir.prints(&["run", ".", "--contract", "First", "--call", "flags"]), &["HALT"]);
}

#[test]
#[ignore = "needs a JDK"]
fn gradle_names_the_contract_and_the_release() {
    let script = "dependencies { implementation 'io.neow3j:devpack:3.20.1' }\nneow3jCompiler { className = 'app.Second' }";
    let dir = project().with("build.gradle", script);
    let (names, said) = compile(&dir, &["."]);
    assert_eq!(names, ["Second"]);
    assert_has(&said, &["build.gradle names app.Second", "give src/main/java"]);
    assert_eq!(flag_type(&dir, &["build.gradle"]), "Integer");
    assert_eq!(flag_type(&dir, &["src/main/java/app/First.java"]), "Integer");
    assert_eq!(flag_type(&dir, &["build.gradle", "--framework", "3.21"]), "Boolean");
    let dir = dir.with("build.gradle", "plugins { id 'our.conventions' }");
    assert_has(&compile(&dir, &["."]).1, &["finds no dependency on neow3j's devpack"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_release_that_maven_names_is_binding() {
    let pom = |version: &str| {
        format!(
            "<project><dependencies><dependency><groupId>io.neow3j</groupId><artifactId>devpack</artifactId>
             <version>{version}</version></dependency></dependencies></project>"
        )
    };
    let dir =
        WorkDir::new().with("src/main/java/Old.java", STATIC_CALLS).with("pom.xml", pom("3.17.1"));
    assert_eq!(compile(&dir, &["pom.xml"]), (vec!["Old".into()], String::new()));
    let dir = dir.with("pom.xml", pom("3.18.0"));
    assert_has(&dir.refusal(&["compile", "."]), &["Old.java:7: error: cannot find symbol"]);
    let dir = dir.with("pom.xml", pom("3.11.2"));
    assert_has(&dir.refusal(&["compile", "."]), &["pom.xml", "3.11.2", "3.14.0, 3.14.1"]);
}

#[test]
#[ignore = "needs a JDK"]
fn bare_sources_get_the_newest_release_that_they_compile_with() {
    let raw = |package: &str| {
        format!(
            "import io.neow3j.devpack.annotations.Instruction; import io.neow3j.{package}.OpCode;
             public class Raw {{
                 @Instruction(opcode = OpCode.ADD) static native int sum(int a, int b);
                 public static int three() {{ return sum(1, 2); }}
             }}"
        )
    };
    let reversed = "public class Rev { public static int last() { return io.neow3j.devpack.Helper.reverse(new byte[] {1, 2})[0]; } }";
    let dir = WorkDir::new()
        .with("Old.java", STATIC_CALLS)
        .with("Rev.java", reversed)
        .with("new/Raw.java", raw("devpack.constants"))
        .with("old/Raw.java", raw("script"))
        .with("typo/Old.java", STATIC_CALLS.replace("isGas() {", "isGas() { nope();"));
    for (file, method, result, note) in [
        ("new/Raw.java", "three", "3", None),
        ("old/Raw.java", "three", "3", Some("3.22.1")),
        ("Rev.java", "last", "2", Some("3.18.0")),
        ("Old.java", "symbols", "\"NEOGAS\"", Some("3.17.1")),
        ("Old.java", "isGas", "true", Some("3.17.1")),
    ] {
        let ran = dir.pila(&["run", file, "--call", method]);
        assert_has(&ran.out, &[&format!("Result    {result}\n")]);
        let used = ran.err.split_once("pila used ").and_then(|it| it.1.split(';').next());
        assert_eq!(used, note, "{}", ran.err);
    }
    assert_has(&dir.refusal(&["compile", "typo/Old.java"]), &["class ContractHash"]);
}

#[test]
fn a_project_without_its_contract_says_so() {
    let dir = WorkDir::new().with("build.gradle", "");
    assert_has(&dir.refusal(&["compile", "."]), &["there is no contract in it"]);
    let dir = project().with("build.gradle.kts", "neow3jCompiler { className = \"app.Third\" }");
    assert_has(&dir.refusal(&["compile", "."]), &["build.gradle.kts: its className is app.Third"]);
    let dir = WorkDir::new().with("pom.xml", "<project>\n<a></project>");
    assert_has(&dir.refusal(&["compile", "pom.xml"]), &["pom.xml: ", "2:"]);
}
