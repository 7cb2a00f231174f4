// What one folder holds, for a caller with many names to ask about. 100,000 calls of stat() take longer than
// a sweep should need to start, but a few take less than listing a large folder.
#pragma once

#include <optional>
#include <unordered_set>

#include "base/files.h"

namespace stoker::client {

class FolderListing {
 public:
  explicit FolderListing(Path folder) : folder_(std::move(folder)) {}

  /// False only if the folder is known to have no such entry.
  [[nodiscard]] bool may_hold(std::string_view name) {
    constexpr int kQuestionsBeforeListing = 1000;
    if (questions_ <= kQuestionsBeforeListing && questions_++ == kQuestionsBeforeListing) list();
    return !names_ || names_->contains(std::string{name});
  }

 private:
  void list() {
    const auto entries = read_folder(folder_);
    if (!entries && path_exists(folder_)) return;
    names_ = std::unordered_set<std::string>{".", ".."};
    if (!entries) return;
    for (const Path& entry : *entries) names_->insert(entry.filename());
  }

  Path folder_;
  int questions_ = 0;
  std::optional<std::unordered_set<std::string>> names_;
};

}  // namespace stoker::client
