//! The resource providers that types and the objects of a cluster need.

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_catalog::Kind;
use zaffre_model::ArmId;
use zaffre_object::Record;

pub(super) struct Need {
    /// None until the object tells it.
    pub subscription: Option<String>,
    pub provider: String,
}

pub(super) fn provider_of(arm_type: &str) -> String {
    arm_type.split('/').next().unwrap_or_default().to_owned()
}

/// Each once and in order. ARM ignores their case.
pub(super) fn distinct(providers: impl Iterator<Item = String>) -> Vec<String> {
    let mut providers: Vec<_> = providers.collect();
    providers.sort_by_cached_key(|provider| provider.to_lowercase());
    providers.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
    providers
}

pub(super) fn of_object(kind: &'static Kind, object: Value) -> Option<Need> {
    let (record, object) = Record::with_object(kind, object);
    let provider = match record.part() {
        Some(Part::Cluster) => "Microsoft.Network".to_owned(),
        Some(Part::Machine | Part::Pool) => "Microsoft.Compute".to_owned(),
        // The other kinds of Cluster API stand for nothing in Azure, or embed objects that are listed themselves.
        _ if kind.is_cluster_api() => return None,
        _ => provider_of(record.subject(&object).arm_type()),
    };
    let memories = record.memories();
    let known = record.stored_id().or_else(|| memories.keys().next()).and_then(ArmId::subscription);
    let subscription = known.or_else(|| object["spec"]["subscriptionID"].as_str().filter(|id| !id.is_empty()));
    Some(Need { subscription: subscription.map(str::to_owned), provider })
}
