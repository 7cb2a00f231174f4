#include "client/submission/job_maker.h"

#include "base/text.h"
#include "client/batch/job.h"
#include "client/pack/templates.h"
#include "client/runner/slot.h"
#include "client/submission/command_line.h"
#include "client/submission/task_file.h"

namespace stoker::client::submission {
namespace {

/// An app's template has one file. A job with more brings a template of its own, and names them there.
struct JobParts {
  std::string command_line;
  std::optional<InputFile> staged;  ///< The file that it lists,
  std::string text;                 ///< or else that file's content.
  std::string other_name;           ///< For that file, if the app's template has the wrong one.
  std::vector<std::pair<std::string, InputFile>> more;  ///< By their names in the slot.
};

JobParts wrapped_parts(const BatchRequest& request, const LocalTask& row, const Luggage& luggage,
                       const std::string& job) {
  TaskFile task = write_task_file(request, row, luggage, job);
  JobParts parts{.text = std::move(task.text)};
  for (InputFile& file : task.given)
    parts.more.emplace_back(fmt::format("given_{}", parts.more.size()), std::move(file));
  return parts;
}

Result<> add_slot_files(JobParts& parts, const std::vector<Luggage::Item>& items, const ServerApp& app) {
  for (const Luggage::Item& item : items) {
    const std::string& name = item.place.native();
    if (!item.file) continue;
    if (!pack::is_slot_name(name) || is_bookkeeping(name) || (name == "in" && parts.staged)) {
      return fail("\"{}\" cannot go to {} under that name; use only letters, digits and `.+_-`",
                  short_line(name), app.name);
    }
    parts.more.emplace_back(name, *item.file);
  }
  return {};
}

Result<JobParts> plain_parts(const BatchRequest& request, const LocalTask& row, const Luggage& luggage,
                             const ServerApp& app) {
  const bool sweep = request.sweep.has_value();
  JobParts parts;
  if (!luggage.input.empty()) {
    parts.staged = luggage.input.front().file;
    if (!parts.staged) return fail("{} is a folder, and {} takes a file", row.input.native(), app.name);
  } else if (app.manifest) {
    parts.text = "none\n";
    parts.other_name = "no_input";
  }
  STOKER_TRY(add_slot_files(parts, luggage.named, app));
  if (!app.manifest && (app.inputs != (parts.staged ? 1U : 0U) || !parts.more.empty())) {
    return fail("{} was not made by `stoker pack`, and takes exactly {} with each task", app.name,
                count_of(app.inputs, "file"));
  }
  Placeholders values = sweep ? task_placeholders(row) : Placeholders{{"input", "in"}};
  if (sweep) values.emplace_back("out", ".");
  std::vector<std::string> words;
  for (const std::string& text : request.arguments) {
    words.push_back(with_new_places(fill_in(text, values, sweep), luggage,
                                    [](const Path& place) { return place.native(); }));
  }
  return boinc_command_line(words).map([&](std::string line) {
    parts.command_line = std::move(line);
    return std::move(parts);
  });
}

/// The limits are those of the app's template, as the project may have changed them.
void write_own_template(xml::Writer& out, const JobParts& parts, const ServerApp& app) {
  const auto refer_to = [&](std::string_view name) {
    out.open("file_ref").add("open_name", name).flag("copy_file").close();
  };
  out.open("input_template").open("file_info").add("number", 0).flag("no_delete", !app.is_wrapped()).close();
  for (const auto& [name, file] : parts.more)
    out.open("file_info").add("physical_name", file.name_on_server()).flag("no_delete").close();
  out.open("workunit");
  refer_to(app.is_wrapped() ? pack::kTaskFileName : parts.staged ? "in" : std::string_view{parts.other_name});
  for (const auto& [name, file] : parts.more) refer_to(name);
  for (const xml::Element& limit : app.workunit.children) {
    if (limit.children.empty()) limit.text.empty() ? out.flag(limit.name) : out.add(limit.name, limit.text);
  }
  out.close().close();
}

}  // namespace

Result<MadeJob> JobMaker::make(const LocalTask& row, const std::string& name) {
  const auto luggage = finder_.find(row);
  STOKER_TRY(luggage);
  const auto parts = app_.is_wrapped() ? wrapped_parts(request_, row, *luggage, name)
                                       : plain_parts(request_, row, *luggage, app_);
  STOKER_TRY(parts);
  MadeJob job;
  xml::Writer out{"job"};
  out.add("name", name).add("command_line", parts->command_line);
  if (parts->staged) {
    out.open("input_file").add("mode", "local_staged").add("source", parts->staged->name_on_server()).close();
    job.files.push_back(*parts->staged);
  } else if (!parts->text.empty()) {
    out.open("input_file").add("mode", "inline").add("source", parts->text).close();
  }
  if (!parts->more.empty() || !parts->other_name.empty()) write_own_template(out, *parts, app_);
  for (const auto& [slot_name, file] : parts->more) job.files.push_back(file);
  job.xml = out.finish();
  return job;
}

}  // namespace stoker::client::submission
