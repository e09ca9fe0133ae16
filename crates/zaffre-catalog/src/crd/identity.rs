//! Rules that keep the object of one resource from moving to another ARM id, which would leave the resource behind.
//!
//! Every kind spells these fields alike, so the rules are written once.

use std::collections::BTreeMap;

use zaffre_model::names::record::{INTENT, RESOURCE_ID};

use super::admission::{Rule, Terms};
use crate::{ARM_RESOURCE, CLUSTER_API_GROUP, kind_names, typed};

pub(super) fn terms() -> Terms {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for kind in kind_names().iter().filter(|kind| kind.group != CLUSTER_API_GROUP) {
        kinds.entry(kind.group).or_default().push(kind.plural);
    }
    let annotation = |name: &str| format!("oldObject.metadata.?annotations[?'{name}'].orValue('')");
    let (stored_id, intent) = (annotation(RESOURCE_ID), annotation(INTENT));
    let shown_id = "oldObject.?status.?id.orValue('')";
    // The status outlives `kubectl replace`, and the annotations outlive a restore. A create that has failed may have
    // left nothing behind, which the operator finds out before it follows the correction.
    let has_reached_azure = format!(
        "{shown_id} != '' || {stored_id} != '' && {intent} != '' && !oldObject.?status.?zaffre.?failure.hasValue()"
    );
    let name = |object: &str| {
        format!("{object}.?spec.?azureName.orValue('') != '' ? {object}.spec.azureName : {object}.metadata.name")
    };
    let unchanged = |field: &str| format!("object.?spec.?{field} == oldObject.?spec.?{field}");
    let of_generic = |field| format!("request.kind.group != '{}' || {}", ARM_RESOURCE.group, unchanged(field));
    // The name in the id may be spelled out, as when it was derived.
    let same_name =
        "variables.name == variables.oldName || variables.ids.exists(id, id.endsWith('/' + variables.name))";
    let of_unreviewed =
        |field| format!("!request.kind.group.endsWith('{}') || {}", ARM_RESOURCE.group, unchanged(field));
    // An account of MySQL is named by its host and its alias too.
    let of_mysql_user = |rest: &str| {
        let [new, old] = ["object", "oldObject"].map(|object| format!("($.spec.{rest})").replace('$', object));
        format!("request.kind.group != 'dbformysql.azure.com' || request.kind.kind != 'User' || {new} == {old}")
    };
    let rules = [
        ("owner", unchanged("owner")),
        ("azureName", same_name.to_owned()),
        ("azureNameFromConfig", unchanged("azureNameFromConfig")),
        ("hostname", of_mysql_user("?hostname.orValue('') in ['', '%'] ? '%' : $.spec.hostname")),
        ("aadUser", of_mysql_user("?aadUser.hasValue() ? $.spec.aadUser.?alias.orValue('') : '/'")),
        ("type", of_generic("type")),
        ("scope", of_unreviewed("scope")),
    ];
    let message = "cannot change once the object has reached Azure; create a new object instead";
    let rule = |(field, holds)| Rule::new(holds, &format!("spec.{field}"), message);
    let kinds = kinds.into_iter().map(|(group, plurals)| (vec![group.to_owned()], plurals));
    Terms {
        kinds: kinds.chain([(typed::groups().collect(), vec!["*"])]).collect(),
        operations: &["UPDATE"],
        conditions: vec![
            // Some of the kinds may still be ASO's, whose CRDs lack this field. Ours give it a default.
            ("the-crd-is-zaffres", "oldObject.?status.?observedGeneration.hasValue()".to_owned()),
            ("it-has-reached-azure", has_reached_azure),
        ],
        variables: vec![
            ("name".to_owned(), name("object")),
            ("oldName".to_owned(), name("oldObject")),
            ("ids".to_owned(), format!("[string({shown_id}), string({stored_id})]")),
        ],
        rules: rules.map(rule).into(),
    }
}
