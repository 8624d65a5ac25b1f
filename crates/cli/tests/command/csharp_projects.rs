//! C# projects as their owners keep them: for older frameworks, from Windows, and beside other programs.

use super::*;

/// Under 3.7 and later, `Symbol` is a property and `ECPoint` is in another namespace.
const OLD_TOKEN: &str = r#"using Neo.Cryptography.ECC;
    using Neo.SmartContract.Framework;
    public class Old : Nep17Token {
        public override string Symbol() => "OLD";
        public override byte Decimals() => 8;
        public static bool Has(ECPoint key) => key != null;
    }"#;

fn project(items: &str) -> String {
    format!(r#"<Project Sdk="Microsoft.NET.Sdk"><ItemGroup>{items}</ItemGroup></Project>"#)
}

fn pinned(version: &str) -> String {
    format!(r#"<PackageReference Include="Neo.SmartContract.Framework" Version="{version}"/>"#)
}

fn contract(name: &str, body: &str) -> String {
    format!(
        "public class {name} : Neo.SmartContract.Framework.SmartContract {{
            public static int Get() => {body}; }}\n"
    )
}

#[test]
fn an_unknown_version_is_named_with_those_that_are_known() {
    for version in ["3.14.0", "3.0.0-rc2", "latest"] {
        let dir =
            WorkDir::new().with("p.csproj", project(&pinned(version))).with("Old.cs", OLD_TOKEN);
        assert_has(&dir.refusal(&["compile", "p.csproj"]), &[version, "3.3 to 3.9", "--framework"]);
    }
}

/// The version is one that pila refuses by name, which shows that it was read without needing the SDK.
#[test]
fn the_version_is_found_however_msbuild_lets_it_be_written() {
    let reference = pinned("3.14.0");
    let only_if =
        |condition: &str| reference.replace("/>", &format!(r#" Condition="{condition}"/>"#));
    for item in [
        reference.to_lowercase(),
        only_if(r"!Exists('..\devpack')"),
        only_if("exists ('Old.cs') and !Exists('$(Unset)')"),
        only_if("$(Configuration) == Release"),
        only_if("'$(UseLocalDevpack)' != true"),
    ] {
        let dir = WorkDir::new().with("app/p.csproj", project(&item)).with("app/Old.cs", OLD_TOKEN);
        assert_has(&dir.refusal(&["compile", "."]), &["3.14.0"]);
    }
    let unknown = only_if("$([MSBuild]::IsOSPlatform('Linux'))");
    let dir = WorkDir::new().with("p.csproj", project(&unknown));
    assert_has(
        &dir.pila(&["compile", "p.csproj"]).err,
        &["<Neo.SmartContract.Framework> is left out"],
    );
}

#[test]
fn the_imports_of_visual_studios_template_cause_no_warning() {
    let props = r"$(MSBuildExtensionsPath)\$(MSBuildToolsVersion)\Microsoft.Common.props";
    let project = format!(
        r#"<Project><Import Project="{props}" Condition="Exists('{props}')"/>
        <Import Project="$(MSBuildToolsPath)\Microsoft.CSharp.targets"/></Project>"#
    );
    let said = WorkDir::new().with("p.csproj", project).pila(&["compile", "p.csproj"]).err;
    assert_eq!(said.trim(), "error: p.csproj: it has no .cs files");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn two_projects_may_have_one_contract_but_not_two_of_one_name() {
    let project = project(&pinned("3.9.1"));
    let dir = WorkDir::new()
        .with("a/First.csproj", &project)
        .with("a/Second.csproj", &project)
        .with("a/Coin.cs", contract("Coin", "1"));
    assert_eq!(dir.prints(&["compile", "."]).matches("Coin.nef").count(), 1);
    let dir = dir.with("b/Third.csproj", &project).with("b/Coin.cs", contract("Coin", "2"));
    assert_has(&dir.refusal(&["compile", "."]), &["both be written to Coin"]);
    assert_has(
        &dir.refusal(&["compile", ".", "--contract", "Coin"]),
        &["several contracts called Coin"],
    );
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_version_comes_from_the_flag_or_the_project() {
    let central = r#"<Project><ItemGroup>
        <PackageVersion Include="Neo.SmartContract.Framework" Version="3.1.0"/></ItemGroup></Project>"#;
    let dir = WorkDir::new()
        .with("Directory.Packages.props", central)
        .with(
            "app/Coin.csproj",
            project(r#"<PackageReference Include="Neo.SmartContract.Framework"/>"#),
        )
        .with("app/Old.cs", OLD_TOKEN);
    assert_has(&dir.prints(&["compile", "app"]), &["Coin.nef"]);
    assert_has(&dir.pila(&["compile", "app", "--framework", "3.6.2"]).out, &["Old.nef"]);
    assert_has(&dir.refusal(&["compile", "app", "--framework", "3.9"]), &["error CS"]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn bare_sources_get_the_newest_release_that_fits_and_a_note() {
    let with = |member: &str| {
        format!(
            "using Neo.SmartContract.Framework;
            using Neo.SmartContract.Framework.Native;
            using Neo.SmartContract.Framework.Services;
            public class A : SmartContract {{ {member} }}"
        )
    };
    let cases = [
        (with(r#"public static object Run() => CryptoLib.keccak256("");"#), "3.8"),
        (with(r#"public static void Run() => Runtime.Notify("", null);"#), "3.6.2"),
        (OLD_TOKEN.into(), "3.6.2"),
        (with("public static byte Run() => Contract.GetCallFlags();"), "3.3"),
        (with("[Safe] public static void Run() { }"), "3.0"),
    ];
    for (source, release) in cases {
        let ran = WorkDir::new().with("A.cs", source).pila(&["compile", "A.cs"]);
        assert_eq!(ran.status, 0, "{}", ran.err);
        assert_has(&ran.err, &[&format!("compiles with framework {release} and no newer one")]);
    }
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_slip_in_an_old_source_is_reported_without_the_newer_releases_errors() {
    let dir = WorkDir::new().with("Old.cs", OLD_TOKEN.replace("key != null", "kye != null"));
    let refusal = dir.refusal(&["compile", "Old.cs"]);
    assert_has(&refusal, &["'kye'", "framework 3.6.2"]);
    assert_eq!(refusal.matches("error CS").count(), 1, "{refusal}");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_legacy_project_from_windows_needs_no_flag() {
    let dir = WorkDir::new()
        .with("build.tasks", "<Project/>")
        .with(
            "Old.csproj",
            r#"<Project><ItemGroup>
            <Reference Include="Neo.SmartContract.Framework, Version=2.9.3.1, Culture=neutral"/>
            <Compile Include="SRC\old.CS"/></ItemGroup><Import Project="Build.tasks"/></Project>"#,
        )
        .with("src/Old.cs", "public class Old { public static int Main() => 7; }");
    assert_has(&dir.prints(&["compile", "."]), &["Old.avm"]);
    assert_has(&dir.prints(&["run", "Old.csproj"]), &["HALT"]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn only_what_the_contract_reaches_counts() {
    let reference = r#"<ProjectReference Include="../shared/shared.csproj"/>"#;
    let dir = WorkDir::new()
        .with(
            "shared/shared.csproj",
            project(r#"<PackageReference Include="Newtonsoft.Json" Version="13"/>"#),
        )
        .with("shared/Client.cs", "using Newtonsoft.Json; public class Client { }")
        .with("shared/Service.cs", "public class Service { Client client; }")
        .with("shared/Limits.cs", "public static class Limits { public static int Most() => 9; }")
        .with(
            "tests/tests.csproj",
            project(&(pinned("3.9.1") + r#"<PackageReference Include="Microsoft.NET.Test.Sdk"/>"#)),
        )
        .with("tests/Tests.cs", "broken")
        .with("app/app.csproj", project(&(pinned("3.9.1") + reference)))
        .with(
            "app/App.cs",
            contract("Good", "Limits.Most()") + &contract("Bad", "System.DateTime.Now.Day"),
        );
    assert_has(&dir.prints(&["run", ".", "--contract", "Good", "--call", "get"]), &["Result    9"]);
    assert_has(
        &dir.refusal(&["compile", ".", "--out", "out"]),
        &["App.cs:4", "get_Now", "get_Day"],
    );
    assert!(dir.names("out").is_empty());
    assert_has(&dir.prints(&["compile", ".", "--contract", "Good"]), &["Good.nef"]);

    let dir = dir.with("app/App.cs", contract("Good", "new Client().GetHashCode()"));
    assert_has(&dir.refusal(&["compile", "app"]), &["'Client'", "were left out", "'Newtonsoft'"]);
}

#[test]
fn a_tokens_transfer_is_listed_with_the_frameworks_source() {
    let built = repository().join("crates/cli/tests/command/built/Token.dll");
    let listing = WorkDir::new().prints(&["compile", built.to_str().unwrap(), "--explain"]);
    assert_has(&listing, &["Nep17Token.cs:", "Runtime.CheckWitness(from)"]);
}
