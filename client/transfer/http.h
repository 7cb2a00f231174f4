// HTTP on the event loop, through libcurl's multi-socket interface. A thread for each transfer was turned
// down: it could not be cancelled at once, nor share connections.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/loop/loop.h"

namespace stoker::client {

struct HttpSettings {
  std::string proxy;  ///< "http://host:port" or "socks5://host:port". Empty leaves it to the environment.
  std::string proxy_user;
  std::string proxy_password;
  std::string no_proxy;
  Path ca_bundle;  ///< Replaces the system's certificates, if set.
  bool http_1_0 = false;
  Seconds stall_time{300};   ///< Give up after this long below `stall_rate`.
  int stall_rate = 10;       ///< Bytes a second, as are the next two.
  double download_rate = 0;  ///< For all files together. 0 is no limit.
  double upload_rate = 0;
};

/// A file from `offset` on.
struct FilePart {
  UniqueFd file;
  Bytes offset;
  Bytes size;  ///< Of the whole file. For a download, the most to accept, or 0.
};

struct FormField {
  std::string name;
  std::string content;
  std::string file_name;  ///< Makes it a file.
};

struct HttpRequest {
  std::string url;
  std::optional<std::string> post;
  std::optional<FilePart> post_file;  ///< Sent after `post`.
  /// Takes the body in place of memory. From a non-zero offset the download is resumed, if the server can.
  std::optional<FilePart> save_to;
  bool already_compressed = false;  ///< Its bytes must arrive untouched.
  Bytes body_limit = mib(4);
  /// Asked with each MiB that is saved. If it says no, the answer is too large.
  std::function<bool(Bytes size)> may_grow;
  std::vector<FormField> form;  ///< Posted in place of `post`.
  std::string cookie;           ///< "NAME=VALUE". It follows no redirect to another host, or away from https.
};

struct HttpResponse {
  enum class Kind { kOk, kTransient, kPermanent, kTooLarge, kBadRange, kLocalFault };
  enum class Unreached { kNo, kUnknownName, kNoConnection };
  Kind kind = Kind::kOk;
  std::string body;
  std::string problem;                  ///< Never holds the URL, whose query may be secret.
  Shortage shortage = Shortage::kNone;  ///< If that is what the local fault was.
  Unreached unreached = Unreached::kNo;
  std::string file_name;  ///< That of an attachment, in lower case.

  [[nodiscard]] bool ok() const { return kind == Kind::kOk; }
  [[nodiscard]] Error error() const { return {problem, shortage}; }
};

/// One request under way. Destroying it, which its own callback may do, cancels the request.
class Exchange {
 public:
  virtual ~Exchange() = default;
  /// How far into its file it has got.
  [[nodiscard]] virtual Bytes position() const = 0;
  /// In bytes a second, on average.
  [[nodiscard]] virtual double speed() const = 0;
};

/// Outlives its exchanges.
class Http {
 public:
  explicit Http(Loop& loop);
  ~Http();

  /// The rate limits apply at once, the rest to later requests.
  void configure(HttpSettings settings);

  /// Never calls back before it returns.
  [[nodiscard]] std::unique_ptr<Exchange> start(HttpRequest request, std::function<void(HttpResponse)> done);

  [[nodiscard]] Loop& loop() const;

  /// Hears, as each request ends or is cancelled, the size of the bodies that it moved.
  void count_with(std::function<void(Bytes up, Bytes down)> counter);

 private:
  class Easy;
  class Multi;
  std::unique_ptr<Multi> multi_;
};

}  // namespace stoker::client
