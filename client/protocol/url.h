// A project is known by its master URL, which people type in many ways.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace stoker::client::protocol {

/// "Project.Example/demo" gives "http://project.example/demo/".
[[nodiscard]] Result<std::string> canonical_url(std::string_view typed);

/// For an address that is sent a secret: it is https, unless the user has typed another scheme.
[[nodiscard]] std::string https_by_default(std::string_view typed);

/// Whether two canonical URLs differ only in scheme, a leading "www." and letter case.
[[nodiscard]] bool same_project(std::string_view a, std::string_view b);

/// The form that names the project's folder and account file: "project.example_demo".
[[nodiscard]] std::string escaped_url(std::string_view canonical);

/// Where the project lives, given the URL that is `held` and the one that a reply `stated`.
[[nodiscard]] std::string url_after_reply(const std::string& held, std::string_view stated);

/// For a query parameter.
[[nodiscard]] std::string percent_encode(std::string_view value);

}  // namespace stoker::client::protocol
