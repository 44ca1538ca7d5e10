//! From nothing to a connection that is encrypted and logged in.

use waybill_engine::Fault;

use super::connection::{Connection, End, Reply, quoted};
use crate::mail::account::{Account, Credential, no_starttls};
use crate::mail::wire::{Security, Server};

pub async fn connect(server: &Server, account: &Account) -> Result<Connection, Fault> {
    let credential = account.credential().await?;
    let (mut connection, logged_in) = Connection::open(server).await?;
    if server.security == Security::Starttls {
        if logged_in || connection.run("STARTTLS").await?.end != End::Ok {
            return Err(no_starttls(&server.host));
        }
        connection = connection.encrypt(server).await?;
    }
    if !logged_in {
        connection.learn_capabilities().await?;
        log_in(&mut connection, account, &credential).await?;
    }
    connection.learn_capabilities().await?;
    if connection.can("ID") {
        // 163.com opens no mailbox for a program that has not named itself. A refusal does no harm.
        connection
            .run(concat!(r#"ID ("name" "Waybill" "version" ""#, env!("CARGO_PKG_VERSION"), "\")"))
            .await?;
    }
    Ok(connection)
}

async fn log_in(
    connection: &mut Connection,
    account: &Account,
    credential: &Credential,
) -> Result<(), Fault> {
    let host = connection.wire.host.clone();
    let mut reply = present(connection, account, credential).await?;
    if reply.end != End::Ok
        && reply.passing_fault(&host).is_none()
        && let Some(renewed) = account.second_try(credential).await?
    {
        reply = present(connection, account, &renewed).await?;
    }
    match reply.passing_fault(&host) {
        _ if reply.end == End::Ok => Ok(()),
        Some(fault) => Err(fault),
        None if reply.says(&["[PRIVACYREQUIRED]"]) => Err(needs_encryption(&host).with_detail(reply.words)),
        None => Err(account.rejected_by(&host, &reply.words).with_detail(reply.words)),
    }
}

async fn present(
    connection: &mut Connection,
    account: &Account,
    credential: &Credential,
) -> Result<Reply, Fault> {
    if let Credential::Password(password) = credential
        && !connection.can("AUTH=PLAIN")
    {
        return login_command(connection, account, password).await;
    }
    let (mechanism, message) = account.sasl(credential);
    let mut reply = connection.run(&format!("AUTHENTICATE {mechanism}")).await?;
    // XOAUTH2 rejects with a second challenge, which wants an empty answer.
    for line in [message.as_str(), ""] {
        if reply.end == End::Continue {
            reply = connection.go_on(line).await?;
        }
    }
    Ok(reply)
}

async fn login_command(
    connection: &mut Connection,
    account: &Account,
    password: &str,
) -> Result<Reply, Fault> {
    let user = account.user.as_str();
    if connection.can("LOGINDISABLED") && connection.can("AUTH=LOGIN") {
        let mut reply = connection.run("AUTHENTICATE LOGIN").await?;
        for answer in [user, password] {
            if reply.end == End::Continue {
                reply = connection.go_on(&account.encode(answer)).await?;
            }
        }
        return Ok(reply);
    }
    if connection.can("LOGINDISABLED") {
        return Err(needs_encryption(&connection.wire.host));
    }
    // As a literal, which unlike a quoted string can hold any password.
    let reply = connection.run(&format!("LOGIN {} {{{}}}", quoted(user), password.len())).await?;
    if reply.end == End::Continue { connection.go_on(password).await } else { Ok(reply) }
}

fn needs_encryption(host: &str) -> Fault {
    let remedy = "Set security to \"tls\" or \"starttls\". If it is, the provider wants oauth.";
    Fault::setup(format!("{host} takes no password on this connection"), remedy)
}
