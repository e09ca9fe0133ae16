//! An outcome that is not known is never a success.

use serde_json::json;
use zaffre_emulator::{Effect, Polls, Refusal, Settings};
use zaffre_engine::End;
use zaffre_model::Reason;

use super::{Object, VNET, vnet_spec};
use crate::rig::on_paused_clock;

const UNFOLLOWABLE: [Polls; 3] = [Polls::Forbidden, Polls::Expired, Polls::Blank];

/// Runs passes for as long as only polls fail.
async fn outlast_polls(object: &Object) -> Result<(), zaffre_model::Problem> {
    for _ in 0..10 {
        match object.apply().await {
            Err(problem) if problem.reason == Reason::AzureUnreachable => {
                tokio::time::sleep(std::time::Duration::from_secs(10)).await;
            }
            result => return result,
        }
    }
    panic!("the polls never end")
}

#[test]
fn a_write_that_cannot_be_followed_counts_once_its_resource_shows_it() {
    for polls in UNFOLLOWABLE {
        on_paused_clock(async {
            let mut network = Object::under(Settings { polls, ..Settings::default() }, VNET, vnet_spec());
            outlast_polls(&network).await.unwrap();
            network.edit(&json!({"tags": {"team": "blue"}}));
            outlast_polls(&network).await.unwrap();
            assert_eq!(network.writes().len(), 2, "{polls:?}");
        });
    }
}

#[test]
fn a_password_whose_write_cannot_be_followed_is_not_taken_to_have_arrived() {
    on_paused_clock(async {
        let password = |secret: &str| json!({"administratorLoginPassword": {"name": secret, "key": "key"}});
        let mut server =
            Object::new("sql/v1api20211101/Server", json!({"location": "westus2", "administratorLogin": "me"}));
        server.edit(&password("0"));
        server = server.applied().await;
        server.inject(
            "GET",
            "/providers/Microsoft.Sql/locations/*",
            Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "No.")),
        );
        server.edit(&password("1"));
        let problem = server.apply().await.unwrap_err();
        assert!(problem.reason == Reason::OutcomeUnknown && problem.message.contains("may not read"), "{problem}");
        server.rig.azure.cloud().clear_faults();
        server.apply().await.unwrap();
        assert_eq!(server.writes().len(), 2);
    });
}

#[test]
fn an_edit_that_azure_ignores_is_no_success_and_is_not_sent_for_ever() {
    let edits =
        [json!({"minimumTlsVersion": "1.2"}), json!({"sku": {"capacity": 4}}), json!({"tags": {"team": "blue"}})];
    for edit in edits {
        on_paused_clock(async {
            let spec = json!({"location": "westus2", "minimumTlsVersion": "1.0", "sku": {"name": "Enterprise_E10", "capacity": 2}});
            let mut cache = Object::new("cache/v1api20230701/RedisEnterprise", spec).applied().await;
            cache.answer("PUT", 200, &cache.shown());
            cache.edit(&edit);
            for _ in 0..8 {
                assert_eq!(cache.apply().await.unwrap_err().reason, Reason::EditNotApplied, "{edit}");
            }
            assert_eq!((cache.writes().len(), cache.memory().outcome.leftovers), (4, Vec::new()), "{edit}");
        });
    }
}

#[test]
fn a_deletion_that_has_failed_is_sent_again_whatever_state_it_left() {
    on_paused_clock(async {
        let yard = Object::new("app/v1api20240301/ManagedEnvironment", super::located()).applied().await;
        yard.inject("DELETE", "/subject", Effect::FailOperation(Refusal::new(409, "SubnetBusy", "Free the subnet.")));
        assert!(yard.delete().await.unwrap_err().reason.is_code("SubnetBusy"));
        yard.rig.azure.cloud().clear_faults();
        yard.patch(json!({"properties": {"provisioningState": "ScheduledForDelete"}}));
        assert_eq!((yard.delete().await, yard.writes().len()), (Ok(End::Settled), 2));
    });
}
