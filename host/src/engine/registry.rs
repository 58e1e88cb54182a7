//! Asks a registry how large an image is, without fetching a layer.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::{Client, StatusCode, header};
use serde::Deserialize;

use crate::error::{ErrorKind, Result};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

/// An image's name, with what the engines assume spelled out.
#[derive(Debug, PartialEq)]
pub struct Reference<'a> {
    pub registry: &'a str,
    pub repository: String,
    /// A tag or a digest.
    pub version: &'a str,
}

impl<'a> Reference<'a> {
    pub fn parse(image: &'a str) -> Result<Self> {
        // The name becomes part of a URL, for the engine and for the registry.
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte);
        if !image.bytes().all(allowed)
            || !image.split('/').all(|part| part.starts_with(char::is_alphanumeric))
        {
            return Err(
                ErrorKind::Invalid.because(format_args!("{image:?} is not an image's name"))
            );
        }
        let (registry, rest) = match image.split_once('/') {
            Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => {
                (first, rest)
            }
            _ => ("docker.io", image),
        };
        let (rest, digest) =
            rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let official = registry == "docker.io" && !name.contains('/');
        let repository = if official { format!("library/{name}") } else { name.into() };
        Ok(Self { registry, repository, version: digest.unwrap_or(tag) })
    }

    fn manifest_url(&self, version: &str) -> String {
        let is_loopback =
            matches!(self.registry.split(':').next(), Some("localhost" | "127.0.0.1"));
        let scheme = if is_loopback { "http" } else { "https" };
        let host =
            if self.registry == "docker.io" { "registry-1.docker.io" } else { self.registry };
        format!("{scheme}://{host}/v2/{}/manifests/{version}", self.repository)
    }
}

/// An image's manifest, or an index of one for each platform.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    manifests: Vec<Descriptor>,
    config: Option<Descriptor>,
    #[serde(default)]
    layers: Vec<Descriptor>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
    size: u64,
    platform: Option<Platform>,
}

#[derive(Deserialize)]
struct Platform {
    os: String,
    architecture: String,
}

/// The compressed size of the image for this machine's architecture.
pub async fn download_size(image: &str) -> Result<u64> {
    let reference = Reference::parse(image)?;
    let client = crate::web::builder()
        .redirect(Default::default())
        .timeout(Duration::from_secs(10))
        .build()?;
    let missing = |what: &str| {
        ErrorKind::NotFound
            .because(format_args!("{} has no image {image}{what}", reference.registry))
            .fix("Check the image's name and tag.")
    };
    let fetch = async |version: &str| {
        manifest(&client, &reference.manifest_url(version)).await?.ok_or_else(|| missing(""))
    };

    let mut manifest = fetch(reference.version).await?;
    if !manifest.manifests.is_empty() {
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let ours = manifest.manifests.iter().find(|entry| {
            entry.platform.as_ref().is_some_and(|platform| {
                platform.os == "linux" && platform.architecture == architecture
            })
        });
        manifest =
            fetch(&ours.ok_or_else(|| missing(&format!(" for {architecture}")))?.digest).await?;
    }
    Ok(manifest.layers.iter().chain(&manifest.config).map(|blob| blob.size).sum())
}

async fn manifest(client: &Client, url: &str) -> Result<Option<Manifest>> {
    let request = || client.get(url).header(header::ACCEPT, MANIFEST_TYPES);
    let mut response = request().send().await?;
    // Public images need a token too, which anybody may have.
    let challenge =
        response.headers().get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
    let mut challenge = bearer_parameters(challenge.unwrap_or_default());
    if let Some(realm) = challenge.remove("realm") {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        let grant: Grant =
            client.get(realm).query(&challenge).send().await?.error_for_status()?.json().await?;
        response = request()
            .bearer_auth(grant.token.or(grant.access_token).unwrap_or_default())
            .send()
            .await?;
    }
    if response.status() == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    Ok(Some(response.error_for_status()?.json().await?))
}

/// The `name="value"` pairs of a `Bearer` challenge.
fn bearer_parameters(challenge: &str) -> HashMap<&str, &str> {
    let pieces: Vec<_> = challenge.strip_prefix("Bearer ").unwrap_or_default().split('"').collect();
    pieces.chunks_exact(2).map(|pair| (pair[0].trim_matches([',', ' ', '=']), pair[1])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_the_engines_read_them() {
        for (image, url) in [
            ("redis", "https://registry-1.docker.io/v2/library/redis/manifests/latest"),
            (
                "docker.io/postgis/postgis:16",
                "https://registry-1.docker.io/v2/postgis/postgis/manifests/16",
            ),
            ("quay.io/a/b:1@sha256:00", "https://quay.io/v2/a/b/manifests/sha256:00"),
            ("127.0.0.1:5000/a:2", "http://127.0.0.1:5000/v2/a/manifests/2"),
        ] {
            let reference = Reference::parse(image).unwrap();
            assert_eq!(reference.manifest_url(reference.version), url);
        }
        assert!(["", "a/../b", "a?b", "-a"].iter().all(|image| Reference::parse(image).is_err()));
    }

    #[test]
    fn a_challenge_may_have_commas_in_its_values() {
        let parameters =
            bearer_parameters(r#"Bearer realm="https://a/token", scope="repository:b:pull,push""#);
        assert_eq!(
            parameters,
            HashMap::from([("realm", "https://a/token"), ("scope", "repository:b:pull,push")])
        );
    }
}
