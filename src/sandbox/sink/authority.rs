//! The certificate authority of one run.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, date_time_ymd,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

/// The variables that make curl, Python, Node, git and others trust the bundle at `path`.
pub fn trust_variables(path: &str) -> Vec<(String, String)> {
    [
        "SSL_CERT_FILE",
        "CURL_CA_BUNDLE",
        "REQUESTS_CA_BUNDLE",
        "NODE_EXTRA_CA_CERTS",
        "GIT_SSL_CAINFO",
        "AWS_CA_BUNDLE",
        "DENO_CERT",
    ]
    .map(|name| (name.to_owned(), path.to_owned()))
    .into()
}

#[expect(deprecated, reason = "ring is the one provider that is built in")]
pub fn crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub(super) struct Authority {
    issuer: Issuer<'static, KeyPair>,
    pem: String,
    server_key: KeyPair,
}

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        // An employer's inspecting proxy is the everyday reason for a root that nobody knows.
        let mut params = params(Vec::new(), "Harborlane Root CA G2")?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = KeyPair::generate()?;
        let pem = params.self_signed(&key)?.pem();
        Ok(Self { issuer: Issuer::new(params, key), pem, server_key: KeyPair::generate()? })
    }

    pub fn pem(&self) -> &str {
        &self.pem
    }

    /// A TLS server that is valid for these names or addresses.
    pub fn server_for(&self, names: Vec<String>, protocol: Option<Vec<u8>>) -> Option<Arc<ServerConfig>> {
        let common_name: String = names.first()?.chars().take(64).collect();
        let mut params = params(names, &common_name).ok()?;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        // The default serial number comes from the key, which every certificate here shares.
        params.serial_number = Some(getrandom::u64().ok()?.into());
        let certificate = params.signed_by(&self.server_key, &self.issuer).ok()?;

        let key = PrivatePkcs8KeyDer::from(self.server_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .ok()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key.into())
            .ok()?;
        config.alpn_protocols = protocol.into_iter().collect();
        // A client that closes with a ticket unread resets the connection, and loses what it queued.
        config.send_tls13_tickets = 0;
        Some(Arc::new(config))
    }
}

fn params(names: Vec<String>, common_name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    // The workload's clock jumps ahead when its sleeps are skipped.
    params.not_before = date_time_ymd(2020, 1, 1);
    params.not_after = date_time_ymd(2070, 1, 1);
    Ok(params)
}
