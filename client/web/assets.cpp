#include "client/web/assets.h"

#include "base/digest.h"

namespace stoker::client::web {

Result<Assets> Assets::load(const Path& folder) {
  constexpr std::pair<const char*, const char*> kFiles[] = {{"index.html", "text/html; charset=utf-8"},
                                                            {"main.js", "text/javascript; charset=utf-8"},
                                                            {"main.css", "text/css; charset=utf-8"},
                                                            {"icon.svg", "image/svg+xml"}};
  Assets assets;
  for (const auto& [name, type] : kFiles) {
    const auto content = read_file(folder / name);
    if (!content) return fail("{}; the installation is incomplete", content.error().message);
    assets.by_path_[fmt::format("/{}", name)] = {
        .type = type,
        .body = *content,
        .headers = {{"ETag", fmt::format("\"{}\"", md5_hex(*content))}, {"Cache-Control", "no-cache"}}};
  }
  return assets;
}

Response Assets::answer(const Request& request) const {
  const auto found = by_path_.find(request.path == "/" ? "/index.html" : request.path);
  if (found == by_path_.end()) return {Status::kNotFound, "text/plain", "There is no such page; try /.\n"};
  const Response& file = found->second;
  if (request.headers["if-none-match"] != file.headers.at("ETag")) return file;
  return {Status::kNotModified, file.type, "", file.headers};
}

}  // namespace stoker::client::web
