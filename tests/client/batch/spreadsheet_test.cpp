// Tables as people save them, and the text that goes into a sweep's commands and folders.
#include "client/batch/spreadsheet.h"

#include <gmock/gmock.h>

#include <set>

#include "base/text.h"
#include "client/batch/grid.h"
#include "client/batch/points.h"

namespace stoker::client {
namespace {

using namespace std::string_literals;

/// The names and then the rows, with bars between cells; or the error.
std::string table_as_read(const std::string& bytes) {
  BatchRequest request{.arguments = {"{a}", "{b}"}, .sweep = Sweep{}};
  const Result<> added = Grid{request}.add_table(bytes, "t.csv");
  if (!added) return added.error().message;
  std::string text = join(request.sweep->names, "|");
  for (const auto& point : request.sweep->points) text += " / " + join(point, "|");
  return text;
}

TEST(Spreadsheet, IsReadHoweverItWasSaved) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {"plain", "a,b\n1,é\n"},
      {"no last line end", "a,b\n1,é"},
      {"Excel's UTF-8", "\xEF\xBB\xBF"s + "a,b\r\n1,é\r\n"},
      {"old Mac", "a,b\r1,é\r"},
      {"semicolons", "a;b\n1;é\n"},
      {"tabs", "a\tb\n1\té\n"},
      {"a stated separator", "sep=|\r\na|b\r\n1|é\r\n"},
      {"quotes", "\"a\",\"b\"\n\"1\",\"é\"\n"},
      {"padding", " a , b \n 1 , \"é\" \n"},
      {"empty rows and columns", "\n,,,\n,a,b,,\n,,,\n,1,é,,\n,,,\n\n"},
      {"pandas's row numbers", ",a,b\n0,1,é\n"},
      {"UTF-16", "\xFF\xFE"s + "a\0\t\0b\0\n\0001\0\t\0\xE9\0"s},
      {"UTF-16, big end first", "\xFE\xFF\0a\0,\0b\0\n\0001\0,\0\xE9"s},
  };
  for (const auto& [name, bytes] : cases) EXPECT_EQ(table_as_read(bytes), "a|b / 1|é") << name;
  EXPECT_EQ(table_as_read("a,b\r\n\"x,\"\"y\"\"\r\nz\",5\" disk\r\n"), "a|b / x,\"y\"\nz|5\" disk");
  EXPECT_EQ(table_as_read("a\n0,5\n2\n-1,5E-03\n"), "a / 0,5 / 2 / -1,5E-03");
  EXPECT_EQ(table_as_read("a;b;size, in m\n0,5;007\n"), "a|b|size, in m / 0,5|007|");
}

TEST(Spreadsheet, AMistakeGetsItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the table has no rows"},
      {"a,b\n,\n", "t.csv:1: the table has no rows"},
      {"My runs\na,b\n1,2\n", "t.csv:2: \"b\" stands in column 2, which line 1 gives no name"},
      {"a,b\n\"x\ny\",2\n0,5,2\n", "t.csv:4: \"2\" stands in column 3"},
      {",a,b\nadam,1,2\n", "t.csv:2: \"adam\" stands in column 1"},
      {"a,b\n1\n", "t.csv:2: the row ends before the column \"b\""},
      {"a,a\n1,2\n", "t.csv:1: two columns are called \"a\""},
      {"a,b\n1,\"2\n3,4\n", "t.csv:2: a quote is never closed"},
      {"a,b\n1,\"2\"x\n", "t.csv:2: text follows a closing quote"},
      {"a,b\n1,caf\xE9\n", "t.csv:2: a character is not in UTF-8"},
      {"a\0,\0b\0"s, "t.csv:1: it holds a NUL byte"},
      {"PK\3\4", "this is a workbook"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_THAT(table_as_read(bytes), testing::HasSubstr(message));
}

TEST(Spreadsheet, NoCellIsWrittenAsAFormula) {
  const std::vector<std::string> cells{"=1+1", " @x", "-0.5", "-1e-3", "--fast", "a,\"b\"", "+A1;", ""};
  EXPECT_EQ(csv_line(cells), "'=1+1,\"' @x\",-0.5,-1e-3,'--fast,\"a,\"\"b\"\"\",\"'+A1;\",\n");
}

TEST(Points, OnlyNamesAreFilledInAndOnlyOnce) {
  const Placeholders values{{"a", "{b}"}, {"b", "2"}, {"my name", "3"}};
  const std::vector<std::pair<std::string, std::string>> cases{{"{a}-{b}{my name}", "{b}-23"},
                                                               {R"({"x":{"y":{b}}})", R"({"x":{"y":2}})"},
                                                               {"${b} {{b}} {c}", "${b} {b} {c}"},
                                                               {"}{print $1}{", "}{print $1}{"}};
  for (const auto& [text, filled] : cases) EXPECT_EQ(fill_in(text, values, true), filled);
}

TEST(Points, EachHasAFolderOfItsOwnWhateverTheOrderOfNames) {
  Sweep sweep{.names = {"seed", "note", "lr"}, .telling_names = {"seed", "lr"}};
  const std::string longest(300, 'x');
  for (const std::string& lr : {"0.1"s, "0.1"s, "../x"s, "..,x"s, ".._x"s, longest, longest + "y", "é"s, ""s})
    sweep.points.push_back({"1", "any", lr});
  const std::vector<std::string> folders = point_folders(sweep);
  EXPECT_EQ(folders[0], "lr=0.1,seed=1");
  EXPECT_EQ(folders[1], "lr=0.1,seed=1~2");
  EXPECT_EQ(std::set(folders.begin(), folders.end()).size(), folders.size());
  EXPECT_THAT(folders, testing::Each(testing::MatchesRegex("lr=[-A-Za-z0-9_.,=@~]{1,120}")));
}

TEST(Points, ASweepSurvivesTheStoreAndTheWire) {
  const BatchRequest request{.program = "/bin/x",
                             .arguments = {"{a}", ""},
                             .keep = true,
                             .terms = {{"0"}, gib(2), gib(3), 1.5, Seconds{90}, 2, 3, {{"A", "<b>=&"}}, true},
                             .sweep = Sweep{"/home/é", {{"HOME", " x\n"}}, {"a", "b"}, {"a"}, {{"", "\xE9"}}},
                             .halted = true};
  EXPECT_EQ(read_batch_request(xml::parse(to_xml(request), "").value()), request);
}

}  // namespace
}  // namespace stoker::client
