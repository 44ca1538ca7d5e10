//! The homeserver's store of files, which events refer to by an `mxc://` address.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use waybill_engine::{Fault, MessageFile, Scope};

use super::api::{self, Api};
use crate::http::{self, Failure, Placement, Reply};
use crate::outgoing;

/// The most that is downloaded of one file, since it is held in memory.
pub const LARGEST_DOWNLOAD: u64 = 100 << 20;
/// On top of the usual time-out. A server may first have to fetch the file from another.
const DOWNLOAD_TIME: Duration = Duration::from_secs(240);

/// The largest file that the server takes, if it says. Synapse hangs up on a larger one without a reply.
pub async fn upload_limit(api: &Api) -> Result<Option<u64>, Fault> {
    Ok(get(api, &["config"], Duration::ZERO).await?.json()["m.upload.size"].as_u64())
}

/// Gives the file's address. Nobody sees a file until an event names it, so this leaves no doubt.
pub async fn upload(api: &Api, file: &MessageFile) -> Result<String, Failure> {
    let request = request(api, Method::POST, &["media", "v3", "upload"], Duration::ZERO).await?;
    let request = request.query(&[("filename", outgoing::name(file))]);
    let reply = http::upload(request, file, Placement::Body).await.map_err(Failure::unsent)?;
    api::string(&reply, "content_uri").map_err(|failure| match reply.status.as_u16() {
        413 => {
            let fault = outgoing::too_large(file, "the upload limit of the Matrix homeserver or its proxy");
            Failure::Refused(Scope::Message, fault)
        }
        403 | 404 => reply.refuses_message(
            "The Matrix homeserver does not take the file",
            "Ask its admin to allow the upload and retry, or dismiss the message.",
        ),
        _ => failure.unsent(),
    })
}

/// `None` if the server does not have the file. The sender wrote the address, so it may be anything.
pub async fn download(api: &Api, address: &str) -> Result<Option<Vec<u8>>, Fault> {
    let place = address.strip_prefix("mxc://").and_then(|place| place.split_once('/'));
    let is_name = |name: &str| !name.trim_matches('.').is_empty();
    let Some((server, id)) = place.filter(|(server, id)| is_name(server) && is_name(id)) else {
        return Ok(None);
    };
    let mut reply = get(api, &["download", server, id], DOWNLOAD_TIME).await?;
    // Large servers keep their files elsewhere. The token does not go there.
    let elsewhere = reply.header("location").and_then(|target| http::parse_url(target).ok());
    let elsewhere = elsewhere.filter(|url| url.scheme() == "https" || api.homeserver.scheme() == "http");
    if let Some(url) = elsewhere.filter(|_| reply.status.is_redirection()) {
        let request = http::request(Method::GET, url, DOWNLOAD_TIME)?;
        reply = http::download(request, LARGEST_DOWNLOAD).await?;
    }
    match reply.status.as_u16() {
        200 => Ok(Some(reply.body)),
        404 => Ok(None),
        // An address that is malformed, or a file from another server that is past this one's limit.
        400 if api::errcode(&reply) == "M_INVALID_PARAM" => Ok(None),
        _ if api::errcode(&reply) == "M_TOO_LARGE" => Ok(None),
        _ => Err(api::sort(&reply).into()),
    }
}

/// Servers before Matrix 1.11 have these calls only under another path.
async fn get(api: &Api, path: &[&str], extra_time: Duration) -> Result<Reply, Fault> {
    let under = async |prefix: &[&str]| {
        let request = request(api, Method::GET, &[prefix, path].concat(), extra_time).await?;
        http::download(request, LARGEST_DOWNLOAD).await
    };
    let reply = under(&["client", "v1", "media"]).await?;
    let is_unknown = matches!(reply.status.as_u16(), 400 | 404) && api::errcode(&reply) != "M_NOT_FOUND";
    if is_unknown { under(&["media", "v3"]).await } else { Ok(reply) }
}

async fn request(
    api: &Api,
    method: Method,
    path: &[&str],
    extra_time: Duration,
) -> Result<RequestBuilder, Fault> {
    api.request_to(method, http::join(&api.homeserver, &[&["_matrix"], path].concat()), extra_time).await
}
