use wasmtime::component::Resource;

use super::place::{Extent, locate};
use crate::call::Call;
use crate::daemon::{consents, ports};
use crate::error::{ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::wit::db::{Access, Address, Rows, Server, Value};
use crate::runtime::{Instance, wit};
use crate::sql::{Connection, Endpoint};
use crate::util::milliseconds;

impl wit::db::Host for Instance {
    async fn connect(&mut self, address: Address, access: Access) -> Result<Resource<Connection>> {
        let call = &self.call;
        let mode = if access == Access::Write { Mode::Write } else { Mode::Read };
        call.require(call.grants().database >= Some(mode), || {
            (format!("{mode} a database"), format!("database = \"{mode}\""))
        })?;
        let endpoint = match address {
            Address::Sqlite(place) => {
                Endpoint::Sqlite(locate(call, &place, mode, Extent::Target).await?.path())
            }
            Address::Server(server) => Endpoint::Server(route(call, server, mode).await?),
        };
        let connection = Connection::open(endpoint, access).await?;
        Ok(self.resources.push(connection)?)
    }
}

impl wit::db::HostConnection for Instance {
    async fn query(
        &mut self,
        connection: Resource<Connection>,
        sql: String,
        params: Vec<Value>,
        limit: u32,
        timeout_ms: u32,
    ) -> Result<Rows> {
        self.resources
            .get_mut(&connection)?
            .query(sql, params, limit as usize, milliseconds(timeout_ms))
            .await
    }

    async fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(connection).map(drop)?)
    }
}

/// Leads the name of one of our containers to its published port. Any other server is read-only
/// until a person says otherwise: a tunnel to production looks local.
async fn route(call: &Call, server: Server, mode: Mode) -> Result<Server> {
    let daemon = call.daemon;
    let Server { host, port, user, .. } = &server;
    let Some((container, port)) = ports::container_behind(&daemon.state, host, *port)? else {
        if mode == Mode::Write {
            let database = server.database.as_deref().unwrap_or("any database");
            let question = format!(
                "Write to {database} as {user} on {host}:{port}? Berth does not manage that server, and cannot undo changes there."
            );
            consents::require(call, "external-database", "", &question).await?;
        } else if !call.plugin.is_built_in() {
            let question = format!(
                "Connect to {host:?}, port {port}? Berth does not manage that database server."
            );
            consents::require(call, "database-server", "", &question).await?;
        }
        return Ok(server);
    };
    // While our container is stopped, something else may listen on its port.
    if mode == Mode::Write {
        let found = daemon.engines.get(daemon, &call.caller).await?.inspect(&container).await?;
        if !found.is_some_and(|container| container.state.running) {
            return Err(ErrorKind::Unavailable
                .because(format_args!("the database server {host} is not running")));
        }
    }
    Ok(Server { host: "127.0.0.1".into(), port, ..server })
}
