#include "client/daemon/journal.h"

#include <algorithm>
#include <cstdio>

namespace stoker::client {
namespace {

constexpr std::size_t kMessagesKept = 2000;
constexpr std::size_t kLongestMessage = 2000;

}  // namespace

void Journal::add(LogEntry entry) {
  // Servers and apps supply some of this text. It may not forge a line, or steer a terminal.
  if (entry.text.size() > kLongestMessage) entry.text = entry.text.substr(0, kLongestMessage) + "...";
  for (std::string* text : {&entry.project, &entry.text}) {
    std::ranges::replace_if(
        *text, [](unsigned char c) { return c < ' '; }, ' ');
  }
  const std::string line =
      fmt::format("{} [{}] {}{}\n", to_string(loop_.now()), entry.project.empty() ? "---" : entry.project,
                  entry.severity == Severity::kNotice ? "Notice: " : "", entry.text);
  before_line();
  std::fputs(line.c_str(), stdout);
  std::fflush(stdout);
  messages_.push_back({messages_.empty() ? 1 : messages_.back().number + 1, loop_.now(), std::move(entry)});
  if (messages_.size() > kMessagesKept) messages_.pop_front();
}

}  // namespace stoker::client
