# The library embeds Spark's driver, so that every program that links it has one: as a jar where Java and Spark are
# found, and otherwise as its source, which is then compiled when a job first needs it.
function(embed_spark_driver target)
  set(driver ${PROJECT_SOURCE_DIR}/src/cluster/spark/Driver.java)
  find_path(TRIVET_SPARK_HOME bin/spark-submit PATHS ENV SPARK_HOME NO_DEFAULT_PATH)
  if(TRIVET_SPARK_HOME)
    find_package(Java 17 QUIET COMPONENTS Development)
  endif()
  if(Java_FOUND AND EXISTS ${TRIVET_SPARK_HOME}/jars)
    set(jar ${CMAKE_CURRENT_BINARY_DIR}/trivet-driver.jar)
    add_custom_command(
      OUTPUT ${jar} DEPENDS ${driver} VERBATIM
      COMMAND ${CMAKE_COMMAND} -E rm -rf classes
      COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -proc:none -cp "${TRIVET_SPARK_HOME}/jars/*:" -d classes ${driver}
      COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C classes .)
    set(driver ${jar})
    target_sources(${target} PRIVATE ${jar})
  endif()
  set_source_files_properties(cluster/spark/embedded_driver.cpp PROPERTIES
    COMPILE_DEFINITIONS TRIVET_DRIVER="${driver}" OBJECT_DEPENDS ${driver})
endfunction()
