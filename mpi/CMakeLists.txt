# Everything behind the public header. The tests link it too, since libcholfact_mpi hides it.
add_library(cholfact_mpi_internals STATIC
  comm/communicator.cpp
  comm/messages.cpp
  comm/node.cpp
  comm/node_memory.cpp
  comm/route.cpp
  fronts/extend_add.cpp
  fronts/pipeline.cpp
  fronts/share_arithmetic.cpp
  fronts/sweep.cpp
  job.cpp
  job_statistics.cpp
  layout/load.cpp
  layout/rank_layout.cpp
  layout/share_layout.cpp
  mapping/bisection.cpp
  mapping/grid.cpp
  mapping/subcubes.cpp
  parts/analysis.cpp
  parts/divide.cpp
  parts/input.cpp
  parts/shares.cpp
  parts/spread_front.cpp
  parts/subforests.cpp
  rank_factor.cpp)
target_include_directories(cholfact_mpi_internals PUBLIC .)
target_link_libraries(cholfact_mpi_internals PUBLIC cholfact_internals MPI::MPI_CXX)

add_library(cholfact_mpi SHARED predict.cpp solver.cpp)
add_library(cholfact::mpi ALIAS cholfact_mpi)
target_link_libraries(cholfact_mpi PUBLIC cholfact MPI::MPI_CXX PRIVATE cholfact_mpi_internals)
set_target_properties(cholfact_mpi PROPERTIES SOVERSION ${CHOLFACT_SOVERSION})
