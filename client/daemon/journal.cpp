#include "client/daemon/journal.h"

#include "base/printable.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMessagesKept = 2000;
constexpr std::size_t kLongestMessage = 2000;

std::string line_of(Time time, const LogEntry& entry) {
  return fmt::format("{} [{}] {}{}\n", to_string(time), entry.project.empty() ? "---" : entry.project,
                     entry.severity == Severity::kNotice ? "Notice: " : "", entry.text);
}

}  // namespace

void Journal::copy_to(std::function<void(std::string_view line)> copy) {
  std::string so_far;
  for (const Message& message : messages_) so_far += line_of(message.time, message.entry);
  copy_ = std::move(copy);
  copy_(so_far);
}

void Journal::add(LogEntry entry) {
  // Servers and apps supply some of this text. It may not forge a line, or steer a terminal.
  if (entry.text.size() > kLongestMessage) entry.text = entry.text.substr(0, kLongestMessage) + "...";
  entry.project = one_line(entry.project);
  entry.text = one_line(entry.text);
  const std::string line = line_of(loop_.now(), entry);
  copy_(line);
  out_.write(line);
  messages_.push_back({messages_.empty() ? 1 : messages_.back().number + 1, loop_.now(), std::move(entry)});
  if (messages_.size() > kMessagesKept) messages_.pop_front();
}

}  // namespace stoker::client
