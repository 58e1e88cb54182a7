//! Images: whether they are here, pulling and building.

use std::collections::HashMap;

use bollard::query_parameters::{BuildImageOptions, CreateImageOptions, InspectImageOptions};
use futures_util::StreamExt;
use indicatif::DecimalBytes;

use super::registry::Reference;
use super::{Engine, found};
use crate::call::Conversation;
use crate::error::{Context, Error, Result};

/// The one name that both engines look for in a build's context.
pub const CONTAINERFILE: &str = "Dockerfile";

/// How much of a failed build's output its error shows.
const BUILD_LOG: usize = 4096;

impl Engine {
    pub async fn has_image(&self, image: &str) -> Result<bool> {
        Reference::parse(image)?;
        let image = found(self.api.inspect_image(image, None::<InspectImageOptions>).await)?;
        Ok(image.is_some())
    }

    pub async fn pull(&self, image: &str, conversation: &Conversation) -> Result<()> {
        let reference = Reference::parse(image)?;
        let options = CreateImageOptions {
            from_image: Some(format!("{}/{}", reference.registry, reference.repository)),
            tag: Some(reference.version.into()),
            ..Default::default()
        };
        conversation.progress(format!("Downloading {image}"));
        let mut updates = self.api.create_image(Some(options), None, None);
        let mut layers = HashMap::new();
        while let Some(update) = updates.next().await {
            let update = update.map_err(|error| failure(error, format!("downloading {image}")))?;
            if let (Some(layer), Some(detail), Some("Downloading")) =
                (update.id, update.progress_detail, update.status.as_deref())
            {
                layers.insert(
                    layer,
                    [detail.current, detail.total].map(|bytes| bytes.unwrap_or(0).unsigned_abs()),
                );
                let [done, total] = [0, 1]
                    .map(|index| DecimalBytes(layers.values().map(|layer| layer[index]).sum()));
                conversation.progress(format!("Downloading {image}: {done} of {total}"));
            }
        }
        Ok(())
    }

    pub async fn build(
        &self,
        tag: &str,
        files: Vec<(String, Vec<u8>)>,
        arguments: Vec<(String, String)>,
        network: Option<String>,
        conversation: &Conversation,
    ) -> Result<()> {
        let mut context = tar::Builder::new(Vec::new());
        for (name, contents) in &files {
            let mut header = tar::Header::new_gnu();
            header.set_size(contents.len() as u64);
            header.set_mode(0o644);
            context.append_data(&mut header, name, &contents[..]).context(name)?;
        }
        let context = context.into_inner().context("packing the build's files")?;
        let options = BuildImageOptions {
            dockerfile: CONTAINERFILE.into(),
            t: Some(tag.into()),
            buildargs: Some(arguments.into_iter().collect()),
            networkmode: network,
            rm: true,
            forcerm: true,
            ..Default::default()
        };

        let mut log = String::new();
        let mut updates =
            self.api.build_image(options, None, Some(bollard::body_full(context.into())));
        while let Some(update) = updates.next().await {
            let text = match update {
                Ok(update) => update.stream.unwrap_or_default(),
                Err(error) => {
                    return Err(failure(error, format!("building {tag}")).with_output(&log));
                }
            };
            if let Some(line) = text.lines().rfind(|line| !line.trim().is_empty()) {
                conversation.progress(format!(
                    "Building the image: {}",
                    console::strip_ansi_codes(line).trim()
                ));
            }
            log += &console::strip_ansi_codes(&text);
            log.drain(..log.ceil_char_boundary(log.len().saturating_sub(BUILD_LOG)));
        }
        Ok(())
    }
}

fn failure(error: bollard::errors::Error, doing: String) -> Error {
    let mut error = Error::from(error).during(doing);
    error
        .fix
        .get_or_insert_with(|| "Check the image's name and the network, then try again.".into());
    error
}
