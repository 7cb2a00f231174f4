#include "client/cli/report_json.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace stoker::client {
namespace {

enum class KeyType { kText, kNumber, kFlag, kTexts, kCounts, kRecord, kRecords };

struct JsonKey {
  std::string_view name;  ///< Also that of the element.
  KeyType type = KeyType::kText;
  std::vector<JsonKey> inner;
};
using JsonKeys = std::vector<JsonKey>;

/// Keys of one type, separated by spaces.
JsonKeys keys(KeyType type, std::string_view names, const JsonKeys& inner = {}) {
  JsonKeys made;
  for (const std::string_view name : split(names, ' ')) made.push_back({name, type, inner});
  return made;
}

JsonKeys operator+(JsonKeys first, const JsonKeys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

JsonKeys batch_keys() {
  using enum KeyType;
  return keys(kText, "name out state") + keys(kFlag, "ended") +
         keys(kNumber, "submitted seconds_left total done failed cancelled running waiting paused held");
}

JsonKeys ended_task_keys() {
  using enum KeyType;
  return keys(kNumber, "id") +
         keys(kText, "name project project_url app batch outcome message card_name setting") +
         keys(kTexts, "cards") +
         keys(kNumber,
              "exit_status started ended run_seconds cpu_seconds at_once mps_percent tuning_gain "
              "peak_memory_bytes energy_joules") +
         keys(kFlag, "energy_estimated has_stderr");
}

JsonKeys sum_keys() {
  using enum KeyType;
  return keys(kNumber,
              "tasks done failed aborted run_seconds seconds_per_task credit busy_share energy_joules "
              "joules_per_task idle_energy_joules tuning_gain") +
         keys(kFlag, "credit_estimated energy_estimated");
}

JsonKeys keys_of(ReportKind kind) {
  using enum KeyType;
  switch (kind) {
    case ReportKind::kTasks:
      return keys(kRecords, "tasks",
                  keys(kText, "name project app state") +
                      keys(kNumber, "fraction_done run_seconds seconds_left deadline exit_status pid slot") +
                      keys(kTexts, "cards"));
    case ReportKind::kProjects:
      return keys(kRecords, "projects",
                  keys(kText, "name url user message") +
                      keys(kFlag, "paused no_new_work detach_when_done managed") +
                      keys(kNumber, "resource_share user_credit host_credit last_contact wait_seconds") +
                      keys(kCounts, "task_counts"));
    case ReportKind::kTransfers:
      return keys(kRecords, "transfers",
                  keys(kText, "name project direction state") +
                      keys(kNumber, "size_bytes moved_bytes bytes_per_second failures wait_seconds"));
    case ReportKind::kControl:
      return keys(kRecords, "targets",
                  keys(kText, "kind name") + keys(kNumber, "until") +
                      keys(kRecords, "tasks",
                           keys(kText, "name") + keys(kNumber, "lost_seconds") + keys(kFlag, "parks"))) +
             keys(kTexts, "still_paused");
    case ReportKind::kMessage:
      return keys(kNumber, "number time") + keys(kText, "project text") + keys(kFlag, "notice");
    case ReportKind::kHistory:
      return keys(kNumber, "total oldest energy_joules") + keys(kFlag, "energy_estimated") +
             keys(kRecords, "tasks", ended_task_keys());
    case ReportKind::kEndedTask: return ended_task_keys();
    case ReportKind::kEndedTaskInFull:
      return ended_task_keys() + keys(kNumber, "namesakes") + keys(kText, "stderr");
    case ReportKind::kStats:
      return keys(kRecords, "rows", keys(kText, "day card card_name project app") + sum_keys()) +
             keys(kRecord, "total", sum_keys());
    case ReportKind::kLog: return keys(kRecords, "messages", keys_of(ReportKind::kMessage));
    case ReportKind::kBatches: return keys(kRecords, "batches", batch_keys());
    case ReportKind::kBatch:
      return batch_keys() +
             keys(kRecords, "tasks",
                  keys(kText, "name") + keys(kNumber, "fraction_done run_seconds") + keys(kTexts, "cards")) +
             keys(kRecords, "failures", keys(kText, "name message ran_on"));
    case ReportKind::kBatchOrder: return keys(kText, "name") + keys(kNumber, "tasks");
    case ReportKind::kBuffer:
      return keys(kNumber, "min_seconds extra_seconds") + keys(kText, "file") +
             keys(kNumber, "stock_until tasks_due_earlier first_deadline") +
             keys(kRecords, "queued", keys(kText, "name") + keys(kNumber, "seconds") + keys(kFlag, "enough"));
    case ReportKind::kRetried: return keys(kTexts, "retried");
    case ReportKind::kHooks: return keys(kRecords, "hooks", keys(kText, "command failure"));
    case ReportKind::kManager:
      return keys(kText, "url name user team trouble") + keys(kFlag, "joined dynamic in_contact") +
             keys(kNumber, "next_contact") + keys(kTexts, "projects messages faults");
    case ReportKind::kStatus: break;
  }
  return keys(kText, "version data_dir unconfined") +
         keys(kRecord, "computing gpus network",
              keys(kText, "mode reason") + keys(kFlag, "paused draining") + keys(kNumber, "until")) +
         keys(kRecord, "user_idle", keys(kText, "source") + keys(kNumber, "seconds")) +
         keys(
             kRecords, "cards",
             keys(kText, "id name pci cause reason meaning pause") +
                 keys(kNumber, "temperature_celsius power_watts utilisation memory_bytes free_memory_bytes") +
                 keys(kRecords, "details", keys(kText, "about cause text"))) +
         keys_of(ReportKind::kTasks) + keys_of(ReportKind::kProjects) +
         keys(kRecords, "notices", keys_of(ReportKind::kMessage));
}

nlohmann::ordered_json record_json(const xml::Element& record, const JsonKeys& wanted);

nlohmann::ordered_json value_json(const xml::Element& record, const JsonKey& key) {
  using Value = nlohmann::ordered_json;
  if (key.type == KeyType::kFlag) return record.flag_of(key.name);
  if (key.type == KeyType::kTexts || key.type == KeyType::kRecords) {
    Value list = Value::array();
    for (const xml::Element* item : record.find_all(key.name)) {
      list.push_back(key.type == KeyType::kTexts ? Value(item->text) : record_json(*item, key.inner));
    }
    return list;
  }
  const xml::Element* field = record.find(key.name);
  if (field == nullptr) return nullptr;
  if (key.type == KeyType::kText) return field->text;
  if (key.type == KeyType::kRecord) return record_json(*field, key.inner);
  if (key.type == KeyType::kCounts) {
    Value counts = Value::object();
    for (const xml::Element& count : field->children)
      counts[count.name] = parse_integer(count.text).value_or(0);
    return counts;
  }
  if (const auto whole = parse_integer(field->text)) return *whole;
  const auto real = parse_real(field->text);
  return real ? Value(*real) : Value();
}

nlohmann::ordered_json record_json(const xml::Element& record, const JsonKeys& wanted) {
  auto object = nlohmann::ordered_json::object();
  for (const JsonKey& key : wanted) object[std::string{key.name}] = value_json(record, key);
  return object;
}

}  // namespace

std::string report_json(ReportKind kind, const xml::Element& report, bool one_line) {
  return record_json(report, keys_of(kind)).dump(one_line ? -1 : 2) + "\n";
}

}  // namespace stoker::client
