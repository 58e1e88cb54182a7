use std::path::PathBuf;

use futures_util::{StreamExt, future};
use wasmtime::component::Resource;

use super::Reader;
use crate::call::Call;
use crate::error::{ErrorKind, Result};
use crate::home::private_folder;
use crate::process::{self, Launch, Output, Program};
use crate::runtime::wit::process::{Command, Outcome, Target};
use crate::runtime::{Instance, wit};
use crate::util::{check_name, milliseconds};

/// What a local program inherits from the caller. Anything else may be a secret, or may override
/// the app's own settings.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];
const MOST_KEPT: u32 = 16 << 20;

impl wit::process::Host for Instance {
    async fn find(&mut self, program: String) -> Result<Option<String>> {
        Ok(find(&self.call, &program)?.map(|path| path.to_string_lossy().into_owned()))
    }

    async fn run(&mut self, command: Command, timeout_ms: u32, keep: u32) -> Result<Outcome> {
        let running = prepare(&self.call, command).await?.start().await?;
        process::collect(running, milliseconds(timeout_ms), keep.min(MOST_KEPT) as usize).await
    }

    async fn spawn(&mut self, command: Command) -> Result<Resource<Reader>> {
        let running = prepare(&self.call, command).await?.start().await?;
        self.reader(running.filter_map(|output| {
            future::ready(match output {
                Ok(Output::Data(bytes)) => Some(Ok(bytes)),
                Ok(Output::Exit(0)) => None,
                Ok(Output::Exit(code)) => {
                    Some(Err(ErrorKind::Failed
                        .because(format_args!("the command exited with code {code}"))))
                }
                Err(error) => Some(Err(error)),
            })
        }))
    }

    async fn supervise(&mut self, name: String, command: Command) -> Result<()> {
        check_name("name for a process", &name)?;
        let (daemon, plugin) = (self.call.daemon, self.call.plugin.name());
        let launch = prepare(&self.call, command).await?;
        let log = private_folder(&daemon.home.plugin_data(plugin).join("logs"))?
            .join(format!("{name}.log"));
        daemon.supervisor.supervise(key(&self.call, &name), launch, log).await
    }

    async fn supervised(&mut self, name: String) -> bool {
        self.call.daemon.supervisor.has(&key(&self.call, &name))
    }

    async fn stop(&mut self, name: String) {
        self.call.daemon.supervisor.stop(&key(&self.call, &name)).await;
    }
}

fn key(call: &Call, name: &str) -> String {
    format!("{}/{name}", call.plugin.name())
}

fn find(call: &Call, program: &str) -> Result<Option<PathBuf>> {
    call.require(!program.contains('/') && call.grants().programs.matches(program), || {
        (format!("run {program} on this machine"), format!("programs = [\"{program}\"]"))
    })?;
    Ok(process::find_program(&call.caller, program))
}

async fn prepare(call: &Call, command: Command) -> Result<Launch> {
    let Command { target, argv, folder, environment, input } = command;
    let Some(name) = argv.first().cloned() else {
        return Err(ErrorKind::Invalid.because("a command needs a program"));
    };
    let texts =
        environment.iter().flat_map(|(name, value)| [name, value]).chain(&argv).chain(&folder);
    if texts.into_iter().any(|text| text.contains('\0'))
        || environment.iter().any(|(name, _)| name.contains('='))
    {
        return Err(
            ErrorKind::Invalid.because("a command cannot hold a NUL, nor a variable's name `=`")
        );
    }
    let mut program = Program { argv, folder, environment, input: input.into() };

    match target {
        Target::Container(name) => {
            let (engine, container) = super::container::reach(call, &name).await?;
            Ok(Launch::Container { engine, container, program })
        }
        Target::Local => {
            let path = find(call, &name)?.ok_or_else(|| {
                ErrorKind::Unavailable
                    .because(format_args!("{name} is not installed, or not on the PATH"))
                    .fix(format_args!("Install {name}."))
            })?;
            let loads_code = |name: &str| {
                matches!(name, "PATH" | "ENV" | "BASH_ENV")
                    || name.starts_with("LD_")
                    || name.starts_with("DYLD_")
            };
            if let Some((name, _)) = program.environment.iter().find(|(name, _)| loads_code(name)) {
                return Err(ErrorKind::Denied
                    .because(format_args!("a plugin cannot set {name} for a local program")));
            }
            let inherited = INHERITED.iter().filter_map(|name| {
                Some(((*name).to_owned(), call.caller.variable(name)?.to_owned()))
            });
            program.environment.splice(..0, inherited);
            program.argv[0] = path.to_string_lossy().into_owned();
            if program.folder.is_none() {
                program.folder = Some(call.project().await?.root_text());
            }
            Ok(Launch::Local(program))
        }
    }
}
