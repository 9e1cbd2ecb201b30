#pragma once

#include <span>

#include "support/thread_team.hpp"

namespace cholfact::mpi {

/// Part of a panel, whose rows go by the local rows or columns that they match.
struct PanelRows {
  PanelRows(Scalar* data, Index first_index, Index end_index, Index width)
      : view{data, end_index - first_index, width, end_index - first_index}, first(first_index) {}

  [[nodiscard]] Range indices() const { return {first, first + view.rows}; }
  [[nodiscard]] Count size() const { return Count{view.rows} * view.columns; }

  /// Packs the chosen rows, and returns the end of what it wrote.
  Scalar* gather(std::span<const Index> chosen, Scalar* packed, const ThreadTeam& team) const {
    for_each_column(chosen.size(), team, [&](Index j) {
      Scalar* next = packed + j * std::ssize(chosen);
      for (const Index i : chosen) *next++ = view(i - first, j);
    });
    return packed + view.columns * std::ssize(chosen);
  }

  /// The reverse.
  void scatter(std::span<const Index> chosen, const Scalar* packed, const ThreadTeam& team) const {
    for_each_column(chosen.size(), team, [&](Index j) {
      const Scalar* next = packed + j * std::ssize(chosen);
      for (const Index i : chosen) view(i - first, j) = *next++;
    });
  }

  /// Fills the chosen rows from as many of another's. This thread calls `poll` between its tasks.
  template <class Poll>
  void take(std::span<const Index> chosen, const PanelRows& other, std::span<const Index> others,
            const ThreadTeam& team, const Poll& poll) const {
    const auto fill = [&](Index j) {
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        view(chosen[i] - first, j) = other.view(others[i] - other.first, j);
      }
    };
    for_each_column(chosen.size(), team, fill, poll);
  }

  /// Fills it from a matrix of its size.
  void take(ConstView all, const ThreadTeam& team) const {
    for_each_column(view.rows, team,
                    [&](Index j) { std::copy_n(all.column(j), view.rows, view.column(j)); });
  }

  View view;
  Index first;

 private:
  /// Threads share the columns if there is enough to copy.
  template <class Task, class Poll = void (*)()>
  void for_each_column(
      std::size_t rows, const ThreadTeam& team, const Task& task, Poll poll = [] {}) const {
    constexpr std::size_t entries_per_task = 1 << 15;
    const auto width = static_cast<Index>(1 + entries_per_task / (1 + rows));
    const Range all{0, view.columns};
    team.for_each(all.piece_count(width), [&](Index number, int worker) {
      if (worker == 0) poll();
      const Range columns = all.piece(number, width);
      for (Index j = columns.begin; j < columns.end; ++j) task(j);
    });
  }
};

}  // namespace cholfact::mpi
