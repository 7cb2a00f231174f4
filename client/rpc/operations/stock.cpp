#include "client/rpc/operations/stock.h"

#include <algorithm>

namespace stoker::client::operations {
namespace {

constexpr std::string_view kStockName = "stock_until";
/// The buffer shrinks in steps, and so holds up to this part of it too much.
constexpr double kStockStep = 0.05;
constexpr Seconds kShortestStockStep = std::chrono::hours{1};

}  // namespace

Stock::Stock(Loop& loop, Store& store, Governor& governor)
    : loop_(loop),
      store_(store),
      governor_(governor),
      until_(from_unix(parse_real(store.value(kStockName).value_or("")).value_or(0))),
      timer_(loop, [this] {
        governor_.reload();
        look_again();
      }) {
  look_again();
}

Result<> Stock::last_for(Seconds span) {
  if (span < Seconds{} || span > kLongestStock)
    return fail("work can be stored for {:.0f} days at most", kLongestStock / std::chrono::days{1});
  const Time end = span > Seconds{} ? loop_.now() + span : Time{};
  STOKER_TRY(store_.set_value(kStockName, fmt::format("{}", to_unix(end))));
  until_ = end;
  governor_.reload();
  look_again();
  return {};
}

std::optional<Time> Stock::until() const { return left() > Seconds{} ? std::optional{until_} : std::nullopt; }

void Stock::apply(sched::Rules& rules) const {
  const Seconds rise = left() - rules.min_buffer;
  if (rise <= Seconds{}) return;
  rules.min_buffer += rise;
  // A little stays above the low mark, or every finished task would bring a request.
  rules.extra_buffer = std::max(rules.extra_buffer - rise, kStockStep * left());
}

Seconds Stock::left() const { return std::clamp(until_ - loop_.now(), Seconds{}, kLongestStock); }

void Stock::look_again() {
  if (!until()) return timer_.stop();
  timer_.start(std::min(left(), std::max(kStockStep * left(), kShortestStockStep)));
}

}  // namespace stoker::client::operations
