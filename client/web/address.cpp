#include "client/web/address.h"

#include <algorithm>

#include "base/machine_name.h"
#include "base/text.h"
#include "base/xml/characters.h"

namespace stoker::client::web {
namespace {

/// Parts "NAME=PLACE". A path may have a `=` of its own behind a slash.
std::pair<std::string, std::string> name_and_place(const std::string& typed) {
  const std::size_t sign = typed.find('=');
  if (sign == std::string::npos || typed.find('/') < sign) return {"", typed};
  return {std::string{trim(typed.substr(0, sign))}, typed.substr(sign + 1)};
}

Result<Address> local_address(const std::string& typed, bool only_one) {
  const auto [name, place] = name_and_place(typed);
  if (place.empty()) return fail("--dir lacks its path");
  std::error_code error;
  const Path dir = (std::filesystem::absolute(place, error) / "").lexically_normal().parent_path();
  if (!name.empty()) return Address{name, dir};
  return Address{only_one ? machine_name() : dir.filename().native(), dir};
}

Result<Address> remote_address(const std::string& typed) {
  const auto [name, place] = name_and_place(typed);
  const auto host = rpc::parse_host(place);
  STOKER_TRY(host);
  return Address{name.empty() ? to_string(*host) : name, *host};
}

/// For a command line that names none.
WebFlags usual_daemons() {
  WebFlags flags;
  for (const Path& file : list_folder(rpc::password_file_of({"any"}).parent_path())) {
    const auto host = rpc::parse_host(file.filename().native());
    if (host && std::ranges::count(flags.hosts, to_string(*host)) == 0)
      flags.hosts.push_back(to_string(*host));
  }
  std::ranges::sort(flags.hosts);
  const Path dir = rpc::find_data_dir("");
  if (flags.hosts.empty() || path_exists(dir)) {
    flags.dirs.push_back("=" + dir.native());
    std::erase(flags.hosts, lower_case(machine_name()));
  }
  return flags;
}

}  // namespace

std::string Address::where() const {
  const auto* dir = std::get_if<Path>(&place);
  return dir != nullptr ? dir->native() : to_string(std::get<rpc::RemoteHost>(place));
}

Result<rpc::Caller> Address::connect(Seconds silence) const {
  if (const auto* dir = std::get_if<Path>(&place)) return rpc::Caller::connect(*dir, Seconds{}, silence);
  rpc::RemoteHost host = std::get<rpc::RemoteHost>(place);
  const auto password = rpc::find_password(host, {});
  STOKER_TRY(password);
  host.password = *password;
  return rpc::Caller::connect(host, Seconds{}, silence);
}

Result<xml::Element> ask(rpc::Caller& daemon, std::string_view operation) {
  auto reply = daemon.call(operation);
  STOKER_TRY(reply);
  if (reply->children.empty()) return fail("the daemon's reply is empty");
  return std::move(reply->children.front());
}

Result<std::vector<Address>> find_addresses(const WebFlags& flags) {
  const WebFlags named = flags.dirs.empty() && flags.hosts.empty() ? usual_daemons() : flags;
  std::vector<Address> all;
  const auto add = [&](Result<Address> address) -> Result<> {
    STOKER_TRY(address);
    address->name = xml::with_valid_characters(address->name);
    if (std::ranges::count(all, address->name, &Address::name) != 0)
      return fail("two hosts are called {}; name one, as in NAME={}", address->name, address->where());
    all.push_back(*address);
    return {};
  };
  for (const std::string& dir : named.dirs) STOKER_TRY(add(local_address(dir, named.dirs.size() == 1)));
  for (const std::string& host : named.hosts) STOKER_TRY(add(remote_address(host)));
  return all;
}

}  // namespace stoker::client::web
