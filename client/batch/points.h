// A point of a sweep: its values, and the folder that they lead to.
//
// A folder is named after the values, so a wider grid finds its old points wherever they now stand. Numbered
// folders were turned down: they say nothing in a listing, and mean another point in each DIR.
#pragma once

#include "client/batch/arguments.h"

namespace stoker::client {

/// A different one for each point, such as "lr=0.1,seed=2". Points that are alike get "~2", "~3" and so on.
[[nodiscard]] std::vector<std::string> point_folders(const Sweep& sweep);

/// For the store. Never empty, even for a point without values.
[[nodiscard]] std::string encode_point(const Placeholders& values);
[[nodiscard]] Placeholders decode_point(std::string_view text);

}  // namespace stoker::client
