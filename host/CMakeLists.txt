# Everything behind the public headers. libcholfact_mpi and the tests link it too, since libcholfact
# hides it.
add_library(cholfact_internals STATIC
  files/fields.cpp
  files/line_reader.cpp
  files/matrix_market.cpp
  files/output_file.cpp
  files/stored_matrix.cpp
  numeric/blas.cpp
  numeric/dense.cpp
  numeric/front.cpp
  numeric/front_clocks.cpp
  numeric/multifrontal.cpp
  numeric/profile.cpp
  numeric/resident_factor.cpp
  numeric/streamed_parts.cpp
  numeric/tree_factor.cpp
  ordering/amd.cpp
  ordering/choice.cpp
  ordering/compression.cpp
  ordering/dissection/band.cpp
  ordering/dissection/coarsening.cpp
  ordering/dissection/dissection.cpp
  ordering/dissection/level_sets.cpp
  ordering/dissection/matching.cpp
  ordering/dissection/minimum_degree.cpp
  ordering/dissection/parts.cpp
  ordering/dissection/refinement.cpp
  ordering/dissection/separator_finder.cpp
  ordering/dissection/vertex_cut.cpp
  ordering/graph.cpp
  ordering/metis.cpp
  plan/cpu_plan.cpp
  plan/resident_plan.cpp
  plan/streamed_plan.cpp
  seam/accelerator.cpp
  seam/accelerator_calls.cpp
  solve/substitution.cpp
  support/array.cpp
  support/buffer.cpp
  support/checks.cpp
  support/thread_pool.cpp
  support/workers.cpp
  symbolic/analysis.cpp
  symbolic/assembly_tree.cpp
  symbolic/elimination.cpp
  symbolic/forest.cpp
  symbolic/stretches.cpp
  symbolic/subtrees.cpp
  symbolic/supernodes.cpp)
target_include_directories(cholfact_internals PUBLIC .)
target_link_libraries(cholfact_internals
  PUBLIC cholfact_headers LAPACK::LAPACK Threads::Threads ZLIB::ZLIB
  PRIVATE dependency::amd dependency::metis)

add_library(cholfact SHARED files/read.cpp files/write.cpp matrix.cpp solver.cpp)
add_library(cholfact::cholfact ALIAS cholfact)
target_link_libraries(cholfact PUBLIC cholfact_headers PRIVATE cholfact_internals)
set_target_properties(cholfact PROPERTIES SOVERSION ${CHOLFACT_SOVERSION})
