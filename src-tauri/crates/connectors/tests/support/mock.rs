//! A scriptable HTTP server on loopback. It writes to the socket itself, so that it can misbehave.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

#[derive(Debug, Clone)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    /// Counts from 0.
    pub connection: usize,
}

impl Seen {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.body.clone()).unwrap()
    }
}

#[derive(Debug, Clone)]
pub struct Answer {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    manner: Manner,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Manner {
    Whole,
    Silent,
    HangUp,
    Cut,
    Trickle,
}

impl Answer {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), manner: Manner::Whole }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, body.to_string()).header("Content-Type", "application/json")
    }

    /// Reads the request and never replies.
    pub fn silence() -> Self {
        Self { manner: Manner::Silent, ..Self::new(200, "") }
    }

    /// Reads the request and closes the connection.
    pub fn hang_up() -> Self {
        Self { manner: Manner::HangUp, ..Self::new(200, "") }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Closes the connection half-way through the body.
    pub fn cut(self) -> Self {
        Self { manner: Manner::Cut, ..self }
    }

    /// Sends the body at ten bytes a second.
    pub fn trickle(self) -> Self {
        Self { manner: Manner::Trickle, ..self }
    }
}

type Script = Box<dyn FnMut(&Seen) -> Answer + Send>;

struct State {
    script: Script,
    seen: Vec<Seen>,
}

/// Stops when dropped.
pub struct Mock {
    /// Such as `http://127.0.0.1:4000`, with no slash at the end.
    pub url: String,
    state: Arc<Mutex<State>>,
    _server: JoinSet<()>,
}

impl Mock {
    pub async fn start(script: impl FnMut(&Seen) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { script: Box::new(script), seen: Vec::new() }));
        let (mut server, shared) = (JoinSet::new(), state.clone());
        server.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(serve(stream, connections.len(), shared.clone()));
            }
        });
        Self { url, state, _server: server }
    }

    pub async fn always(answer: Answer) -> Self {
        Self::start(move |_| answer.clone()).await
    }

    pub fn script(&self, script: impl FnMut(&Seen) -> Answer + Send + 'static) {
        self.state.lock().script = Box::new(script);
    }

    pub fn answer(&self, answer: Answer) {
        self.script(move |_| answer.clone());
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().seen.clone()
    }

    pub fn last(&self) -> Seen {
        self.state.lock().seen.last().expect("no request came").clone()
    }
}

/// A loopback address that refuses connections. The port stays bound, so nothing else can take it.
pub fn closed_url() -> String {
    let socket = Box::leak(Box::new(tokio::net::TcpSocket::new_v4().unwrap()));
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    format!("http://{}", socket.local_addr().unwrap())
}

async fn serve(stream: TcpStream, connection: usize, state: Arc<Mutex<State>>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    loop {
        let seen = read_request(&mut stream, connection).await?;
        let Answer { status, headers, body, manner } = {
            let mut state = state.lock();
            state.seen.push(seen.clone());
            (state.script)(&seen)
        };
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} Mock\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
        match manner {
            Manner::Whole => stream.write_all(&[head.as_bytes(), &body].concat()).await?,
            Manner::Silent => std::future::pending().await,
            Manner::HangUp => return Ok(()),
            Manner::Cut => {
                return stream.write_all(&[head.as_bytes(), &body[..body.len() / 2]].concat()).await;
            }
            Manner::Trickle => {
                stream.write_all(head.as_bytes()).await?;
                for byte in body {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    stream.write_u8(byte).await?;
                }
            }
        }
    }
}

async fn read_request(stream: &mut BufReader<TcpStream>, connection: usize) -> io::Result<Seen> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let start: Vec<_> = head.splitn(3, ' ').collect();
    let url = Url::parse(&format!("http://mock{}", start[1])).unwrap();
    let headers: BTreeMap<_, _> = (head.lines().skip(1).filter_map(|line| line.split_once(':')))
        .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await?;
    let query = url.query_pairs().into_owned().collect();
    Ok(Seen { method: start[0].to_owned(), path: url.path().to_owned(), query, headers, body, connection })
}
