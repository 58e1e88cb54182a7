use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use wasmtime::component::Resource;

use crate::error::Result;
use crate::runtime::{Instance, wit};

pub struct Reader {
    source: BoxStream<'static, Result<Bytes>>,
    unread: Bytes,
}

impl Instance {
    pub(super) fn reader(
        &mut self,
        source: impl Stream<Item = Result<Bytes>> + Send + 'static,
    ) -> Result<Resource<Reader>> {
        Ok(self.resources.push(Reader { source: source.fuse().boxed(), unread: Bytes::new() })?)
    }
}

impl wit::types::Host for Instance {}

impl wit::types::HostReader for Instance {
    async fn next(&mut self, reader: Resource<Reader>, limit: u32) -> Result<Option<Vec<u8>>> {
        let reader = self.resources.get_mut(&reader)?;
        while reader.unread.is_empty() {
            match reader.source.next().await {
                Some(batch) => reader.unread = batch?,
                None => return Ok(None),
            }
        }
        self.cpu.renew();
        let length = reader.unread.len().min(limit.max(1) as usize);
        Ok(Some(reader.unread.split_to(length).into()))
    }

    async fn drop(&mut self, reader: Resource<Reader>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(reader).map(drop)?)
    }
}
