//! `zaffre tree`: what owns and uses what in a cluster, and what holds things up.

mod watch;

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use serde_json::Value;
use zaffre_command::runtime;
use zaffre_command::terminal::{self, Screen};
use zaffre_kube::Served;
use zaffre_object::ApiError;
use zaffre_pass::settings::parse_namespace;

use crate::flags::Connection;
use crate::tree::{Outline, Sight, Target};

const EXAMPLES: &str = "\
Examples:
  zaffre tree -n shop
  zaffre tree cluster/oak --watch
  zaffre tree virtualnetworks.network/hub -o mermaid";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show only these objects, with their owners and dependants
    #[arg(value_name = "KIND[/NAME]")]
    kind: Option<String>,
    /// The name, if it is not given with the kind
    name: Option<String>,
    /// The namespace [default: the context's]
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Show the tree again whenever it changes
    #[arg(short, long)]
    watch: bool,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Mermaid,
}

/// The objects of one kind, or why they could not be listed.
type Listing<'a> = Result<Vec<&'a Value>, String>;

struct View {
    kinds: Vec<Served>,
    namespace: Option<String>,
    target: Option<Target>,
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    runtime::block_on(async {
        let server = args.connection.server().await?;
        let kinds = zaffre_kube::served_kinds(&server).await?;
        ensure!(!kinds.is_empty(), "the cluster has no CRD of zaffre or Cluster API; is this the right context?");
        let target = args.kind.map(|kind| Target::parse(&kind, args.name.as_deref(), &kinds)).transpose()?;
        let namespace = args.namespace.unwrap_or_else(|| server.client().default_namespace().to_owned());
        let view = View { kinds, namespace: (!args.all_namespaces).then_some(namespace), target, format: args.output };
        if args.watch {
            return watch::follow(server.client(), &view).await.map(|()| ExitCode::SUCCESS);
        }
        let lists = zaffre_kube::list_each(&server, &view.kinds, view.namespace.as_deref(), None).await;
        let listings = lists.iter().map(|list| list.as_ref().map(Vec::from_iter).map_err(explain));
        view.show(&listings.collect::<Vec<_>>())
    })
}

fn explain(error: &ApiError) -> String {
    // The server's own message names the kind, which would keep equal refusals apart.
    if error.has_status(&[403]) { "forbidden".to_owned() } else { error.to_string() }
}

impl View {
    fn show(&self, listings: &[Listing]) -> anyhow::Result<ExitCode> {
        let warnings = self.warnings(listings);
        ensure!(listings.iter().any(Result::is_ok), "{}", warnings.join("; "));
        for warning in warnings {
            terminal::tell(format_args!("warning: {warning}"));
        }
        match self.draw(listings) {
            Some(tree) => terminal::print(tree)?,
            None if self.target.as_ref().is_some_and(Target::is_named) => bail!("{}", self.nothing_found()),
            None => terminal::tell(self.nothing_found()),
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Takes a listing for each of the kinds.
    fn draw(&self, listings: &[Listing]) -> Option<String> {
        let mut sight = Sight { namespace: self.namespace.as_deref(), ..Sight::default() };
        for (Served { resource, .. }, listing) in self.kinds.iter().zip(listings) {
            match listing {
                Ok(objects) => sight.objects.extend(objects),
                Err(_) => sight.unread.push((&resource.group, &resource.kind)),
            }
        }
        let outline = Outline::of(&sight, self.target.as_ref());
        (!outline.is_empty()).then(|| match self.format {
            Format::Text => outline.text(Screen::of(&std::io::stdout())),
            Format::Mermaid => outline.mermaid(),
        })
    }

    fn nothing_found(&self) -> String {
        let what = self.target.as_ref().map_or("objects of zaffre or Cluster API".to_owned(), Target::to_string);
        let place = self.namespace.as_ref().map_or("any namespace".to_owned(), |name| format!("namespace {name}"));
        format!("found no {what} in {place}")
    }

    /// One for each way in which lists have failed.
    fn warnings(&self, listings: &[Listing]) -> Vec<String> {
        let mut failures = BTreeMap::<_, Vec<_>>::new();
        for (kind, listing) in self.kinds.iter().zip(listings) {
            if let Err(why) = listing {
                failures.entry(why).or_default().push(&kind.resource);
            }
        }
        let warning = |(why, kinds): (_, Vec<&kube::api::ApiResource>)| {
            let others = match kinds.len() - 1 {
                0 => String::new(),
                1 => " and 1 other kind".to_owned(),
                count => format!(" and {count} other kinds"),
            };
            format!("cannot list {}.{}{others}: {why}", kinds[0].plural, kinds[0].group)
        };
        failures.into_iter().map(warning).collect()
    }
}
