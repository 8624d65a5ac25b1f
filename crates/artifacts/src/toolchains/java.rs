//! From Java to class files, with `javac`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use itertools::Itertools;
use pila_compiler::{Input, Options, library};
use walkdir::WalkDir;

use super::{Built, process};
use crate::{
    Notices,
    files::{extension, read_bytes},
};

const ADVICE: &str =
    "to compile Java, install a JDK, version 17 or later. A .class or a .jar needs none";

/// Whether a path names Java, as source or as bytecode.
pub(crate) fn is_input(path: &Path) -> bool {
    ["java", "class", "jar"].contains(&extension(path).as_str())
}

/// The class files of `paths`, which are all inputs.
pub(crate) fn build(paths: &[PathBuf], options: Options, _: &Notices) -> Result<Built> {
    let (sources, compiled): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|path| extension(path) == "java");
    let read = |path: &PathBuf| -> Result<Input> {
        Ok(Input { name: path.display().to_string(), bytes: read_bytes(path)?, symbols: None })
    };
    let mut inputs: Vec<_> = with_nested_classes(compiled)?.iter().map(read).try_collect()?;
    if !sources.is_empty() {
        inputs.extend(compile(&sources, &inputs)?);
    }
    Ok(Built { inputs, sources, version: options.devpack, ..Built::default() })
}

/// `javac` writes `A.B` to `A$B.class`, which users seldom think to name.
fn with_nested_classes(mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    for path in paths.clone().iter().filter(|path| extension(path) == "class") {
        let pattern = glob::Pattern::escape(&path.with_extension("").to_string_lossy());
        paths.extend(glob::glob(&format!("{pattern}$*.class"))?.flatten());
    }
    Ok(paths.into_iter().unique().collect())
}

/// `compiled` is what the sources may use besides the devpack.
fn compile(sources: &[PathBuf], compiled: &[Input]) -> Result<Vec<Input>> {
    let scratch = tempfile::tempdir()?;
    let write = |name: PathBuf, bytes: &[u8]| -> Result<PathBuf> {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, bytes)?;
        Ok(path)
    };
    let mut class_path = vec![write("devpack.jar".into(), library::DEVPACK)?];
    for input in compiled {
        let path = PathBuf::from(&input.name);
        // A class lies as deep below its root as its package says, so any folder above may be that.
        class_path.extend(
            path.canonicalize()?
                .ancestors()
                .skip(usize::from(extension(&path) == "class"))
                .map(PathBuf::from),
        );
    }
    // `javac` takes a byte-order mark for a stray character, so it reads copies that have none.
    let mut copies = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let bytes = read_bytes(source)?;
        let text =
            encoding_rs::Encoding::for_bom(&bytes).map(|(encoding, _)| encoding.decode(&bytes).0);
        let name = PathBuf::from(index.to_string())
            .join(source.file_name().unwrap_or_default())
            .with_extension("java");
        copies.push(write(name, text.as_deref().map_or(&bytes, str::as_bytes))?);
    }
    let classes = scratch.path().join("classes");
    let nothing = scratch.path().join("nothing");
    let mut command = Command::new("javac");
    command.args([
        "-g",
        "-parameters",
        "-nowarn",
        "-encoding",
        "UTF-8",
        "-implicit:none",
        "-J-XX:TieredStopAtLevel=1",
    ]);
    // For later releases, `javac` calls on parts of the JDK that have no stand-in.
    command.args(["--release", "17"]);
    // Annotation processors and plug-ins on the class path would be the user's code, run.
    command.arg("-proc:none").arg("-processorpath").arg(&nothing).arg("-sourcepath").arg(&nothing);
    command
        .arg("-classpath")
        .arg(std::env::join_paths(class_path)?)
        .arg("-d")
        .arg(&classes)
        .args(&copies);
    let with_real_names = |text: &str| {
        copies.iter().zip(sources).fold(text.to_owned(), |text, (copy, source)| {
            text.replace(&*copy.to_string_lossy(), &source.to_string_lossy())
        })
    };
    fs::create_dir(&classes)?;
    process::run(&mut command, ADVICE, |errors| with_advice(with_real_names(errors)))?;
    let files = WalkDir::new(&classes)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .collect_vec();
    ensure!(
        !files.is_empty(),
        "{}: there is no class in it",
        sources.iter().map(|it| it.display()).join(", ")
    );
    files
        .iter()
        .map(|file| {
            Ok(Input {
                name: file.file_name().display().to_string(),
                bytes: fs::read(file.path())?,
                symbols: None,
            })
        })
        .collect()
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
