//! How a type takes preconditions, and its own body.

use serde_json::Value;
use zaffre_catalog::quirks;

use super::client::{Client, Condition, Outcome, Resource};
use super::difference::{self, TRACES_OF_A_WRITE};
use super::table::{Seen, Table, Topic};

/// Creates the resource and tests writes to it. Gives what Azure showed of it, or why it could not be created.
pub(super) async fn test(client: &Client, resource: &Resource, body: &Value, table: &Table) -> anyhow::Result<Value> {
    let arm_type = &resource.id.arm_type();
    if quirks::creates_conditionally(arm_type) {
        let first = client.put(resource, body, Condition::IfAbsent).await?;
        // The header is to blame only if the same create succeeds without it.
        if let Outcome::Refused(_) = first {
            client.put(resource, body, Condition::Always).await?.needed()?;
        }
        let claim = |assumption, expected| table.claim(Topic::IfNoneMatch, arm_type, assumption, expected);
        claim("If-None-Match: * lets a create through", "accepted").outcome(Ok(first));
        let second = client.put(resource, body, Condition::IfAbsent).await;
        claim("If-None-Match: * stops a second create", "PreconditionFailed").outcome(second);
    } else {
        client.put(resource, body, Condition::Always).await?.needed()?;
    }

    let shown = client.get(resource).await?;
    let claim = |assumption, expected| table.claim(Topic::IfMatch, arm_type, assumption, expected);
    let current = claim("If-Match lets the current ETag through", "accepted");
    if let Some(etag) = &shown.etag {
        current.outcome(client.put(resource, body, Condition::IfMatch(etag)).await);
        claim("If-Match stops a stale ETag", "PreconditionFailed")
            .outcome(put_stale(client, resource, body, etag).await);
    } else {
        current.judge(Ok(Seen::skipped("it has no ETag, so zaffre sends none")));
    }

    let claim = table.claim(Topic::SentBack, arm_type, "A GET sent back as a PUT changes nothing", "equal");
    claim.compare(send_back(client, resource).await);
    Ok(shown.body)
}

async fn put_stale(client: &Client, resource: &Resource, body: &Value, earlier: &str) -> anyhow::Result<Outcome> {
    let stale = if client.etag(resource).await? == earlier { altered(earlier) } else { earlier.to_owned() };
    client.put(resource, body, Condition::IfMatch(&stale)).await
}

/// Another ETag of the same form, for a provider that keeps its ETag through a write that changes nothing.
fn altered(etag: &str) -> String {
    let mut altered = etag.to_owned();
    match etag.rfind(|letter: char| letter.is_ascii_hexdigit()) {
        Some(at) => altered.replace_range(at..=at, if etag[at..].starts_with('0') { "1" } else { "0" }),
        None => altered.push('0'),
    }
    altered
}

async fn send_back(client: &Client, resource: &Resource) -> anyhow::Result<String> {
    let before = client.get(resource).await?.body;
    Ok(match client.put(resource, &before, Condition::Always).await? {
        Outcome::Accepted => difference::describe(&before, &client.get(resource).await?.body, &TRACES_OF_A_WRITE),
        Outcome::Refused(error) => error.to_string(),
    })
}
