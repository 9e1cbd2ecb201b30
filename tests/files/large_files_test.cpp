#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"

// Files of several blocks of text and several stripes of columns, which threads share.
namespace cholfact::test {
namespace {

using Text = std::vector<std::string>;
using std::to_string;

constexpr int thread_counts[] = {1, 2, 5};
constexpr Index order = 20'000;

std::string entry(Index row, Index column, const std::string& value) {
  return to_string(row + 1) + ' ' + to_string(column + 1) + ' ' + value;
}

/// Exact for eighths, and long, so that few entries fill a block.
std::string spelled(Scalar value) {
  return to_string(value) + "000000000000000000000000";
}

std::string joined(std::string header, const Text& lines) {
  for (const std::string& line : lines) header.append(line).push_back('\n');
  return header;
}

/// The first of the lines is the file's third.
std::string coordinate_file(const std::string& symmetry, const Text& lines, Count declared) {
  return joined("%%MatrixMarket matrix coordinate real " + symmetry + '\n' + to_string(order) +
                    ' ' + to_string(order) + ' ' + to_string(declared) + '\n',
                lines);
}

std::string symmetric_file(const Text& lines) {
  return coordinate_file("symmetric", lines, std::ssize(lines));
}

class LargeFiles : public testing::Test {
 protected:
  /// Some columns are empty, and some entries lie far from the diagonal.
  LargeFiles() {
    a_.n = order;
    for (Index j = 0; j < order; ++j) {
      for (const Index i : {j, j + 1, j + 70, j + 3000, j + 15'000}) {
        if (i >= order || j % 512 > 508) continue;
        a_.rows.push_back(i);
        a_.values.push_back((i + 3 * j) % 1001 / 8.0);
        lower_.push_back(entry(i, j, spelled(a_.values.back())));
        upper_.push_back(entry(j, i, spelled(a_.values.back())));
      }
      a_.column_start.push_back(std::ssize(a_.rows));
    }
  }

  [[nodiscard]] bool is_sample(const SymmetricMatrix& a) const {
    return a.column_start == a_.column_start && a.rows == a_.rows && a.values == a_.values;
  }

  void expect_sample(const std::string& path) const {
    for (const int threads : thread_counts) {
      EXPECT_TRUE(is_sample(read_matrix(path, {.threads = threads}))) << threads << " threads";
    }
  }

  static void expect_refusal(const std::string& path, const std::string& words,
                             ErrorKind kind = ErrorKind::bad_input) {
    for (const int threads : thread_counts) {
      EXPECT_TRUE(fails_with(kind, words, [&] { read_matrix(path, {.threads = threads}); }))
          << threads << " threads";
    }
  }

  [[nodiscard]] std::string packed(const std::string& text) const {
    return scratch_.file(gzipped(text), "packed");
  }

  [[nodiscard]] Text both_triangles() const {
    Text lines = lower_;
    for (std::size_t k = 0; k < upper_.size(); ++k) {
      if (upper_[k] != lower_[k]) lines.push_back(upper_[k]);
    }
    return lines;
  }

  static Text shuffled(Text lines) {
    std::shuffle(lines.begin(), lines.end(), std::mt19937(1));
    return lines;
  }

  SymmetricMatrix a_;
  /// The lines of its entries, by the lower triangle's columns.
  Text lower_;
  Text upper_;
  Scratch scratch_;
};

TEST_F(LargeFiles, AnyOrderAndEitherTriangleReadAlike) {
  for (const Text& lines : {lower_, upper_, shuffled(lower_)}) {
    expect_sample(scratch_.file(symmetric_file(lines)));
  }
  const Text both = shuffled(both_triangles());
  expect_sample(scratch_.file(coordinate_file("general", both, std::ssize(both))));
  expect_sample(packed(symmetric_file(shuffled(upper_))));
}

TEST_F(LargeFiles, CommentsAndBlanksMayStandAnywhere) {
  Text lines = lower_;
  lines[10] += "\n%" + std::string((1 << 20) - 2, 'x');
  lines[40'000] = "\t " + lines[40'000] + "\r\n\r\n  % note";
  std::string text = symmetric_file(lines);
  text.insert(text.find('\n'), std::string(1'500'000, '\n'));
  text.pop_back();
  expect_sample(scratch_.file(text));
  expect_sample(packed(text));
}

TEST_F(LargeFiles, DuplicatesAreSummedInTheFilesOrder) {
  // The large terms wipe out what came before them, and leave what follows.
  Text lines = lower_;
  lines[1] = entry(1, 0, "7");
  lines.insert(lines.begin() + 30'000, entry(1, 0, "1e30"));
  lines.insert(lines.begin() + 60'000, entry(1, 0, "-1e30"));
  lines.push_back(lower_[1]);
  expect_sample(scratch_.file(symmetric_file(lines)));
}

TEST_F(LargeFiles, PairsStoredTwiceAreCountedOverAllStripes) {
  const Text both = both_triangles();
  Text warnings;
  const ReadOptions options{.warn = [&](const std::string& text) { warnings.push_back(text); },
                            .threads = 3};
  EXPECT_TRUE(is_sample(read_matrix(scratch_.file(symmetric_file(both)), options)));
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_NE(warnings[0].find("stores " + to_string(both.size() - lower_.size()) + " entries"),
            std::string::npos);
}

TEST_F(LargeFiles, TheFirstFaultyLineIsNamed) {
  Text lines = lower_;
  lines[75'000] = "1 1 late";
  lines[50'000] = std::string(1 << 20, '%');
  expect_refusal(scratch_.file(symmetric_file(lines)), "line 50003: the line is longer",
                 ErrorKind::resource);
  expect_refusal(packed(symmetric_file(lines)), "line 50003: the line is longer",
                 ErrorKind::resource);
  lines[100] += "\n% two more lines\n";
  lines[40'000] = "1 1 early";
  expect_refusal(scratch_.file(symmetric_file(lines)), "line 40005: the value 'early'");
  expect_refusal(packed(symmetric_file(lines)), "line 40005: the value 'early'");
}

TEST_F(LargeFiles, TheFirstFaultyColumnIsNamed) {
  Text lines = lower_;
  lines.front() = entry(19'000, 19'001, "-1");
  lines.back() = entry(5000, 5001, "-1");
  expect_refusal(scratch_.file(symmetric_file(lines)), "but (5001, 5002) is -1");
}

TEST_F(LargeFiles, LinesBeyondTheDeclaredNumberAreOnlyCounted) {
  Text lines = lower_;
  lines[40'000] = "no entry";
  const std::string last_line = "line " + to_string(lines.size() + 2);
  const std::string holds = " entries but holds " + to_string(lines.size());
  expect_refusal(scratch_.file(coordinate_file("symmetric", lines, 40'000)),
                 last_line + ": the file declares 40000" + holds);
  expect_refusal(scratch_.file(coordinate_file("symmetric", lines, 40'001)), "line 40003: the row");
  expect_refusal(scratch_.file(coordinate_file("symmetric", lower_, 1'000'000)), holds);
  // Counting a long file would keep the user waiting.
  expect_refusal(scratch_.file(coordinate_file("symmetric", lower_, Count{1} << 60)),
                 "declares: 17592186044416 MiB are needed", ErrorKind::resource);
}

TEST_F(LargeFiles, AFileThatIsCutOrShrinksIsRefused) {
  const std::string cut_short = packed(symmetric_file(lower_));
  std::filesystem::resize_file(cut_short, std::filesystem::file_size(cut_short) - 3);
  expect_refusal(cut_short, "cut short");

  for (const int threads : thread_counts) {
    const std::string path = scratch_.file(symmetric_file(lower_));
    const auto cut = [&](Index, Count) { std::filesystem::resize_file(path, 2'500'000); };
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "shrank",
                           [&] { read_matrix(path, {.threads = threads, .on_size = cut}); }));
  }
}

TEST_F(LargeFiles, StandardInputIsReadFromWhereItStands) {
  const std::string path = scratch_.file("skip" + symmetric_file(lower_));
  const int usual = dup(STDIN_FILENO);
  const int file = open(path.c_str(), O_RDONLY);
  if (usual < 0 || file < 0) FAIL() << "no descriptors are left";
  lseek(file, 4, SEEK_SET);
  dup2(file, STDIN_FILENO);
  EXPECT_TRUE(is_sample(read_matrix("-", {.threads = 3})));
  dup2(usual, STDIN_FILENO);
  close(file);
  close(usual);
}

TEST_F(LargeFiles, TheSizeIsAnnouncedOnceOnTheCallingThread) {
  int calls = 0;
  const auto on_size = [&, caller = std::this_thread::get_id()](Index n, Count entries) {
    ++calls;
    EXPECT_EQ(n, order);
    EXPECT_EQ(entries, std::ssize(lower_));
    EXPECT_EQ(std::this_thread::get_id(), caller);
  };
  const std::string path = scratch_.file(symmetric_file(lower_));
  read_matrix(path, {.threads = 3, .on_size = on_size});
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(
      fails_with(ErrorKind::bad_input, "threads", [&] { read_matrix(path, {.threads = -1}); }));
}

TEST_F(LargeFiles, ValuesOfAnArrayFindTheirPlaces) {
  struct Shape {
    std::string symmetry;
    Index rows;
    Index columns;
    Scalar mirror_sign;
  };
  for (const auto& [symmetry, rows, columns, mirror_sign] : {Shape{"general", 25'000, 3, 0},
                                                             {"symmetric", 400, 400, 1},
                                                             {"skew-symmetric", 400, 400, -1}}) {
    std::vector<Scalar> expected(rows * columns);
    Text lines{to_string(rows) + ' ' + to_string(columns)};
    for (Index j = 0; j < columns; ++j) {
      const Index top = mirror_sign == 0 ? 0 : mirror_sign > 0 ? j : j + 1;
      for (Index i = top; i < rows; ++i) {
        const auto value = static_cast<Scalar>(lines.size());
        lines.push_back(spelled(value));
        expected[j * rows + i] = value;
        if (mirror_sign != 0) expected[i * rows + j] = mirror_sign * value;
      }
    }
    const std::string path =
        scratch_.file(joined("%%MatrixMarket matrix array real " + symmetry + '\n', lines));
    EXPECT_TRUE(read_vectors(path, rows, 3).values == expected) << symmetry;
  }
}

}  // namespace
}  // namespace cholfact::test
