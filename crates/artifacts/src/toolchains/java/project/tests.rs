use std::fs;

use super::*;

/// Writes the files, and reads the first. Each project is its devpack, contract, sources and used sources.
fn read_files(files: &[(&str, &str)]) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().canonicalize()?;
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, text)?;
    }
    let list = |paths: &[PathBuf]| {
        let relative = paths.iter().map(|it| it.strip_prefix(&root).unwrap().display().to_string());
        relative.collect::<Vec<_>>().join(",").replace('\\', "/")
    };
    let show = |it: &Project| {
        let [devpack, contract] =
            [&it.devpack, &it.contract].map(|it| it.as_deref().unwrap_or("-"));
        format!("{devpack} {contract} {} {}", list(&it.sources), list(&it.used_sources))
            .trim_end()
            .to_owned()
    };
    Ok(read(&root.join(files[0].0))?.iter().map(show).collect())
}

#[test]
fn gradle_gives_the_version_however_it_is_written() {
    let catalog = "[versions]\nneow3j = '3.17.1'\n[libraries]\nneow3j-devpack = { module = 'io.neow3j:devpack', version.ref = 'neow3j' }\nother = 'a:b:1'\n[bundles]\nneo = ['neow3j-devpack', 'other']\n[plugins]\nneo = { id = 'io.neow3j.gradle-plugin', version.ref = 'neow3j' }";
    for script in [
        "dependencies { implementation 'a:b:1',\r\n 'io.neow3j:devpack:3.17.1' // 'io.neow3j:devpack:3.1'\r\n}",
        "dependencies\n{\n/* api 'io.neow3j:devpack:3.1' */ api(\"io.neow3j:devpack:3.17.1\") { exclude group: 'x' } }",
        "dependencies { compile group: 'io.neow3j', name: 'devpack', version: '3.17.1' }",
        "dependencies { implementation(group = \"io.neow3j\", name = \"devpack\", version = given) }",
        "ext { v = '3.17.1' }\ndependencies { implementation \"io.neow3j:devpack:$v\" }",
        "ext.versions = [\n a: '1',\n neo: '3.17.1'\n]\ndependencies { implementation \"io.neow3j:devpack:${versions.neo}\" }",
        "def v = findProperty('absent') ?: '3.17.1'\ndependencies { implementation 'io.neow3j:devpack:' + v }",
        "val v: String = \"3.17.1\"\ndependencies { implementation(\"io.neow3j:devpack:$v\") }",
        "val v by extra(\"3.17.1\")\ndependencies { implementation(\"io.neow3j:devpack:${rootProject.extra[\"v\"]}\") }",
        "extra.apply { set(\"v\", \"3.17.1\") }\nval v: String by extra\ndependencies { api(\"io.neow3j:devpack:$v\") }",
        "val given: String by project\ndependencies { implementation(\"io.neow3j:devpack:$given\") }",
        "dependencies { implementation \"io.neow3j:devpack:${project.property('given')}\" }",
        "dependencies { implementation(\"io.neow3j:devpack:${Versions.NEO}\") }",
        "apply from: \"$rootDir/gradle/more.gradle\"\ndependencies { implementation \"io.neow3j:devpack:$applied\" }",
        "dependencies { implementation libs.neow3j.devpack }",
        "dependencies { implementation(libs.bundles.neo) }",
        "dependencies { implementation(\"io.neow3j:devpack:${libs.versions.neow3j.get()}\") }",
        "plugins { alias(libs.plugins.neo) }",
        "plugins { id(\"io.neow3j.gradle-plugin\") version \"3.17.1\" }",
        "plugins { id 'io.neow3j.gradle-plugin' version '3.24.1' }\ndependencies { api 'io.neow3j:devpack:3.17.1' }",
    ] {
        let found = read_files(&[
            ("build.gradle", script),
            ("gradle.properties", "# given=1\ngiven = 3.17.1\r\n"),
            ("gradle/libs.versions.toml", catalog),
            ("gradle/more.gradle", "ext.applied = '3.17.1'"),
            (
                "buildSrc/src/main/kotlin/Versions.kt",
                "object Versions { const val NEO = \"3.17.1\" }",
            ),
        ]);
        assert_eq!(found.unwrap(), ["3.17.1 - src/main/java"], "{script}");
    }
}

#[test]
fn a_version_that_only_running_gradle_could_tell_is_not_guessed() {
    for script in [
        "dependencies { implementation \"io.neow3j:devpack:${System.getenv('V')}\" }",
        "def v = '3.17.1'\nif (old) { v = '3.15.0' }\ndependencies { implementation \"io.neow3j:devpack:$v\" }",
        "dependencies { if (old) { api 'io.neow3j:devpack:3.15.0' } else { api 'io.neow3j:devpack:3.17.1' } }",
    ] {
        let found = read_files(&[("build.gradle", script)]).unwrap().remove(0);
        let error = super::super::release::resolve(found.split(" - ").next().unwrap()).unwrap_err();
        assert!(error.to_string().contains("--framework"), "{script}");
    }
}

#[test]
fn gradle_names_the_contract_and_the_folders() {
    for (script, expected) in [
        ("neow3jCompiler { className = 'a.B' }", "- a.B src/main/java"),
        ("neow3jCompile {\n className \"a.B\"\n}", "- a.B src/main/java"),
        ("neow3jCompiler.className.set(\"a.B\")", "- a.B src/main/java"),
        (
            "neow3jCompiler { className = project.hasProperty('c') ? project.c : 'a.B' }",
            "- a.B src/main/java",
        ),
        ("neow3jCompiler { className = System.getProperty('className') }", "- - src/main/java"),
        (
            "sourceSets { main { java { srcDirs = ['code'] } }\n deploy { java.srcDirs = ['no'] } }",
            "- - code",
        ),
        ("sourceSets[\"main\"].java.srcDir(\"$projectDir/more\")", "- - src/main/java,more"),
    ] {
        assert_eq!(read_files(&[("build.gradle", script)]).unwrap(), [expected], "{script}");
    }
}

#[test]
fn gradle_subprojects_inherit_from_the_root_and_use_each_other() {
    let mut files = [
        (
            "settings.gradle",
            "include 'token', ':my-lib'\nproject(':my-lib').projectDir = file('libs/mine')",
        ),
        ("token/build.gradle.kts", "dependencies { implementation(projects.myLib) }"),
        (
            "build.gradle",
            "ext.v = '3.20.1'\nsubprojects { dependencies { api \"io.neow3j:devpack:$v\" } }\nproject(':token') { neow3jCompiler { className = 'T' } }",
        ),
    ];
    let token = "3.20.1 T token/src/main/java libs/mine/src/main/java";
    assert_eq!(
        read_files(&files).unwrap(),
        ["- - src/main/java", token, "3.20.1 - libs/mine/src/main/java"]
    );
    files.swap(0, 1);
    assert_eq!(read_files(&files).unwrap(), [token]);
}

#[test]
fn maven_modules_inherit_properties_and_managed_versions() {
    let parent = "<parent><groupId>g</groupId><artifactId>all</artifactId></parent>";
    let devpack = "<groupId>io.neow3j</groupId><artifactId>devpack</artifactId>";
    let all = format!(
        "<project xmlns='http://maven.apache.org/POM/4.0.0'><groupId>g</groupId><artifactId>all</artifactId>
         <properties><series>3.16</series><neo>${{series}}.0</neo></properties>
         <modules><module>token</module><module>lib</module></modules>
         <dependencyManagement><dependencies><dependency>{devpack}<version>${{neo}}</version></dependency></dependencies></dependencyManagement></project>"
    );
    let token = format!(
        "<project>{parent}<artifactId>token</artifactId><properties><series> 3.15 </series></properties>
         <dependencies><dependency>{devpack}</dependency><dependency><groupId>${{project.groupId}}</groupId><artifactId>lib</artifactId></dependency></dependencies></project>"
    );
    let lib = format!(
        "<project>{parent}<artifactId>lib</artifactId><build><sourceDirectory>${{basedir}}\\code</sourceDirectory></build></project>"
    );
    let mut files = [("pom.xml", &*all), ("token/pom.xml", &token), ("lib/pom.xml", &lib)];
    let expected = "3.15.0 - token/src/main/java lib/code";
    assert_eq!(read_files(&files).unwrap(), ["- - src/main/java", expected, "- - lib/code"]);
    files.swap(0, 1);
    assert_eq!(read_files(&files).unwrap(), [expected]);
}

#[test]
fn circular_and_deeply_nested_builds_end() {
    let own_parent = "<project><artifactId>a</artifactId><parent><artifactId>a</artifactId><relativePath>.</relativePath></parent></project>";
    assert!(
        read_files(&[("pom.xml", own_parent)]).unwrap_err().to_string().contains("its own parent")
    );
    let own_module = "<project><modules><module>.</module></modules><properties><a>${a}${a}</a></properties><build><sourceDirectory>x${a}</sourceDirectory></build></project>";
    assert_eq!(read_files(&[("pom.xml", own_module)]).unwrap().len(), 1);
    for piece in ["a {", "def a = (", "def a = \"$a$a$a\"\n", "\"${"] {
        let script = format!("def a = 'x'\n{}", piece.repeat(20_000));
        assert_eq!(read_files(&[("build.gradle", &script)]).unwrap(), ["- - src/main/java"]);
    }
}
