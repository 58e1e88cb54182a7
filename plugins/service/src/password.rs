//! Passwords for admins and sites.

use berth_sdk::context;

/// 128 random bits in hexadecimal, which needs no escaping in SQL, a URL or an env file.
pub fn generate() -> String {
    hex::encode(context::random(16))
}
