// The task that this process runs. Its state is all here and none of it is static, so the ABI has one pointer
// to keep. It is destroyed only to make way for the next, because the monitor's thread uses it while the
// process exits.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "api/core/channels.h"
#include "api/core/control.h"
#include "api/core/devices.h"
#include "api/core/mailbox.h"
#include "api/core/outputs.h"
#include "api/core/status.h"
#include "api/core/streams.h"

namespace stoker::api {

/// Who ends the process when the client stops the task.
enum class Exits : bool { kLibrary, kApp };

class Task {
 public:
  /// The first task of a process. Its folder is the one that Stoker names, or else the current one. Without
  /// an init_data.xml there it is standalone.
  Task(std::vector<int> device_flags, Exits exits);
  /// A later one, on the same cards.
  Task(std::shared_ptr<Devices> devices, int gate, Exits exits);
  ~Task();

  /// Takes the slot's lock, brings the outputs back to the checkpoint, and starts the monitor.
  void join_client();

  [[nodiscard]] bool standalone() const { return standalone_; }
  [[nodiscard]] std::optional<std::string> info(const std::string& name) const;
  [[nodiscard]] std::string resolve(const std::string& name);
  Devices& devices() { return *devices_; }
  [[nodiscard]] std::shared_ptr<Devices> share_devices() const { return devices_; }
  Control& control() { return control_; }
  Status& status() { return status_; }
  Mailbox& mailbox() { return mailbox_; }

  /// Whether a safe point has left it to the app to exit.
  [[nodiscard]] bool stopping() const { return stopped_by_ != Verdict::kCarryOn; }

  void acquire();
  void release();
  [[nodiscard]] bool safe_point();
  void save_checkpoint(std::string_view bytes);
  [[nodiscard]] const std::optional<std::string>& load_checkpoint();

  /// Ends the task as a success, and leaves the process alive. False, and the task goes on, if the client is
  /// gone.
  [[nodiscard]] bool leave();
  [[noreturn]] void finish(int exit_status);
  /// For a process that is in exit(), and may not have called finish().
  void at_exit(int exit_status);
  [[noreturn]] void exit_temporarily(int seconds, std::string reason, bool tell_user);

 private:
  enum class Cards { kNotAsked, kHeld, kReleased };

  enum class Life { kWorking, kOrphaned, kLeft };

  Task(int gate, double earlier_tasks_cpu_time, Exits exits);

  void lock_slot();
  void restore_outputs();
  void monitor();
  [[nodiscard]] bool client_alive(int& silent_seconds);
  [[noreturn]] void outlive_client();
  void report_status(bool must_arrive);
  void say_last_words();
  /// For an exit that runs no destructors.
  void write_out_streams();
  /// All of finish() but the exit. Returns the status to exit with.
  [[nodiscard]] int conclude(int exit_status);
  /// If the verdict is to stop, exits or throws STOKER_STOPPED.
  void obey(Verdict verdict);
  [[noreturn]] void exit_for(Verdict verdict);

  const Path slot_;
  const bool standalone_;
  const InitData init_data_;
  const Gate gate_;
  const Exits exits_;
  std::shared_ptr<Devices> devices_;
  Status status_;
  Control control_;
  Mailbox mailbox_;
  Channels channels_;
  int slot_lock_ = -1;
  std::thread monitor_;
  std::atomic<Life> life_ = Life::kWorking;
  std::mutex report_mutex_;
  std::once_flag asked_for_cards_;
  std::atomic<Cards> cards_ = Cards::kNotAsked;
  std::atomic<Verdict> stopped_by_ = Verdict::kCarryOn;
  std::atomic<bool> concluded_ = false;
  std::mutex checkpoint_mutex_;
  Streams streams_;
  Outputs outputs_;
  std::optional<std::string> loaded_checkpoint_;
};

/// Throws unless stoker_start() has succeeded.
[[nodiscard]] Task& current_task();

}  // namespace stoker::api
