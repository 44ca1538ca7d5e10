//! TLS for HTTP, IMAP and SMTP. The platform's roots cost megabytes, so they load at first use.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls_platform_verifier::Verifier;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    self, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme, WantsVerifier,
};
use waybill_engine::Fault;

/// Trusts the platform's roots, and the certificates in `ca_file`, which is read at each call.
pub fn config(ca_file: Option<&Path>) -> Result<Arc<ClientConfig>, Fault> {
    static PLATFORM: OnceLock<Arc<ClientConfig>> = OnceLock::new();

    if let Some(path) = ca_file {
        return trusting(certificates(path)?).map_err(|error| bad_ca_file(path, error));
    }
    if let Some(config) = PLATFORM.get() {
        return Ok(config.clone());
    }
    let config = trusting(Vec::new()).map_err(unavailable)?;
    Ok(PLATFORM.get_or_init(|| config).clone())
}

/// For a client that only speaks plain HTTP, and would otherwise load the roots by itself.
pub(super) fn trusting_nobody() -> Result<ClientConfig, Fault> {
    let builder = builder(Arc::new(aws_lc_rs::default_provider())).map_err(unavailable)?;
    Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

fn trusting(extra: Vec<CertificateDer<'static>>) -> Result<Arc<ClientConfig>, rustls::Error> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let platform = Verifier::new_with_extra_roots(extra.clone(), provider.clone())?;
    let verifier = Arc::new(ListedOrSigned { listed: extra, platform });
    // "Dangerous" is rustls's word for any verifier but its own, the platform's included.
    Ok(Arc::new(
        builder(provider)?.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth(),
    ))
}

/// Also accepts a server whose own certificate is in `ca_file`. Proton Bridge's is marked as an authority,
/// which the usual check refuses. The server must still prove in the handshake that it has the key.
#[derive(Debug)]
struct ListedOrSigned {
    listed: Vec<CertificateDer<'static>>,
    platform: Verifier,
}

impl ServerCertVerifier for ListedOrSigned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.listed.iter().any(|listed| listed.as_ref() == certificate.as_ref()) {
            return Ok(ServerCertVerified::assertion());
        }
        self.platform.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.platform.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.platform.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}

fn builder(
    provider: Arc<CryptoProvider>,
) -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Fault> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(bad_ca_file(path, "it holds no PEM certificate")),
        Ok(found) => Ok(found),
        Err(error) => Err(bad_ca_file(path, error)),
    }
}

fn bad_ca_file(path: &Path, error: impl std::fmt::Display) -> Fault {
    let cause = format!("The certificate file {} cannot be used", path.display());
    Fault::setup(cause, "Point `ca_file` at a readable PEM file.").with_detail(error)
}

fn unavailable(error: rustls::Error) -> Fault {
    Fault::setup("The system's certificates cannot be loaded", "Install the ca-certificates package.")
        .with_detail(error)
}
