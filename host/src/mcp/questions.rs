//! Puts a call's question to the user, in either style of elicitation. Anything but a clear yes
//! is a no.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};

use crate::client::Exchange;
use crate::protocol::Question;

/// The question's name among a result's input requests.
const KEY: &str = "berth";
/// A suspended call may hold locks, so one that the client never comes back to is cancelled.
const LONGEST_SUSPENSION: Duration = Duration::from_secs(10 * 60);

pub fn can_ask(context: &RequestContext<RoleServer>) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // Before there were modes, an empty object meant forms.
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// Asks by a request to the client.
pub async fn ask(context: &RequestContext<RoleServer>, question: &Question) -> bool {
    let answer = context
        .peer
        .create_elicitation_with_timeout(form(question), Some(LONGEST_SUSPENSION))
        .await;
    answer.is_ok_and(|answer| answer.action == ElicitationAction::Accept)
}

/// A form with no fields: accepting it is the yes.
fn form(question: &Question) -> ElicitRequestParams {
    let requested_schema = ElicitationSchema::new(Default::default());
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text.clone(),
        requested_schema,
    }
}

/// Calls that wait in the daemon while the client puts their question. The client's retry takes a
/// call up where it stopped, so nothing runs twice.
#[derive(Default)]
pub struct Suspended(Arc<Mutex<HashMap<String, Exchange>>>);

impl Suspended {
    pub fn ask(&self, exchange: Exchange, question: &Question) -> InputRequiredResult {
        // Random and good for one use, so it can be neither forged nor replayed.
        let state = hex::encode(crate::util::random(16));
        self.0.lock().insert(state.clone(), exchange);
        let (calls, expired) = (self.0.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(LONGEST_SUSPENSION).await;
            calls.lock().remove(&expired);
        });
        let request = InputRequest::Elicitation(ElicitRequest::new(form(question)));
        InputRequiredResult::new(Some([(KEY.into(), request)].into()), Some(state))
    }

    pub fn resume(
        &self,
        state: &str,
        retry: &CallToolRequestParams,
    ) -> Result<Exchange, ErrorData> {
        let exchange = self.0.lock().remove(state);
        let exchange = exchange.ok_or_else(|| {
            ErrorData::invalid_params("requestState is unknown or has expired", None)
        })?;
        let answer = retry.input_responses.as_ref().and_then(|responses| responses.get(KEY));
        exchange.respond(answer.is_some_and(|answer| answer["action"] == "accept"));
        Ok(exchange)
    }
}
