use crate::daemon::events;
use crate::error::{ErrorKind, Result};
use crate::runtime::wit::tools::{Timer, Tool};
use crate::runtime::{Instance, wit};

const LARGEST_PAYLOAD: usize = 64 << 10;

impl wit::tools::Host for Instance {
    async fn all(&mut self) -> Vec<Tool> {
        let mut tools = Vec::new();
        for plugin in self.call.daemon.plugins.current().all() {
            if plugin.is_built_in() {
                let actions = plugin.action_names().map(Into::into).collect();
                tools.push(Tool {
                    name: plugin.name().into(),
                    description: plugin.manifest.description.clone(),
                    actions,
                });
            } else {
                tools.extend(plugin.listed_actions().map(|action| Tool {
                    name: plugin.tool_name(action),
                    description: action.summary(),
                    actions: Vec::new(),
                }));
            }
        }
        tools
    }

    async fn gather(&mut self, point: String, arguments: String) -> Vec<(String, Result<String>)> {
        let answers = self.call.gather(&point, &arguments).await.into_iter();
        answers.map(|(plugin, answer)| (plugin, answer.map(|json| json.get().into()))).collect()
    }

    async fn call(&mut self, tool: String, arguments: String) -> Result<String> {
        let result = self.call.call_tool(&tool, serde_json::from_str(&arguments)?).await?;
        Ok(Box::<str>::from(result).into())
    }

    async fn emit(&mut self, name: String, payload: String) {
        if payload.len() > LARGEST_PAYLOAD {
            return tracing::warn!(
                "`{}` sent an event of more than 64 KiB, which was dropped",
                self.call.plugin.name()
            );
        }
        events::emit(&self.call, &name, &payload);
    }

    async fn set_timer(&mut self, timer: Timer) -> Result<()> {
        if timer.name.len() + timer.payload.len() > LARGEST_PAYLOAD {
            return Err(ErrorKind::Limit.because("a timer's name and payload are at most 64 KiB"));
        }
        let root = self.call.project().await?.root_text();
        self.call.daemon.timers.set(&self.call, &root, timer)
    }

    async fn clear_timer(&mut self, name: String) -> Result<()> {
        let root = self.call.project().await?.root_text();
        self.call.daemon.timers.clear(&self.call, &root, &name)
    }
}
