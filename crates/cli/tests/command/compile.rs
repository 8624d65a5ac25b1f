//! `pila compile`, and running what it takes. `built/build` makes the inputs that need no SDK.

use std::{collections::BTreeMap, fs};

use super::*;

/// A dir with these files of the repository, under their own names.
fn desk_with(folder: &str, names: &[&str]) -> WorkDir {
    names.iter().fold(WorkDir::new(), |dir, name| {
        let own_name = name.rsplit('/').next().unwrap();
        dir.with(own_name, fs::read(repository().join(folder).join(name)).unwrap())
    })
}

fn built(names: &[&str]) -> WorkDir {
    desk_with("crates/cli/tests/command/built", names)
}

fn example(name: &str) -> String {
    fs::read_to_string(repository().join("examples").join(name)).unwrap()
}

impl WorkDir {
    #[track_caller]
    pub fn prints(&self, args: &[&str]) -> String {
        let ran = self.pila(args);
        assert_eq!((ran.status, &*ran.err), (0, ""), "{args:?}");
        ran.out
    }

    fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.0.path().join(folder)).into_iter().flatten().flatten();
        entries
            .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
            .collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().collect()
    }
}

#[test]
fn files_are_named_after_the_contract() {
    let dir = built(&["Add.dll", "Add.pdb", "Add.class"]);
    let printed = dir.prints(&["compile", "Add.dll", "--out", "n3"]);
    assert_has(&printed, &["Adder.nef", "bytes of script", "costs 10 GAS"]);
    assert_eq!(dir.names("n3"), ["Adder.manifest.json", "Adder.nef", "Adder.nefdbgnfo"]);
    let printed = dir.prints(&["compile", "Add.class", "--target", "legacy", "--out", "legacy"]);
    assert_has(&printed, &["costs 100 GAS"]);
    assert_eq!(dir.names("legacy"), ["Add.abi.json", "Add.avm", "Add.avmdbgnfo"]);
    for file in ["n3/Adder.nef", "legacy/Add.avm"] {
        assert_has(&dir.prints(&["run", file, "--call", "add", "3", "4"]), &["Result    7\n"]);
    }
}

#[test]
fn run_and_deploy_take_assemblies_and_classes() {
    let dir = built(&["Add.dll", "Add.class"]);
    for (file, name) in [("Add.dll", "Adder"), ("Add.class", "Add")] {
        assert_has(&dir.prints(&["run", file, "--call", "add", "3", "4"]), &["Result    7\n"]);
        dir.prints(&["deploy", file]);
        assert_has(&dir.prints(&["call", name, "add", "3", "4"]), &["Result    7\n"]);
    }
}

#[test]
fn the_example_token_deploys_and_transfers() {
    let dir = built(&["Token.dll"]);
    dir.prints(&["deploy", "Token.dll"]);
    dir.prints(&["send", "Token", "transfer", "committee", "alice", "25", "null"]);
    assert_has(&dir.prints(&["call", "Token", "balanceOf", "alice"]), &["Result    25\n"]);
}

#[test]
fn one_of_several_contracts_is_chosen_by_name() {
    let dir = built(&["Pair.dll"]);
    assert_has(&dir.refusal(&["deploy", "Pair.dll"]), &["holds First, ", "--contract"]);
    dir.prints(&["deploy", "Pair.dll", "--contract", "first"]);
    assert_has(&dir.prints(&["call", "First", "number"]), &["Result    1\n"]);
}

#[test]
fn a_contracts_name_reaches_neither_another_folder_nor_the_terminal() {
    let dir = built(&["Pair.dll"]);
    let printed = dir.prints(&["compile", "Pair.dll", "--out", "out", "--explain", "--ssa"]);
    assert!(!printed.contains('\x1b'), "{printed}");
    assert_eq!(dir.names("out").len(), 6);
    assert!(dir.names("out").contains(&"_.._up__31m.nef".into()));
}

#[test]
fn explain_shows_the_line_its_bytecode_and_the_priced_opcodes() {
    let dir = built(&["Add.dll", "Add.pdb"]).with("Add.cs", example("Add.cs"));
    let printed = dir.prints(&["compile", "Add.dll", "--explain"]);
    assert_has(&printed, &["Add.cs:5  public static int Add(int a, int b) => a + b;", "ldarg"]);
    let is_addition = |line: &str| line.split_whitespace().rev().take(3).eq(["8", "9e", "ADD"]);
    assert!(printed.lines().any(is_addition), "{printed}");
}

#[test]
fn what_neovm_cannot_do_is_told_with_its_calls_and_leaves_no_files() {
    let dir = built(&["Add.dll", "deep/down/Roots.class"]);
    let message = dir.refusal(&["compile", "Add.dll", "Roots.class", "--out", "out"]);
    assert_has(
        &message,
        &[
            "Roots.java:9: NeoVM has no floating point; use",
            "\n  in deep.down.Roots.inner",
            "\n  called from deep.down.Roots.outer",
            "Roots.java:5)",
        ],
    );
    assert!(!dir.0.path().join("out").exists());
}

#[test]
fn what_is_no_input_is_refused_by_name() {
    let dir = built(&["Add.dll"])
        .with("cut.dll", "MZ")
        .with("cut.class", b"\xca\xfe\xba\xbe")
        .with("a/b.txt", "");
    for (input, reason) in [
        ("cut.dll", "cut.dll: "),
        ("cut.class", "cut.class: "),
        ("none.cs", "none.cs: No such file"),
        ("a", "a: there is no C# or Java in this folder"),
        ("a/b.txt", "ends in .cs"),
    ] {
        assert_has(&dir.refusal(&["compile", input]), &[reason]);
    }
    assert_has(&dir.refusal(&["compile", "Add.dll", "--out", "a/b.txt"]), &["not a folder"]);
}

/// Why `source` is refused when only the dir's own programs are on PATH.
fn refusal_without_tools(dir: &WorkDir, source: &str) -> String {
    let mut command = Command::new(PILA);
    command.args(["compile", source]).current_dir(&dir.0).env("PATH", dir.0.path());
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_missing_sdk_is_named() {
    let dir = desk_with("examples", &["Add.cs", "Add.java"]);
    for (source, advice) in [("Add.cs", "install the .NET SDK"), ("Add.java", "install a JDK")] {
        assert_has(&refusal_without_tools(&dir, source), &[advice]);
    }
}

#[test]
#[cfg(unix)]
fn an_sdk_that_is_too_old_is_named() {
    for (source, tool, script, reasons) in [
        ("Add.cs", "dotnet", r#"echo "8.0.100 [$PWD/sdk]""#, ["no SDK that will do", "version 10"]),
        (
            "Add.java",
            "javac",
            "echo 'error: release version 17 not supported' >&2; exit 2",
            ["too old", "install a JDK"],
        ),
    ] {
        let dir = desk_with("examples", &[source])
            .with("stub", format!("#!/bin/sh\n{script}"))
            .with("packs/Microsoft.NETCore.App.Ref/8.0.0/ref/net8.0/System.Runtime.dll", "");
        // A file that this process wrote may still be open in another test's child, and so not run.
        let copied = Command::new("install").args(["stub", tool]).current_dir(&dir.0).status();
        assert!(copied.unwrap().success());
        assert_has(&refusal_without_tools(&dir, source), &reasons);
    }
}

#[test]
fn a_project_that_cannot_be_read_says_why() {
    let project = |body: &str| format!(r#"<Project Sdk="Microsoft.NET.Sdk">{body}</Project>"#);
    let item = |item: &str| project(&format!("<ItemGroup>{item}</ItemGroup>"));
    let doubling =
        format!("<PropertyGroup><A>x</A>{}</PropertyGroup>", "<A>$(A)$(A)</A>".repeat(64));
    for (text, reason) in [
        ("<Project".into(), "not XML"),
        ("<Other/>".into(), "not a project"),
        (project(r#"<Import Project="a.csproj"/>"#), "no .cs files"),
        (project(&"<Choose><When>".repeat(1 << 20)), "limit"),
        (project(&doubling), "<A> is too long"),
        (item(r#"<Compile Include="gone.cs"/>"#), "gone.cs: No such file"),
        (item(r#"<Compile Include="@(Generated)"/>"#), "runs no MSBuild"),
        (item(r#"<ProjectReference Include="b.csproj"/>"#), "b.csproj: No such file"),
        (item(r#"<ProjectReference Include="a.csproj"/>"#), "lead back to it"),
        (item(r#"<Compile Include="b.cs" Condition="'$(OS)' == 'Unix'"/>"#), "cannot judge"),
    ] {
        let message = WorkDir::new().with("a.csproj", text).refusal(&["compile", "a.csproj"]);
        assert_has(&message, &["a.csproj", reason]);
    }
}

#[test]
fn a_project_that_is_only_a_tool_is_not_read() {
    let dir = WorkDir::new().with("a.csproj", r#"<Project><ItemGroup>
        <ProjectReference Include="b.csproj" ReferenceOutputAssembly="false"/>
        <ProjectReference Include="c.csproj"><ReferenceOutputAssembly>False</ReferenceOutputAssembly></ProjectReference>
        <ProjectReference Include="d.csproj"/>
        </ItemGroup></Project>"#);
    assert_has(&dir.refusal(&["compile", "a.csproj"]), &["d.csproj: No such file"]);
}

#[test]
fn a_group_is_judged_once_and_items_after_all_properties() {
    let dir = WorkDir::new().with("a.csproj", r#"<Project>
        <ItemGroup Condition="'$(First)' == 'set'"><Compile Include="$(Second).cs"/></ItemGroup>
        <PropertyGroup Condition="'$(First)' == ''"><First>set</First><Second>late</Second></PropertyGroup>
        </Project>"#);
    assert_has(&dir.refusal(&["compile", "a.csproj"]), &["late.cs: No such file"]);
}

#[test]
#[cfg(unix)]
fn a_wildcard_ends_among_links_that_lead_in_circles() {
    let project = r#"<Project><ItemGroup><Compile Include="**/*.cs"/></ItemGroup></Project>"#;
    let dir = WorkDir::new().with("a.csproj", project);
    for (link, target) in [("one", "."), ("two", "."), ("gone.cs", "nowhere")] {
        std::os::unix::fs::symlink(target, dir.0.path().join(link)).unwrap();
    }
    assert_has(&dir.refusal(&["compile", "a.csproj"]), &["no .cs files"]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn each_project_has_its_own_settings_and_no_target_runs() {
    let dir = WorkDir::new()
        .with("Directory.Build.props", r#"<Project><PropertyGroup>
            <DefineConstants>SHARED</DefineConstants></PropertyGroup></Project>"#)
        .with("lib/lib.csproj", r#"<Project><ItemGroup>
            <Compile Include="*.cs;..\common\**\L?b.cs"/></ItemGroup></Project>"#)
        .with("lib/deeper/Other.cs", "broken")
        .with("common/a/b/Lib.cs", "public static class Lib { public static int Next(int a) => a + 1; }")
        .with("app/app.csproj", r#"<Project Sdk="Microsoft.NET.Sdk">
            <PropertyGroup Condition="'$(Configuration)|$(Platform)' == 'Release|AnyCPU' And '$(X)' != 'y'">
              <DefineConstants>$(DefineConstants);OWN</DefineConstants>
              <CheckForOverflowUnderflow>true</CheckForOverflowUnderflow>
            </PropertyGroup>
            <Choose>
              <When Condition="Exists('old')"><ItemGroup><Compile Remove="old\**"/></ItemGroup></When>
              <Otherwise><ItemGroup><Compile Remove="App.cs"/></ItemGroup></Otherwise>
            </Choose>
            <ItemGroup>
              <PackageReference Include="Neo.SmartContract.Framework" Version="3.9.1"/>
              <ProjectReference Include="..\lib\lib.csproj"/>
              <Using Include="Neo.SmartContract.Framework"/>
              <Using Include="Lib" Static="true"/>
            </ItemGroup>
            <Target Name="Early" BeforeTargets="Build"><Exec Command="touch ran"/></Target>
            </Project>"#)
        .with("app/old/Old.cs", "broken")
        .with("app/obj/Made.cs", "broken")
        .with("app/App.cs", "#if SHARED && OWN
            public class App : SmartContract {
                public static int Wraps(int a) => Next(a);
                public static int Throws(int a) => a + 1;
            }
            #endif");
    dir.prints(&["deploy", "app/app.csproj"]);
    assert_has(&dir.prints(&["call", "App", "wraps", "2147483647"]), &["-2147483648"]);
    assert_has(&dir.pila(&["call", "App", "throws", "2147483647"]).out, &["FAULT"]);
    assert!(!dir.0.path().join("app/ran").exists());
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_project_sees_the_given_assemblies_and_only_the_projects_that_it_refers_to() {
    let project =
        |items: &str| format!(r#"<Project Sdk="Sdk"><ItemGroup>{items}</ItemGroup></Project>"#);
    let referring =
        |name: &str| project(&format!(r#"<ProjectReference Include="../{name}/p.csproj"/>"#));
    let contract = |name: &str| {
        format!(
            "public class {name} : Neo.SmartContract.Framework.SmartContract {{
                public static int Get(int a) => Adder.Add(a.Scaled(), 1); }}"
        )
    };
    let scaling = |factor: u8| {
        format!(
            "public static class By {{ public static int Scaled(this int a) => a * {factor}; }}"
        )
    };
    let dir = built(&["Add.dll"])
        .with("alone/p.csproj", project(""))
        .with("alone/Alone.cs", contract("Alone") + &scaling(2))
        .with("top/p.csproj", referring("middle"))
        .with("top/Top.cs", contract("Top"))
        .with("middle/p.csproj", referring("bottom"))
        .with("middle/Empty.cs", "")
        .with("bottom/p.csproj", project(""))
        .with("bottom/By.cs", scaling(3));
    dir.prints(&["compile", "alone/p.csproj", "top/p.csproj", "Add.dll"]);
    for (file, result) in [("Alone.nef", "Result    21\n"), ("Top.nef", "Result    31\n")] {
        assert_has(&dir.prints(&["run", file, "--call", "get", "10"]), &[result]);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn an_input_named_in_two_ways_is_compiled_once() {
    let dir = desk_with("examples", &["Add.java"]);
    assert_eq!(dir.prints(&["compile", "Add.java", "./Add.java"]).lines().count(), 1);
}

#[test]
#[cfg(unix)]
#[ignore = "needs the .NET SDK and a JDK"]
fn the_same_sources_give_the_same_bytes_in_any_folder() {
    let outputs = ["plain", "-a b,c;d=\"é\""].map(|folder| {
        let paths = ["Token.cs", "Loop.java"].map(|name| format!("{folder}/{name}"));
        let dir = WorkDir::new()
            .with(&paths[0], example("Token.cs"))
            .with(&paths[1], example("Loop.java"));
        dir.prints(&["compile", &format!("--out={folder}/out"), "--", &paths[0], &paths[1]]);
        dir.files(&format!("{folder}/out"))
    });
    assert_eq!(outputs[0].len(), 6);
    assert!(outputs[0] == outputs[1]);
}

#[test]
#[ignore = "needs the .NET SDK and a JDK"]
fn errors_in_sources_name_the_users_files() {
    let dir = desk_with("crates/cli/tests/command/built", &["Roots.java"])
        .with("A.cs", "class A { int a = ; }")
        .with("A.java", "class A { int a = ; }")
        .with("Latin.cs", b"// caf\xe9\nclass A { string a = \"caf\xe9\"; }")
        .with("Empty.java", "")
        .with("Nep5.cs", example("legacy/Nep5.cs"));
    for (source, reason) in [
        ("A.cs", "A.cs(1,19): error CS1525"),
        ("A.java", "A.java:1: error: illegal start"),
        ("Latin.cs", "Latin.cs:2:26: this is not UTF-8"),
        ("Empty.java", "Empty.java: there is no class"),
        ("Roots.java", "error: Roots.java:9: "),
        ("Nep5.cs", "--target legacy"),
    ] {
        assert_has(&dir.refusal(&["compile", source]), &[reason]);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_contract_that_no_transaction_can_hold_gets_a_warning() {
    let method = |name: &str| {
        format!(r#"public static String {name}() {{ return "{}"; }}"#, name.repeat(33_000))
    };
    let dir = WorkDir::new()
        .with("Big.java", format!("public class Big {{ {} {} }}", method("a"), method("b")));
    let ran = dir.pila(&["compile", "Big.java"]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.err, &["warning: Big: ", "one transaction can deploy 65,490"]);
}

#[test]
#[ignore = "needs a JDK"]
fn two_thousand_handlers_are_within_the_limit_of_the_flow_analysis() {
    let blocks = "try { a = check(a); } catch (RuntimeException e) { a = 0; }\n".repeat(2_000);
    let source = format!(
        r#"public class Many {{
            static int check(int a) {{ if (a == 7) throw new RuntimeException("7"); return a; }}
            public static int run(int a) {{ {blocks} return a; }}
        }}"#
    );
    let ran = WorkDir::new().with("Many.java", source).pila(&["compile", "Many.java"]);
    assert_eq!(ran.status, 0, "{}", ran.err);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_number_stored_by_ref_is_not_taken_for_the_object_beside_it() {
    let source = "
        class Cat { public virtual int Legs => 4; }
        class Hen : Cat { public override int Legs => 2; }
        class Pen { public int Count; public Cat Animal; }
        public class Farm : Neo.SmartContract.Framework.SmartContract {
            static void Set(ref int field, int value) => field = value;
            public static int Legs(int count) {
                var pen = new Pen { Animal = count > 1 ? new Hen() : new Cat() };
                Set(ref pen.Count, count);
                return pen.Count * pen.Animal.Legs;
            }
        }";
    let dir = WorkDir::new().with("Farm.cs", source);
    assert_has(&dir.prints(&["run", "Farm.cs", "--call", "legs", "21"]), &["Result    42"]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_comment_may_be_in_another_encoding() {
    let source = [b"// caf\xe9\n", example("Add.cs").as_bytes()].concat();
    WorkDir::new().with("Add.cs", source).prints(&["compile", "Add.cs"]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_partial_class_has_its_fields_in_the_order_that_nccs_sorts_its_files() {
    let contract = "public class Parts : Neo.SmartContract.Framework.SmartContract
        { public static object Make() => new Row(); }";
    let dir = WorkDir::new()
        .with("Parts.cs", contract)
        .with("B.cs", "partial class Row { public int B = 2; }")
        .with("a.cs", "partial class Row { public int A = 1; }");
    dir.prints(&["compile", "Parts.cs", "B.cs", "a.cs"]);
    assert_has(&dir.prints(&["run", "Parts.nef", "--call", "make"]), &["[1, 2]"]);
}

#[test]
fn every_command_that_compiles_fills_in_placeholders() {
    let fixtures = "crates/compiler/tests/compiler/fixtures";
    let dir = desk_with(fixtures, &["built/Site.class", "Site.java"]);
    let flags = ["name=Docs", "method=ping", "root=a=b/"].map(|value| ["--placeholder", value]);
    let filled = |args: &[&str]| dir.prints(&[args, flags.as_flattened()].concat());

    assert_has(&filled(&["compile", "Site.class"]), &["Docs.nef"]);
    assert_has(&filled(&["run", "Site.class", "--call", "page", "c"]), &["a=b/c"]);
    assert_has(&filled(&["debug", "Site.class", "--call", "page", "c"]), &["Site.page"]);
    filled(&["deploy", "Site.class"]);
    assert_has(&dir.prints(&["call", "Docs", "page", "c"]), &["a=b/c"]);

    assert_has(&dir.refusal(&["run", "Site.class"]), &["--placeholder method=VALUE"]);
    for code in ["Docs.nef", "0x00"] {
        let refusal = dir.refusal(&["run", code, "--placeholder", "root=x"]);
        assert_has(&refusal, &["--placeholder is for C# and Java"]);
    }
}
