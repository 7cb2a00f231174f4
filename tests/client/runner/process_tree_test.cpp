#include "client/runner/process_tree.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

TEST(ProcessTree, PagesThatChildrenShareCountOnce) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer keeps several pages of its own for each that is written";
#endif
  constexpr Bytes kBlock = mib(32);
  const Bytes before = memory_of_tree(::getpid()).resident;
  void* block = ::mmap(nullptr, kBlock.count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(block, MAP_FAILED);
  std::memset(block, 1, kBlock.count);
  std::vector<int> children;
  while (children.size() < 3) {
    const int pid = ::fork();
    ASSERT_GE(pid, 0);
    if (pid == 0) ::_exit(::pause());
    children.push_back(pid);
  }
  const Bytes added = memory_of_tree(::getpid()).resident - before;
  for (const int pid : children) {
    ::kill(pid, SIGKILL);
    ::waitpid(pid, nullptr, 0);
  }
  ::munmap(block, kBlock.count);
  EXPECT_GT(added, mib(24));
  EXPECT_LT(added, kBlock + kBlock);
}

TEST(ProcessTree, AFolderThatIsOnlyCalledSharedMemoryCountsForNothing) {
  const test::Scratch root;
  root.write("dev/shm/file", "");
  const int pid = ::fork();
  ASSERT_GE(pid, 0);
  if (pid == 0) {
    if (::geteuid() != 0) ::unshare(CLONE_NEWUSER);
    ::_exit(::chroot(root.path().c_str()) == 0 ? ::raise(SIGSTOP) : 1);
  }
  int status = 0;
  ::waitpid(pid, &status, WUNTRACED);
  if (!WIFSTOPPED(status)) GTEST_SKIP() << "this host allows no chroot";
  const Bytes held = memory_of_tree(pid).resident;
  ::kill(pid, SIGKILL);
  ::waitpid(pid, nullptr, 0);
  EXPECT_LT(held, mib(512));
}

}  // namespace
}  // namespace stoker::client
