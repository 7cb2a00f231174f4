#include "client/tuning/tuning_rpc.h"

#include "base/xml/writer.h"
#include "sched/study_model.h"

namespace stoker::client::tuning {
namespace {

xml::Writer& open_sharing(xml::Writer& out, std::string_view name, const sched::Sharing& sharing) {
  return out.open(name).add("at_once", sharing.at_once).add("mps_percent", sharing.mps_percent);
}

void add_tuning_report(xml::Writer& out, const sched::TuningReport& report) {
  out.open("tuning").add("key", report.key).add("app", report.app).add("model", report.model);
  out.add("card_name", sched::card_name_in(report.model));
  out.add("driver", report.driver).add("updated", to_unix(report.updated)).flag("settled", report.settled);
  open_sharing(out, "chosen", report.chosen).close();
  if (report.on_trial) open_sharing(out, "on_trial", *report.on_trial).close();
  if (report.gain) out.add("gain", *report.gain);
  out.add("why", report.why);
  for (const sched::TrialReport& trial : report.trials) {
    open_sharing(out, "trials", trial.sharing);
    if (trial.speed) out.add("speed", *trial.speed);
    out.add("error", trial.error).add("samples", trial.samples);
    if (!trial.failure.empty()) out.add("failure", trial.failure);
    out.close();
  }
  out.close();
}

sched::Sharing read_sharing(const xml::Element& element) {
  return {static_cast<int>(element.integer_of("at_once").value_or(1)),
          static_cast<int>(element.integer_of("mps_percent").value_or(0))};
}

sched::TuningReport read_tuning_report(const xml::Element& element) {
  sched::TuningReport report{.key = element.text_of("key"),
                             .app = element.text_of("app"),
                             .model = element.text_of("model"),
                             .driver = element.text_of("driver"),
                             .updated = from_unix(element.real_of("updated").value_or(0)),
                             .settled = element.flag_of("settled"),
                             .gain = element.real_of("gain"),
                             .why = element.text_of("why")};
  if (const xml::Element* chosen = element.find("chosen")) report.chosen = read_sharing(*chosen);
  if (const xml::Element* on_trial = element.find("on_trial")) report.on_trial = read_sharing(*on_trial);
  for (const xml::Element* trial : element.find_all("trials")) {
    report.trials.push_back({.sharing = read_sharing(*trial),
                             .speed = trial->real_of("speed"),
                             .error = trial->real_of("error").value_or(0),
                             .samples = static_cast<int>(trial->integer_of("samples").value_or(0)),
                             .failure = trial->text_of("failure")});
  }
  return report;
}

}  // namespace

void add_operations(rpc::Server& server, Engine& engine, DaemonMemory& memory) {
  server.add("stoker_tuning", rpc::Access::kLocal, [&engine](const rpc::Call&) -> Result<std::string> {
    xml::Writer out{"stoker_report"};
    for (const sched::TuningReport& report : engine.scheduler().tuning()) add_tuning_report(out, report);
    return out.finish();
  });
  server.add("stoker_forget_tuning", rpc::Access::kPassword, [&engine, &memory](const rpc::Call& request) {
    for (const xml::Element* key : request.operation.find_all("key"))
      engine.scheduler().forget_tuning(key->text);
    engine.reconsider();
    return memory.save().map([] { return std::string{rpc::kSuccess}; });
  });
}

std::vector<sched::TuningReport> read_reports(const xml::Element& reply) {
  std::vector<sched::TuningReport> reports;
  for (const xml::Element* element : reply.find_all("tuning"))
    reports.push_back(read_tuning_report(*element));
  return reports;
}

}  // namespace stoker::client::tuning
