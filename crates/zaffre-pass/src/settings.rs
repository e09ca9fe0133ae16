//! The operator's settings, from environment variables.
//!
//! The global credential, the cloud, the proxy and the User-Agent are read by `zaffre_arm`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use globset::{GlobBuilder, GlobSet};
use zaffre_capi::{Contract, Gates};
use zaffre_object::{Defaults, is_object_name, parse_delay, parse_sync_period};

/// Where the operator is installed unless `POD_NAMESPACE` says otherwise.
pub const DEFAULT_NAMESPACE: &str = "azureserviceoperator-system";

/// Whose token proves the workload identity of a credential Secret. Its default is `relaxed` in ASO, and `strict` here.
pub const WORKLOAD_IDENTITY_MODE: &str = "AZURE_WORKLOAD_IDENTITY_AUTH_MODE";

/// ASO counts workers per kind; one queue serves all kinds here, so each counts for several.
const PASSES_PER_WORKER: usize = 8;

/// Variables of ASO that mean nothing here, with the reason.
const WITHOUT_MEANING: [(&str, &str); 1] = [("ENTRA_APP_ID", "Entra is reached with each object's own credential")];

/// What governs one installation.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the settings are independent")]
pub struct Settings {
    /// The operator's own namespace, which need not exist.
    pub pod_namespace: String,
    /// The namespaces to serve, sorted; empty for all.
    pub target_namespaces: Vec<String>,
    /// The policies of objects that have none, in namespaces that have none.
    pub defaults: Defaults,
    /// How many resources that are not replaceable one namespace may delete in ten minutes before it is frozen.
    pub deletion_limit: Option<u32>,
    /// The most passes at once, over all kinds.
    pub max_concurrent: usize,
    /// Passes a second, and the size of their bucket.
    pub rate_limit: Option<(f64, u32)>,
    /// Whether this process reconciles.
    pub mode: Mode,
    /// Whether every write to Azure is held back. Set by a flag, not by a variable.
    pub read_only: bool,
    /// Whether an ARM id may lie outside its credential's subscription.
    pub allow_other_subscriptions: bool,
    /// The types that `ArmResource` may have.
    pub arm_resource_types: ArmTypes,
    /// Whether namespaces sign in only as their own service accounts, with no global credential.
    pub strict_credentials: bool,
    /// Whether a credential Secret with workload identity may sign in with the operator's own token.
    pub relaxed_workload_identity: bool,
    /// Whether a credential Secret may name its own cloud.
    pub allow_multi_env: bool,
    /// Whether secure metrics refuse TLS 1.2.
    pub is_tls_13_only: bool,
    /// The service account that AzureClusterIdentities sign in as, if not the pod's: its namespace, if given, and name.
    pub cluster_account: Option<(Option<String>, String)>,
    /// The provider contract of Cluster API, which is settled with the CRDs. Flags set the next two.
    pub contract: Contract,
    /// CAPZ's feature gates.
    pub gates: Gates,
    /// The value of the label `cluster.x-k8s.io/watch-filter` that Cluster API objects must have to be served.
    pub watch_filter: Option<String>,
    /// What to tell the user about variables that have no effect.
    pub notes: Vec<String>,
}

/// ASO's operator mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `both` or `watchers`: reconcile.
    Watchers,
    /// `webhooks`: there are none, so only keep the CRDs.
    Webhooks,
}

/// An allow-list of ARM types, as globs that ignore case. The empty list allows none.
#[derive(Clone, Debug, Default)]
pub struct ArmTypes(GlobSet);

impl ArmTypes {
    /// The list that allows every type.
    pub fn all() -> Self {
        Self::parse("*").expect("a star is a glob")
    }

    /// Whether a type, such as `Microsoft.Maps/accounts`, is on the list.
    pub fn allows(&self, arm_type: &str) -> bool {
        self.0.is_match(arm_type)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let globs: Result<Vec<_>, _> =
            items(text, &[',', ';']).map(|glob| GlobBuilder::new(glob).case_insensitive(true).build()).collect();
        globs.and_then(GlobSet::new).map(Self).map_err(|error| error.kind().to_string())
    }
}

/// A variable has a value that it cannot take.
#[derive(Debug, thiserror::Error)]
#[error("{variable} cannot be {value:?}: {reason}")]
pub struct SettingError {
    variable: &'static str,
    value: String,
    reason: String,
}

struct Variables<'a>(&'a BTreeMap<String, String>);

impl Variables<'_> {
    /// An empty variable counts as unset, since Helm charts and Secrets render unset values so.
    fn text(&self, variable: &str) -> Option<&str> {
        self.0.get(variable).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn get<T, E: ToString>(
        &self,
        variable: &'static str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, SettingError> {
        let refused = |value: &str, why: E| SettingError { variable, value: value.to_owned(), reason: why.to_string() };
        self.text(variable).map(|value| parse(value).map_err(|why| refused(value, why))).transpose()
    }

    fn is_on(&self, variable: &'static str) -> Result<bool, SettingError> {
        Ok(self.get(variable, parse_bool)?.unwrap_or(false))
    }

    /// Whether a variable of two values has its default one.
    fn is_default(&self, variable: &'static str, default: &str, other: &str) -> Result<bool, SettingError> {
        let parse = |text: &str| match text {
            _ if text == default => Ok(true),
            _ if text == other => Ok(false),
            _ => Err(format!("expected {default} or {other}")),
        };
        Ok(self.get(variable, parse)?.unwrap_or(true))
    }

    fn defaults(&self) -> Result<Defaults, SettingError> {
        Ok(Defaults {
            policy: self.get("DEFAULT_RECONCILE_POLICY", str::parse)?.unwrap_or_default(),
            repairs_drift: self.is_default("ZAFFRE_DEFAULT_DRIFT", "repair", "report")?,
            adopts: self.is_default("ZAFFRE_DEFAULT_ADOPTION", "allow", "refuse")?,
            is_protected: self.is_on("ZAFFRE_DEFAULT_DELETION_PROTECTION")?,
            consent: self.get("ZAFFRE_DEFAULT_DELETE_FOREIGN", str::parse)?.unwrap_or_default(),
            deletion_delay: self.get("ZAFFRE_DEFAULT_DELETION_DELAY", parse_delay)?.flatten(),
            sync_period: self.get("AZURE_SYNC_PERIOD", parse_sync_period)?.unwrap_or(Defaults::default().sync_period),
            installation_id: self.get("ZAFFRE_INSTALLATION_ID", parse_installation)?,
        })
    }
}

impl Settings {
    /// Whether a namespace is watched.
    pub(crate) fn serves(&self, namespace: &str) -> bool {
        self.target_namespaces.is_empty() || self.target_namespaces.iter().any(|name| name == namespace)
    }

    /// Reads the settings from environment variables.
    pub fn parse(variables: &BTreeMap<String, String>) -> Result<Self, SettingError> {
        let variables = Variables(variables);
        let rate = (
            variables.get("RATE_LIMIT_QPS", parse_rate)?.unwrap_or(5.0),
            variables.get("RATE_LIMIT_BUCKET_SIZE", parse_count)?.unwrap_or(100),
        );
        let workers = variables.get("MAX_CONCURRENT_RECONCILES", parse_count)?;
        let is_strict = variables.is_on("ZAFFRE_STRICT_CREDENTIALS")?;
        Ok(Self {
            pod_namespace: variables.get("POD_NAMESPACE", parse_namespace)?.unwrap_or_else(|| DEFAULT_NAMESPACE.into()),
            target_namespaces: variables.get("AZURE_TARGET_NAMESPACES", parse_namespaces)?.unwrap_or_default(),
            defaults: variables.defaults()?,
            deletion_limit: variables.get("ZAFFRE_DELETION_LIMIT", parse_count)?,
            max_concurrent: workers.map_or(64, |workers| workers as usize * PASSES_PER_WORKER),
            rate_limit: (!variables.is_default("RATE_LIMIT_MODE", "disabled", "bucket")?).then_some(rate),
            mode: variables.get("AZURE_OPERATOR_MODE", parse_mode)?.unwrap_or(Mode::Watchers),
            read_only: false,
            allow_other_subscriptions: variables.is_on("ZAFFRE_ALLOW_OTHER_SUBSCRIPTIONS")?,
            arm_resource_types: variables.get("ZAFFRE_ARM_RESOURCE_TYPES", ArmTypes::parse)?.unwrap_or_default(),
            strict_credentials: is_strict,
            relaxed_workload_identity: !variables.is_default(WORKLOAD_IDENTITY_MODE, "strict", "relaxed")?,
            allow_multi_env: variables.is_on("ALLOW_MULTI_ENV_MANAGEMENT")?,
            is_tls_13_only: !variables.is_default("TLS_MIN_VERSION", "VersionTLS12", "VersionTLS13")?,
            cluster_account: variables.get("ZAFFRE_CLUSTER_SERVICE_ACCOUNT", |text| parse_account(text, is_strict))?,
            contract: Contract::default(),
            gates: Gates::default(),
            watch_filter: None,
            notes: WITHOUT_MEANING
                .iter()
                .filter(|(variable, _)| variables.text(variable).is_some())
                .map(|(variable, reason)| format!("{variable} has no effect: {reason}"))
                .collect(),
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse(&BTreeMap::new()).expect("no variable is required")
    }
}

/// Reads a boolean in any of Go's spellings.
pub fn parse_bool(text: &str) -> Result<bool, String> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("expected true or false".to_owned()),
    }
}

/// Checks the name of a Kubernetes namespace.
pub fn parse_namespace(text: &str) -> Result<String, String> {
    let is_label = (1..=63).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-');
    is_label
        .then(|| text.to_owned())
        .ok_or_else(|| "a namespace's name has up to 63 lower-case letters, digits and inner dashes".to_owned())
}

fn parse_namespaces(text: &str) -> Result<Vec<String>, String> {
    let mut namespaces = items(text, &[',']).map(parse_namespace).collect::<Result<Vec<_>, _>>()?;
    if namespaces.is_empty() {
        // A list whose names a template left out must not widen to every namespace.
        return Err("it names no namespace; leave it empty to serve all".to_owned());
    }
    namespaces.sort();
    namespaces.dedup();
    Ok(namespaces)
}

fn parse_account(text: &str, is_strict: bool) -> Result<(Option<String>, String), String> {
    let (namespace, name) = text.split_once('/').map_or((None, text), |(namespace, name)| (Some(namespace), name));
    if is_strict {
        Err("in strict mode an identity signs in as a service account of its own namespace".to_owned())
    } else if is_object_name(name) {
        Ok((namespace.map(parse_namespace).transpose()?, name.to_owned()))
    } else {
        Err("expected a service account's NAME or NAMESPACE/NAME".to_owned())
    }
}

fn items<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    text.split(separators).map(str::trim).filter(|item| !item.is_empty())
}

fn parse_mode(text: &str) -> Result<Mode, String> {
    match text.to_lowercase().as_str() {
        "both" | "watchers" | "watchers-and-webhooks" => Ok(Mode::Watchers),
        "webhooks" => Ok(Mode::Webhooks),
        _ => Err("expected both, watchers or webhooks".to_owned()),
    }
}

fn parse_count(text: &str) -> Result<u32, String> {
    text.parse().map(NonZeroU32::get).map_err(|_| "expected a whole number above zero".to_owned())
}

fn parse_rate(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|rate: &f64| rate.is_finite() && *rate >= 0.001)
        .ok_or_else(|| "expected a number of at least 0.001".to_owned())
}

fn parse_installation(text: &str) -> Result<String, String> {
    let is_plain = text.len() <= 63 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain.then(|| text.to_owned()).ok_or_else(|| "expected up to 63 letters, digits, '-', '_' and '.'".to_owned())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use zaffre_object::parse_period;

    use super::*;

    fn parse(variables: &[(&str, &str)]) -> Result<Settings, SettingError> {
        Settings::parse(&variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect())
    }

    #[test]
    fn periods_are_go_durations() {
        for (text, millis) in [("1h", 3_600_000), ("1h30m", 5_400_000), ("1.5s", 1500), ("250ms", 250), (".5m", 30_000)]
        {
            assert_eq!(parse_period(text), Ok(Some(Duration::from_millis(millis))), "{text}");
        }
        assert_eq!(parse_period("never"), Ok(None));
        for text in ["", "0", "0s", "15", "-1h", "1d", "h", "1h30", "1 h", "1..2s", "9999999999999h"] {
            assert!(parse_period(text).is_err(), "{text}");
        }
    }

    #[test]
    fn empty_variables_give_the_defaults() {
        let settings = parse(&[("AZURE_SYNC_PERIOD", ""), ("AZURE_TARGET_NAMESPACES", " ")]).unwrap();
        assert_eq!(settings.defaults.sync_period, Some(Duration::from_hours(1)));
        assert_eq!(settings.pod_namespace, DEFAULT_NAMESPACE);
        assert_eq!((settings.max_concurrent, settings.rate_limit), (64, None));
        assert!(settings.target_namespaces.is_empty() && settings.defaults.repairs_drift && settings.defaults.adopts);
        assert!(!settings.arm_resource_types.allows("Microsoft.Maps/accounts"));
    }

    #[test]
    fn variables_are_honoured() {
        let settings = parse(&[
            ("AZURE_SYNC_PERIOD", "never\n"),
            ("AZURE_TARGET_NAMESPACES", "b, a,b,"),
            ("MAX_CONCURRENT_RECONCILES", "2"),
            ("RATE_LIMIT_MODE", "bucket"),
            ("RATE_LIMIT_QPS", "0.5"),
            ("ZAFFRE_DEFAULT_DRIFT", "report"),
            ("ZAFFRE_ARM_RESOURCE_TYPES", "microsoft.maps/*; Microsoft.Relay/namespaces"),
            ("ENTRA_APP_ID", "app"),
        ])
        .unwrap();
        assert_eq!(settings.defaults.sync_period, None);
        assert_eq!(settings.target_namespaces, ["a", "b"]);
        assert_eq!((settings.max_concurrent, settings.rate_limit), (16, Some((0.5, 100))));
        assert!(!settings.defaults.repairs_drift);
        assert!(settings.arm_resource_types.allows("Microsoft.Maps/accounts/creators"));
        assert!(!settings.arm_resource_types.allows("Microsoft.Relay/namespaces/wcfRelays"));
        assert_eq!(settings.notes, ["ENTRA_APP_ID has no effect: Entra is reached with each object's own credential"]);
    }

    #[test]
    fn a_bad_value_names_its_variable() {
        let cases = [
            ("DEFAULT_RECONCILE_POLICY", "Skip"),
            ("AZURE_TARGET_NAMESPACES", "a b"),
            ("AZURE_TARGET_NAMESPACES", ","),
            ("AZURE_SYNC_PERIOD", "999ms"),
            ("MAX_CONCURRENT_RECONCILES", "0"),
            ("RATE_LIMIT_QPS", "NaN"),
            ("AZURE_OPERATOR_MODE", "none"),
            ("ZAFFRE_DEFAULT_ADOPTION", "deny"),
            ("ZAFFRE_STRICT_CREDENTIALS", "yes"),
            (WORKLOAD_IDENTITY_MODE, "lax"),
            ("ZAFFRE_CLUSTER_SERVICE_ACCOUNT", "a/b/c"),
            ("ZAFFRE_ARM_RESOURCE_TYPES", "Microsoft.[Maps"),
        ];
        for (variable, value) in cases {
            let message = parse(&[(variable, value)]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{variable} cannot be {value:?}: ")), "{message}");
        }
    }
}
