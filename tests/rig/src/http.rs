//! Just enough HTTP for the simulator's control API.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use crate::PATIENCE;

/// Returns the status and the body. HTTP/1.0 makes the server close the connection after a plain body.
pub(crate) fn request(address: &str, method: &str, path: &str, body: &str) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let head = format!("{method} {path} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.write_all((head + body).as_bytes())?;

    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    let malformed = || io::Error::other(format!("not an HTTP reply: {reply:?}"));
    let (head, body) = reply.split_once("\r\n\r\n").ok_or_else(malformed)?;
    let status = head.split(' ').nth(1).and_then(|code| code.parse().ok()).ok_or_else(malformed)?;
    Ok((status, body.to_owned()))
}
