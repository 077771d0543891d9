// Spark's own side of the rows on Spark, for spark-shell, with WORK and INPUT in the environment. It prints a line of
// "result", the seconds from cached data to the answer, and the answer.

import org.apache.spark.graphx._
import org.apache.spark.storage.StorageLevel.MEMORY_AND_DISK

def report(work: => Double): Unit = {
  val start = System.nanoTime
  val answer = work
  println(s"\nresult ${(System.nanoTime - start) / 1e9} $answer")
}

if (sys.env("WORK") == "square") {
  spark.read.option("sep", "\t").schema("r INT, c INT, v DOUBLE").csv(sys.env("INPUT")).repartition(8).cache().createTempView("a")
  def square = spark.sql("SELECT count(*) FROM (SELECT sum(x.v * y.v) AS v FROM a x JOIN a y ON x.c = y.r GROUP BY x.r, y.c) WHERE v != 0").head().getLong(0)
  square
  report(square.toDouble)
} else {
  val graph = GraphLoader.edgeListFile(sc, sys.env("INPUT"), false, 4, MEMORY_AND_DISK, MEMORY_AND_DISK).cache()
  graph.edges.count()
  val nodes = graph.vertices.count()
  report(graph.staticPageRank(20).vertices.values.max() / nodes)
}
System.exit(0)
