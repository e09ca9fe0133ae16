//! The generated files as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde_json::json;
use walkdir::WalkDir;

use super::fixture::{KITE, RESOURCE_GROUP, Types};
use crate::catalog::{GENERATED, Library, Overlay, derive, library, naming, typed_kinds};
use crate::repository;

#[test]
fn a_newer_version_adds_only_what_differs() {
    let mut types = Types::default();
    let text = types.string();
    let old_tail = types.object("Tail", &json!({"colour": text}));
    let new_tail = types.object("Tail", &json!({"colour": text}));
    types.resource("kites@2024-01-01", RESOURCE_GROUP, &json!({"tail": old_tail}));
    types.resource("kites@2025-01-01", RESOURCE_GROUP, &json!({"tail": new_tail, "wood": text}));
    let overlay = format!("kinds: {{Kite: {{{KITE}}}}}");
    let before = types.generate(&overlay).unwrap();
    let after = types.generate(&overlay.replace("[v20240101]", "[v20240101, v20250101]")).unwrap();

    for (before, after) in [(before.kinds_file(), after.kinds_file()), (before.arm_file(), after.arm_file())] {
        let mut kept = after.lines();
        assert!(before.lines().all(|line| kept.any(|other| other == line)), "{before}\n{after}");
        assert!(after.contains("wood string") && !after.contains("Tail@2025"), "{after}");
    }
}

/// Takes out the versions that have no type file. Returns the files that they would be written to.
fn keep_defined(overlay: &mut Overlay, library: &Library) -> BTreeSet<String> {
    let mut partial = BTreeSet::new();
    for (stem, group) in &mut overlay.groups {
        for kind in group.kinds.values_mut() {
            let is_defined = |version: &String| {
                let api_version = naming::api_version(version).unwrap();
                library.find(&kind.arm_type, kind.borrow.get(&api_version).unwrap_or(&api_version)).unwrap().is_some()
            };
            let (defined, lacking): (Vec<_>, Vec<_>) = kind.versions.iter().cloned().partition(is_defined);
            (kind.versions, kind.is_partial) = (defined, !lacking.is_empty());
            if kind.is_partial {
                partial.insert(format!("{GENERATED}/kinds/{}.txt", naming::group(stem)));
                partial.insert(format!("{GENERATED}/arm/{}.txt", naming::provider(&kind.arm_type)));
            }
        }
        group.kinds.retain(|_, kind| !kind.versions.is_empty());
    }
    partial
}

/// The lines of each block of a file, by its heading.
fn blocks(file: &str) -> BTreeMap<&str, Vec<&str>> {
    let blocks = file.split("\n\n").skip(1).map(str::lines);
    blocks.map(|mut lines| (lines.next().unwrap(), lines.collect())).collect()
}

/// Compares a file with one that has more versions, and so may have other ids for the same objects.
struct Pair<'a> {
    part: BTreeMap<&'a str, Vec<&'a str>>,
    whole: BTreeMap<&'a str, Vec<&'a str>>,
    /// Objects recurse, so those that are being compared are taken to be equal.
    met: BTreeSet<(String, String)>,
}

impl Pair<'_> {
    /// The heading of a kind or a resource that the whole lacks or has otherwise.
    fn difference(part: &str, whole: &str) -> Option<String> {
        let mut pair = Pair { part: blocks(part), whole: blocks(whole), met: BTreeSet::new() };
        let first_word = |line: &str| line.split_whitespace().next().map(str::to_owned);
        let mut tops = blocks(part).into_iter().filter(|(heading, _)| !heading.starts_with("object "));
        let found = tops.find(|(heading, lines)| {
            let mut others = pair.whole.get(heading).cloned().unwrap_or_default();
            if heading.starts_with("kind ") {
                others.retain(|other| lines.iter().any(|line| first_word(line) == first_word(other)));
            }
            !pair.same_lines(lines, &others)
        });
        found.map(|(heading, _)| heading.to_owned())
    }

    fn same_lines(&mut self, left: &[&str], right: &[&str]) -> bool {
        let (left, right) = (left.join(" \n "), right.join(" \n "));
        let (left, right): (Vec<_>, Vec<_>) = (left.split(' ').collect(), right.split(' ').collect());
        left.len() == right.len() && left.into_iter().zip(right).all(|(left, right)| self.same_word(left, right))
    }

    fn same_word(&mut self, left: &str, right: &str) -> bool {
        let split = |word: &str| {
            let id = word.rsplit('=').next().unwrap().trim_matches(['[', ']', '{', '}']);
            (format!("object {id}"), word.replace(id, ""))
        };
        let ((left_id, left_rest), (right_id, right_rest)) = (split(left), split(right));
        match (self.part.get(&*left_id).cloned(), self.whole.get(&*right_id).cloned()) {
            (Some(left), Some(right)) => {
                left_rest == right_rest && (!self.met.insert((left_id, right_id)) || self.same_lines(&left, &right))
            }
            _ => left == right,
        }
    }
}

#[test]
fn a_part_is_compared_by_the_content_of_its_objects() {
    let part = "#\n\nkind Kite\n  v2 spec=Kite@2\n\nobject Kite@2\n  tails [Kite@2]\n  wood string\n";
    let whole = part.replace("@2", "@1").replace("  v2", "  v1 spec=Kite@1\n  v2");
    assert_eq!(Pair::difference(part, &whole), None);
    for (old, new) in [("wood string", "wood integer"), ("[Kite@1]", "Kite@1"), ("v2", "v3"), ("string", "string x")] {
        assert_eq!(Pair::difference(part, &whole.replace(old, new)).as_deref(), Some("kind Kite"), "{new}");
    }
}

/// The reference has only some type files. A file that needs others is checked as far as those go.
#[test]
#[ignore = "needs ../shared/reference"]
fn the_committed_files_are_what_the_generator_writes() {
    let reference = std::env::var_os("ZAFFRE_REFERENCE");
    let reference = reference.map_or_else(|| repository().join("../shared/reference"), PathBuf::from);
    let library = library(repository(), &reference.join("arm-types")).unwrap();
    let mut overlay = Overlay::read(&repository().join("xtask/overlay")).unwrap();
    let (mut partial, mut typed) = (keep_defined(&mut overlay, &library), typed_kinds(repository()).unwrap());
    typed.0.retain(|_, row| {
        let is_defined = row.api_versions.iter().all(|version| library.get(&row.arm_type, version).is_ok());
        partial.extend((!is_defined).then(|| format!("{GENERATED}/arm/{}.txt", naming::provider(&row.arm_type))));
        is_defined
    });
    let files = derive(repository(), &overlay, &typed, &library, &reference.join("capz/crds")).unwrap();

    for (path, text) in &files {
        let committed = fs::read_to_string(repository().join(path)).unwrap_or_default();
        let is_list = !path.starts_with(&format!("{GENERATED}/kinds/")) && !path.contains("/arm/");
        let difference = if partial.contains(path) {
            Pair::difference(text, &committed)
        } else if is_list && !partial.is_empty() {
            let rows: Vec<_> = committed.lines().map(words).collect();
            let mut lines = text.lines().filter(|line| !line.starts_with("zaffre serves"));
            lines.find(|line| !rows.iter().any(|row| words(line).is_subset(row))).map(str::to_owned)
        } else {
            (committed != *text).then(|| "its text".to_owned())
        };
        assert_eq!(difference, None, "{path} is out of date; run `cargo xtask catalog`");
    }
    let committed = WalkDir::new(repository().join(GENERATED)).into_iter().map(Result::unwrap);
    let generated: BTreeSet<_> = files.keys().chain(&partial).filter(|path| path.starts_with(GENERATED)).collect();
    assert_eq!(committed.filter(|entry| entry.file_type().is_file()).count(), generated.len());
}

fn words(line: &str) -> BTreeSet<&str> {
    line.split([' ', ',']).filter(|word| !word.is_empty()).collect()
}

#[test]
fn the_catalog_and_its_page_have_the_versions_of_the_overlay() {
    let overlay = Overlay::read(&repository().join("xtask/overlay")).unwrap();
    let (mut kinds, mut versions) = (0, 0);
    for (stem, group) in &overlay.groups {
        for (name, kind) in &group.kinds {
            let served = zaffre_catalog::kind(&naming::group(stem), name).expect(name).versions;
            let served: BTreeSet<_> = served.iter().map(|version| version.name).collect();
            assert_eq!(served, kind.versions.iter().map(String::as_str).collect(), "{stem}/{name}");
            (kinds, versions) = (kinds + 1, versions + served.len());
        }
    }
    let counts = format!("{kinds} kinds in {} groups, at {versions} versions", overlay.groups.len());
    assert!(fs::read_to_string(repository().join("docs/kinds.md")).unwrap().contains(&counts), "{counts}");
}
