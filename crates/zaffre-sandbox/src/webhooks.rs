//! Webhooks of a program that runs beside the API server, where there is no Service to reach it by.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{Error, Port, Supervisor};

/// A loopback port and a certificate for one webhook server.
pub struct Webhooks {
    port: Port,
    folder: PathBuf,
    authority: String,
}

impl Webhooks {
    /// Reserves the port and makes the certificate.
    pub fn new(supervisor: &Supervisor) -> Result<Self, Error> {
        let port = Port::reserve()?;
        let keys = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).map_err(Error::Keys)?;
        let name = format!("webhooks-{}", port.address.port());
        let folder = supervisor.folder().join(&name);
        fs::create_dir_all(&folder).map_err(Error::io(format!("create {}", folder.display())))?;
        supervisor.write(&format!("{name}/tls.crt"), keys.cert.pem())?;
        supervisor.write(&format!("{name}/tls.key"), keys.signing_key.serialize_pem())?;
        Ok(Self { port, folder, authority: BASE64_STANDARD.encode(keys.cert.pem()) })
    }

    /// Where the server must listen.
    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    /// The folder with `tls.crt` and `tls.key`.
    pub fn certificate_folder(&self) -> &Path {
        &self.folder
    }

    /// Points here the Services that a webhook configuration names, or a CRD for its conversion.
    pub fn redirect(&self, manifest: &mut Value) {
        let redirect = |webhook: &mut Value| {
            if let Some(service) = webhook["clientConfig"].get("service") {
                let url = format!("https://{}{}", self.address(), service["path"].as_str().unwrap_or_default());
                webhook["clientConfig"] = json!({"url": url, "caBundle": self.authority});
            }
        };
        manifest.pointer_mut("/spec/conversion/webhook").into_iter().for_each(redirect);
        manifest.get_mut("webhooks").and_then(Value::as_array_mut).into_iter().flatten().for_each(redirect);
    }
}
