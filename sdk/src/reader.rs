use crate::Result;
use crate::bindings::berth::plugin::types;

const BATCH: u32 = 256 * 1024;

/// Bytes that stay in the host until they are asked for. Iterating gives them in batches, and
/// each batch renews the call's CPU budget.
#[derive(Debug)]
pub struct Reader(pub(crate) types::Reader);

impl Reader {
    /// The next `limit` bytes, or fewer if the stream ends first.
    pub fn read(&mut self, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < limit {
            let wanted = u32::try_from(limit - bytes.len()).unwrap_or(u32::MAX);
            match self.0.next(wanted)? {
                Some(batch) => bytes.extend(batch),
                None => break,
            }
        }
        Ok(bytes)
    }
}

impl Iterator for Reader {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next(BATCH).transpose()
    }
}
