// One account's requests to a project's web site, one at a time.
//
// Each call runs the loop until it is over. Callbacks were turned down: the command has nothing else to do,
// and after any failure it starts again from what the server says, which needs no state in between.
#pragma once

#include <span>

#include "client/transfer/http.h"

namespace stoker::client::submission {

/// Why a call has failed.
enum class Trouble {
  kNone,
  kRefused,   ///< The server has understood, and says no.
  kTooLarge,  ///< For one of the limits of its PHP or its web server.
  kOutage,    ///< No answer, or none that is whole. The request may still have been carried out.
};

class Channel {
 public:
  /// `url` is canonical.
  Channel(Loop& loop, std::string url, std::string key);

  /// Sends the element `operation`, with the key and then `content` in it, and returns the whole answer. The
  /// error of a refusal is the server's own words.
  [[nodiscard]] Result<std::string> call(std::string_view script, std::string_view operation,
                                         std::string_view content, std::vector<FormField> files = {});
  /// As the account sees it when it has logged in.
  [[nodiscard]] Result<std::string> page(const std::string& path);
  /// Returns the file's name on the server. If the server has no such file, the error is its words.
  [[nodiscard]] Result<std::string> download_output(const std::string& instance, std::size_t number,
                                                    const Path& to);

  /// Of the latest call.
  [[nodiscard]] Trouble trouble() const { return trouble_; }
  [[nodiscard]] const std::string& url() const { return url_; }

  /// Ends the call or the pause that is under way, and fails all later ones.
  void interrupt() { interrupted_ = true; }
  [[nodiscard]] bool interrupted() const { return interrupted_; }
  void pause(Seconds span);

  /// For an answer that makes no sense.
  [[nodiscard]] Failure fail_as(Trouble trouble, std::string_view words);

 private:
  [[nodiscard]] Result<HttpResponse> exchange(HttpRequest request);

  Http http_;
  std::string url_;
  std::string key_;
  Trouble trouble_ = Trouble::kNone;
  bool interrupted_ = false;
};

/// A server's or a host's words, which must not steer the terminal.
[[nodiscard]] std::string short_line(std::string_view text);

}  // namespace stoker::client::submission
