// Failures that we expect (bad input, a server down, a driver gone) are values. Exceptions were turned
// down because most failures cross a libuv or libcurl callback, which they cannot unwind through.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace stoker {

struct Error {
  std::string message;
  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <class... Args>
[[nodiscard]] Failure fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failure{Error{fmt::format(format, std::forward<Args>(args)...)}};
}

[[nodiscard]] inline Failure fail(Error error) { return Failure{std::move(error)}; }

/// "cannot ACTION SUBJECT: No such file or directory", from errno.
[[nodiscard]] inline Failure fail_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  return fail("cannot {} {}: {}", action, subject, std::generic_category().message(code));
}

}  // namespace stoker

/// Returns from the enclosing function if `result` holds an error.
#define STOKER_TRY(result)                                                        \
  do {                                                                            \
    if (auto&& tried_ = (result); !tried_) return ::stoker::fail(tried_.error()); \
  } while (false)
