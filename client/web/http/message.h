// An HTTP request and its response, as plain values.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::client::web {

/// Names with values, as in a query, a form or the headers. A name may repeat.
struct Pairs {
  std::vector<std::pair<std::string, std::string>> all;

  /// The first value of that name, or nothing.
  [[nodiscard]] std::string operator[](std::string_view name) const {
    for (const auto& [key, value] : all) {
      if (key == name) return value;
    }
    return {};
  }
};

struct Request {
  std::string method;
  std::string path;
  std::string peer;  ///< Its address.
  Pairs headers;     ///< With names in lower case.
  Pairs arguments;   ///< Of the query, and then of a posted form.
  std::string body;
};

enum class Status {
  kOk = 200,
  kNotModified = 304,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kTooLarge = 413,
  kTooManyRequests = 429,
  kBadGateway = 502,
};

struct Response {
  Status status = Status::kOk;
  std::string type = "application/xml; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

}  // namespace stoker::client::web
