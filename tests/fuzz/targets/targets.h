// Each target takes any bytes, hands them to a parser, and aborts if the result breaks a promise.
//
// They are plain functions, so that libFuzzer (scripts/fuzz) and the ordinary tests run the same code.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace stoker::fuzz {

void check_xml(std::string_view bytes);
void check_reply(std::string_view bytes);
void check_rpc(std::string_view bytes);
void check_app(std::string_view bytes);
void check_key(std::string_view bytes);
void check_manager(std::string_view bytes);

struct Target {
  const char* name;  ///< Also its folder in corpus/.
  void (*check)(std::string_view bytes);
};

constexpr Target kTargets[] = {{"xml", check_xml}, {"reply", check_reply}, {"rpc", check_rpc},
                               {"app", check_app}, {"key", check_key},     {"manager", check_manager}};

inline void promise(bool kept, const char* what) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", what);
  std::abort();
}

inline bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace stoker::fuzz
