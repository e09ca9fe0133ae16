//! The packets of TDS 7.4. The handshake of TLS travels inside them, and after it they travel inside TLS.

use std::io::{self, Read as _, Write as _};
use std::sync::Arc;

use rustls::{ServerConfig, ServerConnection};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;

use super::replies::{PACKET_SIZE, Reply, VERSION};
use crate::malformed;

pub(super) const BATCH: u8 = 1;
const REPLY: u8 = 4;
pub(super) const ATTENTION: u8 = 6;
pub(super) const LOGIN: u8 = 16;
const PRELOGIN: u8 = 18;

const HEADER: usize = 8;
const LONGEST_MESSAGE: usize = 1 << 20;

pub(super) struct Wire {
    stream: TcpStream,
    tls: Option<Box<ServerConnection>>,
}

impl Wire {
    pub async fn open(stream: TcpStream, config: Arc<ServerConfig>) -> io::Result<Self> {
        let mut wire = Self { stream, tls: None };
        let (PRELOGIN, offer) = wire.receive().await? else { return Err(malformed()) };
        wire.send_as(REPLY, &answer_prelogin(&offer)).await?;
        let mut tls = Box::new(ServerConnection::new(config).map_err(io::Error::other)?);
        while tls.is_handshaking() {
            let (PRELOGIN, records) = wire.receive().await? else { return Err(malformed()) };
            take_records(&mut tls, &records)?;
            wire.send_as(PRELOGIN, &pending_records(&mut tls)?).await?;
        }
        Ok(Self { tls: Some(tls), ..wire })
    }

    /// The type and the body of the next message.
    pub async fn receive(&mut self) -> io::Result<(u8, Vec<u8>)> {
        let mut message = Vec::new();
        while message.len() < LONGEST_MESSAGE {
            let mut header = [0; HEADER];
            self.fill(&mut header).await?;
            let length = usize::from(u16::from_be_bytes([header[2], header[3]]));
            let start = message.len();
            message.resize(start + length.checked_sub(HEADER).ok_or_else(malformed)?, 0);
            self.fill(&mut message[start..]).await?;
            if header[1] & 1 == 1 {
                return Ok((header[0], message));
            }
        }
        Err(malformed())
    }

    pub async fn send(&mut self, reply: &Reply) -> io::Result<()> {
        self.send_as(REPLY, &reply.0).await
    }

    async fn send_as(&mut self, sort: u8, message: &[u8]) -> io::Result<()> {
        /// A client that finds no session id in the header asks for it with a query.
        const SESSION: u8 = 51;
        let mut parts = message.chunks(PACKET_SIZE - HEADER).peekable();
        while let Some(part) = parts.next() {
            let [.., high, low] = (HEADER + part.len()).to_be_bytes();
            let mut packet = [&[sort, parts.peek().is_none().into(), high, low, 0, SESSION, 1, 0], part].concat();
            if let Some(tls) = &mut self.tls {
                tls.writer().write_all(&packet)?;
                packet = pending_records(tls)?;
            }
            self.stream.write_all(&packet).await?;
        }
        Ok(())
    }

    async fn fill(&mut self, mut room: &mut [u8]) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return self.stream.read_exact(room).await.map(drop) };
        while !room.is_empty() {
            let count = match tls.reader().read(room) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let mut records = Vec::with_capacity(PACKET_SIZE);
                    let count = self.stream.read_buf(&mut records).await?;
                    take_records(tls, &records)?;
                    count
                }
                read => read.inspect(|&count| room = &mut std::mem::take(&mut room)[count..])?,
            };
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(())
    }
}

fn take_records(tls: &mut ServerConnection, mut records: &[u8]) -> io::Result<()> {
    while !records.is_empty() && tls.read_tls(&mut records)? > 0 {
        tls.process_new_packets().map_err(io::Error::other)?;
    }
    Ok(())
}

fn pending_records(tls: &mut ServerConnection) -> io::Result<Vec<u8>> {
    let mut records = Vec::new();
    while tls.wants_write() {
        tls.write_tls(&mut records)?;
    }
    Ok(records)
}

/// A table of options, each with the offset and the length of its value, and then the values.
fn answer_prelogin(offer: &[u8]) -> Vec<u8> {
    const FEDERATED: u8 = 6;
    const END: u8 = 0xFF;
    const ENCRYPTION_REQUIRED: u8 = 3;
    let version = [&VERSION[..], &[0, 0]].concat();
    // The instance's name matches, there is no thread id, and there are no multiple active result sets.
    let mut options: Vec<(u8, &[u8])> =
        vec![(0, &version), (1, &[ENCRYPTION_REQUIRED]), (2, &[0]), (3, &[]), (4, &[0])];
    if offer.iter().step_by(5).take_while(|&&option| option != END).any(|&option| option == FEDERATED) {
        options.push((FEDERATED, &[1]));
    }
    let (mut table, mut values) = (Vec::new(), Vec::new());
    for (option, value) in &options {
        let ([.., offset], [.., length]) =
            ((options.len() * 5 + 1 + values.len()).to_be_bytes(), value.len().to_be_bytes());
        table.extend([*option, 0, offset, 0, length]);
        values.extend_from_slice(value);
    }
    [table, vec![END], values].concat()
}
