#include "api/core/task.h"

#include <fcntl.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "api/core/checkpoint.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

using namespace std::chrono_literals;

constexpr const char* kInitDataFile = "init_data.xml";
constexpr int kAbortedByClient = 194;

/// Tries until `done`, or until `patience` runs out.
bool keep_trying(std::chrono::seconds patience, const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

/// Empty unless the task runs in its user's folder, as in a sweep. Its children see the variable too, but
/// have no gate.
Path folder_named_by(const char* variable, int gate) {
  const char* named = std::getenv(variable);
  return gate >= 0 && named != nullptr && *named != '\0' ? std::filesystem::canonical(named) : Path{};
}

Path find_slot(int gate) {
  const Path named = folder_named_by("STOKER_SLOT", gate);
  return named.empty() ? std::filesystem::current_path() : named;
}

}  // namespace

Task::Task(int gate, double earlier_tasks_cpu_time, Exits exits)
    : slot_{find_slot(gate)},
      standalone_{access((slot_ / kInitDataFile).c_str(), F_OK) != 0},
      init_data_{read_whole(slot_ / kInitDataFile).value_or("")},
      gate_{gate},
      exits_{exits},
      status_{init_data_.fields, earlier_tasks_cpu_time},
      mailbox_{slot_},
      outputs_{slot_, !standalone_, folder_named_by("STOKER_RESULTS", gate)} {
  if (!gate_.present()) control_.open_gate();
}

Task::Task(std::vector<int> device_flags, Exits exits) : Task{inherit_socket("STOKER_GATE_FD"), 0, exits} {
  devices_ = std::make_shared<Devices>(init_data_, std::move(device_flags), standalone_);
}

Task::Task(std::shared_ptr<Devices> devices, int gate, Exits exits) : Task{gate, process_cpu_time(), exits} {
  devices_ = std::move(devices);
}

Task::~Task() {
  if (slot_lock_ >= 0) close(slot_lock_);
}

void Task::lock_slot() {
  // An orphan of an earlier client may still be writing its checkpoint.
  const Path path = slot_ / "boinc_lockfile";
  slot_lock_ = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0664);
  if (slot_lock_ < 0) throw_errno("open", path);
  // A file system that has no locks is no reason to stop.
  if (!keep_trying(
          35s, [&] { return lockf(slot_lock_, F_TLOCK, 0) == 0 || (errno != EAGAIN && errno != EACCES); })) {
    exit_temporarily(600, "another process is still running this task", false);
  }
}

void Task::restore_outputs() {
  const auto checkpoint = read_checkpoint(slot_);
  if (!checkpoint) return;
  std::vector<Path> uploading;
  for (const std::string& name : mailbox_.uploads()) uploading.emplace_back(resolve(name));
  outputs_.restore(checkpoint->outputs, uploading);
}

std::optional<std::string> Task::info(const std::string& name) const {
  // A client rewrites the file when preferences change.
  return InitData{read_whole(slot_ / kInitDataFile).value_or("")}.find(name);
}

std::string Task::resolve(const std::string& name) {
  Path entry = slot_ / name;
  std::error_code absent;
  if (is_regular_file(symlink_status(entry, absent))) {
    const std::string start = read_whole(entry, 4096).value_or("");
    const auto target = Fields{start.substr(0, start.find('\n'))}.text("soft_link");
    if (target) entry = slot_ / *target;
  }
  outputs_.note_resolved(entry);
  return entry;
}

void Task::acquire() {
  require(cards_ != Cards::kReleased, "the cards were released, and do not come back");
  if (cards_ == Cards::kHeld) return;
  std::call_once(asked_for_cards_, [&] { gate_.send("acquire"); });
  obey(control_.wait_for_gate());
  cards_ = Cards::kHeld;
  status_.restart_period();
}

void Task::release() {
  Cards held = Cards::kHeld;
  if (cards_.compare_exchange_strong(held, Cards::kReleased)) gate_.send("release");
}

bool Task::safe_point() {
  const Verdict verdict = control_.safe_point(status_.checkpoint_due());
  obey(verdict);
  return verdict == Verdict::kCheckpoint;
}

void Task::save_checkpoint(std::string_view bytes) {
  {
    const std::lock_guard lock{checkpoint_mutex_};
    status_.restart_period();  // On a full disk, do not try again at every safe point.
    const std::vector<Unwritten> unwritten = streams_.drain();
    // An app that saves nothing keeps its state in files of its own, which may be ahead of this call.
    write_checkpoint(slot_, bytes, bytes.empty() ? "" : outputs_.record(unwritten));
    loaded_checkpoint_.reset();
    status_.note_checkpoint();
  }
  report_status(true);
  obey(control_.after_checkpoint());
}

const std::optional<std::string>& Task::load_checkpoint() {
  const std::lock_guard lock{checkpoint_mutex_};
  loaded_checkpoint_.reset();
  if (auto checkpoint = read_checkpoint(slot_)) {
    loaded_checkpoint_ = std::move(checkpoint->state);
  } else if (exists(checkpoint_file(slot_))) {
    warn("the checkpoint is damaged, so the task starts from the beginning");
  }
  return loaded_checkpoint_;
}

void Task::report_status(bool must_arrive) {
  const std::lock_guard lock{report_mutex_};
  const std::string message = status_.message();
  if (must_arrive && gate_.present()) {
    channels_.take(Channel::kStatus);  // The client must not read an older one after this.
    gate_.send("status " + message);
  } else {
    channels_.put(Channel::kStatus, message);
  }
}

void Task::say_last_words() {
  // Only an app that has just sent several trickles waits here.
  guard([&] {
    if (channels_.attached() && !keep_trying(3s, [&] { return mailbox_.deliver(channels_); })) {
      warn("the client did not take every trickle in time");
    }
    report_status(true);
  });
}

void Task::write_out_streams() {
  const std::lock_guard lock{checkpoint_mutex_};
  streams_.write_out();
}

void Task::obey(Verdict verdict) {
  if (verdict != Verdict::kQuit && verdict != Verdict::kAbort) return;
  if (exits_ == Exits::kLibrary) exit_for(verdict);
  stopped_by_ = verdict;
  control_.let_threads_end();
  throw Exception{STOKER_STOPPED, "the client has stopped the task"};
}

void Task::exit_for(Verdict verdict) {
  write_out_streams();
  say_last_words();
  // The app did not choose this moment, so its other threads may still use what exit() would destroy.
  std::_Exit(verdict == Verdict::kAbort ? kAbortedByClient : 0);
}

int Task::conclude(int exit_status) {
  // However the app ends after a stop, it has not done its work.
  if (stopping()) exit_for(stopped_by_);
  concluded_ = true;
  // The client must hear of a failure before it gives the card to another task of the same app.
  if (exit_status == 0) release();
  // Only eight bits reach the client, and a failure must not look like success.
  if (exit_status != 0 && exit_status % 256 == 0) exit_status = 1;
  if (std::fflush(nullptr) != 0 && exit_status == 0) {
    warn("cannot write the app's output: " + std::generic_category().message(errno));
    exit_status = 1;
  }
  if (exit_status == 0) status_.set_progress(1);
  say_last_words();
  if (standalone_) {
    // The next run in this folder is a new task.
    if (exit_status == 0) unlink(checkpoint_file(slot_).c_str());
  } else if (guard([&] {
               replace_whole(slot_ / "boinc_finish_called", slot_ / "stoker_exit",
                             {std::to_string(exit_status), "\n"}, Durable::kNo);
             }) != STOKER_OK) {
    warn(stoker_last_error());
  }
  return exit_status;
}

void Task::finish(int exit_status) { std::exit(conclude(exit_status)); }

void Task::at_exit(int exit_status) {
  if (concluded_) return;
  if (const int concluded = conclude(exit_status); concluded != exit_status) std::_Exit(concluded);
}

bool Task::leave() {
  Life working = Life::kWorking;
  if (!gate_.present() || !life_.compare_exchange_strong(working, Life::kLeft)) return false;
  gate_.stop_receiving();
  if (monitor_.joinable()) monitor_.join();
  flush_standard_streams();  // As exit() would.
  if (const int exit_status = conclude(0)) std::exit(exit_status);
  return true;
}

void Task::exit_temporarily(int seconds, std::string reason, bool tell_user) {
  // BOINC reads the reason as one line, and ignores the file if there is none.
  if (trimmed(reason).empty()) reason = "the app gave no reason";
  warn(reason);
  std::ranges::replace(reason, '\n', ' ');
  write_out_streams();
  say_last_words();
  if (standalone_) std::_Exit(EX_TEMPFAIL);
  guard([&] {
    replace_whole(
        slot_ / "boinc_temporary_exit", slot_ / "stoker_exit",
        {std::to_string(std::clamp(seconds, 0, 86400)), "\n", reason, tell_user ? "\nnotice\n" : "\n"},
        Durable::kNo);
  });
  std::_Exit(0);
}

}  // namespace stoker::api
