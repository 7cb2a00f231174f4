#include "client/runner/user_list.h"

#include <unistd.h>

#include "base/text.h"

namespace stoker::client {

std::string user_list_with_home(std::string_view list, uid_t user, const Path& home) {
  constexpr std::size_t kFields = 7;
  constexpr std::size_t kUserField = 2;
  constexpr std::size_t kHomeField = 5;
  if (home.native().find_first_of(":\n") != std::string::npos) return std::string{list};
  std::vector<std::string> lines;
  for (const std::string_view line : split(list, '\n')) {
    const auto parts = split(line, ':');
    std::vector<std::string> fields{parts.begin(), parts.end()};
    if (fields.size() == kFields && parse_integer(fields[kUserField]) == user) fields[kHomeField] = home;
    lines.push_back(join(fields, ":"));
  }
  return join(lines, "\n");
}

Result<Path> write_user_list(const Path& cache) {
  const Path file = cache.parent_path() / ".passwd" / cache.filename();
  const std::string list = user_list_with_home(read_file("/etc/passwd").value_or(""), ::geteuid(), cache);
  if (read_file(file) == list) return file;
  STOKER_TRY(make_folders(file.parent_path()));
  // A new file, since running apps have the old one.
  const auto fresh = create_file(file);
  STOKER_TRY(fresh);
  return write_all(*fresh, list, file).map([&] { return Path{file}; });
}

}  // namespace stoker::client
