//! The values that CAPZ draws at random. Here they follow from their inputs, so every pass gets the same ones.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use num_bigint::BigUint;
use sha2::{Digest, Sha256};
use uuid::Uuid;
use zaffre_model::ArmId;

use super::Bootstrap;

/// A valid SSH public key that opens nothing, in base64, since Azure makes no Linux machine without a key.
///
/// It is a hash that happens to lie on the curve, so nobody has its private key or can work it out.
pub(super) fn ssh_public_key(machine: &ArmId) -> String {
    let mut point: [u8; 32] = Sha256::digest(format!("ssh key of {}", machine.folded())).into();
    while !is_on_edwards25519(point) {
        point = Sha256::digest(point).into();
    }
    let blob = [b"\0\0\0\x0bssh-ed25519\0\0\0\x20".as_slice(), &point].concat();
    BASE64_STANDARD.encode(format!("ssh-ed25519 {}\n", BASE64_STANDARD.encode(blob)))
}

/// Whether x² = (y² - 1) / (dy² + 1) has a root, where d = -121665/121666 (RFC 8032, 5.1.3).
fn is_on_edwards25519(mut point: [u8; 32]) -> bool {
    point[31] &= 0x7f;
    let prime = (BigUint::from(1_u8) << 255_u32) - 19_u32;
    let square = BigUint::from_bytes_le(&point).pow(2) % &prime;
    let product = (&square + &prime - 1_u32) * ((&prime - &square) * 121_665_u32 + 121_666_u32) * 121_666_u32;
    is_square(product % &prime, prime)
}

/// Whether a number other than zero has a root modulo an odd prime. The Jacobi symbol tells that far sooner than a power does.
fn is_square(mut number: BigUint, mut modulus: BigUint) -> bool {
    let modulo_8 = |number: &BigUint| number.iter_u32_digits().next().unwrap_or_default() % 8;
    let mut is_positive = true;
    while let Some(twos) = number.trailing_zeros() {
        number >>= twos;
        is_positive ^= twos % 2 == 1 && matches!(modulo_8(&modulus), 3 | 5);
        if number < modulus {
            is_positive ^= modulo_8(&number) % 4 == 3 && modulo_8(&modulus) % 4 == 3;
            std::mem::swap(&mut number, &mut modulus);
        }
        number -= &modulus;
    }
    is_positive && modulus == BigUint::from(1_u8)
}

/// A password that takes the bootstrap Secret's content and UID to work out.
pub(super) fn windows_password(machine: &ArmId, bootstrap: Bootstrap<'_>) -> String {
    let hash = Sha256::new_with_prefix(format!("password of {} {} ", machine.folded(), bootstrap.secret_uid));
    // The prefix has every class of character that Windows asks for.
    format!("aZ9!{}", BASE64_STANDARD.encode(hash.chain_update(bootstrap.value).finalize()))
}

/// The same after a move, and for no other machine.
pub(super) fn role_assignment_name(machine: &ArmId) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("azure://{}", machine.folded()).as_bytes()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_of_the_curve_are_told_from_others() {
        let with_y = |y: u8| std::array::from_fn(|index| if index == 0 { y } else { 0 });
        let mut base_point = [0x66; 32];
        base_point[0] = 0x58;
        assert_eq!([base_point, with_y(2), with_y(3)].map(is_on_edwards25519), [true, false, true]);
    }

    #[test]
    fn squares_are_those_that_eulers_criterion_finds() {
        let prime = (BigUint::from(1_u8) << 255_u32) - 19_u32;
        for seed in 0..40_u8 {
            let number = BigUint::from_bytes_le(&Sha256::digest([seed])) * u32::from(seed) % &prime;
            let expected = number.modpow(&(&prime >> 1_u32), &prime) == BigUint::from(1_u8);
            assert_eq!(is_square(number, prime.clone()), expected, "{seed}");
        }
    }

    #[test]
    fn a_password_rests_on_the_secret_and_the_machine() {
        let password = |group: &str, value: &[u8], secret_uid: &str| {
            let id = format!("/subscriptions/s/resourceGroups/{group}").parse().unwrap();
            windows_password(&id, Bootstrap { value, secret_uid })
        };
        let first = password("a", b"data", "uid");
        assert_eq!(first, password("A", b"data", "uid"));
        for other in [password("b", b"data", "uid"), password("a", b"other", "uid"), password("a", b"data", "new")] {
            assert_ne!(first, other);
        }
    }
}
