//! `zaffre render`: the requests that manifests stand for.

use std::borrow::Cow;
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;
use serde_json::Value;
use zaffre_command::terminal;
use zaffre_files::{Findings, Rendered, Resource, expand};
use zaffre_model::{Desired, KNOWN_LATER, Secrets};

use crate::flags::Files;

const EXAMPLES: &str = "\
Examples:
  zaffre render -f manifests/
  kustomize build . | zaffre render -f - -o json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
    /// Print the values that come from Secrets instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Yaml,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(skip)]
    position: usize,
    api_version: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    request: Request<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    path: &'a str,
    api_version: &'a str,
    body: Cow<'a, Value>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut findings = Findings::default();
    let contents = args.files.source().render(&mut findings);
    let expanded = contents.as_ref().map(|contents| expand(&contents.provisions, &mut findings)).unwrap_or_default();
    let rendered = contents.iter().flat_map(|contents| &contents.rendered);
    let mut entries: Vec<_> = rendered.map(|one| entry(one, args.show_secrets, &mut findings)).collect();
    for (resource, desired) in &expanded {
        let is_plain = args.show_secrets || desired.secrets == Secrets::default();
        let masked = (!is_plain).then(|| zaffre_plan::masked(&desired.body, &desired.secrets));
        entries.push(Entry::new(resource, desired, masked.map_or(Cow::Borrowed(&desired.body), Cow::Owned)));
    }
    entries.sort_by_key(|entry| entry.position);
    crate::show::note_findings(&findings);
    if !findings.errors.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    terminal::print(match args.output {
        Format::Json => terminal::json(&entries)?,
        Format::Yaml => yaml(&entries)?,
    })?;
    // The process ends here, and freeing a large input piece by piece would take a tenth of its time.
    std::mem::forget(entries);
    std::mem::forget(expanded);
    std::mem::forget(contents);
    Ok(ExitCode::SUCCESS)
}

fn entry<'a>(Rendered { resource, recipe }: &'a Rendered, shows_secrets: bool, findings: &mut Findings) -> Entry<'a> {
    let desired = recipe.preview();
    let mut body = if shows_secrets { desired.body.clone() } else { recipe.masked_body() };
    findings.warnings.extend(resource.unknown.iter().map(|unknown| resource.say(unknown)));
    let why = if resource.unknown.is_empty() { "only Azure can" } else { "the files do not" };
    for pointer in recipe.known_later() {
        findings.warnings.push(resource.say(format!("{pointer} is left out, since {why} tell its value")));
    }
    if !desired.id.is_known() {
        findings.warnings.push(resource.say("its path is incomplete, since only Azure can tell a name in it"));
    }
    if let Some(fields) = body.as_object_mut().filter(|_| desired.id.name() == KNOWN_LATER) {
        fields.remove("name");
    }
    Entry::new(resource, desired, Cow::Owned(body))
}

impl<'a> Entry<'a> {
    fn new(resource: &'a Resource, desired: &'a Desired, body: Cow<'a, Value>) -> Self {
        Self {
            position: resource.position,
            api_version: resource.manifest.api_version(),
            kind: resource.manifest.kind(),
            namespace: resource.namespace(),
            name: resource.name(),
            request: Request { path: desired.id.as_str(), api_version: &desired.api_version, body },
        }
    }
}

fn yaml(entries: &[Entry]) -> anyhow::Result<String> {
    let text = serde_saphyr::to_string(&entries).context("cannot write YAML")?;
    // The library leaves the marks that reorder text as they are. JSON is YAML too, and can escape them.
    if text.contains(|character| character != '\t' && terminal::drives_terminal(character)) {
        terminal::json(&entries)
    } else {
        Ok(text)
    }
}
