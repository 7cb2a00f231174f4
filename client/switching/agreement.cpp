#include "client/switching/agreement.h"

namespace stoker::client::switching {
namespace {

constexpr std::string_view kSeenName = "boinc_states_seen";
constexpr std::string_view kRollName = "boinc_roll";

Result<> load_words(Store& store, std::string_view name, std::set<std::string>& words) {
  return store.value(name).map([&](const std::string& text) {
    for (const std::string_view word : split(text, ' ')) {
      if (!word.empty()) words.emplace(word);
    }
  });
}

Result<> save_words(Store& store, std::string_view name, const std::set<std::string>& words) {
  return store.set_value(name, join(std::vector<std::string>{words.begin(), words.end()}, " "));
}

}  // namespace

Result<Agreement> Agreement::load(Store& store) {
  Agreement agreement;
  STOKER_TRY(load_words(store, kSeenName, agreement.seen));
  STOKER_TRY(load_words(store, kRollName, agreement.roll));
  return agreement;
}

Result<> Agreement::save(Store& store) const {
  return store.db().transaction([&] {
    return save_words(store, kSeenName, seen).and_then([&] { return save_words(store, kRollName, roll); });
  });
}

}  // namespace stoker::client::switching
