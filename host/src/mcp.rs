//! `berth mcp`: the tools over MCP on standard input and output, for every protocol revision.

mod questions;
mod roots;
mod stdio;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{
    NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext,
};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use self::questions::Suspended;
use self::roots::Roots;
use crate::client::{Client, Exchange};
use crate::error::{Context, ErrorKind, Result};
use crate::protocol::{Invocation, Json, Progress, Reply, Request};
use crate::render::{Renderer, fit};

const LARGEST_RESULT: usize = 24_000;

const INSTRUCTIONS: &str = "Berth runs this machine's local development environment: sites with URLs, PHP, \
    services and databases. Use its tools in place of raw php, composer, docker or SQL commands: they run where the \
    site runs, with its settings. Each tool takes an `action`; `help` explains one. The project is the one you work \
    in, unless you give `site` or `path`. A failure says what to do next. A call that needs `confirm` shows what it \
    would do first; what needs consent, only the user can allow. A slow call carries on as a job.";

struct Server {
    client: Arc<Client>,
    roots: Roots,
    suspended: Suspended,
}

pub async fn serve(client: Client) -> Result<()> {
    let client = Arc::new(client);
    // Reach the daemon while the handshake goes on. A failure comes up again with the first request.
    let early = client.clone();
    tokio::spawn(async move { early.connection().await.is_ok() });

    let server = Server { client, roots: Roots::default(), suspended: Suspended::default() };
    match rmcp::serve_server(server, stdio::open().context("opening standard input and output")?)
        .await
    {
        Ok(running) => {
            running.waiting().await.map(drop).map_err(|error| ErrorKind::Failed.because(error))
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(ErrorKind::Failed.because(error)),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
        .with_server_info(Implementation::new("berth", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        match self.client.request(Request::Tools).await {
            Ok(tools) => Ok(ListToolsResult::with_all_items(tools)),
            Err(error) => Err(ErrorData::internal_error(Renderer::compact(&error.to_json()), None)),
        }
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = async {
            let exchange = match &request.request_state {
                Some(state) if state != roots::STATE => self.suspended.resume(state, &request)?,
                _ => {
                    let root = match self.roots.first(&request, &context).await {
                        Ok(root) => root,
                        Err(ask) => return Ok((*ask).into()),
                    };
                    let invocation = Invocation {
                        tool: request.name.into_owned(),
                        arguments: request.arguments.unwrap_or_default(),
                        root,
                        can_ask: questions::can_ask(&context),
                        from_shell: false,
                    };
                    match self.client.send(Request::Call(invocation)).await {
                        Ok(exchange) => exchange,
                        Err(error) => return Ok(tool_result(Err(error)).into()),
                    }
                }
            };
            Ok(self.follow(exchange, &context).await)
        };
        // Dropping the exchange cancels the call in the daemon.
        context
            .ct
            .run_until_cancelled(call)
            .await
            .unwrap_or_else(|| Err(ErrorData::internal_error("cancelled", None)))
    }

    /// Only the older revisions have this notification, and they hear of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut tools = self.client.watch_tools();
        tokio::spawn(async move {
            while tools.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut tools = self.client.watch_tools();
        let announce = async {
            while tools.changed().await.is_ok()
                && context.sink().notify_tool_list_changed().await.is_ok()
            {}
        };
        tokio::select! { () = announce => {} () = context.cancelled() => {} }
        Ok(())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.forget();
    }
}

impl Server {
    /// Passes on a call's progress and questions until it ends, or until a question suspends it.
    async fn follow(
        &self,
        mut exchange: Exchange,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let mut reported = -1.0;
        loop {
            match exchange.next().await {
                Reply::Finished(outcome) => return tool_result(outcome.into()).into(),
                Reply::Question(question) if is_modern(context) => {
                    return self.suspended.ask(exchange, &question).into();
                }
                Reply::Question(question) => {
                    exchange.respond(questions::ask(context, &question).await)
                }
                Reply::ToolsChanged => {}
                Reply::Progress(Progress { message, steps }) => {
                    let Some(token) = context.meta.get_progress_token() else { continue };
                    // The figure must grow with every message, within a step too.
                    reported = f64::max(steps.map_or(0, |(done, _)| done).into(), reported + 1e-6);
                    let mut progress =
                        ProgressNotificationParam::new(token, reported).with_message(message);
                    progress.total = steps.map(|(_, total)| total.into());
                    // Progress that cannot be sent is no reason to fail the call.
                    context.peer.notify_progress(progress).await.ok();
                }
            }
        }
    }
}

/// From 2026-07-28, a server sends no requests: it answers that it needs input, and the client retries.
fn is_modern(context: &RequestContext<RoleServer>) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

fn tool_result(outcome: Result<Json>) -> CallToolResult {
    let parsed =
        outcome.and_then(|json| Ok((serde_json::from_str::<Value>(json.get())?, json.get().len())));
    let failed = parsed.is_err();
    let (mut object, size) = parsed.unwrap_or_else(|error| (error.to_json(), usize::MAX));
    if size > LARGEST_RESULT {
        fit(&mut object, LARGEST_RESULT);
    }
    let text = vec![ContentBlock::text(Renderer::compact(&object))];
    let mut result =
        if failed { CallToolResult::error(text) } else { CallToolResult::success(text) };
    result.structured_content = Some(object);
    result
}
