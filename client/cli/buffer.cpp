// `stoker buffer` and `stoker stock-up`.
#include "client/cli/buffer.h"

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/project_record.h"
#include "client/cli/quantities.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

struct BufferFlags : ReportFlags {
  std::string time;
  std::string extra;
  bool clear = false;
};

std::string stock_lines(const xml::Element& report) {
  if (report.find("stock_until") == nullptr) return "";
  std::string text = fmt::format("Stocking up with work to last until {}.\n", time_in(report, "stock_until"));
  if (const auto due = report.integer_of("tasks_due_earlier"); due > 0) {
    text += fmt::format("{} must be reported before then, the first by {}.\n",
                        count_of(static_cast<std::size_t>(*due), "task"), time_in(report, "first_deadline"));
  }
  return text;
}

/// Whether more work can come.
std::string outlook_lines(rpc::Caller& daemon) {
  const auto projects = find_project_records(daemon, {});
  if (!projects) return fmt::format("No more comes: {}.\n", projects.error().message);
  std::string closed;
  bool some_open = false;
  for (const xml::Element& project : *projects) {
    const std::string name = project.text_of("project_name");
    if (project.flag_of("suspended_via_gui")) {
      closed += fmt::format("{} is suspended; `stoker resume` with its name undoes that.\n", name);
    } else if (project.flag_of("dont_request_more_work")) {
      closed += fmt::format("{} is set to no new tasks; `stoker allow-new-tasks` undoes that.\n", name);
    } else {
      some_open = true;
    }
  }
  if (!some_open) return "No more comes, since no project is asked for work.\n" + closed;
  return "More comes as far as the projects have it, and their deadlines allow. `stoker buffer` shows how\n"
         "much has come, `stoker transfers` what is still downloading, and `stoker why` what holds it up.\n" +
         closed;
}

std::string buffer_text(const xml::Element& report, rpc::Caller& daemon) {
  const std::string file = report.text_of("file");
  const std::string text = fmt::format("Store at least {} of work, and up to an additional {} ({}).\n{}",
                                       span_in(report, "min_seconds"), span_in(report, "extra_seconds"),
                                       file.empty()                 ? "the default"
                                       : file == "global_prefs.xml" ? "from your account's preferences"
                                                                    : "set on this host",
                                       stock_lines(report));
  std::vector<std::vector<std::string>> rows{{"FOR", "WORK HERE"}};
  bool lacking = false;
  for (const xml::Element* one : report.find_all("queued")) {
    const std::string span = one->real_of("seconds") > 0 ? span_in(*one, "seconds") : "none";
    rows.push_back(
        {one->text_of("name"), one->flag_of("enough") ? span + " or more, which is enough" : span});
    lacking = lacking || !one->flag_of("enough");
  }
  return fmt::format("{}\n{}{}", text, format_table(rows), lacking ? "\n" + outlook_lines(daemon) : "");
}

Result<> add_span(xml::Writer& request, std::string_view element, std::string_view flag,
                  const std::string& typed) {
  if (typed.empty()) return {};
  const auto span = parse_real(typed) == 0.0 ? Result<Seconds>{Seconds{}} : read_duration(flag, typed);
  return span.map([&](Seconds length) { request.add(element, length.count()); });
}

Result<int> send_buffer(const BufferFlags& flags, bool stocks) {
  const bool sets = !flags.time.empty() || !flags.extra.empty();
  if (sets && flags.clear) return fail("give a time or {}, not both", stocks ? "--cancel" : "--clear");
  xml::Writer request{sets || flags.clear ? "stoker_set_buffer" : "stoker_buffer"};
  STOKER_TRY(add_span(request, stocks ? "stock_seconds" : "min_seconds", "TIME", flags.time));
  STOKER_TRY(add_span(request, "extra_seconds", "--extra", flags.extra));
  if (flags.clear) stocks ? request.add("stock_seconds", 0) : request.flag("clear");
  auto daemon = flags.connect();
  STOKER_TRY(daemon);
  return fetch_report(*daemon, request.finish()).map([&](const xml::Element& report) {
    print_now(flags.json ? report_json(ReportKind::kBuffer, report) : buffer_text(report, *daemon));
    return 0;
  });
}

}  // namespace

Command buffer_command() {
  const auto flags = std::make_shared<BufferFlags>();
  return {.name = "buffer",
          .help = "Show or set how much work is stored ahead",
          .options = flags->options({{"TIME", &flags->time, "Store at least this much: 6h, 0.5d"},
                                     {"--extra", &flags->extra, "And up to this much more", "TIME"},
                                     {"--clear", &flags->clear, "Go back to the account's preferences"}}),
          .run = [flags] { return send_buffer(*flags, false); },
          .footer = "It is kept in global_prefs_override.xml, where BOINC Manager keeps it too."};
}

Command stock_up_command() {
  const auto flags = std::make_shared<BufferFlags>();
  return {
      .name = "stock-up",
      .help = "Fetch enough work for some days offline",
      .options = flags->options(
          {{"TIME", &flags->time, "How long from now it must last: 3d. Without it, show how far it has got"},
           {"--cancel", &flags->clear, "Go back to the usual buffer now"}}),
      .run = [flags] { return send_buffer(*flags, true); },
      .footer = "Stay online until the work is here. Afterwards the usual buffer holds again by itself."};
}

}  // namespace stoker::client
