#include "client/web/demo/demo_host.h"

#include <fcntl.h>

#include <csignal>

#include "base/text.h"
#include "client/rpc/caller.h"
#include "client/web/demo/ranges.h"

namespace stoker::client::web {
namespace {

constexpr Seconds kDemoPatience{120};
constexpr std::size_t kLogShown = 1000;

// The CPUs are stated so that any machine has room for both projects' tasks beside the batch's.
constexpr std::string_view kDemoConfig = R"(<cc_config>
  <options>
    <ncpus>5</ncpus>
    <report_results_immediately>1</report_results_immediately>
  </options>
</cc_config>
)";
constexpr std::string_view kDemoPreferences = R"(<global_preferences>
  <run_if_user_active>1</run_if_user_active>
  <run_gpu_if_user_active>1</run_gpu_if_user_active>
  <run_on_batteries>1</run_on_batteries>
  <suspend_cpu_usage>0</suspend_cpu_usage>
</global_preferences>
)";

}  // namespace

Result<mps::Child> DemoHost::spawn(const std::string& program, std::vector<std::string> words) const {
  const auto in = open_file("/dev/null", O_RDONLY);
  STOKER_TRY(in);
  const auto out = open_file(log(), O_WRONLY | O_CREAT | O_APPEND);
  STOKER_TRY(out);
  words.insert(words.begin(), prefix_ / "bin" / program);
  return mps::Child::start(std::move(words), *in, *out);
}

Failure DemoHost::failure(std::string_view what) const {
  return fail("the demo's daemon {}:\n{}", what, trim(read_tail(log(), kLogShown).value_or("")));
}

Result<> DemoHost::start(const std::string& project_url) {
  STOKER_TRY(make_folders(dir_));
  STOKER_TRY(write_file(dir_ / "cc_config.xml", kDemoConfig));
  STOKER_TRY(write_file(dir_ / "global_prefs_override.xml", kDemoPreferences));
  return spawn("stokerd", {"--dir", dir_, "--no_gui_rpc", "--no_gpus", "--skip_cpu_benchmarks",
                           "--unsigned_apps_ok", "--attach_project", project_url, "demo"})
      .map([this](mps::Child child) { daemon_ = child; });
}

Result<> DemoHost::await_answer() {
  constexpr Seconds kOneTry{0.5};
  for (Seconds waited{}; waited < kDemoPatience && !daemon_->wait({}); waited += kOneTry) {
    if (rpc::Caller::connect(dir_, kOneTry)) return {};
  }
  return failure("has not started");
}

Result<> DemoHost::submit(const std::string& name, const std::string& plan_class, int count,
                          bool one_wrong) const {
  const Path inputs = dir_.parent_path() / "inputs" / name;
  STOKER_TRY(make_folders(inputs));
  std::vector<std::string> words{"submit", "--dir", dir_, "--class", plan_class, "--out"};
  words.push_back(dir_.parent_path() / "results" / name);
  words.push_back(prefix_ / "libexec/stoker" / kDemoProgram);
  for (int number = 0; number < count; ++number) {
    const Path input = inputs / fmt::format("{}-{:03}", name, number);
    STOKER_TRY(write_file(input, one_wrong && number == 0 ? "2000 1000\n" : demo_range(number)));
    words.push_back(input);
  }
  auto command = spawn("stoker", std::move(words));
  STOKER_TRY(command);
  if (command->wait(kDemoPatience) != 0) return failure("has not taken its batch");
  return {};
}

void DemoHost::stop() {
  if (!daemon_ || daemon_->wait({})) return;
  for (const int signal : {SIGTERM, SIGKILL}) {
    ::kill(daemon_->pid(), signal);
    if (daemon_->wait(kDemoPatience)) return;
  }
}

}  // namespace stoker::client::web
