//! A certificate authority that lives as long as one emulator, or as its state file.

use std::{fmt, io};

use axum_server::tls_rustls::RustlsConfig;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};

use super::tunnel::PUBLIC_HOSTS;

/// All in PEM.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Certificates {
    pub ca: String,
    certificate: String,
    key: String,
}

impl fmt::Debug for Certificates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Certificates").finish_non_exhaustive()
    }
}

impl Certificates {
    /// Issues one certificate for loopback and the names that it stands in for.
    /// The authority's key is then dropped, so it can vouch for nothing else.
    pub(super) fn issue() -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "zaffre emulator CA");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let names = ["localhost", "127.0.0.1"].into_iter().chain(PUBLIC_HOSTS);
        let mut leaf = CertificateParams::new(names.map(str::to_owned).collect::<Vec<_>>())?;
        leaf.distinguished_name.push(DnType::CommonName, "zaffre emulator");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = leaf.signed_by(&key, &authority)?;
        Ok(Self { ca: authority.pem(), certificate: leaf.pem(), key: key.serialize_pem() })
    }

    pub(super) async fn config(&self) -> io::Result<RustlsConfig> {
        RustlsConfig::from_pem(self.certificate.clone().into(), self.key.clone().into()).await
    }
}
