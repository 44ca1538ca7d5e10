//! IMAP's commands and replies. Only a tagged OK counts as success.

use std::time::Duration;

use imap_proto::{Capability, Outcome, Response, ResponseCode, Status};
use waybill_engine::{Fault, FaultKind};

use crate::mail::message::LARGEST;
use crate::mail::wire::{Server, Wire};

pub const PATIENCE: Duration = Duration::from_secs(30);
/// For a connection that was kept open, and may have died meanwhile without a word.
const PROBE_PATIENCE: Duration = Duration::from_secs(10);
/// The most that is read for one command.
const REPLY_LIMIT: usize = LARGEST + (8 << 20);
const MOST_RESPONSES: usize = 200_000;
/// A mail of this size is read past the parser of responses, which would copy it.
const LARGE_BODY: usize = 1 << 20;

pub struct Connection {
    pub wire: Wire,
    capabilities: Vec<String>,
    commands: u64,
    state: State,
    /// The large mail of the last reply, whose response holds an empty one in its place.
    large_body: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    /// A command did not end, so what is read next could belong to it.
    Interrupted,
    /// The server waits for the rest of a command. In a kept connection that is IDLE's `DONE`.
    Invited,
}

pub struct Reply {
    pub untagged: Vec<Response<'static>>,
    pub end: End,
    pub code: Option<ResponseCode<'static>>,
    /// The last line, without its tag.
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Ok,
    No,
    Bad,
    /// The server asks for more.
    Continue,
}

impl Connection {
    /// Also says whether the server needs no login.
    pub async fn open(server: &Server) -> Result<(Self, bool), Fault> {
        let wire = Wire::connect(server, PATIENCE).await?;
        let mut connection =
            Self { wire, capabilities: Vec::new(), commands: 0, state: State::Ready, large_body: None };
        let mut greeting = Vec::new();
        connection.wire.read_line(&mut greeting, 8 << 10).await?;
        let words = String::from_utf8_lossy(greeting.trim_ascii());
        let host = &server.host;
        match words.to_uppercase().split(' ').take(2).collect::<Vec<_>>()[..] {
            ["*", "OK"] => Ok((connection, false)),
            ["*", "PREAUTH"] => Ok((connection, true)),
            ["*", _] => Err(Fault::passing(format!("{host} takes no connections now")).with_detail(words)),
            _ => Err(Fault::setup(format!("{host} does not speak IMAP on this port"), "Check the port.")
                .with_detail(words)),
        }
    }

    pub async fn encrypt(self, server: &Server) -> Result<Self, Fault> {
        Ok(Self { wire: self.wire.encrypt(server).await?, ..self })
    }

    pub async fn learn_capabilities(&mut self) -> Result<(), Fault> {
        let lists =
            self.demand("CAPABILITY").await?.untagged.into_iter().filter_map(|response| match response {
                Response::Capabilities(list) => Some(list),
                _ => None,
            });
        let name = |capability| match capability {
            Capability::Auth(mechanism) => Some(format!("AUTH={mechanism}")),
            Capability::Atom(name) => Some(name.into_owned()),
            Capability::Imap4rev1 => None,
        };
        self.capabilities = lists.flatten().filter_map(name).collect();
        Ok(())
    }

    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|offered| offered.eq_ignore_ascii_case(capability))
    }

    pub fn is_interrupted(&self) -> bool {
        self.state == State::Interrupted
    }

    /// Ends an IDLE, and finds out quickly whether the server is still there.
    pub async fn is_alive(&mut self) -> bool {
        self.wire.patience = PROBE_PATIENCE;
        let reply = match self.state {
            State::Ready => self.run("NOOP").await,
            State::Invited => self.go_on("DONE").await,
            State::Interrupted => return false,
        };
        self.wire.patience = PATIENCE;
        reply.is_ok_and(|reply| reply.end == End::Ok)
    }

    /// Fails only when the connection does.
    pub async fn run(&mut self, command: &str) -> Result<Reply, Fault> {
        self.commands += 1;
        self.go_on(&format!("w{} {command}", self.commands)).await
    }

    /// Fails unless the server says OK.
    pub async fn demand(&mut self, command: &str) -> Result<Reply, Fault> {
        let reply = self.run(command).await?;
        if reply.end == End::Ok { Ok(reply) } else { Err(self.failed(&reply.words)) }
    }

    /// Like [`Self::demand`], but `None` when the server stopped at its limit of mails (RFC 9738).
    pub async fn demand_whole(&mut self, command: &str) -> Result<Option<Reply>, Fault> {
        let reply = self.run(command).await?;
        match reply.end {
            _ if reply.is_partial() => Ok(None),
            End::Ok => Ok(Some(reply)),
            _ => Err(self.failed(&reply.words)),
        }
    }

    pub fn failed(&self, words: &str) -> Fault {
        Fault::passing(format!("{} could not do what was asked", self.wire.host)).with_detail(words)
    }

    /// Sends the next line of the current command.
    pub async fn go_on(&mut self, line: &str) -> Result<Reply, Fault> {
        (self.state, self.large_body) = (State::Interrupted, None);
        self.wire.send_line(line).await?;
        let reply = self.read_reply().await?;
        self.state = if reply.end == End::Continue { State::Invited } else { State::Ready };
        Ok(reply)
    }

    pub fn take_large_body(&mut self) -> Option<Vec<u8>> {
        self.large_body.take()
    }

    async fn read_reply(&mut self) -> Result<Reply, Fault> {
        let tag = format!("w{} ", self.commands);
        let (mut untagged, mut room) = (Vec::new(), REPLY_LIMIT);
        for _ in 0..MOST_RESPONSES {
            let bytes = self.read_response(room).await?;
            room -= bytes.len();
            if let Some(last) =
                bytes.strip_prefix(tag.as_bytes()).or(bytes.starts_with(b"+").then_some(&bytes))
            {
                return Ok(Reply::new(untagged, last, &bytes));
            }
            let words = || String::from_utf8_lossy(bytes[..bytes.len().min(300)].trim_ascii());
            match Response::parse(&bytes) {
                Ok((_, Response::Data { status: Status::Bye, .. })) => {
                    let cause = format!("The connection to {} broke", self.wire.host);
                    return Err(Fault::passing(cause).with_detail(words()));
                }
                Ok((_, response)) => untagged.push(response.into_owned()),
                // Passing over this one would make the mailbox look empty.
                Err(_) if words().to_uppercase().starts_with("* SEARCH") => return Err(self.failed(&words())),
                // An extension's. Callers check that what they asked for has come.
                Err(_) => {}
            }
        }
        Err(self.wire.too_long())
    }

    /// A line that ends in `{n}` goes on after n bytes.
    async fn read_response(&mut self, limit: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        loop {
            let start = bytes.len();
            self.wire.read_line(&mut bytes, limit).await?;
            match literal_length(&bytes[start..]).filter(|_| bytes.starts_with(b"* ")) {
                Some(length) if length > limit - bytes.len() => return Err(self.wire.too_long()),
                Some(length) => self.read_literal(length, &mut bytes).await?,
                None => return Ok(bytes),
            }
        }
    }

    /// `response` ends with the literal's `{n}`.
    async fn read_literal(&mut self, length: usize, response: &mut Vec<u8>) -> Result<(), Fault> {
        const WHOLE_MAIL: &[u8] = b"BODY[] ";

        let brace = response.iter().rposition(|&byte| byte == b'{').unwrap_or_default();
        let is_mail =
            response[brace.saturating_sub(WHOLE_MAIL.len())..brace].eq_ignore_ascii_case(WHOLE_MAIL);
        if !is_mail || length < LARGE_BODY || self.large_body.is_some() {
            return self.wire.read_bytes(length, response).await;
        }
        response.splice(brace.., *b"{0}\r\n");
        let body = self.large_body.insert(Vec::with_capacity(length));
        self.wire.read_bytes(length, body).await
    }
}

impl Reply {
    fn new(untagged: Vec<Response<'static>>, last: &[u8], line: &[u8]) -> Self {
        let words: String = String::from_utf8_lossy(last.trim_ascii()).chars().take(500).collect();
        let end = match words.split(' ').next().unwrap_or_default().to_uppercase().as_str() {
            "OK" => End::Ok,
            "NO" => End::No,
            word if word.starts_with('+') => End::Continue,
            _ => End::Bad,
        };
        let code = match Response::parse(line) {
            Ok((_, Response::Done { outcome, .. })) => outcome.code.map(ResponseCode::into_owned),
            _ => None,
        };
        Self { untagged, end, code, words }
    }

    pub fn codes(&self) -> impl Iterator<Item = &ResponseCode<'static>> {
        let untagged = self.untagged.iter().filter_map(|response| match response {
            Response::Data { outcome: Outcome { code, .. }, .. } => code.as_ref(),
            _ => None,
        });
        untagged.chain(&self.code)
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        let words = self.words.to_uppercase();
        phrases.iter().any(|phrase| words.contains(phrase))
    }

    /// The code comes in a line of its own when the last line carries another.
    fn is_partial(&self) -> bool {
        const CODE: &str = "[MESSAGELIMIT ";
        let has_code = |response: &Response| match response {
            Response::Data { outcome: Outcome { information: Some(words), .. }, .. } => {
                words.to_uppercase().starts_with(CODE)
            }
            _ => false,
        };
        self.says(&[CODE]) || self.untagged.iter().any(has_code)
    }

    /// The codes are RFC 5530's. The phrases are Gmail's and Outlook's, which give no code for these.
    pub fn passing_fault(&self, host: &str) -> Option<Fault> {
        let fault = Fault::passing(format!("{host} is not available now")).with_detail(&self.words);
        if self.says(&["[LIMIT]", "THROTTLED", "EXCEEDED COMMAND OR BANDWIDTH LIMITS"]) {
            Some(Fault { kind: FaultKind::Busy, ..fault })
        } else if self.says(&["AUTHENTICATED BUT NOT CONNECTED"]) {
            let remedy = "Waybill keeps trying. If it lasts, turn on IMAP in Outlook's settings, \
                          and check that user is the account that signed in.";
            Some(Fault { remedy: remedy.to_owned(), ..fault })
        } else {
            self.says(&["[UNAVAILABLE]", "[INUSE]", "[SERVERBUG]", "TOO MANY SIMULTANEOUS"]).then_some(fault)
        }
    }
}

fn literal_length(line: &[u8]) -> Option<usize> {
    let digits = line.trim_ascii_end().strip_suffix(b"}")?.rsplit(|&byte| byte == b'{').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
