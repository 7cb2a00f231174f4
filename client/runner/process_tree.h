#pragma once

#include <vector>

#include "base/units.h"

namespace stoker::client {

/// A page that several processes share counts for each by its part, so that the figures of tasks add up.
/// Files in a /dev/shm of the task's own count too.
struct TreeMemory {
  Bytes resident;
  Bytes swapped;
};

/// A process and its descendants, from /proc.
[[nodiscard]] std::vector<int> process_tree(int root_pid);

/// Of a process and its descendants, with that of children that have ended.
[[nodiscard]] Seconds cpu_time_of_tree(int root_pid);
/// Of the same. The kernel walks their page tables for it, so this is for a worker thread.
[[nodiscard]] TreeMemory memory_of_tree(int root_pid);

[[nodiscard]] std::vector<int> children_of(int pid);

/// Whether it catches or ignores the signal.
[[nodiscard]] bool survives_signal(int pid, int signal);

/// Its parent, that one's parent, and so on.
[[nodiscard]] std::vector<int> ancestors_of(int pid);

}  // namespace stoker::client
