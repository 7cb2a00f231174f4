#include "client/batch/names.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/characters.h"
#include "client/batch/tables.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostBatchesKept = 100;
constexpr std::size_t kLongestBatchName = 200;

/// It can be typed as one argument, shown in a terminal, and told from a path.
bool is_batch_name(const std::string& name) {
  const auto is_odd = [](unsigned char c) { return c < ' ' || c == 0x7f || c == '/'; };
  return !name.empty() && name.size() <= kLongestBatchName && !name.starts_with('-') && trim(name) == name &&
         std::ranges::none_of(name, is_odd) && xml::with_valid_characters(name) == name;
}

}  // namespace

Result<std::vector<NamedBatch>> BatchNames::all() {
  std::vector<NamedBatch> batches;
  STOKER_TRY(db_.query("SELECT name, out, prefix, submitted FROM batch_name ORDER BY submitted, name", {},
                       [&](Row& row) {
                         batches.push_back({row.text(), row.text(), row.text(), from_unix(row.real())});
                       }));
  return batches;
}

Result<NamedBatch> BatchNames::find(const std::string& name) {
  const auto batches = all();
  STOKER_TRY(batches);
  std::vector<std::string_view> names;
  for (const NamedBatch& batch : *batches) {
    if (batch.name == name || batch.out == name) return batch;
    names.emplace_back(batch.name);
  }
  const auto meant = closest_name(name, names);
  return fail("the daemon has no batch \"{}\"; {}", xml::with_valid_characters(name),
              meant ? fmt::format("did you mean \"{}\"?", *meant) : "`stoker batch list` shows them");
}

Result<std::string> BatchNames::choose(const BatchRequest& request) {
  const auto batches = all();
  STOKER_TRY(batches);
  const auto called = [&](const std::string& name) {
    return std::ranges::find(*batches, name, &NamedBatch::name);
  };
  if (!request.name.empty()) {
    if (!is_batch_name(request.name)) {
      return fail(
          "--name takes up to {} bytes of plain text, without a slash, and with no dash or space in front",
          kLongestBatchName);
    }
    const auto other = called(request.name);
    if (other == batches->end() || other->out == request.out) return request.name;
    return is_under_way(*other).and_then([&](bool under_way) -> Result<std::string> {
      if (!under_way) return request.name;
      return fail("the batch \"{}\" is still under way, with its results in {}; choose another --name",
                  other->name, other->out.native());
    });
  }
  if (const auto own = std::ranges::find(*batches, request.out, &NamedBatch::out); own != batches->end())
    return own->name;
  const std::string stem = is_batch_name(request.out.filename()) ? request.out.filename().native() : "batch";
  std::string name = stem;
  for (int number = 2; called(name) != batches->end(); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

Result<> BatchNames::put(const NamedBatch& batch) {
  STOKER_TRY(
      db_.execute("DELETE FROM batch_name WHERE name = ? AND out <> ?", {batch.name, batch.out.native()}));
  STOKER_TRY(
      db_.execute("INSERT INTO batch_name VALUES (?1, ?2, ?3, ?4) ON CONFLICT (out) DO UPDATE SET name = ?2, "
                  "prefix = ?3, "
                  "submitted = ?4",
                  {batch.out.native(), batch.name, batch.prefix, to_unix(batch.submitted)}));
  const auto batches = all();
  STOKER_TRY(batches);
  for (std::size_t at = 0; at + kMostBatchesKept < batches->size(); ++at) {
    const NamedBatch& old = (*batches)[at];
    if (old.out != batch.out && !is_under_way(old).value_or(true))
      STOKER_TRY(db_.execute("DELETE FROM batch_name WHERE out = ?", {old.out.native()}));
  }
  return {};
}

Result<> BatchNames::add_submission(const NamedBatch& batch, const BatchRequest& request) {
  const std::string text = to_xml(request);
  const bool is_sweep = request.sweep.has_value();
  STOKER_TRY(db_.execute("DELETE FROM batch_submission WHERE out = ? AND (request = ? OR (is_sweep AND ?))",
                         {batch.out.native(), text, is_sweep}));
  return db_.execute("INSERT INTO batch_submission (out, is_sweep, request) VALUES (?, ?, ?)",
                     {batch.out.native(), is_sweep, text});
}

Result<> BatchNames::drop_spent_submissions(const NamedBatch& batch) {
  return db_.execute(fmt::format("DELETE FROM batch_submission WHERE out = ?2 AND NOT EXISTS (SELECT 1 FROM "
                                 "local_task WHERE {} AND state <> ?3)",
                                 kRowsOfBatch),
                     {batch.prefix, batch.out.native(), LocalTask::State::kDone});
}

Result<> BatchNames::keep_submissions(const NamedBatch& batch) {
  auto requests = submissions(batch);
  STOKER_TRY(requests);
  return db_.transaction([&]() -> Result<> {
    STOKER_TRY(db_.execute("DELETE FROM batch_submission WHERE out = ?", {batch.out.native()}));
    std::ranges::reverse(*requests);  // The oldest first.
    for (BatchRequest& request : *requests) {
      request.keep = true;
      STOKER_TRY(add_submission(batch, request));
    }
    return {};
  });
}

Result<std::vector<BatchRequest>> BatchNames::submissions(const NamedBatch& batch) {
  std::vector<BatchRequest> requests;
  STOKER_TRY(db_.query("SELECT request FROM batch_submission WHERE out = ? ORDER BY id DESC",
                       {batch.out.native()}, [&](Row& row) {
                         requests.push_back(
                             read_batch_request(xml::parse(row.text(), "").value_or(xml::Element{})));
                       }));
  return requests;
}

Result<bool> BatchNames::is_under_way(const NamedBatch& batch) {
  return db_
      .query_integer(fmt::format("SELECT 1 FROM local_task WHERE {} AND state = ?2 LIMIT 1", kRowsOfBatch),
                     {batch.prefix, LocalTask::State::kPending})
      .map([](std::optional<std::int64_t> found) { return found.has_value(); });
}

}  // namespace stoker::client
