#include "Compiler/Driver/CrashGuard.h"

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/InputDialects.h"

#include <csignal>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <thread>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POSTFUSE_CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif
#endif

namespace postfuse {
namespace {

constexpr size_t forbiddenBytes = 4096;

char *mapForbiddenPage() {
  return static_cast<char *>(mmap(nullptr, forbiddenBytes, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST(CrashGuard, MakesAnErrorOfEachFaultAndAbort) {
  volatile char *page = mapForbiddenPage();
  for (int time = 0; time < 2; ++time) {
    EXPECT_THROW(guardAgainstCrashes("a", [&] { *page = 1; }), Crash);
    EXPECT_THROW(guardAgainstCrashes("a", [] { std::abort(); }), Crash);
  }
}

/// As a virtual machine does for its barriers.
TEST(CrashGuard, LeavesAFaultOnAnotherThreadToTheHost) {
  struct sigaction host = {};
  host.sa_flags = SA_SIGINFO;
  host.sa_sigaction = [](int, siginfo_t *details, void *) {
    mprotect(details->si_addr, forbiddenBytes, PROT_READ | PROT_WRITE);
  };
  struct sigaction outer;
  sigaction(SIGSEGV, &host, &outer);
  volatile char *page = mapForbiddenPage();
  guardAgainstCrashes("a", [&] { std::jthread([&] { *page = 1; }); });
  EXPECT_EQ(*page, 1);

  struct sigaction afterwards;
  sigaction(SIGSEGV, &outer, &afterwards);
  EXPECT_EQ(afterwards.sa_sigaction, host.sa_sigaction);
}

TEST(CrashGuard, ACompilerGoesOnAfterASourceThatCrashesAVerifier) {
#ifdef POSTFUSE_CHECKS_LEAKS
  // What the frames that crashed own is lost.
  const __lsan::ScopedDisabler leaks;
#endif
  constexpr std::string_view withoutMaps = R"(
    func.func @main(%a: tensor<2x2xi32>) {
      %0 = "linalg.matmul"(%a, %a, %a)
          <{indexing_maps = [], operandSegmentSizes = array<i32: 2, 1>}> ({
        ^bb0(%x: i32, %y: i32, %sum: i32):
          linalg.yield %sum : i32
      }) : (tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
      return
    })";
  constexpr std::string_view identity = R"(
    func.func @main(%a: tensor<2xi32>) -> tensor<2xi32> {
      return %a : tensor<2xi32>
    })";
  Compiler compiler(registerInputDialects);
  for (int time = 0; time < 2; ++time) {
    EXPECT_THROW(compiler.compile({withoutMaps}), Error);
    EXPECT_EQ(compiler.compile({identity}).plan.results.size(), 1);
  }
}

} // namespace
} // namespace postfuse
