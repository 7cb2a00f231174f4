#include <gtest/gtest.h>

#include <algorithm>

#include "base/files.h"
#include "tests/fuzz/targets/targets.h"

namespace stoker::fuzz {
namespace {

using Corpus = testing::TestWithParam<const char*>;

// A broken promise aborts, so each file is named before it is tried.
TEST_P(Corpus, KeepsEveryPromiseWholeAndCutShort) {
  const Target& target = *std::ranges::find(kTargets, std::string_view{GetParam()}, &Target::name);
  const auto files = list_folder(Path{STOKER_SOURCE_DIR} / "tests/fuzz/corpus" / target.name);
  ASSERT_FALSE(files.empty());
  for (const Path& file : files) {
    std::fprintf(stderr, "%s\n", file.c_str());
    const std::string bytes = read_file(file).value();
    for (std::size_t cut = 0; cut < bytes.size(); cut += 7) target.check(bytes.substr(0, bytes.size() - cut));
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus, testing::Values("xml", "reply", "rpc", "app", "key", "manager"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace stoker::fuzz
