// A driver's library, loaded at run time and never unloaded: the probe exits without running its destructors.
#pragma once

#include <dlfcn.h>

#include <span>
#include <string>

#include "coproc/sighting.h"

namespace stoker::coproc {

class Driver {
 public:
  /// If it cannot be loaded, `report` says so.
  Driver(const std::string& library, Report& report);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Its path, with links resolved.
  [[nodiscard]] std::string file() const;

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return handle_ == nullptr ? nullptr : reinterpret_cast<Function*>(::dlsym(handle_, name));
  }

  /// What a call came to. True on success.
  struct Call {
    const char* name;
    int status;
    explicit operator bool() const { return status == 0; }
  };

  /// A function that an older driver lacks gives the status -1.
  template <class Function, class... Arguments>
  Call call(const char* name, Arguments... arguments) const {
    Function* function = find<Function>(name);
    return {name, function == nullptr ? -1 : static_cast<int>(function(arguments...))};
  }

 private:
  void* handle_;
};

/// Calls the function that the type `api::name` is named after.
#define STOKER_CALL(driver, api, name, ...) (driver).call<api::name>(#name __VA_OPT__(, ) __VA_ARGS__)

/// For a call that must succeed: the first that does not goes into `report`.
bool require(Driver::Call call, Report& report);

/// Empty for all zeros, which is how some drivers say that they have none.
[[nodiscard]] std::string uuid_text(std::span<const unsigned char, 16> bytes);

[[nodiscard]] inline std::optional<bool> as_flag(std::optional<int> answer) {
  return answer ? std::optional<bool>{*answer != 0} : std::nullopt;
}

[[nodiscard]] Vendor vendor_with_pci_id(unsigned id);
[[nodiscard]] ComputeMode nvidia_compute_mode(int mode);

}  // namespace stoker::coproc
