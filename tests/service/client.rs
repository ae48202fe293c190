//! `submit` behind TLS, and against servers that it must not believe.

use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::{get, post};
use rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::office::Office;
use crate::support::Run;

/// Something that listens on loopback until it is dropped.
struct Peer {
    port: u16,
    _runtime: Runtime,
}

impl Peer {
    fn start<F: Future<Output = ()> + Send + 'static>(serve: impl FnOnce(tokio::net::TcpListener) -> F) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(serve(listener));
        Self { port, _runtime: runtime }
    }

    fn answering(routes: Router) -> Self {
        Self::start(async |listener| axum::serve(listener, routes).await.unwrap())
    }

    /// A TLS front with a certificate for `name`, and its authority as PEM.
    fn front(name: &str, backend: String) -> (Self, String) {
        let (authority_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let pem = authority.self_signed(&authority_key).unwrap().pem();
        let issuer = Issuer::new(authority, authority_key);
        let certificate = CertificateParams::new([name.into()]).unwrap().signed_by(&key, &issuer).unwrap();
        #[expect(deprecated, reason = "ring is the one provider that is built in")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
        let front = Self::start(async move |listener| {
            while let Ok((client, _)) = listener.accept().await {
                if let Ok(mut client) = acceptor.accept(client).await {
                    let mut server = tokio::net::TcpStream::connect(&backend).await.unwrap();
                    let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
                }
            }
        });
        (front, pem)
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

#[test]
fn https_works_with_a_named_authority_and_with_no_other() {
    let office = Office::new();
    let (server, job) = (office.serve(&[]), office.pack(&[]));
    let (front, authority) = Peer::front("127.0.0.1", server.address().into());
    let (misnamed, other) = Peer::front("attester.example", server.address().into());
    office.owner.write("ca.pem", format!("\u{feff}{}", authority.replace('\n', "\r\n")));
    office.owner.write("other.pem", other);
    let url = format!("https://127.0.0.1:{}/", front.port);
    office.submit(&job, &url, &[]).exits(2).says("certificate is not trusted").says("--ca");
    office.submit(&job, &url, &["--ca", "other.pem"]).exits(2).says("certificate is not trusted");
    let misnamed_url = misnamed.url().replace("http", "https");
    office.submit(&job, &misnamed_url, &["--ca", "other.pem"]).exits(2).says("not valid for name");
    office.submit(&job, &url, &["--ca", "agent/AGENTS.md"]).exits(2).says("no PEM certificate");
    office.submit(&job, &server.url.replace("http", "https"), &[]).exits(2).says("TLS failed");
    assert!(!office.log().contains("queued"));
    office.submit(&job, &url, &["--ca", "ca.pem"]).exits(0).says("2 safe");
}

#[test]
fn a_servers_did_is_shown_and_never_trusted_by_itself() {
    let office = Office::new();
    let server = office.serve(&[]);
    let shown = office.owner.run(["submit", "--to", &server.url]).exits(0).says("can claim any key");
    assert_eq!(shown.stdout.trim(), office.attester_did);
    office.submit(&office.pack(&[]), &server.url, &["-o", "bundle.json"]).exits(0);
    office.owner.run(["verify", "bundle.json"]).exits(3);

    let (_, pin) = shown.stderr.trim().rsplit_once("claw-integrity ").unwrap();
    office.owner.run(pin.split(' ')).exits(0);
    office.owner.run(["verify", "bundle.json"]).exits(0);
    office.owner.run(["submit", "--to", &server.url]).exits(0).says("You trust");
    office.submit(&Office::new().pack(&[]), &server.url, &[]).exits(1).says(&office.attester_did);
}

#[test]
fn an_answer_that_is_not_this_jobs_bundle_is_not_written() {
    let office = Office::new();
    let (job, about) = (office.pack(&[]), office.serve(&[]).get("/v1/attester").body);
    let submit = |answer: String, flags: &[&str]| -> Run {
        let (about, done) = (about.clone(), json!({"id": "1", "pack_id": job["pack_id"], "status": "done"}));
        let routes = Router::new()
            .route("/v1/attester", get(about))
            .route("/v1/jobs", post(axum::Json(done)))
            .route("/v1/jobs/1/bundle", get(answer));
        let peer = Peer::answering(Router::new().nest("/lab", routes));
        office.submit(&job, &format!("{}/lab", peer.url()), &[&["-o", "bundle.json"], flags].concat())
    };
    let honest = office.attest(&job).exits(0).stdout;
    submit(office.attest(&office.pack(&[])).exits(0).stdout, &[]).exits(1).says("another job");
    submit(honest.replace("\"safe\"", "\"suspicious\""), &[]).exits(1).says("not what was signed");
    submit("<html>".into(), &[]).exits(1).says("not valid JSON");
    submit(honest.clone(), &["--owner", &office.attester_did]).exits(1).says("not --owner");
    assert!(!office.owner.path("bundle.json").exists());
    submit(honest, &["--owner", &office.owner_did]).exits(0);
}

#[test]
fn a_wrong_address_gets_a_clear_error() {
    let office = Office::new();
    let show = |url: &str| office.owner.run(["submit", "--to", url, "--retry-for", "200ms"]).exits(2);
    let empty = Peer::answering(Router::new());
    show(&empty.url().replace("http://", "")).says("expected a URL");
    assert!(!show(&empty.url().replace("//", "//me:hunter2@")).says("password").stderr.contains("hunter2"));
    show(&empty.url()).says("404").says("check --to");
    show(&Peer::answering(Router::new().fallback("Welcome")).url()).says("check --to");
    let moved = (StatusCode::FOUND, [(header::LOCATION, "/elsewhere")]);
    show(&Peer::answering(Router::new().fallback(moved)).url()).says("redirects to /elsewhere");
    show(&Peer::answering(Router::new().fallback(StatusCode::BAD_GATEWAY)).url()).says("Trying again").says("502");

    let rude = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", rude.local_addr().unwrap());
    std::thread::spawn(move || rude.incoming().for_each(drop));
    show(&url).says("Trying again").says(&url);
}
