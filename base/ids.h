// Each kind of id is its own type, so that one cannot be passed for another.
#pragma once

#include <cstdint>
#include <type_traits>

namespace stoker {

// These four are row ids of the store: they survive restarts and are never used twice.
enum class ProjectId : std::int64_t {};
enum class AppId : std::int64_t {};
enum class VersionId : std::int64_t {};
enum class TaskId : std::int64_t {};

/// The number inside an id, an ordinal or an index.
template <class Enum>
[[nodiscard]] constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace stoker
