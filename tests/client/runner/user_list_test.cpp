#include "client/runner/user_list.h"

#include <gtest/gtest.h>

namespace stoker::client {
namespace {

TEST(UserList, ChangesOnlyThatUsersHome) {
  const std::string list = "root:x:0:0:root:/root:/bin/bash\nann:x:1000:0::/home/ann:\n+::::::\n";
  EXPECT_EQ(user_list_with_home(list, 1000, "/data/my cache"),
            "root:x:0:0:root:/root:/bin/bash\nann:x:1000:0::/data/my cache:\n+::::::\n");
  EXPECT_EQ(user_list_with_home(list, 1001, "/data/cache"), list);
  EXPECT_EQ(user_list_with_home(list, 1000, "/data/a:b"), list);
}

}  // namespace
}  // namespace stoker::client
