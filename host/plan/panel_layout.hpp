#pragma once

#include <vector>

#include "support/view.hpp"
#include "symbolic/supernodes.hpp"

namespace cholfact {

/// A supernode's columns of L. The upper triangle of `diagonal` holds nothing.
struct Panel {
  View diagonal;
  View below;
};

/// Where a panel lies in an array. Padding rows may part its diagonal block from the rows below.
struct PanelPlace {
  Count offset = 0;
  Index stride = 0;
  Index below_row = 0;

  [[nodiscard]] Panel in(Scalar* storage, const Supernode& front) const {
    return {{storage + offset, front.width, front.width, stride},
            {storage + offset + below_row, front.below, front.width, stride}};
  }
};

struct PanelLayout {
  explicit PanelLayout(Index front_count = 0) : places(front_count) {}

  /// Places the panel of front f after those placed so far, without padding.
  void append(Index f, const Supernode& front) {
    places[f] = {size, front.height(), front.width};
    size += Count{front.height()} * front.width;
  }

  std::vector<PanelPlace> places;
  Count size = 0;
};

}  // namespace cholfact
