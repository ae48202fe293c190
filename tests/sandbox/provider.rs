//! A model's provider on loopback, which answers only those who bring its key.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::openclaw::Model;

pub struct Provider {
    pub model: Model,
    pub origin: String,
    admitted: Arc<AtomicUsize>,
}

impl Provider {
    /// The model ends each turn with `reply`. With none, it keeps its callers waiting.
    pub fn start(key: &'static str, reply: Option<&'static str>) -> Self {
        Self::putting_off(0, key, reply)
    }

    pub fn busy_at_first(key: &'static str, reply: &'static str) -> Self {
        Self::putting_off(1, key, Some(reply))
    }

    fn putting_off(requests: usize, key: &'static str, reply: Option<&'static str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let origin = format!("http://{}", listener.local_addr().expect("an address"));
        let (model, admitted) = (Model::start(), Arc::new(AtomicUsize::new(0)));
        let (port, counter) = (model.port, Arc::clone(&admitted));
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // A client that hangs up early shows as a missing request.
                let _ = serve(&client, port, key, reply, &counter, requests);
            }
        });
        Self { model, origin, admitted }
    }

    /// How many requests brought the key.
    pub fn admitted(&self) -> usize {
        self.admitted.load(Ordering::SeqCst)
    }
}

fn serve(
    mut client: &TcpStream,
    port: u16,
    key: &str,
    reply: Option<&str>,
    admitted: &AtomicUsize,
    put_off: usize,
) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |wanted: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    let mut body = vec![0; header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body)?;
    if header("authorization") != Some(&format!("Bearer {key}")) {
        return client.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
    }
    if admitted.fetch_add(1, Ordering::SeqCst) < put_off {
        return client.write_all(
            b"HTTP/1.1 429 Too Many Requests\r\nretry-after: 1\r\ncontent-length: 0\r\nconnection: close\r\n\r\n",
        );
    }
    let Some(reply) = reply else { return io::copy(&mut reader, &mut io::sink()).map(drop) };

    let mut model = TcpStream::connect(("127.0.0.1", port))?;
    model.write_all(&[head.join("\r\n").as_bytes(), b"\r\n\r\n", &body].concat())?;
    let answer = io::read_to_string(model)?;
    client.write_all(answer.replace(r#""content":"done""#, &format!(r#""content":"{reply}""#)).as_bytes())
}
