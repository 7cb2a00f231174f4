// The tuning of one app version on one model of card: when a trial begins and ends, and when to look again.
//
// Its clock runs only while its tasks compute, so pauses, restarts and other apps' turns need no special
// case.
#pragma once

#include <functional>

#include "sched/tuner/interruptions.h"
#include "sched/tuner/search.h"

namespace stoker::sched::tuner {

/// What one task takes, as measured.
struct Needs {
  double cpus = -1;  ///< Negative until it is known.
  Bytes memory;
  Bytes gpu_ram;
  bool checkpoints = false;
};

/// All of a study that is kept across restarts.
struct Record {
  std::string app;
  std::string model;
  std::string driver;
  Time updated;
  Results results;
  Needs needs;
  Sharing chosen;
  bool settled = false;
  bool by_progress =
      false;             ///< Its tasks are long, so samples are stretches of progress and not whole tasks.
  Seconds step{};        ///< Alone on the card: a task's length, or the time between reports of progress.
  Seconds age{};         ///< Since it last began to look.
  Seconds credit{};      ///< The card's time that checks may still waste.
  std::string bound_by;  ///< As in Limits, when it last chose.
  std::string no_mps;
  int most = kMostAtOnce;
};

/// Something to tell the user.
struct News {
  enum class Kind { kTrial, kChoice, kLooksAgain };
  Kind kind = Kind::kTrial;
  std::string text;
};

class Study {
 public:
  explicit Study(Record record) : record_(std::move(record)) {}

  /// Forgets every speed and failure if the driver is another.
  void set_names(std::string app, const std::string& driver);

  // What the meter sees.
  /// `in_place`: no task of an earlier setting is still computing.
  void pass_time(Seconds passed, int most_computing, bool in_place);
  /// A whole task, or else a stretch of progress in the units of Results::speed().
  void add_sample(const Sharing& sharing, double work, Seconds card_time);
  /// Under the chosen setting, a stretch of progress has gone `factor` times as fast as that task did before.
  void note_pace(double factor);
  /// A stretch of progress under in_force(), while that differs from on_trial().
  void note_lap_alone() { --trial_->laps_alone; }
  /// Of a task alone on the card: its length, and the time between its reports if it makes any.
  void note_length(Seconds length, std::optional<Seconds> between_reports);
  /// A task has ended since the client started, so whatever is compiled at a first run has been.
  void note_warm() { warm_ = true; }
  [[nodiscard]] bool is_warm() const { return warm_; }
  [[nodiscard]] Needs& needs() { return record_.needs; }
  [[nodiscard]] Results& results() { return record_.results; }
  [[nodiscard]] Interruptions& interruptions() { return interruptions_; }
  [[nodiscard]] const Interruptions& interruptions() const { return interruptions_; }

  /// Ends and begins trials. Without `may_begin`, only the first measurement does.
  std::vector<News> review(const Limits& limits, bool may_begin, Time date);

  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] std::optional<Sharing> on_trial() const;
  [[nodiscard]] Sharing in_force() const;
  [[nodiscard]] std::optional<Seconds> trial_so_far() const;
  /// Readings cost a process, so video memory is watched only while the setting may change.
  [[nodiscard]] bool wants_readings() const;
  /// Of the setting in force. One on trial is taken to match the chosen one.
  [[nodiscard]] double gain() const;
  /// Of the latest tasks, alone on the card. Zero if none has been measured since the client started.
  [[nodiscard]] Seconds task_length() const { return record_.by_progress ? projected_length_ : record_.step; }
  /// How long a trial with that many tasks is likely to last.
  [[nodiscard]] Seconds trial_length(int at_once) const;
  /// Grows whenever the record is worth storing again.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

 private:
  struct Trial {
    Sharing sharing;
    bool is_check = false;
    bool repeats_first =
        false;  ///< One at a time again, with its samples in the watch, to see if it still holds.
    Seconds length{};
    Seconds in_place{};  ///< The part of `length` in which it could be measured.
    int samples = 0;
    int fullest = 0;
    /// No task lives to see both this setting and the last, so a new one runs alone for this many samples
    /// first.
    int laps_alone = 0;
  };

  /// The latest samples of the chosen setting.
  struct Watch {
    Tally tally;
    Seconds length{};
  };

  [[nodiscard]] bool has_enough(const Trial& trial) const;
  void review_trial(const Limits& limits, std::vector<News>& news);
  void compare_with_first(std::vector<News>& news);
  void review_watch();
  void review_age(std::vector<News>& news);
  void look_again(std::string why, std::vector<News>& news);
  void plan(const Limits& limits, bool may_begin, std::vector<News>& news);
  [[nodiscard]] bool should_repeat_first(bool others_wait) const;
  [[nodiscard]] bool can_afford(const Sharing& check, double loss) const;
  void begin(Trial trial, const Limits& limits);
  void start_over();

  Record record_;
  std::uint64_t revision_ = 0;
  std::optional<Trial> trial_;
  Watch watch_;
  Interruptions interruptions_;
  bool warm_ = false;
  int tasks_ended_ = 0;
  Seconds whole_length_{};      ///< Of the latest of them, alone on the card.
  Seconds projected_length_{};  ///< The same, from progress.
  /// The search was broken off, and its tasks may have been of another size than today's.
  bool needs_scale_ = !record_.settled && !record_.by_progress && record_.results.fresh(record_.chosen);
  Seconds open_for_{};  ///< Like the record's age, but since the client started.
  Sharing announced_;
  Sharing last_in_force_;  ///< Before this review.
  Seconds since_trial_{};
  Seconds search_length_{};
  Seconds rest_between_looks_{30};  ///< Grows, so that a speed that keeps changing costs ever less.
  bool look_is_due_ = false;
  int most_filled_ = kMostAtOnce;  ///< For a while after a trial for which there were too few tasks.
  Seconds most_filled_for_{};
  Seconds rest_for_{};  ///< After a trial that gave no result.
};

}  // namespace stoker::sched::tuner
