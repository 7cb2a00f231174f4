#include "base/printable.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/text.h"

namespace stoker {
namespace {

struct PrintableCase {
  const char* name;
  std::string text;
  std::string line;
  std::string filtered;
};

std::vector<PrintableCase> printable_cases() {
  return {
      {"a colour", "a\x1b[31mz", "a [31mz", R"(a\u001b[31mz)"},
      {"a bell, a backspace and DEL", "\a\b\x7fz", "   z", R"(\u0007\u0008\u007fz)"},
      {"NUL", std::string{"a\0z", 3}, "a z", R"(a\u0000z)"},
      {"a return that would write over the line", "a\rz", "a z", R"(a\u000dz)"},
      {"ends of lines and tabs", "a\r\n\tb\nz", "a   b z", "a\r\n\tb\nz"},
      {"C1 in UTF-8", "a\xc2\x9bz", "a z", R"(a\u009bz)"},
      {"C1 as a byte", "a\x9bz", "a z", R"(a\u009bz)"},
      {"an overlong escape", "\xe0\x80\x9bz", "\xe0  z", "\xe0\\u0080\\u009bz"},
      {"an escape within a character", "\xe2\x1bz", "\xe2 z", "\xe2\\u001bz"},
      {"a line separator", "a\xe2\x80\xa8z", "a z", R"(a\u2028z)"},
      {"UTF-8 whose later bytes look like C1", "Û…😀", "Û…😀", "Û…😀"},
      {"Latin-1", "caf\xe9 z", "caf\xe9 z", "caf\xe9 z"},
  };
}

std::string filtered_byte_by_byte(std::string_view text) {
  ControlFilter filter;
  std::string passed;
  for (const char& byte : text) passed += filter.pass({&byte, 1});
  return passed;
}

TEST(Printable, ALineHasNoControlCharacters) {
  for (const PrintableCase& c : printable_cases()) EXPECT_EQ(one_line(c.text), c.line) << c.name;
}

TEST(Printable, AStreamSpellsThemOutHoweverItIsCut) {
  for (const PrintableCase& c : printable_cases()) {
    EXPECT_EQ(ControlFilter{}.pass(c.text), c.filtered) << c.name;
    EXPECT_EQ(filtered_byte_by_byte(c.text), c.filtered) << c.name;
  }
}

TEST(Printable, OnlyOurOwnControlsPass) {
  const std::string text = own_controls("\r\x1b[K") + "\r\x1b[K";
  EXPECT_EQ(ControlFilter{}.pass(text), "\r\x1b[K\\u000d\\u001b[K");
  EXPECT_EQ(filtered_byte_by_byte(text), "\r\x1b[K\\u000d\\u001b[K");
}

TEST(Printable, ACellOfATableStaysOnItsLine) {
  const std::vector<std::vector<std::string>> rows{{"a\nb", "c\x1b[2J"}};
  EXPECT_EQ(format_table(rows), "a b  c [2J\n");
}

}  // namespace
}  // namespace stoker
