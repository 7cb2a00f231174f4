#include "client/web/last_seen.h"

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client::web {

LastSeen::LastSeen(const Path& folder, std::string_view where) : file_(folder / md5_hex(where)) {}

std::optional<Time> LastSeen::load() const {
  const auto seconds = parse_real(read_file(file_).value_or(""));
  return seconds ? std::optional{from_unix(*seconds)} : std::nullopt;
}

void LastSeen::save(Time seen, bool last) {
  constexpr Seconds kBetweenSaves = std::chrono::minutes{5};
  if (seen == saved_ || (!last && std::chrono::abs(seen - saved_) < kBetweenSaves)) return;
  saved_ = seen;
  // Without the file, the next server only knows less.
  if (make_folders(file_.parent_path())) (void)write_file(file_, fmt::format("{}\n", to_unix(seen)));
}

}  // namespace stoker::client::web
