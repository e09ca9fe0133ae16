//! `zaffre crds`: prints CRDs, or their JSON Schema.

mod json_schema;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use serde_json::Value;
use zaffre_catalog::{Contract, ContractChoice, Kind, KindName, Pattern, crd, kind_names, typed};
use zaffre_command::terminal;

const EXAMPLES: &str = "\
Examples:
  zaffre crds --crd-pattern 'network.azure.com/*' --admission-policies | kubectl apply --server-side -f -
  zaffre crds --list --crd-pattern 'Microsoft.Relay/*'
  zaffre crds -o jsonschema > zaffre.schema.json
  zaffre crds -o jsonschema --output-dir schemas";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kinds to print, as globs on <group>/<Kind> separated by `;` [default: all but the typed kinds]
    #[arg(long, value_name = "PATTERN")]
    crd_pattern: Option<Pattern>,
    /// The Cluster API contract that the CRDs declare: v1beta1 or v1beta2. With no cluster to ask, auto is v1beta1
    #[arg(long, value_name = "CONTRACT", default_value = "auto")]
    provider_contract: ContractChoice,
    /// Also print the admission policies that refuse mistakes and keep fixed fields from changing
    #[arg(long)]
    admission_policies: bool,
    /// Print only a line for each kind, with its ARM type and versions [default: also the typed kinds]
    #[arg(long, conflicts_with_all = ["admission_policies", "output", "output_dir"])]
    list: bool,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
    /// Write each version's JSON Schema to GROUP/KIND_VERSION.json in this folder
    #[arg(long, value_name = "FOLDER")]
    output_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Jsonschema,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let kinds: Vec<_> = match &args.crd_pattern {
        Some(pattern) if pattern.is_empty() => bail!("--crd-pattern is empty; leave it out to print every CRD"),
        Some(pattern) => {
            for glob in pattern.unmatched() {
                terminal::note(format_args!("warning: {glob:?} matches no kind"));
            }
            pattern.kinds().collect()
        }
        None if args.list => kind_names().iter().chain(typed::groups().flat_map(|it| typed::names_in(&it))).collect(),
        None => kind_names().iter().collect(),
    };
    let kinds: Vec<_> = kinds.into_iter().map(KindName::load).collect();
    match (args.output, &args.output_dir) {
        _ if args.list => kinds.into_iter().try_for_each(print_line)?,
        (Format::Yaml, Some(_)) => bail!("--output-dir needs -o jsonschema"),
        (Format::Yaml, None) => print_yaml(&kinds, args)?,
        (Format::Jsonschema, _) if args.admission_policies => bail!("--admission-policies needs -o yaml"),
        (Format::Jsonschema, None) => terminal::print(format_args!("{}\n", json_schema::of_all(&kinds)))?,
        (Format::Jsonschema, Some(root)) => kinds.into_iter().try_for_each(|kind| write_schemas(kind, root))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print_line(kind: &Kind) -> anyhow::Result<()> {
    let versions: Vec<_> = kind.versions.iter().map(|version| version.name).collect();
    let arm_type = if kind.arm_type.is_empty() { "-" } else { kind.arm_type };
    terminal::print(format_args!("{}/{} {arm_type} {}\n", kind.group, kind.name, versions.join(",")))
}

fn print_yaml(kinds: &[&Kind], args: &Args) -> anyhow::Result<()> {
    let print = |object: &Value| terminal::print(format_args!("---\n{}", serde_saphyr::to_string(object)?));
    let contract = match args.provider_contract {
        ContractChoice::Fixed(contract) => contract,
        ContractChoice::Auto => Contract::automatic(None, []),
    };
    kinds.iter().try_for_each(|kind| print(&crd::definition(kind, contract)))?;
    let policies = crd::admission_policies(kinds.iter().copied());
    if args.admission_policies || policies.is_empty() {
        return policies.iter().flat_map(|policy| &policy.objects).try_for_each(print);
    }
    terminal::print(format_args!("# --admission-policies adds the policies that keep fixed fields from changing.\n"))
}

fn write_schemas(kind: &Kind, root: &Path) -> anyhow::Result<()> {
    let folder = root.join(kind.group);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    kind.versions.iter().try_for_each(|version| {
        let file = folder.join(format!("{}_{}.json", kind.name.to_lowercase(), version.name));
        let text = format!("{:#}\n", json_schema::of_one(kind, version));
        fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))
    })
}
