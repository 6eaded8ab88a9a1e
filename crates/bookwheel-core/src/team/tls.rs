//! Checking a database's certificate as strictly as its `sslmode` asks.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

pub(super) fn connector(
    mode: &str,
    roots_file: Option<&str>,
) -> Result<MakeRustlsConnect, Box<dyn Error>> {
    let verifier = Verifier::new(mode, roots_file)?;
    let builder = ClientConfig::builder_with_provider(verifier.provider.clone());
    let builder = builder.with_safe_default_protocol_versions()?;
    let tls = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(tls.with_no_client_auth()))
}

#[derive(Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    /// `None` encrypts without knowing to whom, as `require` does.
    chain: Option<Arc<dyn ServerCertVerifier>>,
    /// A server's own self-signed certificate may be among them.
    roots: Vec<CertificateDer<'static>>,
    checks_name: bool,
}

impl Verifier {
    fn new(mode: &str, roots_file: Option<&str>) -> Result<Self, Box<dyn Error>> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let mut roots = Vec::new();
        let chain: Option<Arc<dyn ServerCertVerifier>> = match roots_file {
            Some(file) if file != "system" => {
                let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
                roots = read.map_err(|cause| format!("{file}: {cause}"))?;
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(roots.clone());
                let builder = rustls::client::WebPkiServerVerifier::builder_with_provider;
                Some(builder(store.into(), provider.clone()).build()?)
            }
            _ if mode.starts_with("verify") => {
                Some(Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?))
            }
            _ => None,
        };
        // Anyone can get a certificate from a public authority, so there the name always counts.
        Ok(Self { provider, chain, checks_name: mode == "verify-full" || roots.is_empty(), roots })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(chain) = self.chain.as_ref().filter(|_| !self.roots.contains(own)) else {
            return Ok(ServerCertVerified::assertion());
        };
        match chain.verify_server_cert(own, intermediates, name, status, now) {
            // The name is checked last, so the chain is good.
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, own, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, own, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
