// Talking to a project's upload handler. It reads by lines and decodes nothing, and a slip in the layout
// costs a finished task, so these texts are spelt out and not left to an XML writer.
#pragma once

#include <optional>
#include <string>

#include "client/protocol/records.h"

namespace stoker::client::protocol {

/// Asks how much of the file the server has.
[[nodiscard]] std::string upload_size_query(const FileInfo& file);

/// What goes before the file's bytes from `offset` on. Nothing follows them.
[[nodiscard]] std::string upload_header(const FileInfo& file, Bytes offset);

struct UploadReply {
  enum class Status { kAccepted, kTryLater, kRefused };
  Status status = Status::kTryLater;
  std::string message;
  Bytes size;  ///< The answer to a size query.
};

[[nodiscard]] UploadReply read_upload_reply(std::string_view text);

}  // namespace stoker::client::protocol
