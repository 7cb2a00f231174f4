// One try at moving one file, through each of its mirrors in turn. When to try is for queue.h.
//
// A download grows under a name of its own and takes the real one only after every check, so whatever
// bears a file's name was once whole and right.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/protocol/records.h"
#include "client/transfer/http.h"

namespace stoker::client {

enum class Direction { kDown, kUp };

struct DownloadRoom {
  Bytes allowed;  ///< What the owner's limits leave.
  Bytes free;
};

struct Transfer {
  Direction direction = Direction::kDown;
  Path folder;  ///< The project's.
  protocol::FileInfo file;
  std::optional<std::string> signed_by;  ///< The key that a program's signature must match.
  Time since;                            ///< When it was first wanted.
  Bytes bound;                           ///< For a download of no stated size. 0 is none.
  std::function<DownloadRoom()> room;    ///< Asked on the loop, as a download grows.
};

struct AttemptEnd {
  enum class Kind {
    kDone,
    kTryLater,
    kLocalFault,  ///< Such as a full disk. The server is not to blame.
    kFailed,
  };
  Kind kind = Kind::kDone;
  int code = 0;  ///< BOINC's number for a failure.
  std::string why;
  Shortage shortage = Shortage::kNone;  ///< If that is what the local fault was.
};

[[nodiscard]] inline AttemptEnd local_fault(const Error& error) {
  return {AttemptEnd::Kind::kLocalFault, 0, error.message, error.shortage};
}

/// Destroying it, which its own callback may do, cancels it and keeps what has arrived.
class Attempt {
 public:
  virtual ~Attempt() = default;
  /// The request that moves the file, if one has been made.
  [[nodiscard]] virtual const Exchange* exchange() const = 0;
};

using OnAttempted = std::function<void(AttemptEnd)>;

/// Fetches nothing if the file is already there and passes the checks.
[[nodiscard]] std::unique_ptr<Attempt> start_download(Http& http, Transfer transfer, OnAttempted done);

/// `again` says that an earlier attempt may have left a part on the server.
[[nodiscard]] std::unique_ptr<Attempt> start_upload(Http& http, Transfer transfer, bool again,
                                                    OnAttempted done);

/// Removes what a download has received so far.
void discard_partial_download(const Path& folder, const std::string& name);

}  // namespace stoker::client
