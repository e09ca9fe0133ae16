//! A whole object in a fraction of the memory that its JSON takes.

use lz4_flex::block::{compress_with_dict, decompress_with_dict};
use serde_json::Value;

/// What most objects have in common, in the order of their fields. It is never stored, so it may change freely.
const COMMON: &str = concat!(
    r#"{"apiVersion":"network.azure.com/v1api2024storage","kind":"","metadata":{"annotations":{"#,
    r#""serviceoperator.azure.com/latest-reconciled-generation":"1","#,
    r#""serviceoperator.azure.com/operator-namespace":"azureserviceoperator-system","#,
    r#""serviceoperator.azure.com/resource-id":"/subscriptions//resourceGroups//providers/Microsoft.Network/","#,
    r#""zaffre.dev/credential":"aso-credential","zaffre.dev/intent":"{\"created\":\"20\",\"digest\":\"\","#,
    r#"\"fields\":[\"location\",\"name\",\"properties.\",\"tags.\"],\"object\":\"default/\",\"resource\":\"\"}","#,
    r#""zaffre.dev/version":"{\"version\":\"v1api20\",\"appliedBy\":\"\"}"},"creationTimestamp":"20","#,
    r#""finalizers":["serviceoperator.azure.com/finalizer"],"generation":1,"labels":{"#,
    r#""serviceoperator.azure.com/last-reconciled-version":"0.","#,
    r#""serviceoperator.azure.com/owner-group-kind":"ResourceGroup.resources.azure.com","#,
    r#""serviceoperator.azure.com/owner-name":"","serviceoperator.azure.com/owner-uid":""},"name":"","namespace":"default","#,
    r#""ownerReferences":[{"apiVersion":"resources.azure.com/v1api20200601storage","blockOwnerDeletion":true,"#,
    r#""kind":"ResourceGroup","name":"","uid":""}],"resourceVersion":"","uid":""},"#,
    r#""spec":{"azureName":"","location":"","operatorSpec":{},"owner":{"name":""},"reference":{"group":""},"tags":{}},"#,
    r#""status":{"conditions":[{"lastTransitionTime":"20","observedGeneration":1,"reason":"Succeeded","status":"True","#,
    r#""type":"Ready"}],"etag":"W/\"","id":"/subscriptions/","provisioningState":"Succeeded","type":"Microsoft.","#,
    r#""zaffre":{"confirmed":"","createAnswered":"20"}}}"#,
);

#[derive(Debug)]
pub(super) struct Text {
    packed: Box<[u8]>,
    length: usize,
}

impl Text {
    pub fn of(object: &Value) -> Self {
        let json = serde_json::to_vec(object).expect("a value is JSON");
        // Shrinking the compressor's buffer in place would leave a hole behind each object.
        Self { packed: compress_with_dict(&json, COMMON.as_bytes()).as_slice().into(), length: json.len() }
    }

    pub fn parse(&self) -> Value {
        let json =
            decompress_with_dict(&self.packed, self.length, COMMON.as_bytes()).expect("the text was packed here");
        serde_json::from_slice(&json).expect("the text was written from a value")
    }
}
