#include <gmock/gmock.h>
#include <sys/socket.h>

#include <future>

#include "base/digest.h"
#include "base/text.h"
#include "client/rpc/caller.h"
#include "client/rpc/server.h"
#include "tests/support/fake_clock.h"
#include "tests/support/no_descriptors.h"

namespace stoker::client::rpc {
namespace {

using testing::HasSubstr;

Service three_operations() {
  const auto fine = [](const Call&, const Respond& respond) { respond(kSuccess); };
  return {"password",
          "key",
          {{"look", {Access::kLocal, fine}},
           {"steer", {Access::kPassword, fine}},
           {"run", {Access::kOwner, fine}}}};
}

std::string ask(Session& session, std::string_view operation) {
  std::string reply;
  EXPECT_TRUE(
      session.receive(fmt::format("<boinc_gui_rpc_request>\n{}\n</boinc_gui_rpc_request>\n\x03", operation)));
  session.serve_next([&](std::string_view body) { reply = body; });
  return reply;
}

std::string log_in(Session& session, const std::string& secret) {
  const std::string nonce{between(ask(session, "<auth1/>"), "<nonce>", "<").value()};
  return ask(session, fmt::format("<auth2><nonce_hash>{}</nonce_hash></auth2>", md5_hex(nonce + secret)));
}

TEST(RpcSession, EachPeerMayDoWhatItsSecretAllows) {
  const Service service = three_operations();
  struct Case {
    bool local;
    std::string secret;
    std::string allowed;
  };
  for (const Case& c : std::vector<Case>{{false, "", ""},
                                         {true, "", "look"},
                                         {false, "password", "looksteer"},
                                         {true, "key", "looksteerrun"}}) {
    std::string allowed;
    for (const std::string name : {"look", "steer", "run"}) {
      Session session{service, c.local};
      if (!c.secret.empty()) log_in(session, c.secret);
      if (ask(session, "<" + name + "/>") == kSuccess) allowed += name;
    }
    EXPECT_EQ(allowed, c.allowed);
  }
}

TEST(RpcSession, EndsAfterAWrongPasswordOrTooMuchText) {
  const Service service = three_operations();
  Session guesser{service, true};
  EXPECT_EQ(log_in(guesser, "guess"), "<unauthorized/>\n");
  EXPECT_TRUE(guesser.over());
  Session without_nonce{service, true};
  EXPECT_EQ(ask(without_nonce, "<auth2><nonce_hash>" + md5_hex("key") + "</nonce_hash></auth2>"),
            "<unauthorized/>\n");
  EXPECT_FALSE(Session(service, true).receive(std::string(kMaxRequestBytes, 'x')));

  Session friendly{service, true};
  log_in(friendly, "password");
  EXPECT_THAT(ask(friendly, "<dance/>"), HasSubstr("unrecognized op: dance"));
  EXPECT_FALSE(friendly.over());
}

TEST(RpcSession, TakesValuesAsBoincsToolsTypeThem) {
  const auto echo = [](const Call& request, const Respond& respond) {
    respond(request.operation.text_of("team_name"));
  };
  const Service service{.operations = {{"echo", {Access::kLocal, echo}}}};
  Session session{service, true};
  for (const std::string typed :
       {"R&D", "a?b=1&c=2", "I <3 GPUs", "<b>old", "x]]>y", "</echo>", "Zoë > all"}) {
    EXPECT_EQ(ask(session, "<echo>\n   <team_name>" + typed + "</team_name>\n</echo>"), typed);
  }
  EXPECT_EQ(ask(session, "<echo><team_name>R&amp;D</team_name></echo>"), "R&D");
  EXPECT_THAT(ask(session, "<echo><team_name>"), HasSubstr("<error>"));
}

TEST(RpcSession, AReplyIsReadableWhateverBytesANameHolds) {
  for (const std::string stray :
       {"\xe9", "\x03", "\xc0\xaf", "\xed\xa0\x80", "\xef\xbf\xbf", "\xa9\xa9", "\xf0\x9f"}) {
    std::string reply = Session::frame("<name>é🙂" + stray + "</name>");
    reply.pop_back();
    EXPECT_THAT(xml::parse(reply, "").value().text_of("name"), testing::StartsWith("é🙂\uFFFD"));
  }
}

TEST(RpcSession, HangsUpOnHttpEvenWithoutAPassword) {
  const Service service;
  Session session{service, true};
  ASSERT_TRUE(session.receive("POST / HTTP/1.1\r\n\r\n"));
  EXPECT_THAT(ask(session, "<look/>"), HasSubstr("<error>"));
  EXPECT_TRUE(session.over());
}

TEST(RpcSession, KeepsAnOperationsStateToOneConnection) {
  const auto count = [](const Call& request, const Respond& respond) {
    respond(request.kept.emplace("seen", true).second ? "new" : "again");
  };
  const Service service{.operations = {{"count", {Access::kLocal, count}}}};
  Session one{service, true};
  Session other{service, true};
  EXPECT_EQ(ask(one, "<count/>"), "new");
  EXPECT_EQ(ask(other, "<count/>"), "new");
  EXPECT_EQ(ask(one, "<count/>"), "again");
}

TEST(RpcServer, SilentPeersShutNobodyOut) {
  const test::Scratch scratch;
  const Path dir = scratch / std::string(200, 'd');
  ASSERT_TRUE(make_folders(dir));
  Loop loop;
  Shortages shortages{loop, dir, Log{[](const LogEntry&) {}}};
  Server server{loop, shortages};
  ASSERT_TRUE(server.open(dir));
  const std::string large(3 << 20, 'x');
  server.add("large", Access::kOwner, [&](const Call&) { return "<text>" + large + "</text>"; });
  std::vector<UniqueFd> silent;
  for (std::size_t n = 0; n < kMaxConnections + 5; ++n) {
    silent.push_back(open_unix_socket(dir, SocketRole::kConnect).value());
    ::send(silent.back().get(), "<boinc", 6, 0);
    loop.poll();
  }
  auto reply = std::async(
      [&] { return Caller::connect(dir).and_then([](Caller own) { return own.call("<large/>"); }); });
  ASSERT_TRUE(test::run_until(loop, [&] { return reply.wait_for(Seconds{}) == std::future_status::ready; }));
  EXPECT_TRUE(reply.get().value().text_of("text") == large);
  EXPECT_EQ(std::filesystem::status(dir / kPasswordName).permissions(), std::filesystem::perms{0600});
}

TEST(RpcServer, WaitsForADescriptorWithoutSpinning) {
  const test::Scratch dir;
  test::FakeClock clock;
  Loop loop{clock};
  std::vector<std::string> said;
  Shortages shortages{loop, dir.path(), Log{[&](const LogEntry& entry) { said.push_back(entry.text); }}};
  Server server{loop, shortages};
  ASSERT_TRUE(server.open(dir.path()));
  const UniqueFd peer = open_unix_socket(dir.path(), SocketRole::kConnect).value();
  const std::string_view request = "<boinc_gui_rpc_request><auth1/></boinc_gui_rpc_request>\x03";
  ::send(peer.get(), request.data(), request.size(), 0);
  const auto is_answered = [&] {
    char first = 0;
    return ::recv(peer.get(), &first, 1, MSG_DONTWAIT | MSG_PEEK) == 1;
  };
  {
    const test::NoDescriptors none_left;
    for (int tries = 0; tries < 3; ++tries) {
      clock.advance(kShortageRetry);
      loop.poll();
      loop.poll();
    }
  }
  // A listener that spun would take the peer now.
  for (int turns = 0; turns < 10; ++turns) loop.poll();
  EXPECT_FALSE(is_answered());
  EXPECT_THAT(said, testing::ElementsAre(HasSubstr("Too many open files")));
  clock.advance(kShortageRetry);
  EXPECT_TRUE(test::run_until(loop, is_answered));
}

}  // namespace
}  // namespace stoker::client::rpc
