#include "support/callers_arrays.hpp"

#include <algorithm>

#include "support/problems.hpp"

namespace cholfact::test {

CallersMatrix::CallersMatrix(const SymmetricMatrix& a, Stored stored, Format its_format,
                             Range lines, unsigned seed)
    : format(its_format), first_line(lines.begin), starts{format.base} {
  std::vector<std::vector<std::pair<Index, Scalar>>> all(a.n);
  const auto add = [&](Index i, Index j, Scalar value) {
    format.compression == Compression::rows ? all[i].emplace_back(j, value)
                                            : all[j].emplace_back(i, value);
  };
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      const Index i = a.rows[p];
      if (stored != Stored::upper || i == j) add(i, j, a.values[p]);
      if (stored != Stored::lower && i != j) add(j, i, a.values[p]);
    }
  }
  Random random(seed);
  for (Index line = lines.begin; line < lines.end; ++line) {
    if (seed != 0) std::shuffle(all[line].begin(), all[line].end(), random);
    for (const auto& [index, value] : all[line]) {
      indices.push_back(index + format.base);
      values.push_back(value);
    }
    starts.push_back(std::ssize(indices) + format.base);
  }
}

void CallersMatrix::spoil(Triangle triangle, Scalar value) {
  const bool after = (triangle == Triangle::lower) == (format.compression == Compression::columns);
  for (Index j = 0; j + 1 < std::ssize(starts); ++j) {
    for (Count p = starts[j] - format.base; p < starts[j + 1] - format.base; ++p) {
      const Index beyond = indices[p] - format.base - first_line - j;
      if (after ? beyond > 0 : beyond < 0) values[p] = value;
    }
  }
}

std::vector<CallersMatrix> every_form(const SymmetricMatrix& a, Range lines) {
  std::vector<CallersMatrix> forms;
  for (const Compression compression : {Compression::columns, Compression::rows}) {
    for (const int base : {0, 1}) {
      for (const Stored stored : {Stored::lower, Stored::upper, Stored::both}) {
        forms.emplace_back(a, stored, Format{compression, Triangle::automatic, base}, lines,
                           forms.size() % 2);
      }
    }
    for (const auto& [read, other] : {std::pair(Triangle::lower, Triangle::upper),
                                      std::pair(Triangle::upper, Triangle::lower)}) {
      forms.emplace_back(a, Stored::both, Format{compression, read, 1}, lines, forms.size() % 2)
          .spoil(other, NAN);
    }
  }
  return forms;
}

SymmetricMatrix shifted(SymmetricMatrix a, Scalar shift) {
  for (Index j = 0; j < a.n; ++j) diagonal_of(a, j) += shift;
  return a;
}

DenseMatrix rows_of(const DenseMatrix& x, Range rows) {
  DenseMatrix part{rows.size(), x.columns, std::vector<Scalar>(Count{rows.size()} * x.columns)};
  copy(ConstView{x.values.data(), x.rows, x.columns, x.rows}.row_block(rows),
       {part.values.data(), part.rows, part.columns, part.rows});
  return part;
}

DenseMatrix padded(const DenseMatrix& x, Index extra) {
  const Index rows = x.rows + extra;
  DenseMatrix wide{rows, x.columns, std::vector<Scalar>(Count{rows} * x.columns, -7)};
  copy({x.values.data(), x.rows, x.columns, x.rows}, {wide.values.data(), x.rows, x.columns, rows});
  return wide;
}

DenseMatrix image_of(System system, const TriangularMatrix& l, const std::vector<Index>& order,
                     const DenseMatrix& x) {
  DenseMatrix b{x.rows, x.columns, std::vector<Scalar>(x.values.size())};
  for (Index c = 0; c < x.columns; ++c) {
    const Scalar* const from = x.values.data() + Count{c} * x.rows;
    Scalar* const to = b.values.data() + Count{c} * x.rows;
    for (Index j = 0; j < l.n; ++j) {
      if (system == System::p) to[order[j]] = from[j];
      if (system == System::p_transposed) to[j] = from[order[j]];
      for (Count p = l.column_start[j]; p < l.column_start[j + 1]; ++p) {
        if (system == System::l) to[l.rows[p]] += l.values[p] * from[j];
        if (system == System::l_transposed) to[j] += l.values[p] * from[l.rows[p]];
      }
    }
  }
  return b;
}

}  // namespace cholfact::test
