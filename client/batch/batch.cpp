#include "client/batch/batch.h"

#include <algorithm>
#include <map>

#include "base/digest.h"
#include "base/text.h"
#include "client/batch/command_check.h"
#include "client/batch/given.h"
#include "client/batch/points.h"
#include "client/runner/confinement.h"

namespace stoker::client {
namespace {

constexpr std::size_t kProblemsShown = 10;

/// Makes a batch's work units, each with the files that it is given.
class UnitMaker {
 public:
  explicit UnitMaker(Batch& batch) : batch_(batch), request_(batch.request), finder_(batch.request) {}

  Result<> stamp_programs() {
    std::string stamps;
    for (const LocalVersion& version : batch_.app.versions) {
      const auto stamp = stamp_of(version.program, {});
      if (!stamp && stamp.error().shortage != Shortage::kNone) return fail(stamp.error());
      if (!stamp) continue;
      stamps += stamp->content;
      programs_.push_back(
          {.word = version.program, .role = GivenFile::Role::kOwn, .stamp = {"", stamp->touch}});
    }
    batch_.program_stamp = md5_hex(stamps);
    return {};
  }

  Result<> add_points() {
    const Sweep& sweep = *request_.sweep;
    std::vector<std::string> folders = point_folders(sweep);
    batch_.units.reserve(folders.size());
    Placeholders values;
    for (std::size_t at = 0; at < folders.size(); ++at) {
      values.clear();
      for (std::size_t column = 0; column < sweep.names.size(); ++column)
        values.emplace_back(sweep.names[column], sweep.points[at][column]);
      WorkUnit unit{.name = std::move(folders[at]), .point = encode_point(values)};
      values.emplace_back("index", std::to_string(at + 1));
      STOKER_TRY(add(std::move(unit), values, {}));
    }
    return {};
  }

  Result<> add_inputs() {
    if (request_.inputs.empty()) return add({.name = request_.program.filename()}, {}, {});
    std::vector<std::string> problems;
    std::map<std::string, const Path*> by_name;
    for (const Path& input : request_.inputs) {
      const std::string name = input.filename();
      const auto stamp = stamp_of(input, finder_.scope(GivenFile::Role::kOwn));
      const auto [earlier, fresh] = by_name.emplace(name, &input);
      if (!stamp) {
        problems.push_back(stamp.error().message);
      } else if (name.empty() || name == "." || name == ".." || name == kRunFolderName) {
        problems.push_back(
            fmt::format("{} cannot give its name to a folder of results; rename it", input.native()));
      } else if (input == request_.out || input == request_.out / name) {
        problems.push_back(
            fmt::format("{} is an INPUT, and would also get results; choose another --out", input.native()));
      } else if (!fresh && *earlier->second == input) {
        problems.push_back(fmt::format("{} is given twice", input.native()));
      } else if (!fresh) {
        problems.push_back(fmt::format("{} and {} have the same name, so both would go to {}; rename one",
                                       earlier->second->native(), input.native(),
                                       (request_.out / name).native()));
      } else {
        STOKER_TRY(add({name, input, stamp->content}, {{"input", input}},
                       {{.word = input, .role = GivenFile::Role::kOwn, .stamp = *stamp}}));
      }
    }
    if (!problems.empty()) return fail_listing(std::move(problems));
    return {};
  }

 private:
  Result<> add(WorkUnit unit, const Placeholders& values, const GivenFiles& own) {
    auto files = finder_.named(values);
    STOKER_TRY(files);
    files->insert(files->end(), own.begin(), own.end());
    files->insert(files->end(), programs_.begin(), programs_.end());
    for (const GivenFile& file : *files) {
      if (!file.stamp.is_blind() || !blind_.insert(file.word).second) continue;
      batch_.notes.push_back(fmt::format(
          "{} holds too many files to watch, so a change there goes unnoticed; after one, add --again",
          file.word));
    }
    unit.given = encode_given(*files);
    batch_.units.push_back(std::move(unit));
    return {};
  }

  Batch& batch_;
  const BatchRequest& request_;
  GivenFinder finder_;
  GivenFiles programs_;
  std::set<std::string> blind_;
};

}  // namespace

Failure fail_listing(std::vector<std::string> problems) {
  if (const std::size_t count = problems.size(); count > kProblemsShown) {
    problems.resize(kProblemsShown);
    problems.push_back(fmt::format("and {} more", count - kProblemsShown));
  }
  return fail(Error{join(problems, "\n")});
}

Result<Batch> check_batch(BatchRequest request) {
  if (request.confine && request.sweep)
    return fail("a sweep runs in the caller's folder, and cannot be confined");
  if (request.confine && !confinement_available())
    return fail("--confine cannot be obeyed: {}", confinement_available().error().message);
  auto app = read_local_app(request);
  STOKER_TRY(app);
  auto notes = check_command(request);
  STOKER_TRY(notes);
  Batch batch{.request = std::move(request), .app = std::move(*app), .notes = std::move(*notes)};
  UnitMaker maker{batch};
  STOKER_TRY(maker.stamp_programs());
  STOKER_TRY(batch.request.sweep ? maker.add_points() : maker.add_inputs());
  batch.request.inputs.clear();
  if (batch.request.sweep) batch.request.sweep->points.clear();
  return batch;
}

}  // namespace stoker::client
