use super::place::{self, Extent, Place, locate};
use crate::call::Call;
use crate::edge::{Files, Handler, Scripts};
use crate::error::{ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::{Instance, wit};
use crate::util::check_name;

impl wit::edge::Host for Instance {
    async fn port(&mut self) -> Result<u16> {
        require(&self.call)?;
        self.call.daemon.edge.listen(self.call.daemon)
    }

    async fn set_routes(&mut self, routes: Vec<wit::edge::Route>) -> Result<()> {
        let call = &self.call;
        require(call)?;
        let mut handlers = Vec::new();
        for route in routes {
            check_name("host name", &route.host)?;
            let handler = match route.handler {
                wit::edge::Handler::Files(given) => Handler::Files(files(call, given).await?),
                wit::edge::Handler::Notice(notice) => {
                    Handler::Notice { status: notice.status, text: notice.text }
                }
            };
            handlers.push((route.host, handler));
        }
        let root = call.project().await?.root.clone();
        call.daemon.edge.routes.replace(&call.daemon.state, call.plugin.name(), &root, handlers)
    }
}

fn require(call: &Call) -> Result<()> {
    call.require(call.grants().edge, || ("use the edge".into(), "edge = true".into()))
}

async fn files(call: &Call, files: wit::edge::Files) -> Result<Files> {
    // Serving a folder is reading all of it.
    let served = async |folder: &String| {
        locate(call, &Place::Project(folder.clone()), Mode::Read, Extent::Tree).await?;
        place::relative(folder)
    };
    let mut linked = Vec::new();
    for folder in &files.linked {
        linked.push(served(folder).await?);
    }
    let scripts = match files.scripts {
        None => None,
        Some(wit::edge::Scripts {
            socket: socket @ Place::Run(_),
            extension,
            parameters,
            timeout_ms,
            wake,
        }) => {
            let socket = locate(call, &socket, Mode::Read, Extent::Entry).await?.path();
            Some(Scripts { socket, extension, parameters, timeout_ms, wake })
        }
        Some(_) => {
            return Err(
                ErrorKind::Denied.because("a FastCGI socket must be in the plugin's `run` folder")
            );
        }
    };
    Ok(Files {
        root: served(&files.root).await?,
        indexes: files.indexes.iter().map(|index| place::relative(index)).collect::<Result<_>>()?,
        fallback: files.fallback.as_deref().map(place::relative).transpose()?,
        hidden: files.hidden,
        linked,
        scripts,
    })
}
