//! Whether a machine's bootstrap data sends the cluster's endpoint to loopback.
//!
//! An internal load balancer cannot be reached from its own backends, so a control-plane node maps the endpoint in
//! `/etc/hosts`. CAPZ's templates name `apiserver.ZONE` there, which in a shared zone may be another cluster's.

use zaffre_model::{Problem, Reason};

use super::Bootstrap;
use super::subject::Subject;
use crate::{Context, zone};

/// Why a VM made from this data could not boot, if that is plain to see.
pub(super) fn mismatch(context: Context<'_>, subject: &Subject, bootstrap: Bootstrap<'_>) -> Option<Problem> {
    let (usual, host) =
        (zone::default_host(context).to_lowercase(), subject.layout.spec.control_plane_endpoint.host.to_lowercase());
    if !subject.layout.is_private() || host.is_empty() || host == usual {
        return None;
    }
    let mapped = mapped_names(&String::from_utf8_lossy(bootstrap.value));
    if !mapped.contains(&usual) || mapped.contains(&host) {
        return None;
    }
    let record = host.strip_suffix(usual.trim_start_matches("apiserver")).unwrap_or(&host);
    let message = format!(
        "The bootstrap data maps {usual} to loopback, but the cluster's endpoint is {host}, so the node could not reach \
         its API server and no VM is made. Annotate the AzureCluster with {}={record}, which fixes that name, map {host} \
         in the bootstrap commands, and replace this Machine",
        zone::RECORD_NAME
    );
    Some(Problem::error(Reason::EndpointNotMapped, message))
}

/// The names that follow a loopback address on a line, in plain text or in the data URLs of Ignition.
fn mapped_names(data: &str) -> Vec<String> {
    let data = ["%20", "%09", "\\t", "\t"].iter().fold(data.to_lowercase(), |data, blank| data.replace(blank, " "));
    let is_of_names = |sign: char| sign.is_ascii_alphanumeric() || " .-_".contains(sign);
    let after_address = ["127.0.0.1", "::1"].into_iter().flat_map(|address| data.split(address).skip(1));
    let lines = after_address.filter_map(|rest| rest.split(|sign| !is_of_names(sign)).next());
    lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_beside_a_loopback_address_count_as_mapped() {
        let cases = [
            ("echo '127.0.0.1   apiserver.k8s.test apiserver' >> /etc/hosts", true),
            ("data:,echo%20'127.0.0.1%20%20%20APIserver.k8s.test%20apiserver'%20%3E%3E", true),
            ("::1\tapiserver.k8s.test\n", true),
            ("127.0.0.1 localhost\ncontrolPlaneEndpoint: apiserver.k8s.test", false),
            ("127.0.0.1 apiserver.k8s.testing", false),
        ];
        for (data, expected) in cases {
            assert_eq!(mapped_names(data).iter().any(|name| name == "apiserver.k8s.test"), expected, "{data}");
        }
    }
}
