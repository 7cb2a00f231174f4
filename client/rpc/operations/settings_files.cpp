// A GUI reads a file, and writes back only the elements that it knows. So a file that a person wrote is
// copied to NAME.bak before a GUI's version takes its place.
#include "base/app_reach.h"
#include "client/rpc/operations/operations.h"
#include "client/settings/edit.h"

namespace stoker::client::operations {
namespace {

constexpr std::string_view kProxyName = "proxy_info";

void write_tree(xml::Writer& out, const xml::Element& element, bool is_root) {
  if (is_root || !element.children.empty()) {
    out.open(element.name);
    for (const xml::Element& child : element.children) write_tree(out, child, false);
    out.close();
  } else if (element.text.empty()) {
    out.flag(element.name);
  } else {
    out.add(element.name, element.text);
  }
}

/// UTF-8 with one element a line, which is all that BOINC's tools can read.
std::string plain_xml(const xml::Element& root) {
  xml::Writer out;
  write_tree(out, root, true);
  return out.finish();
}

Result<std::string> read_plain(const Path& file) {
  const auto text = read_settings_file(file);
  STOKER_TRY(text);
  const auto root = xml::parse(*text, file.filename().native());
  if (!root) return fail("{}", to_string(root.error()));
  return plain_xml(*root);
}

/// Without `content`, removes the file.
Result<> write_settings(const Path& file, const xml::Element* content) {
  const auto old = read_settings_file(file);
  // What an app has left there gives way.
  if (!old && path_exists(file) && (!app_can_replace(file) || old.error().shortage != Shortage::kNone))
    return fail(old.error());
  if (old) {
    std::error_code error;
    const auto mode =
        static_cast<mode_t>(std::filesystem::status(file, error).permissions());  // It may hold a password.
    const Path copy = file.native() + ".bak";
    if (read_plain(file) != *old || !path_exists(copy)) STOKER_TRY(replace_file(copy, *old, mode));
  }
  if (content == nullptr) return remove_tree(file);
  return rewrite_settings_file(file, plain_xml(*content));
}

Result<> take_settings(const Path& file, const xml::Element& arguments, std::string_view root) {
  const xml::Element* content = arguments.find(root);
  const bool empty = arguments.children.empty() && arguments.text.empty();
  if (content == nullptr && !empty) return fail("the request has no <{}>", root);
  return write_settings(file, content);
}

Result<Path> app_config_file(const Parts& parts, const xml::Element& arguments) {
  return parts.work.find(arguments.text_of("url")).map([](const ProjectRef& project) {
    return project.folder / "app_config.xml";
  });
}

void each_proxy_field(auto& proxy, auto&& field) {
  field("http_server_name", proxy.http_server_name);
  field("http_server_port", proxy.http_server_port);
  field("http_user_name", proxy.http_user_name);
  field("http_user_passwd", proxy.http_user_passwd);
  field("socks_server_name", proxy.socks_server_name);
  field("socks_server_port", proxy.socks_server_port);
  field("socks5_user_name", proxy.socks5_user_name);
  field("socks5_user_passwd", proxy.socks5_user_passwd);
  field("socks5_remote_dns", proxy.socks5_remote_dns);
  field("no_proxy", proxy.no_proxy);
}

std::string proxy_record(const config::ProxyInfo& proxy) {
  xml::Writer out{kProxyName};
  out.flag("use_http_proxy", !proxy.http_server_name.empty())
      .flag("use_socks_proxy", !proxy.socks_server_name.empty())
      .flag("use_http_auth", !proxy.http_user_name.empty());
  each_proxy_field(proxy,
                   [&](std::string_view name, const auto& value) { protocol::encode(out, name, value); });
  return out.finish();
}

config::ProxyInfo read_proxy(const xml::Element& record) {
  config::ProxyInfo proxy;
  each_proxy_field(proxy, [&](std::string_view name, auto& value) {
    if (const xml::Element* given = record.find(name)) protocol::decode(*given, value);
  });
  // The Manager keeps the name of a server that is switched off.
  if (!record.flag_of("use_http_proxy")) proxy.http_server_name.clear();
  if (!record.flag_of("use_socks_proxy")) proxy.socks_server_name.clear();
  return proxy;
}

Result<> set_proxy(Parts& parts, const xml::Element& arguments) {
  const xml::Element* record = arguments.find(kProxyName);
  if (record == nullptr) return fail("the request has no <{}>", kProxyName);
  const config::ProxyInfo wanted = read_proxy(*record);
  STOKER_TRY(parts.store.set_value(kProxyName, proxy_record(wanted)));
  parts.governor.reload();
  if (proxy_record(parts.governor.settings().options.proxy_info) == proxy_record(wanted)) return {};
  return fail("the proxy in cc_config.xml comes first; change it there");
}

void add_reading(rpc::Server& server, const char* operation,
                 std::function<Result<std::string>(const xml::Element&)> read) {
  server.add(operation, rpc::Access::kPassword,
             [read = std::move(read)](const rpc::Call& request) { return read(request.operation); });
}

void add_file_operations(rpc::Server& server, Parts& parts) {
  const Path options = parts.data_dir / "cc_config.xml";
  const Path overrides = parts.data_dir / "global_prefs_override.xml";
  add_reading(server, "get_cc_config", [=](const xml::Element&) {
    return path_exists(options) ? read_plain(options) : Result<std::string>{};
  });
  add_action(server, "set_cc_config",
             [=](const xml::Element& arguments) { return take_settings(options, arguments, "cc_config"); });
  add_reading(server, "get_global_prefs_override", [=](const xml::Element&) {
    // BoincTasks acts on these very words.
    return path_exists(overrides) ? read_plain(overrides) : fail("no prefs override file");
  });
  add_action(server, "set_global_prefs_override", [=](const xml::Element& arguments) {
    return take_settings(overrides, arguments, "global_preferences");
  });
  add_reading(server, "get_global_prefs_file", [&](const xml::Element&) {
    const Path file = parts.data_dir / "global_prefs.xml";
    return path_exists(file) ? read_plain(file)
                             : fail("-108");  // BOINC's number for a file that is not there.
  });
  add_reading(server, "get_app_config", [&](const xml::Element& arguments) {
    return app_config_file(parts, arguments).and_then(read_plain);
  });
  add_action(server, "set_app_config", [&](const xml::Element& arguments) {
    return app_config_file(parts, arguments).and_then([&](const Path& file) {
      return take_settings(file, arguments, "app_config");
    });
  });
}

}  // namespace

void add_stored_proxy(Store& store, config::ProxyInfo& proxy) {
  if (!proxy.http_server_name.empty() || !proxy.socks_server_name.empty()) return;
  if (const auto record = xml::parse(store.value(kProxyName).value_or(""), "")) proxy = read_proxy(*record);
}

void add_settings_operations(rpc::Server& server, Parts& parts) {
  add_file_operations(server, parts);
  for (const char* name : {"read_cc_config", "read_global_prefs_override"}) {
    add_action(server, name, [&](const xml::Element&) {
      parts.governor.reload();
      return Result<>{};
    });
  }
  add_reading(server, "get_global_prefs_working",
              [&](const xml::Element&) { return config::to_xml(parts.governor.settings().preferences); });
  add_reading(server, "get_proxy_settings", [&](const xml::Element&) {
    return proxy_record(parts.governor.settings().options.proxy_info);
  });
  add_action(server, "set_proxy_settings", std::bind_front(set_proxy, std::ref(parts)));
  add_action(server, "set_language",
             [](const xml::Element&) { return Result<>{}; });  // Messages are in English.
}

}  // namespace stoker::client::operations
