#include "client/project/scheduler_rpc.h"

#include <algorithm>
#include <random>

#include "client/protocol/backoff.h"
#include "client/protocol/web.h"

namespace stoker::client::remote {
namespace {

constexpr int kFailuresBeforeMasterPage = 10;
constexpr int kMasterFailuresBeforeDailyTries = 3;
constexpr std::size_t kShortestRealKey = 16;  // Real ones have 32 characters or more.
/// Even for a server that asks for no delay.
constexpr Seconds kLeastDelay{1};
constexpr Seconds kLongestSilence = std::chrono::years{1};

}  // namespace

void SchedulerRpc::restore() {
  const ProjectState& state = project_.state;
  if (!state.next_contact) return;
  const Seconds asked = std::clamp<Seconds>(*state.next_contact - state.last_contact, {}, kLongestSilence);
  next_contact_ =
      project_.loop.uptime() + std::clamp<Seconds>(*state.next_contact - project_.loop.now(), {}, asked);
}

bool SchedulerRpc::knows_schedulers() const {
  return !project_.state.scheduler_urls.empty() && !project_.state.needs_master_page;
}

void SchedulerRpc::read_master_page() {
  visit_ = std::make_unique<Visit>();
  get_master_page();
}

Trail::Text SchedulerRpc::keep(Trail::Part part, std::string text) {
  auto kept = std::make_shared<const std::string>(std::move(text));
  project_.trail.keep(project_.folder_name, part, kept);
  return kept;
}

void SchedulerRpc::get_master_page() {
  visit_->exchange =
      project_.http.start({.url = project_.account.master_url}, [this](const HttpResponse& response) {
        if (response.shortage != Shortage::kNone)
          return project_.engine.shortages().wait(response.error(),
                                                  visit_->lifeline.guard([this] { get_master_page(); }));
        visit_.reset();
        keep(Trail::Part::kMasterPage, response.body);
        project_.state.needs_master_page = false;
        auto urls = protocol::read_scheduler_urls(response.body);
        if (!response.ok()) return master_page_failed(response.problem);
        if (urls.empty())
          return master_page_failed("it names no scheduler; check that this is the project's URL");
        // A project lists several to spread its load.
        std::ranges::shuffle(urls, std::random_device{});
        project_.state.scheduler_urls = std::move(urls);
        project_.state.master_failures = 0;
        project_.save_state();
      });
}

void SchedulerRpc::master_page_failed(std::string_view why) {
  ProjectState& state = project_.state;
  if (state.request_reason == RequestReason::kUserAsked) state.request_reason = RequestReason::kFirstContact;
  back_off();
  // With schedulers from an earlier visit, a web site that is down must not hold reports back for a day.
  if (++state.master_failures >= kMasterFailuresBeforeDailyTries && state.scheduler_urls.empty())
    rest_for(std::chrono::days{1});
  trouble_ = fmt::format("cannot use the page {}: {}", project_.account.master_url, why);
  project_.log.notice("Contact failed: {}; next try in {}", trouble_, to_string(wait()));
  project_.save_state();
}

void SchedulerRpc::send(const protocol::SchedulerRequest& request, OnReply on_reply) {
  visit_ = std::make_unique<Visit>();
  visit_->request = keep(Trail::Part::kRequest, protocol::write_request(request));
  visit_->has_reports = !request.reports.empty();
  visit_->on_reply = std::move(on_reply);
  project_.records.when_saved(visit_->lifeline.guard([this] { post(0); }));
}

void SchedulerRpc::post(std::size_t scheduler) {
  const std::string url = project_.state.scheduler_urls[scheduler];
  const auto done = [this, scheduler, url](HttpResponse response) {
    const Lifeline& lifeline = visit_->lifeline;
    // Also a bad answer or none, lest an earlier one pass for it.
    const Trail::Text text = keep(Trail::Part::kReply, std::move(response.body));
    if (response.ok()) {
      project_.loop.in_background(
          [text] { return protocol::read_reply(*text); },
          lifeline.guard([this, url](Result<protocol::Reply> reply) { answered(std::move(reply), url); }));
    } else if (response.shortage != Shortage::kNone) {
      project_.engine.shortages().wait(response.error(),
                                       lifeline.guard([this, scheduler] { post(scheduler); }));
    } else if (scheduler + 1 < project_.state.scheduler_urls.size()) {
      post(scheduler + 1);
    } else {
      answered(fail(response.error()), url);
    }
  };
  visit_->exchange =
      project_.http.start({.url = url, .post = *visit_->request, .body_limit = kLargestReply}, done);
}

void SchedulerRpc::answered(Result<protocol::Reply> reply, const std::string& scheduler_url) {
  const std::unique_ptr<Visit> visit = std::move(visit_);
  if (!reply) return request_failed(reply.error().message, {});
  log_messages(*reply);
  if (reply->project_is_down) return request_failed("the project is down", reply->request_delay);
  for (const std::string& part : reply->dropped)
    project_.log.info("A part of the reply is unreadable: {}", part);
  take_delays(*reply, *visit);
  visit->on_reply(*reply, scheduler_url);
}

void SchedulerRpc::log_messages(protocol::Reply& reply) {
  trouble_.clear();
  for (protocol::Message& message : reply.messages) {
    // Any local user can read the log, and people post it in forums.
    if (const std::string& key = project_.account.key; key.size() >= kShortestRealKey) {
      message.text = replace_all(message.text, key, "(account key)");
    }
    message.notice ? project_.log.notice("{}", message.text) : project_.log.info("{}", message.text);
    if (message.notice) trouble_ = message.text;
  }
}

void SchedulerRpc::take_delays(const protocol::Reply& reply, const Visit& visit) {
  ProjectState& state = project_.state;
  if (!visit.reason_renewed) state.request_reason = RequestReason::kNone;
  end_rest();
  rest_for(std::max(reply.request_delay, kLeastDelay));
  // Otherwise reports that are due and never taken would be sent again every second.
  if (visit.has_reports && reply.acks.empty()) {
    back_off();
  } else {
    state.failures = 0;
  }
  state.last_contact = project_.loop.now();
  state.next_contact.reset();
  next_contact_.reset();
  if (!reply.next_contact) return;
  const Seconds silence = std::min(*reply.next_contact, kLongestSilence);
  state.next_contact = state.last_contact + silence;
  next_contact_ = project_.loop.uptime() + silence;
}

void SchedulerRpc::request_failed(std::string_view why, Seconds at_least) {
  ProjectState& state = project_.state;
  // The user's wish overrides the waits once, and not for ever.
  if (state.request_reason == RequestReason::kUserAsked) state.request_reason = RequestReason::kWork;
  back_off();
  rest_for(at_least);
  if (state.failures % kFailuresBeforeMasterPage == 0) state.needs_master_page = true;
  trouble_ = why;
  project_.log.info("Contact failed: {}; next try in {}", why, to_string(wait()));
  project_.save_state();
}

void SchedulerRpc::note_reason(RequestReason reason) {
  RequestReason& pending = project_.state.request_reason;
  const bool urgent = reason == RequestReason::kUserAsked ||
                      (reason == RequestReason::kManagerAsked && pending != RequestReason::kUserAsked);
  if (pending == RequestReason::kNone || urgent) pending = reason;
  if (visit_) visit_->reason_renewed = true;
  project_.save_state();
}

void SchedulerRpc::rest_for(Seconds span) {
  resting_until_ = std::max(resting_until_, project_.loop.uptime() + span);
}

void SchedulerRpc::back_off() { rest_for(protocol::scheduler_backoff(++project_.state.failures)); }

Seconds SchedulerRpc::wait() const { return std::max(Seconds{}, resting_until_ - project_.loop.uptime()); }

std::optional<Seconds> SchedulerRpc::next_contact_in() const {
  if (!next_contact_) return std::nullopt;
  return std::max(Seconds{}, *next_contact_ - project_.loop.uptime());
}

}  // namespace stoker::client::remote
