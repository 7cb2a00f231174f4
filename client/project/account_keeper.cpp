#include "client/project/account_keeper.h"

#include <algorithm>

#include "client/project/host_record.h"
#include "client/protocol/signature.h"
#include "client/protocol/url.h"

namespace stoker::client::remote {

void AccountKeeper::add_to(protocol::SchedulerRequest& request) {
  ProjectState& state = project_.state;
  request.account_key = project_.account.key;
  request.host_id = state.host_id;
  request.sequence_number = state.sequence_number++;
  request.code_sign_key = state.code_sign_key;
  request.keywords = project_.manager.keywords;
  request.no_work = state.no_new_work || state.suspended || !state.moving_to.empty();
  request.platforms = {std::string{project_.anonymous ? "anonymous" : protocol::primary_platform()}};
  if (!project_.anonymous)
    std::ranges::copy(project_.settings.alt_platforms, std::back_inserter(request.platforms));
}

void AccountKeeper::take(const protocol::Reply& reply) {
  take_identity(reply);
  take_account(reply);
  take_flags(reply);
}

void AccountKeeper::take_identity(const protocol::Reply& reply) {
  ProjectState& state = project_.state;
  if (reply.host_id) {
    // The server takes this host for a copy of another.
    if (state.host_id != 0 && state.host_id != *reply.host_id) project_.host.renew_identity();
    state.host_id = *reply.host_id;
    state.sequence_number = 0;
  }
  const protocol::Profile before = state.profile;
  update_profile(state.profile, reply);
  if (project_.account_is_managers()) {
    state.profile.user_total_credit = before.user_total_credit;
    state.profile.user_average_credit = before.user_average_credit;
  }
  if (const auto key =
          protocol::next_key(state.code_sign_key, reply.code_sign_key, reply.code_sign_key_signature)) {
    state.code_sign_key = *key;
  } else {
    project_.log.notice("Warning: {}", key.error().message);
  }
}

void AccountKeeper::take_account(const protocol::Reply& reply) {
  protocol::Account& account = project_.account;
  const std::string url = protocol::url_after_reply(account.master_url, reply.master_url);
  if (protocol::escaped_url(url) == project_.folder_name) {
    // The schedulers may have gone over to https too.
    if (std::exchange(account.master_url, url) != url) project_.state.needs_master_page = true;
  } else if (std::exchange(project_.state.moving_to, url) != url) {
    project_.log.notice("The project has moved to {}; Stoker follows once the tasks it holds are reported",
                        url);
  }
  if (!project_.state.profile.project_name.empty())
    account.project_name = project_.state.profile.project_name;
  if (reply.project_preferences) account.project_preferences = *reply.project_preferences;
  if (reply.gui_urls) account.gui_urls = *reply.gui_urls;
  save_account();
}

void AccountKeeper::replace_key(std::string key) {
  project_.account.key = std::move(key);
  save_account();
}

void AccountKeeper::save_account() {
  const protocol::Account& account = project_.account;
  // The file may be BOINC's, and the name is in the store.
  on_disk_.project_name = account.project_name;
  if (account == on_disk_) return;
  // Rare enough to wait for the disk on the loop, where it cannot race with a detach.
  const Path file = project_.data_dir / protocol::account_file_name(account.master_url);
  if (const auto written = replace_file(file, write_account(account), 0600); !written) {
    return project_.log.notice("{}; it is tried again after the next request", written.error().message);
  }
  on_disk_ = account;
}

void AccountKeeper::take_flags(const protocol::Reply& reply) {
  ProjectState& state = project_.state;
  state.no_apps_for = reply.no_apps_for;
  if (reply.project_files) state.project_files = *reply.project_files;
  if (reply.ended && !state.ended) project_.log.notice("The project has ended, and can be detached");
  state.ended = reply.ended;
  state.send_full_workload = state.send_full_workload || reply.send_full_workload;
  state.non_cpu_intensive = reply.non_cpu_intensive;
  state.strict_memory_bound = reply.strict_memory_bound;
}

}  // namespace stoker::client::remote
