//! The examples, and the manifests, links and flags in the manual.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::validate::zaffre;

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).collect()
}

fn pages() -> Vec<PathBuf> {
    let files = ["docs", "."].into_iter().flat_map(files_in);
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The first group of each match.
fn captured<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

pub fn yaml_blocks(page: &str) -> Vec<String> {
    page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

#[test]
fn every_example_is_in_the_binary_and_has_no_finding() {
    let (listed, examples) = (zaffre(&["example"], &[]).stdout, files_in("examples"));
    assert_eq!(listed.lines().count(), examples.len(), "{listed}");
    for path in examples {
        let printed = zaffre(&["example", path.file_stem().unwrap().to_str().unwrap()], &[]).stdout;
        assert_eq!(printed, read(&path));
        let run = zaffre(&["validate", "--strict", "-f", "a.yaml"], &[("a.yaml", &printed)]);
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""), "{}", path.display());
    }
}

/// A block that does not begin with `apiVersion` is an excerpt.
#[test]
fn every_manifest_in_the_manual_is_valid() {
    let mut count = 0;
    for page in pages() {
        for block in yaml_blocks(&read(&page)).iter().filter(|block| block.trim_start().starts_with("apiVersion:")) {
            let run = zaffre(&["validate", "-f", "a.yaml"], &[("a.yaml", block)]);
            assert_eq!(run.code, Some(0), "{}:\n{}", page.display(), run.stderr);
            count += 1;
        }
    }
    assert!(count > 5, "only {count} manifests were found");
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let anchor_of = |heading: &str| {
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
        heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")
    };
    for page in pages() {
        for link in captured(r"\]\(([^):]+)\)", &read(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || captured("(?m)^#+ (.*)", &read(&target)).into_iter().any(|it| anchor_of(it) == anchor);
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn every_flag_of_every_command_is_in_the_manual() {
    let manual: String = files_in("docs").into_iter().map(read).collect();
    let (documented, overview) = (captured("(--[a-z-]+)", &manual), zaffre(&["-h"], &[]).stdout);
    let commands = captured("(?m)^  ([a-z]+)  ", &overview);
    assert!(commands.contains(&"run"), "{overview}");
    for command in commands.into_iter().filter(|command| *command != "help") {
        for flag in captured("(?m)^  (?:-[a-zA-Z], |    )(--[a-z-]+)", &zaffre(&[command, "-h"], &[]).stdout) {
            assert!(documented.contains(&flag), "zaffre {command} {flag}");
        }
    }
}
