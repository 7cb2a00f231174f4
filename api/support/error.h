// Inside the library a failure is an exception; guard() turns it into a status at the C boundary. The
// client's Result was turned down because the library may need nothing but the C and C++ runtimes.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "stoker.hpp"

namespace stoker::api {

template <class Body>
stoker_status guard(Body&& body) noexcept {
  try {
    body();
    return STOKER_OK;
  } catch (const Exception& error) {
    return stoker_set_error(error.status(), error.what());
  } catch (const std::exception& error) {
    return stoker_set_error(STOKER_ERROR, error.what());
  }
}

inline void require(bool condition, const char* message) {
  if (!condition) throw Exception{STOKER_ERROR_USAGE, message};
}

/// "cannot ACTION PATH: No such file or directory", from errno.
[[noreturn]] inline void throw_errno(const char* action, const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Exception{STOKER_ERROR_FILE, std::string{"cannot "} + action + " " + path + ": " + cause};
}

inline void warn(const std::string& message) { std::fprintf(stderr, "stoker: %s\n", message.c_str()); }

/// An app's struct that begins with its size, with zeros for the members that the app is too old to know.
template <class Sized>
[[nodiscard]] Sized read_sized(const Sized* given) {
  Sized known{};
  if (given == nullptr) return known;
  require(given->size >= sizeof given->size, "set the struct's member `size` to the size of the struct");
  std::memcpy(&known, given, given->size < sizeof known ? given->size : sizeof known);
  return known;
}

}  // namespace stoker::api
