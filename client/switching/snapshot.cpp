#include "client/switching/snapshot.h"

#include <algorithm>

#include "config/app_info.h"

namespace stoker::client::switching {

std::string trickle_file_name(const protocol::Trickle& trickle) {
  return fmt::format("trickle_up_{}_{}.xml", trickle.task, trickle.time);
}

Programs::Programs(const ProjectSnapshot& project, const Path& folder)
    : project_(project), anonymous_(config::has_app_info(folder)) {
  if (!anonymous_) return;
  const config::AppInfo own = config::load_app_info(folder / "app_info.xml");
  own_files_.insert(own.files.begin(), own.files.end());
  for (const config::AppInfo::Version& version : own.versions) {
    const protocol::AppVersion info{
        .app_name = version.app_name,
        .number = version.number,
        .platform = version.platform.empty() ? std::string{protocol::primary_platform()} : version.platform,
        .plan_class = version.plan_class,
        .file_prefix = version.file_prefix};
    own_versions_[version_key(info)].info = info;
  }
}

const protocol::AppVersion* Programs::version_for(const remote::ProjectTask& task) const {
  const remote::RemoteVersions& versions = anonymous_ ? own_versions_ : project_.versions;
  const auto key = remote::choose_version(versions, task.workunit.app_name, task.order, anonymous_);
  return key ? &versions.at(*key).info : nullptr;
}

Result<> Programs::check_files(const remote::ProjectTask& task) const {
  std::vector<protocol::FileRef> refs = task.workunit.inputs;
  refs.insert(refs.end(), task.order.outputs.begin(), task.order.outputs.end());
  if (const protocol::AppVersion* version = version_for(task)) {
    refs.insert(refs.end(), version->files.begin(), version->files.end());
  }
  for (const protocol::FileRef& ref : refs) {
    if (!protocol::is_safe_open_name(ref.name_in_slot())) {
      return fail("\"{}\" is not allowed as a file name", ref.name_in_slot());
    }
    if (!project_.files.contains(ref.file) && !own_files_.contains(ref.file)) {
      return fail("there is no record of its file {}", ref.file);
    }
  }
  return {};
}

}  // namespace stoker::client::switching
