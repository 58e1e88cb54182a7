//! The user's credentials, which an install's container gets once a person has allowed it.

use berth_common::Site;
use berth_sdk::container::Mount;
use berth_sdk::{ErrorKind, Place, Result, context, fs};

use crate::run::forwarded;

/// Where an install finds each thing, and where the user may keep it: the first that exists counts.
const FILES: [(&str, &[&str]); 3] = [
    (
        "/berth/composer/auth.json",
        &[
            "$COMPOSER_HOME/auth.json",
            "$XDG_CONFIG_HOME/composer/auth.json",
            "~/.config/composer/auth.json",
            "~/.composer/auth.json",
        ],
    ),
    ("/berth/npmrc", &["~/.npmrc"]),
    ("/berth/ssh-agent", &["$SSH_AUTH_SOCK"]),
];

/// Points each program at the places in [`FILES`], and does no harm where nothing is there.
const POINTERS: [(&str, &str); 3] = [
    ("COMPOSER_HOME", "/berth/composer"),
    ("NPM_CONFIG_USERCONFIG", "/berth/npmrc"),
    ("SSH_AUTH_SOCK", "/berth/ssh-agent"),
];

const KNOWN_HOSTS: &str = "~/.ssh/known_hosts";

#[derive(Default)]
pub struct Credentials {
    pub mounts: Vec<Mount>,
    /// For each command, so that the engine's record of the container holds no secret.
    pub environment: Vec<(String, String)>,
    /// If there are some that were not allowed, how to allow them.
    pub withheld: Option<String>,
}

impl Credentials {
    /// Local programs find the files by themselves, and lack only the variables.
    pub fn local() -> Result<Self> {
        Ok(Self { environment: forwarded(&["COMPOSER_AUTH", "SSH_AUTH_SOCK"])?, ..Self::default() })
    }

    pub fn for_container(site: &Site) -> Result<Self> {
        let mut mounts = Vec::new();
        for (target, sources) in FILES {
            mounts.extend(first_mount(sources, target)?);
        }
        let mut environment = forwarded(&["COMPOSER_AUTH"])?;
        if mounts.is_empty() && environment.is_empty() {
            return Ok(Self::default());
        }

        let question = format!(
            "Let dependency installs of {} use your Composer and npm credentials and your SSH \
             agent? Its install scripts could then use them too.",
            site.path
        );
        match context::consent("credentials", &site.path, &question) {
            Ok(()) => {}
            Err(error) if matches!(error.kind, ErrorKind::NeedsConsent | ErrorKind::Denied) => {
                return Ok(Self {
                    withheld: Some(error.fix.unwrap_or(error.message)),
                    ..Self::default()
                });
            }
            Err(error) => return Err(error),
        }
        mounts.extend(first_mount(&[KNOWN_HOSTS], "/etc/ssh/ssh_known_hosts")?);
        environment.extend(POINTERS.map(|(name, value)| (name.into(), value.into())));
        Ok(Self { mounts, environment, withheld: None })
    }
}

fn first_mount(sources: &[&str], target: &str) -> Result<Option<Mount>> {
    for &source in sources {
        let place = Place::Host(source.into());
        if fs::exists(place.clone())? {
            return Ok(Some(Mount::read_only(place, target)));
        }
    }
    Ok(None)
}
