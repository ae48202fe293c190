//! The HTTP API. `docs/service.md` is its reference.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::api::{Code, Failure, JobStatus, Problem, Status};
use super::intake;
use super::shared::Shared;
use super::traffic::{Budget, Counted};

const MAX_WAIT_SECONDS: u64 = 30;

struct Api {
    shared: Arc<Shared>,
    budget: Budget,
    /// Opening a job takes several times its size, so they take turns.
    opening: Arc<Semaphore>,
}

type Context = State<Arc<Api>>;
type Answer = Result<Response, Problem>;

pub fn api(shared: &Arc<Shared>) -> Router {
    let budget = Budget::new(shared.settings.max_job_bytes + shared.settings.limits.bundle_bytes);
    Router::new()
        .route("/health", get(health))
        .route("/v1/attester", get(async |State(api): Context| Json(api.shared.about())))
        .route("/v1/jobs", post(submit))
        .route("/v1/jobs/{id}", get(poll))
        .route("/v1/jobs/{id}/bundle", get(bundle))
        .fallback(async || Code::NotFound.because("no such route; start at /v1/attester"))
        .method_not_allowed_fallback(async || Code::MethodNotAllowed.because("this route takes another method"))
        .with_state(Arc::new(Api { shared: Arc::clone(shared), budget, opening: Arc::new(Semaphore::new(1)) }))
}

/// For the connections beyond the limit.
pub fn busy() -> Router {
    Router::new().fallback(async || Code::Busy.because("the attester has too many connections; try again later"))
}

async fn health(State(api): Context) -> Answer {
    if api.shared.is_stopping() {
        return Err(Code::Stopping.because("the attester is stopping"));
    }
    let counts = api.blocking(|shared| {
        let store = shared.store();
        Ok(json!({"status": "ok", "queued": store.count(Status::Queued)?, "running": store.count(Status::Running)?}))
    });
    Ok(Json(counts.await?).into_response())
}

async fn submit(State(api): Context, body: Body) -> Answer {
    let settings = &api.shared.settings;
    let Counted { bytes, share } = api.budget.receive(body, settings.max_job_bytes, settings.patience).await?;
    let turn = Arc::clone(&api.opening).acquire_owned().await.map_err(|_| Problem::internal())?;
    let taken = api.blocking(move |shared| {
        // Held here, since the work goes on if the client hangs up.
        let _held = (share, turn);
        intake::take(shared, bytes)
    });
    let job = taken.await?;
    let status = if job.status.is_final() { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, [(header::LOCATION, format!("jobs/{}", job.id))], Json(job)).into_response())
}

async fn poll(State(api): Context, Path(id): Path<String>, RawQuery(query): RawQuery) -> Answer {
    let deadline = Instant::now() + wait_time(&query.unwrap_or_default())?;
    // Subscribed first, so that an end between the look and the wait is not missed.
    let mut ended = api.shared.ended.subscribe();
    loop {
        let wanted = id.clone();
        let job = api.blocking(move |shared| find(shared, &wanted)).await?;
        if job.status.is_final() || Instant::now() >= deadline {
            return Ok(Json(job).into_response());
        }
        while timeout_at(deadline, ended.recv()).await.is_ok_and(|news| news.is_ok_and(|other| other != id)) {}
    }
}

async fn bundle(State(api): Context, Path(id): Path<String>) -> Answer {
    let server = Arc::clone(&api);
    let read = api.blocking(move |shared| {
        if let Some(problem) = find(shared, &id)?.error {
            bail!(problem);
        }
        // Counted under the lock, so that only one bundle at a time is in memory uncounted.
        let store = shared.store();
        let bundle = store.bundle(&id)?.ok_or_else(|| Code::NotReady.because("the job has not ended yet"))?;
        Ok(server.budget.send(bundle)?)
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], read.await?).into_response())
}

fn find(shared: &Shared, id: &str) -> Result<JobStatus> {
    let unknown = || Code::NotFound.because("no such job: it was never accepted, or its result is no longer kept");
    Ok(shared.store().status(id)?.ok_or_else(unknown)?)
}

fn wait_time(query: &str) -> Result<Duration, Problem> {
    let asked = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "wait");
    let seconds = asked.map_or(Ok(0), |(_, seconds)| seconds.parse::<u64>());
    let seconds = seconds.map_err(|_| Code::BadRequest.because("`wait` is a whole number of seconds"))?;
    Ok(Duration::from_secs(seconds.min(MAX_WAIT_SECONDS)))
}

impl Api {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        let shared = Arc::clone(&self.shared);
        let done = tokio::task::spawn_blocking(move || work(&shared).map_err(|error| shared.problem(error)));
        done.await.unwrap_or_else(|_| Err(Problem::internal()))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.code.http_status();
        let mut response = (status, Json(Failure { error: self })).into_response();
        if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(1));
        }
        response
    }
}
