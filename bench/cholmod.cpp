#include <array>

#include "cholmod_support.hpp"
#include "contender.hpp"

namespace cholfact::bench {
namespace {

class CholmodContender : public Contender {
 public:
  void analyse(const SymmetricMatrix& a) override { cholmod_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { cholmod_.factor(a); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { cholmod_.solve(b, x); }

  [[nodiscard]] std::string describe() const override {
    std::array<int, 3> version{};
    cholmod_l_version(version.data());
    return "CHOLMOD " + std::to_string(version[0]) + "." + std::to_string(version[1]) + "." +
           std::to_string(version[2]);
  }

  [[nodiscard]] Count nnz_l() const override { return cholmod_.nnz_l(); }

 private:
  Cholmod cholmod_;
};

}  // namespace

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<CholmodContender>();
}

}  // namespace cholfact::bench
