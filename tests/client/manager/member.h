// A Volunteer that can join a FakeManager.
#pragma once

#include "client/manager/manager.h"
#include "tests/client/project/volunteer.h"
#include "tests/fakes/fake_manager.h"

namespace stoker::client::manager {

using test::FakeManager;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Member : public remote::Volunteer {
 protected:
  Member() { open_manager(); }

  void open_manager() {
    manager.emplace(
        loop, *engine, *projects, data.path(), [this] { return daemon; },
        Log{[this](const LogEntry& entry) { log += entry.text + '\n'; }});
    manager->start();
  }
  void restart_all() {
    manager.reset();
    restart();
    open_manager();
  }

  /// The clock stands still meanwhile.
  [[nodiscard]] bool settle() {
    return until([&] { return !manager->in_contact(); }, Seconds{});
  }
  /// Joins or synchronises, has the manager say `text`, and returns the error's number.
  int call(const std::string& text = "") {
    site.says = text;
    EXPECT_TRUE(manager->membership().in_use()
                    ? manager->synchronise()
                    : manager->join(site.url(), {FakeManager::kLogin, FakeManager::kHash}));
    EXPECT_TRUE(settle());
    return manager->verdict().error_number;
  }
  /// Whether a call is made unasked once that much time has passed.
  bool calls_after(Seconds span) {
    const std::size_t before = site.requests.size();
    loop.poll();
    clock.advance(span);
    loop.poll();
    EXPECT_TRUE(settle());
    return site.requests.size() > before;
  }

  /// Has the manager attach the project, and waits until that has sent `work`.
  void attach_managed(const std::string& work = "", const std::string& more = "") {
    server.to_say = {work};
    ASSERT_EQ(call(more + site.signed_account(server.url())), 0);
    ASSERT_TRUE(until([&] { return !server.requests.empty() && !project().in_contact(); }));
  }
  [[nodiscard]] std::string order(std::string_view elements) const {
    return FakeManager::account(server.url(), elements);
  }
  [[nodiscard]] double share() const { return project().info().resource_share; }

  FakeManager site{loop};
  DaemonFacts daemon;
  std::optional<Manager> manager;
};

inline coproc::Device nvidia_card() {
  return {.id = coproc::DeviceId{0x5f3a09c1},
          .vendor = coproc::Vendor::kNvidia,
          .name = "Card",
          .memory = gib(8),
          .compute_capability = coproc::Version{8, 6},
          .peak_fp32_flops = 1e12,
          .cuda = coproc::CudaRoute{}};
}

}  // namespace stoker::client::manager
