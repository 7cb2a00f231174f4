#include "client/rpc/name_look_up.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/eventfd.h>

#include <mutex>
#include <system_error>
#include <thread>

namespace stoker::client::rpc {
namespace {

std::set<std::string> addresses_of(const std::string& name) {
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &wanted, &first) != 0) return {};
  std::set<std::string> addresses;
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    addresses.insert(::inet_ntoa(reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr));
  }
  ::freeaddrinfo(first);
  return addresses;
}

}  // namespace

struct NameLookUp::Shared {
  void look_up(const std::set<std::string>& names) {
    const std::scoped_lock lock{mutex};
    for (const std::string& name : names) found[name] = addresses_of(name);
    ::eventfd_write(done.get(), 1);
  }

  Addresses take() {
    const std::scoped_lock lock{mutex};
    eventfd_t count = 0;
    ::eventfd_read(done.get(), &count);
    return std::move(found);
  }

  UniqueFd done{::eventfd(0, EFD_CLOEXEC)};
  std::mutex mutex;
  Addresses found;
};

std::unique_ptr<NameLookUp> NameLookUp::start(Loop& loop, std::set<std::string> names,
                                              std::function<void(Addresses)> then) {
  const auto shared = std::make_shared<Shared>();
  if (!shared->done) return nullptr;
  try {
    std::thread{[shared, names = std::move(names)] { shared->look_up(names); }}.detach();
  } catch (const std::system_error&) {
    return nullptr;
  }
  auto own = std::make_unique<NameLookUp>();
  own->shared_ = shared;
  own->watch_ = watch_fd(loop, shared->done.get(), {.read = true},
                         [&state = *shared, then = std::move(then)](Readiness) { then(state.take()); });
  return own;
}

}  // namespace stoker::client::rpc
