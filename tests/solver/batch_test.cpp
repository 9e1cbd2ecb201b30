#include "generators.hpp"
#include "solver/any_back_end.hpp"
#include "support/c_handles.hpp"
#include "support/members.hpp"

namespace cholfact::test {
namespace {

class Batches : public AnyBackEnd {
 protected:
  /// Returns the outcomes, once it has checked the solutions of those that have no error.
  static std::vector<Outcome> run(Batch& batch, Members& members) {
    batch.factorize(members.values, members.shifts);
    const std::vector<Scalar> x = members.solved_by(batch);
    std::vector<Outcome> outcomes = batch.outcomes();
    for (Index m = 0; m < members.size; ++m) {
      EXPECT_TRUE(outcomes.at(m).error || members.error_of(m, x) <= 1e-14) << "member " << m;
    }
    return outcomes;
  }

  static std::string errors_in(const std::vector<Outcome>& outcomes) {
    std::string all;
    for (const Outcome& outcome : outcomes) all += outcome.error ? outcome.error->what() : "";
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(Ways, Batches, testing::Range(0, back_end() == Accel::on ? 3 : 1));

TEST_P(Batches, MembersAreSolvedAsIfAlone) {
  for (const auto& [name, a] : small_problems()) {
    SCOPED_TRACE(name);
    Members members(a, 3, 2);
    Batch batch = members.batch(options_);
    const std::vector<Outcome> outcomes = run(batch, members);
    ASSERT_EQ(errors_in(outcomes), "");
    const double logdet = factored(members.matrix_of(2), {.accel = Accel::off}).logdet();
    EXPECT_NEAR(outcomes[2].logdet, logdet, 1e-12 * (a.n + std::abs(logdet)));
    EXPECT_EQ(outcomes[2].inertia.positive, a.n);
  }
}

TEST_P(Batches, ManyMembersAndColumnsRepeatTheirBits) {
  for (const auto& [size, each] : {std::pair(1, 1), {2, 35}, {37, 1}}) {
    Members members(matrices::generate("laplace3d:9"), size, each);
    Batch batch = members.batch(options_);
    EXPECT_TRUE(GetParam() > 0 || batch.accel().used == (back_end() == Accel::on))
        << batch.accel().reason;
    EXPECT_EQ(errors_in(run(batch, members)), "");
    const std::vector<Scalar> x = members.solved_by(batch);
    for (int again = 0; again < 2; ++again) {
      batch.factorize(members.values, members.shifts);
      EXPECT_EQ(members.solved_by(batch), x);
    }
  }
}

TEST_P(Batches, OneThatFailsSpoilsNoOther) {
  Members members(matrices::generate("laplace3d:9"), 5);
  Batch batch = members.batch(options_);
  const std::vector<Scalar> good = members.values;
  members.values_of(1)[members.a.column_start[300]] = -5;
  members.values_of(2)[7] = NAN;
  members.b.values[4 * members.a.n + 2] = NAN;
  const std::vector<Outcome> outcomes = run(batch, members);
  for (Index m = 0; m < 5; ++m) ASSERT_EQ(outcomes[m].error.has_value(), m != 0 && m != 3) << m;
  const Error error = outcomes[1].error.value_or(Error(ErrorKind::other, ""));
  EXPECT_EQ(error.kind(), ErrorKind::not_positive_definite);
  EXPECT_EQ(error.row(), 300);
  EXPECT_TRUE(std::isnan(outcomes[1].logdet));
  EXPECT_TRUE(std::isfinite(outcomes[4].logdet));

  members.values = good;
  members.b = random_vectors(members.a.n, 5);
  EXPECT_EQ(errors_in(run(batch, members)), "");
}

TEST_P(Batches, IndefiniteMembersHaveTheirInertia) {
  options_.matrix_type = MatrixType::indefinite;
  const SymmetricMatrix a = matrices::generate("laplace3d:8");
  const std::vector<int> signs = random_signs(a.n);
  Members members(with_signs(a, signs), 3, 18);
  for (const bool has_signs : {false, true}) {
    Solver solver(options_);
    solver.analyse(a);
    if (has_signs) solver.set_signs(signs);
    Batch batch(solver, 3);
    for (const Outcome& outcome : run(batch, members)) {
      EXPECT_EQ(errors_in({outcome}), "");
      EXPECT_EQ(outcome.inertia.negative, std::ranges::count(signs, -1));
    }
  }
}

TEST_P(Batches, SaddlePointsAreRefined) {
  options_.matrix_type = MatrixType::indefinite;
  for (const auto& [name, a, constraints] : saddle_points()) {
    Members members(a, 2);
    members.shifts = {0, 0};
    Batch batch = members.batch(options_);
    const std::vector<Outcome> outcomes = run(batch, members);
    EXPECT_EQ(errors_in(outcomes), "") << name;
    EXPECT_EQ(outcomes[1].inertia.negative, constraints) << name;
  }
}

TEST_P(Batches, SemidefiniteMembersHaveTheirRanks) {
  options_.matrix_type = MatrixType::semidefinite;
  const Members members(laplacian_of(matrices::generate("laplace2d:12")), 2);
  Batch batch = members.batch(options_);
  batch.factorize(members.values, members.shifts);
  EXPECT_EQ(batch.outcomes()[0].inertia.zero, 1);
  EXPECT_EQ(batch.outcomes()[1].inertia.zero, 0);
}

TEST_P(Batches, TwoTrianglesAreComparedInEachMember) {
  const CallersMatrix both(matrices::generate("laplace2d:9"), Stored::both);
  Solver solver(options_);
  both.analyse_with(solver);
  Batch batch(solver, 2);
  std::vector<Scalar> values = both.values;
  values.insert(values.end(), both.values.begin(), both.values.end());
  values[1] *= 2;
  batch.factorize(values);
  solver.factorize(both.values);
  EXPECT_NE(errors_in(batch.outcomes()).find("symmetric"), std::string::npos);
  EXPECT_NEAR(batch.outcomes()[1].logdet, solver.logdet(), 1e-12);
}

TEST_P(Batches, WrongCallsAreRefused) {
  const Members members(matrices::generate("laplace2d:9"), 3);
  Batch batch = members.batch(options_);
  const auto bad = ErrorKind::bad_input;
  EXPECT_TRUE(fails_with(ErrorKind::other, "analys", [] { return Batch(Solver(), 2); }));
  EXPECT_TRUE(fails_with(bad, "one member", [&] { return Batch(factor(members.a), 0); }));
  EXPECT_TRUE(fails_with(ErrorKind::other, "no factors", [&] { return members.solved_by(batch); }));
  EXPECT_TRUE(fails_with(bad, "3 members", [&] { batch.factorize(members.a.values); }));
  EXPECT_TRUE(fails_with(bad, "shifts", [&] { batch.factorize(members.values, members.values); }));
  batch.factorize(members.values);
  EXPECT_TRUE(fails_with(bad, "evenly", [&] { return Members(members.a, 2).solved_by(batch); }));
  if (batch.accel().used) return;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "a stream needs", [&] { batch.set_stream(&batch); }));
}

TEST(BatchInC, TakesTripletsAndCountsFromItsBase) {
  cholfact_solver* made = nullptr;
  auto options = cleared<cholfact_options>();
  options.accel =
      back_end() == Accel::on && why_unavailable().empty() ? CHOLFACT_ACCEL_ON : CHOLFACT_ACCEL_OFF;
  ASSERT_EQ(cholfact_create(&options, &made), CHOLFACT_OK);
  const CSolver solver(made);
  const std::array rows{1, 2, 2, 1};
  const std::array columns{1, 1, 2, 1};
  ASSERT_EQ(cholfact_analyse_triplets32(made, 2, 4, rows.data(), columns.data(), CHOLFACT_BASE_1),
            CHOLFACT_OK);
  cholfact_batch* batch = nullptr;
  ASSERT_EQ(cholfact_batch_create(made, 2, &batch), CHOLFACT_OK);
  const std::array values{1.0, 2.0, 9.0, 3.0, 1.0, 0.0, -9.0, 3.0};
  std::array x{6.0, 11.0, 1.0, 1.0};
  std::array<int32_t, 2> statuses{};
  std::array<int64_t, 2> failed{};
  EXPECT_EQ(cholfact_batch_factorize(batch, values.data(), nullptr, CHOLFACT_HOST), CHOLFACT_OK);
  EXPECT_EQ(cholfact_batch_solve(batch, 1, x.data(), 2, x.data(), 2, CHOLFACT_HOST), CHOLFACT_OK);
  EXPECT_TRUE(
      fails_as(CHOLFACT_NOT_POSITIVE_DEFINITE, "member 2: ",
               cholfact_batch_outcomes(batch, statuses.data(), failed.data(), nullptr, nullptr)));
  EXPECT_EQ(statuses, (std::array<int32_t, 2>{CHOLFACT_OK, CHOLFACT_NOT_POSITIVE_DEFINITE}));
  EXPECT_EQ(failed, (std::array<int64_t, 2>{-1, 2}));
  EXPECT_LE(std::abs(x[0] - 1) + std::abs(x[1] - 1), 1e-15);
  cholfact_batch_destroy(batch);
}

}  // namespace
}  // namespace cholfact::test
