#pragma once

#include "client/batch/request.h"

namespace stoker::client {

/// The daemon does not have the caller's CUDA_VISIBLE_DEVICES, and numbers the cards in its own way. So a
/// CUDA batch that names no cards is given the ids of those that the variable shows.
[[nodiscard]] Result<> keep_to_callers_cards(BatchRequest& request);

}  // namespace stoker::client
