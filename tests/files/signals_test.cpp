#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <future>
#include <sstream>
#include <thread>

#include "generators.hpp"
#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"

// Pipes, on which a signal can interrupt any call.
namespace cholfact::test {
namespace {

class InterruptedPipe : public testing::Test {
 protected:
  InterruptedPipe() {
    // Without SA_RESTART, as Python installs its handlers.
    struct sigaction interrupting {};
    interrupting.sa_handler = [](int /*signal*/) {};
    sigaction(SIGUSR1, &interrupting, &before_);
    mkfifo(pipe_.c_str(), S_IRUSR | S_IWUSR);
    write_matrix(scratch_.path("whole"), a_);
    text_ = (std::ostringstream() << std::ifstream(scratch_.path("whole")).rdbuf()).str();
  }
  ~InterruptedPipe() override { sigaction(SIGUSR1, &before_, nullptr); }

  /// Gives the test's thread time to block, and signals it.
  void interrupt() const {
    for (int round = 0; round < 2; ++round) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      pthread_kill(thread_, SIGUSR1);
    }
  }

  const SymmetricMatrix a_ = matrices::generate("laplace2d:100");
  Scratch scratch_;
  std::string pipe_ = scratch_.path("pipe");
  std::string text_;

 private:
  pthread_t thread_ = pthread_self();
  struct sigaction before_ {};
};

TEST_F(InterruptedPipe, IsReadWhole) {
  const std::string members = gzipped(text_.substr(0, 1000)) + gzipped(text_.substr(1000));
  for (const std::string& bytes : {text_, members + std::string(9, '\0')}) {
    const std::jthread writer([&] {
      interrupt();
      std::ofstream out(pipe_, std::ios::binary);
      for (std::size_t first = 0, size = 1; first < bytes.size(); first += size, size *= 3) {
        interrupt();
        out << bytes.substr(first, size) << std::flush;
      }
    });
    const SymmetricMatrix read = read_matrix(pipe_);
    EXPECT_EQ(read.rows, a_.rows);
    EXPECT_EQ(read.values, a_.values);
  }
}

TEST_F(InterruptedPipe, IsWrittenWhole) {
  std::future<std::string> reader = std::async(std::launch::async, [&] {
    interrupt();
    std::ifstream in(pipe_, std::ios::binary);
    interrupt();
    interrupt();
    return (std::ostringstream() << in.rdbuf()).str();
  });
  write_matrix(pipe_, a_);
  EXPECT_EQ(reader.get(), text_);
}

}  // namespace
}  // namespace cholfact::test
