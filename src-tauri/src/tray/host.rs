//! Whether anything shows the icon. On Linux an icon can be made where no panel has a tray.

#[cfg(target_os = "linux")]
pub async fn is_present() -> bool {
    async fn ask() -> zbus::Result<bool> {
        let bus = zbus::Connection::session().await?;
        let watcher = "org.kde.StatusNotifierWatcher".try_into()?;
        Ok(zbus::fdo::DBusProxy::new(&bus).await?.name_has_owner(watcher).await?)
    }
    matches!(tokio::time::timeout(std::time::Duration::from_secs(2), ask()).await, Ok(Ok(true)))
}

#[cfg(not(target_os = "linux"))]
pub async fn is_present() -> bool {
    true
}
