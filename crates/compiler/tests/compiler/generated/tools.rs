//! Builds programs with .NET's and Java's own compilers, and runs them on their own machines.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use pila_compiler::{Input, library};
use pila_neo_format::Dialect;

use crate::fixtures::{entries, input, run};

pub struct Built {
    /// Some or all programs in each of the forms that pila is to be given, with a name for the form.
    pub forms: Vec<(&'static str, Vec<Input>)>,
    /// What the class `Oracle` printed.
    pub answers: String,
}

pub fn dotnet(folder: &Path, sources: &[PathBuf], target: Dialect, args: &[String]) -> Built {
    let listed = run(Command::new("dotnet").arg("--list-sdks"));
    let (version, sdks) = listed
        .lines()
        .rfind(|it| it.starts_with("10."))
        .and_then(|it| it.split_once(" ["))
        .expect("an SDK of version 10");
    let sdks = Path::new(sdks.trim_end_matches(']'));
    let pack = entries(&sdks.with_file_name("packs/Microsoft.NETCore.App.Ref")).pop().unwrap();
    let references =
        ["Runtime", "Runtime.Numerics", "Collections", "Console", "Memory", "Threading"]
            .map(|name| format!("-r:{}/ref/net10.0/System.{name}.dll", pack.display()));
    fs::write(folder.join("Neo.SmartContract.Framework.dll"), library::framework(target)).unwrap();
    let forms = [("Debug", "-optimize-"), ("Release", "-optimize+")].map(|(name, option)| {
        run(Command::new("dotnet")
            .current_dir(folder)
            .arg(sdks.join(version).join("Roslyn/bincore/csc.dll"))
            .args(["-nologo", "-noconfig", "-nostdlib", "-warn:0", "-debug:portable", option])
            .args([&format!("-out:{name}.dll"), "-r:Neo.SmartContract.Framework.dll"])
            .args(&references)
            .args(sources));
        (name, vec![input(&folder.join(format!("{name}.dll")))])
    });
    let runtime =
        r#"{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}}"#;
    fs::write(folder.join("Release.runtimeconfig.json"), runtime).unwrap();
    let answers = run(Command::new("dotnet").arg(folder.join("Release.dll")).args(args));
    Built { forms: forms.into(), answers }
}

pub fn java(folder: &Path, sources: &[PathBuf], _: Dialect, args: &[String]) -> Built {
    fs::write(folder.join("devpack.jar"), library::DEVPACK).unwrap();
    let (oracle, programs) = sources.split_last().unwrap();
    // The two releases differ in little, so each takes every other program.
    let forms = [("Java 8", "8", 0), ("Java 17", "17", 1)].into_iter().take(programs.len());
    let forms = forms.map(|(name, release, first)| {
        run(Command::new("javac")
            .current_dir(folder)
            .args(["-J-XX:TieredStopAtLevel=1", "-g", "-proc:none", "-cp", "devpack.jar"])
            .args(["--release", release, "-d", release])
            .args(programs.iter().skip(first).step_by(2))
            .arg(oracle));
        (name, entries(&folder.join(release)).iter().map(|path| input(path)).collect())
    });
    let forms = forms.collect();
    let class_path = std::env::join_paths(["8", "17", "devpack.jar"]).unwrap();
    let answers = run(Command::new("java")
        .current_dir(folder)
        .arg("-cp")
        .arg(class_path)
        .arg("Oracle")
        .args(args));
    Built { forms, answers }
}
