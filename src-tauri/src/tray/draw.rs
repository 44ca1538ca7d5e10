//! Puts a computed menu on the screen.

use tauri::image::Image;
use tauri::menu::{MenuItem, MenuItemKind, PredefinedMenuItem, Submenu};
use tauri::tray::TrayIcon;
use tauri::{AppHandle, Wry, include_image};
use waybill_hub::connectors::desktop::escape_markup;
use waybill_hub::engine::view::Level;

use super::menu::{Entry, Menu};

/// Sets only what differs from `drawn`, since a redraw can close a menu under the pointer.
pub fn draw(tray: &TrayIcon, menu: &Menu, drawn: Option<&Menu>) -> tauri::Result<()> {
    if drawn.is_none_or(|drawn| drawn.level != menu.level) {
        tray.set_icon_templated(Some(icon(menu.level)))?;
    }
    if drawn.is_none_or(|drawn| drawn.tooltip != menu.tooltip) {
        let markup = cfg!(target_os = "linux");
        tray.set_tooltip(Some(if markup {
            escape_markup(&menu.tooltip)
        } else {
            menu.tooltip.as_str().into()
        }))?;
    }
    if drawn.is_none_or(|drawn| drawn.entries != menu.entries) {
        let native = tauri::menu::Menu::new(tray.app_handle())?;
        for entry in &menu.entries {
            native.append(&item(tray.app_handle(), entry)?)?;
        }
        tray.set_menu(Some(native))?;
    }
    Ok(())
}

/// An item's id is its click, so a click on a menu that was since replaced still does what it said.
fn item(app: &AppHandle, entry: &Entry) -> tauri::Result<MenuItemKind<Wry>> {
    // A single "&" would mark a shortcut key.
    let literal = |label: &str| label.replace('&', "&&");
    Ok(match entry {
        Entry::Item(label, click) => MenuItemKind::MenuItem(MenuItem::with_id(
            app,
            serde_json::to_string(click)?,
            literal(label),
            true,
            None::<&str>,
        )?),
        Entry::Submenu(label, entries) => {
            let submenu = Submenu::new(app, literal(label), true)?;
            for entry in entries {
                submenu.append(&item(app, entry)?)?;
            }
            MenuItemKind::Submenu(submenu)
        }
        Entry::Separator => MenuItemKind::Predefined(PredefinedMenuItem::separator(app)?),
    })
}

#[cfg(not(target_os = "macos"))]
pub fn icon(level: Level) -> Image<'static> {
    match level {
        Level::Fine => include_image!("../icons/tray/fine.png"),
        Level::Degraded => include_image!("../icons/tray/degraded.png"),
        Level::NeedsYou => include_image!("../icons/tray/needs-you.png"),
        Level::Paused => include_image!("../icons/tray/paused.png"),
    }
}

/// macOS colours a template itself, to suit the menu bar.
#[cfg(target_os = "macos")]
pub fn icon(level: Level) -> Image<'static> {
    match level {
        Level::Fine => include_image!("../icons/tray/fine-template.png"),
        Level::Degraded => include_image!("../icons/tray/degraded-template.png"),
        Level::NeedsYou => include_image!("../icons/tray/needs-you-template.png"),
        Level::Paused => include_image!("../icons/tray/paused-template.png"),
    }
}
