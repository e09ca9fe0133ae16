//! The examples, and the manifests in the manual.

use std::fs;
use std::path::{Path, PathBuf};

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
    for page in files_in("docs").into_iter().chain([in_repository("README.md")]) {
        for block in yaml_blocks(&read(&page)).iter().filter(|block| block.trim_start().starts_with("apiVersion:")) {
            let run = zaffre(&["validate", "-f", "a.yaml"], &[("a.yaml", block)]);
            assert_eq!(run.code, Some(0), "{}:\n{}", page.display(), run.stderr);
            count += 1;
        }
    }
    assert!(count > 5, "only {count} manifests were found");
}
