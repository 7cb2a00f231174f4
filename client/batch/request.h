// A batch as the user gave it to `stoker run` or `stoker submit`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/xml/element.h"

namespace stoker::client {

/// Every path is absolute.
struct BatchRequest {
  Path program;  ///< An executable, or a folder with an `app.xml`.
  std::vector<Path> inputs;
  std::vector<std::string> arguments;
  Path out;
  std::string class_name;  ///< Empty for the default.
  Path classes_file;
  std::optional<int> gpus;
  bool again = false;  ///< Redo what is done.
  bool confine = false;
  std::optional<int> per_card;
  bool isolate = false;  ///< Each task sees only its own cards.
  int group = 0;         ///< Not the user's: LocalProject sets it, as groups.h says.
  bool operator==(const BatchRequest&) const = default;
};

/// The `stoker_submit` element, which is also how the store keeps a batch. Values are percent-encoded, since
/// a file's name may hold any bytes.
[[nodiscard]] std::string to_xml(const BatchRequest& request);
[[nodiscard]] BatchRequest read_batch_request(const xml::Element& element);

}  // namespace stoker::client
