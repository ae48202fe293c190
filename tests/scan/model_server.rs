//! A scripted model on loopback, which speaks either API.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    /// In lower case.
    pub head: String,
    pub body: Value,
}

#[derive(Clone)]
pub enum Reply {
    /// The model's words, which it ended by itself.
    Says(String),
    /// Its words, and why it stopped, for OpenAI and for Anthropic.
    Stops(String, [&'static str; 2]),
    /// A status with any more headers, and a body.
    Raw(String, String),
    HangsUp,
    /// Until the client leaves.
    Stalls,
}

impl Server {
    /// The last reply is repeated.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for (index, stream) in listener.incoming().flatten().enumerate() {
                let request = Request::read(&stream);
                let is_anthropic = request.head.starts_with("post /v1/messages ");
                seen.lock().expect("no panic").push(request);
                replies[index.min(replies.len() - 1)].clone().write(stream, is_anthropic);
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("no panic").clone()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while reader.read_line(&mut head).expect("a head") > 2 {}
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.expect("a length")];
        reader.read_exact(&mut body).expect("a body");
        Self { head, body: serde_json::from_slice(&body).expect("JSON") }
    }

    /// What the model is shown of the skill.
    pub fn message(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).expect("a message")
    }
}

impl Reply {
    fn write(self, mut stream: TcpStream, is_anthropic: bool) {
        match self {
            Self::Says(words) => Self::Stops(words, ["stop", "end_turn"]).write(stream, is_anthropic),
            Self::Stops(words, [openai, anthropic]) => {
                let body = if is_anthropic {
                    let content = json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": words}]);
                    json!({"type": "message", "role": "assistant", "content": content, "stop_reason": anthropic})
                } else {
                    let message = json!({"role": "assistant", "content": words, "refusal": null});
                    json!({"choices": [{"index": 0, "message": message, "finish_reason": openai}]})
                };
                Self::Raw("200 OK".into(), body.to_string()).write(stream, is_anthropic);
            }
            Self::Raw(head, body) => {
                let length = body.len();
                // The client may rightly stop reading.
                write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}").ok();
            }
            Self::HangsUp => {}
            Self::Stalls => drop(stream.read(&mut [0])),
        }
    }
}
