//! The plugin's own state, which no other plugin sees. Values are stored as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::bindings::berth::plugin::store::{self as host, Entry, Space};

/// Ordinary state.
pub const STATE: Store = Store(Space::State);
/// Passwords and tokens, which Berth leaves out of anything that it shows or exports.
pub const SECRETS: Store = Store(Space::Secrets);

/// A set of keys: [`STATE`] or [`SECRETS`].
#[derive(Debug, Clone, Copy)]
pub struct Store(Space);

impl Store {
    /// The value of a key.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        decode(host::get(self.0, key)?.as_deref())
    }

    /// The keys that start with `prefix` and their values, in key order.
    pub fn scan<T: DeserializeOwned>(self, prefix: &str) -> Result<Vec<(String, T)>> {
        host::scan(self.0, prefix)?
            .into_iter()
            .map(|(key, value)| Ok((key, serde_json::from_str(&value)?)))
            .collect()
    }

    /// Sets a key, durably.
    pub fn set(self, key: &str, value: &impl Serialize) -> Result<()> {
        let mut transaction = self.transaction();
        transaction.set(key, value)?;
        transaction.commit().map(drop)
    }

    /// Removes a key, if it is there.
    pub fn delete(self, key: &str) -> Result<()> {
        let mut transaction = self.transaction();
        transaction.delete(key);
        transaction.commit().map(drop)
    }

    /// Replaces a key's value with `change` of it, and returns the new one. If another call changes
    /// the key meanwhile, `change` runs again.
    pub fn update<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        mut change: impl FnMut(Option<T>) -> T,
    ) -> Result<T> {
        loop {
            let mut transaction = self.transaction();
            let value = change(transaction.get(key)?);
            transaction.set(key, &value)?;
            if transaction.commit()? {
                return Ok(value);
            }
        }
    }

    /// Starts a change of several keys at once.
    pub fn transaction(self) -> Transaction {
        Transaction { space: self.0, expected: Vec::new(), changes: Vec::new() }
    }
}

/// Changes that are made together, and only if what was read for them still holds.
#[derive(Debug)]
#[must_use = "nothing changes until `commit`"]
pub struct Transaction {
    space: Space,
    expected: Vec<Entry>,
    changes: Vec<Entry>,
}

impl Transaction {
    /// The committed value of a key, which must be the same at [`Transaction::commit`].
    pub fn get<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = host::get(self.space, key)?;
        let decoded = decode(value.as_deref());
        self.expected.push(Entry { key: key.into(), value });
        decoded
    }

    /// Sets a key.
    pub fn set(&mut self, key: &str, value: &impl Serialize) -> Result<()> {
        self.changes.push(Entry { key: key.into(), value: Some(serde_json::to_string(value)?) });
        Ok(())
    }

    /// Removes a key.
    pub fn delete(&mut self, key: &str) {
        self.changes.push(Entry { key: key.into(), value: None });
    }

    /// Makes the changes, or none of them and answers false if a key that was read has changed.
    pub fn commit(self) -> Result<bool> {
        host::commit(self.space, &self.expected, &self.changes)
    }
}

fn decode<T: DeserializeOwned>(value: Option<&str>) -> Result<Option<T>> {
    Ok(value.map(serde_json::from_str).transpose()?)
}
