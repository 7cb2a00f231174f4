#include "client/cli/callers_cards.h"

#include <algorithm>
#include <cstdlib>

#include "client/batch/app.h"
#include "client/host/survey.h"

namespace stoker::client {

Result<> keep_to_callers_cards(BatchRequest& request) {
  const char* filter = std::getenv("CUDA_VISIBLE_DEVICES");
  if (filter == nullptr || !request.terms.cards.empty()) return {};
  // What is wrong with the app, the daemon says.
  const auto app = read_local_app(request);
  const auto uses_cuda = [](const LocalVersion& version) {
    return version.plan_class.api == sched::Api::kCuda;
  };
  if (!app || !std::ranges::all_of(app->versions, uses_cuda)) return {};
  const auto survey = take_survey();
  STOKER_TRY(survey);
  bool hides_any = false;
  for (const coproc::Device& card : survey->inventory.devices) {
    if (card.vendor != coproc::Vendor::kNvidia) continue;
    if (card.usable()) request.terms.cards.push_back(to_string(card.id));
    hides_any = hides_any || !card.usable();
  }
  if (hides_any && request.terms.cards.empty())
    return fail("CUDA_VISIBLE_DEVICES={} leaves the batch no card; unset it, or name some with --cards",
                filter);
  return {};
}

}  // namespace stoker::client
