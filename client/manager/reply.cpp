#include "client/manager/reply.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "client/manager/entries.h"

namespace stoker::client::manager {
namespace {

constexpr std::size_t kMostMessages = 50;
constexpr Seconds kShortestRepeat{1};
constexpr double kLargestNumber = 1e15;  // It leaves room to add shares up.

/// BOINC's name for each resource, and the older switch that rules it out.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kResourceNames{
    {{"CPU", "no_cpu"}, {"NVIDIA", "no_cuda"}, {"ATI", "no_ati"}, {"intel_gpu", ""}}};

double amount_in(const Entry& entry, double most = kLargestNumber) {
  return std::clamp(parse_real(entry.raw).value_or(0), 0.0, most);
}

void take_refusal(const Entry& entry, std::vector<std::string>& refused) {
  for (const auto& [resource, older] : kResourceNames) {
    const bool named = entry.name() == "no_rsc" && entry.text() == resource;
    if (!named && entry.name() != older) continue;
    std::erase(refused, resource);
    if (named || entry.is_set()) refused.emplace_back(resource);
  }
}

void take_totals(const Entry& entry, Order& order) {
  constexpr double kMostTasks = 1e9;
  const std::string_view name = entry.name();
  if (name == "user_total_ec") order.user_total_credit = amount_in(entry);
  if (name == "user_avg_ec") order.user_average_credit = amount_in(entry);
  if (name == "njobs_success") order.tasks_succeeded = static_cast<int>(amount_in(entry, kMostTasks));
  if (name == "njobs_error") order.tasks_failed = static_cast<int>(amount_in(entry, kMostTasks));
  remote::Effort::fields(order.effort, [&]<class Amount>(std::string_view field, Amount& total) {
    if (name == field) total = Amount{amount_in(entry)};
  });
}

Order order_of(const std::vector<Entry>& entries) {
  Order order;
  for (const Entry& entry : entries) {
    const std::string_view name = entry.name();
    if (name == "url") order.url = entry.text();
    if (name == "url_signature") order.signature = entry.text();
    if (name == "authenticator") order.key = entry.text();
    if (name == "detach") order.detach = entry.is_set();
    if (name == "detach_when_done") order.detach_when_done = entry.is_set();
    if (name == "dont_request_more_work") order.no_new_work = entry.is_set();
    if (name == "abort_not_started") order.abort_unstarted = entry.is_set();
    if (name == "update") order.update = entry.is_set();
    if (name == "suspend") order.suspend = entry.is_set();
    if (name == "resource_share" && parse_real(entry.raw) >= 0) order.management.share = amount_in(entry);
    take_refusal(entry, order.management.refused);
    take_totals(entry, order);
  }
  return order;
}

/// Whatever is not 0 must stay so, even if it is no number.
int error_number_in(const Entry& entry) {
  const std::int64_t number = entry.text().empty() ? 0 : parse_integer(entry.raw).value_or(-1);
  return number == static_cast<int>(number) ? static_cast<int>(number) : -1;
}

void take_reply_entry(const Entry& entry, Reply& reply) {
  const std::string_view name = entry.name();
  if (name == "error_num") reply.error_number = error_number_in(entry);
  if ((name == "error" || name == "error_msg") && !trim(entry.raw).empty()) {
    reply.error = entry.text().empty() ? "an error that cannot be read" : entry.text();
  }
  if (name == "message" && reply.messages.size() < kMostMessages) reply.messages.push_back(entry.text());
  if (name == "signing_key") reply.signing_key = entry.text();
  if (name == "repeat_sec" && amount_in(entry) > 0)
    reply.repeat = std::clamp(Seconds{amount_in(entry)}, kShortestRepeat, kLongestRepeat);
  if (name == "name") reply.name = entry.text();
  if (name == "authenticator") reply.authenticator = entry.text();
  if (name == "opaque") reply.opaque = trim(entry.raw);
  if (name == "global_preferences") reply.preferences = trim(entry.raw);
  if (name == "host_venue") reply.venue = entry.text();
  if (name == "user_name") reply.user_name = entry.text();
  if (name == "team_name") reply.team_name = entry.text();
  if (name == "user_keywords") {
    reply.states_keywords = true;
    reply.keywords = read_keywords(entry.raw);
  }
  Switches::fields(reply.switches, [&](std::string_view field, bool& on) {
    if (name == field) on = entry.is_set();
  });
}

Result<Reply> reply_of(std::string_view text) {
  const Entries entries = read_entries(text, "acct_mgr_reply");
  if (!entries) return fail("{}", entries.error().problem);
  Reply reply;
  for (const Entry& entry : *entries) {
    take_reply_entry(entry, reply);
    if (entry.name() != "account") continue;
    const Entries account = read_entries(entry.raw);
    if (!account) return fail("in an <account>, {}", account.error().problem);
    if (Order order = order_of(*account); !order.url.empty()) reply.orders.push_back(std::move(order));
    if (reply.orders.size() > kMostAccounts) return fail("it has more than {} accounts", kMostAccounts);
  }
  return reply;
}

}  // namespace

Result<Reply> read_reply(std::string_view text) {
  return reply_of(text).map_error(
      [](const Error& error) { return Error{"the answer is no account manager's reply: " + error.message}; });
}

}  // namespace stoker::client::manager
