#include "client/manager/vetting.h"

#include "client/protocol/signature.h"

namespace stoker::client::manager {
namespace {

// BOINC's error numbers.
constexpr int kUnnumbered = -1;
constexpr int kNoReply = -112;
constexpr int kWrongKey = -120;
constexpr int kNoKey = -123;
constexpr int kHttpFailure = -184;

/// Any local user can read the log, and people post it in forums.
void hide_secrets(Reply& reply, const Membership& membership, const remote::Projects& projects) {
  constexpr std::size_t kShortestSecret = 8;  // A shorter one would be found in ordinary words.
  constexpr std::size_t kLongestMessage = 2000;
  std::vector<std::string> secrets{membership.credentials.password_hash, membership.credentials.authenticator,
                                   reply.authenticator};
  for (const auto& project : projects.all()) secrets.push_back(project->context().account.key);
  for (const Order& order : reply.orders) secrets.push_back(order.key);
  const auto hide = [&](std::string& text) {
    text.resize(std::min(text.size(), 2 * kLongestMessage));
    for (const std::string& secret : secrets) {
      if (secret.size() >= kShortestSecret) text = replace_all(text, secret, "(secret)");
    }
    text.resize(std::min(text.size(), kLongestMessage));
  };
  hide(reply.error);
  for (std::string& message : reply.messages) hide(message);
}

std::string error_in_words(int number) {
  switch (number) {
    case kWrongPassword: return "the password is wrong";
    case -136:
    case -161:
    case -205: return "there is no such account";
    case -183: return "it is down for now";
    default: return fmt::format("it answers with error {}", number);
  }
}

std::string without_layout(std::string_view key) {
  std::string digits = lower_case(key);
  std::erase_if(digits, [](unsigned char c) { return c <= ' '; });
  return digits;
}

Verdict judge(const Reply& reply, const std::string& held_key) {
  if (reply.error_number != 0 || !reply.error.empty()) {
    // Tools would go on polling after the one, and take the other for a success.
    const bool misleads = reply.error_number == kInProgress || reply.error_number == 0;
    return {misleads ? kUnnumbered : reply.error_number,
            reply.error.empty() ? error_in_words(reply.error_number) : reply.error};
  }
  if (reply.signing_key.empty()) return {kNoKey, "its reply has no signing key"};
  if (!protocol::next_key("", reply.signing_key, "")) return {kNoKey, "its signing key cannot be read"};
  if (held_key.empty() || without_layout(held_key) == without_layout(reply.signing_key)) return {};
  return {
      kWrongKey,
      "its signing key is not the one that this host knows; if its staff confirm the change, leave it and "
      "join again"};
}

}  // namespace

tl::expected<Reply, Verdict> vet_answer(const HttpResponse& response, const Membership& membership,
                                        const remote::Projects& projects) {
  if (!response.ok()) return tl::make_unexpected(Verdict{kHttpFailure, response.problem});
  auto reply = read_reply(response.body);
  if (!reply) return tl::make_unexpected(Verdict{kNoReply, reply.error().message});
  hide_secrets(*reply, membership, projects);
  Verdict verdict = judge(*reply, membership.site.signing_key);
  if (verdict.error_number == 0) return std::move(*reply);
  verdict.messages = std::move(reply->messages);
  return tl::make_unexpected(std::move(verdict));
}

}  // namespace stoker::client::manager
