#include "client/submission/task_file.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/job.h"

namespace stoker::client::submission {
namespace {

/// In a word, what only the host knows is an instruction between two of these, which no argument can hold.
constexpr char kMark = '\0';

std::string on_host(std::string_view instruction) { return fmt::format("{0}{1}{0}", kMark, instruction); }

std::string in_slot(const Path& place) { return on_host("slot") + "/" + place.native(); }

/// For printf's %b. The result is also safe in XML of any encoding.
std::string with_octal_escapes(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += byte < ' ' || byte > '~' || c == '\\' ? fmt::format("\\0{:03o}", byte) : std::string(1, c);
  }
  return escaped;
}

class TaskWriter {
 public:
  void say(std::string_view instruction, std::string_view word = "") {
    bool is_text = true;
    for (const std::string_view part : split(word, kMark)) {
      if (!part.empty())
        file_.text += (is_text ? "text " + with_octal_escapes(part) : std::string{part}) + '\n';
      is_text = !is_text;
    }
    file_.text.append(instruction).append("\n");
  }

  void place(const Path& folder, const std::vector<Luggage::Item>& items) {
    for (const Luggage::Item& item : items) {
      const std::string word = folder / item.place;
      say(item.file ? fmt::format("file {}", number_of(*item.file)) : "folder", word);
      if (item.executable) say("executable", word);
    }
  }

  TaskFile finish() && { return std::move(file_); }

 private:
  std::size_t number_of(const InputFile& file) {
    const auto at = std::ranges::find(file_.given, file.md5, &InputFile::md5) - file_.given.begin();
    if (at == std::ssize(file_.given)) file_.given.push_back(file);
    return static_cast<std::size_t>(at);
  }

  TaskFile file_;
};

}  // namespace

TaskFile write_task_file(const BatchRequest& request, const LocalTask& row, const Luggage& luggage,
                         std::string_view job) {
  const bool sweep = request.sweep.has_value();
  const Path named = sweep ? "work" : "given/named";
  const Path input = Path{"given/input"} / row.input.filename();
  Placeholders values = sweep ? task_placeholders(row) : Placeholders{{"input", in_slot(input)}};
  if (sweep) values.emplace_back("out", in_slot("result/files"));
  values.emplace_back("device", on_host("device"));
  const auto filled = [&](const std::string& text) {
    return with_new_places(fill_in(text, values, sweep), luggage,
                           [&](const Path& place) { return in_slot(named / place); });
  };

  TaskWriter out;
  out.say(fmt::format("job {}", job));  // No two jobs share the file, so it can go with its job.
  if (sweep) out.say("sweep");
  if (request.terms.resumable) out.say("resumable");
  out.place(input.parent_path(), luggage.input);
  if (!luggage.input.empty()) out.say("input", input.native());
  out.place(named, luggage.named);
  if (sweep) out.say("link_packed_files");
  for (const std::string& text : request.arguments) out.say("argument", filled(text));
  if (!sweep) out.say("threads_flag");
  if (!sweep && !names_cards(request)) out.say("device_flag");
  for (const auto& [name, text] : request.terms.environment) out.say("variable", name + "=" + filled(text));
  out.say("end");
  return std::move(out).finish();
}

}  // namespace stoker::client::submission
