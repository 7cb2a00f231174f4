// Measures work as the number of allocations, which nearly every step of the client makes. Unlike time, it is
// the same on a busy machine and in every kind of build.
#pragma once

#include <cstddef>
#include <functional>

namespace stoker::test {

/// On the calling thread only, which is the loop's.
[[nodiscard]] std::size_t work_of(const std::function<void()>& action);

}  // namespace stoker::test
