// Decides when the hooks of stoker.xml are due. Without any, it keeps no timer.
//
// They are in that file because no GUI RPC operation writes it, no server can name it, and confined apps
// cannot reach it.
#pragma once

#include "client/governor/governor.h"
#include "client/hooks/hook_queue.h"
#include "client/rpc/server.h"
#include "client/store/store.h"

namespace stoker::client::hooks {

class Alarms {
 public:
  /// Listens to the engine, behind whoever does already.
  Alarms(Loop& loop, Store& store, Engine& engine, const Governor& governor, const Path& data_dir,
         const Log& log);

  /// To be called when the settings or the devices have changed.
  void review();

  /// `stoker_test_hooks`.
  void add_operation(rpc::Server& server);

 private:
  struct Watched {
    std::string label;
    Instant idle_since;
    Seconds told_of{};  ///< The hooks for this much idle time, or less, have run.
  };

  [[nodiscard]] const std::vector<config::HookSettings>& configured() const {
    return governor_.settings().stoker.hooks;
  }
  void raise(const Event& event);
  void note_set_aside(const sched::Notice& notice);
  void note_use(const std::vector<coproc::DeviceId>& cards);
  void recall_cards();
  void remember_cards();
  void look_for_lost_cards();
  void look_for_idle_cards();
  void tell_of_idleness(coproc::DeviceId id, Watched& card);

  Loop& loop_;
  Store& store_;
  Engine& engine_;
  Log log_;
  const Governor& governor_;
  HookQueue queue_;
  std::map<coproc::DeviceId, Watched> cards_;  ///< The usable ones.
  std::optional<std::string> stored_;          ///< What the store says of them, once the devices are known.
  Timer timer_{loop_, [this] { look_for_idle_cards(); }};
};

}  // namespace stoker::client::hooks
