//! Several objects, one resource.

use super::*;

#[tokio::test]
async fn moving_a_stack_to_another_namespace_keeps_its_data_and_the_right_to_delete_it() {
    let world = World::setup().namespaces(2).start().await;
    let old = [group("books"), zone("ledger", "books")];
    let new = old.each_ref().map(|object| object.in_namespace(&world.namespaces[1]));
    world.apply_ready(&old).await;
    let data = format!("{}/A/by-hand", zone_id("books", "ledger"));
    world.cloud().put(&data, json!({"properties": {"ttl": 1}})).unwrap();

    // The operator meets both steps at once, so the new objects have not seen their resources yet.
    world.stop_operator().await;
    let mark = world.mark();
    world.apply_all(&new).await;
    for object in &old {
        world.delete(object).await;
    }
    world.start_operator().await;
    for (old, new) in old.iter().zip(&new) {
        world.wait_gone(old).await;
        world.wait_ready(new).await;
    }
    assert_eq!(world.writes_since(mark), NOTHING);
    assert!(world.exists(&data));

    world.remove(&new[0]).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_duplicate_holds_up_no_child_and_each_piece_of_its_advice_is_safe() {
    let world = World::start().await;
    world.apply_ready([&group("common")]).await;
    let [equalled, skipped, deleted] = ["equalled", "skipped", "deleted"]
        .map(|name| group(name).with("/spec/azureName", "common").with("/spec/tags/by", name));
    for duplicate in [&equalled, &skipped, &deleted] {
        world.apply(duplicate).await;
        let message = world.wait_reason(duplicate, "DuplicateResource").await.message;
        assert!(["specs equal", "policy to skip", "delete this object"].iter().all(|advice| message.contains(advice)));
    }
    let child = zone("files", "deleted");
    world.apply_ready([&child]).await;

    let mark = world.mark();
    world.apply_ready([&equalled.without("/spec/tags"), &skipped.with_policy("skip")]).await;
    world.remove(&deleted).await;
    world.wait_reason(&child, "WaitingForOwner").await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

/// Each team declares the one group and reads an identity of its own, to which it adds a credential.
#[tokio::test]
async fn namespaces_that_declare_one_group_are_all_ready_with_one_write() {
    let world = World::setup().namespaces(4).more_crds("managedidentity.azure.com/*").start().await;
    let of_team = |team: &String| {
        let identity = json!({"location": "westeurope", "owner": {"name": "common"}});
        let credential =
            json!({"owner": {"name": team}, "audiences": ["api://a"], "issuer": "https://a.example", "subject": team});
        let object = |kind, spec| json!({"apiVersion": "managedidentity.azure.com/v1api20230131", "kind": kind, "metadata": {"name": team}, "spec": spec});
        let group = group("common").with_policy("detach-on-delete");
        let objects = [
            group,
            object("UserAssignedIdentity", identity).with_policy("skip"),
            object("FederatedIdentityCredential", credential),
        ];
        objects.map(|object| object.in_namespace(team))
    };
    let objects: Vec<_> = world.namespaces.iter().flat_map(of_team).collect();
    world.apply_ready(objects.iter().filter(|object| object["kind"] == "ResourceGroup")).await;
    assert_eq!(world.writes_since(Mark::START), [format!("PUT {}", group_id("common"))]);
    for team in &world.namespaces {
        let id = format!("{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{team}", group_id("common"));
        world.cloud().put(&id, json!({"location": "westeurope"})).unwrap();
    }
    world.apply_ready(&objects).await;
    assert_eq!(world.writes_since(Mark::START).len(), 1 + world.namespaces.len());
    world.assert_quiet(&objects, "2s").await;

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, objects.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n---\n")).unwrap();
    for flags in [&[][..], &["--cluster"]] {
        let plan = world.zaffre(&[&["plan", "-f", file.path().to_str().unwrap()], flags].concat()).await.ok();
        assert_eq!(plan, "No changes: 12 unchanged.\n");
    }

    // Drift is repaired once, by the object that writes, although another one has found it.
    let (mark, last) = (world.mark(), &objects[objects.len() - 3]);
    let tagged: Vec<_> = objects.iter().step_by(3).map(|group| group.with("/spec/tags/team", "all")).collect();
    world.apply_ready(&tagged).await;
    world.edit_in_azure(last, json!({"tags": {"team": "mine"}})).await;
    world.check_now(last).await;
    world.wait_azure("the repair", |cloud| cloud.get(&group_id("common")).unwrap()["tags"]["team"] == "all").await;
    world.wait_all_ready(&tagged).await;
    assert_eq!(world.writes_since(mark).len(), 2);
}
