//! Running `javac`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use itertools::Itertools;
use pila_compiler::{Input, library::Devpack};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::selection::Selection;
use crate::{files::extension, toolchains::process};

const ADVICE: &str =
    "to compile Java, install a JDK, version 17 or later. A .class or a .jar needs none";

/// Class files, each with its path below the root of the packages.
pub(super) type Classes = Vec<(String, Vec<u8>)>;

/// Copies of the sources, ready to be compiled against any release of the devpack.
pub(super) struct Javac {
    scratch: TempDir,
    class_path: Vec<PathBuf>,
    /// Each copy, and its original. The first `root_count` are compiled, and the rest if they are used.
    copies: Vec<(PathBuf, PathBuf)>,
    root_count: usize,
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, bytes)?)
}

impl Javac {
    /// `compiled` is what the sources may use besides the devpack.
    pub fn new(selection: &Selection, compiled: &[Input]) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let mut class_path = vec![scratch.path().join("devpack.jar")];
        for input in compiled {
            let path = PathBuf::from(&input.name);
            // A class lies as deep below its root as its package says, so any folder above may be that.
            let skipped = usize::from(extension(&path) == "class");
            class_path.extend(path.canonicalize()?.ancestors().skip(skipped).map(PathBuf::from));
        }
        let roots = selection.roots.iter().enumerate().map(|(index, it)| (index.to_string(), it));
        let neighbours = selection.neighbours.iter().map(|it| ("neighbours".to_owned(), it));
        let mut copies = Vec::new();
        for (folder, source) in roots.chain(neighbours) {
            let copy = scratch.path().join(folder).join(source.class_path() + ".java");
            let may_exist = |package: &str| !compiled.is_empty() || selection.has_package(package);
            write(&copy, &source.for_javac(may_exist))?;
            copies.push((copy, source.path.clone()));
        }
        Ok(Self { scratch, class_path, copies, root_count: selection.roots.len() })
    }

    pub fn run(&self, devpack: &Devpack) -> Result<Classes> {
        write(&self.class_path[0], &devpack.jar)?;
        let out = tempfile::tempdir_in(&self.scratch)?;
        let roots = &self.copies[..self.root_count];
        let mut command = process::command("javac");
        command.args(["-g", "-parameters", "-nowarn", "-encoding", "UTF-8"]);
        command.args(["-implicit:class", "-Xprefer:source", "-J-XX:TieredStopAtLevel=1"]);
        // For later releases, `javac` calls on parts of the JDK that have no stand-in.
        command.args(["--release", "17"]);
        // Annotation processors and plug-ins on the class path would be the user's code, run.
        command.arg("-proc:none").arg("-processorpath").arg(self.scratch.path().join("nothing"));
        command.arg("-sourcepath").arg(self.scratch.path().join("neighbours"));
        command.arg("-classpath").arg(std::env::join_paths(&self.class_path)?);
        command.arg("-d").arg(out.path()).args(roots.iter().map(|it| &it.0));
        process::run(&mut command, ADVICE, |errors| with_advice(self.with_real_names(errors)))?;
        let mut classes = Vec::new();
        for entry in WalkDir::new(&out).sort_by_file_name().into_iter().flatten() {
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&out)?.iter().map(|it| it.display()).join("/");
                classes.push((path, fs::read(entry.path())?));
            }
        }
        let names = roots.iter().map(|it| it.1.display()).join(", ");
        ensure!(!classes.is_empty(), "{names}: there is no class in it");
        Ok(classes)
    }

    fn with_real_names(&self, errors: &str) -> String {
        self.copies.iter().fold(errors.to_owned(), |text, (copy, source)| {
            text.replace(&*copy.to_string_lossy(), &source.to_string_lossy())
        })
    }
}

/// An old `javac` complains only of a flag, which the user never gave.
fn with_advice(errors: String) -> String {
    let telltales = ["release version 17 not supported", "invalid flag: --release"];
    if telltales.iter().any(|it| errors.contains(it)) {
        format!("{errors}note: this `javac` is too old: {ADVICE}")
    } else {
        errors
    }
}
