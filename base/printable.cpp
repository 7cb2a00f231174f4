#include "base/printable.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <random>

namespace stoker {
namespace {

struct Character {
  std::size_t size = 1;
  std::optional<unsigned> control = std::nullopt;
  bool cut_off = false;
};

std::size_t plain_prefix(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
}

/// A byte that begins no UTF-8 counts as Latin-1, as an 8-bit terminal would take it.
Character first_character(std::string_view text) {
  constexpr unsigned kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned lead = static_cast<unsigned char>(text.front());
  if (lead < ' ' || (lead >= 0x7f && lead < 0xa0)) return {.control = lead};
  if (lead < 0xc2 || lead > 0xf4) return {};
  const std::size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned code = lead & (0x7fU >> size);
  for (std::size_t at = 1; at < size; ++at) {
    if (at == text.size()) return {.cut_off = true};
    const unsigned next = static_cast<unsigned char>(text[at]);
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  if (code < kLeastOfSize[size]) return {};
  if (code < 0xa0 || code == 0x2028 || code == 0x2029) return {.size = size, .control = code};
  return {.size = size};
}

/// What follows a control character of our own. It is never printed, so no other text can hold it. It is
/// never destroyed either, since the streams are flushed after everything else at exit.
std::string_view own_mark() {
  static const auto* const mark = [] {
    std::random_device random;
    return new std::string{fmt::format("{:08x}{:08x}", random(), random())};
  }();
  return *mark;
}

struct FilteredStream {
  int fd = -1;
  ControlFilter filter = {};
};

ssize_t write_filtered(void* cookie, const char* bytes, std::size_t size) {
  auto& stream = *static_cast<FilteredStream*>(cookie);
  const std::string text = stream.filter.pass({bytes, size});
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = ::write(stream.fd, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return 0;
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  return static_cast<ssize_t>(size);
}

void put_filter_into(std::FILE*& standard, FilteredStream* stream, int buffering) {
  std::FILE* filtered = ::fopencookie(stream, "w", {nullptr, write_filtered, nullptr, nullptr});
  if (filtered == nullptr) return;
  std::setvbuf(filtered, nullptr, buffering, BUFSIZ);
  filtered->_fileno = stream->fd;  // So that fileno() still tells whether it is a terminal.
  standard = filtered;
}

}  // namespace

std::string one_line(std::string_view text) {
  std::string line;
  while (true) {
    const std::size_t plain = plain_prefix(text);
    line += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return line;
    const Character next = first_character(text);
    line += next.control ? " " : text.substr(0, next.size);
    text.remove_prefix(next.size);
  }
}

std::string own_controls(std::string_view sequence) {
  std::string marked;
  for (const char c : sequence) {
    marked += c;
    if (c == '\x1b' || c == '\r') marked += own_mark();
  }
  return marked;
}

std::string ControlFilter::pass(std::string_view piece) {
  held_ += piece;
  std::string_view rest = held_;
  std::string text;
  while (true) {
    const std::size_t plain = plain_prefix(rest);
    text += rest.substr(0, plain);
    rest.remove_prefix(plain);
    if (rest.empty()) break;
    const Character next = first_character(rest);
    const bool markable = rest.front() == '\x1b' || rest.front() == '\r';
    if (markable && rest.substr(1).starts_with(own_mark())) {
      text += rest.front();
      rest.remove_prefix(1 + own_mark().size());
      continue;
    }
    if (next.cut_off || (markable && own_mark().starts_with(rest.substr(1)))) break;
    const bool harmless = rest.front() == '\n' || rest.front() == '\t' || rest.starts_with("\r\n");
    if (next.control && !harmless) {
      text += fmt::format("\\u{:04x}", *next.control);
    } else {
      text += rest.substr(0, next.size);
    }
    rest.remove_prefix(next.size);
  }
  held_.erase(0, held_.size() - rest.size());
  return text;
}

void filter_standard_streams() {
  // Never destroyed, like the mark.
  static auto* const out = new FilteredStream{STDOUT_FILENO};
  static auto* const err = new FilteredStream{STDERR_FILENO};
  put_filter_into(stdout, out, ::isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
  put_filter_into(stderr, err, _IONBF);
}

}  // namespace stoker
