#include "client/web/origin.h"

#include "client/web/http/server.h"

namespace stoker::client::web {

bool is_from_another_site(const Request& request) {
  // Browsers send this one only to loopback and over HTTPS.
  if (const std::string site = request.headers["sec-fetch-site"]; !site.empty())
    return site != "same-origin" && site != "none";
  const std::string origin = request.headers["origin"];
  return !origin.empty() && !origin.ends_with("://" + request.headers["host"]);
}

bool is_addressed_to_loopback(const Request& request) {
  for (const char* header : {"forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"}) {
    if (!request.headers[header].empty()) return false;
  }
  const std::string host = request.headers["host"];
  return is_loopback_name(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                                : host.substr(0, host.find(':')));
}

}  // namespace stoker::client::web
