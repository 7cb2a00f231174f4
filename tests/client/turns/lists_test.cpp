// Long replies over GUI RPC.
#include <sys/socket.h>

#include "client/rpc/operations/operations.h"
#include "tests/client/project/volunteer.h"
#include "tests/client/turns/work_count.h"
#include "tests/support/unlisted_source.h"

namespace stoker::client::remote {
namespace {

class NoBatches : public test::UnlistedSource {
  Result<Job> describe(const Assignment& /*assignment*/) override { return fail("it has no tasks"); }
  void collect(TaskId /*task*/, const Outcome& /*outcome*/, const Path& /*slot*/) override {}
};

class LongLists : public Volunteer {
 protected:
  LongLists() {
    operations::add_operations(rpc, parts);
    EXPECT_TRUE(rpc.open(data.path()));
    peer = rpc::open_unix_socket(data.path(), rpc::SocketRole::kConnect).value();
    exchange();
    settings.network_allowed = false;  // So each task waits for its input.
    projects->configure(settings);
  }

  void fill_to(std::size_t count) {
    std::string reply = server.version(test::kAppThatSucceeds);
    for (; tasks < count; ++tasks) {
      const std::string name = fmt::format("task_{:04}", tasks);
      reply += server.file(name + "_in", "data") +
               server.task(name, {fmt::format("<file_ref><file_name>{}_in</file_name></file_ref>", name)});
    }
    exchange(reply);
    // The clock now stands, so once a turn has had nothing to do, later ones do only what is asked.
    ASSERT_TRUE(test::eventually([&] {
      const bool was_working = loop.working();
      return test::work_of([&] { loop.poll(); }) == 0 && !was_working;
    }));
  }

  void ask(std::string_view operation) {
    const std::string request =
        fmt::format("<boinc_gui_rpc_request><{}/></boinc_gui_rpc_request>\3", operation);
    EXPECT_TRUE(write_all(peer, request, {}));
    received.clear();
    longest_turn = 0;
  }

  void turn_and_read() {
    longest_turn = std::max(longest_turn, test::work_of([&] { loop.poll(); }));
    std::array<char, 65536> block{};
    for (ssize_t size = 0; (size = ::recv(peer.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;)
      received.append(block.data(), static_cast<std::size_t>(size));
  }

  xml::Element read_rest() {
    EXPECT_TRUE(test::eventually([&] {
      turn_and_read();
      return received.ends_with('\3');
    }));
    return xml::parse(received.substr(0, received.size() - 1), "reply").value().children.at(0);
  }

  void begin_reading(std::string_view operation) {
    ask(operation);
    ASSERT_TRUE(test::eventually([&] {
      turn_and_read();
      return !received.empty();
    }));
    ASSERT_FALSE(received.ends_with('\3'));
  }

  std::size_t tasks = 0;
  NoBatches batches;
  Governor governor{loop, *store, *engine, [](const Settings& same) { return same; }, Log{[](auto&&) {}}};
  operations::Gauges gauges{loop, *engine, [](bool) {}};
  operations::Traffic traffic{loop, *store};
  operations::Parts parts{loop,       *store,  *engine,   governor,
                          gauges,     traffic, *projects, {*engine, *projects, batches},
                          data.path()};
  rpc::Server rpc{loop, engine->shortages()};
  UniqueFd peer;
  std::string received;
  std::size_t longest_turn = 0;
};

TEST_F(LongLists, TenTimesTheTasksTakeMoreTurnsAndNoLongerOnes) {
  struct Case {
    const char* operation;
    const char* record;  ///< Of which there is one for each task, if any.
    std::size_t longest_turn = 0;
  };
  std::vector<Case> cases{{"get_results", "result"},
                          {"get_state", "result"},
                          {"get_file_transfers", "file_transfer"},
                          {"stoker_tasks", "tasks"},
                          {"stoker_transfers", "transfers"},
                          {"get_simple_gui_info", nullptr},
                          {"stoker_projects", nullptr},
                          {"stoker_status", nullptr}};
  for (const std::size_t count : {200, 2000}) {
    fill_to(count);
    for (Case& c : cases) {
      ask(c.operation);
      const xml::Element reply = read_rest();
      if (c.record != nullptr) {
        EXPECT_NEAR(reply.find_all(c.record).size(), count, 1)
            << c.operation;  // The program is a transfer too.
      }
      c.longest_turn = c.longest_turn == 0 ? longest_turn : c.longest_turn;
      EXPECT_LE(longest_turn, 2 * c.longest_turn + 1000) << c.operation;
    }
  }
  ask("stoker_projects");
  EXPECT_EQ(read_rest().find("projects")->find("task_counts")->integer_of("downloading"), 2000);
}

TEST_F(LongLists, EachResultFollowsItsWorkunitThoughTasksComeMeanwhile) {
  fill_to(1000);
  begin_reading("get_state");
  fill_to(1010);
  std::set<std::string> workunits;
  std::set<std::string> results;
  for (const xml::Element& record : read_rest().children) {
    if (record.name == "workunit") workunits.insert(record.text_of("name"));
    if (record.name != "result") continue;
    EXPECT_TRUE(workunits.contains(record.text_of("wu_name")));
    EXPECT_TRUE(results.insert(record.text_of("name")).second);
  }
  EXPECT_GE(results.size(), 1000);
}

TEST_F(LongLists, AListEndsInGoodOrderIfItsProjectIsDetached) {
  fill_to(300);
  begin_reading("get_file_transfers");
  ASSERT_TRUE(projects->detach(project()));
  EXPECT_LT(read_rest().children.size(), 300);
  ask("get_results");
  EXPECT_THAT(read_rest().children, IsEmpty());
}

}  // namespace
}  // namespace stoker::client::remote
