//! The keys of one database server.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::Error;

/// A certificate for one host, from an authority that has signed nothing else. All is in PEM.
#[derive(Clone)]
pub struct Certificate {
    /// The name that it proves.
    pub host: String,
    /// What a client must trust.
    pub authority: String,
    /// The certificate itself.
    pub pem: String,
    /// Its private key.
    pub key: String,
}

impl Certificate {
    /// Makes the authority and the certificate.
    pub fn new(host: &str) -> Result<Self, Error> {
        let generate = || {
            let mut authority = CertificateParams::default();
            authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            authority.distinguished_name.push(DnType::CommonName, "zaffre sandbox");
            authority.distinguished_name.push(DnType::OrganizationalUnitName, uuid::Uuid::new_v4().to_string());
            let (authority, key) =
                (CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?, KeyPair::generate()?);
            let pem = CertificateParams::new([host.to_owned()])?.signed_by(&key, &authority)?.pem();
            Ok(Self { host: host.to_owned(), authority: authority.pem(), pem, key: key.serialize_pem() })
        };
        generate().map_err(Error::Keys)
    }
}
