#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"
#include "support/tar_checksum.hpp"
#include "support/text.hpp"

// Archives, encodings, and the limits on what they expand to.
namespace cholfact::test {
namespace {

std::string single(const std::string& value) {
  return "%%MatrixMarket matrix array real general\n1 1\n" + value + '\n';
}

class PackedFiles : public testing::Test {
 protected:
  [[nodiscard]] Scalar value_in(const std::string& bytes) const {
    return read_matrix(scratch_.file(bytes)).values.at(0);
  }

  [[nodiscard]] testing::AssertionResult refused(const std::string& bytes, const std::string& words,
                                                 ErrorKind kind = ErrorKind::bad_input) const {
    return fails_with(kind, words, [&] { read_matrix(scratch_.file(bytes)); });
  }

  Scratch scratch_;
};

TEST_F(PackedFiles, TheCollectionsArchiveGivesItsMatrixAndItsRightHandSides) {
  const std::string archive = gzipped(tarred({{"beam/", "", '5'},
                                              {"beam/README.txt", std::string(40'000, 'x')},
                                              {"beam/beam_coord.mtx", single("1")},
                                              {"beam/._beam.mtx", "hidden"},
                                              {"beam/beam.mtx", single("2")},
                                              {"beam/beam_b.mtx", single("3")}}));
  EXPECT_EQ(value_in(archive), 2);
  EXPECT_EQ(read_vectors(scratch_.file(archive), 1).values.at(0), 3);
  EXPECT_EQ(value_in(tarred({{"./K.MTX", single("4")}})), 4);
  EXPECT_EQ(value_in(tarred({{"nodes.npy", "x"}, {"K.mtx", single("5")}})), 5);
}

TEST_F(PackedFiles, LongNamesAndLargeSizesAreUnderstood) {
  const std::string name = text(std::string(70, 'n'), '/', std::string(70, 'n'), ".mtx");
  EXPECT_EQ(value_in(tarred({{"././@LongLink", name + '\0', 'L'}, {name, single("5")}})), 5);
  EXPECT_EQ(value_in(tarred({{"pax", "155 path=" + name + '\n', 'x'}, {name, single("6")}})), 6);

  std::string archive = tarred({{"a.mtx", single("7")}});
  std::fill_n(&archive[124], 12, '\0');
  archive[124] = '\x80';
  archive[135] = static_cast<char>(single("7").size());
  archive[345] = 'a';
  set_tar_checksum(archive, 0);
  EXPECT_EQ(value_in(archive), 7);
}

TEST_F(PackedFiles, AnArchiveThatIsAmbiguousOrDamagedIsRefused) {
  EXPECT_TRUE(refused(tarred({{"a/b.mtx", single("1")}, {"a/c.mtx", single("1")}}),
                      "no member such as NAME/NAME.mtx"));
  const std::string no_vectors = tarred({{"a/a.mtx", single("1")}, {"a/README", "1"}});
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "NAME/NAME_b.mtx",
                         [&] { read_vectors(scratch_.file(no_vectors), 1); }));
  EXPECT_TRUE(refused(tarred({{"K.mtx", single("1")}, {"M.mtx", single("1")}}), "holds 'M.mtx'"));
  EXPECT_TRUE(refused(tarred({{"a/a.mtx", single("x")}}), "/in (a/a.mtx), line 3: "));

  const std::string archive = tarred({{"a/a.mtx", single("12345")}});
  EXPECT_TRUE(refused(archive.substr(0, 512 + single("12345").size() - 3), "cut short"));
  EXPECT_TRUE(refused(replaced(archive, "a/a", "b/b"), "binary"));
  // The checksum of the gzip data lies far beyond the member.
  std::string bytes = gzipped(archive + std::string(3 << 20, '\0'));
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_TRUE(refused(bytes, "the packed data is damaged"));
}

TEST_F(PackedFiles, TheOnlyFileOfAnArchiveMayHaveAnyName) {
  const Member hidden{"__MACOSX/job/._K.txt", "hidden"};
  EXPECT_EQ(value_in(packed({hidden, {"job/K.txt", "1 1 2.5"}}, "zip", nullptr)), 2.5);
  EXPECT_EQ(value_in(gzipped(tarred({{"README", "1"}, {"job/K.mtx", single("3")}}))), 3);
  const std::string loads = packed({{"b.mtx", single("4")}}, "zip", nullptr);
  EXPECT_EQ(read_vectors(scratch_.file(loads), 1).values.at(0), 4);
}

TEST_F(PackedFiles, NoDamageToAnyPackingChangesAValueUnnoticed) {
  const std::vector<Member> members{{"a.txt", "1 1 1234.5\n1 1 8765\n"}};
  for (const std::string& whole :
       {gzipped(members[0].bytes), packed(members, "raw", "bzip2"), packed(members, "raw", "xz"),
        packed(members, "zip", nullptr), packed(members, "raw", "gzip") + std::string(99, '\0')}) {
    EXPECT_EQ(value_in(whole), 9999.5);
    for (std::size_t bit = 0; bit < 8 * whole.size(); bit += 3) {
      std::string flipped = whole;
      flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
      for (const std::string& bytes : {flipped, whole.substr(0, bit / 8)}) {
        try {
          EXPECT_EQ(value_in(bytes), 9999.5) << bit;
        } catch (const Error& error) {
          EXPECT_EQ(error.kind(), ErrorKind::bad_input) << error.what();
        }
      }
    }
  }
  EXPECT_EQ(value_in(packed({{"a", tarred({{"a/a.mtx", single("5")}})}}, "raw", "zstd")), 5);
  EXPECT_EQ(value_in(gzipped(gzipped(single("6")))), 6);
}

TEST_F(PackedFiles, WideTextIsDecodedWithOrWithoutItsMark) {
  for (const int width : {2, 4}) {
    for (const bool big_endian : {false, true}) {
      EXPECT_EQ(value_in(widened(single("8"), width, big_endian)), 8);
      EXPECT_EQ(value_in(widened(single("8"), width, big_endian, false)), 8);
    }
  }
  // Pairs of surrogates, of which some straddle the pieces that are converted.
  std::string comment = widened("% ", 2, true);
  for (int k = 0; k < 40'000; ++k) comment += "\xD8\x3D\xDE\x01";
  EXPECT_EQ(value_in(comment + widened(text('\n', single("9")), 2, true, false)), 9);
  EXPECT_TRUE(refused(widened(single("8"), 2, false) + 'x', "UTF-16LE text is damaged or cut"));
}

TEST_F(PackedFiles, OtherKindsOfFileAreNamed) {
  EXPECT_TRUE(refused(packed({{"data.npy", "x"}}, "zip", nullptr), "load_npz('A.npz')"));
  EXPECT_TRUE(refused("MATLAB 5.0 MAT-file, Platform: any", "[i, j, v] = find(A)"));
  EXPECT_TRUE(refused(std::string("\0\x12{P\0\0\0\1", 8), "PetscBinaryIO"));
  EXPECT_TRUE(refused(std::string("\x7F"
                                  "ELF\0\0\0",
                                  7),
                      "binary"));
}

TEST_F(PackedFiles, TextOutOfProportionToItsEntriesPassesALimit) {
  const std::string filler = gzipped(text(std::string((1 << 20) - 2, '%'), '\n'));
  std::string bomb = gzipped(single("1"));
  for (int k = 0; k < 250; ++k) bomb += filler;
  EXPECT_EQ(value_in(bomb), 1);
  for (int k = 0; k < 10; ++k) bomb += filler;
  EXPECT_TRUE(refused(bomb, "of 256 MiB", ErrorKind::resource));
}

}  // namespace
}  // namespace cholfact::test
