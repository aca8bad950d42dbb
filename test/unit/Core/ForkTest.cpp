#include "Core/Support/Fork.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace postfuse {
namespace {

TEST(Fork, AChildFindsEachMutexFreeAndItsDataWhole) {
  ForkSafeMutex outer;
  ForkSafeMutex inner;
  int started = 0;
  int finished = 0;
  auto update = [&](const std::stop_token &stop) {
    while (!stop.stop_requested()) {
      std::scoped_lock first(outer);
      ++started;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      std::scoped_lock second(inner);
      ++finished;
    }
  };
  std::jthread one(update);
  std::jthread other(update);

  unsigned depth = forkDepth();
  for (int round = 0; round < 20; ++round) {
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      std::scoped_lock first(outer);
      std::scoped_lock second(inner);
      _exit(started != finished || forkDepth() != depth + 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
  EXPECT_EQ(forkDepth(), depth);
}

} // namespace
} // namespace postfuse
