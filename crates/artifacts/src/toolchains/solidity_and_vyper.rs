//! Solidity and Vyper, through the compilers on PATH.

use std::{
    env,
    fs::File,
    io::{ErrorKind, Seek, Write},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde_json::{Value, json};

use super::CompilerError;
use crate::{
    evm::formats,
    files,
    files::{extension, read_all, read_text},
};

/// A folder with one of these is the root of a project's imports.
const PROJECT_FILES: [&str; 3] = ["foundry.toml", "remappings.txt", "package.json"];

pub(crate) struct Compiled {
    /// As a file of the compiler's output would hold it.
    pub json: String,
    /// The contract that is meant, where that is clear.
    pub main: Option<String>,
}

/// `None` if it is neither language.
pub(crate) fn compile(path: &Path, text: &str) -> Result<Option<Compiled>> {
    match extension(path).as_str() {
        "sol" => solidity(path, text).map(Some),
        "vy" => {
            let json = run(
                Command::new("vyper").args(["-f", "combined_json"]).arg(Path::new(".").join(path)),
                "",
            )?;
            Ok(Some(Compiled {
                json: json
                    .context("there is no `vyper` on PATH: install it with `pip install vyper`")?,
                main: None,
            }))
        }
        _ => Ok(None),
    }
}

fn solidity(path: &Path, text: &str) -> Result<Compiled> {
    let path = path.canonicalize()?;
    let root = root_of(&path)?;
    let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
    let remappings = Some(root.join("remappings.txt"))
        .filter(|it| it.is_file())
        .map(|it| read_text(&it))
        .transpose()?
        .unwrap_or_default();
    let wanted = [
        "abi",
        "storageLayout",
        "evm.bytecode.object",
        "evm.bytecode.sourceMap",
        "evm.bytecode.linkReferences",
        "evm.deployedBytecode.object",
        "evm.deployedBytecode.sourceMap",
    ];
    let input = json!({
        "language": "Solidity",
        "sources": { &name: { "content": text } },
        "settings": {
            "remappings": remappings.lines().map(str::trim).filter(|line| line.contains('=')).collect::<Value>(),
            "outputSelection": { "*": { "*": wanted } },
        },
    });
    let packages = root.join("node_modules").is_dir().then_some(["--include-path", "node_modules"]);
    let attempt = |compiler| {
        let mut command = Command::new(compiler);
        command
            .current_dir(&root)
            .args(["--standard-json", "--base-path", "."])
            .args(packages.iter().flatten());
        run(&mut command, &input.to_string()).transpose()
    };
    let printed = ["solc", "solcjs"].into_iter().find_map(attempt);
    let printed = printed.context(
        "there is no `solc` or `solcjs` on PATH: install one, as with `npm install -g solc`",
    )??;
    let output: Value = serde_json::from_str(&formats::without_notes(&printed))
        .context("the compiler's output is not JSON")?;

    let errors: Vec<_> = output["errors"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| it["severity"] == "error")
        .collect();
    if let Some(first) = errors.first() {
        let message = first["message"].as_str().unwrap_or_default();
        let is_unmapped = message.starts_with("Source \"") && root.join("foundry.toml").is_file();
        let advice =
            "; give Foundry's artifact in out/, or run `forge remappings > remappings.txt`";
        let summary =
            format!("it does not compile: {message}{}", if is_unmapped { advice } else { "" });
        let texts = errors.iter().filter_map(|it| it["formattedMessage"].as_str());
        bail!(CompilerError { summary, output: texts.map(str::trim_end).join("\n") });
    }
    let own = formats::members(&output["contracts"][&name])
        .filter(|(_, it)| it["evm"]["bytecode"]["object"] != "");
    let own: Vec<&String> = own.map(|(contract, _)| contract).collect();
    let main = own
        .iter()
        .find(|it| own.len() == 1 || path.file_stem().is_some_and(|stem| *stem == ****it));
    let main = main.map(|contract| format!("{name}:{contract}"));
    Ok(Compiled { json: json!({ "input": input, "output": output }).to_string(), main })
}

/// The base folder for a file's imports: its project's, or else the current folder if the file is below
/// that, or else one two levels up, so that imports with `../` resolve.
fn root_of(file: &Path) -> Result<PathBuf> {
    let current = env::current_dir()?.canonicalize()?;
    let project = file
        .ancestors()
        .skip(1)
        .find(|folder| PROJECT_FILES.iter().any(|name| folder.join(name).is_file()));
    let holder = Some(&*current).filter(|&it| file.parent() != Some(it) && file.starts_with(it));
    Ok(project.or(holder).or(file.ancestors().take(3).last()).unwrap_or(&current).into())
}

/// Runs a compiler, and returns what it printed; `None` if there is no such program.
fn run(command: &mut Command, input: &str) -> Result<Option<String>> {
    // Files, not pipes: solcjs ends before it has written all of a long output to a pipe.
    let mut stdin = tempfile::tempfile()?;
    let mut stdout = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    let name = command.get_program().display().to_string();
    let ended = match command.stdin(stdin).stdout(File::try_clone(&stdout)?).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        ended => ended.with_context(|| format!("`{name}` cannot be run"))?,
    };
    if !ended.status.success() {
        let output = String::from_utf8_lossy(&ended.stderr).trim_end().to_owned();
        bail!(CompilerError::of_program(&name, output));
    }
    stdout.rewind()?;
    Ok(Some(files::decode(&read_all(stdout)?)))
}
