// When each file gets its turn: limits on how many move at once, and waits after failures.
//
// Nothing here is stored. Whoever wants a file moved asks again after a restart, and what had been moved by
// then is found on the disk or on the server.
#pragma once

#include <array>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/loop/lifeline.h"
#include "client/loop/shortages.h"
#include "client/transfer/attempt.h"

namespace stoker::client {

class TransferQueue;

/// Bytes a day, on an average in which a file counts half as much with each day that passes.
struct DailyVolume {
  double bytes = 0;
  Moment as_of;  ///< When the latest file was done.

  void add(Bytes size, Moment now);
};

/// Shares the host's limits among the queues, which it outlives.
class TransferPool {
 public:
  TransferPool(Http& http, Shortages& shortages) : http_(http), shortages_(shortages) {}

  /// How many files may move at once in each direction, in all and for one queue. A low limit of open
  /// files makes it fewer.
  void set_limits(int in_all, int per_queue);
  /// Stops what is under way, to resume it later.
  void set_paused(bool paused);

  /// In bytes a second, as of the latest large files. 0 if there have been none.
  [[nodiscard]] double speed(Direction direction) const {
    return speeds_[static_cast<std::size_t>(direction)];
  }
  [[nodiscard]] const DailyVolume& volume(Direction direction) const {
    return volumes_[static_cast<std::size_t>(direction)];
  }

 private:
  friend class TransferQueue;
  void start_due();
  /// Starts no other transfer for now: each would fail in the same way.
  void wait_out(const Error& shortage);

  Http& http_;
  Shortages& shortages_;
  int in_all_ = 8;
  int per_queue_ = 2;
  bool paused_ = false;
  bool waiting_out_shortage_ = false;
  std::array<double, 2> speeds_{};
  std::array<DailyVolume, 2> volumes_{};
  std::list<TransferQueue*> queues_;  ///< The one that has waited longest first.
  Timer timer_{http_.loop(), [this] { start_due(); }};
  Lifeline lifeline_;
};

struct TransferStatus {
  const Transfer* transfer = nullptr;
  int failures = 0;
  Seconds wait{};                      ///< Until its next try.
  const Exchange* exchange = nullptr;  ///< Set while it moves.
};

/// One project's files in one direction.
class TransferQueue {
 public:
  /// Hears of every attempt. After kDone or kFailed the file has left the queue; otherwise it waits
  /// `retry_in`.
  using Listener = std::function<void(const Transfer&, const AttemptEnd&, Seconds retry_in)>;

  TransferQueue(TransferPool& pool, Direction direction, Listener listener);
  TransferQueue(const TransferQueue&) = delete;
  TransferQueue& operator=(const TransferQueue&) = delete;
  ~TransferQueue();

  /// A file that is already queued keeps its place, and takes the new description for its next try.
  void add(Transfer transfer);
  void cancel(const std::string& name);
  /// Ends the waits of this file and of the queue.
  void retry(const std::string& name);
  void retry_all();

  [[nodiscard]] bool contains(const std::string& name) const { return entries_.contains(name); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// Whether files are on their way with no failure so far.
  [[nodiscard]] bool flowing() const { return !running_.empty() || !fresh_.empty(); }
  /// What is left of the wait that follows several failures in a row.
  [[nodiscard]] Seconds wait() const;
  /// In the order of their names.
  [[nodiscard]] std::vector<TransferStatus> list(const std::string& after = {},
                                                 std::size_t most = SIZE_MAX) const;

 private:
  friend class TransferPool;
  using Waiting = std::multimap<Instant, std::string>;

  struct Entry {
    Transfer transfer;
    int failures = 0;
    Instant give_up_at;
    Waiting* line = nullptr;  ///< Null while it runs.
    Waiting::iterator place;
  };

  void line_up(Entry& entry, Seconds delay);
  [[nodiscard]] std::optional<Instant> next_due() const;
  void start_next();
  void attempted(const Transfer& tried, AttemptEnd end);
  void stop_running();

  TransferPool& pool_;
  Loop& loop_;
  Direction direction_;
  Listener listener_;
  std::map<std::string, Entry> entries_;
  Waiting fresh_;  ///< A first try is made even while the queue waits.
  Waiting retries_;
  std::map<std::string, std::unique_ptr<Attempt>> running_;
  int failures_in_a_row_ = 0;
  Instant resting_until_;
};

}  // namespace stoker::client
