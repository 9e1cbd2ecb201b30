# The tests link these objects directly, to reach what the shared library hides.
add_library(cholfact_objects OBJECT
  files/fields.cpp
  files/line_reader.cpp
  files/matrix_market.cpp
  files/output_file.cpp
  files/read.cpp
  files/stored_matrix.cpp
  files/write.cpp
  matrix.cpp
  numeric/blas.cpp
  numeric/dense.cpp
  numeric/front.cpp
  numeric/multifrontal.cpp
  ordering/amd.cpp
  ordering/choice.cpp
  ordering/graph.cpp
  ordering/metis.cpp
  plan/cpu_plan.cpp
  plan/resident_plan.cpp
  seam/accelerator.cpp
  solve/substitution.cpp
  solver.cpp
  support/buffer.cpp
  support/checks.cpp
  support/thread_pool.cpp
  symbolic/assembly_tree.cpp
  symbolic/elimination.cpp
  symbolic/forest.cpp
  symbolic/supernodes.cpp)
target_include_directories(cholfact_objects PUBLIC .)
target_link_libraries(cholfact_objects
  PUBLIC cholfact_headers LAPACK::LAPACK Threads::Threads ZLIB::ZLIB
  PRIVATE dependency::amd dependency::metis)

add_library(cholfact SHARED)
add_library(cholfact::cholfact ALIAS cholfact)
target_link_libraries(cholfact PUBLIC cholfact_headers PRIVATE cholfact_objects)
set_target_properties(cholfact PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
