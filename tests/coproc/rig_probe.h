// Points in-process surveys at a simulated host.
#pragma once

#include "base/text.h"
#include "coproc/probe_process.h"
#include "tests/simgpu/install.h"

namespace stoker::test {

constexpr const char* kProbeProgram = STOKER_OUTPUT_DIR "/libexec/stoker/stoker-probe";

/// The probes get the rig's variables and no others, not even a PATH.
inline coproc::ProbeOptions probe_rig(std::string_view rig, const Path& folder) {
  return {.program = kProbeProgram, .environment = install_rig(rig, folder), .time_limit = Seconds{120}};
}

/// The rig's JSON with `members` put into the object that has `key`.
inline std::string rig_with(std::string_view name, const std::string& key, const std::string& members) {
  const std::string quoted = fmt::format("\"{}\":", key);
  return replace_all(rig_text(name), quoted, fmt::format("{}, {}", members, quoted));
}

/// For a rig without an "nvidia" object of its own.
inline std::string rig_with_nvidia(std::string_view name, const std::string& members) {
  return rig_with(name, "cards", fmt::format("\"nvidia\": {{{}}}", members));
}

}  // namespace stoker::test
