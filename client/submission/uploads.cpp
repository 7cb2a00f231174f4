#include "client/submission/uploads.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "client/submission/job_api.h"

namespace stoker::client::submission {
namespace {

constexpr std::string_view kFileScript = "job_file.php";
constexpr Bytes kMostInGroup = mib(7);
constexpr std::time_t kKeptSeconds = 365 * 86400;

/// It names no batch: BOINC 8.3's script would note that in a table which its database no longer has.
std::string file_list(std::span<const InputFile> files) {
  xml::Writer list;
  for (const InputFile& file : files) list.add("phys_name", file.name_on_server());
  return list.finish();
}

}  // namespace

Result<std::vector<InputFile>> Uploads::absent(std::span<const InputFile> files) {
  constexpr std::size_t kMostAsked = 500;
  std::vector<InputFile> lacking;
  for (std::size_t from = 0; from < files.size(); from += kMostAsked) {
    const auto asked = files.subspan(from, std::min(kMostAsked, files.size() - from));
    const auto answer = channel_.call(kFileScript, "query_files", file_list(asked));
    STOKER_TRY(answer);
    const auto list = element_in(*answer, "absent_files");
    if (!list) return channel_.fail_as(Trouble::kOutage, "its answer to query_files lists nothing");
    for (const xml::Element& entry : list->children) {
      const std::int64_t at = parse_integer(entry.text).value_or(-1);
      if (at >= 0 && at < std::ssize(asked)) lacking.push_back(asked[static_cast<std::size_t>(at)]);
    }
  }
  return lacking;
}

Result<> Uploads::upload(std::span<const InputFile> files) {
  std::vector<FormField> attachments;
  for (const InputFile& file : files) {
    auto content = read_file(file.source);
    STOKER_TRY(content);
    if (md5_hex(*content) != file.md5)
      return fail("{} has changed while the batch was being sent", file.source.native());
    attachments.push_back(
        {fmt::format("file_{}", attachments.size()), std::move(*content), file.name_on_server()});
  }
  // Only here: query_files takes its own success in putting off such a time for an error.
  const std::string expiry = xml::Writer{}.add("delete_time", std::time(nullptr) + kKeptSeconds).finish();
  return channel_.call(kFileScript, "upload_files", file_list(files) + expiry, std::move(attachments))
      .map([](const std::string& /*answer*/) {});
}

Result<> Uploads::ensure(std::vector<InputFile> files) {
  std::set<std::string> seen;
  std::erase_if(files, [&](const InputFile& file) { return !seen.insert(file.md5).second; });
  const auto lacking = absent(files);
  STOKER_TRY(lacking);
  for (std::span<const InputFile> rest = *lacking; !rest.empty();) {
    std::size_t count = 1;
    for (Bytes size = rest.front().size; count < std::min(rest.size(), most_files_); ++count) {
      size += rest[count].size;
      if (size > kMostInGroup) break;
    }
    Result<> sent = upload(rest.first(count));
    if (sent) {
      rest = rest.subspan(count);
    } else if (channel_.trouble() != Trouble::kTooLarge) {
      return sent;
    } else if (count > 1) {
      most_files_ = count / 2;
    } else {
      return fail(
          "{} has {}, which is more than the server takes; raise upload_max_filesize and post_max_size "
          "in its php.ini",
          rest.front().source.native(), to_string(rest.front().size));
    }
  }
  return {};
}

}  // namespace stoker::client::submission
