// A batch as the engine knows it: its app, and that app's versions.
#pragma once

#include <map>
#include <memory>

#include "client/batch/app.h"
#include "client/batch/groups.h"
#include "client/batch/stamps.h"
#include "client/batch/tables.h"
#include "client/engine/engine.h"
#include "client/loop/lifeline.h"

namespace stoker::client {

struct BatchOffer {
  BatchId id{};
  BatchRequest request;
  std::string command;  ///< Equal for batches that run the same thing in the same way.
  ProjectId project{};
  AppId app{};
  std::string app_name;
  std::map<VersionId, Path> programs;

  std::string owner;  ///< The store's name, as folder_owners.h has it.
  bool cancelled = false;
  int failures = 0;
  std::map<std::string, Stamp> changed_files;  ///< Those that have changed since it was submitted, by word.
};

/// Two batches share what the scheduler has learnt only if they run the same thing in the same way.
[[nodiscard]] std::string command_of(const BatchRequest& request);

[[nodiscard]] GroupMember as_group_member(const BatchRequest& request);

/// Tells the engine of the versions, and adds them to the offer and to the store.
[[nodiscard]] Result<> offer_versions(BatchOffer& offer, const LocalApp& app,
                                      const std::string& program_stamp, Engine& engine, LocalTables& tables);

}  // namespace stoker::client
