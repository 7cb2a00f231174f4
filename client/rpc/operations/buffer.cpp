// `stoker_buffer` and `stoker_set_buffer`: how much work is kept here.
#include "client/rpc/operations/operations.h"
#include "client/rpc/operations/stock.h"
#include "client/settings/edit.h"

namespace stoker::client::operations {
namespace {

constexpr Seconds kOneDay = std::chrono::days{1};
constexpr int kMostBufferDays = 365;

void write_tasks_due_before(xml::Writer& out, const Parts& parts, Time end) {
  std::size_t count = 0;
  Time first = end;
  for (const ProjectRef& project : parts.work.projects()) {
    project.source->each_task([&](const TaskInfo& task) {
      if (task.deadline <= Time{} || task.deadline >= end) return;
      ++count;
      first = std::min(first, task.deadline);
    });
  }
  out.add("tasks_due_earlier", count);
  if (count > 0) protocol::encode(out, "first_deadline", first);
}

std::string buffer_report(Parts& parts, const Stock& stock) {
  const Settings& settings = parts.governor.settings();
  xml::Writer out{"stoker_report"};
  protocol::encode(out, "min_seconds", settings.preferences.work_buf_min_days * kOneDay);
  protocol::encode(out, "extra_seconds", settings.preferences.work_buf_additional_days * kOneDay);
  auto origin = settings.origin_of_preference("work_buf_min_days");
  if (!origin) origin = settings.origin_of_preference("work_buf_additional_days");
  if (origin) out.add("file", origin->file);
  if (const auto until = stock.until()) {
    protocol::encode(out, "stock_until", *until);
    write_tasks_due_before(out, parts, *until);
  }
  for (const sched::Supply& supply : parts.engine.scheduler().supplies(parts.loop.moment())) {
    out.open("queued")
        .add("name", supply.name)
        .add("seconds", supply.queued.count())
        .flag("enough", supply.enough)
        .close();
  }
  parts.engine.reconsider();
  return out.finish();
}

Result<> set_preferred_buffer(Parts& parts, const xml::Element& arguments) {
  ElementValues values;
  for (const auto& [argument, preference] :
       {std::pair{"min_seconds", "work_buf_min_days"}, {"extra_seconds", "work_buf_additional_days"}}) {
    if (arguments.flag_of("clear")) values[preference] = std::nullopt;
    if (arguments.find(argument) == nullptr) continue;
    const double days = Seconds{arguments.real_of(argument).value_or(-1)} / kOneDay;
    if (days < 0 || days > kMostBufferDays)
      return fail("the work buffer must be from 0 to {} days", kMostBufferDays);
    values[preference] = fmt::format("{:.6f}", days);
  }
  if (values.empty()) return {};
  STOKER_TRY(edit_settings_file(parts.data_dir / "global_prefs_override.xml", "global_preferences", values));
  parts.governor.reload();
  for (const auto& [name, value] : values) {
    const auto origin = parts.governor.settings().origin_of_preference(name);
    const config::Preferences& now = parts.governor.settings().preferences;
    const double days = name == "work_buf_min_days" ? now.work_buf_min_days : now.work_buf_additional_days;
    if (value ? parse_real(*value) == days : !origin || origin->file != "global_prefs_override.xml") continue;
    return fail(
        "global_prefs_override.xml is changed, but a mistake in it keeps that from counting; `stoker config "
        "show` lists it");
  }
  return {};
}

Result<> set_stock(Parts& parts, Stock& stock, const xml::Element& arguments) {
  if (arguments.find("stock_seconds") == nullptr) return {};
  STOKER_TRY(stock.last_for(Seconds{arguments.real_of("stock_seconds").value_or(-1)}));
  if (!stock.until()) return {};
  // The user is about to leave, and cannot wait out a back-off.
  for (const auto& project : parts.projects.all())
    parts.engine.scheduler().clear_fetch_backoff(project->context().id);
  parts.projects.reconsider();
  return {};
}

}  // namespace

void add_buffer_operations(rpc::Server& server, Parts& parts, Stock& stock) {
  server.add("stoker_buffer", rpc::Access::kLocal,
             [&](const rpc::Call&) -> Result<std::string> { return buffer_report(parts, stock); });
  server.add("stoker_set_buffer", rpc::Access::kPassword,
             [&](const rpc::Call& request) -> Result<std::string> {
               STOKER_TRY(set_preferred_buffer(parts, request.operation));
               STOKER_TRY(set_stock(parts, stock, request.operation));
               return buffer_report(parts, stock);
             });
}

}  // namespace stoker::client::operations
