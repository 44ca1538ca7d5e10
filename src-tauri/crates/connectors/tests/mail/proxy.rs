//! Stands between a source and Dovecot's unencrypted port, and breaks the connection on request.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::servers::Servers;

#[derive(Clone, Copy)]
pub enum Trouble {
    /// Hangs up in place of passing the command on.
    CutBefore,
    /// Lets the server act, and hangs up in place of passing its reply on.
    CutAfter,
    /// Passes nothing on from here, and keeps the connection open.
    Silence,
    /// Answers by itself, with this after the tag.
    Answer(&'static str),
    /// Passes the command on without this text.
    Omit(&'static str),
}

/// Makes the reply that the client gets from Dovecot's whole reply.
type Rewrite = fn(String) -> String;

pub struct Proxy {
    port: u16,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    planned: Mutex<Option<(&'static str, Trouble)>>,
    rewrite: Mutex<Option<Rewrite>>,
    commands: watch::Sender<Vec<String>>,
}

impl Proxy {
    pub async fn before(servers: &Servers) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let upstream = format!("127.0.0.1:{}", servers.addresses["imapPort"]);
        let shared = Arc::new(Shared::default());
        let proxy = Self { port, shared: shared.clone() };
        tokio::spawn(async move {
            loop {
                let client = listener.accept().await.unwrap().0;
                tokio::spawn(relay(client, TcpStream::connect(&upstream).await.unwrap(), shared.clone()));
            }
        });
        proxy
    }

    pub fn keys(&self) -> Value {
        json!({ "port": self.port, "security": "none" })
    }

    /// Applies once, to the next command that contains `text`.
    pub fn plan(&self, text: &'static str, trouble: Trouble) {
        *self.shared.planned.lock() = Some((text, trouble));
    }

    /// Applies to every `EXAMINE` and `UID` command from here on.
    pub fn rewrite(&self, rewrite: Rewrite) {
        *self.shared.rewrite.lock() = Some(rewrite);
    }

    pub fn count(&self, text: &str) -> usize {
        self.shared.commands.borrow().iter().filter(|command| command.contains(text)).count()
    }

    pub async fn sees(&self, text: &str) {
        let mut commands = self.shared.commands.subscribe();
        commands.wait_for(|all| all.iter().any(|command| command.contains(text))).await.unwrap();
    }
}

async fn relay(client: TcpStream, mut server: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let (from_client, mut client) = client.into_split();
    let (mut commands, mut buffer) = (BufReader::new(from_client).lines(), vec![0; 1 << 16]);
    loop {
        let command = tokio::select! {
            command = commands.next_line() => command?.ok_or(io::ErrorKind::UnexpectedEof)?,
            count = server.read(&mut buffer) => match count? {
                0 => return Ok(()),
                count => {
                    client.write_all(&buffer[..count]).await?;
                    continue;
                }
            },
        };
        shared.commands.send_modify(|all| all.push(command.clone()));
        let trouble = shared.planned.lock().take_if(|(text, _)| command.contains(*text));
        let tag = format!("{} ", command.split(' ').next().unwrap());
        let rewrite = *shared.rewrite.lock();
        if let Some(rewrite) = rewrite.filter(|_| command.contains(" EXAMINE ") || command.contains(" UID "))
        {
            server.write_all(format!("{command}\r\n").as_bytes()).await?;
            let (mut lines, mut reply) = (BufReader::new(&mut server).lines(), String::new());
            while let Some(line) = lines.next_line().await? {
                reply += &format!("{line}\r\n");
                if line.starts_with(&tag) {
                    break;
                }
            }
            client.write_all(rewrite(reply).as_bytes()).await?;
            continue;
        }
        match trouble.map(|(_, trouble)| trouble) {
            None => server.write_all(format!("{command}\r\n").as_bytes()).await?,
            Some(Trouble::Answer(words)) => client.write_all(format!("{tag}{words}\r\n").as_bytes()).await?,
            Some(Trouble::Omit(text)) => {
                server.write_all(format!("{}\r\n", command.replace(text, "")).as_bytes()).await?
            }
            Some(Trouble::CutBefore) => return Ok(()),
            Some(Trouble::Silence) => std::future::pending().await,
            Some(Trouble::CutAfter) => {
                server.write_all(format!("{command}\r\n").as_bytes()).await?;
                let mut replies = BufReader::new(server).lines();
                while replies.next_line().await?.is_some_and(|line| !line.starts_with(&tag)) {}
                return Ok(());
            }
        }
    }
}
