//! The command, as its users run it.

mod arguments;
mod calls;
mod code_forms;
mod compile;
mod csharp_projects;
mod debug;
mod events;
#[cfg(unix)]
mod foundry;
mod java_projects;
mod manual;
mod neo;
mod neo_inputs;
mod running;
mod side_files;
mod state_tests;
#[cfg(unix)]
mod transcript;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

const PILA: &str = env!("CARGO_BIN_EXE_pila");

struct Ran {
    status: i32,
    out: String,
    err: String,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A folder to run in.
struct WorkDir(TempDir);

impl WorkDir {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn pila(&self, args: &[&str]) -> Ran {
        self.pila_reading(args, b"")
    }

    fn pila_reading(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut command = Command::new(PILA);
        command
            .args(args)
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    /// What `pila run --json` prints.
    fn run(&self, args: &[&str]) -> Value {
        let ran = self.pila(&[&["run", "--json"], args].concat());
        let result: Value = serde_json::from_str(&ran.out).expect(&ran.err);
        assert_eq!(ran.status, i32::from(result["status"] != "success"));
        result
    }

    /// The message of a command that must refuse its input.
    fn refusal(&self, args: &[&str]) -> String {
        let ran = self.pila(args);
        assert_eq!((ran.status, &*ran.out), (2, ""), "{}", ran.err);
        ran.err
    }
}

fn word(number: u64) -> String {
    format!("{number:#066x}")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A dir with the example token's `.bin` and `.abi` files.
fn token() -> WorkDir {
    let example = |name| std::fs::read(repository().join("examples").join(name)).unwrap();
    WorkDir::new().with("Token.bin", example("Token.bin")).with("Token.abi", example("Token.abi"))
}
