# The headers here that the project's other programs share.
add_library(cholfact_program_support INTERFACE)
target_include_directories(cholfact_program_support INTERFACE .)
target_link_libraries(cholfact_program_support INTERFACE cholfact)

# Every program of the command line links this itself.
add_library(cholfact_serial_blas OBJECT serial_blas.cpp)

add_library(cholfact_cli OBJECT
  alone.cpp arguments.cpp console.cpp doubts.cpp inputs.cpp main.cpp profile_table.cpp report.cpp)
target_compile_definitions(cholfact_cli PRIVATE CHOLFACT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cholfact_cli PUBLIC cholfact PRIVATE dependency::flags_and_json Threads::Threads)
if(CHOLFACT_HAS_MPI)
  target_sources(cholfact_cli PRIVATE with_mpi.cpp)
  target_link_libraries(cholfact_cli PUBLIC cholfact_mpi)
  # Compiled all the same, so that it is checked.
  add_library(cholfact_cli_without_mpi OBJECT without_mpi.cpp)
  target_link_libraries(cholfact_cli_without_mpi PRIVATE cholfact_headers)
else()
  target_sources(cholfact_cli PRIVATE without_mpi.cpp)
endif()

add_executable(cholfact-gen generator_main.cpp)
target_link_libraries(cholfact-gen PRIVATE cholfact cholfact_generators cholfact_serial_blas)

# Two programs from the same object files. Only what they link differs.
add_executable(cholfact-cpu)
target_link_libraries(cholfact-cpu PRIVATE cholfact_cli cholfact_serial_blas)

add_executable(cholfact_program)
set_target_properties(cholfact_program PROPERTIES OUTPUT_NAME cholfact)
target_link_libraries(cholfact_program PRIVATE cholfact_cli cholfact_serial_blas $<TARGET_NAME_IF_EXISTS:accel>)
