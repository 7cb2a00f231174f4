#include "client/batch/task_output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>

#include "base/text.h"
#include "base/xml/characters.h"
#include "client/batch/job.h"
#include "client/batch/standing.h"

namespace stoker::client {
namespace {

constexpr std::size_t kLargestPiece = 1 << 18;
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kMostChoicesNamed = 5;

Result<std::string> obvious_task(const NamedBatch& batch, Database& db, const LocalProject& project,
                                 const Engine& engine) {
  BatchCount count{batch, db, project, engine};
  STOKER_TRY(count.count_more(INT_MAX));
  std::vector<std::string> names;
  for (const auto& task : count.standing().running) names.push_back(task.name);
  if (names.empty()) {
    STOKER_TRY(
        db.query(fmt::format("SELECT folder FROM local_task WHERE {} ORDER BY id LIMIT ?2", kRowsOfBatch),
                 {batch.prefix, kMostChoicesNamed},
                 [&](Row& row) { names.push_back(row.text().substr(batch.prefix.size())); }));
  }
  if (names.size() == 1) return names.front();
  if (names.empty()) return fail("the batch \"{}\" has no task", batch.name);
  names.resize(std::min(names.size(), kMostChoicesNamed));
  return fail("name a task of the batch too, such as {}", xml::with_valid_characters(join(names, " or ")));
}

Result<std::optional<LocalTask>> find_row(const NamedBatch& batch, const std::string& task, Database& db) {
  LocalTables tables{db};
  auto row = tables.find(batch.prefix + task);
  // `stoker tasks` shows it as NAME#NUMBER.
  return row && !*row ? tables.find(batch.prefix + task.substr(0, task.rfind('#'))) : row;
}

}  // namespace

Result<OutputPlace> find_output(const NamedBatch& batch, const std::string& task, Database& db,
                                const LocalProject& project, const Engine& engine) {
  const auto name = task.empty() ? obvious_task(batch, db, project, engine) : Result<std::string>{task};
  STOKER_TRY(name);
  const auto found = find_row(batch, *name, db);
  STOKER_TRY(found);
  if (!*found || (*found)->prefix() != batch.prefix) {
    return fail("the batch \"{}\" has no task \"{}\"; a task is called as its folder of results is",
                batch.name, xml::with_valid_characters(*name));
  }
  const LocalTask& row = **found;
  if (row.state != LocalTask::State::kPending) {
    return OutputPlace{row.short_name(), gathering_folder({.out = batch.out}, row), true};
  }
  const auto known = project.find_task(xml::with_valid_characters(row.name()));
  const auto status = known && known->id ? engine.status(*known->id) : std::nullopt;
  return OutputPlace{row.short_name(), status && status->slot ? engine.slot_path(*status->slot) : Path{}};
}

Result<OutputPiece> read_output(const Path& file, std::int64_t offset) {
  const auto opened = open_regular(file, O_RDONLY);
  if (!opened) return path_exists(file) ? Result<OutputPiece>{fail(opened.error())} : OutputPiece{"", offset};
  struct stat status {};
  if (::fstat(opened->get(), &status) != 0) return fail_errno("read", file.native());
  if (offset < 0 || offset > status.st_size) offset = 0;
  std::string bytes(std::min(static_cast<std::size_t>(status.st_size - offset), kLargestPiece), '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(::pread(opened->get(), bytes.data(), bytes.size(), offset));
  if (size < 0) return fail_errno("read", file.native());
  bytes.resize(static_cast<std::size_t>(size));
  return OutputPiece{std::move(bytes), offset + size};
}

std::string to_hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += {kHexDigits[(byte >> 4) & 15], kHexDigits[byte & 15]};
  return digits;
}

std::string from_hex_digits(std::string_view digits) {
  std::string bytes;
  for (std::size_t at = 0; at + 1 < digits.size(); at += 2)
    bytes += static_cast<char>(16 * kHexDigits.find(digits[at]) + kHexDigits.find(digits[at + 1]));
  return bytes;
}

}  // namespace stoker::client
