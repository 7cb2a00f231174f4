// Where the batches and daemons of one host tell each other which cards they have: a folder that every user
// can write to, but no confined app.
//
// A notice is a FIFO whose name says everything, and which its author holds open. So the kernel tells of each
// change, the author's death included, and nobody polls. Lock files were turned down, since nothing signals
// the end of a lock; so were abstract sockets, which a confined app can bind.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/log.h"
#include "client/loop/watch.h"
#include "coproc/device.h"

namespace stoker::client::claims {

enum class Role {
  kClaim,    ///< A batch holds the card, or waits for a daemon to leave it.
  kUse,      ///< A daemon has tasks there.
  kLeaving,  ///< That daemon has seen a claim. It stands beside the daemon's kUse.
};

struct Notice {
  coproc::DeviceId card{};
  Role role = Role::kClaim;
  int pid = 0;  ///< 0 if its author is in another container.

  /// "process 1234", or "in another container".
  [[nodiscard]] std::string author() const;
};

/// $STOKER_CLAIMS_DIR, or else the one that the whole host shares.
[[nodiscard]] Path board_folder();

class Board {
 public:
  using Postings = std::set<std::pair<coproc::DeviceId, Role>>;

  /// `changed` is called when read() may have something new to say. If the folder cannot be used, `log` says
  /// so once, and the board is empty.
  Board(Loop& loop, Path folder, Log log, std::function<void()> changed);
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board();

  /// Only these count. Without any, the folder is left alone.
  void set_cards(std::span<const coproc::Device> devices);
  /// Makes these our only notices. One must never take over from another: a reader who has listed the folder
  /// just before would find the old one gone, and know nothing of the new.
  void post(const Postings& notices);
  /// Those of others that are alive.
  [[nodiscard]] std::vector<Notice> read();

 private:
  struct Own {
    std::string name;
    UniqueFd writer;  ///< Not open if the notice could not be made.
  };
  struct Other {
    Notice notice;
    UniqueFd reader;
    Watch watch;
  };

  [[nodiscard]] std::optional<Notice> parse(std::string_view name) const;
  [[nodiscard]] Result<> prepare_folder() const;
  void put_up(const Postings::value_type& posting, Own& own);
  [[nodiscard]] bool is_alive(const std::string& name, const Notice& notice);
  void trouble(const Error& error);

  Loop& loop_;
  Path folder_;
  Log log_;
  Timer changed_;
  std::string pid_space_;
  std::string signature_;  ///< What follows the role and the card in our names.
  std::uint64_t made_ = 0;
  std::map<coproc::DeviceId, std::string> keys_;
  std::map<Postings::value_type, Own> own_;
  std::map<std::string, Other> others_;
  Watch watch_;
  bool told_of_trouble_ = false;
};

}  // namespace stoker::client::claims
