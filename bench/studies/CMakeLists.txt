# The programs behind the studies in the folder above. Each prints a JSON object to a line.
function(add_study name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(study-${name} ${arg_SOURCES})
  target_link_libraries(study-${name} PRIVATE cholfact_generators cholfact_program_support
    cholfact_internals dependency::flags_and_json ${arg_LINKS})
  set_target_properties(study-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

add_study(precision SOURCES precision.cpp LINKS $<TARGET_NAME_IF_EXISTS:accel>)
add_study(reanalysis SOURCES reanalysis.cpp LINKS $<TARGET_NAME_IF_EXISTS:accel>)
add_study(saving SOURCES saving.cpp LINKS $<TARGET_NAME_IF_EXISTS:accel>)
add_study(sparse-solve SOURCES sparse_solve.cpp LINKS $<TARGET_NAME_IF_EXISTS:accel>)
add_study(sharing SOURCES sharing.cpp LINKS $<TARGET_NAME_IF_EXISTS:accel>)

if(TARGET dependency::cholmod)
  add_study(small SOURCES small.cpp LINKS dependency::cholmod)
endif()

if(TARGET cholfact_mpi)
  add_study(release SOURCES release.cpp LINKS cholfact_mpi $<TARGET_NAME_IF_EXISTS:accel>)
  add_study(spread SOURCES spread.cpp LINKS cholfact_mpi)
  add_library(study_problem OBJECT problem.cpp)
  target_link_libraries(study_problem PRIVATE cholfact_generators cholfact_internals)
  add_study(simulation SOURCES cluster.cpp kernel_times.cpp simulation.cpp
    LINKS study_problem cholfact_mpi_internals $<TARGET_NAME_IF_EXISTS:accel>)
  add_study(solver SOURCES solver.cpp LINKS study_problem cholfact_mpi $<TARGET_NAME_IF_EXISTS:accel>)
endif()

if(TARGET cholfact_petsc)
  add_study(petsc SOURCES petsc.cpp LINKS PkgConfig::PETSC MPI::MPI_CXX)
endif()

if(TARGET accel)
  add_study(dense SOURCES dense.cpp LINKS accel accel_device)
  add_study(fusion SOURCES fusion.cpp LINKS accel)
  add_study(graphs SOURCES graphs.cpp skeleton.cu LINKS accel accel_device)
endif()
