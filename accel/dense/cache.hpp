#pragma once

#include <list>
#include <mutex>

#include "dense/region.hpp"
#include "dense/workspace.hpp"
#include "tally.hpp"

namespace accel {

/// The flagged matrices, and their copies in a workspace's heap. Any thread may call `touches` and
/// `empty`; the other members are for the one that holds the workspace.
///
/// A copy is always current. The host's matrix is too, unless the copy is *dirty*, and a dirty copy
/// is written back before it goes, unless the caller discards it.
class Cache {
 public:
  struct Entry {
    Region region{};
    bool is_output = false;
    Block copy{};
    bool dirty = false;
    /// The call that used it last, and the last that had to use the host's matrix instead.
    Offset used_in = 0;
    Offset bypassed_in = 0;
  };

  Cache(Workspace& workspace, Tally& tally) : workspace_(workspace), tally_(tally) {}

  void flag(const Region& region, bool is_output);
  /// Forgets the matrix. Its copy stays until the entry is released.
  [[nodiscard]] Entry unflag(Block matrix);

  /// Whether the block may overlap a flagged matrix, or with `outputs_only` a flagged output.
  [[nodiscard]] bool touches(Block block, bool outputs_only = false) const;

  [[nodiscard]] bool empty() const;

  /// Starts a call. The copies that it announces are not evicted until the next starts.
  void begin_call() { ++call_; }

  /// Call this for every operand before the first `find`. A flagged matrix that overlaps the
  /// operand without containing it goes back to the host, and stays there for this call.
  void announce(const Region& operand);

  /// The flagged matrix that contains the operand, with its copy made if need be. Null if there is
  /// none, or if it has to stay on the host.
  Entry* find(const Region& operand);

  /// Room for a copy, for which other copies go if need be. Without room, its data is null.
  Block make_room(Block like);

  /// Brings the host's memory up to date: this part, or all.
  void flush(const Region& part);
  void flush();

  /// Writes back and drops copies: this one, those that may overlap the block, or all.
  void release(Entry& entry);
  void release(Block block);
  void release();

 private:
  void write_back(Entry& entry);

  Workspace& workspace_;
  Tally& tally_;
  std::list<Entry> entries_;
  /// Guards the list's links against `touches` and `empty`.
  mutable std::mutex mutex_;
  Offset call_ = 1;
};

}  // namespace accel
