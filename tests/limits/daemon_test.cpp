#include <sys/socket.h>
#include <zlib.h>

#include <future>

#include "base/text.h"
#include "client/protocol/web.h"
#include "client/rpc/caller.h"
#include "client/rpc/server.h"
#include "tests/fakes/web_server.h"
#include "tests/limits/capped.h"
#include "tests/support/fake_clock.h"

namespace stoker::test {
namespace {

namespace rpc = client::rpc;
constexpr const char* kAccountKey = "0123456789abcdef0123456789abcdef";

/// The real programs, and a project whose scheduler and master page say what the test tells them to.
class DaemonLimits : public Capped {
 protected:
  void start_daemon() {
    daemon.emplace(std::vector<std::string>{kStokerd, "--dir", data.path(), "--redirectio", "--no_gui_rpc",
                                            "--skip_cpu_benchmarks"},
                   without_devices);
    ASSERT_TRUE(eventually([&] { return rpc::Caller::connect(data.path()).has_value(); }));
  }

  /// What `stoker WORDS` prints. Its input is the account's password.
  std::string stoker(const std::string& words) {
    const std::string line = "echo account-password | " STOKER_OUTPUT_DIR "/bin/stoker " + words;
    auto finished = std::async([&] { return run({"sh", "-c", line}, without_devices, data.path()); });
    EXPECT_TRUE(run_until(loop, [&] { return finished.wait_for(Seconds{}) == std::future_status::ready; }));
    const Finished output = finished.get();
    return output.out + output.err;
  }

  std::string attach() { return stoker("attach --json --email me@example.org " + server.url()); }

  void say(const std::string& text) {
    reply = {"<scheduler_reply><hostid>1</hostid>" + text + "</scheduler_reply>"};
  }

  WebAnswer answer(const WebRequest& request) const {
    const auto asks_for = [&](const char* name) { return request.path.find(name) != std::string::npos; };
    if (asks_for("get_project_config")) return {"<project_config><name>P</name></project_config>"};
    if (asks_for("lookup_account")) {
      return {fmt::format("<account_out><authenticator>{}</authenticator></account_out>", kAccountKey)};
    }
    if (asks_for("cgi")) return reply;
    return {"<scheduler>" + server.url("cgi") + "</scheduler>" + master_page_padding};
  }

  [[nodiscard]] UniqueFd connect() const {
    return rpc::open_unix_socket(data.path(), rpc::SocketRole::kConnect).value();
  }

  static std::string send_and_read_to_end(const UniqueFd& peer, std::string_view bytes) {
    ::send(peer.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(0, ::recv(peer.get(), text.data(), text.size(), MSG_WAITALL)));
    return text;
  }

  Scratch data;
  Scratch no_drivers;
  Environment without_devices{
      {"OCL_ICD_VENDORS", no_drivers.path()}, {"STOKER_DIR", data.path()}, {"no_proxy", "*"}};
  client::Loop loop;
  WebAnswer reply;
  std::string master_page_padding;
  WebServer server{loop, [this](const WebRequest& request) { return answer(request); }};
  std::optional<Command> daemon;
};

TEST_F(DaemonLimits, ARequestPastALimitIsRefusedAndTheDaemonCarriesOn) {
  start_daemon();
  EXPECT_THAT(send_and_read_to_end(connect(), std::string(1 << 20, 'x')), HasSubstr("below 100000 bytes"));
  EXPECT_THAT(send_and_read_to_end(connect(), repeated("<a>", 30'000) + '\3'), HasSubstr("than 64 deep"));
  const auto as_owner = [&](std::size_t padding) {
    return rpc::Caller::connect(data.path()).value().call("<exchange_versions/>" + std::string(padding, ' '));
  };
  const auto refused = as_owner(64 << 20);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message, HasSubstr("below 67108864 bytes"));
  EXPECT_TRUE(as_owner(200'000));
}

TEST_F(DaemonLimits, OneConnectionTooManyEndsTheOldestThatHasNotLoggedIn) {
  start_daemon();
  auto owner = rpc::Caller::connect(data.path()).value();
  std::vector<UniqueFd> silent;
  while (silent.size() < rpc::kMaxConnections) silent.push_back(connect());
  EXPECT_THAT(send_and_read_to_end(silent.front(), ""), HasSubstr("64 connections at most"));
  EXPECT_TRUE(owner.call("<exchange_versions/>"));
}

/// A small answer that unpacks to `size` bytes.
WebAnswer compressed_zeros(Bytes size) {
  const std::string zeros(size.count, '\0');
  uLongf length = 1 << 20;
  std::string packed(length, '\0');
  EXPECT_EQ(::compress2(reinterpret_cast<Bytef*>(packed.data()), &length,
                        reinterpret_cast<const Bytef*>(zeros.data()), zeros.size(), Z_BEST_SPEED),
            Z_OK);
  return {.body = packed.substr(0, length), .headers = "Content-Encoding: deflate\r\n"};
}

TEST_F(DaemonLimits, AnAnswerIsRefusedOnceItHasUnpackedToItsLimit) {
  start_daemon();
  master_page_padding.assign(4 << 20, ' ');
  EXPECT_THAT(attach(), HasSubstr("the answer is larger than 4 MiB"));
  master_page_padding.clear();
  reply = compressed_zeros(mib(129));
  EXPECT_THAT(stoker("update " + server.url()), HasSubstr("the answer is larger than 128 MiB"));
  say("<message priority='notice'>mended</message>");
  EXPECT_THAT(stoker("update " + server.url()), HasSubstr("The project says: mended"));
}

TEST_F(DaemonLimits, TheLogStaysSmallWhileTheDaemonRuns) {
  start_daemon();
  say(repeated("<message>" + std::string(2100, 'x') + "</message>", 2500) + "<message>the end</message>");
  attach();
  const std::string log = data.read("stdoutdae.old") + data.read("stdoutdae.txt");
  EXPECT_THAT(log, HasSubstr("the end"));
  EXPECT_EQ(log.find(std::string(2001, 'x')), std::string::npos);
  for (const char* name : {"stdoutdae.txt", "stdoutdae.old"}) {
    EXPECT_LT(std::filesystem::file_size(data / name), (2 << 20) + 2100) << name;
  }
  const auto kept = rpc::Caller::connect(data.path()).value().call("<get_messages/>");
  EXPECT_EQ(kept.value().children.at(0).children.size(), 2000);
}

TEST_F(DaemonLimits, AServersControlCharactersReachNeitherTheLogNorACommandsOutput) {
  start_daemon();
  const std::string nasty = "a\x7f\xc2\x9bz&#13;\nforged";
  say(fmt::format("<project_name>{0}</project_name><message priority='notice'>{0}</message>", nasty));
  std::string printed = attach() + stoker("update " + server.url());
  for (const char* words : {"status", "projects", "why", "why --json", "log"}) printed += stoker(words);
  const std::string log = data.read("stdoutdae.txt");
  EXPECT_THAT(log, HasSubstr("forged"));
  EXPECT_THAT(log, Not(HasSubstr("\nforged")));
  for (const char* control : {"\x7f", "\x9b", "\rforged"})
    EXPECT_THAT(printed + log, Not(HasSubstr(control)));
}

TEST_F(DaemonLimits, AnAppsAndAFileNamesControlCharactersDoNotReachTheOutput) {
  data.write("in/a\x1b]0;title\a\nforged", "");
  data.script("app", R"(printf '\033[2J\302\233last words\n' >&2; exit 1)");
  const std::string printed = stoker("run ./app in/* --out r");
  EXPECT_THAT(printed, HasSubstr(R"(\u001b[2J\u009blast words)"));
  for (const char* control : {"\x1b", "\a", "\x9b", "\nforged"})
    EXPECT_THAT(printed, Not(HasSubstr(control)));
}

TEST_F(DaemonLimits, StderrLosesItsMiddleAndTheTaskGoesOn) {
  data.write("input", "");
  data.script("talker",
              "echo first >&2; head -c 70000000 /dev/zero >&2; echo middle >&2\n"
              "while [ $(wc -c <stderr.txt) -gt 67108864 ]; do sleep 0.05; done\n"
              "echo last >&2; echo result");
  start_daemon();
  ASSERT_THAT(stoker("submit --out results ./talker input"), HasSubstr("Queued 1 task"));
  ASSERT_TRUE(eventually([&] { return data.read("results/input/stdout.txt") == "result\n"; }));
  const std::string kept = data.read("results/input/stderr.txt");
  EXPECT_LT(kept.size(), 5 << 20);
  EXPECT_TRUE(kept.starts_with("first\n") && kept.ends_with("last\n"));
  EXPECT_NE(kept.find("\nstoker: this file passed 64 MiB"), std::string::npos);
}

TEST_F(DaemonLimits, NoKeyOrPasswordReachesALogOrAReport) {
  // The project's own server stands in for the proxy.
  data.write(
      "cc_config.xml",
      fmt::format("<cc_config><options><proxy_info><use_http_proxy/><use_http_auth/>"
                  "<http_server_name>127.0.0.1</http_server_name><http_server_port>{}</http_server_port>"
                  "<http_user_name>me</http_user_name><http_user_passwd>proxy-password</http_user_passwd>"
                  "</proxy_info></options></cc_config>",
                  between(server.url(), "1:", "/").value()));
  start_daemon();
  say(fmt::format("<message priority='notice'>Wrong key {}</message>", kAccountKey));
  std::string told = attach();
  EXPECT_THAT(told, HasSubstr("Wrong key (account key)"));
  EXPECT_THAT(server.requests.at(0).path, testing::StartsWith("http://")) << "the proxy is in use";
  reply = {.status = 500};
  for (const std::string& words : std::vector<std::string>{"update P", "why", "config show", "status",
                                                           "projects", "tasks", "transfers", "log"}) {
    const std::string report = stoker(words + " --json");
    EXPECT_TRUE(report.starts_with('{') || report.starts_with('[')) << report;
    told += report;
  }
  for (const std::string operation : {"<get_state/>", "<get_messages/>", "<get_project_status/>"}) {
    // The refusal of the second request ends the connection.
    const UniqueFd stranger = connect();
    const std::string request = "<boinc_gui_rpc_request>" + operation + "</boinc_gui_rpc_request>\3\3";
    for (std::string part = send_and_read_to_end(stranger, request); !part.empty();
         part = send_and_read_to_end(stranger, "")) {
      told += part;
    }
  }
  told += data.read("stdoutdae.txt") + data.read("stderrdae.txt");
  for (const std::string& secret :
       std::vector<std::string>{kAccountKey, "account-password", "proxy-password",
                                client::protocol::password_hash("me@example.org", "account-password"),
                                data.read("gui_rpc_auth.cfg"), data.read("stoker_auth.cfg")}) {
    EXPECT_THAT(told, Not(HasSubstr(std::string{trim(secret)})));
  }
}

}  // namespace
}  // namespace stoker::test
