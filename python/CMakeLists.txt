nanobind_add_module(cholfact_python STABLE_ABI NB_SUPPRESS_WARNINGS batch.cpp core.cpp shared_solver.cpp)
# nanobind's own sources are not held to this project's checks.
get_target_property(runtime cholfact_python LINK_LIBRARIES)
list(FILTER runtime INCLUDE REGEX "^nanobind")
target_compile_options(${runtime} PRIVATE -w)
set_target_properties(${runtime} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

target_link_libraries(cholfact_python PRIVATE cholfact $<TARGET_NAME_IF_EXISTS:accel>)
target_compile_definitions(cholfact_python PRIVATE CHOLFACT_VERSION="${PROJECT_VERSION}")

# With this folder's counterpart on PYTHONPATH, the package works from the build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/cholfact)
set_target_properties(cholfact_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cholfact cholfact/*.py)
foreach(name IN LISTS names)
  configure_file(cholfact/${name} ${package}/${name} COPYONLY)
endforeach()

# A wheel holds the libraries beside the module.
install(TARGETS cholfact_python cholfact
  LIBRARY DESTINATION cholfact COMPONENT python NAMELINK_SKIP EXCLUDE_FROM_ALL)
if(TARGET accel)
  install(TARGETS accel_shared LIBRARY DESTINATION cholfact COMPONENT python EXCLUDE_FROM_ALL)
endif()
if(CHOLFACT_NOTICES)
  install(DIRECTORY ${CHOLFACT_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled
    COMPONENT python EXCLUDE_FROM_ALL)
endif()
