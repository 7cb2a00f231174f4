#include "client/store/store.h"

#include <gmock/gmock.h>

#include "tests/support/fake_clock.h"

namespace stoker::client {
namespace {

TEST(Store, KeepsAnyBytesAcrossARestart) {
  const test::Scratch scratch;
  const std::string bytes{"'); DROP TABLE named_value;\0\xff", 29};
  Loop loop;
  {
    const auto store = Store::open(loop, scratch / "db").value();
    ASSERT_TRUE(store->set_value("a", bytes));
    std::optional<Result<>> synced;
    store->sync([&](const Result<>& result) { synced = result; });
    ASSERT_TRUE(test::run_until(loop, [&] { return synced.has_value(); }));
    EXPECT_TRUE(*synced);
  }
  EXPECT_EQ(Store::open(loop, scratch / "db").value()->value("a").value(), bytes);
}

TEST(Store, AFailedTransactionLeavesNothing) {
  const test::Scratch scratch;
  Loop loop;
  const auto store = Store::open(loop, scratch / "db").value();
  EXPECT_FALSE(store->db().transaction([&]() -> Result<> {
    STOKER_TRY(store->db().transaction([&] { return store->set_value("a", "1"); }));
    return fail("no");
  }));
  EXPECT_EQ(store->value("a").value(), "");
}

TEST(Store, RefusesANewerSchemaUntouched) {
  const test::Scratch scratch;
  ASSERT_TRUE(Database::open(scratch / "db")->execute("PRAGMA user_version = 999"));
  const std::string before = scratch.read("db");
  Loop loop;
  EXPECT_THAT(Store::open(loop, scratch / "db").error().message, testing::HasSubstr("newer Stoker"));
  EXPECT_EQ(scratch.read("db"), before);
}

}  // namespace
}  // namespace stoker::client
