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
use super::desk::Desk;
use super::intake;
use super::traffic::{Budget, Counted};

const MAX_WAIT_SECONDS: u64 = 30;

struct Api {
    desk: Arc<Desk>,
    budget: Budget,
    /// Opening a job takes several times its size, so they take turns.
    opening: Arc<Semaphore>,
}

type Shared = State<Arc<Api>>;
type Answer = Result<Response, Problem>;

pub fn api(desk: &Arc<Desk>) -> Router {
    let budget = Budget::new(desk.settings.max_job_bytes + desk.settings.limits.bundle_bytes);
    Router::new()
        .route("/health", get(health))
        .route("/v1/attester", get(async |State(api): Shared| Json(api.desk.about())))
        .route("/v1/jobs", post(submit))
        .route("/v1/jobs/{id}", get(poll))
        .route("/v1/jobs/{id}/bundle", get(bundle))
        .fallback(async || Code::NotFound.because("no such route; start at /v1/attester"))
        .method_not_allowed_fallback(async || Code::MethodNotAllowed.because("this route takes another method"))
        .with_state(Arc::new(Api { desk: Arc::clone(desk), budget, opening: Arc::new(Semaphore::new(1)) }))
}

/// For the connections beyond the limit.
pub fn busy() -> Router {
    Router::new().fallback(async || Code::Busy.because("the attester has too many connections; try again later"))
}

async fn health(State(api): Shared) -> Answer {
    if api.desk.is_stopping() {
        return Err(Code::Stopping.because("the attester is stopping"));
    }
    let counts = api.blocking(|desk| {
        let store = desk.store();
        Ok(json!({"status": "ok", "queued": store.count(Status::Queued)?, "running": store.count(Status::Running)?}))
    });
    Ok(Json(counts.await?).into_response())
}

async fn submit(State(api): Shared, body: Body) -> Answer {
    let settings = &api.desk.settings;
    let Counted { bytes, share } = api.budget.receive(body, settings.max_job_bytes, settings.patience).await?;
    let turn = Arc::clone(&api.opening).acquire_owned().await.map_err(|_| Problem::internal())?;
    let taken = api.blocking(move |desk| {
        // Held here, since the work goes on if the client hangs up.
        let _held = (share, turn);
        intake::take(desk, bytes)
    });
    let job = taken.await?;
    let status = if job.status.is_final() { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, [(header::LOCATION, format!("jobs/{}", job.id))], Json(job)).into_response())
}

async fn poll(State(api): Shared, Path(id): Path<String>, RawQuery(query): RawQuery) -> Answer {
    let deadline = Instant::now() + wait_time(&query.unwrap_or_default())?;
    // Subscribed first, so that an end between the look and the wait is not missed.
    let mut ended = api.desk.ended.subscribe();
    loop {
        let wanted = id.clone();
        let job = api.blocking(move |desk| find(desk, &wanted)).await?;
        if job.status.is_final() || Instant::now() >= deadline {
            return Ok(Json(job).into_response());
        }
        while timeout_at(deadline, ended.recv()).await.is_ok_and(|news| news.is_ok_and(|other| other != id)) {}
    }
}

async fn bundle(State(api): Shared, Path(id): Path<String>) -> Answer {
    let shared = Arc::clone(&api);
    let read = api.blocking(move |desk| {
        if let Some(problem) = find(desk, &id)?.error {
            bail!(problem);
        }
        // Counted under the lock, so that only one bundle at a time is in memory uncounted.
        let store = desk.store();
        let bundle = store.bundle(&id)?.ok_or_else(|| Code::NotReady.because("the job has not ended yet"))?;
        Ok(shared.budget.send(bundle)?)
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], read.await?).into_response())
}

fn find(desk: &Desk, id: &str) -> Result<JobStatus> {
    let unknown = || Code::NotFound.because("no such job: it was never accepted, or its result is no longer kept");
    Ok(desk.store().status(id)?.ok_or_else(unknown)?)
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
        work: impl FnOnce(&Desk) -> Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        let desk = Arc::clone(&self.desk);
        let done = tokio::task::spawn_blocking(move || work(&desk).map_err(|error| desk.problem(error)));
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
