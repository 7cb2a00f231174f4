// Live readings for AMD and Intel cards, from the files that their kernel drivers keep. The vendors'
// management libraries were turned down: few hosts have them, and they read the same files.
//
// A read can block in the driver, so only the probe makes one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "coproc/device.h"

namespace stoker::coproc {

/// The paths that match a shell pattern, which may have braces, in sorted order.
[[nodiscard]] std::vector<Path> glob_paths(const std::string& pattern);

[[nodiscard]] Path sysfs_folder(const PciAddress& address, const Path& root = "/");

/// Whether one of the card's DRM connectors has a monitor, and sends it a picture.
[[nodiscard]] bool has_lit_connector(const PciAddress& address, const Path& root = "/");

class SysfsSensors {
 public:
  explicit SysfsSensors(Path root = "/") : root_(std::move(root)) {}

  /// Leaves `device` to the caller. Intel has only counters, so its power and load start with the second
  /// call. `memory` is the device's as its OpenCL driver tells it, and what is free is a part of that.
  [[nodiscard]] Reading read(const PciAddress& address, Seconds now, Bytes memory = {});

 private:
  struct Count {
    double value = 0;
    Seconds at{};
  };

  std::optional<double> rate(const Path& pattern, Seconds now);
  void find_drm_files(Seconds now);
  [[nodiscard]] std::vector<CardUser> users(const PciAddress& address, bool with_pool) const;

  Path root_;
  std::map<Path, Count> counts_;
  std::vector<Path> drm_files_;  ///< Every process's, found once for all the cards that are read at one time.
  std::optional<Seconds> drm_files_at_;
};

}  // namespace stoker::coproc
