//! Reading and writing files, as far as the project's [permissions](super::permissions) allow.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use alloy_primitives::Bytes;
use anyhow::{Context as _, Result, ensure};
use pila_artifacts::{files::read_bytes, foundry::Artifact};
use walkdir::WalkDir;

use super::{
    documents::Format,
    json,
    permissions::Operation::{self, Read, Write as Writing},
    table::{Context, Table},
};

/// An error or else nothing, the path, its depth, whether it is a folder, and whether it is a link.
type Entry = (String, String, u64, bool, bool);

impl Context<'_, '_, '_> {
    fn path(&self, path: impl AsRef<Path>, operation: Operation) -> Result<PathBuf> {
        self.hook.host.settings.permissions.check(path, operation)
    }

    fn read_text(&self, path: &str) -> Result<String> {
        String::from_utf8(read_bytes(&self.path(path, Read)?)?).with_context(|| path.to_owned())
    }

    fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        fs::write(self.path(path, Writing)?, content).with_context(|| path.to_owned())
    }

    fn read_line(&mut self, given: &str) -> Result<String> {
        let path = self.path(given, Read)?;
        let mut file = BufReader::new(File::open(&path).with_context(|| given.to_owned())?);
        let offset = self.hook.cheats.read_offsets.entry(path).or_default();
        file.seek(SeekFrom::Start(*offset))?;
        let mut line = String::new();
        *offset += file.read_line(&mut line)? as u64;
        Ok(line.lines().next().unwrap_or_default().to_owned())
    }

    fn read_folder(&self, given: &str, depth: u64, follows_links: bool) -> Result<Vec<Entry>> {
        let walk = WalkDir::new(self.path(given, Read)?)
            .max_depth(depth.try_into()?)
            .follow_links(follows_links);
        // A link may lead to a folder that the test may not read. It is listed, but not what is in it.
        let is_listed = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || entry.path().parent().is_some_and(|it| self.path(it, Read).is_ok())
        };
        let entries = walk.sort_by_file_name().into_iter().filter_entry(is_listed);
        let describe = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
            Ok(it) if it.depth() == 0 => None,
            Ok(it) => {
                let path = it.path().display().to_string();
                Some((
                    String::new(),
                    path,
                    it.depth() as u64,
                    it.file_type().is_dir(),
                    it.path_is_symlink(),
                ))
            }
            Err(error) => {
                let path = error.path().map(|it| it.display().to_string()).unwrap_or_default();
                Some((error.to_string(), path, error.depth() as u64, false, false))
            }
        };
        Ok(entries.filter_map(describe).collect())
    }

    /// Writes a document, or with a `key` only that value of the document in the file.
    fn write_document(
        &self,
        format: Format,
        value: &str,
        path: &str,
        key: Option<&str>,
    ) -> Result<()> {
        let mut document = json::parse(value).unwrap_or_else(|_| value.into());
        if let Some(key) = key {
            let is_there = self.path(path, Writing)?.exists();
            let mut whole = if is_there {
                format.parse(&self.read_text(path)?)?
            } else {
                serde_json::json!({})
            };
            json::set(&mut whole, key, document)?;
            document = whole;
        }
        self.write(path, format.print(&document)?.as_bytes())
    }

    /// The code of a contract, which is given by its name or by its artifact's file.
    fn artifact_code(&self, name: &str, is_deployed: bool) -> Result<Bytes> {
        let contracts = &self.hook.host.project.contracts;
        let of_file;
        let artifact = if name.ends_with(".json") {
            of_file = Artifact::read(&self.path(name, Read)?)?;
            of_file.as_ref().context("the file is no artifact")?
        } else {
            &contracts.named(name)?.artifact
        };
        ensure!(artifact.has_code(), "no bytecode for contract; is it abstract?");
        if is_deployed {
            artifact.runtime_code(&contracts.links)
        } else {
            artifact.creation_code(&contracts.links)
        }
    }
}

fn seconds(time: std::io::Result<SystemTime>) -> u64 {
    time.ok()
        .and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok())
        .map_or(0, |it| it.as_secs())
}

pub(super) fn register(table: &mut Table) {
    table.add("projectRoot", |cx, (): ()| {
        Ok(cx.hook.host.project.config.root.display().to_string())
    });
    table.add("getCode", |cx, (name,): (String,)| cx.artifact_code(&name, false));
    table.add("getDeployedCode", |cx, (name,): (String,)| cx.artifact_code(&name, true));

    table.add("exists", |cx, (path,): (String,)| Ok(cx.path(path, Read)?.exists()));
    table.add("isFile", |cx, (path,): (String,)| Ok(cx.path(path, Read)?.is_file()));
    table.add("isDir", |cx, (path,): (String,)| Ok(cx.path(path, Read)?.is_dir()));
    table.add("fsMetadata", |cx, (path,): (String,)| {
        let it = cx.path(&path, Read)?.metadata().context(path)?;
        let [modified, accessed, created] =
            [it.modified(), it.accessed(), it.created()].map(seconds);
        Ok((
            it.is_dir(),
            it.is_symlink(),
            it.len(),
            it.permissions().readonly(),
            modified,
            accessed,
            created,
        ))
    });
    table.add("readFile", |cx, (path,): (String,)| cx.read_text(&path));
    table.add("readFileBinary", |cx, (path,): (String,)| {
        read_bytes(&cx.path(path, Read)?).map(Bytes::from)
    });
    table.add("readLine", |cx, (path,): (String,)| cx.read_line(&path));
    table.add("closeFile", |cx, (path,): (String,)| {
        let path = cx.path(path, Read)?;
        cx.hook.cheats.read_offsets.remove(&path);
        Ok(())
    });
    table.add("readLink", |cx, (path,): (String,)| {
        let link = cx.hook.host.settings.permissions.check_link(&path, Read)?;
        Ok(link.read_link().context(path)?.display().to_string())
    });
    table.add("readDir", |cx, (path,): (String,)| cx.read_folder(&path, 1, false));
    table.add("readDir", |cx, (path, depth): (String, u64)| cx.read_folder(&path, depth, false));
    table.add("readDir", |cx, (path, depth, follows): (String, u64, bool)| {
        cx.read_folder(&path, depth, follows)
    });

    table.add("writeFile", |cx, (path, text): (String, String)| cx.write(&path, text.as_bytes()));
    table.add("writeFileBinary", |cx, (path, bytes): (String, Bytes)| cx.write(&path, &bytes));
    table.add("writeLine", |cx, (path, line): (String, String)| {
        let file = File::options().create(true).append(true).open(cx.path(&path, Writing)?);
        file.and_then(|mut file| file.write_all((line + "\n").as_bytes())).context(path)
    });
    table.add("copyFile", |cx, (from, to): (String, String)| {
        fs::copy(cx.path(&from, Read)?, cx.path(to, Writing)?).context(from)
    });
    table.add("createDir", |cx, (given, is_recursive): (String, bool)| {
        fs::DirBuilder::new()
            .recursive(is_recursive)
            .create(cx.path(&given, Writing)?)
            .context(given)
    });
    table.add("removeFile", |cx, (given,): (String,)| {
        let path = cx.hook.host.settings.permissions.check_link(&given, Writing)?;
        cx.hook.cheats.read_offsets.remove(&path);
        fs::remove_file(path).context(given)
    });
    table.add("removeDir", |cx, (given, is_recursive): (String, bool)| {
        let permissions = &cx.hook.host.settings.permissions;
        let path = permissions.check_link(&given, Writing)?;
        permissions.check_all_within(&path)?;
        if is_recursive { fs::remove_dir_all(path) } else { fs::remove_dir(path) }.context(given)
    });
    for (name, format) in [("writeJson", Format::Json), ("writeToml", Format::Toml)] {
        table.add(name, move |cx, (value, path): (String, String)| {
            cx.write_document(format, &value, &path, None)
        });
        table.add(name, move |cx, (value, path, key): (String, String, String)| {
            cx.write_document(format, &value, &path, Some(&key))
        });
    }
}
