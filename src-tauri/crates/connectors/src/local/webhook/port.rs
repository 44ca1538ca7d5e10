//! One listening socket for each address, shared by the sources whose paths it serves.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::{Route, exchange};
use crate::http::socket_share;

const MOST_CONNECTIONS: usize = 256;
const BACKLOG: u32 = 1024;
/// While all connections are in use, one that has not sent its request in this time makes room for the next.
const PATIENCE_WHEN_FULL: Duration = Duration::from_millis(500);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(10);
/// An edit replaces a source by another. The socket outlasts the moment between the two.
pub const HANDOVER: Duration = Duration::from_millis(100);

/// Not kept in a source, since several share a port and each is built anew when it is edited.
static PORTS: Mutex<BTreeMap<SocketAddr, Arc<Port>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub struct Port {
    routes: Mutex<BTreeMap<String, Arc<Route>>>,
    route_left: Notify,
}

/// Its route is served until this is dropped.
pub struct Served {
    port: Arc<Port>,
    route: Arc<Route>,
}

/// A port's socket. It is in [`PORTS`] until this is dropped.
struct Socket {
    address: SocketAddr,
    listener: TcpListener,
    port: Arc<Port>,
}

struct Connection {
    opened: Instant,
    /// Its whole request has been read, and is being saved.
    is_saving: Arc<AtomicBool>,
    task: JoinHandle<()>,
}

pub async fn serve(address: SocketAddr, route: Arc<Route>) -> io::Result<Served> {
    // After an edit such as from 127.0.0.1 to 0.0.0.0, the old socket still has the port for a moment.
    if PORTS.lock().iter().any(|(other, _)| *other != address && other.port() == address.port()) {
        sleep(2 * HANDOVER).await;
    }
    let mut ports = PORTS.lock();
    let port = match ports.get(&address) {
        Some(port) => port.clone(),
        None => {
            let (listener, port) = (bind(address)?.listen(BACKLOG)?, Arc::new(Port::default()));
            ports.insert(address, port.clone());
            tokio::spawn(Socket { address, listener, port: port.clone() }.run());
            port
        }
    };
    route.inbox.open();
    port.routes.lock().insert(route.path.clone(), route.clone());
    Ok(Served { port, route })
}

pub fn is_served(address: SocketAddr, path: &str) -> bool {
    PORTS.lock().get(&address).is_some_and(|port| port.route(path).is_some())
}

/// Whether [`serve`] would work. It takes no connection.
pub fn try_address(address: SocketAddr) -> io::Result<()> {
    // An edit that is being tested may move a source to another address with the same port.
    let is_own = PORTS.lock().keys().any(|own| own.port() == address.port());
    if is_own { Ok(()) } else { bind(address).map(drop) }
}

/// The spelling in which paths are compared.
pub fn plain_path(path: &str) -> String {
    format!("/{}", percent_decode_str(path).decode_utf8_lossy().trim_matches('/'))
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // It lets a restart have the port at once. On Windows it would let two programs have it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address).map(|()| socket)
}

impl Port {
    pub fn route(&self, path: &str) -> Option<Arc<Route>> {
        self.routes.lock().get(path).cloned()
    }

    /// The one that counts the requests which belong to no route.
    pub fn first_route(&self) -> Option<Arc<Route>> {
        self.routes.lock().values().next().cloned()
    }

    async fn unused(&self) {
        loop {
            self.route_left.notified().await;
            sleep(HANDOVER).await;
            if self.routes.lock().is_empty() {
                return;
            }
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.port.routes.lock().retain(|_, route| !Arc::ptr_eq(route, &self.route));
        self.route.inbox.close();
        self.port.route_left.notify_one();
    }
}

impl Socket {
    /// Connections that are open when it ends still get their answers.
    async fn run(self) {
        tokio::select! {
            () = self.port.unused() => {}
            () = self.accept_all() => {}
        }
    }

    async fn accept_all(&self) {
        let (mut open, most) = (Vec::new(), socket_share().div_ceil(2).min(MOST_CONNECTIONS));
        loop {
            // The client has gone already, or the process is out of files and the client waits in the backlog.
            let Ok((stream, _)) = self.listener.accept().await else {
                sleep(LOOK_AGAIN_AFTER).await;
                continue;
            };
            make_room(&mut open, most).await;
            let is_saving = Arc::new(AtomicBool::new(false));
            let task = tokio::spawn(exchange::run(stream, self.port.clone(), is_saving.clone()));
            open.push(Connection { opened: Instant::now(), is_saving, task });
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        PORTS.lock().remove(&self.address);
    }
}

/// `open` is oldest first.
async fn make_room(open: &mut Vec<Connection>, most: usize) {
    let is_slow =
        |it: &Connection| !it.is_saving.load(Ordering::Relaxed) && it.opened.elapsed() > PATIENCE_WHEN_FULL;
    loop {
        open.retain(|connection| !connection.task.is_finished());
        if open.len() < most {
            return;
        }
        match open.iter().position(is_slow) {
            Some(slow) => open.remove(slow).task.abort(),
            None => sleep(LOOK_AGAIN_AFTER).await,
        }
    }
}
