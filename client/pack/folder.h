// The folder that `stoker pack` writes. It is laid out as a project's own, with a script that merges it in.
#pragma once

#include "client/pack/pack.h"

namespace stoker::client::pack {

constexpr std::string_view kInstallerName = "add_to_project.py";

/// 1.05 is 105.
[[nodiscard]] Result<int> read_version_number(std::string_view typed);
[[nodiscard]] std::string version_text(int number);

/// Writes to `order.request.out`, in place of an earlier pack. Returns the version's number: unless one is
/// `wanted`, that of the earlier pack if the app is the same, and else the next.
[[nodiscard]] Result<int> write_pack(const Pack& pack, const Order& order, std::optional<int> wanted);

}  // namespace stoker::client::pack
