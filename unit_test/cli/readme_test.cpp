#include <cli/program.hpp>

#include <gtest/gtest.h>

namespace lacuna::test {
namespace {

using Readme = Program;

TEST_F(Readme, ExampleWritesTheSoftmaxOfItsInput) {
  input("coordinate real general", "2 3 3\n1 1 7\n1 3 7\n2 2 -1\n");
  EXPECT_EQ(
      output_of("KOKKOS_DISABLE_WARNINGS=1 lacuna_readme_example in.mtx out.mtx && cat out.mtx"),
      mtx("coordinate real general", "2 3 3\n1 1 0.5\n1 3 0.5\n2 2 1\n"));
}

}  // namespace
}  // namespace lacuna::test
