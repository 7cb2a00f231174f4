// An account manager's reply.
#include <cmath>

#include "client/manager/reply.h"
#include "tests/fuzz/targets/targets.h"

namespace stoker::fuzz {

void check_manager(std::string_view bytes) {
  namespace manager = client::manager;
  const auto reply = manager::read_reply(bytes);
  if (!reply) return;
  const auto end = bytes.find("</acct_mgr_reply");
  promise(end != std::string_view::npos, "a reply has its end tag");
  promise(!manager::read_reply(bytes.substr(0, end)), "a cut-off reply is refused");
  promise(reply->repeat >= Seconds{1} && reply->repeat <= manager::kLongestRepeat,
          "the next call is in range");
  promise(!holds(reply->opaque, "</opaque>") && !holds(reply->preferences, "</global_preferences>"),
          "raw text cannot leave the element that it is written into");
  promise(reply->orders.size() <= manager::kMostAccounts, "the accounts are bounded");
  for (const manager::Order& order : reply->orders) {
    promise(!order.url.empty(), "an account names its project");
    promise(!order.detach || holds(bytes, "<detach"), "nothing is detached unasked");
    for (const double amount : {order.management.share.value_or(0), order.user_total_credit,
                                order.effort.cpu_time.count(), order.effort.gpu_credit}) {
      promise(std::isfinite(amount) && amount >= 0, "shares and totals are numbers, and not negative");
    }
    promise(order.tasks_succeeded >= 0 && order.tasks_failed >= 0, "counts are not negative");
  }
}

}  // namespace stoker::fuzz
