//! The cloud that CAPZ calls `AzureUSSecCloud`, whose addresses only a file of the user's tells.

use serde_json::Value;

use crate::{Cloud, SettingError};

/// What such a file says.
#[derive(Clone, Debug)]
pub struct CloudFile {
    /// The addresses of ARM and Entra.
    pub cloud: Cloud,
    /// The domain of public addresses, which is empty if the file has none.
    pub address_domain: String,
}

impl CloudFile {
    /// The variable that names the file.
    pub const VARIABLE: &str = "AZURE_ENVIRONMENT_FILEPATH";

    /// Reads a file in the JSON form of Azure's Go libraries.
    pub fn read(path: &str) -> Result<Self, SettingError> {
        let unusable = |why: &dyn std::fmt::Display| SettingError::new(Self::VARIABLE, format!("names {path}: {why}"));
        let bytes = std::fs::read(path).map_err(|error| unusable(&error))?;
        let file: Value =
            serde_json::from_slice(crate::answer::without_mark(&bytes)).map_err(|error| unusable(&error))?;
        // Go reads the names of fields in any case.
        let field = |name: &str| {
            let (_, value) = file.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            value.as_str().filter(|text| !text.is_empty())
        };
        let [endpoint, audience, authority] = ["resourceManagerEndpoint", "tokenAudience", "activeDirectoryEndpoint"]
            .map(|name| field(name).ok_or_else(|| unusable(&format!("it has no {name}"))));
        Ok(Self {
            cloud: Cloud::new(endpoint?, audience?, authority?).map_err(|error| unusable(&error))?,
            address_domain: field("resourceManagerVMDNSSuffix").unwrap_or_default().trim_matches('.').to_owned(),
        })
    }
}
