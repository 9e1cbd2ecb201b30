#pragma once

#include <memory>

#include "files/byte_stream.hpp"

// Tells from a stream's first bytes whether it is text, and in which encoding.
namespace cholfact {

/// If the stream is UTF-16 or UTF-32, returns one that gives its text in UTF-8, and otherwise null.
/// The given stream must outlive the result.
std::unique_ptr<ByteStream> decode_wide_text(ByteStream& bytes);

/// Passes over UTF-8's byte-order mark, and returns the number of its bytes.
Count skip_byte_order_mark(ByteStream& bytes);

/// Throws a TextFault that says how to convert the file, if it is of a known kind that is not text.
void refuse_binary_formats(ByteStream& bytes);

inline constexpr std::string_view numpy_advice =
    "a file of NumPy; convert a matrix with python3 -c \"import scipy.io as s, scipy.sparse as p; "
    "s.mmwrite('A.mtx', p.load_npz('A.npz'))\", and a vector with numpy.savetxt";

}  // namespace cholfact
