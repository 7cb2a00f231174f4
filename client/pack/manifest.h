// What a packed app tells those who send it work.
//
// It stands in the input template, which is the one file of an app that the job API hands out, and where
// `create_work` passes over it. Keeping it beside the pack was turned down: the sender may be another user.
#pragma once

#include <map>
#include <optional>

#include "base/xml/writer.h"
#include "client/batch/app.h"

namespace stoker::client::pack {

struct Manifest {
  bool wrapped = false;               ///< Behind BOINC's wrapper and files/launcher.sh.
  std::vector<std::string> programs;  ///< Their MD5s. None for a program that the hosts have installed.
  std::string installed;              ///< The name of such a program.
  std::map<std::string, std::string> companions;  ///< The MD5 of each file that `--with` has added, by name.
  int version = 0;
  std::string classes;  ///< "cuda or opencl"
  std::string needs;    ///< As needs_digest() gives it.
  bool uses_cards = false;
};

void write_manifest(xml::Writer& out, const Manifest& manifest);
/// Nothing for an app that was not made by `stoker pack`.
[[nodiscard]] std::optional<Manifest> read_manifest(const xml::Element& input_template);

/// `name`, with `_` for all that a server's shell commands and file names cannot take.
[[nodiscard]] std::string server_name(std::string_view name);
/// Whether BOINC can take it for a file in a slot, perhaps in a folder.
[[nodiscard]] bool is_slot_name(std::string_view name);

[[nodiscard]] Result<std::string> md5_of_path(const Path& file);

}  // namespace stoker::client::pack
