#include "client/submission/archive.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "base/beneath.h"
#include "base/text.h"

namespace stoker::client::submission {
namespace {

constexpr std::uint64_t kBlock = 512;
constexpr std::uint64_t kLargestRead = 1 << 20;

struct Member {
  std::string name;
  std::string target;  ///< Of a link.
  char kind = '0';
  bool executable = false;
  std::uint64_t size = 0;
};

std::string until_nul(std::string_view field) { return std::string{field.substr(0, field.find('\0'))}; }

/// Octal, or binary after a first byte of 0x80.
std::optional<std::uint64_t> number_in(std::string_view field) {
  std::uint64_t number = 0;
  if (field.front() == '\x80') {
    for (const char byte : field.substr(1)) number = number << 8 | static_cast<unsigned char>(byte);
    return number;
  }
  field = trim(field);
  const auto read = std::from_chars(field.data(), field.data() + field.size(), number, 8);
  return read.ec == std::errc{} ? std::optional{number} : std::nullopt;
}

Result<Member> read_header(std::string_view block) {
  const auto size = number_in(block.substr(124, 12));
  if (block.substr(257, 5) != "ustar" || !size) return fail("it is no tar archive");
  Member member{.name = until_nul(block.substr(0, 100)),
                .target = until_nul(block.substr(157, 100)),
                .kind = block[156] == '\0' ? '0' : block[156],
                .executable = (number_in(block.substr(100, 8)).value_or(0) & 0100) != 0,
                .size = *size};
  // GNU's format has other things in that field.
  if (block[262] == '\0' && block[345] != '\0')
    member.name = until_nul(block.substr(345, 155)) + "/" + member.name;
  return member;
}

/// POSIX's records are "LENGTH key=value\n".
void read_records(std::string_view records, Member& next) {
  for (std::size_t space = 0; (space = records.find(' ')) != std::string_view::npos;) {
    const auto length = static_cast<std::size_t>(parse_integer(records.substr(0, space)).value_or(0));
    if (length < space + 2 || length > records.size()) return;
    const std::string_view record = records.substr(space + 1, length - space - 2);
    const std::string_view value = record.substr(record.find('=') + 1);
    if (record.starts_with("path=")) next.name = until_nul(value);
    if (record.starts_with("linkpath=")) next.target = until_nul(value);
    if (record.starts_with("size=")) next.size = static_cast<std::uint64_t>(parse_integer(value).value_or(0));
    records.remove_prefix(length);
  }
}

bool stays_below(const Path& path) {
  return !path.empty() && path.is_relative() && std::ranges::count(path, Path{".."}) == 0;
}

class Unpacker {
 public:
  Unpacker(UniqueFd archive, Path folder) : archive_(std::move(archive)), folder_(std::move(folder)) {}

  Result<std::vector<std::string>> unpack() && {
    for (;;) {
      const auto member = next_member();
      STOKER_TRY(member);
      if (!*member) break;
      STOKER_TRY(place(**member));
    }
    // Last, so that nothing is written through one. They all lead downwards, and so stay inside.
    for (const Member& link : links_) {
      std::error_code error;
      std::filesystem::create_symlink(link.target, folder_ / link.name, error);
      if (error) return fail_code(error, "make", link.name);
    }
    return std::move(left_out_);
  }

 private:
  Result<std::string> take(std::uint64_t size) {
    std::string bytes(size, '\0');
    const ssize_t count = ::pread(archive_.get(), bytes.data(), size, static_cast<off_t>(at_));
    if (count < 0) return fail_errno("read", "the archive");
    if (static_cast<std::uint64_t>(count) < size) return fail("it is cut short");
    at_ += size;
    return bytes;
  }

  /// Nothing at the end.
  Result<std::optional<Member>> next_member() {
    for (Member long_parts;;) {
      at_ = (at_ + kBlock - 1) / kBlock * kBlock;
      const auto block = take(kBlock);
      STOKER_TRY(block);
      if (block->find_first_not_of('\0') == std::string::npos) return std::optional<Member>{};
      auto member = read_header(*block);
      STOKER_TRY(member);
      if (std::string_view{"LKxg"}.find(member->kind) == std::string_view::npos) {
        if (!long_parts.name.empty()) member->name = long_parts.name;
        if (!long_parts.target.empty()) member->target = long_parts.target;
        if (long_parts.size > 0) member->size = long_parts.size;
        return std::optional{std::move(*member)};
      }
      if (member->size > kLargestRead) return fail("a name in it is too long");
      const auto text = take(member->size);
      STOKER_TRY(text);
      if (member->kind == 'L') long_parts.name = until_nul(*text);
      if (member->kind == 'K') long_parts.target = until_nul(*text);
      if (member->kind == 'x') read_records(*text, long_parts);
    }
  }

  Result<> write_out(const Member& member) {
    const auto file = open_beneath(folder_, Path{member.name}.lexically_normal(), O_WRONLY | O_CREAT | O_EXCL,
                                   member.executable ? 0777 : 0666);
    STOKER_TRY(file);
    for (std::uint64_t left = member.size; left > 0; left -= std::min(left, kLargestRead)) {
      STOKER_TRY(take(std::min(left, kLargestRead)).and_then([&](const std::string& bytes) {
        return write_all(*file, bytes, member.name);
      }));
    }
    return {};
  }

  Result<> place(const Member& member) {
    if (!stays_below(member.name) || (member.kind == '1' && !stays_below(member.target)))
      return fail("\"{}\" would lie outside the task's folder", member.name);
    if (member.kind == '0') return write_out(member);
    if (member.kind == '5') return make_folders((folder_ / member.name).lexically_normal());
    if (member.kind == '1') {
      const bool linked = ::link((folder_ / member.target).c_str(), (folder_ / member.name).c_str()) == 0;
      if (linked) return {};
      // Some file systems have no hard links, and a symbolic one may have had two names.
    }
    if (member.kind == '2' && stays_below(member.target)) {
      links_.push_back(member);
    } else {
      left_out_.push_back(member.name);
    }
    return {};
  }

  UniqueFd archive_;
  Path folder_;
  std::uint64_t at_ = 0;
  std::vector<Member> links_;
  std::vector<std::string> left_out_;
};

}  // namespace

Result<std::vector<std::string>> unpack_archive(const Path& archive, const Path& folder) {
  auto file = open_file(archive, O_RDONLY);
  STOKER_TRY(file);
  STOKER_TRY(make_folders(folder));
  return Unpacker{std::move(*file), folder}.unpack();
}

}  // namespace stoker::client::submission
