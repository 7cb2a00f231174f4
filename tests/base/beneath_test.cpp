#include "base/beneath.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "tests/support/scratch.h"

namespace stoker {
namespace {

TEST(Beneath, WritesMovesAndReadsInSubfolders) {
  const test::Scratch scratch;
  ASSERT_TRUE(write_beneath(scratch.path(), "a/b/file", "content"));
  ASSERT_TRUE(move_beneath(scratch.path(), "a/b/file", scratch / "a", "c/moved"));
  EXPECT_EQ(size_beneath(scratch.path(), "a/c/moved"), Bytes{7});
  EXPECT_EQ(read_beneath(scratch.path(), "a/c/moved", 3, Bytes{2}), "nte");
  remove_beneath(scratch.path(), "a/c/moved");
  EXPECT_FALSE(path_exists(scratch / "a/c/moved"));
}

TEST(Beneath, FollowsNoLinkAndOpensOnlyRegularFiles) {
  const test::Scratch scratch;
  const Path slot = scratch / "slot";
  scratch.write("private/secret", "key");
  scratch.write("slot/own", "");
  std::filesystem::create_symlink("../private/secret", slot / "link");
  std::filesystem::create_symlink("../private", slot / "folder");
  ::mkfifo((slot / "fifo").c_str(), 0600);
  for (const char* name : {"link", "folder/secret", "../private/secret", "fifo"}) {
    EXPECT_FALSE(open_beneath(slot, name, O_RDONLY)) << name;
    EXPECT_FALSE(size_beneath(slot, name)) << name;
  }
  EXPECT_FALSE(write_beneath(slot, "folder/secret", "changed"));
  EXPECT_FALSE(move_beneath(slot, "own", slot, "folder/secret"));
  EXPECT_TRUE(write_beneath(slot, "link", "changed"));
  remove_beneath(slot, "folder/secret");
  EXPECT_EQ(scratch.read("private/secret"), "key");
}

TEST(Digest, GivesTheSameMd5ForTextAndFile) {
  const test::Scratch scratch;
  EXPECT_EQ(md5_hex("abc"), "900150983cd24fb0d6963f7d28e17f72");
  const std::string large(200'000, 'x');
  EXPECT_EQ(md5_hex_of_file(open_file(scratch.write("file", large), O_RDONLY)->get()), md5_hex(large));
  EXPECT_NE(random_hex(), random_hex());
}

}  // namespace
}  // namespace stoker
