//! The streams of tokens that the server answers with.

use super::{Refusal, Row};

pub(super) const PACKET_SIZE: usize = 4096;
/// Azure SQL has called itself 12.0.2000 for years.
pub(super) const VERSION: [u8; 4] = [12, 0, 0x07, 0xD0];
/// This is `SQL_Latin1_General_CP1_CI_AS`.
const COLLATION: [u8; 5] = [0x09, 0x04, 0xD0, 0x00, 0x34];

const COLUMNS: u8 = 0x81;
const ERROR: u8 = 0xAA;
const LOGIN_ACK: u8 = 0xAD;
const FEATURES_ACK: u8 = 0xAE;
const ROW: u8 = 0xD1;
const ENVIRONMENT: u8 = 0xE3;
const DONE: u8 = 0xFD;

#[derive(Default)]
pub(super) struct Reply(pub Vec<u8>);

fn short(number: usize) -> [u8; 2] {
    let [low, high, ..] = number.to_le_bytes();
    [low, high]
}

/// At most `most` units of the text.
fn utf16(text: &str, most: usize) -> Vec<u8> {
    text.encode_utf16().take(most).flat_map(u16::to_le_bytes).collect()
}

/// A text after one byte that counts its units.
fn name(text: &str) -> Vec<u8> {
    let bytes = utf16(text, 255);
    [&short(bytes.len() / 2)[..1], &bytes].concat()
}

impl Reply {
    fn with(mut self, token: u8, parts: &[&[u8]]) -> Self {
        let body = parts.concat();
        self.0.extend([&[token][..], &short(body.len()), &body].concat());
        self
    }

    fn done(mut self, status: u8, rows: usize) -> Self {
        self.0.extend([DONE, status, 0, 0, 0].into_iter().chain((rows as u64).to_le_bytes()));
        self
    }

    pub fn welcome(database: &str, is_federated: bool) -> Self {
        const TDS_7_4: [u8; 4] = [0x74, 0, 0, 4];
        let size = name(&PACKET_SIZE.to_string());
        let mut reply = Self::default()
            .with(ENVIRONMENT, &[&[1], &name(database), &name("master")])
            .with(ENVIRONMENT, &[&[7, 5], &COLLATION, &[0]])
            .with(LOGIN_ACK, &[&[1], &TDS_7_4, &name("zaffre stand-in"), &VERSION])
            .with(ENVIRONMENT, &[&[4], &size, &size]);
        if is_federated {
            reply.0.extend([FEATURES_ACK, 2, 0, 0, 0, 0, 0xFF]);
        }
        reply.done(0, 0)
    }

    pub fn refusal(refusal: &Refusal) -> Self {
        const FAILED: u8 = 0x02;
        let (code, message) = (refusal.code.to_le_bytes(), utf16(&refusal.message, 2000));
        let (state_and_class, line) = ([1, 16], 1_u32.to_le_bytes());
        let length = short(message.len() / 2);
        Self::default()
            .with(ERROR, &[&code, &state_and_class, &length, &message, &name("zaffre"), &name(""), &line])
            .done(FAILED, 0)
    }

    pub fn cancelled() -> Self {
        Self::default().done(0x20, 0)
    }

    /// Every column is a nameless `nvarchar(4000)` that may be null.
    pub fn results(results: &[Vec<Row>]) -> Self {
        const COUNTED_AND_MORE: u8 = 0x11;
        let column = [&[0, 0, 0, 0, 1, 0, 0xE7][..], &short(8000), &COLLATION, &name("")].concat();
        let mut reply = Self::default();
        for rows in results {
            let width = rows.first().map_or(1, Vec::len);
            reply.0.extend([&[COLUMNS][..], &short(width), &column.repeat(width)].concat());
            for row in rows {
                reply.0.push(ROW);
                for cell in row.iter().map(|cell| cell.as_ref().map(|text| utf16(text, 4000))) {
                    reply.0.extend(short(cell.as_ref().map_or(0xFFFF, Vec::len)));
                    reply.0.extend(cell.unwrap_or_default());
                }
            }
            reply = reply.done(COUNTED_AND_MORE, rows.len());
        }
        reply.done(0, 0)
    }
}
