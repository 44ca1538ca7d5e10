//! A connection that carries lines, and on which nothing waits for ever.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use waybill_engine::{Fault, FaultKind};

use crate::http::{is_unreachable, tls};

const LONGEST_CONNECT: Duration = Duration::from_secs(15);
/// The head start that each of a host's addresses gets over the next (RFC 8305).
const STAGGER: Duration = Duration::from_millis(250);
/// Each byte that arrives buys this much time, so a reply slower than 10 kB/s runs out of it.
const TIME_PER_BYTE: Duration = Duration::from_micros(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Tls,
    Starttls,
    None,
}

pub struct Server {
    pub host: String,
    pub port: u16,
    pub security: Security,
    pub ca_file: Option<PathBuf>,
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + Sync {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Stream for T {}

pub struct Wire {
    stream: BufReader<Box<dyn Stream>>,
    pub host: String,
    /// The longest silence while a reply is due.
    pub patience: Duration,
    deadline: Instant,
}

impl Wire {
    pub async fn connect(server: &Server, patience: Duration) -> Result<Self, Fault> {
        let wire = Self {
            stream: BufReader::new(Box::new(dial(server).await?)),
            host: server.host.clone(),
            patience,
            deadline: Instant::now() + patience,
        };
        if server.security == Security::Tls { wire.encrypt(server).await } else { Ok(wire) }
    }

    /// Drops whatever was received and not yet read: anybody on the way may have written that.
    pub async fn encrypt(self, server: &Server) -> Result<Self, Fault> {
        let insecure = |error: io::Error| {
            // Passing, because a sign-in page of a public network looks just like this.
            let remedy = "Check the port and its kind of security, and this computer's clock. \
                          If the server has a certificate of its own making, set ca_file.";
            Fault::new(FaultKind::Passing, format!("No secure connection to {}", server.host), remedy)
                .with_detail(error)
        };
        let name = ServerName::try_from(server.host.clone()).map_err(io::Error::other).map_err(insecure)?;
        let connector = TlsConnector::from(tls::config(server.ca_file.as_deref())?);
        let handshake = connector.connect(name, self.stream.into_inner());
        let stream = within(Instant::now() + self.patience, handshake).await.map_err(insecure)?;
        Ok(Self { stream: BufReader::new(Box::new(stream)), ..self })
    }

    /// Starts the wait for a reply.
    pub async fn send(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let write = async {
            self.stream.write_all(bytes).await?;
            self.stream.flush().await
        };
        let written = within(Instant::now() + self.patience, write).await;
        self.deadline = Instant::now() + self.patience;
        written.map_err(|error| self.lost(error))
    }

    pub async fn send_line(&mut self, line: &str) -> Result<(), Fault> {
        self.send(format!("{line}\r\n").as_bytes()).await
    }

    /// Appends a line with its ending, unless that would take `into` past `limit`.
    pub async fn read_line(&mut self, into: &mut Vec<u8>, limit: usize) -> Result<(), Fault> {
        loop {
            let arrived = self.arrived().await?;
            let end = arrived.iter().position(|&byte| byte == b'\n');
            let count = end.map_or(arrived.len(), |end| end + 1);
            if into.len() + count > limit {
                return Err(self.too_long());
            }
            self.take(count, into);
            if end.is_some() {
                return Ok(());
            }
        }
    }

    pub async fn read_bytes(&mut self, mut left: usize, into: &mut Vec<u8>) -> Result<(), Fault> {
        while left > 0 {
            let count = self.arrived().await?.len().min(left);
            self.take(count, into);
            left -= count;
        }
        Ok(())
    }

    /// Waits with no deadline until the server speaks, and reads nothing. False when it hung up.
    pub async fn speaks(&mut self) -> bool {
        self.stream.fill_buf().await.is_ok_and(|arrived| !arrived.is_empty())
    }

    pub fn too_long(&self) -> Fault {
        Fault::passing(format!("{} sent a reply that is too long", self.host))
    }

    async fn arrived(&mut self) -> Result<&[u8], Fault> {
        match within(self.deadline, self.stream.fill_buf()).await.map(<[u8]>::len) {
            Ok(0) => Err(self.lost(io::Error::other("the server closed it"))),
            Ok(_) => Ok(self.stream.buffer()),
            Err(error) => Err(self.lost(error)),
        }
    }

    fn take(&mut self, count: usize, into: &mut Vec<u8>) {
        into.extend_from_slice(&self.stream.buffer()[..count]);
        self.stream.consume(count);
        self.deadline = (self.deadline + TIME_PER_BYTE * count as u32).min(Instant::now() + self.patience);
    }

    fn lost(&self, error: io::Error) -> Fault {
        if error.kind() == io::ErrorKind::TimedOut {
            too_slow(&self.host)
        } else {
            Fault::passing(format!("The connection to {} broke", self.host)).with_detail(error)
        }
    }
}

pub fn too_slow(host: &str) -> Fault {
    let remedy = "Waybill keeps trying. If it never works, check the port and its kind of security.";
    Fault::new(FaultKind::Passing, format!("No whole reply came from {host} in time"), remedy)
}

async fn dial(Server { host, port, .. }: &Server) -> Result<TcpStream, Fault> {
    let deadline = Instant::now() + LONGEST_CONNECT;
    let lookup = async {
        let addresses: Vec<_> = lookup_host((host.as_str(), *port)).await?.collect();
        if addresses.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(addresses) }
    };
    let addresses = within(deadline, lookup).await.map_err(|error| {
        let remedy = "Check the network connection, and the spelling of the host.";
        Fault::name_not_found(host, remedy).with_detail(error)
    })?;
    let attempt = |(address, position)| async move {
        sleep(STAGGER * position).await;
        let stream = within(deadline, TcpStream::connect(address)).await?;
        stream.set_nodelay(true).map(|()| stream)
    };
    let mut attempts: FuturesUnordered<_> = addresses.into_iter().zip(0..).map(attempt).collect();
    let mut errors = Vec::new();
    while let Some(result) = attempts.next().await {
        match result {
            Ok(stream) => return Ok(stream),
            Err(error) => errors.push(error),
        }
    }
    Err(unconnected(host, &errors))
}

/// One address that refuses shows that the network works, whatever became of the others.
fn unconnected(host: &str, errors: &[io::Error]) -> Fault {
    if let Some(error) = errors.iter().find(|error| !is_unreachable(error)) {
        let remedy = "Check the host and port, and that the server is running.";
        return Fault::no_connection(FaultKind::Passing, host, remedy).with_detail(error);
    }
    let remedy = "Check the network connection, and the host and port.";
    let fault = Fault::no_connection(FaultKind::Network, host, remedy);
    Fault { detail: errors.first().map(io::Error::to_string), ..fault }
}

async fn within<T>(deadline: Instant, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout_at(deadline, work).await?
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::{ConnectionRefused, ConnectionReset, NetworkUnreachable, TimedOut};

    use super::*;

    #[test]
    fn only_a_host_that_no_address_reaches_is_a_network_fault() {
        for (errors, kind) in [
            (vec![TimedOut], FaultKind::Network),
            (vec![NetworkUnreachable, TimedOut], FaultKind::Network),
            (vec![ConnectionReset], FaultKind::Passing),
            (vec![ConnectionRefused, NetworkUnreachable], FaultKind::Passing),
        ] {
            let errors: Vec<_> = errors.into_iter().map(io::Error::from).collect();
            let fault = unconnected("mail.test", &errors);
            assert_eq!((fault.kind, fault.cause.as_str()), (kind, "No connection to mail.test"));
        }
    }
}
