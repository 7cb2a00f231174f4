#include "client/hooks/hook_run.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/text.h"
#include "client/runner/grants.h"

namespace stoker::client::hooks {
namespace {

constexpr Seconds kBetweenHookLooks{0.05};
constexpr std::size_t kOutputKept = 300;

/// The kernel takes the CR for a part of the interpreter's name, and says only that there is no such file.
bool is_script_with_crlf(const Path& program) {
  const auto file = open_regular(real_path(program), O_RDONLY);
  std::array<char, 256> start{};
  if (!file || ::read(file->get(), start.data(), start.size() - 1) <= 0) return false;
  const std::string_view line = split(start.data(), '\n').front();
  return line.starts_with("#!") && line.ends_with('\r');
}

}  // namespace

HookRun::HookRun(Loop& loop, Detached process, Seconds limit, std::function<void(const Result<>&)> ended)
    : loop_(loop), limit_(limit), ended_(std::move(ended)) {
  loop.in_background([process = std::move(process)]() mutable { return start(std::move(process)); },
                     lifeline_.guard([this](Result<Child> child) {
                       if (!child) return std::exchange(ended_, nullptr)(fail(child.error()));
                       child_ = std::move(*child);
                       began_ = loop_.uptime();
                       timer_.start(kBetweenHookLooks);
                     }));
}

HookRun::~HookRun() {
  if (child_.pid != 0) ::kill(-child_.pid, SIGKILL);
}

Result<HookRun::Child> HookRun::start(Detached process) {
  const Path program = process.argv.front();
  for (const char* name : {"projects", "slots", "stoker_cache"}) {
    const Path open_to_apps = real_path(process.folder / name);
    for (const Path& place :
         {program.lexically_normal(), real_path(program.parent_path()), real_path(program)}) {
      if (!open_to_apps.empty() && lies_within(place, open_to_apps))
        return fail("it lies in {}, where servers and apps can write; move it", open_to_apps.native());
    }
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("make", "a pipe");
  Child child{.output = UniqueFd{ends[0]}};
  const UniqueFd written{ends[1]};
  ::fcntl(child.output.get(), F_SETFL, O_NONBLOCK);
  process.inherited = {written.get(), written.get()};
  const auto pid = spawn_detached(std::move(process));
  if (!pid && is_script_with_crlf(program))
    return fail("its lines end in CR LF, as on Windows; save it with plain line feeds");
  STOKER_TRY(pid);
  child.pid = *pid;
  return child;
}

void HookRun::look() {
  int status = 0;
  const bool over = ::waitpid(child_.pid, &status, WNOHANG) != 0;
  std::array<char, 65536> block;
  if (const ssize_t size = ::read(child_.output.get(), block.data(), block.size()); size > 0) {
    last_output_.append(block.data(), static_cast<std::size_t>(size));
    last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kOutputKept));
  }
  if (over) child_.pid = 0;
  // One that a kill does not end, as on a dead network disk, is left behind.
  if (killed_ && (over || loop_.uptime() - began_ > 2 * limit_))
    return end(fmt::format("it was killed after {}", to_string(limit_)));
  if (over && WIFSIGNALED(status)) return end(fmt::format("it got signal {}", WTERMSIG(status)));
  if (over) return end(status == 0 ? "" : fmt::format("it exited with status {}", WEXITSTATUS(status)));
  if (!killed_ && loop_.uptime() - began_ > limit_) {
    ::kill(-child_.pid, SIGKILL);
    killed_ = true;
  }
  timer_.start(kBetweenHookLooks);
}

void HookRun::end(std::string_view trouble) {
  const std::string_view said = trim(last_output_);
  const Result<> outcome =
      trouble.empty() ? Result<>{} : fail("{}{}{}", trouble, said.empty() ? "" : ": ", said);
  std::exchange(ended_, nullptr)(outcome);
}

}  // namespace stoker::client::hooks
