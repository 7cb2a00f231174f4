#include "client/web/logins.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "base/digest.h"
#include "client/rpc/remote_host.h"

namespace stoker::client::web {
namespace {

constexpr Seconds kLoginLasts = std::chrono::days{30};
constexpr std::size_t kMostLogins = 1000;
constexpr Seconds kWrongGuessCounts = std::chrono::minutes{1};
constexpr int kFreeGuesses = 5;

}  // namespace

Result<std::string> load_page_password(const Path& file) {
  if (!path_exists(file)) {
    if (file.has_parent_path()) STOKER_TRY(make_folders(file.parent_path()));
    STOKER_TRY(write_file(file, random_hex() + "\n", 0600));
  }
  const auto read = rpc::find_password({}, file);
  STOKER_TRY(read);
  std::string password = read->value_or("");
  if (password.empty())
    return fail("{}:1: the password is empty; write one there, or remove the file to get one", file.native());
  return password;
}

tl::expected<std::string, Logins::Refusal> Logins::log_in(const std::string& guess, const std::string& peer,
                                                          Instant now) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(forgiven_, [now](const auto& entry) { return entry.second <= now; });
  Instant& forgiven = forgiven_.try_emplace(peer, now).first->second;
  if (forgiven - now > (kFreeGuesses - 1) * kWrongGuessCounts) return tl::unexpected{Refusal::kTooManyTries};
  if (guess.size() != password_.size() || CRYPTO_memcmp(guess.data(), password_.data(), guess.size()) != 0) {
    forgiven += kWrongGuessCounts;
    return tl::unexpected{Refusal::kWrong};
  }
  if (expiries_.size() >= kMostLogins)
    expiries_.erase(std::ranges::min_element(expiries_, {}, [](const auto& entry) { return entry.second; }));
  std::string token = random_hex();
  expiries_[md5_hex(token)] = now + kLoginLasts;
  return token;
}

void Logins::log_out(const std::string& token) {
  const std::scoped_lock lock{mutex_};
  expiries_.erase(md5_hex(token));
}

bool Logins::knows(const std::string& token, Instant now) const {
  const std::scoped_lock lock{mutex_};
  const auto found = expiries_.find(md5_hex(token));
  return found != expiries_.end() && now < found->second;
}

}  // namespace stoker::client::web
