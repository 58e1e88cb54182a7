//! A scratch home with a daemon of its own, driven through the real binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Engine {
    None,
    Podman,
    Docker,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Podman => "podman",
            Self::Docker => "docker",
        }
    }

    /// The engine's own command line, on the lab.
    pub fn command(self) -> Command {
        // Not through the lab's wrapper scripts, whose time would count towards the baselines.
        let mut command = Command::new(Path::new("/usr/bin").join(self.name()));
        command
            .env_remove("CONTAINER_HOST")
            .env_remove("CONTAINER_CONNECTION")
            .env_remove("DOCKER_CONTEXT")
            .env("CONTAINERS_CONF", lab().join("podman/containers.conf"))
            .env("CONTAINERS_STORAGE_CONF", lab().join("podman/storage.conf"))
            .env("DOCKER_HOST", self.setting())
            .env("DOCKER_CONFIG", lab().join("docker/client"));
        command
    }

    fn setting(self) -> String {
        if self == Self::None {
            return self.name().into();
        }
        let socket = lab().join(format!("{}.sock", self.name()));
        assert!(socket.exists(), "the lab is not running: use tests/run");
        format!("unix://{}", socket.display())
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn lab() -> PathBuf {
    let default = || std::env::home_dir().unwrap().join(".cache/berth/lab");
    std::env::var_os("BERTH_LAB").map_or_else(default, PathBuf::from)
}

pub struct Berth {
    pub engine: Engine,
    /// Holds `berth` (`BERTH_HOME`), `home` (`HOME`) and `home/projects`.
    scratch: TempDir,
    /// More variables for every command.
    pub environment: Vec<(String, String)>,
}

impl Berth {
    pub fn new(engine: Engine) -> Self {
        Self::with_config(engine, "")
    }

    /// `config` is added to `config.toml`, after the keys that keep a test to itself.
    pub fn with_config(engine: Engine, config: &str) -> Self {
        let scratch = tempfile::Builder::new().prefix("berth").tempdir_in("/tmp").unwrap();
        let berth = Self { engine, scratch, environment: Vec::new() };
        fs::create_dir_all(berth.user_home().join("projects")).unwrap();
        // Compiling every plugin for every test would take most of the time.
        berth.share("code");
        berth.configure(config);
        berth
    }

    /// Passes on what building a plugin needs: the toolchains, and one build cache for all tests.
    pub fn with_toolchains(mut self) -> Self {
        let home = std::env::home_dir().unwrap();
        let defaults = [
            ("CARGO_HOME", ".cargo"),
            ("RUSTUP_HOME", ".rustup"),
            ("BERTH_WASM_TOOLCHAIN", ".cache/berth/wasm-toolchain"),
        ];
        self.environment.extend(
            defaults
                .map(|(name, folder)| (name.into(), home.join(folder).to_str().unwrap().into())),
        );
        let is_passed = |name: &str| {
            defaults.iter().any(|(own, _)| *own == name)
                || name == "RUSTUP_TOOLCHAIN"
                || name.starts_with("SSL_CERT_")
        };
        self.environment.extend(std::env::vars().filter(|(name, _)| is_passed(name)));
        let path = format!(
            "{0}/python/bin:{0}/node/node_modules/.bin:{1}",
            lab().display(),
            std::env::var("PATH").unwrap()
        );
        self.environment.push(("PATH".into(), path));
        self.share("build");
        self
    }

    /// Makes one of the home's caches the same for all tests.
    fn share(&self, cache: &str) {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache);
        fs::create_dir_all(&shared).unwrap();
        fs::create_dir_all(self.home().join("cache")).unwrap();
        std::os::unix::fs::symlink(shared, self.home().join("cache").join(cache)).unwrap();
    }

    pub fn configure(&self, config: &str) {
        let port = if config.contains("http_port") { "" } else { "http_port = 0\n" };
        let engine = self.engine.setting();
        let text = format!("engine = {engine:?}\nbuild_network = \"host\"\n{port}{config}");
        fs::write(self.home().join("config.toml"), text).unwrap();
    }

    /// `BERTH_HOME`.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("berth")
    }

    /// `HOME`.
    pub fn user_home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// What this home's containers have in their names, and as their `berth.home` label.
    pub fn id(&self) -> String {
        hex::encode(Sha256::digest(self.home().to_str().unwrap()))[..8].into()
    }

    /// A project folder with these files.
    pub fn project(&self, name: &str, files: &[(&str, &str)]) -> PathBuf {
        let root = self.user_home().join("projects").join(name);
        fs::create_dir_all(&root).unwrap();
        for (file, contents) in files {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), contents).unwrap();
        }
        root
    }

    /// A copy of one of the lab's real apps, in a folder called `name`.
    pub fn app(&self, app: &str, name: &str) -> PathBuf {
        let root = self.project(name, &[]);
        stdout(Command::new("cp").arg("-a").arg(lab().join("apps").join(app).join(".")).arg(&root));
        root
    }

    /// Any program, in `folder`, with nothing of this machine's own settings.
    pub fn program(&self, program: impl AsRef<Path>, folder: &Path) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.user_home())
            .env("BERTH_HOME", self.home())
            .env("BERTH_OFFLINE", "1")
            // A crate's own rust-toolchain.toml must not make rustup change this machine.
            .env("RUSTUP_AUTO_INSTALL", "0")
            .envs(self.environment.iter().cloned())
            .current_dir(folder)
            .stdin(Stdio::null());
        command
    }

    /// `berth`, in `folder`.
    pub fn command(&self, folder: &Path) -> Command {
        self.program(env!("CARGO_BIN_EXE_berth"), folder)
    }

    pub fn run(&self, folder: &Path, arguments: &[&str]) -> Output {
        self.command(folder).args(arguments).output().unwrap()
    }

    /// The result of `berth --json ARGUMENTS…`, which must succeed.
    #[track_caller]
    pub fn ok(&self, folder: &Path, arguments: &[&str]) -> Value {
        self.json(folder, arguments, true)
    }

    /// The `error`, `kind`, `fix` and details of `berth --json ARGUMENTS…`, which must fail.
    #[track_caller]
    pub fn fails(&self, folder: &Path, arguments: &[&str]) -> Value {
        self.json(folder, arguments, false)
    }

    #[track_caller]
    fn json(&self, folder: &Path, arguments: &[&str], succeeds: bool) -> Value {
        let output = self.command(folder).arg("--json").args(arguments).output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let log = fs::read_to_string(self.home().join("daemon.log")).unwrap_or_default();
        let report =
            format!("berth {arguments:?}: {}\n{stdout}{stderr}\ndaemon.log:\n{log}", output.status);
        assert_eq!(output.status.success(), succeeds, "{report}");
        serde_json::from_str(&stdout).expect(&report)
    }

    fn remove_containers(&self) -> std::io::Result<()> {
        let filter = format!("label=berth.home={}", self.id());
        let steps: [(&[&str], &[&str]); 4] = [
            (&["ps", "-q"], &["kill"]),
            (&["ps", "-aq"], &["rm", "-fv"]),
            (&["volume", "ls", "-q"], &["volume", "rm"]),
            (&["network", "ls", "-q"], &["network", "rm"]),
        ];
        for (list, remove) in steps {
            let listed =
                self.engine.command().args(list).args(["--filter", &filter]).output()?.stdout;
            if !listed.is_empty() {
                let names = String::from_utf8_lossy(&listed);
                self.engine.command().args(remove).args(names.split_whitespace()).output()?;
            }
        }
        Ok(())
    }
}

impl Drop for Berth {
    fn drop(&mut self) {
        let stopped = self.command(self.scratch.path()).args(["daemon", "stop"]).output().map(drop);
        let removed = if self.engine == Engine::None { Ok(()) } else { self.remove_containers() };
        if let Err(error) = stopped.and(removed) {
            eprintln!("cleaning up: {error}");
        }
    }
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    /// As sent, one a line.
    pub headers: String,
    pub body: String,
}

/// Fetches a URL with curl, sending its path as it is.
#[track_caller]
pub fn get(url: &str) -> Page {
    curl(url, &[])
}

#[track_caller]
pub fn curl(url: &str, options: &[&str]) -> Page {
    let mut curl = Command::new("curl");
    curl.args(["-qsS", "--path-as-is", "--noproxy", "*", "-m", "120", "-H", "Expect:", "-D", "-"]);
    let response = stdout(curl.args(options).arg(url));
    let (headers, body) = response.split_once("\r\n\r\n").unwrap();
    Page { status: headers[9..12].parse().unwrap(), headers: headers.into(), body: body.into() }
}

/// What a command prints. It must succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}

/// Asserts that a JSON string, or the JSON of any other value, holds `part`.
#[track_caller]
pub fn assert_has(value: &Value, part: &str) {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    assert!(text.contains(part), "{part:?} is not in {text}");
}

/// Waits until `condition` holds. The limit only ends a test that is failing.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
