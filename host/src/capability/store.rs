use rusqlite::OptionalExtension;

use crate::error::{ErrorKind, Result};
use crate::runtime::wit::store::{Entry, Space};
use crate::runtime::{Instance, wit};

const QUOTA: i64 = 64 << 20;
const GET: &str = "SELECT value FROM store WHERE plugin = ? AND secret = ? AND key = ?";

impl wit::store::Host for Instance {
    async fn get(&mut self, space: Space, key: String) -> Result<Option<String>> {
        self.call.daemon.state.value(GET, (self.call.plugin.name(), space == Space::Secrets, key))
    }

    async fn scan(&mut self, space: Space, prefix: String) -> Result<Vec<(String, String)>> {
        // No UTF-8 text holds the byte 0xff, so it bounds every key with the prefix.
        self.call.daemon.state.rows(
            "SELECT key, value FROM store
             WHERE plugin = ? AND secret = ? AND key >= ?3 AND key < ?3 || x'ff' ORDER BY key",
            (self.call.plugin.name(), space == Space::Secrets, prefix),
        )
    }

    async fn commit(
        &mut self,
        space: Space,
        expected: Vec<Entry>,
        changes: Vec<Entry>,
    ) -> Result<bool> {
        let (plugin, secret) = (self.call.plugin.name(), space == Space::Secrets);
        let mut connection = self.call.daemon.state.lock();
        let transaction = connection.transaction()?;
        let current = |key: &str| -> Result<Option<String>> {
            Ok(transaction
                .prepare_cached(GET)?
                .query_row((plugin, secret, key), |row| row.get(0))
                .optional()?)
        };
        for Entry { key, value } in &expected {
            if current(key)? != *value {
                return Ok(false);
            }
        }

        let mut growth = 0;
        for Entry { key, value } in &changes {
            let size = |value: &Option<String>| {
                value.as_ref().map_or(0, |value| (key.len() + value.len()) as i64)
            };
            growth += size(value) - size(&current(key)?);
            match value {
                Some(value) => transaction
                    .prepare_cached("INSERT OR REPLACE INTO store VALUES (?, ?, ?, ?)")?
                    .execute((plugin, secret, key, value)),
                None => transaction
                    .prepare_cached(
                        "DELETE FROM store WHERE plugin = ? AND secret = ? AND key = ?",
                    )?
                    .execute((plugin, secret, key)),
            }?;
        }
        let size: i64 = transaction.query_row(
            "INSERT INTO store_sizes VALUES (?, ?2) ON CONFLICT DO UPDATE SET bytes = bytes + ?2 RETURNING bytes",
            (plugin, growth),
            |row| row.get(0),
        )?;
        if size > QUOTA {
            return Err(ErrorKind::Limit
                .because(format_args!(
                    "the store of `{plugin}` is full: it holds {} MiB",
                    QUOTA >> 20
                ))
                .fix("Delete keys that it no longer needs."));
        }
        transaction.commit()?;
        Ok(true)
    }
}
