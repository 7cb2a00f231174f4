#include "sched/state/studies.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.h"
#include "sched/study_model.h"
#include "sched/tuner/record_text.h"

namespace stoker::sched::policy {
namespace {

constexpr std::size_t kMostRemembered = 200;

}  // namespace

tuner::Study& Studies::open(const AppVersion& version, std::string label, const coproc::Device& card,
                            bool apart) {
  // One name is sold with several sizes of memory, and a card that drives a display is held to other limits.
  std::string model = card.name;
  if (card.drives_display || apart) model += card.drives_display ? kModelWithDisplay : kModelWithoutMps;
  const std::string what = version.tuning_key.empty() ? std::to_string(raw(version.id)) : version.tuning_key;
  const auto whole_gib = (card.memory + gib(0.5)).count / gib(1).count;
  const std::string key = md5_hex(fmt::format("{}\n{}\n{}", what, model, whole_gib)).substr(0, 12);
  tuner::Study& study = studies_.try_emplace(key, tuner::Record{.model = model}).first->second;
  study.set_names(std::move(label), card.driver_version);
  return study;
}

void Studies::trim(const std::set<const tuner::Study*>& in_use) {
  std::erase_if(studies_,
                [&](const auto& one) { return !in_use.contains(&one.second) && !has_begun(one.second); });
  while (studies_.size() > kMostRemembered + in_use.size()) {
    studies_.erase(std::ranges::min_element(studies_, {}, [&](const auto& one) {
      return std::pair{in_use.contains(&one.second), one.second.record().updated};
    }));
  }
}

tuner::Study* Studies::find(std::string_view key) {
  const auto found = studies_.find(key);
  return found != studies_.end() ? &found->second : nullptr;
}

std::string Studies::mps_obstacle(VersionId version, DeviceId card) const {
  if (const auto own = own_mps_obstacles_.find({version, card}); own != own_mps_obstacles_.end())
    return own->second;
  const auto found = mps_obstacles_.find(card);
  return found != mps_obstacles_.end() ? found->second : "the card has none";
}

void Studies::forget_version(VersionId version) {
  std::erase_if(own_mps_obstacles_, [version](const auto& one) { return one.first.first == version; });
}

std::string Studies::to_text() const {
  std::string text;
  for (const auto& [key, study] : studies_) {
    if (study.record().results.speed({})) text += tuner::to_text(key, study.record());
  }
  return text;
}

void Studies::load(std::string_view text) {
  for (auto& [key, record] : tuner::read_records(text)) {
    tuner::Study* known = find(key);
    if (known == nullptr) {
      studies_.emplace(key, std::move(record));
    } else if (!has_begun(*known) || known->record().updated < record.updated) {
      *known = tuner::Study{std::move(record)};
    }
  }
}

bool has_begun(const tuner::Study& study) {
  return study.record().age > Seconds{} || !study.record().results.all().empty();
}

}  // namespace stoker::sched::policy
