//! A running `pr-tracker serve`.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{PATIENCE, Process, Rig, eventually};

/// Dropping it ends the server.
pub struct Dashboard {
    pub process: Process,
    /// The first line that it printed.
    pub link: String,
    /// `127.0.0.1:PORT`.
    pub address: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Rig {
    #[track_caller]
    pub fn serve(&self, args: &[&str]) -> Dashboard {
        let mut process = self.call(&[&["serve"], args].concat()).spawn();
        eventually("serve prints its link", || process.stdout().contains('\n') || !process.is_running());
        let link = process.stdout().lines().next().unwrap_or_default().to_owned();
        let parts = link.strip_prefix("http://").and_then(|rest| rest.split_once("/#token="));
        let Some((address, token)) = parts else { panic!("no link in {link:?}: {}", process.stderr()) };
        Dashboard { address: address.to_owned(), token: token.to_owned(), link, process }
    }
}

impl Dashboard {
    pub fn port(&self) -> &str {
        self.address.rsplit(':').next().unwrap_or_default()
    }

    /// Sends a request such as `GET /`, with only these headers.
    #[track_caller]
    pub fn send(&self, request: &str, headers: &[&str]) -> Reply {
        let mut stream = TcpStream::connect(&self.address).expect("the server listens");
        stream.set_read_timeout(Some(PATIENCE)).expect("a socket takes a timeout");
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        // The server may answer and close before it has read all of an oversized request.
        let _ = stream.write_all(format!("{request} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").as_bytes());
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8_lossy(&reply);
        let Some((head, body)) = reply.split_once("\r\n\r\n") else { panic!("not an HTTP reply: {reply:?}") };
        Reply { status: head[9..12].parse().expect("a status"), head: head.to_owned(), body: body.to_owned() }
    }

    /// As [`Dashboard::send`], with the right host and token as well.
    #[track_caller]
    pub fn ask(&self, request: &str, headers: &[&str]) -> Reply {
        let (host, token) = (format!("Host: {}", self.address), format!("Authorization: Bearer {}", self.token));
        self.send(request, &[&[host.as_str(), token.as_str()], headers].concat())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let reply = self.ask(&format!("GET {path}"), &[]);
        assert_eq!(reply.status, 200, "{reply:?}");
        serde_json::from_str(&reply.body).expect("the API gives JSON")
    }
}

impl Reply {
    /// The value of a header, whose name is given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
