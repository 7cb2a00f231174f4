#include "tests/support/scratch.h"

#include <cstdlib>

namespace stoker::test {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "stoker-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) std::abort();
  path_ = std::filesystem::canonical(pattern);
}

Scratch::~Scratch() { (void)remove_tree(path_); }

Path Scratch::write(const Path& name, std::string_view content) const {
  Path file = path_ / name;
  if (!make_folders(file.parent_path()) || !write_file(file, content)) std::abort();
  return file;
}

Path Scratch::script(const Path& name, std::string_view body) const {
  Path file = write(name, fmt::format("#!/bin/sh\n{}\n", body));
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

std::string Scratch::read(const Path& name) const {
  const auto content = read_file(path_ / name);
  return content ? *content : content.error().message;
}

}  // namespace stoker::test
