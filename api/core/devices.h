// The task's cards, from whichever source names them: Stoker's blocks, BOINC's numbers, or the command line.
// The core loads no driver, so what is missing is added by the part that opens the card.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "api/core/init_data.h"
#include "stoker.h"

namespace stoker::api {

/// Removes each `--device N` or `--device=N` from the arguments, and returns the numbers. Any other
/// value is an error, unless the app `has_own_flag` of that name.
[[nodiscard]] std::vector<int> take_device_flags(int* argc, char** argv, bool has_own_flag);

class Devices {
 public:
  Devices(const InitData& task, std::vector<int> flags, bool standalone);

  [[nodiscard]] std::size_t count() const { return current_.size(); }
  [[nodiscard]] const stoker_device* at(std::size_t index) const;
  void describe(std::size_t index, const stoker_device& found);

 private:
  [[nodiscard]] stoker_device from_stoker(const Fields& block);
  [[nodiscard]] static stoker_device from_boinc(const Fields& task, int number);
  const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }
  void set_cpus(stoker_device& device, std::vector<int> cpus);

  mutable std::mutex mutex_;
  std::vector<const stoker_device*> current_;
  // Another thread may be reading a description, so a better one goes beside it.
  std::deque<stoker_device> descriptions_;
  std::deque<std::string> texts_;
  std::deque<std::vector<int>> cpu_lists_;
};

}  // namespace stoker::api
