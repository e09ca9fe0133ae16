//! Tests what zaffre assumes of Azure and no recording confirms, in a resource group that exists only meanwhile.
//!
//! ```text
//! create the group ─┬─ samples: preconditions, a body sent back, then lists ─┬─> delete the group ─> table
//!                   └─ the shared zone's races ──────────────────────────────┘
//! ```

mod client;
mod difference;
mod group;
mod lists;
mod samples;
mod table;
mod writes;
mod zone;

use std::collections::BTreeSet;

use anyhow::{Context as _, anyhow, ensure};
use futures::future::join_all;
use zaffre_command::{runtime, sign_in, terminal};

use self::client::Client;
use self::group::Group;
use self::samples::{Sample, Words};
use self::table::{Table, Topic};

#[derive(clap::Args)]
pub struct Options {
    /// The subscription to create resources in. Neither the environment nor the Azure CLI can stand in for this flag.
    #[arg(long, value_name = "ID")]
    subscription: uuid::Uuid,
    /// The region of the resources.
    #[arg(long, default_value = "westeurope")]
    location: String,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    // The error may quote Azure.
    try_to_run(options).map_err(|error| anyhow!(terminal::escape_line(&format!("{error:#}"))))
}

fn try_to_run(options: &Options) -> anyhow::Result<()> {
    let session = sign_in::session(Some(&options.subscription.to_string()))?;
    let (group, table) = (Group::new(session)?, Table::default());
    let ending = runtime::block_on(async {
        let interrupted = runtime::interrupted()?;
        group.check_name_is_free().await?;
        // The create is never cut short, since it could then arrive after the cleaning.
        let tested = match group.create(&options.location).await {
            Ok(()) => tokio::select! {
                biased;
                () = interrupted => Err(anyhow!("interrupted")),
                tested = test(&group, &options.location, &table) => tested,
            },
            Err(error) => Err(error),
        };
        if let Err(error) = &tested {
            terminal::note(terminal::escape_line(&format!("Stopping: {error:#}")));
        }
        let interrupted_again = runtime::interrupted()?;
        let cleaned = tokio::select! {
            () = interrupted_again => Err(anyhow!("interrupted")),
            cleaned = group.delete() => cleaned,
        };
        cleaned.with_context(|| format!("the group may be left; run `{}`", group.command_to_delete())).and(tested)
    });
    terminal::print(&table)?;
    ending?;
    ensure!(table.is_clear(), "not every assumption was seen to hold");
    Ok(())
}

async fn test(group: &Group, location: &str, table: &Table) -> anyhow::Result<()> {
    let (client, families) = (&group.client, samples::families()?);
    let words = Words { group: client.group.clone(), location, unique: &group.unique };
    let tried = join_all(families.iter().map(|family| of_family(client, family, &words, table)));
    let (made, ()) = tokio::join!(tried, zone::test(client, location, table));
    // Lists come last, since those of a subscription learn of a new resource late.
    for resource in made.iter().flatten() {
        lists::test(client, resource, table).await;
    }
    let sampled: BTreeSet<_> = families.iter().flatten().map(|sample| sample.arm_type.as_str()).collect();
    lists::name_the_untested(&sampled, table)
}

/// Gives the resources that it has made. Each may rest on those before it.
async fn of_family(client: &Client, family: &[Sample], words: &Words<'_>, table: &Table) -> Vec<client::Resource> {
    let (mut made, mut principal) = (Vec::new(), String::new());
    for sample in family {
        terminal::note(format_args!("Testing {}", sample.arm_type));
        let tested = async {
            let (resource, body) = sample.fill(words, &principal)?;
            let shown = writes::test(client, &resource, &body, table).await?;
            anyhow::Ok((resource, shown))
        };
        match tested.await {
            Ok((resource, shown)) => {
                if let Some(id) = shown["properties"]["principalId"].as_str() {
                    id.clone_into(&mut principal);
                }
                made.push(resource);
            }
            Err(error) => table.claim(Topic::Sample, &sample.arm_type, "can be created", "accepted").judge(Err(error)),
        }
    }
    made
}
