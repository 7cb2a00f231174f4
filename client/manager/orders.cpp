#include "client/manager/orders.h"

#include <algorithm>

#include "base/digest.h"
#include "client/protocol/boinc.h"
#include "client/protocol/signature.h"
#include "client/protocol/url.h"

namespace stoker::client::manager {
namespace {

using remote::Project;
using remote::ProjectState;

/// Never by its name. A manager may still list the URL from which a project has moved.
Project* attached_at(const remote::Projects& projects, const std::string& url) {
  const auto is_it = [&](const std::string& own) { return protocol::same_project(own, url); };
  for (const auto& project : projects.all()) {
    if (is_it(project->context().account.master_url)) return project.get();
  }
  for (const auto& project : projects.all()) {
    if (std::ranges::any_of(project->context().state.former_urls, is_it)) return project.get();
  }
  return nullptr;
}

/// A weak key changes with the account's password, and so has to be replaced. Any other key is another
/// account's.
void offer_key(Project& project, const std::string& key) {
  const auto is_weak = [](const std::string& one) { return one.find('_') != std::string::npos; };
  const remote::ProjectContext& context = project.context();
  if (key.empty() || key == context.account.key) return;
  if (!is_weak(key) || !is_weak(context.account.key) || !protocol::is_account_key(key))
    return context.log.info("The account manager names another account; the one in use stays");
  project.replace_key(key);
  context.log.info("Took a new account key from the account manager");
}

void abort_unstarted(Project& project) {
  std::vector<std::string> names;
  for (const auto& [name, task] : project.tasks().all()) {
    const auto status = task.id ? project.context().engine.status(*task.id) : std::nullopt;
    if (!task.ending && (!status || !status->slot)) names.push_back(name);
  }
  for (const std::string& name : names)
    project.abort_task(name, boinc::kAbortedByUser, "aborted by the account manager");
}

void steer(Project& project, const Order& order, bool dynamic) {
  project.change_state([&](ProjectState& state) {
    state.management = order.management;
    state.detach_when_done = order.detach_when_done;
    state.no_new_work = order.no_new_work || order.detach_when_done;
    state.suspended = order.suspend.value_or(state.suspended);
    if (!dynamic) return;
    state.profile.user_total_credit = order.user_total_credit;
    state.profile.user_average_credit = order.user_average_credit;
  });
}

Result<> attach_signed(remote::Projects& projects, const Order& order, const Reply& reply) {
  if (!protocol::signature_matches(reply.signing_key, order.signature, md5_hex(order.url)))
    return fail("the account manager's key has not signed that URL");
  if (order.key.empty()) return fail("the account manager has sent no account key");
  const auto project = projects.attach(order.url, order.key);
  STOKER_TRY(project);
  steer(**project, order, reply.switches.dynamic);
  if (!reply.switches.dynamic) return {};
  // The manager takes differences, and may have had this project on this host before.
  (*project)->change_state([&](ProjectState& state) {
    state.effort = order.effort;
    state.tasks_succeeded = order.tasks_succeeded;
    state.tasks_failed = order.tasks_failed;
  });
  return {};
}

Result<> apply_to_attached(remote::Projects& projects, Project& project, const Order& order, bool dynamic) {
  if (order.detach) return project.context().state.management.managed ? projects.detach(project) : Result<>{};
  if (!project.context().state.management.managed)
    project.context().log.info("The account manager steers this project from now on");
  offer_key(project, order.key);
  steer(project, order, dynamic);
  if (order.abort_unstarted) abort_unstarted(project);
  if (order.update) {
    project.rpc().end_rest();
    project.rpc().note_reason(remote::RequestReason::kManagerAsked);
  }
  return {};
}

}  // namespace

std::vector<std::string> apply_orders(const Reply& reply, remote::Projects& projects) {
  std::vector<std::string> faults;
  const auto note = [&](std::string_view verb, std::string_view url, const Result<>& done) {
    if (!done)
      faults.push_back(fmt::format("Cannot {} {}: {}", verb, url.substr(0, 255), done.error().message));
  };
  for (std::size_t index = projects.all().size(); index-- > 0;) {
    Project& project = *projects.all()[index];
    const ProjectState& state = project.context().state;
    if (!state.management.managed || !state.detach_when_done) continue;
    const std::string url = project.context().account.master_url;
    if (project.loaded() && project.tasks().all().empty()) note("detach", url, projects.detach(project));
  }
  for (const Order& order : reply.orders) {
    if (Project* project = attached_at(projects, protocol::canonical_url(order.url).value_or(""))) {
      note("detach", order.url, apply_to_attached(projects, *project, order, reply.switches.dynamic));
    } else if (!order.detach && !order.detach_when_done) {
      note("attach", order.url, attach_signed(projects, order, reply));
    }
  }
  return faults;
}

Result<> apply_preferences(const Reply& reply, const std::string& url, remote::Projects& projects,
                           const Path& data_dir, Time now) {
  const Path file = data_dir / "global_prefs.xml";
  const std::string held = read_file(file).value_or("");
  const std::string offered = protocol::global_preferences_file(reply.preferences, url, url);
  const bool replaces = !reply.preferences.empty() && offered != held &&
                        (reply.switches.dynamic || protocol::preferences_are_newer(offered, held, now));
  const bool moves = !reply.venue.empty() && reply.venue != projects.host().venue();
  if (moves) projects.host().set_venue(reply.venue);
  Result<> written = replaces ? replace_file(file, offered) : Result<>{};
  if (moves || replaces) projects.on_preferences();
  return written;
}

void release_projects(remote::Projects& projects) {
  for (const auto& project : projects.all()) {
    if (project->context().state.management.managed)
      project->change_state([](ProjectState& state) { state.management = {}; });
  }
}

}  // namespace stoker::client::manager
