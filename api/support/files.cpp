#include "api/support/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "api/support/error.h"

namespace stoker::api {
namespace {

constexpr std::string_view kMagic = "stoker1\n";
constexpr std::size_t kSealSize = kMagic.size() + sizeof(std::uint64_t);

void write_parts(const Path& path, std::initializer_list<std::string_view> parts, Durable durable) {
  const detail::File file{std::fopen(path.c_str(), "wbe")};
  if (!file) throw_errno("write", path);
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file.get()) != 1)
      throw_errno("write", path);
  }
  if (std::fflush(file.get()) != 0) throw_errno("write", path);
  if (durable == Durable::kYes && fsync(fileno(file.get())) != 0) throw_errno("sync", path);
}

void sync_folder(const Path& path) {
  const detail::File folder{std::fopen(path.c_str(), "re")};
  if (!folder || fsync(fileno(folder.get())) != 0) throw_errno("sync", path);
}

}  // namespace

std::optional<std::string> read_whole(const Path& path, std::size_t limit) {
  const detail::File file{std::fopen(path.c_str(), "rbe")};
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw_errno("read", path);
  std::string content;
  std::array<char, 16384> block{};
  while (const auto count =
             std::fread(block.data(), 1, std::min(block.size(), limit - content.size()), file.get())) {
    content.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw_errno("read", path);
  return content;
}

void replace_whole(const Path& path, const Path& scratch, std::initializer_list<std::string_view> parts,
                   Durable durable) {
  try {
    write_parts(scratch, parts, durable);
    if (std::rename(scratch.c_str(), path.c_str()) != 0) throw_errno("replace", path);
  } catch (const Exception&) {
    unlink(scratch.c_str());
    throw;
  }
  if (durable == Durable::kYes) sync_folder(path.parent_path());
}

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
    sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15, 29);
  }
  return sum;
}

std::string seal(std::string_view content) {
  const std::uint64_t sum = checksum(content);
  return std::string{kMagic}.append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

std::optional<std::string> unseal(std::string file) {
  if (file.size() < kSealSize || !file.starts_with(seal(std::string_view{file}.substr(kSealSize)))) {
    return std::nullopt;
  }
  file.erase(0, kSealSize);
  return file;
}

}  // namespace stoker::api
