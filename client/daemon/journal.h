// The daemon's log: lines on stdout, and the latest ones in memory for whoever asks over RPC.
#pragma once

#include <deque>

#include "base/log.h"
#include "client/loop/loop.h"

namespace stoker::client {

class Journal {
 public:
  struct Message {
    int number = 0;  ///< Counts from 1.
    Time time;
    LogEntry entry;
  };

  explicit Journal(const Loop& loop) : loop_(loop) {}

  [[nodiscard]] Log log() {
    return Log{[this](const LogEntry& entry) { add(entry); }};
  }
  [[nodiscard]] const std::deque<Message>& messages() const { return messages_; }

  std::function<void()> before_line = [] {};

 private:
  void add(LogEntry entry);

  const Loop& loop_;
  std::deque<Message> messages_;
};

}  // namespace stoker::client
