//! Solidity and Vyper, through the compilers on PATH.

use std::{
    env,
    fs::File,
    io::{ErrorKind, Seek, Write},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{CompilerError, process, remappings};
use crate::{
    evm::formats,
    files,
    files::{extension, read_all},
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
        "vy" => vyper(path).map(Some),
        _ => Ok(None),
    }
}

fn vyper(path: &Path) -> Result<Compiled> {
    let print = |format| {
        let mut command = process::command("vyper");
        run(command.args(["-f", format]).arg(Path::new(".").join(path)), "")?
            .context("there is no `vyper` on PATH: install it with `pip install vyper`")
    };
    let mut output: Value = serde_json::from_str(&print("combined_json")?)
        .context("the compiler's output is not JSON")?;
    let has_modules = formats::members(&output)
        .flat_map(|(_, contract)| [&contract["source_map"], &contract["source_map_runtime"]])
        .flat_map(|map| formats::members(&map["pc_ast_map"]))
        .any(|(_, node)| node[0].as_i64() > Some(0));
    if has_modules {
        // The source maps number the modules, and only the syntax tree says which file has which number.
        let tree: VyperTree = serde_json::from_str(&print("annotated_ast")?)
            .context("the compiler's syntax tree cannot be read")?;
        let modules = tree.imports.into_iter().chain([tree.ast]).filter(|it| it.source_id >= 0);
        output["sources"] =
            modules.map(|it| (it.resolved_path, json!({ "id": it.source_id }))).collect();
    }
    Ok(Compiled { json: output.to_string(), main: None })
}

#[derive(Deserialize)]
struct VyperTree {
    ast: VyperModule,
    #[serde(default)]
    imports: Vec<VyperModule>,
}

#[derive(Deserialize)]
struct VyperModule {
    /// Negative for the compiler's own interfaces.
    source_id: i64,
    resolved_path: String,
}

/// solc, or solcjs, which takes the same flags.
pub(crate) struct Solc(PathBuf);

impl Solc {
    /// The given program, or else the one on PATH.
    pub(crate) fn find(given: Option<&Path>) -> Result<Self> {
        let on_path = || ["solc", "solcjs"].into_iter().find_map(|name| which::which(name).ok());
        given.map(Path::to_owned).or_else(on_path).map(Self).context(
            "there is no `solc` or `solcjs` on PATH: install one, as with `npm install -g solc`",
        )
    }

    fn run(&self, command: &mut Command, input: &str) -> Result<String> {
        run(command, input)?.with_context(|| format!("there is no {}", self.0.display()))
    }

    pub(crate) fn version(&self) -> Result<[u32; 3]> {
        let printed = self.run(Command::new(&self.0).arg("--version"), "")?;
        let parse = |word: &str| {
            let parts = word.split('.').map(|part| part.parse().ok());
            parts.collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        let version = printed.split([' ', '+', '-', '\n', '\r']).find_map(parse);
        version.with_context(|| format!("{} does not tell its version", self.0.display()))
    }

    /// Turns standard JSON input into its output. Imports are found from `root`, and in Node's packages.
    pub(crate) fn compile(&self, root: &Path, input: &Value) -> Result<Value> {
        let mut command = Command::new(&self.0);
        command.current_dir(root).args(["--standard-json", "--base-path", "."]);
        for folder in remappings::package_folders(root) {
            command.arg("--include-path").arg(folder);
        }
        let printed = self.run(&mut command, &input.to_string())?;
        let output: Value = serde_json::from_str(&formats::without_notes(&printed))
            .context("the compiler's output is not JSON")?;

        let all = output["errors"].as_array().into_iter().flatten();
        let errors: Vec<_> = all.filter(|it| it["severity"] == "error").collect();
        if let Some(first) = errors.first() {
            let message = first["message"].as_str().unwrap_or_default();
            let summary = format!("it does not compile: {message}");
            let texts = errors.iter().filter_map(|it| it["formattedMessage"].as_str());
            bail!(CompilerError { summary, output: texts.map(str::trim_end).join("\n") });
        }
        Ok(output)
    }
}

fn solidity(path: &Path, text: &str) -> Result<Compiled> {
    let path = path.canonicalize()?;
    let root = root_of(&path)?;
    let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
    let wanted = [
        "abi",
        "metadata",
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
            "remappings": remappings::of_project(&root)?,
            "outputSelection": { "*": { "*": wanted } },
        },
    });
    let output = Solc::find(None)?.compile(&root, &input)?;
    ensure!(formats::members(&output["contracts"]).next().is_some(), "it declares no contract");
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
    let name = process::name_of(command);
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
