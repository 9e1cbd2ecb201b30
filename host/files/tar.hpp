#pragma once

#include <optional>

#include "files/byte_stream.hpp"

namespace cholfact {

/// What a caller wants of a file that may hold several things.
enum class Wanted { matrix, vectors };

bool starts_tar_archive(ByteStream& bytes);

/// The one member of a tar archive that is wanted. The SuiteSparse collection has a matrix in
/// NAME/NAME.mtx or .rb, and its right-hand sides in NAME/NAME_b.mtx. A matrix file outside any
/// folder will do too. Reading to its end checks the rest of the archive.
class TarMember : public ByteStream {
 public:
  /// The archive must outlive this object.
  TarMember(ByteStream& archive, Wanted wanted);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Count fetch(char* to, Count size) override;

  /// Moves to the start of the next member that is wanted, and returns its name.
  std::optional<std::string> find_wanted();
  /// The same for any regular file.
  std::optional<std::string> find_file();
  std::string read_member();
  void read_exactly(char* to, Count size);

  ByteStream& archive_;
  Wanted wanted_;
  std::string name_;
  /// What is unread of the current member, and the bytes that fill its last block.
  Count left_ = 0;
  Count padding_ = 0;
  bool ended_ = false;
};

}  // namespace cholfact
