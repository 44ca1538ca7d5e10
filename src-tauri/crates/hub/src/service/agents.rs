//! The requests of `waybill mcp`. The engine checks each against the agent's grant.

use super::{Service, reply};
use crate::v2::AgentCall;
use crate::{Reply, RequestError};

impl Service {
    /// The edit that spoiled the file may have been meant to take a grant away, so the last good one does not
    /// count. The error itself is left out, since it may name anything in the file.
    pub(super) fn check_grants_are_known(&self) -> Result<(), RequestError> {
        match self.loaded().error {
            Some(_) => {
                Err(RequestError::failed("Waybill's configuration is invalid, so no grant is in force")
                    .with_remedy("Tell the person, who can find the mistake with `waybill check`."))
            }
            None => Ok(()),
        }
    }

    pub(super) async fn answer_agent(&self, agent: String, call: AgentCall) -> Reply {
        match call {
            AgentCall::Send(message) => reply(self.engine.send_as_agent(&agent, message).await?),
            AgentCall::Delivery(id) => self.read_history(move |all| all.agent_delivery(&agent, &id)).await,
            AgentCall::Items(query) => self.read_history(move |all| all.agent_items(&agent, query)).await,
            AgentCall::Status => reply(self.engine.agent_status(&agent)?),
        }
    }
}
