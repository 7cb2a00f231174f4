#include "client/batch/offers.h"

#include "base/text.h"
#include "client/batch/plan.h"

namespace stoker::client {
namespace {

/// The arguments as typed, so that all points of a sweep are one version.
std::string arguments_digest(const BatchRequest& request) {
  std::vector<std::string> parts = request.arguments;
  if (request.sweep) parts.push_back(request.sweep->folder);
  for (const auto& [name, value] : request.terms.environment) parts.insert(parts.end(), {name, value});
  return digest_of(parts);
}

sched::AppVersion for_scheduler(const LocalVersion& own, const BatchRequest& request,
                                const std::string& program_stamp) {
  return {.plan_class = own.plan_class,
          .tuning_key = digest_of({own.program, program_stamp, own.plan_class.name, request.classes_file,
                                   arguments_digest(request)}),
          .per_card = own.plan_class.api == sched::Api::kNone ? std::nullopt : request.per_card,
          .isolate = request.isolate || request.sweep};
}

}  // namespace

std::string command_of(const BatchRequest& request) {
  return digest_of({request.program, request.class_name, request.classes_file,
                    std::to_string(request.gpus.value_or(0)), arguments_digest(request)});
}

GroupMember as_group_member(const BatchRequest& request) {
  const TaskTerms& terms = request.terms;
  return {request.group, request.per_card,
          fmt::format("{} {} {} {}", request.isolate, join(terms.cards, ","),
                      terms.video_memory.value_or(Bytes{}).count, terms.cpus.value_or(0))};
}

Result<> offer_versions(BatchOffer& offer, const LocalApp& app, const std::string& program_stamp,
                        Engine& engine, LocalTables& tables) {
  const BatchRequest& request = offer.request;
  offer.command = command_of(request);
  offer.app_name = app.name;
  const std::string app_key =
      request.group == 0 ? offer.command : digest_of({offer.command, std::to_string(request.group)});
  for (const LocalVersion& own : app.versions) {
    sched::AppVersion facts = for_scheduler(own, request, program_stamp);
    facts.project = offer.project;
    facts.app_name = app.name;
    const auto version =
        engine.put_version(digest_of({app_key, own.program, own.plan_class.name}), facts, app_key);
    STOKER_TRY(version);
    offer.app = version->app;
    offer.programs[version->id] = own.program;
  }
  for (const auto& [version, program] : offer.programs) STOKER_TRY(tables.add_version(offer.id, version));
  return {};
}

}  // namespace stoker::client
