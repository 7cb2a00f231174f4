#include "sched/policy/leftovers.h"

namespace stoker::sched::policy {

void forget_version(World& world, VersionId id) {
  world.statistics.forget(id);
  world.breaker.forget(id);
  world.card_checks.forget(id);
  world.strays.forget(id);
  world.parking_history.forget(id);
  world.studies.forget_version(id);
}

void forget_project(World& world, ProjectId id) {
  world.shares.close_account(id);
  world.fetch_history.forget(id);
}

std::set<VersionId> leftover_versions(const World& world) {
  std::set<VersionId> ids = world.statistics.versions();
  ids.merge(world.breaker.versions());
  ids.merge(world.card_checks.versions());
  for (const auto& [id, version] : world.catalog.versions()) ids.erase(id);
  for (const auto& [id, process] : world.bookings.processes()) ids.erase(process.version);
  return ids;
}

std::set<ProjectId> leftover_projects(const World& world) {
  std::set<ProjectId> ids = world.shares.projects();
  ids.merge(world.fetch_history.projects());
  for (const auto& [id, project] : world.catalog.projects()) ids.erase(id);
  return ids;
}

}  // namespace stoker::sched::policy
