//! The control socket. Each connection carries three lines: a greeting, a request and its reply.
//!
//! A caller sends nothing until it is greeted. So a hub that is stopping either answers a request or
//! never saw it, and the caller can safely take it elsewhere.

mod address;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::{Listener, Stream, prelude::*};
use serde::Serialize;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::service::Service;
use crate::v2::Request;
use crate::{Home, Reply, RequestError, private};
use address::Address;

const LARGEST_REQUEST: u64 = 16 * 1024 * 1024;
const GREETING_WAIT: Duration = Duration::from_secs(30);
const CLOSING_WAIT: Duration = Duration::from_secs(5);

pub struct Server {
    listener: Listener,
    address: Address,
}

impl Server {
    /// Replaces any socket that a crash left behind, so the caller must hold the home's lock.
    pub fn bind(home: &Home) -> io::Result<Self> {
        let address = Address::of(home)?;
        let listener = ListenerOptions::new().name(address.name()?).try_overwrite(true).create_tokio()?;
        private::restrict(&address.path)?;
        Ok(Self { listener, address })
    }

    /// Answers requests until `stop`, and then finishes those that it has accepted.
    pub async fn serve(self, service: Arc<Service>, stop: impl Future) {
        let mut calls = JoinSet::new();
        tokio::pin!(stop);
        loop {
            tokio::select! {
                _ = &mut stop => break,
                Some(_) = calls.join_next() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok(stream) => drop(calls.spawn(answer(stream, service.clone()))),
                    // Out of file descriptors, most likely. The caller waits, or reports the silence.
                    Err(error) => {
                        tracing::warn!(%error, "a command could not be accepted");
                        sleep(Duration::from_secs(1)).await;
                    }
                },
            }
        }
        service.end_waits();
        // In this order, since the listener needs the address to remove its socket.
        drop(self.listener);
        drop(self.address);
        if timeout(CLOSING_WAIT, async { while calls.join_next().await.is_some() {} }).await.is_err() {
            tracing::warn!("stopped before every command was answered");
        }
    }
}

/// Fails only when the caller has gone, which leaves nobody to tell.
async fn answer(stream: Stream, service: Arc<Service>) -> io::Result<()> {
    write_line(&stream, &"waybill").await?;
    let line = read_line(&stream, LARGEST_REQUEST).await?;
    let reply = match serde_json::from_slice(&line) {
        Ok(request) => service.handle(request).await,
        Err(_) => Err(RequestError::failed("the running Waybill does not understand this request")
            .with_remedy("If Waybill was just updated, restart it.")),
    };
    write_line(&stream, &reply).await
}

/// What came of a request.
pub enum Asked {
    Answered(Reply),
    NotTaken,
    /// The owner went away after it had the request, which it may have carried out.
    CutOff(io::Error),
}

/// Puts a request to whoever owns the home.
pub async fn ask(home: &Home, request: &Request) -> Asked {
    let stream = match timeout(GREETING_WAIT, connect(home)).await {
        Ok(Ok(stream)) => stream,
        Ok(Err(_)) => return Asked::NotTaken,
        Err(_) => {
            let silent = RequestError::failed("Waybill is running, but does not answer");
            return Asked::Answered(Err(silent.with_remedy("Try again, and restart Waybill if this lasts.")));
        }
    };
    let exchange = async {
        write_line(&stream, request).await?;
        read_line(&stream, u64::MAX).await
    };
    match exchange.await {
        Ok(line) => Asked::Answered(serde_json::from_slice(&line).unwrap_or_else(|error| Err(error.into()))),
        Err(error) => Asked::CutOff(error),
    }
}

async fn connect(home: &Home) -> io::Result<Stream> {
    let address = Address::of(home)?;
    let stream = Stream::connect(address.name()?).await?;
    read_line(&stream, 100).await?;
    Ok(stream)
}

async fn write_line(mut stream: &Stream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line).await
}

/// Each side waits for a reply before it writes again, so a new buffer for each line loses nothing.
async fn read_line(stream: &Stream, limit: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::new(stream.take(limit)).read_until(b'\n', &mut line).await?;
    if line.ends_with(b"\n") { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
