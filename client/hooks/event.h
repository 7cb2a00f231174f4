// Something that the user's hooks are told of, and the process that one hook becomes for it.
//
// Servers and apps choose most of these words. They travel in variables, or as one whole argument, and are
// never pasted into another: a placeholder inside `sh -c "..."` would hand the shell a server's text.
#pragma once

#include "client/runner/detached.h"
#include "config/hook_settings.h"

namespace stoker::client::hooks {

struct Event {
  std::string_view name;  ///< One of config::kHookEvents, or "test".
  std::string message;
  std::string cause;
  std::string card;
  std::string card_id;
  std::string project;
  std::string app;
};

/// Without its descriptors.
[[nodiscard]] Detached process_for(const config::HookSettings& hook, const Event& event,
                                   const Path& data_dir);

}  // namespace stoker::client::hooks
