// The keeper's one state machine: see wire.h.
#pragma once

#include <sys/types.h>

#include <span>

#include "client/runner/keeper/mps_lease.h"
#include "client/runner/keeper/packet.h"
#include "client/runner/keeper/view.h"
#include "client/runner/keeper/wire.h"

namespace stoker::client::keeper {

class Keeper {
 public:
  /// False if the client went away before it gave its orders.
  [[nodiscard]] bool start();
  void wait_for_app();
  /// Ends what the app left behind, and records the task that it had, if any.
  void wind_up();

 private:
  enum class Stage {
    kWorking,
    kResting,    ///< The task is recorded, and the app waits for another.
    kHanding,    ///< It has been sent one, and has yet to say that it has it.
    kDismissed,  ///< It gets no other.
  };

  /// Accepts the task's first client, and makes the gate. Returns the command line, or nothing.
  [[nodiscard]] std::span<char> take_orders(int& app_gate);
  void greet();
  void write_record(double cpu_seconds, std::int64_t peak_bytes);
  [[nodiscard]] bool app_has_exited();
  /// False if some still run.
  [[nodiscard]] bool await_orphans();
  void carry_out(Signal request);
  void take_client_packet();
  void take_late_requests();
  void take_signal();
  void take_step_without_client();

  /// Returns whether there was one.
  bool take_app_packet();
  void rest(double cpu_seconds, std::int64_t peak_bytes);
  void hand_over(std::span<const char> variables, const Descriptors& files);
  void dismiss();

  MpsLease mps_;
  View view_;
  Stage stage_ = Stage::kWorking;
  Orders orders_;
  Record record_;
  double cpu_seconds_recorded_ = 0;  ///< For the process's earlier tasks.
  pid_t app_ = 0;
  int signals_ = -1;
  int listener_ = kListenerFd;
  int record_file_ = kRecordFd;
  int client_ = -1;
  bool first_client_gone_ = false;
  int gate_ = -1;  ///< The client's end, kept so that the app does not notice a restart.
  int line_ = -1;  ///< To the app.
  double next_step_at_ = 0;
  int next_signal_ = 0;
};

}  // namespace stoker::client::keeper
