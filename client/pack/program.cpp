#include "client/pack/program.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "base/text.h"

namespace stoker::client::pack {
namespace {

/// What every Linux has, and what comes with a card's driver.
constexpr std::array kUsualLibraries{"libc.so.6",      "libm.so.6",    "libdl.so.2",     "libpthread.so.0",
                                     "librt.so.1",     "libutil.so.1", "libgcc_s.so.1",  "libstdc++.so.6",
                                     "libresolv.so.2", "libcuda.so.1", "libOpenCL.so.1", "libnvidia-ml.so.1"};

struct System {
  const char* name;
  int glibc;
  int glibcxx;  ///< The last part of 3.4.N.
};
constexpr std::array kSystems{System{"RHEL 8", 228, 25},    System{"Ubuntu 20.04", 231, 28},
                              System{"RHEL 9", 234, 29},    System{"Ubuntu 22.04", 235, 30},
                              System{"Debian 12", 236, 30}, System{"Ubuntu 24.04", 239, 33}};

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset < bytes.size() ? bytes.substr(offset, size) : std::string_view{};
}

/// Zeros, where the file ends too soon.
template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  Record record{};
  part_of(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

/// The greatest N among the names that begin with `prefix` and N.
int newest_version(std::string_view names, std::string_view prefix) {
  std::int64_t newest = 0;
  for (const std::string_view name : split(names, '\0')) {
    if (!name.starts_with(prefix)) continue;
    newest = std::max(newest, parse_integer(split(name.substr(prefix.size()), '.').front()).value_or(0));
  }
  return static_cast<int>(std::min<std::int64_t>(newest, 99));
}

void read_dynamic_section(std::string_view entries, std::string_view names, Program& program) {
  for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = record_at<Elf64_Dyn>(entries, at);
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string_view name = part_of(names, entry.d_un.d_val, names.size());
    program.libraries.emplace_back(name.substr(0, name.find('\0')));
  }
  if (const int minor = newest_version(names, "GLIBC_2."); minor > 0) program.glibc = 200 + minor;
  if (const int last = newest_version(names, "GLIBCXX_3.4."); last > 0)
    program.glibcxx = fmt::format("3.4.{}", last);
}

Result<> read_elf(std::string_view bytes, Program& program) {
  const auto head = record_at<Elf64_Ehdr>(bytes, 0);
  if (head.e_ident[EI_CLASS] != ELFCLASS64 || (head.e_machine != EM_X86_64 && head.e_machine != EM_AARCH64))
    return fail("{} is built for neither x86-64 nor ARM64, and cannot be packed", program.file.native());
  program.platform = head.e_machine == EM_X86_64 ? "x86_64-pc-linux-gnu" : "aarch64-unknown-linux-gnu";
  const auto section = [&](std::uint64_t index) {
    return record_at<Elf64_Shdr>(bytes, head.e_shoff + index * head.e_shentsize);
  };
  for (std::uint64_t index = 0; index < head.e_shnum; ++index) {
    const Elf64_Shdr dynamic = section(index);
    if (dynamic.sh_type != SHT_DYNAMIC) continue;
    const Elf64_Shdr names = section(dynamic.sh_link);
    read_dynamic_section(part_of(bytes, dynamic.sh_offset, dynamic.sh_size),
                         part_of(bytes, names.sh_offset, names.sh_size), program);
  }
  // Both libraries leave this mark, which BOINC's server looks for too.
  constexpr std::string_view kMark = "API_VERSION_";
  for (auto at = bytes.find(kMark); at != std::string_view::npos; at = bytes.find(kMark, at + 1)) {
    const std::string_view next = part_of(bytes, at + kMark.size(), 2);
    if (next.ends_with('.') && parse_integer(next.substr(0, 1))) program.speaks_boinc = true;
  }
  for (const std::string& library : program.libraries) {
    if (library.starts_with("libstoker") || library.starts_with("libboinc_api")) program.speaks_boinc = true;
  }
  return {};
}

std::string interpreter_of(std::string_view script) {
  std::vector<std::string_view> words = split(trim(script.substr(2, script.find('\n') - 2)), ' ');
  std::erase_if(words, [](std::string_view word) { return word.empty() || word.starts_with('-'); });
  if (words.empty()) return "";
  return std::string{words.size() > 1 && words.front().ends_with("/env") ? words[1] : words.front()};
}

template <class Lacks>
std::string systems_that(Lacks lacks) {
  std::vector<std::string> names;
  for (const System& system : kSystems) {
    if (lacks(system)) names.emplace_back(system.name);
  }
  return join(names, ", ");
}

std::optional<std::string> script_warning(const Program& program) {
  const std::string& interpreter = program.interpreter;
  const std::string name = program.file.filename();
  if (interpreter.empty() || interpreter == "/bin/sh" || Path{interpreter}.filename() == "bash")
    return std::nullopt;
  if (interpreter.starts_with("/usr/bin/") || interpreter.starts_with("/bin/") ||
      !interpreter.starts_with('/'))
    return fmt::format("{} needs {} on every host, with all that it imports", name, interpreter);
  return fmt::format("{} is run by {}, which other hosts may not have there; begin it with #!/usr/bin/env {}",
                     name, interpreter, Path{interpreter}.filename().native());
}

}  // namespace

Result<Program> read_program(const Path& file) {
  const auto bytes = read_file(file);
  STOKER_TRY(bytes);
  Program program{.file = file};
  if (bytes->starts_with(ELFMAG)) STOKER_TRY(read_elf(*bytes, program));
  if (bytes->starts_with("#!")) program.interpreter = interpreter_of(*bytes);
  return program;
}

std::vector<std::string> portability_warnings(const Program& program, std::span<const Program> packed) {
  const std::string name = program.file.filename();
  const auto is_packed = [&](std::string_view library) {
    return std::ranges::any_of(packed,
                               [&](const Program& other) { return other.file.filename() == library; });
  };
  std::vector<std::string> warnings;
  if (auto warning = script_warning(program)) warnings.push_back(std::move(*warning));
  for (const std::string& library : program.libraries) {
    if (library.starts_with("ld-linux") || std::ranges::count(kUsualLibraries, library) > 0) continue;
    if (is_packed(library)) continue;
    warnings.push_back(fmt::format(
        "{0} needs {1}, and fails on a host without it; add --with PATH/{1}, or link it statically", name,
        library));
  }
  if (const auto old = systems_that([&](const System& system) { return system.glibc < program.glibc; });
      !old.empty()) {
    warnings.push_back(fmt::format(
        "{} needs glibc 2.{}, so older hosts ({}) get no tasks; build it on the oldest that you have", name,
        program.glibc % 100, old));
  }
  const int glibcxx = newest_version(program.glibcxx, "3.4.");
  if (const auto old = systems_that([&](const System& system) { return system.glibcxx < glibcxx; });
      !old.empty() && !is_packed("libstdc++.so.6")) {
    warnings.push_back(
        fmt::format("{} needs a libstdc++ with GLIBCXX_{}, and fails on older hosts ({}); link it with "
                    "-static-libstdc++",
                    name, program.glibcxx, old));
  }
  return warnings;
}

}  // namespace stoker::client::pack
