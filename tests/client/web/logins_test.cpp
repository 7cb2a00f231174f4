#include "client/web/logins.h"

#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace stoker::client::web {
namespace {

using namespace std::chrono_literals;

constexpr Instant kNoon{12h};

TEST(Logins, LastAMonthOrUntilALogout) {
  Logins logins{"secret"};
  const std::string phone = logins.log_in("secret", "phone", kNoon).value();
  const std::string laptop = logins.log_in("secret", "laptop", kNoon).value();
  logins.log_out(laptop);
  EXPECT_TRUE(logins.knows(phone, kNoon + 29 * 24h));
  EXPECT_FALSE(logins.knows(phone, kNoon + 31 * 24h));
  EXPECT_FALSE(logins.knows(laptop, kNoon));
  EXPECT_FALSE(logins.knows("", kNoon));
}

TEST(Logins, AllowAGuessAMinuteAfterFiveAndKeepNobodyElseOut) {
  Logins logins{"secret"};
  for (const char* guess : {"", "s", "secre", "secret2", "SECRET"})
    EXPECT_EQ(logins.log_in(guess, "guesser", kNoon).error(), Logins::Refusal::kWrong) << guess;
  EXPECT_EQ(logins.log_in("secret", "guesser", kNoon + 59s).error(), Logins::Refusal::kTooManyTries);
  EXPECT_TRUE(logins.log_in("secret", "owner", kNoon + 59s));
  EXPECT_EQ(logins.log_in("again", "guesser", kNoon + 61s).error(), Logins::Refusal::kWrong);
  EXPECT_EQ(logins.log_in("secret", "guesser", kNoon + 62s).error(), Logins::Refusal::kTooManyTries);
  EXPECT_TRUE(logins.log_in("secret", "guesser", kNoon + 121s));
}

TEST(PagePassword, IsReadAsEditorsSaveIt) {
  const test::Scratch scratch;
  for (const char* content : {"my words", "my words\r\n", "\xEF\xBB\xBFmy words \nand a note\n"}) {
    ASSERT_TRUE(write_file(scratch / "password", content));
    EXPECT_EQ(load_page_password(scratch / "password").value_or("none"), "my words");
  }
}

}  // namespace
}  // namespace stoker::client::web
