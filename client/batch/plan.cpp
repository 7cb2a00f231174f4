#include "client/batch/plan.h"

#include <algorithm>
#include <unordered_map>

#include "base/digest.h"
#include "base/text.h"
#include "client/batch/admission.h"
#include "client/batch/given.h"
#include "client/batch/job.h"
#include "client/batch/plan_notes.h"
#include "client/batch/task_list.h"

namespace stoker::client {
namespace {

/// Paths are relative where they can be, so that DIR can be moved along with the program.
std::string command_digest(const BatchRequest& request) {
  std::vector<std::string> parts{request.program.lexically_relative(request.out),
                                 digest_of(request.arguments)};
  if (request.sweep) {
    const Path near = request.program.lexically_relative(request.sweep->folder);
    parts.front() = near.native().starts_with("..") ? request.program : near;
    parts.push_back(request.sweep->folder.lexically_relative(request.out));
  }
  for (const auto& [name, value] : request.terms.environment) parts.insert(parts.end(), {name, value});
  return digest_of(parts);
}

bool names_files(const LocalTask& row) {
  return std::ranges::any_of(decode_given(row.given),
                             [](const GivenFile& file) { return file.role != GivenFile::Role::kOwn; });
}

bool had_its_input_changed(const LocalTask& row) {
  return std::ranges::any_of(decode_given(row.given), [&](const GivenFile& file) {
    return file.word == row.input.native() && file.fate == GivenFile::Fate::kChanged;
  });
}

class Planner {
 public:
  Planner(const Batch& batch, const Path& data_dir, const UnderWay& under_way)
      : batch_(batch),
        request_(batch.request),
        under_way_(under_way),
        prefix_(stored_out(request_, data_dir) / ""),
        command_(command_digest(request_)),
        uses_index_(request_.sweep && uses_placeholder(request_, "index")),
        finder_(request_) {}

  Result<> load(LocalTables& tables) {
    if (request_.sweep) {
      auto rows = tables.below(prefix_);
      STOKER_TRY(rows);
      for (LocalTask& row : *rows) remember(std::move(row));
      return {};
    }
    for (const WorkUnit& unit : batch_.units) {
      auto row = tables.find(prefix_ + unit.name);
      STOKER_TRY(row);
      if (*row) remember(std::move(**row));
    }
    return {};
  }

  void load(std::span<const LocalTask> rows) {
    std::set<std::string> own;
    for (const WorkUnit& unit : batch_.units) own.insert(prefix_ + unit.name);
    for (const LocalTask& row : rows) {
      if (request_.sweep || own.contains(row.folder)) remember(row);
    }
  }

  Result<BatchPlan> plan() && {
    if (request_.sweep && last_number_ == 0) STOKER_TRY(check_task_list_is_free(request_.out));
    std::vector<std::string> problems;
    plan_.wanted.reserve(batch_.units.size());
    for (std::size_t at = 0; at < batch_.units.size(); ++at) {
      if (const Result<> taken = take(batch_.units[at], at + 1); !taken)
        problems.push_back(taken.error().message);
    }
    if (!problems.empty()) return fail_listing(std::move(problems));
    for (auto& [folder, row] : earlier_) {
      if (request_.sweep && std::exchange(row.listed, false)) plan_.relisted.push_back(std::move(row));
    }
    plan_.admitted.queued = plan_.wanted.size();
    plan_.admitted.notes = batch_.notes;
    add_notes(remarks_, evidence_.created, plan_);
    return std::move(plan_);
  }

 private:
  void remember(LocalTask row) {
    evidence_.add(decode_given(row.given), row.state == LocalTask::State::kDone);
    last_number_ = std::max(last_number_, row.number);
    std::string folder = row.folder;
    earlier_.emplace(std::move(folder), std::move(row));
  }

  Result<> take(const WorkUnit& unit, std::size_t position) {
    LocalTask row{.folder = prefix_ + unit.name,
                  .input = unit.input,
                  .command = command_,
                  .input_stamp = unit.input_stamp,
                  .program_stamp = batch_.program_stamp,
                  .given = unit.given,
                  .point = unit.point,
                  .listed = request_.sweep.has_value()};
    auto node = earlier_.extract(row.folder);
    LocalTask* earlier = node ? &node.mapped() : nullptr;
    if (request_.sweep)
      row.number = earlier != nullptr && earlier->number > 0 ? earlier->number : ++last_number_;
    if (uses_index_ && row.number != static_cast<std::int64_t>(position)) STOKER_TRY(find_given_again(row));

    if (marks_.may_hold(unit.name) && is_anothers(request_.out, unit.name, under_way_.owner))
      return take_over(std::move(row), earlier);
    if (earlier == nullptr && !listing_.may_hold(unit.name)) {
      plan_.wanted.push_back(std::move(row));
      return {};
    }
    const GivenVerdict verdict = earlier != nullptr ? compare(*earlier, row) : GivenVerdict{};
    const bool done = earlier != nullptr && earlier->state == LocalTask::State::kDone;
    const bool queued = earlier != nullptr && under_way_.is_queued(*earlier);
    const bool spared = verdict.changed && request_.keep && (done || (queued && under_way_.is_away));
    const auto admission =
        admit(earlier, row, request_.out / unit.name,
              {.again = request_.again, .changed = verdict.changed && !spared, .queued = queued});
    STOKER_TRY(admission);
    if (earlier != nullptr) STOKER_TRY(mind_checkpoint(*earlier, *admission, verdict));
    if (*admission == Admission::kSkip || *admission == Admission::kResume)
      remarks_.outputs.insert(verdict.outputs.begin(), verdict.outputs.end());
    if (*admission == Admission::kSkip) {
      skip(std::move(*earlier), row, verdict);
      return {};
    }
    if (done && verdict.changed && !request_.again)
      plan_.stale.push_back({unit.name, verdict.example,
                             verdict.example == row.input.native() && had_its_input_changed(*earlier)});
    if (earlier != nullptr) row.delivered = earlier->delivered;
    row.replaces = *admission == Admission::kReplace;
    remarks_.written_over += row.replaces && earlier == nullptr ? 1 : 0;
    if (*admission == Admission::kResume) {
      row.id = earlier->id;
      row.suspended = earlier->suspended;
      row.replaces = earlier->replaces;
      if (verdict.differs && under_way_.begun.contains(earlier->name())) keep_stamps(*earlier, row);
      if (spared)
        std::tie(row.input_stamp, row.program_stamp, row.given) =
            std::tie(earlier->input_stamp, earlier->program_stamp, earlier->given);
    } else if (earlier != nullptr) {
      plan_.admitted.displaces = true;
      if (!row.replaces && row.delivered.empty() &&
          earlier->batch) {  // A crash may have cut its delivery short.
        for (const Path& entry : list_folder(request_.out / unit.name))
          row.delivered.push_back(entry.filename());
      }
      if (earlier->batch) plan_.outdated.push_back(std::move(*earlier));
    }
    plan_.wanted.push_back(std::move(row));
    return {};
  }

  /// No checkpoint is given up in silence.
  Result<> mind_checkpoint(const LocalTask& earlier, Admission admission, const GivenVerdict& verdict) {
    if (!earlier.batch || request_.again) return {};
    const bool resumable =
        under_way_.resumable.contains(*earlier.batch) && under_way_.begun.contains(earlier.name());
    if (resumable && !request_.terms.resumable) {
      return fail("{} began with --resumable; give that again to carry on, or --again to start over",
                  earlier.short_name());
    }
    if (admission != Admission::kResume && (resumable || under_way_.checkpointed.contains(earlier.name())) &&
        remarks_.restarted++ == 0)
      remarks_.restart_cause =
          verdict.example.empty() ? "the command or a folder of results" : verdict.example;
    return {};
  }

  /// What this store knew of the folder no longer counts.
  Result<> take_over(LocalTask row, LocalTask* earlier) {
    const Path folder = request_.out / row.short_name();
    if (!request_.again && path_exists(folder)) {
      return fail(
          "{} belongs to a batch {}; carry on there, choose another --out, or add --again to replace its "
          "results",
          folder.native(),
          under_way_.owner == kForegroundOwner ? "of a daemon" : "in the foreground, or of another daemon");
    }
    const auto admission = admit(nullptr, row, folder, {.again = true});
    STOKER_TRY(admission);
    row.replaces = *admission == Admission::kReplace;
    remarks_.written_over += row.replaces ? 1 : 0;
    plan_.admitted.displaces = true;
    if (earlier != nullptr && earlier->batch) plan_.outdated.push_back(std::move(*earlier));
    plan_.taken_over.push_back(row.short_name());
    plan_.wanted.push_back(std::move(row));
    return {};
  }

  void skip(LocalTask earlier, const LocalTask& row, const GivenVerdict& verdict) {
    ++plan_.admitted.done;
    plan_.admitted.done_by_other_build += earlier.program_stamp != row.program_stamp ? 1 : 0;
    if (verdict.changed && remarks_.kept++ == 0) remarks_.kept_cause = verdict.example;
    const bool learns_folder = earlier.given.empty() && Stamp{earlier.input_stamp}.is_blind();
    if (learns_folder || (earlier.given.empty() && names_files(row))) ++remarks_.unnoted;
    if (earlier.listed == row.listed && earlier.point == row.point && !learns_folder) return;
    if (learns_folder) earlier.input_stamp = row.input_stamp;
    earlier.listed = row.listed;
    earlier.point = row.point;
    plan_.relisted.push_back(std::move(earlier));
  }

  [[nodiscard]] GivenVerdict compare(const LocalTask& earlier, const LocalTask& row) const {
    // The first release gave every folder the same stamp, and noted no other file.
    const bool unnoted = earlier.given.empty();
    if (earlier.input_stamp != row.input_stamp && !(unnoted && Stamp{earlier.input_stamp}.is_blind()))
      return {.changed = true, .example = row.input};
    if (earlier.program_stamp != row.program_stamp) return {.changed = true, .example = request_.program};
    if (unnoted) return {};
    const GivenFiles then = decode_given(earlier.given);
    const GivenFiles now = decode_given(row.given);
    if (earlier.state == LocalTask::State::kDone) return compare_done(then, now, evidence_, finder_);
    GivenVerdict verdict = compare_unfinished(then, now, evidence_, finder_);
    // Only work that would be lost is worth the doubt.
    const bool goes_on = under_way_.is_queued(earlier) || under_way_.checkpointed.contains(earlier.name()) ||
                         request_.terms.resumable;
    verdict.changed = verdict.changed || (verdict.differs && !goes_on);
    return verdict;
  }

  /// So that the task's end still finds what has changed since its start.
  static void keep_stamps(const LocalTask& earlier, LocalTask& row) {
    const auto is_own = [](const GivenFile& file) { return file.role == GivenFile::Role::kOwn; };
    GivenFiles files = decode_given(row.given);
    std::erase_if(files, std::not_fn(is_own));
    for (GivenFile& file : decode_given(earlier.given)) {
      if (file.fate == GivenFile::Fate::kChanged) file.stamp.touch.clear();
      if (file.fate == GivenFile::Fate::kSteadyUntilStop) file.fate = GivenFile::Fate::kUnknown;
      if (!is_own(file) && file.fate != GivenFile::Fate::kCreated) files.push_back(std::move(file));
    }
    row.given = encode_given(files);
  }

  Result<> find_given_again(LocalTask& row) {
    return finder_.named(task_placeholders(row)).map([&](GivenFiles files) {
      for (GivenFile& file : decode_given(row.given)) {
        if (file.role == GivenFile::Role::kOwn) files.push_back(std::move(file));
      }
      row.given = encode_given(files);
    });
  }

  const Batch& batch_;
  const BatchRequest& request_;
  const UnderWay& under_way_;
  std::string prefix_;  ///< Of the rows' folders.
  std::string command_;
  bool uses_index_;
  GivenFinder finder_;
  FolderListing listing_{request_.out};
  FolderListing marks_{owners_folder(request_.out)};
  std::unordered_map<std::string, LocalTask> earlier_;  ///< By folder. A unit takes its row out.
  GivenEvidence evidence_;
  std::int64_t last_number_ = 0;
  BatchPlan plan_;
  PlanRemarks remarks_;
};

}  // namespace

std::string digest_of(const std::vector<std::string>& parts) { return md5_hex(join(parts, {"\0", 1})); }

Path stored_out(const BatchRequest& request, const Path& data_dir) {
  return request.out == data_dir.parent_path() ? ".." : request.out;
}

Result<BatchPlan> plan_batch(const Batch& batch, LocalTables* tables, const Path& data_dir,
                             const UnderWay& under_way) {
  Planner planner{batch, data_dir, under_way};
  if (tables != nullptr) STOKER_TRY(planner.load(*tables));
  return std::move(planner).plan();
}

Result<BatchPlan> plan_batch_from_rows(const Batch& batch, std::span<const LocalTask> rows,
                                       const Path& data_dir, const UnderWay& under_way) {
  Planner planner{batch, data_dir, under_way};
  planner.load(rows);
  return std::move(planner).plan();
}

}  // namespace stoker::client
