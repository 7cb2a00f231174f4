// The C functions of stoker.h, but for the pool's. Each checks its arguments and calls the Task.
#include <sysexits.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "api/core/keeper.h"
#include "api/core/task.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

// BOINC's server searches the program for this text. From 6.0 on its client uses boinc_mmap_file, and
// below 7.5 it names every card of a task by `--device`, where later versions are told of only the first.
const char* const volatile kBoincApiVersion = "API_VERSION_7.4.0";

std::atomic<Task*> the_task = nullptr;
thread_local std::string last_error;

/// What outlasts a task. It is never destroyed, since the app's exit handlers may still read its texts.
struct Process {
  Keeper keeper;
  Exits exits = Exits::kLibrary;
  pid_t id = 0;
  bool out_of_tasks = false;
  std::vector<std::string> words;
  std::vector<char*> argv;
  std::mutex texts_mutex;
  std::set<std::string> texts;
};

Process& process() {
  static auto& own = *new Process;
  return own;
}

const char* keep_for_task(std::string text) {
  const std::lock_guard lock{process().texts_mutex};
  return process().texts.insert(std::move(text)).first->c_str();
}

void start_task(int* argc, char** argv, Exits exits) {
  Process& own = process();
  require(the_task == nullptr && !own.out_of_tasks && kBoincApiVersion != nullptr,
          "stoker_start() was called twice");
  const bool script = exits == Exits::kApp;
  the_task = new Task{take_device_flags(argc, argv, script), exits};
  own.exits = exits;
  own.id = getpid();
  own.keeper = Keeper::inherit(script && argv != nullptr ? argv[0] : nullptr);
  current_task().join_client();
}

void finish_at_exit(int status, void* /*unused*/) {
  // A forked child inherits this handler, and not the task.
  if (Task* task = the_task; task != nullptr && process().id == getpid()) task->at_exit(status);
}

/// Returns whether there was one.
bool take_next_task(int* argc, char*** argv) {
  Process& own = process();
  Task& finished = current_task();
  require(!finished.control().in_critical_section(), "stoker_next_task() was called in a critical section");
  if (!own.keeper.present() || !finished.leave()) return false;
  auto devices = finished.share_devices();
  delete the_task.exchange(nullptr);
  own.texts.clear();

  auto next = own.keeper.next_task();
  own.out_of_tasks = !next;
  if (!next) return false;
  own.words = std::move(next->words);
  own.argv.clear();
  for (std::string& word : own.words) own.argv.push_back(word.data());
  int count = static_cast<int>(own.argv.size());
  own.argv.push_back(nullptr);
  (void)take_device_flags(&count, own.argv.data(), own.exits == Exits::kApp);
  if (argc != nullptr) *argc = count;
  if (argv != nullptr) *argv = own.argv.data();
  the_task = new Task{std::move(devices), next->gate, own.exits};
  current_task().join_client();
  return true;
}

[[noreturn]] void exit_for_now(int seconds, const char* reason, bool tell_user) {
  if (Task* task = the_task) task->exit_temporarily(seconds, reason, tell_user);
  warn(reason);
  std::exit(EX_TEMPFAIL);
}

}  // namespace

Task& current_task() {
  require(the_task != nullptr, process().out_of_tasks
                                   ? "the task is over, and stoker_next_task() found no other"
                                   : "call stoker_start() first");
  return *the_task;
}

}  // namespace stoker::api

namespace api = stoker::api;

const char* stoker_last_error() { return api::last_error.c_str(); }

stoker_status stoker_set_error(stoker_status status, const char* message) {
  try {
    api::last_error = message != nullptr ? message : "";
  } catch (const std::bad_alloc&) {
    api::last_error = "out of memory";  // Short enough to need none.
  }
  return status;
}

void stoker_check(stoker_status status) {
  if (status == STOKER_OK) return;
  if (stoker_is_stopping() != 0) stoker_finish(1);
  if (status == STOKER_ERROR_DRIVER) api::exit_for_now(600, stoker_last_error(), true);
  if (status == STOKER_ERROR_MEMORY) api::exit_for_now(60, stoker_last_error(), false);
  std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, stoker_last_error());
  stoker_finish(1);
}

const char* stoker_version() { return STOKER_VERSION; }

stoker_status stoker_start(int* argc, char** argv) {
  return api::guard([&] { api::start_task(argc, argv, api::Exits::kLibrary); });
}

stoker_status stoker_start_script(int* argc, char** argv) {
  return api::guard([&] {
    api::start_task(argc, argv, api::Exits::kApp);
    if (on_exit(api::finish_at_exit, nullptr) != 0) throw std::bad_alloc{};
  });
}

int stoker_is_stopping() { return api::the_task != nullptr && api::current_task().stopping() ? 1 : 0; }

int stoker_next_task(int* argc, char*** argv) {
  bool taken = false;
  // The caller could not tell a failure from the end of the work, and would finish with 0.
  stoker_check(api::guard([&] { taken = api::take_next_task(argc, argv); }));
  return taken ? 1 : 0;
}

int stoker_is_standalone() {
  if (api::the_task == nullptr) return api::process().out_of_tasks ? 0 : 1;
  return api::current_task().standalone() ? 1 : 0;
}

const char* stoker_task_info(const char* name) {
  const char* value = nullptr;
  api::guard([&] {
    api::require(name != nullptr, "stoker_task_info() needs a name");
    if (auto text = api::current_task().info(name)) value = api::keep_for_task(std::move(*text));
  });
  return value;
}

void stoker_finish(int status) {
  if (api::Task* task = api::the_task) task->finish(status);
  std::exit(status);
}

void stoker_temporary_exit(int seconds, const char* reason) {
  api::exit_for_now(seconds, reason != nullptr ? reason : "", false);
}

const char* stoker_resolve(const char* name) {
  const char* path = nullptr;
  api::guard([&] {
    api::require(name != nullptr && *name != '\0', "stoker_resolve() needs a name");
    path = api::keep_for_task(api::current_task().resolve(name));
  });
  return path;
}

size_t stoker_device_count() { return api::the_task != nullptr ? api::current_task().devices().count() : 0; }

const stoker_device* stoker_device_at(size_t index) {
  const stoker_device* device = nullptr;
  api::guard([&] {
    api::Devices& devices = api::current_task().devices();
    device = devices.at(index);
    api::require(devices.count() > 0,
                 "the task was assigned no card; give it a GPU plan class, such as cuda");
    api::require(device != nullptr, "the task has fewer cards than the app asks for");
  });
  return device;
}

stoker_status stoker_describe_device(size_t index, const stoker_device* found) {
  return api::guard([&] {
    api::require(found != nullptr, "stoker_describe_device() needs a description");
    api::current_task().devices().describe(index, api::read_sized(found));
  });
}

stoker_status stoker_acquire() {
  return api::guard([] { api::current_task().acquire(); });
}

void stoker_release() {
  api::guard([] { api::current_task().release(); });
}

void stoker_progress(double fraction_done) {
  api::guard([&] { api::current_task().status().set_progress(fraction_done); });
}

int stoker_safe_point(double fraction_done) {
  stoker_progress(fraction_done);
  bool due = false;
  api::guard([&] { due = api::current_task().safe_point(); });
  return due ? 1 : 0;
}

stoker_status stoker_save_checkpoint(const void* data, size_t size) {
  return api::guard([&] {
    api::require(data != nullptr || size == 0, "stoker_save_checkpoint() was given a size but no data");
    api::current_task().save_checkpoint({static_cast<const char*>(data), size});
  });
}

stoker_status stoker_load_checkpoint(const void** data, size_t* size) {
  return api::guard([&] {
    api::require(data != nullptr && size != nullptr, "stoker_load_checkpoint() needs somewhere to put it");
    *data = nullptr;
    *size = 0;
    if (const auto& bytes = api::current_task().load_checkpoint()) {
      *data = bytes->data();
      *size = bytes->size();
    }
  });
}

void stoker_begin_critical() {
  api::guard([] { api::current_task().control().begin_critical(); });
}

void stoker_end_critical() {
  api::guard([] { api::current_task().control().end_critical(); });
}

stoker_status stoker_send_trickle(const char* variety, const char* text) {
  return api::guard([&] {
    api::require(variety != nullptr && text != nullptr, "stoker_send_trickle() needs a variety and a text");
    if (!api::current_task().standalone()) api::current_task().mailbox().send_trickle(variety, text);
  });
}

const char* stoker_receive_trickle() {
  thread_local std::optional<std::string> text;
  text.reset();
  api::guard([] { text = api::current_task().mailbox().receive_trickle(); });
  return text ? text->c_str() : nullptr;
}

stoker_status stoker_upload(const char* name) {
  return api::guard([&] {
    api::require(name != nullptr, "stoker_upload() needs a name");
    if (!api::current_task().standalone()) api::current_task().mailbox().request_upload(name);
  });
}

stoker_status stoker_upload_status(const char* name) {
  return api::guard([&] {
    api::require(name != nullptr, "stoker_upload_status() needs a name");
    if (!api::current_task().standalone()) api::current_task().mailbox().check_upload(name);
  });
}
