#include "client/protocol/url.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client::protocol {
namespace {

constexpr std::size_t kLongestUrl = 255;

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view without_scheme(std::string_view url) {
  const auto mark = url.find("://");
  return mark == std::string_view::npos ? url : url.substr(mark + 3);
}

}  // namespace

std::string https_by_default(std::string_view typed) {
  return (typed.find("://") == std::string_view::npos ? "https://" : "") + std::string{trim(typed)};
}

Result<std::string> canonical_url(std::string_view typed) {
  typed = trim(typed);
  std::string rest{without_scheme(typed)};
  rest += '/';
  rest.erase(std::unique(rest.begin(), rest.end(), [](char a, char b) { return a == '/' && b == '/'; }),
             rest.end());
  const auto slash = rest.find('/');
  const std::string host = lower_case(rest.substr(0, slash));
  const std::string url = (typed.find("://") == 5 ? "https://" : "http://") + host + rest.substr(slash);
  const auto dot = host.find('.');
  const bool printable = std::ranges::none_of(url, [](unsigned char c) { return c < ' '; });
  if (dot == 0 || dot == std::string::npos || dot + 1 == host.size() || !printable) {
    return fail(
        "\"{}\" is not a project's URL; it needs a host name with a dot, as in https://example.org/demo/",
        typed);
  }
  if (url.size() > kLongestUrl) return fail("a project's URL can have {} bytes at most", kLongestUrl);
  return url;
}

bool same_project(std::string_view a, std::string_view b) {
  const auto core = [](std::string_view url) {
    const std::string text = lower_case(without_scheme(url));
    return text.starts_with("www.") ? text.substr(4) : text;
  };
  return core(a) == core(b);
}

std::string escaped_url(std::string_view canonical) {
  std::string name{without_scheme(canonical)};
  std::ranges::replace_if(
      name, [](char c) { return !is_alphanumeric(c) && c != '.' && c != '-'; }, '_');
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string url_after_reply(const std::string& held, std::string_view stated) {
  const auto url = canonical_url(stated);
  if (!url) return held;
  if (lower_case(without_scheme(*url)) != lower_case(without_scheme(held))) return *url;
  return url->starts_with("https") ? "https://" + std::string{without_scheme(held)} : held;
}

std::string percent_encode(std::string_view value) {
  std::string encoded;
  for (const char c : value) {
    encoded += is_alphanumeric(c) ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

}  // namespace stoker::client::protocol
