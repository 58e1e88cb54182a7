use crate::call::Call;
use crate::daemon::projects::Project;
use crate::error::{ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::{Instance, wit};
use crate::util::check_name;

const LARGEST_ATTRIBUTES: usize = 64 << 10;

impl wit::projects::Host for Instance {
    async fn current(&mut self) -> Result<wit::projects::Project> {
        Ok(describe(&*self.call.project().await?))
    }

    async fn create(&mut self) -> Result<()> {
        let granted = self.call.grants().files.write.covers("".as_ref());
        self.call
            .require(granted, || ("create a project".into(), "files.write = [\"**\"]".into()))?;
        self.call.create_project()
    }

    async fn all(&mut self) -> Result<Vec<wit::projects::Project>> {
        require(&self.call, Mode::Read)?;
        Ok(self.call.daemon.projects.all().iter().map(|project| describe(project)).collect())
    }

    async fn register(
        &mut self,
        name: String,
        aliases: Vec<String>,
        attributes: String,
    ) -> Result<()> {
        require(&self.call, Mode::Write)?;
        check_name("project name", &name)?;
        serde_json::from_str::<serde_json::Map<_, _>>(&attributes)?;
        if attributes.len() > LARGEST_ATTRIBUTES {
            return Err(ErrorKind::Limit.because("a project's attributes are at most 64 KiB"));
        }
        let (daemon, root) = (self.call.daemon, self.call.project().await?.root.clone());
        daemon.projects.register(
            &daemon.state,
            name.clone(),
            Project { root, name: Some(name), aliases, attributes },
        )
    }

    async fn unregister(&mut self) -> Result<()> {
        require(&self.call, Mode::Write)?;
        let daemon = self.call.daemon;
        daemon.projects.unregister(&daemon.state, &*self.call.project().await?)
    }
}

fn require(call: &Call, mode: Mode) -> Result<()> {
    call.require(call.grants().projects >= Some(mode), || {
        (format!("{mode} the list of projects"), format!("projects = \"{mode}\""))
    })
}

fn describe(project: &Project) -> wit::projects::Project {
    wit::projects::Project {
        name: project.name.clone(),
        root: project.root_text(),
        aliases: project.aliases.clone(),
        attributes: project.attributes.clone(),
    }
}
