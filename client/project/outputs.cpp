#include "client/project/outputs.h"

#include <fcntl.h>

#include <algorithm>

#include "base/beneath.h"
#include "base/digest.h"
#include "client/protocol/app_text.h"
#include "client/transfer/gzip.h"

namespace stoker::client::remote {
namespace {

std::string compressed_name(const std::string& name) { return protocol::marked_name(name, "gz"); }

/// Passes on a shortage, and no other error.
template <class Value>
Result<> only_shortage(const Result<Value>& result) {
  if (!result && result.error().shortage != Shortage::kNone) return fail(result.error());
  return {};
}

Result<> compress(const Path& folder, const std::string& name) {
  const auto from = open_beneath(folder, name, O_RDONLY);
  STOKER_TRY(from);
  remove_beneath(folder, compressed_name(name));
  const auto to = open_beneath(folder, compressed_name(name), O_WRONLY | O_CREAT | O_EXCL);
  STOKER_TRY(to);
  if (gzip(*from, *to) != GzipStatus::kDone) return fail_errno("compress", name);
  return {};
}

Result<protocol::FileInfo> measure(const Path& folder, protocol::FileInfo info) {
  if (info.gzip_when_done) STOKER_TRY(compress(folder, info.name));
  const std::string name = info.gzip_when_done ? compressed_name(info.name) : info.name;
  const auto file = open_beneath(folder, name, O_RDONLY);
  STOKER_TRY(file);
  if (::fsync(file->get()) != 0) return fail_errno("sync", name);
  const auto md5 = md5_hex_of_file(file->get());
  STOKER_TRY(md5);
  info.md5 = *md5;
  info.size = {::lseek(file->get(), 0, SEEK_CUR)};
  return info;
}

struct OutputFault {
  int code;
  std::string why;
};

/// What is wrong with an output of this size, or with its absence.
std::optional<OutputFault> fault_of(const ExpectedOutput& output, std::optional<Bytes> size) {
  const double most = output.info.max_size;
  if (!size && !output.optional) return {{protocol::kFileMissing, "the app did not write it"}};
  if (!size || most <= 0 || static_cast<double>(size->count) <= most) return std::nullopt;
  return {{protocol::kFileTooBig, fmt::format("{} bytes, over the limit of {:.0f}", size->count, most)}};
}

Result<> gather_one(const Path& slot, const Path& folder, const ExpectedOutput& output,
                    CollectedOutputs& collected) {
  const std::string& name = output.info.name;
  const auto complain = [&](int code, std::string_view why) {
    collected.problems += protocol::file_error(name, code, why) + '\n';
    collected.error = code;
  };
  if (!output.name_in_slot.empty()) {
    const auto in_slot = look_beneath(slot, output.name_in_slot);
    STOKER_TRY(in_slot);
    if (*in_slot) STOKER_TRY(only_shortage(move_beneath(slot, output.name_in_slot, folder, name)));
  }
  const auto looked = look_beneath(folder, name);
  STOKER_TRY(looked);
  const auto fault = fault_of(output, *looked);
  if (fault) complain(fault->code, fault->why);
  if (fault || !*looked) return {};
  if (auto measured = measure(folder, output.info)) {
    collected.files.push_back(std::move(*measured));
  } else {
    STOKER_TRY(only_shortage(measured));
    complain(protocol::kReadError, measured.error().message);
  }
  return {};
}

}  // namespace

bool look_right(const Path& slot, const Path& folder, std::span<const ExpectedOutput> outputs) {
  return std::ranges::all_of(outputs, [&](const ExpectedOutput& output) {
    Result<std::optional<Bytes>> size = std::optional<Bytes>{};
    if (!output.name_in_slot.empty()) size = look_beneath(slot, output.name_in_slot);
    if (size && !*size) size = look_beneath(folder, output.info.name);
    return !size || !fault_of(output, *size);  // A shortage is not the app's fault.
  });
}

Result<CollectedOutputs> gather_outputs(const Path& slot, const Path& folder,
                                        std::span<const ExpectedOutput> outputs) {
  CollectedOutputs collected;
  for (const ExpectedOutput& output : outputs) STOKER_TRY(gather_one(slot, folder, output, collected));
  if (!collected.files.empty()) STOKER_TRY(sync_path(folder));
  return collected;
}

protocol::Ending ending_of(const Outcome& outcome, const CollectedOutputs& collected,
                           std::string_view app_stderr, bool stderr_head) {
  protocol::Ending ending{.exit_status = outcome.exit_status,
                          .cpu_time = outcome.cpu_time,
                          .run_time = outcome.run_time,
                          .peak_memory = outcome.peak_memory};
  std::string reason = outcome.message;
  if (outcome.kind == Outcome::Kind::kSucceeded) reason = collected.problems;
  if (outcome.kind == Outcome::Kind::kFailed || !reason.empty())
    ending.state = protocol::TaskState::kComputeError;
  if (outcome.kind == Outcome::Kind::kAborted) ending.state = protocol::TaskState::kAborted;
  for (const protocol::FileInfo& file : collected.files) ending.peak_disk += file.size;
  ending.stderr_out = protocol::format_stderr(reason, app_stderr, stderr_head);
  return ending;
}

Result<> take_compressed_output(const Path& folder, const std::string& name) {
  // It also fails if it has been done before.
  return only_shortage(move_beneath(folder, compressed_name(name), folder, name));
}

Result<std::string> read_stderr(const Path& slot, bool from_start) {
  if (slot.empty()) return std::string{};
  const auto size = look_beneath(slot, "stderr.txt");
  STOKER_TRY(size);
  const Bytes excess = size->value_or(Bytes{}) - Bytes{protocol::kStderrLimit};
  const Bytes offset = from_start ? Bytes{} : std::max(excess, Bytes{});
  const auto text = read_beneath(slot, "stderr.txt", protocol::kStderrLimit, offset);
  STOKER_TRY(only_shortage(text));
  return text.value_or("");
}

}  // namespace stoker::client::remote
