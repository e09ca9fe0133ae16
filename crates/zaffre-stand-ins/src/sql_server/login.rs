//! Reads the message LOGIN7.

pub(super) struct Login {
    pub user: String,
    pub password: String,
    pub database: String,
    pub token: Option<String>,
}

/// The little-endian number of `width` bytes at `at`.
pub(super) fn number(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    Some(bytes.get(at..at + width)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

pub(super) fn text(utf16: &[u8]) -> String {
    String::from_utf16_lossy(&utf16.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect::<Vec<_>>())
}

impl Login {
    pub fn read(message: &[u8]) -> Option<Self> {
        let field = |at| message.get(number(message, at, 2)?..)?.get(..2 * number(message, at + 2, 2)?);
        let password: Vec<_> = field(44)?.iter().map(|byte| (byte ^ 0xA5).rotate_left(4)).collect();
        let (user, database) = (text(field(40)?), text(field(68)?));
        let database = if database.is_empty() { "master".to_owned() } else { database };
        Some(Self { user, password: text(&password), database, token: token(message) })
    }
}

/// The token is in one of the features that extend the message.
fn token(message: &[u8]) -> Option<String> {
    const HAS_FEATURES: u8 = 0x10;
    const FEDERATED: u8 = 2;
    const END: u8 = 0xFF;
    message.get(27).filter(|&flags| flags & HAS_FEATURES != 0)?;
    let mut at = number(message, number(message, 56, 2)?, 4)?;
    while *message.get(at).filter(|&&feature| feature != END)? != FEDERATED {
        at += 5 + number(message, at + 1, 4)?;
    }
    message.get(at + 10..)?.get(..number(message, at + 6, 4)?).map(text)
}
