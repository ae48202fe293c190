//! A whole HTTP response.

pub(super) struct Response {
    pub status: u16,
    pub content_type: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, content_type: content_type.to_owned(), body: body.into() }
    }

    pub fn json(value: &serde_json::Value) -> Self {
        Self::ok("application/json", value.to_string())
    }

    /// An error in the shape that model clients show to their user.
    pub fn error(status: u16, message: &str) -> Self {
        Self { status, ..Self::json(&serde_json::json!({"error": {"message": message}})) }
    }
}
