#include "client/rpc/allow_list.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace stoker::client::rpc {
namespace {

constexpr Seconds kBetweenLookUps{30};
constexpr Seconds kBetweenComplaints{600};

bool is_host_name(std::string_view word) {
  // The resolver would take "192.168.1" for 192.168.0.1.
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string_view::npos &&
         word.find_first_not_of("0123456789.-") != std::string_view::npos;
}

}  // namespace

HostList read_host_list(std::string_view text) {
  HostList list;
  SourceLine where{std::string{kHostsName}};
  if (text.find('\0') != std::string_view::npos) {
    list.mistakes.push_back({where, "it seems to be UTF-16, and admits nobody", "save it as UTF-8"});
    return list;
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::string lines = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  for (const std::string_view line : split(lines, '\n')) {
    ++where.line;
    const std::string word = lower_case(trim(line.substr(0, line.find_first_of("#;"))));
    if (word.empty()) continue;
    if (in_addr address{}; ::inet_pton(AF_INET, word.c_str(), &address) == 1) {
      list.addresses.insert(word);
    } else if (is_host_name(word)) {
      list.names.insert(word);
    } else {
      list.mistakes.push_back({where, fmt::format("\"{}\" admits nobody", word),
                               "write one host name or IPv4 address a line, without ranges or ports"});
    }
  }
  return list;
}

AllowList::AllowList(Loop& loop, const Path& data_dir, Log log)
    : loop_(loop), file_(data_dir / kHostsName), log_(std::move(log)) {}

Result<> AllowList::read() {
  const auto text = read_file(file_);
  if (text || text.error().shortage == Shortage::kNone) list_ = read_host_list(text.value_or(""));
  STOKER_TRY(text);
  return {};
}

bool AllowList::configure(bool allow_all, bool has_password) {
  if (const auto text = read(); !text && path_exists(file_)) log_.notice("{}", text.error().message);
  for (const Diagnostic& mistake : list_.mistakes) log_.notice("{}", to_string(mistake));
  if (allow_all && !has_password) {
    log_.notice("allow_remote_gui_rpc has no effect while gui_rpc_auth.cfg is empty; put a password there");
  }
  allow_all_ = allow_all && has_password;
  look_up();
  return allow_all_ || !list_.addresses.empty() || !list_.names.empty();
}

bool AllowList::admits(const std::string& address) {
  if (allow_all_) return true;
  (void)read();
  if (loop_.uptime() >= next_look_up_) look_up();
  const auto leads_here = [&](const std::string& name) {
    return known_.contains(name) && known_.at(name).contains(address);
  };
  if (list_.addresses.contains(address) || std::ranges::any_of(list_.names, leads_here)) return true;
  if (loop_.uptime() >= next_complaint_) {
    log_.info("Refused a connection from {}, which {} does not list", address, kHostsName);
    next_complaint_ = loop_.uptime() + kBetweenComplaints;
  }
  return false;
}

void AllowList::look_up() {
  if (list_.names.empty() || (look_up_ && looked_up_ == list_.names)) return;
  next_look_up_ = loop_.uptime() + kBetweenLookUps;
  looked_up_ = list_.names;
  look_up_ = NameLookUp::start(loop_, looked_up_, std::bind_front(&AllowList::take, this));
}

void AllowList::take(Addresses found) {
  for (const auto& [name, addresses] : found) {
    const bool news = !known_.contains(name) || !known_.at(name).empty();
    if (addresses.empty() && news) log_.notice("{}: \"{}\" has no IPv4 address", kHostsName, name);
  }
  known_ = std::move(found);
  look_up_.reset();
}

}  // namespace stoker::client::rpc
