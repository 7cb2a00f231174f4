// Whoever does not answer, or does not read, holds up nothing.
#include <curl/curlver.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <netdb.h>

#include <atomic>

#include "client/loop/outlet.h"
#include "client/rpc/allow_list.h"
#include "client/transfer/http.h"
#include "tests/support/fake_clock.h"

namespace {

constexpr std::string_view kSilentName = "silent.test";
std::atomic<bool> name_server_is_silent = false;
std::atomic<int> look_ups_waiting = 0;

}  // namespace

/// Stands in for the C library's, also for libcurl.
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* req, addrinfo** pai) {
  if (name == nullptr || name != kSilentName)
    return reinterpret_cast<decltype(&getaddrinfo)>(::dlsym(RTLD_NEXT, "getaddrinfo"))(name, service, req,
                                                                                       pai);
  ++look_ups_waiting;
  (void)stoker::test::eventually([] { return !name_server_is_silent; });
  --look_ups_waiting;
  return EAI_AGAIN;
}

namespace stoker::client {
namespace {

class SilentNameServer : public testing::Test {
 protected:
  SilentNameServer() { name_server_is_silent = true; }
  void TearDown() override {
    name_server_is_silent = false;
    EXPECT_TRUE(test::eventually([] { return look_ups_waiting == 0; }));
  }

  test::FakeClock clock;
  Loop loop{clock};
};

TEST_F(SilentNameServer, ARequestEndsWhileItsNameIsLookedUp) {
  if (LIBCURL_VERSION_NUM < 0x075700) GTEST_SKIP() << "before 7.87, libcurl cannot leave a look-up behind";
  {
    Http http{loop};
    // As the proxy, so that none from the environment takes its place.
    http.configure({.proxy = fmt::format("http://{}:1", kSilentName)});
    const auto exchange = http.start({.url = "http://project.test/"}, [](const HttpResponse&) {});
    ASSERT_TRUE(test::run_until(loop, [&] {
      clock.advance(Seconds{0.001});
      return look_ups_waiting == 1;
    }));
  }
  EXPECT_EQ(look_ups_waiting, 1);
}

TEST_F(SilentNameServer, TheListOfHostsTakesNoWorkerAndDelaysNoExit) {
  const test::Scratch folder;
  folder.write("remote_hosts.cfg", kSilentName);
  {
    rpc::AllowList allow_list{loop, folder.path(), Log{[](const LogEntry&) {}}};
    ASSERT_TRUE(allow_list.configure(false, true));
    ASSERT_TRUE(test::eventually([] { return look_ups_waiting == 1; }));
    clock.advance(std::chrono::minutes{5});
    EXPECT_FALSE(allow_list.admits("127.0.0.2"));
    EXPECT_FALSE(loop.working());
  }
  EXPECT_EQ(look_ups_waiting, 1);
}

TEST(UnreadOutput, LinesWaitForTheReaderAndTheOldestGoPastALimit) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
  const UniqueFd reader{ends[0]};
  ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream{::fdopen(ends[1], "w"), &std::fclose};
  test::FakeClock clock;
  Loop loop{clock};
  Outlet outlet{loop, stream.get()};
  for (int line = 0; line < 3000; ++line) outlet.write(fmt::format("{:999}\n", line));

  std::string text;
  ASSERT_TRUE(test::run_until(loop, [&] {
    clock.advance(Seconds{1});
    std::array<char, 65536> block{};
    text.append(block.data(), static_cast<std::size_t>(
                                  std::max<ssize_t>(0, ::read(reader.get(), block.data(), block.size()))));
    return text.ends_with(" 2999\n");
  }));
  EXPECT_EQ(text.find(" 0\n"), 997);
  const auto kept = std::ranges::count(text, '\n') - 1;
  EXPECT_GT(kept, 1000);
  EXPECT_THAT(text, testing::HasSubstr(fmt::format("\n({} lines dropped here", 3000 - kept)));
}

}  // namespace
}  // namespace stoker::client
