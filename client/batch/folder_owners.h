// Which store has last worked in each folder of results.
//
// A foreground batch and a daemon keep their rows apart, and may share one DIR. One owner for all of DIR was
// turned down: with different inputs, the two do each other no harm.
#pragma once

#include "client/batch/batch.h"

namespace stoker::client {

class Store;

/// What the store in `DIR/.stoker` is called.
constexpr std::string_view kForegroundOwner = "foreground";

/// A daemon's name is kept in its store, since its data directory may be moved.
[[nodiscard]] Result<std::string> owner_name(Store& store, const Path& data_dir);

/// It has a file for each folder of results in which a task has started.
[[nodiscard]] Path owners_folder(const Path& out);

[[nodiscard]] bool is_anothers(const Path& out, const std::string& folder, std::string_view owner);
[[nodiscard]] Result<> mark_as_own(const Path& out, const std::string& folder, std::string_view owner);

/// For the folder of marks or a mark that has been made, as far as DIR/.stoker let it be: whether DIR is no
/// longer the folder in which that was done.
[[nodiscard]] bool mark_has_gone(const Path& out, const std::string& folder = "");

constexpr std::string_view kTakenOver = "another batch has taken over its folder of results";

}  // namespace stoker::client
