// What a task of a named batch has printed, wherever that lies just now.
#pragma once

#include "client/batch/names.h"
#include "client/batch/project.h"

namespace stoker::client {

struct OutputPlace {
  std::string task;
  Path folder;  ///< Its slot, or its results. Empty if it has yet to start.
  bool ended = false;
};

/// Without a `task`, that of the batch's only running task, or of its only task.
[[nodiscard]] Result<OutputPlace> find_output(const NamedBatch& batch, const std::string& task, Database& db,
                                              const LocalProject& project, const Engine& engine);

struct OutputPiece {
  std::string bytes;
  std::int64_t next = 0;  ///< Where to go on.
};

/// A bounded piece from `offset` on, or from the start if the task has begun again and the file is shorter.
/// It is empty while there is no such file.
[[nodiscard]] Result<OutputPiece> read_output(const Path& file, std::int64_t offset);

/// For XML, which cannot hold every byte. Percent-encoding ends at a zero.
[[nodiscard]] std::string to_hex_digits(std::string_view bytes);
[[nodiscard]] std::string from_hex_digits(std::string_view digits);

}  // namespace stoker::client
