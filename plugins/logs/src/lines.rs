//! A log's lines from the last to the first, in bounded memory.

use berth_sdk::Result;

pub const BLOCK: usize = 64 * 1024;
/// How much of one line is kept. A JSON entry must fit for its fields to be read.
pub const LINE_LIMIT: usize = 1024 * 1024;

/// Bytes that can be read at any offset. What is appended after `size` was taken is not seen.
pub trait Log {
    fn size(&self) -> u64;
    /// Exactly `length` bytes.
    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>>;
}

impl Log for [u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        Ok(self[offset as usize..][..length].to_vec())
    }
}

/// A line, without its ending.
pub struct Line {
    pub text: String,
    /// How many bytes followed `text`.
    pub omitted: u64,
}

impl Line {
    pub fn new(bytes: &[u8], omitted: u64) -> Self {
        let text = String::from_utf8_lossy(bytes);
        Self { text: text.trim_start_matches('\u{feff}').trim_end().into(), omitted }
    }
}

pub struct Backwards<'a, L: ?Sized, F> {
    log: &'a L,
    /// Asked before each block is read.
    expired: F,
    /// The bytes from `start` on that are not yet given out, up to the end of one block.
    block: Vec<u8>,
    start: u64,
    /// Where the next line ends; nothing once the first line was given out.
    end: Option<u64>,
    pub timed_out: bool,
}

impl<'a, L: Log + ?Sized, F: Fn() -> bool> Backwards<'a, L, F> {
    pub fn new(log: &'a L, expired: F) -> Self {
        let start = log.size();
        Self { log, expired, block: Vec::new(), start, end: Some(start), timed_out: false }
    }

    /// Whether anything comes before the lines that were given out.
    pub fn has_more(&self) -> bool {
        self.end.is_some_and(|end| end > 0)
    }

    /// The line before the last one given. The first is what follows the log's last line break.
    pub fn previous(&mut self) -> Result<Option<Line>> {
        let Some(end) = self.end else { return Ok(None) };
        let line_break = loop {
            let found = self.block.iter().rposition(|byte| *byte == b'\n');
            if found.is_some() || self.start == 0 {
                break found;
            }
            if (self.expired)() {
                self.timed_out = true;
                return Ok(None);
            }
            let length = self.start.min(BLOCK as u64);
            self.start -= length;
            self.block = self.log.read(self.start, length as usize)?;
        };

        let index = line_break.map_or(0, |index| index + 1);
        let (offset, in_block) = (self.start + index as u64, &self.block[index..]);
        let length = end - offset;
        let line = if length == in_block.len() as u64 {
            Line::new(in_block, 0)
        } else {
            // Reading it again is simpler than holding on to blocks that may be dropped anyway.
            let kept = length.min(LINE_LIMIT as u64);
            Line::new(&self.log.read(offset, kept as usize)?, length - kept)
        };
        self.block.truncate(line_break.unwrap_or(0));
        self.end = offset.checked_sub(1);
        Ok(Some(line))
    }
}
