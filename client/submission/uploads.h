// Puts input files on the server, through `job_file.php`. A file is named after its content, so that it goes
// up once, whichever tasks and batches have it.
//
// A server does not tell its limits. Groups begin at PHP's defaults, and shrink when one is refused.
#pragma once

#include "client/submission/channel.h"

namespace stoker::client::submission {

struct InputFile {
  Path source;
  std::string md5;
  Bytes size;

  [[nodiscard]] std::string name_on_server() const { return "jf_" + md5; }
};

class Uploads {
 public:
  explicit Uploads(Channel& channel) : channel_(channel) {}

  /// Sends those that the server lacks.
  [[nodiscard]] Result<> ensure(std::vector<InputFile> files);

 private:
  [[nodiscard]] Result<std::vector<InputFile>> absent(std::span<const InputFile> files);
  [[nodiscard]] Result<> upload(std::span<const InputFile> files);

  Channel& channel_;
  std::size_t most_files_ = 20;
};

}  // namespace stoker::client::submission
