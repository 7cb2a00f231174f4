#include "client/cli/batch_report.h"

#include "base/text.h"
#include "base/xml/percent.h"
#include "client/cli/batch_options.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostFailuresShown = 20;

std::string batch_counts(const xml::Element& batch) {
  std::string text = fmt::format("{} of {} done", batch.text_of("done"), batch.text_of("total"));
  for (const char* key : {"failed", "cancelled", "running", "waiting", "paused", "held"}) {
    if (batch.integer_of(key) > 0) text += fmt::format(", {} {}", batch.text_of(key), key);
  }
  return text;
}

std::string next_step(const xml::Element& batch) {
  const std::string state = batch.text_of("state");
  if (state == "waiting") return "`stoker why local` says what it waits for.\n";
  if (!batch.flag_of("ended") || state == "done") return "";
  return fmt::format("`stoker batch retry {}` runs those that are not done.\n", batch.text_of("name"));
}

}  // namespace

std::vector<Option> BatchFlags::options_with_name(std::vector<Option> own) {
  own.insert(own.begin(), {"NAME", &name, "The batch's name, or the path of its results", "", true});
  return options(std::move(own));
}

xml::Writer BatchFlags::request(std::string_view operation) const {
  xml::Writer out{operation};
  out.add("name",
          xml::percent_encode(name.find('/') == std::string::npos ? name : absolute_path(name).native()));
  return out;
}

std::string batch_line(const xml::Element& batch) {
  const std::string left = span_in(batch, "seconds_left");
  return fmt::format("{}: {}{}", batch.text_of("name"), batch_counts(batch),
                     left.empty() ? "" : fmt::format("; {} left", left));
}

std::string batch_text(const xml::Element& batch) {
  std::string text = fmt::format("{}\nThe results go to {}\n", batch_line(batch), batch.text_of("out"));
  for (const xml::Element* task : batch.find_all("tasks")) {
    const double fraction = task->real_of("fraction_done").value_or(0);
    text += fmt::format("  {} has run for {}{}\n", task->text_of("name"), span_in(*task, "run_seconds"),
                        fraction > 0 ? fmt::format(", and is at {:.0f}%", 100 * fraction) : "");
  }
  auto failures = batch.find_all("failures");
  failures.resize(std::min(failures.size(), kMostFailuresShown));
  for (const xml::Element* task : failures) {
    const std::string place = task->text_of("ran_on");
    text += fmt::format("  {} failed{}: {}\n", task->text_of("name"), place.empty() ? "" : " on " + place,
                        task->text_of("message"));
  }
  if (const auto more = batch.integer_of("failed").value_or(0) - std::ssize(failures); more > 0)
    text += fmt::format("  and {} more\n", more);
  return text + next_step(batch);
}

std::string batch_table(const xml::Element& report) {
  std::vector<std::vector<std::string>> rows{{"NAME", "STATE", "TASKS", "LEFT", "SUBMITTED", "RESULTS"}};
  for (const xml::Element* batch : report.find_all("batches")) {
    rows.push_back({batch->text_of("name"), batch->text_of("state"), batch_counts(*batch),
                    span_in(*batch, "seconds_left"), time_in(*batch, "submitted"), batch->text_of("out")});
  }
  if (rows.size() > 1) return format_table(rows);
  return "No batches; `stoker submit` and `stoker sweep --submit` hand the daemon one.\n";
}

}  // namespace stoker::client
