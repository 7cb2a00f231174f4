#include "client/submission/command_line.h"

#include <algorithm>

#include "base/text.h"
#include "client/submission/channel.h"

namespace stoker::client::submission {
namespace {

// Of the fixed buffers in `create_work` and in BOINC's client, less what they add.
constexpr std::size_t kLongestLine = 3500;
constexpr std::size_t kMostWords = 80;
/// To `create_work`, to the SQL into which it pastes the line, or to XML.
constexpr std::string_view kMeansMore = "\"'\\&>";

const char* why_not(const std::string& word) {
  const auto has = [&](std::string_view any) { return word.find_first_of(any) != std::string::npos; };
  if (word.empty()) return "it is empty";
  if (std::ranges::any_of(word, [](unsigned char c) { return c < ' '; })) return "it has a control character";
  // BOINC's client writes the line to its state file as it is, and reads it back as XML.
  if (has("<") || word.find(';', word.find('&')) != std::string::npos) return "it looks like XML";
  const bool needs_quotes = has(" ") || word.front() == '"' || word.front() == '\'';
  return needs_quotes && has("'") && has("\"") ? "it needs quotes, and has both kinds" : nullptr;
}

std::string as_one_word(const std::string& word) {
  if (word.find(' ') == std::string::npos && word.front() != '"' && word.front() != '\'') return word;
  return fmt::format("{0}{1}{0}", word.find('\'') == std::string::npos ? '\'' : '"', word);
}

}  // namespace

Result<std::string> boinc_command_line(std::span<const std::string> words) {
  constexpr std::string_view kMend = "pass it in the INPUT or another file";
  std::string line;
  for (const std::string& word : words) {
    if (const char* reason = why_not(word))
      return fail("BOINC cannot hand the argument \"{}\" to an app, since {}; {}", short_line(word), reason,
                  kMend);
    if (!line.empty()) line += ' ';
    // Clients decode a reference to one byte.
    for (const char c : as_one_word(word)) {
      const auto byte = static_cast<unsigned char>(c);
      const bool is_plain = byte <= '~' && kMeansMore.find(c) == std::string_view::npos;
      line += is_plain ? std::string(1, c) : fmt::format("&#{};", byte);
    }
  }
  if (line.size() > kLongestLine || words.size() > kMostWords)
    return fail("the command line is too long for BOINC; {}", kMend);
  return line == "0" ? "&#48;" : line;  // To PHP, that is none.
}

}  // namespace stoker::client::submission
