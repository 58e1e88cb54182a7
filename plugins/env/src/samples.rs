//! Random input for the property tests.

use fastrand::Rng;

const PIECES: [&str; 32] = [
    "a", "Z9", "n", "r", "0", " ", "\t", "\n", "\r", "\\", "\\\\", "'", "\"", "$", "${A}", "$A",
    "${", "}", "{", "$(id)", "#", " #", "=", "=\"", "é", "🙂", "%40", "?>", "/*", ";", "@:/", "`",
];

/// A short text of the characters that some format gives a meaning to.
pub fn awkward(random: &mut Rng) -> String {
    (0..random.usize(..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}
