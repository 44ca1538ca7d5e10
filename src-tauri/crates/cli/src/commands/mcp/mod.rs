//! `mcp`: serves one agent's tools on standard input and output. The hub decides what the agent may do.

mod calls;
mod tools;
mod verdict;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::runtime::Handle;
use tokio::sync::{RwLock, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use waybill_hub::{Client, Home, RequestError};

use super::{Outcome, stop_requested};
use calls::Caller;
use tools::ToolName;

/// How long a result waits for the home to be released. Only a slow delivery makes that take longer.
const RELEASE_WAIT: Duration = Duration::from_secs(2);

const INSTRUCTIONS: &str = "\
Waybill sends messages and reads incoming mail, feeds and chats for the person that you work for, within what \
they have granted. A message that Waybill has saved is never lost, so do not send it a second time: ask `delivery` \
about it. Only the person can approve a message that is on hold.";

#[derive(Clone)]
struct Server {
    home: Home,
    agent: String,
    /// Each call holds it for reading until it has released the home.
    calls: Arc<RwLock<()>>,
}

pub async fn serve(home: Home, agent: String) -> Outcome {
    let stop = stop_requested()?;
    let server = Server { home, agent, calls: Arc::default() };
    // The person reads these errors, in the client's log.
    waybill_hub::check(&server.home)?;
    server.as_agent(async |caller| caller.status().await).await??;
    let served = tokio::select! {
        served = server.clone().until_input_ends() => served,
        () = stop => Ok(()),
    };
    // A message that is on its way would otherwise be left in doubt.
    drop(server.calls.write().await);
    served.map(|()| true)
}

impl Server {
    async fn until_input_ends(self) -> Result<(), RequestError> {
        match self.serve(rmcp::transport::stdio()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(RequestError::failed(format!("the client does not speak MCP: {error}"))),
        }
    }

    /// Runs `work` with a client of its own, which owns the home only meanwhile, and only if no hub does.
    /// It gets a thread, because taking and releasing the home block, and other calls must go on.
    async fn as_agent<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&mut Caller) -> T + Send + 'static,
    ) -> Result<T, RequestError> {
        let in_progress = self.calls.clone().read_owned().await;
        let mut caller = Caller { client: Client::new(self.home.clone()), agent: self.agent.clone() };
        let (runtime, (done, result)) = (Handle::current(), oneshot::channel());
        let released = spawn_blocking(move || {
            runtime.block_on(async {
                // Nobody listens if the call was cancelled.
                drop(done.send(work(&mut caller).await));
                caller.client.finish_deliveries().await;
            });
            drop((caller, in_progress));
        });
        let result = result.await.map_err(|_| RequestError::failed("Waybill had an internal error"))?;
        drop(timeout(RELEASE_WAIT, released).await);
        Ok(result)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("waybill", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // If the grant cannot be read, the descriptions name nothing, and each call says why.
        let status = self.as_agent(async |caller| caller.status().await).await.flatten().ok();
        Ok(ListToolsResult::with_all_items(tools::all(status.as_ref())))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool: ToolName = serde_json::from_value(request.name.as_ref().into())
            .map_err(|_| ErrorData::invalid_params("the tools are send, delivery, items and status", None))?;
        let (arguments, cancelled) = (request.arguments.unwrap_or_default(), context.ct);
        let result = self.as_agent(async move |caller| {
            cancelled.run_until_cancelled(caller.call(tool, arguments.into())).await
        });
        match result.await {
            Ok(Some(result)) => Ok(result.into()),
            Ok(None) => Err(ErrorData::internal_error("the call was cancelled", None)),
            Err(error) => Err(ErrorData::internal_error(error.message, None)),
        }
    }
}
