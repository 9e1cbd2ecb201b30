#include <algorithm>
#include <locale>

#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"

// Seeded properties: a matrix reads back exactly under any mixture of the ways to save it.
namespace cholfact::test {
namespace {

using Text = std::vector<std::string>;

template <class... Arguments>
std::string printed(const char* format, Arguments... arguments) {
  std::array<char, 128> buffer{};
  std::snprintf(buffer.data(), buffer.size(), format, arguments...);
  return buffer.data();
}

class Saver {
 public:
  explicit Saver(unsigned seed) : random_(seed) {}

  std::string save(const SymmetricMatrix& a) {
    std::string bytes = joined(coin() ? matrix_market(a) : boeing(a));
    if (coin()) {
      bytes = coin() ? "\xEF\xBB\xBF" + bytes : widened(bytes, 2, coin());
    }
    if (coin()) bytes = tarred({{"m/m_b.mtx", "other"}, {"m/m.mtx", bytes}});
    return coin() ? gzipped(bytes) : bytes;
  }

 private:
  bool coin() { return random_() % 2 == 0; }
  const char* any(std::initializer_list<const char*> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::string index(Index i) {
    return printed(any({"%.0f", "%.1f", "%+.0f", "%.18e"}), i + 1.0) + any({" ", "\t", "  "});
  }

  std::string value(Scalar number, const char* format) {
    return replaced(printed(format, number), "E", any({"E", "e", "D", "d"}));
  }

  Text matrix_market(const SymmetricMatrix& a) {
    const bool is_general = coin();
    Text lines;
    const auto add = [&](Index i, Index j, Scalar number) {
      // Halves sum exactly, in either order.
      for (int parts = coin() ? 1 : 2, k = 0; k < parts; ++k) {
        lines.push_back(any({"", " ", "\t"}) + index(i) + index(j) +
                        value(number / parts, any({"%.17G", "%+.16E", "%.30E "})));
      }
    };
    for (Index j = 0; j < a.n; ++j) {
      for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
        const bool upper = a.rows[p] != j && coin();
        if (is_general || !upper) add(a.rows[p], j, a.values[p]);
        if (a.rows[p] != j && (is_general || upper)) add(j, a.rows[p], a.values[p]);
      }
    }
    std::shuffle(lines.begin(), lines.end(), random_);
    const std::string banner =
        text(any({"%%MatrixMarket", "%MatrixMarket", "  %%MATRIXMARKET", "%% matrixmarket"}),
             any({" matrix coordinate real ", "\tMatrix\tCOORDINATE\tReal\t"}),
             is_general ? "general" : "Symmetric");
    lines.insert(lines.begin(), {banner, text(a.n, ' ', a.n, ' ', lines.size())});
    return lines;
  }

  Text boeing(const SymmetricMatrix& a) {
    const int across = 1 + static_cast<int>(random_() % 9);
    const auto width = static_cast<int>(std::to_string(a.rows.size() + 1).size());
    Text lines{"A title", "0 0 0 0", text(any({"RSA ", "rsa "}), a.n, ' ', a.n, ' ', a.rows.size()),
               printed("(%dI%d) (%di%d) (%s%dD23.16)", across, width, across, width,
                       any({"", "1P", "1P,"}), across)};
    const auto add = [&](const auto& items, const auto& spell) {
      for (std::size_t k = 0; k < items.size(); ++k) {
        if (k % across == 0) lines.emplace_back();
        lines.back() += spell(items[k]);
      }
    };
    const auto from_one = [&](Count i) { return printed("%*d", width, static_cast<int>(i + 1)); };
    add(a.column_start, from_one);
    add(a.rows, from_one);
    add(a.values, [&](Scalar number) { return value(number, "%23.16E"); });
    return lines;
  }

  std::string joined(const Text& lines) {
    const char* const usual_end = any({"\n", "\r\n", "\r"});
    const bool is_mixed = coin();
    std::string bytes;
    for (const std::string& line : lines) {
      const char* const end = is_mixed ? any({"\n", "\r\n", "\r"}) : usual_end;
      if (random_() % 8 == 0) bytes.append(any({"", " \t", "% a note", "# 1 1 1"})).append(end);
      bytes.append(line).append(&line == &lines.back() && coin() ? "" : end);
    }
    return bytes;
  }

  Random random_;
};

void expect_read_back(Index n, unsigned seed) {
  const Scratch scratch;
  const SymmetricMatrix a = matrix_with(n, random_edges(std::max(n, 1), 2 * Count{n}, seed), seed);
  const SymmetricMatrix back = read_matrix(scratch.file(Saver(seed).save(a)), {.threads = 3});
  EXPECT_TRUE(back.column_start == a.column_start && back.rows == a.rows && back.values == a.values)
      << "seed " << seed;
}

TEST(SavedFiles, SmallMatricesReadBackExactly) {
  for (unsigned seed = 0; seed < 400; ++seed) expect_read_back(static_cast<Index>(seed % 20), seed);
}

TEST(SavedFiles, SoDoThoseOfSeveralBlocks) {
  for (unsigned seed = 0; seed < 8; ++seed) expect_read_back(23'000, seed);
}

TEST(SavedFiles, ADamagedFileIsReadOrRefusedButNothingElse) {
  const Scratch scratch;
  int refused = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    std::string bytes = Saver(seed).save(matrix_with(5, random_edges(5, 4, seed)));
    bytes[random() % bytes.size()] = "019-.,e% \n"[random() % 10];
    try {
      const SymmetricMatrix a = read_matrix(scratch.file(bytes));
      EXPECT_EQ(multiply(a, random_vectors(a.n, 1)).rows, a.n);
    } catch (const Error& error) {
      EXPECT_EQ(std::string(error.what()).find(scratch.path("in")), 0) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

TEST(SavedFiles, ALineEndOnTheEdgeOfABlockCountsOnce) {
  const Scratch scratch;
  for (const char* end : {"\r\n", "\r"}) {
    const std::string start = text("%%MatrixMarket matrix array real general", end, "1 1", end);
    for (int shift = -2; shift <= 2; ++shift) {
      const std::string bytes =
          text(start, std::string((1 << 20) - start.size() + shift, '%'), end, end, "x");
      for (const std::string& form : {bytes, gzipped(bytes)}) {
        EXPECT_TRUE(fails_with(ErrorKind::bad_input, "line 5: the value 'x'",
                               [&] { read_matrix(scratch.file(form)); }));
      }
    }
  }
}

/// A locale of C++ needs nothing installed.
TEST(SavedFiles, TheProgramsLocaleChangesNothing) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const Scratch scratch;
  const DenseMatrix x = random_vectors(2000, 1);
  const std::locale usual = std::locale::global(std::locale(std::locale::classic(), new German));
  write_vectors(scratch.path("x"), x);
  const DenseMatrix back = read_vectors(scratch.path("x"), 2000);
  const auto refusal = fails_with(ErrorKind::bad_input, "2000 rows but the matrix has 1000",
                                  [&] { read_vectors(scratch.path("x"), 1000); });
  std::locale::global(usual);
  EXPECT_EQ(back.values, x.values);
  EXPECT_TRUE(refusal);
}

}  // namespace
}  // namespace cholfact::test
