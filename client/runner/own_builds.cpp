#include "client/runner/own_builds.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace stoker::client {
namespace {

/// This runs on the event loop, and an app may have written the files.
constexpr std::size_t kMostLooks = 2000;
constexpr std::size_t kMostEntries = 256;

/// Zeroed if the file is too short.
template <class Plain>
Plain read_at(const UniqueFd& file, std::uint64_t offset) {
  Plain value{};
  return ::pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) > 0 ? value : Plain{};
}

std::string text_at(const UniqueFd& file, std::uint64_t offset) {
  const auto bytes = read_at<std::array<char, 4096>>(file, offset);
  return {bytes.begin(), std::ranges::find(bytes, '\0')};
}

struct Linkage {
  std::string loader;
  std::vector<std::string> libraries;
  std::string run_path;
};

/// Empty for any but a dynamically linked 64-bit file.
Linkage read_linkage(const UniqueFd& file) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  Linkage linkage;
  std::vector<Elf64_Phdr> segments;
  std::vector<Elf64_Dyn> entries;
  for (std::size_t n = 0; n < std::min<std::size_t>(header.e_phnum, kMostEntries); ++n) {
    const auto segment = read_at<Elf64_Phdr>(file, header.e_phoff + n * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
    if (segment.p_type == PT_INTERP) linkage.loader = text_at(file, segment.p_offset);
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto table = read_at<std::array<Elf64_Dyn, kMostEntries>>(file, segment.p_offset);
    entries.assign(table.begin(), std::ranges::find(table, DT_NULL, &Elf64_Dyn::d_tag));
  }
  const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (strings == entries.end()) return linkage;
  const auto holder = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return linkage;
  for (const Elf64_Dyn& entry : entries) {
    const std::uint64_t offset = strings->d_un.d_ptr - holder->p_vaddr + holder->p_offset + entry.d_un.d_val;
    if (entry.d_tag == DT_NEEDED) linkage.libraries.push_back(text_at(file, offset));
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) linkage.run_path = text_at(file, offset);
  }
  return linkage;
}

Path interpreter_of(std::string_view script) {
  const std::string line = replace_all(script.substr(2, script.find('\n') - 2), "\t", " ");
  std::vector<std::string_view> words = split(line, ' ');
  std::erase_if(words, [](std::string_view word) { return word.empty() || word.starts_with('-'); });
  if (words.empty()) return {};
  const char* path = std::getenv("PATH");
  if (!words[0].ends_with("/env") || words.size() < 2 || path == nullptr) return words[0];
  for (const std::string_view folder : split(path, ':')) {
    if (Path found = Path{folder} / words[1]; ::access(found.c_str(), X_OK) == 0) return found;
  }
  return {};
}

class BuildSearch {
 public:
  /// `run_path` is that of whatever loads it.
  void add(const Path& named, const std::string& run_path = {}) {
    if (named.is_relative() || ++looks_ > kMostLooks ||
        std::ranges::count(parts, named, &BuildPart::named) > 0)
      return;
    std::error_code error;
    const Path real = std::filesystem::canonical(named, error);
    const UniqueFd file = open_program(real);
    if (!file) return;
    parts.push_back({named, real});
    add_python(named);
    if (const Path target = std::filesystem::read_symlink(named, error); !error)
      add((named.parent_path() / target).lexically_normal(), run_path);
    if (const std::string start = text_at(file, 0); start.starts_with("#!"))
      return add(interpreter_of(start));
    add_libraries(read_linkage(file), real.parent_path(), run_path);
  }

  std::vector<BuildPart> parts;

 private:
  void add_libraries(const Linkage& linkage, const Path& origin, const std::string& outer_path) {
    add(linkage.loader);
    const std::string own = replace_all(linkage.run_path, "${ORIGIN}", "$ORIGIN");
    const std::string run_path = own.empty() ? outer_path : replace_all(own, "$ORIGIN", origin.native());
    for (const std::string& library : linkage.libraries) {
      add(library, run_path);  // It may be named in full.
      for (const std::string_view folder : split(run_path, ':')) {
        if (looks_ < kMostLooks) add((Path{folder} / library).lexically_normal(), run_path);
      }
    }
  }

  /// A virtual environment, or an installation such as conda's or pyenv's, by the files that Python looks
  /// for.
  void add_python(const Path& program) {
    if (!program.filename().native().starts_with("python")) return;
    const Path prefix = program.parent_path().parent_path();
    if (!path_exists(prefix / "pyvenv.cfg") && !path_exists(prefix / "lib" / program.filename() / "os.py"))
      return;
    std::error_code error;
    const Path real = std::filesystem::canonical(prefix, error);
    for (const char* name : {"bin", "lib", "lib64", "pyvenv.cfg"}) {
      if (error || !path_exists(real / name)) continue;
      // Only a virtual environment's own link from lib64 to lib is followed.
      const bool linked = std::filesystem::is_symlink(real / name, error);
      parts.push_back({prefix / name, real / (linked ? "lib" : name)});
    }
  }

  std::size_t looks_ = 0;
};

}  // namespace

std::vector<BuildPart> parts_of_builds(std::span<const Path> builds) {
  BuildSearch search;
  for (const Path& build : builds) search.add(build);
  return std::move(search.parts);
}

UniqueFd open_program(const Path& path) {
  auto file = open_regular(path, O_RDONLY);
  if (!file) return {};
  const std::string start = text_at(*file, 0);
  // A core dump is an ELF file too.
  const Elf64_Half type = read_at<Elf64_Ehdr>(*file, 0).e_type;
  // A script may hold a password, if its owner has closed it to others.
  struct stat status {};
  const bool is_open = ::fstat(file->get(), &status) == 0 && (status.st_mode & S_IROTH) != 0;
  const bool is_code = (start.starts_with("#!") && is_open) ||
                       (start.starts_with(ELFMAG) && (type == ET_EXEC || type == ET_DYN));
  return is_code ? std::move(*file) : UniqueFd{};
}

}  // namespace stoker::client
