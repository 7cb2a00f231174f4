#include "client/runner/refusal.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/runner/grants.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostSuspects = 64;

bool mentions(std::string_view line, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases,
                             [line](std::string_view phrase) { return line.find(phrase) != line.npos; });
}

/// Each word that leads out of the slot, and all between a pair of quotes, where a path may have spaces.
std::vector<std::string> paths_named_in(std::string_view line) {
  std::vector<std::string> paths;
  for (const char* separators : {"'\"`", " \t\r'\"`:,;()[]<>="}) {
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t end = std::min(line.find_first_of(separators, at), line.size());
      const std::string_view word = line.substr(at, end - at);
      const bool printable = std::ranges::none_of(word, [](unsigned char byte) { return byte < ' '; });
      // A shell begins with its own name and a colon.
      if (printable && (word.starts_with('/') || word.starts_with("../")) && word.find(": ") == word.npos)
        paths.emplace_back(word);
      at = end + 1;
    }
  }
  return paths;
}

class RefusalSearch {
 public:
  RefusalSearch(const Launch& launch, const RunnerSettings& settings, bool shared_view)
      : launch_(launch),
        own_(*launch.job.confinement),
        grants_(grants_for(launch, settings)),
        secrets_(client_secrets(settings.data_dir)) {
    if (!shared_view) grants_.unfit_to_share.clear();
  }

  /// `denied` if the app was told so, and not that the file is missing.
  [[nodiscard]] std::optional<Refusal> about(const Path& named, bool denied) const {
    std::error_code error;
    const Path path = std::filesystem::weakly_canonical(launch_.slot / named, error);
    const bool exists = path_exists(path);
    const Path needed = exists ? path : path.parent_path();
    const auto granted = access_to(path);
    if (error || granted > Grant::Access::kRead) return std::nullopt;
    if (!denied && std::ranges::count(temporary_folders(), path) > 0) return std::nullopt;
    const bool writes = granted || !exists;
    // What is closed to the daemon too is not confinement's doing. A shell names a script that it runs.
    if ((writes && !denied) || ::access(needed.c_str(), writes ? W_OK : R_OK) != 0) return std::nullopt;
    if (granted && exists && ::access(path.c_str(), X_OK) == 0) return std::nullopt;

    const std::string what =
        fmt::format("confinement kept it from {} {}", writes ? "writing" : "reading", path.native());
    if (std::ranges::any_of(secrets_, [&](const Path& secret) { return lies_within(path, secret); }))
      return Refusal{what, "that is the client's own, so " + exemption()};
    if (std::ranges::count(grants_.unfit_to_share, needed) > 0) return Refusal{what, unshared(needed)};
    return Refusal{what, "if you trust it with that, " + opening(writes ? "write" : "read", needed.native())};
  }

  /// An app that cannot open one of its own files names it in its own way.
  [[nodiscard]] std::optional<Refusal> about_links() const {
    for (const Path& file : own_.builds) {
      if (auto refusal = about(file, false)) return refusal;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string opening(std::string_view right, std::string_view path) const {
    if (own_.project_url.empty()) return exemption();
    return fmt::format("put <confinement><project>{0}</project><{1}>{2}</{1}></confinement> in stoker.xml",
                       xml::escape(own_.project_url), right, xml::escape(path));
  }

  /// A runtime that finds /tmp closed seldom names the file.
  [[nodiscard]] Refusal guess(bool was_denied) const {
    if (const Path tmp = real_path("/tmp"); std::ranges::count(grants_.unfit_to_share, tmp) > 0)
      return {"confinement may have kept it from using /tmp", unshared(tmp)};
    return {was_denied ? "confinement may have denied it a file" : "",
            "to see whether that is the cause, " + exemption()};
  }

 private:
  [[nodiscard]] std::optional<Grant::Access> access_to(const Path& path) const {
    std::optional<Grant::Access> most;
    for (const Grant& grant : grants_.all) {
      if (lies_within(path, grant.path)) most = std::max(most, std::optional{grant.access});
    }
    return most;
  }

  [[nodiscard]] std::string exemption() const {
    if (own_.project_url.empty()) return "run it without --confine";
    return fmt::format("put <unconfined><project>{}</project></unconfined> in stoker.xml",
                       xml::escape(own_.project_url));
  }

  static std::string unshared(const Path& folder) {
    return fmt::format(
        "this host allows no namespaces, so {} is closed to apps until the data directory, the home folder, "
        "Stoker and libraries are moved out of it",
        folder.native());
  }

  const Launch& launch_;
  const Confinement& own_;
  Grants grants_;
  std::vector<Path> secrets_;
};

}  // namespace

Refusal find_refusal(const Launch& launch, const RunnerSettings& settings, std::string_view said,
                     const keeper::Record& record) {
  const RefusalSearch search{launch, settings, record.shared_view};
  std::vector<std::string_view> lines = split(said, '\n');
  bool was_denied = false;
  std::optional<std::string_view> library;
  std::size_t suspects = 0;
  // Its last complaint is the likeliest cause.
  std::ranges::reverse(lines);
  for (const std::string_view line : lines) {
    const bool denied = mentions(line, {"ermission denied", "Read-only file system"});
    was_denied |= denied;
    if (!library) library = between(line, "loading shared libraries: ", ": cannot open");
    if (!denied && !mentions(line, {"No such file", "not found", "open"})) continue;
    for (const std::string& path : paths_named_in(line)) {
      auto refusal = ++suspects > kMostSuspects ? std::nullopt : search.about(path, denied);
      if (refusal) return *refusal;
    }
  }
  if (auto refusal = search.about_links()) return *refusal;
  if (library) {
    return {fmt::format("confinement may have kept it from loading {}", *library),
            "if this host has that library, " + search.opening("read", "ITS FOLDER")};
  }
  if (record.start_errno == EACCES && ::access((launch.slot / launch.job.program).c_str(), X_OK) == 0) {
    return {"confinement may have kept it from running its interpreter",
            search.opening("read", "THE INTERPRETER'S FOLDER")};
  }
  return search.guess(was_denied);
}

}  // namespace stoker::client
