#include "client/switching/snapshot.h"

#include <algorithm>

#include "config/app_info.h"

namespace stoker::client::switching {

std::string trickle_file_name(const protocol::Trickle& trickle) {
  return fmt::format("trickle_up_{}_{}.xml", trickle.task, trickle.time);
}

Programs::Programs(const ProjectSnapshot& project, const Path& folder)
    : project_(project), anonymous_(path_exists(folder / "app_info.xml")) {
  if (!anonymous_) return;
  const config::AppInfo own = config::load_app_info(folder / "app_info.xml");
  own_files_.insert(own.files.begin(), own.files.end());
  for (const config::AppInfo::Version& version : own.versions) {
    own_versions_.push_back(
        {.app_name = version.app_name,
         .number = version.number,
         .platform = version.platform.empty() ? std::string{protocol::primary_platform()} : version.platform,
         .plan_class = version.plan_class,
         .file_prefix = version.file_prefix});
  }
}

const protocol::AppVersion* Programs::version_for(const remote::Task& task) const {
  const protocol::TaskOrder& order = task.order;
  const std::string key =
      protocol::version_key(task.workunit.app_name, order.platform, order.version_number, order.plan_class);
  if (!anonymous_) {
    const auto version = project_.versions.find(key);
    return version == project_.versions.end() ? nullptr : &version->second.info;
  }
  // The same choice as remote::Catalog::find().
  const protocol::AppVersion* newest = nullptr;
  for (const protocol::AppVersion& version : own_versions_) {
    if (version_key(version) == key) return &version;
    const bool fits = version.app_name == task.workunit.app_name && version.plan_class == order.plan_class;
    if (fits && (newest == nullptr || version.number > newest->number)) newest = &version;
  }
  return newest;
}

Result<> Programs::check_files(const remote::Task& task) const {
  std::vector<protocol::FileRef> refs = task.workunit.inputs;
  refs.insert(refs.end(), task.order.outputs.begin(), task.order.outputs.end());
  if (const protocol::AppVersion* version = version_for(task)) {
    refs.insert(refs.end(), version->files.begin(), version->files.end());
  }
  for (const protocol::FileRef& ref : refs) {
    if (!protocol::is_safe_name(ref.name_in_slot())) {
      return fail("\"{}\" is not allowed as a file name", ref.name_in_slot());
    }
    if (!project_.files.contains(ref.file) && !own_files_.contains(ref.file)) {
      return fail("there is no record of its file {}", ref.file);
    }
  }
  return {};
}

}  // namespace stoker::client::switching
