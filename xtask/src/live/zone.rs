//! The answers of Private DNS on which clusters that share a zone rely, in the order of a zone's life.

use serde_json::{Value, json};
use zaffre_command::terminal;
use zaffre_model::ArmId;

use super::client::Condition::{Always, IfAbsent, IfMatch};
use super::client::{Client, Outcome, Resource};
use super::lists;
use super::table::{Claim, Seen, Table, Topic};

const SUBJECT: &str = "A shared zone";
const ZONE: &str = "Microsoft.Network/privateDnsZones";
const LINKS: &str = "virtualNetworkLinks";
const CLUSTER_TAG: &str = "sigs.k8s.io_cluster-api-provider-azure_cluster_blue";
const STALE: &str = "PreconditionFailed";

struct Story<'a> {
    client: &'a Client,
    table: &'a Table,
    zone: Resource,
    networks: [Resource; 2],
}

pub(super) async fn test(client: &Client, location: &str, table: &Table) {
    terminal::note("Testing a shared zone");
    let told = async {
        let story = Story::begin(client, location, table).await?;
        story.of_the_zone().await?;
        story.of_records().await?;
        let link = story.of_links().await?;
        story.of_nested_zones().await?;
        story.of_the_end(&link).await
    };
    if let Err(error) = told.await {
        table.claim(Topic::Zone, SUBJECT, "The remaining tests can be prepared", "accepted").judge(Err(error));
    }
    let claim = table.claim(Topic::Zone, SUBJECT, "A VNet cannot link to two zones of one name", "BadRequest");
    claim.judge(Ok(Seen::skipped("that takes a second group")));
}

fn resource(owner: &ArmId, arm_type: &str, name: &str) -> anyhow::Result<Resource> {
    Resource::new(ArmId::build(Some(owner), arm_type, name)?)
}

fn child(zone: &Resource, collection: &str, name: &str) -> anyhow::Result<Resource> {
    resource(&zone.id, &format!("{ZONE}/{collection}"), name)
}

fn zone_body() -> Value {
    json!({ "location": "global", "tags": { CLUSTER_TAG: "owned" } })
}

fn record_body(owner: &str) -> Value {
    let addresses = json!([{ "ipv4Address": "10.0.0.100" }]);
    json!({ "properties": { "ttl": 300, "aRecords": addresses, "metadata": { "zaffreowner": owner } } })
}

fn link_body(network: &Resource) -> Value {
    let mut body = zone_body();
    body["properties"] = json!({ "registrationEnabled": false, "virtualNetwork": { "id": network.id.as_str() } });
    body
}

impl<'a> Story<'a> {
    async fn begin(client: &'a Client, location: &str, table: &'a Table) -> anyhow::Result<Self> {
        let network = |name| resource(&client.group, "Microsoft.Network/virtualNetworks", name);
        let networks = [network("blue")?, network("green")?];
        let body =
            json!({ "location": location, "properties": { "addressSpace": { "addressPrefixes": ["10.0.0.0/16"] } } });
        for network in &networks {
            client.put(network, &body, Always).await?.needed()?;
        }
        Ok(Self { client, table, zone: resource(&client.group, ZONE, "shared.internal")?, networks })
    }

    fn claim(&self, assumption: &'a str, expected: &'a str) -> Claim<'a> {
        self.table.claim(Topic::Zone, SUBJECT, assumption, expected)
    }

    /// Sends two creates at once, and gives the position of one that was accepted.
    async fn race(&self, assumption: &'a str, [one, other]: [(&Resource, Value); 2]) -> anyhow::Result<usize> {
        let (one, other) =
            tokio::join!(self.client.put(one.0, &one.1, IfAbsent), self.client.put(other.0, &other.1, IfAbsent));
        let outcomes = [one?, other?];
        let winners: Vec<_> = (0..2).filter(|at| matches!(outcomes[*at], Outcome::Accepted)).collect();
        let seen = Seen::new(winners.len() == 1, format!("{} and {}", outcomes[0], outcomes[1]));
        self.claim(assumption, "one accepted").judge(Ok(seen));
        winners.first().copied().ok_or_else(|| anyhow::anyhow!("neither of two creates was accepted"))
    }

    async fn is_listed(&self, list: &str, resource: &Resource) -> anyhow::Result<&'static str> {
        let items = self.client.list(&format!("{}/{list}", self.zone.id.url_path()), resource.api_version).await?;
        Ok(if lists::find(&items, resource).is_some() { "listed" } else { "not listed" })
    }

    async fn presence(&self, resource: &Resource) -> anyhow::Result<&'static str> {
        Ok(if self.client.find(resource).await?.is_some() { "present" } else { "gone" })
    }

    async fn field(&self, resource: &Resource, pointer: &str) -> anyhow::Result<String> {
        let body = self.client.get(resource).await?.body;
        Ok(body.pointer(pointer).and_then(Value::as_str).unwrap_or("nothing").to_owned())
    }

    async fn of_the_zone(&self) -> anyhow::Result<()> {
        let zone = &self.zone;
        self.race("Of two creates of the zone at once, one wins", [(zone, zone_body()), (zone, zone_body())]).await?;
        self.claim("The zone keeps a cluster's tag", "owned")
            .compare(self.field(zone, &format!("/tags/{CLUSTER_TAG}")).await);
        Ok(())
    }

    async fn of_records(&self) -> anyhow::Result<()> {
        let (client, record, owners) = (self.client, &child(&self.zone, "A", "apiserver")?, ["blue", "green"]);
        let creates = owners.map(|owner| (record, record_body(owner)));
        let winner = self.race("Of two creates of a record at once, one wins", creates).await?;
        self.claim("A new record is listed at once", "listed").compare(self.is_listed("ALL", record).await);
        let mark = self.field(record, "/properties/metadata/zaffreowner").await;
        self.claim("The record has the winner's mark", owners[winner]).compare(mark);

        let earlier = client.etag(record).await?;
        client.put(record, &record_body("red"), Always).await?.needed()?;
        let stale = client.delete(record, IfMatch(&earlier)).await;
        self.claim("If-Match stops a stale delete of a record", STALE).outcome(stale);
        client.put(record, &record_body("red"), Always).await?.needed()?;
        let current = client.delete(record, IfMatch(&client.etag(record).await?)).await;
        self.claim("If-Match lets a current delete of a record through", "accepted").outcome(current);
        self.claim("A deleted record leaves the list at once", "not listed")
            .compare(self.is_listed("ALL", record).await);
        Ok(())
    }

    /// Gives the link that stays, which is to the first VNet.
    async fn of_links(&self) -> anyhow::Result<Resource> {
        let (client, [blue, green]) = (self.client, &self.networks);
        let (links, body) = ([child(&self.zone, LINKS, "one")?, child(&self.zone, LINKS, "other")?], &link_body(blue));
        let creates = links.each_ref().map(|link| (link, body.clone()));
        let winner = self.race("Of two links to one VNet at once, one wins", creates).await?;
        let (link, loser) = (&links[winner], &links[1 - winner]);
        self.claim("A new link is listed at once", "listed").compare(self.is_listed(LINKS, link).await);
        self.claim("The link that has lost leaves nothing", "gone").compare(self.presence(loser).await);
        self.claim("A later link to that VNet is refused", "Conflict").outcome(client.put(loser, body, Always).await);
        client.delete(loser, Always).await?.needed()?;
        let moved = client.put(link, &link_body(green), Always).await;
        self.claim("A link cannot move to another VNet", "BadRequest").outcome(moved);

        // A newcomer defeats a deletion that was decided before it came by writing the link again.
        let earlier = client.etag(link).await?;
        client.put(link, body, IfMatch(&earlier)).await?.needed()?;
        let etag = if client.etag(link).await? == earlier { "the same ETag" } else { "a new ETag" };
        self.claim("Writing a link again, unchanged, marks it", "a new ETag").compare(Ok(etag));
        self.claim("If-Match stops a stale delete of a link", STALE)
            .outcome(client.delete(link, IfMatch(&earlier)).await);
        self.claim("The link outlives that delete", "present").compare(self.presence(link).await);
        client.put(link, body, Always).await?.needed()?;

        let second = &child(&self.zone, LINKS, "green")?;
        client.put(second, &link_body(green), IfAbsent).await?.needed()?;
        client.delete(green, Always).await?.needed()?;
        self.claim("A link goes with its VNet", "gone").compare(self.presence(second).await);
        client.delete(second, Always).await?.needed()?;
        Ok(link.clone())
    }

    async fn of_nested_zones(&self) -> anyhow::Result<()> {
        let below = resource(&self.client.group, ZONE, &format!("below.{}", self.zone.id.name()))?;
        self.client.put(&below, &zone_body(), Always).await?.needed()?;
        let linked = self.client.put(&child(&below, LINKS, "blue")?, &link_body(&self.networks[0]), Always).await;
        self.claim("A VNet can link to a zone and to one below it", "accepted").outcome(linked);
        Ok(())
    }

    async fn of_the_end(&self, link: &Resource) -> anyhow::Result<()> {
        let (client, zone, record) = (self.client, &self.zone, &child(&self.zone, "A", "late")?);
        client.put(record, &record_body("blue"), Always).await?.needed()?;
        self.claim("A link keeps its zone from going", "CannotDeleteResource")
            .outcome(client.delete(zone, Always).await);
        let current = client.delete(link, IfMatch(&client.etag(link).await?)).await;
        self.claim("If-Match lets a current delete of a link through", "accepted").outcome(current);
        self.claim("Right after its last link, a zone goes with its records", "accepted")
            .outcome(client.delete(zone, Always).await);
        let late = client.put(record, &record_body("blue"), IfAbsent).await;
        self.claim("A record that comes after the zone is refused", "ParentResourceNotFound").outcome(late);
        Ok(())
    }
}
