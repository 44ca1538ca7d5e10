"""A tray host with no panel. Prints "ready", then the icon, tooltip and menu as JSON at each change."""

import hashlib
import json

from gi.repository import Gio, GLib

WATCHER = "org.kde.StatusNotifierWatcher"
INTERFACE = Gio.DBusNodeInfo.new_for_xml(f"""
<node><interface name="{WATCHER}">
  <method name="RegisterStatusNotifierItem"><arg type="s" direction="in"/></method>
  <property name="IsStatusNotifierHostRegistered" type="b" access="read"/>
</interface></node>""").interfaces[0]

bus = Gio.bus_get_sync(Gio.BusType.SESSION)


def call(owner, path, interface, method, signature, *args):
    arguments = GLib.Variant(signature, args)
    return bus.call_sync(owner, path, interface, method, arguments, None, Gio.DBusCallFlags.NONE, -1)


def flatten(node):
    for child in node[2]:
        if "label" in child[1]:
            yield {"id": child[0], "label": child[1]["label"], "enabled": child[1].get("enabled", True)}
        yield from flatten(child)


def report(owner):
    properties = ("/StatusNotifierItem", "org.freedesktop.DBus.Properties", "GetAll")
    item = call(owner, *properties, "(s)", "org.kde.StatusNotifierItem").get_child_value(0)
    path = item.lookup_value("Menu").get_string()
    layout = call(owner, path, "com.canonical.dbusmenu", "GetLayout", "(iias)", 0, -1, []).unpack()[1]
    state = {
        "owner": owner,
        "path": path,
        "icon": hashlib.sha256(item.lookup_value("IconPixmap").get_data_as_bytes().get_data()).hexdigest(),
        "tooltip": item.lookup_value("ToolTip").get_child_value(3).get_string(),
        "items": list(flatten(layout)),
    }
    print(json.dumps(state), flush=True)


def register(_bus, owner, _path, _interface, _method, _args, invocation):
    invocation.return_value(None)
    # Reading only when told to, as a panel does, also tests that the app announces its changes.
    bus.signal_subscribe(owner, None, None, None, None, Gio.DBusSignalFlags.NONE, lambda *_: report(owner))
    Gio.bus_watch_name_on_connection(bus, owner, 0, None, lambda *_: print('{"items": []}', flush=True))
    report(owner)


bus.register_object("/StatusNotifierWatcher", INTERFACE, register, lambda *_: GLib.Variant("b", True))
Gio.bus_own_name_on_connection(bus, WATCHER, Gio.BusNameOwnerFlags.NONE, lambda *_: print("ready", flush=True))
GLib.MainLoop().run()
