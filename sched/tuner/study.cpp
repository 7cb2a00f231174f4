#include "sched/tuner/study.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace stoker::sched::tuner {
namespace {

/// How a study goes about it, for the two kinds of sample.
struct Method {
  Seconds shortest_trial;
  Seconds longest_trial;  ///< Up to this, a trial goes on...
  double wanted_error;    ///< ...until its result is this sure.
  Seconds opening;        ///< Checks that end within this age need no credit.
  int most_trials;        ///< Of one setting, in one look.
};
constexpr Method kByTasks{Seconds{4}, Seconds{14}, 0.06, Seconds{100}, 1000};
constexpr Method kByProgress{Seconds{60}, Seconds{240}, 0.02, Seconds{3000}, 8};

/// Tasks that last longer than this, alone on the card, are judged by their progress. It leaves out what they
/// do before their first report and after their last, which is why whole tasks are preferred.
constexpr Seconds kLongTask{300};
/// The part of the card's time that checks may waste, which is more while there is most to be learnt, and the
/// least that each is taken to.
constexpr double kCheckBudget = 0.01;
constexpr double kEarlyCheckBudget = 0.05;
constexpr Seconds kEarly{4 * 3600};
constexpr double kLeastLoss = 0.05;
/// A change of speed by more than this, beyond the noise, may have changed the best setting too.
constexpr double kTellingChange = 0.2;
constexpr double kNoisy = 0.12;
constexpr Seconds kLookEvery{86400};
constexpr Seconds kMemoryWatch{180};

const Method& method_of(const Record& record) { return record.by_progress ? kByProgress : kByTasks; }

}  // namespace

void Study::set_names(std::string app, const std::string& driver) {
  record_.app = std::move(app);
  if (std::exchange(record_.driver, driver) == driver) return;
  record_.results = {};
  start_over();
}

void Study::pass_time(Seconds passed, int most_computing, bool in_place) {
  record_.age += passed;
  open_for_ += passed;
  interruptions_.pass_time(passed);
  if (record_.settled) record_.credit += (record_.age < kEarly ? kEarlyCheckBudget : kCheckBudget) * passed;
  most_filled_for_ -= passed;
  rest_for_ -= passed;
  if (!record_.settled) search_length_ += passed;
  if (!trial_) {
    watch_.length += passed;
    if (in_place) since_trial_ += passed;
    return;
  }
  trial_->length += passed;
  if (!in_place || trial_->laps_alone > 0) return;
  trial_->in_place += passed;
  trial_->fullest = std::max(trial_->fullest, most_computing);
}

void Study::add_sample(const Sharing& sharing, double work, Seconds card_time) {
  if (!(work > 0 && card_time > Seconds{} && std::isfinite(work))) return;
  if (trial_ && trial_->sharing == sharing) {
    ++trial_->samples;
    if (trial_->repeats_first) return watch_.tally.add(work, card_time.count());
  } else if (!record_.results.fresh(sharing)) {
    return;
  } else if (!trial_ && sharing == record_.chosen && (record_.settled || needs_scale_)) {
    return watch_.tally.add(work, card_time.count());
  }
  record_.results.add(sharing, work, card_time.count());
}

void Study::note_pace(double factor) {
  if (const auto speed = record_.results.speed(record_.chosen))
    add_sample(record_.chosen, *speed * factor, Seconds{1});
}

void Study::note_length(Seconds length, std::optional<Seconds> between_reports) {
  // Progress may crawl at first, and sizes vary, so tasks that have ended have the last word.
  if (between_reports)
    projected_length_ += (length - projected_length_) / (projected_length_ > Seconds{} ? 20 : 1);
  if (!between_reports) whole_length_ += (length - whole_length_) / std::min(++tasks_ended_, 8);
  const bool by_progress = record_.by_progress ? tasks_ended_ < 8 || whole_length_ > kLongTask / 3
                                               : between_reports && length > kLongTask &&
                                                     (tasks_ended_ == 0 || whole_length_ > 1.5 * kLongTask);
  if (by_progress != record_.by_progress) {
    record_.by_progress = by_progress;
    record_.step = {};
    record_.results.forget_speeds();
    start_over();
  }
  if (record_.by_progress != between_reports.has_value()) return;
  const Seconds step = between_reports.value_or(length);
  record_.step = record_.step > Seconds{} ? 0.8 * record_.step + 0.2 * step : step;
}

std::vector<News> Study::review(const Limits& limits, bool may_begin, Time date) {
  const std::uint64_t before = revision_;
  last_in_force_ = in_force();
  std::vector<News> news;
  if (trial_) review_trial(limits, news);
  Limits own = limits;
  if (most_filled_for_ > Seconds{} && most_filled_ < own.most_on_trial) {
    own.most_on_trial = most_filled_;
    own.bound_by = "the number of tasks that could be run";
  }
  if (!trial_) {
    review_watch();
    review_age(news);
  }
  if (!trial_ || !allowed(record_.results, own, record_.chosen)) {
    const Sharing chosen = choose(record_.results, own, record_.chosen);
    if (std::exchange(record_.chosen, chosen) != chosen) {
      watch_ = {};
      ++revision_;
    }
  }
  if (!trial_) plan(own, may_begin && own.may_try && rest_for_ <= Seconds{}, news);
  if (revision_ != before) record_.updated = date;
  return news;
}

std::optional<Sharing> Study::on_trial() const {
  return trial_ ? std::optional{trial_->sharing} : std::nullopt;
}

std::optional<Seconds> Study::trial_so_far() const {
  return trial_ ? std::optional{trial_->length} : std::nullopt;
}

bool Study::wants_readings() const {
  return open_for_ < kMemoryWatch || (trial_ && trial_->length < kMemoryWatch);
}

Sharing Study::in_force() const {
  if (!trial_) return record_.chosen;
  return trial_->laps_alone > 0 ? Sharing{1, trial_->sharing.mps_percent} : trial_->sharing;
}

double Study::gain() const {
  return in_force().at_once == 1 ? 1 : record_.results.gain(record_.chosen).value_or(1);
}

Seconds Study::trial_length(int at_once) const {
  const Seconds step = record_.step * std::max(at_once / gain(), 1.0);
  return record_.by_progress ? Seconds{120} + 4 * step : std::max(2 * step, kByTasks.shortest_trial + step);
}

bool Study::has_enough(const Trial& trial) const {
  const Method& method = method_of(record_);
  const int at_once = trial.sharing.at_once;
  const bool one_will_do = at_once == 1 && record_.step > method.shortest_trial;
  int samples = one_will_do ? 1 : std::clamp(at_once / 2, 2, 4);
  // Filling the card costs about as many tasks as share it.
  if (record_.results.scatter() > kNoisy) samples = std::max(6, trial.is_check ? 2 * at_once : at_once);
  if (record_.by_progress) samples = 3;
  if (trial.samples < samples || trial.in_place < method.shortest_trial) return false;
  const double error = record_.results.scatter() / std::sqrt(trial.samples);
  return trial.in_place >= method.longest_trial || error <= method.wanted_error / (trial.is_check ? 2 : 1);
}

void Study::review_trial(const Limits& limits, std::vector<News>& news) {
  const Trial trial = *trial_;
  const Results& results = record_.results;
  const Seconds patience = 3 * trial_length(trial.sharing.at_once) + Seconds{30};
  const bool stuck = trial.sharing != record_.chosen && trial.in_place > patience;
  std::string verdict;
  if (has_enough(trial) || (stuck && trial.samples > 0)) {
    verdict = fmt::format("{:.2f} times the work of one at a time", results.gain(trial.sharing).value_or(1));
  } else if (!allowed(results, limits, trial.sharing)) {
    verdict = "called off, since a task failed or the host no longer allows it";
  } else if (stuck) {
    // If the card was full, its tasks have all but stalled.
    const bool full = trial.fullest >= trial.sharing.at_once;
    most_filled_ =
        std::max(full ? (record_.chosen.at_once + trial.sharing.at_once - 1) / 2 : trial.fullest, 1);
    most_filled_for_ = 10 * patience;
    if (full) rest_for_ = patience;
    verdict = fmt::format("called off, with no result from the {} that ran", trial.fullest);
  } else {
    return;
  }
  if (trial.sharing != Sharing{})
    news.push_back({News::Kind::kTrial, fmt::format("{}: {}", to_string(trial.sharing), verdict)});
  const double loss =
      1 - results.speed(trial.sharing).value_or(0) / results.speed(record_.chosen).value_or(1);
  if (trial.is_check && record_.age > method_of(record_).opening)
    record_.credit -= std::max(loss, kLeastLoss) * trial.length;
  record_.results.count_trial(trial.sharing);
  if (trial.repeats_first && trial.samples > 0) compare_with_first(news);
  trial_.reset();
  since_trial_ = {};
  watch_ = {};
  ++revision_;
}

/// If tasks have changed in size since the search began, its results are not to be compared.
void Study::compare_with_first(std::vector<News>& news) {
  Results& results = record_.results;
  const Tally& latest = watch_.tally;
  const double change = std::abs(std::log(latest.speed() / *results.speed({})));
  const double noise = 3 * std::hypot(results.scatter() / std::sqrt(latest.count), results.error({}));
  if (change <= kTellingChange / 2 + noise) return results.merge({}, latest);
  results.follow({}, latest);
  record_.chosen = {};
  look_again("tasks have changed during the search", news);
}

void Study::review_watch() {
  Results& results = record_.results;
  const Tally& latest = watch_.tally;
  if (needs_scale_ && latest.count >= (results.scatter() > kNoisy ? 6 : 2)) {
    results.follow(record_.chosen, std::exchange(watch_, {}).tally);
    needs_scale_ = false;
  }
  const int least = std::max(6, 2 * record_.chosen.at_once);
  if (latest.count < least || watch_.length < method_of(record_).longest_trial) return;
  const double change = std::abs(std::log(latest.speed() / *results.speed(record_.chosen)));
  const auto noise = [&](double scatter) {
    return 3 * std::hypot(scatter / std::sqrt(latest.count), results.error(record_.chosen));
  };
  if (change > kTellingChange + noise(std::max(results.scatter(), latest.scatter()))) {
    results.follow(record_.chosen, latest);
    look_is_due_ = true;
  } else if (change > kTellingChange / 2 + noise(results.scatter())) {
    // The change may have come in the middle of these samples, so more are awaited.
    if (latest.count < 8 * least) return;
    results.follow(record_.chosen, latest);
  } else if (!record_.by_progress) {
    results.merge(record_.chosen, latest);
  }
  watch_ = {};
  ++revision_;
}

void Study::review_age(std::vector<News>& news) {
  if (!record_.settled) return;
  const Seconds rarely = search_length_ / kCheckBudget;
  if (look_is_due_ && record_.age >= search_length_ + rest_between_looks_) {
    rest_between_looks_ = std::min(4 * rest_between_looks_, std::max(rarely, rest_between_looks_));
    look_again("the speed has changed", news);
  } else if (record_.age >= std::max({kLookEvery, rarely, 20 * trial_length(2 * record_.chosen.at_once)})) {
    rest_between_looks_ /= 2;
    look_again("its results are old", news);
  }
}

void Study::look_again(std::string why, std::vector<News>& news) {
  // The latest samples may straddle the change. Progress needs a setting to compare with, at whatever scale.
  record_.results.make_stale(record_.by_progress ? std::optional{record_.chosen} : std::nullopt);
  record_.age = search_length_ = {};
  record_.settled = look_is_due_ = false;
  news.push_back({News::Kind::kLooksAgain, std::move(why)});
  ++revision_;
}

void Study::plan(const Limits& limits, bool may_begin, std::vector<News>& news) {
  const Results& results = record_.results;
  record_.most = limits.most_on_trial;
  record_.bound_by = limits.bound_by;
  record_.no_mps = limits.no_mps;
  needs_scale_ = needs_scale_ && results.fresh(record_.chosen);
  if (needs_scale_) return;
  if (const auto next = next_in_search(results, limits, record_.chosen)) {
    record_.settled = false;
    if (may_begin || *next == record_.chosen) begin({*next}, limits);
    return;
  }
  if (!may_begin && !record_.settled) return;
  if (!std::exchange(record_.settled, true)) ++revision_;
  const auto check = next_to_check(results, limits, record_.chosen, method_of(record_).most_trials);
  if (may_begin && should_repeat_first(check.has_value())) {
    watch_ = {};
    return begin({.is_check = true, .repeats_first = true}, limits);
  }
  // Progress is compared with that just before. Otherwise, running the chosen setting is the better check for
  // as long as it is the less sure of the two.
  const bool waits = record_.by_progress ? since_trial_ < kByProgress.longest_trial / 2
                                         : check && results.fresh(*check) &&
                                               results.error(*check) < results.error(record_.chosen);
  if (check && !waits && may_begin && can_afford(*check, 2 * kLeastLoss)) {
    begin({*check, true}, limits);
  } else if ((!check || !can_afford(*check, 2 * kLeastLoss)) &&
             std::exchange(announced_, record_.chosen) != record_.chosen) {
    news.push_back({News::Kind::kChoice, fmt::format("{}, which does {:.2f} times the work of one at a time",
                                                     to_string(record_.chosen), gain())});
  }
}

bool Study::should_repeat_first(bool others_wait) const {
  const Results& results = record_.results;
  if (record_.by_progress || record_.chosen == Sharing{} || !results.fresh({})) return false;
  if (results.all().at({}).trials >= 2) return false;
  // No task gets faster for having neighbours, so such a gain cannot be true. Otherwise, the card has to
  // empty first.
  const bool impossible = gain() > record_.chosen.at_once * (1.1 + 3 * results.error({}));
  return impossible || ((!others_wait || record_.age > kByTasks.opening) && can_afford(record_.chosen, 1));
}

bool Study::can_afford(const Sharing& check, double loss) const {
  const Seconds length = trial_length(check.at_once);
  return record_.age + length <= method_of(record_).opening || record_.credit >= loss * length;
}

void Study::begin(Trial trial, const Limits& limits) {
  const bool other_kind = (trial.sharing.mps_percent > 0) != (last_in_force_.mps_percent > 0);
  if (other_kind && !limits.can_restart && trial.sharing.at_once > 1) trial.laps_alone = 4;
  trial_ = trial;
}

void Study::start_over() {
  record_.chosen = {};
  record_.settled = look_is_due_ = needs_scale_ = false;
  record_.age = search_length_ = {};
  trial_.reset();
  watch_ = {};
  ++revision_;
}

}  // namespace stoker::sched::tuner
