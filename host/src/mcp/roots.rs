//! The client's roots, the first of which says what project it works in.

// Roots are deprecated from 2026-07-28, but clients that start servers elsewhere have nothing else.
#![allow(deprecated)]

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::Url;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult,
};
use rmcp::service::RequestContext;
use serde::Deserialize;

/// Marks the retry that brings the roots, and is their name among its responses.
pub const STATE: &str = "roots";
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Asked for once: on standard input there is one client, which says when they change.
#[derive(Default)]
pub struct Roots(Mutex<Option<Option<PathBuf>>>);

impl Roots {
    /// The first root, or the result that asks a modern client for them.
    pub async fn first(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Option<PathBuf>, Box<InputRequiredResult>> {
        if let Some(known) = self.0.lock().clone() {
            return Ok(known);
        }
        if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
            return Ok(None);
        }
        let listed = if !super::is_modern(context) {
            tokio::time::timeout(LONGEST_WAIT, context.peer.list_roots())
                .await
                .ok()
                .and_then(Result::ok)
        } else if request.request_state.is_some() {
            let response =
                request.input_responses.as_ref().and_then(|responses| responses.get(STATE));
            response.and_then(|response| ListRootsResult::deserialize(response).ok())
        } else {
            let requests = [(STATE.into(), InputRequest::ListRoots(ListRootsRequest::default()))];
            return Err(Box::new(InputRequiredResult::new(
                Some(requests.into()),
                Some(STATE.into()),
            )));
        };
        let first = listed
            .into_iter()
            .flat_map(|listed| listed.roots)
            .find_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok());
        Ok(self.0.lock().insert(first).clone())
    }

    pub fn forget(&self) {
        self.0.lock().take();
    }
}
