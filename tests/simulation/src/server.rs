//! Just enough HTTP, on loopback, for the SDK's own client.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use serde_json::Value;

use crate::github;
use crate::plant::Plant;
use crate::world::{Flaw, Outage, World};

const LOG: &str = "2030-01-01T00:00:00.0000000Z error: it broke\n";

pub(crate) struct Server(SocketAddr);

impl Server {
    /// It serves until it is dropped, which must be after the world.
    pub(crate) fn start(world: &Arc<Mutex<World>>, plant: Option<Plant>) -> io::Result<Self> {
        let (listener, world) = (TcpListener::bind("127.0.0.1:0")?, Arc::downgrade(world));
        let address = listener.local_addr()?;
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| world.strong_count() > 0) {
                let world = world.clone();
                thread::spawn(move || serve(&stream, &world, plant));
            }
        });
        Ok(Self(address))
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The listener only looks up when someone calls.
        let _ = TcpStream::connect(self.0);
    }
}

fn serve(mut stream: &TcpStream, world: &Weak<Mutex<World>>, plant: Option<Plant>) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut length = 0;
        for line in reader.by_ref().lines() {
            match line.ok()?.to_ascii_lowercase().as_str() {
                "" => break,
                line => length = line.strip_prefix("content-length: ").map_or(Ok(length), str::parse).ok()?,
            }
        }
        let mut request = vec![0; length];
        reader.read_exact(&mut request).ok()?;
        let (status, mut body) = respond(&mut *world.upgrade()?.lock().ok()?, &request)?;
        if let Some(Plant::Reply(from, to)) = plant {
            body = body.replace(from, to);
        }
        stream
            .write_all(format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .ok()?;
        reader.fill_buf().ok()?.first()?;
    }
}

/// The status, with any headers, and the body. `None` drops the connection.
fn respond(world: &mut World, request: &[u8]) -> Option<(&'static str, String)> {
    let bad_gateway = || ("502 Bad Gateway", "<html>".to_owned());
    Some(match world.outage {
        Some(Outage::Dropped) => return None,
        Some(Outage::BadGateway) => bad_gateway(),
        Some(Outage::RateLimit) => ("403 Forbidden\r\nRetry-After: 60", r#"{"message": "rate limit"}"#.to_owned()),
        Some(Outage::Login) => ("401 Unauthorized", r#"{"message": "Bad credentials"}"#.to_owned()),
        // Only a log is asked for without a body.
        None if request.is_empty() && world.prs.iter().any(|pr| pr.flaw == Some(Flaw::Logs)) => bad_gateway(),
        None if request.is_empty() => ("200 OK", LOG.to_owned()),
        None => {
            let request: Value = serde_json::from_slice(request).ok()?;
            let reply = github::answer(world, request["query"].as_str()?, &request["variables"]);
            reply.and_then(|reply| serde_json::to_string(&reply).ok()).map_or_else(bad_gateway, |body| ("200 OK", body))
        }
    })
}
