#include "client/manager/manager.h"

#include <algorithm>

#include "client/manager/orders.h"
#include "client/protocol/backoff.h"
#include "client/protocol/url.h"

namespace stoker::client::manager {
namespace {

constexpr const char* kRequestFile = "acct_mgr_request.xml";
constexpr const char* kReplyFile = "acct_mgr_reply.xml";
/// Timers stand still while the machine sleeps, and the date does not.
constexpr Seconds kLongestNap = std::chrono::minutes{10};

/// BOINC's client, and whoever places the files, leave them open to all.
void close_secret_files(const Path& data_dir, const Log& log) {
  namespace fs = std::filesystem;
  constexpr fs::perms kOthers = fs::perms::group_all | fs::perms::others_all;
  for (const char* name : {kLoginFile, kRequestFile, kReplyFile}) {
    std::error_code error;
    const fs::file_status status = fs::status(data_dir / name, error);
    if (error || (status.permissions() & kOthers) == fs::perms::none) continue;
    fs::permissions(data_dir / name, kOthers, fs::perm_options::remove, error);
    if (error) log.notice("Other users can read {}; give it to the daemon's user, with mode 0600", name);
  }
}

}  // namespace

Manager::Manager(Loop& loop, Engine& engine, remote::Projects& projects, Path data_dir,
                 std::function<DaemonFacts()> daemon, Log log)
    : loop_(loop),
      engine_(engine),
      projects_(projects),
      data_dir_(std::move(data_dir)),
      daemon_(std::move(daemon)),
      log_(std::move(log)) {
  close_secret_files(data_dir_, log_);
  load();
}

void Manager::load() {
  if (membership_.in_use() || call_) return;  // The user has joined while a shortage lasted.
  auto loaded = load_membership(data_dir_);
  if (!loaded && loaded.error().shortage != Shortage::kNone)
    return engine_.shortages().wait(loaded.error(), lifeline_.guard([this] { load(); }));
  if (!loaded) {
    trouble_ = loaded.error().message;
    return log_.notice("No account manager is followed: {}, and start the daemon again", trouble_);
  }
  membership_ = std::move(*loaded);
  if (membership_.site.url.empty()) return release_projects(projects_);
  if (!membership_.in_use()) {
    return log_.notice("{} names the account manager {}, but there is no {}; run `stoker manager join {}`",
                       kUrlFile, membership_.name(), kLoginFile, membership_.site.url);
  }
  log_.info("Following the account manager {}", membership_.name());
  call_again_in(std::clamp<Seconds>(membership_.next_call - loop_.now(), {}, kLongestRepeat));
  tell_projects();
}

void Manager::start() {
  started_ = true;
  call_ ? send() : look();
}

void Manager::stop() {
  started_ = false;
  call_.reset();
}

Result<> Manager::join(std::string_view url, Credentials credentials) {
  const auto canonical = manager_url(url);
  STOKER_TRY(canonical);
  if (!credentials.complete()) return fail("an account manager needs a login and a password");
  // The same manager keeps its key, and its number for this host.
  const bool same = protocol::same_project(*canonical, membership_.site.url);
  // BOINC's words.
  if (!same && membership_.in_use()) return fail("attached to a different AM - detach first");
  Membership wanted = same ? membership_ : Membership{};
  if (!same || !wanted.site.url.starts_with("https:")) wanted.site.url = *canonical;
  wanted.credentials = std::move(credentials);
  begin(std::move(wanted), true);
  return {};
}

Result<> Manager::synchronise() {
  if (!membership_.in_use()) return fail("bad arg");  // BOINC's words.
  begin(membership_, true);
  return {};
}

Result<> Manager::leave() {
  STOKER_TRY(erase_membership(data_dir_));
  if (!membership_.site.url.empty())
    log_.info("Left the account manager {}; its projects stay attached", membership_.name());
  call_.reset();
  for (const char* name : {kRequestFile, kReplyFile}) trail_.keep_as(name, nullptr);
  membership_ = {};
  verdict_ = {};
  trouble_.clear();
  idle_ = {};
  failures_ = 0;
  password_refused_ = false;
  tell_projects();
  release_projects(projects_);
  return {};
}

void Manager::look() {
  if (!started_ || call_ || !membership_.in_use() || !projects_.settings().network_allowed) return;
  const bool dynamic = membership_.switches.dynamic;
  const Seconds left = std::min(due_ - loop_.uptime(), membership_.next_call - loop_.now());
  if (left <= Seconds{}) return begin(membership_, false);
  if (idle_.calls_for_contact(dynamic && lacks_work(engine_, projects_, loop_.moment()), loop_.uptime())) {
    log_.info("A CPU or a card has no work, so {} is asked for other projects", membership_.name());
    return begin(membership_, false);
  }
  timer_.start(std::clamp(left, Seconds{0.001}, dynamic ? IdleWatch::kBetweenLooks : kLongestNap));
}

void Manager::begin(Membership as, bool asked_for) {
  call_ = std::make_unique<Call>(Call{std::move(as), asked_for});
  if (asked_for) verdict_ = {kInProgress};
  if (started_) send();
}

void Manager::send() {
  const std::string& url = call_->as.site.url;
  log_.info("Contacting the account manager at {}", url);
  std::string request = write_request(call_->as, daemon_(), projects_, engine_, data_dir_);
  trail_.keep_as(kRequestFile, std::make_shared<const std::string>(request));
  call_->host_id = projects_.host().info().cpid;
  call_->exchange = projects_.http().start(
      {.url = url + "rpc.php", .post = std::move(request), .body_limit = kLargestReply},
      [this](const HttpResponse& response) { answered(response); });
}

void Manager::answered(const HttpResponse& response) {
  const std::unique_ptr<Call> call = std::move(call_);
  trail_.keep_as(kReplyFile, std::make_shared<const std::string>(response.body));
  const auto reply = vet_answer(response, call->as, projects_);
  Verdict verdict = reply ? apply(*call, *reply) : reply.error();
  for (const std::string& message : verdict.messages) log_.info("The account manager says: {}", message);
  for (const std::string& fault : verdict.faults) log_.notice("{}", fault);
  if (verdict.error_number != 0) back_off(*call, verdict);
  if (call->asked_for) verdict_ = std::move(verdict);
  reconsider();
  projects_.reconsider();
}

Verdict Manager::apply(const Call& call, const Reply& reply) {
  Membership next = call.as;
  next.take(reply);
  next.previous_host_id = call.host_id;
  // No project is managed before the files say by whom. After a crash in between, the call is made again.
  next.next_call = {};
  if (next.site != membership_.site || next.credentials != membership_.credentials) {
    if (const Result<> saved = save_membership(data_dir_, next, membership_); !saved)
      return {kCannotWrite, saved.error().message};
  }
  log_.info("{} the account manager {}", membership_.in_use() ? "Synchronised with" : "Joined", next.name());
  membership_ = std::move(next);
  trouble_.clear();
  failures_ = 0;
  password_refused_ = false;
  call_again_in(reply.repeat);
  tell_projects();

  Verdict verdict{.messages = reply.messages, .faults = apply_orders(reply, projects_)};
  for (const Result<>& step :
       {apply_preferences(reply, membership_.site.url, projects_, data_dir_, loop_.now()),
        save_membership(data_dir_, membership_, membership_)}) {
    if (!step)
      verdict.faults.push_back("The account manager's reply is not all saved: " + step.error().message);
  }
  return verdict;
}

void Manager::back_off(const Call& call, const Verdict& verdict) {
  if (!membership_.in_use() || call.as.credentials != membership_.credentials)
    return log_.notice("Cannot join the account manager at {}: {}", call.as.site.url, verdict.error);
  trouble_ = verdict.error;
  if (!call.asked_for && verdict.error_number == kWrongPassword) password_refused_ = true;
  tell_projects();
  const Seconds wait = protocol::manager_backoff(++failures_);
  call_again_in(wait);
  log_.notice("Cannot synchronise with {}: {}; next try in {}", membership_.name(), trouble_,
              to_string(wait));
}

void Manager::call_again_in(Seconds wait) {
  membership_.next_call = loop_.now() + wait;
  due_ = loop_.uptime() + wait;
  reconsider();
}

void Manager::tell_projects() {
  projects_.set_manager({membership_.site.url, membership_.switches.dynamic, membership_.user_name,
                         membership_.team_name, membership_.keywords, password_refused_});
}

}  // namespace stoker::client::manager
