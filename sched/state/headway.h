// How fast a process gets on, by its own reports.
//
// It is measured from one rise of the fraction done to a later one. Dividing the run time by the fraction was
// turned down: early on, that mostly measures how long the app took to start.
#pragma once

#include <algorithm>
#include <optional>

#include "base/units.h"

namespace stoker::sched::policy {

class Headway {
 public:
  /// `worked` is the run time so far, as it would be with the card to itself.
  void note(double fraction_done, Seconds worked) {
    const Mark mark{std::min(fraction_done, 1.0), worked};
    // An app that counts back has begun another pass.
    if (mark.done < last_.done) *this = {};
    if (mark.done <= last_.done) return;
    if (rises_++ == 0) first_ = mark;
    last_ = mark;
  }

  [[nodiscard]] bool known() const { return rises_ > 1 && span() > Seconds{}; }
  /// Over how long, and how much of the task, it has been seen. These and the next need known().
  [[nodiscard]] Seconds span() const { return last_.worked - first_.worked; }
  [[nodiscard]] double covered() const { return last_.done - first_.done; }
  /// How long the next rise is overdue.
  [[nodiscard]] Seconds stall(Seconds worked) const {
    return std::max(worked - last_.worked - step(), Seconds{});
  }
  [[nodiscard]] Seconds left(Seconds worked) const {
    const Seconds late = stall(worked);
    const Seconds rest = (span() + late) / covered() * (1 - last_.done);
    return std::max(rest - (worked - last_.worked - late), Seconds{});
  }

 private:
  struct Mark {
    double done = 0;
    Seconds worked{};
  };

  [[nodiscard]] Seconds step() const { return span() / (rises_ - 1); }

  Mark first_;
  Mark last_;
  int rises_ = 0;
};

}  // namespace stoker::sched::policy
