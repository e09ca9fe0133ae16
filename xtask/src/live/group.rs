//! The throwaway resource group. It is deleted only while it bears the mark of this run.

use anyhow::{Context as _, ensure};
use serde_json::json;
use zaffre_arm::Session;
use zaffre_command::terminal;
use zaffre_model::ArmId;

use super::client::{Client, Condition, Resource};

const MARK: &str = "zaffre-live";

pub(super) struct Group {
    pub client: Client,
    /// Random, and short enough for the name of a storage account.
    pub unique: String,
    resource: Resource,
}

impl Group {
    /// Chooses a name, and sends nothing.
    pub fn new(session: Session) -> anyhow::Result<Self> {
        let unique = format!("{:016x}", fastrand::u64(..));
        let subscription = ArmId::of_subscription(session.subscription())?;
        let id = ArmId::build(Some(&subscription), "Microsoft.Resources/resourceGroups", &format!("{MARK}-{unique}"))?;
        Ok(Self { client: Client { session, group: id.clone() }, unique, resource: Resource::new(id)? })
    }

    /// A PUT would take over a group that exists, since groups know no preconditions.
    pub async fn check_name_is_free(&self) -> anyhow::Result<()> {
        let found = self.client.find(&self.resource).await.context("cannot read the subscription")?;
        ensure!(found.is_none(), "{} exists already, and is left alone", self.resource.id);
        Ok(())
    }

    pub async fn create(&self, location: &str) -> anyhow::Result<()> {
        terminal::note(format_args!("Creating {}", self.resource.id));
        let body = json!({ "location": location, "tags": { MARK: self.unique } });
        let created = async { self.client.put(&self.resource, &body, Condition::Always).await?.needed() };
        created.await.context("cannot create the group")
    }

    /// It looks first, since a create that has failed may or may not have left a group.
    pub async fn delete(&self) -> anyhow::Result<()> {
        let Some(found) = self.client.find(&self.resource).await? else { return Ok(()) };
        ensure!(found.body["tags"][MARK] == self.unique, "it lacks the tag of this run, so look at it first");
        terminal::note(format_args!("Deleting {}", self.resource.id));
        self.client.delete(&self.resource, Condition::Always).await?.needed()
    }

    pub fn command_to_delete(&self) -> String {
        format!(
            "az group delete --subscription {} --name {}",
            self.client.session.subscription(),
            self.resource.id.name()
        )
    }
}
