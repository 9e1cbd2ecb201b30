add_test_program(mapping SOURCES mapping_test.cpp LINKS cholfact_mpi cholfact_mpi_internals)

add_library(mpi_test_support OBJECT main.cpp)
target_link_libraries(mpi_test_support PUBLIC test_support cholfact_mpi cholfact_mpi_internals)

# What the solver promises across ranks on every back end.
add_library(mpi_solver_tests OBJECT
  factor_parts_test.cpp fronts_test.cpp hard_cases_test.cpp inverse_test.cpp precision_test.cpp
  saving_test.cpp schur_test.cpp shared_analysis_test.cpp signed_test.cpp solver_test.cpp)
target_link_libraries(mpi_solver_tests PRIVATE mpi_test_support)

set(sanitizer_environment ASAN_OPTIONS=detect_leaks=0  # Open MPI leaks
  "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/tsan_suppressions.txt'")

function(add_mpi_test_program name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LINKS")
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE mpi_test_support test_support ${arg_LINKS})
  add_test(NAME ${name} COMMAND
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}_tests>)
  # A hang is a failure. Ranks that wait for each other crawl beside another busy test.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${mpi_environment};${sanitizer_environment}" TIMEOUT 900 RUN_SERIAL ON)
endfunction()

add_mpi_test_program(mpi 17
  SOURCES api_test.cpp messages_test.cpp spread_analysis_test.cpp triangles_test.cpp ../solver/cpu_back_end.cpp
  LINKS mpi_solver_tests)
add_mpi_test_program(mpi_allocation 3 SOURCES allocation_test.cpp LINKS counted_allocations)
add_mpi_test_program(mpi_ending 3 SOURCES ending_test.cpp)
add_mpi_test_program(mpi_seam 16
  SOURCES aware_mpi.cpp gpu_memory_test.cpp seam_test.cpp ../seam/gpu_array.cpp ../solver/accel_back_end.cpp
  LINKS mpi_solver_tests stand_in)
if(TARGET accel)
  add_mpi_test_program(mpi_gpu 16
    SOURCES gpu_memory_test.cpp ../accel/gpu_array.cpp ../solver/accel_back_end.cpp
    LINKS mpi_solver_tests accel CUDA::cudart_static)
endif()
