#include "ir/builder.h"
#include "ir/evaluator.h"

#include <gtest/gtest.h>

namespace dslc::ir {
namespace {

using Kind = Failure::Kind;

struct EvaluatorTest : testing::Test {
  Module module;
  Block block;
  Builder build{block};
  Evaluator evaluator{module, 100'000};

  Value *endless() {
    Value *go = build.boolean(true);
    return build.loop(go, build.i32(0), [&](ValueRange k) { return Values{go, k[0]}; })[0];
  }
  std::optional<Kind> failureOf(Value *value) {
    Evaluation evaluation = evaluator.evaluate(value);
    return evaluation ? std::nullopt : std::optional(evaluation.failure->kind);
  }
};

TEST_F(EvaluatorTest, RunsOnlyWhatAValueNeeds) {
  endless();
  Value *sum = build.i32(0);
  for (int i = 0; i < 50'000; ++i)
    sum = build.add(sum, build.i32(2));
  EXPECT_EQ(evaluator.evaluate(sum).value().asInteger(), 100'000);
}

TEST_F(EvaluatorTest, StopsAtTheBudget) {
  EXPECT_EQ(failureOf(endless()), Kind::Budget);
  EXPECT_EQ(failureOf(build.undefined(Type(Scalar::F64, {1 << 30, 1 << 30, 1 << 30}))),
            Kind::Budget);
}

TEST_F(EvaluatorTest, FindsAnArgumentBeforeItSpendsSteps) {
  Value *argument = block.addArgument(Scalar::I32);
  Value *sum = build.add(endless(), argument);
  EXPECT_EQ(evaluator.evaluate(sum).failure->value, argument);
}

TEST_F(EvaluatorTest, TrustsOnlyVariablesOfTheCodeThatItRuns) {
  auto readVariable = [&](ValueRange) { return Values{build.get(build.variable(build.i32(3)))}; };
  EXPECT_EQ(failureOf(readVariable({})[0]), Kind::NotStatic);
  EXPECT_EQ(evaluator.evaluate(build.scope(readVariable)).value().asInteger(), 3);
}

TEST_F(EvaluatorTest, NamesTheInputThatIsNotFixed) {
  module.ports = {{.name = "a"}, {.name = "b"}};
  Evaluation evaluation =
      evaluator.evaluate(build.create(Opcode::Input, {}, Type(Scalar::I32), {.port = 1}));
  EXPECT_EQ(evaluation.failure->kind, Kind::UnfixedInput);
  EXPECT_EQ(evaluation.failure->port, 1);
}

TEST_F(EvaluatorTest, RunsChecksOnRequest) {
  build.check(build.boolean(false), "{} is odd", build.i32(3));
  EXPECT_EQ(evaluator.runChecks(block, 0)->message, "3 is odd");
  EXPECT_FALSE(evaluator.runChecks(block, block.ops.size()));
}

TEST_F(EvaluatorTest, NeverReadsOutsideAnArray) {
  EXPECT_EQ(failureOf(build.extract(build.array(build.i32(7)), build.i32(1))), Kind::Fault);
}

} // namespace
} // namespace dslc::ir
