// Decides who may do what, and hands each request to the part that answers it. docs/monitoring.md lists the
// paths.
#pragma once

#include <deque>

#include "client/web/assets.h"
#include "client/web/host.h"
#include "client/web/logins.h"

namespace stoker::client::web {

struct SiteSettings {
  std::vector<Address> hosts;
  Path state_folder;
  std::string password;
  std::string password_place;  ///< For the login form, on this machine.
  bool open_on_loopback = true;
  std::string demo_project;  ///< In the demo, a project that can be attached.
};

class Site {
 public:
  Site(SiteSettings settings, Assets assets);

  [[nodiscard]] Response answer(const Request& request);

 private:
  struct Visitor {
    std::string token;
    bool logged_in = false;
    bool may_watch = false;
  };

  [[nodiscard]] Visitor visitor_of(const Request& request) const;
  [[nodiscard]] Response answer_api(const Request& request, std::string_view name);
  [[nodiscard]] Response session(const Visitor& visitor) const;
  [[nodiscard]] Response log_in(const Request& request);
  [[nodiscard]] Response overview();
  [[nodiscard]] Response ask_host(const Request& request, std::string_view name, const Visitor& visitor);

  const SiteSettings settings_;
  const Assets assets_;
  const Time started_;
  Logins logins_;
  std::deque<Host> hosts_;
};

}  // namespace stoker::client::web
